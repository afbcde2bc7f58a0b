//! The strategy for whole builds.
//!
//! Each target is drawn together with its own flags, so that shrinking drops them together.
//! [`Draft::finish`] then makes most builds sensible, and leaves a few mistakes in.

use fwdcheck_core::flags::{Meaning, Setting};
use fwdcheck_core::{OffloadModel, Triple};
use proptest::collection::vec;
use proptest::prelude::*;

use super::build::{Build, Flag, Form, Layout, Selection, Spacing, Stage};
use super::device::{DeviceList, device_list};
use super::odds::{Odds, Scope, offload_model, one_in, weighted};
use super::option::{BackendOption, OptionDraft, Reader, option_draft};
use super::rows;
use super::target::{Target, TargetKind, target};

const LAYOUTS: Odds<Layout> = Odds {
    core: &[
        (50, Layout::OneStep),
        (26, Layout::CompileThenLink),
        (9, Layout::SourceAndObject),
    ],
    rest: &[
        (2, Layout::CompileOnly),
        (2, Layout::TwoSources),
        (5, Layout::TwoObjects),
        (2, Layout::SourceAndArchive),
        (2, Layout::ArchiveAlone),
        (3, Layout::DeviceLink),
    ],
};

const SELECTIONS: Odds<Selection> = Odds {
    core: &[
        (84, Selection::Targets),
        (4, Selection::ArchList),
        (4, Selection::ArchEach),
    ],
    rest: &[
        (3, Selection::Default),
        (2, Selection::TargetsAfterOthers),
        (1, Selection::TargetsAtCompileOnly),
        (1, Selection::MoreTargetsAtLink),
        (1, Selection::ArchListLessOne),
    ],
};

/// Where a project gives all its flags; `None` if each flag goes its own way.
const HABITS: &[(u32, Option<Stage>)] = &[
    (3, Some(Stage::Both)),
    (3, Some(Stage::Link)),
    (2, Some(Stage::Compile)),
    (4, None),
];

const STAGES: Odds<Stage> = Odds {
    core: &[(4, Stage::Both), (4, Stage::Link), (3, Stage::Compile)],
    rest: &[(1, Stage::FirstCompile)],
};

const FORMS: Odds<Form> = Odds {
    core: &[
        (52, Form::Backend),
        (14, Form::BareBackend),
        (14, Form::Xs),
        (14, Form::Linker),
    ],
    rest: &[
        (2, Form::BareLinker),
        (2, Form::XsPerWord),
        (2, Form::XsJoined),
    ],
};

const SPACINGS: Odds<Spacing> = Odds {
    core: &[(45, Spacing::Single)],
    rest: &[
        (2, Spacing::Double),
        (1, Spacing::Tab),
        (2, Spacing::Padded),
    ],
};

#[derive(Clone, Copy, Debug)]
enum Extra {
    Nothing,
    Driver(&'static [&'static str]),
    AnyRow,
    /// For the first target, or with no target named.
    ForTool {
        /// The flag and its value.
        option: [&'static str; 2],
        is_bare: bool,
    },
}

const TRANSLATOR: [&str; 2] = ["-Xspirv-translator", "-spirv-ext=+SPV_INTEL_split_barrier"];
const FRONTEND: [&str; 2] = ["-Xsycl-target-frontend", "-DFRONTEND"];
const POST_LINK: [&str; 2] = [
    "-Xdevice-post-link",
    "-generate-device-image-default-spec-consts",
];

#[rustfmt::skip]
const EXTRAS: Odds<Extra> = Odds {
    core: &[
        (60, Extra::Nothing),
        (6, Extra::Driver(&["-g"])),
        (6, Extra::Driver(&["-O0"])),
        (2, Extra::Driver(&["-O1"])),
        (2, Extra::Driver(&["-O3"])),
        (3, Extra::Driver(&["-ftarget-register-alloc-mode=pvc:large"])),
        (2, Extra::Driver(&["-ftarget-register-alloc-mode=pvc:small"])),
        (2, Extra::Driver(&["-ftarget-register-alloc-mode=pvc:auto"])),
        (2, Extra::Driver(&["-ftarget-register-alloc-mode=pvc:default"])),
        (3, Extra::Driver(&["-ftarget-compile-fast"])),
        (3, Extra::Driver(&["-ftarget-export-symbols"])),
        (3, Extra::Driver(&["-fsycl-fp64-conv-emu"])),
    ],
    rest: &[
        (19, Extra::AnyRow),
        (3, Extra::Driver(&["-Xarch_device", "-fsanitize=address"])),
        (1, Extra::Driver(&["-Xarch_device", "-fsanitize=memory"])),
        (1, Extra::Driver(&["-Xarch_device", "-fsanitize=thread"])),
        // Some release has a fault in each of these.
        (1, Extra::Driver(&["-gline-tables-only"])),
        (1, Extra::Driver(&["-Xarch_device", "-O0"])),
        (1, Extra::Driver(&["-flto"])),
        (2, Extra::Driver(&["-fno-sycl-rdc"])),
        (1, Extra::Driver(&["--offload-compress"])),
        (2, Extra::ForTool { option: TRANSLATOR, is_bare: false }),
        (1, Extra::ForTool { option: TRANSLATOR, is_bare: true }),
        (1, Extra::ForTool { option: FRONTEND, is_bare: false }),
        (1, Extra::ForTool { option: FRONTEND, is_bare: true }),
        (1, Extra::ForTool { option: POST_LINK, is_bare: false }),
        (1, Extra::ForTool { option: POST_LINK, is_bare: true }),
    ],
};

/// What any flag needs, whatever it says.
#[derive(Clone, Copy, Debug)]
struct FlagStyle {
    form: Form,
    stage: Stage,
    spacing: Spacing,
    /// Names its target in another spelling than the list of targets does.
    respells: bool,
}

#[derive(Clone, Debug)]
struct TargetDraft {
    target: Target,
    flags: Vec<(FlagStyle, Vec<OptionDraft>)>,
}

/// The `-device` options of a build: how many, and whether the last ends its flag's value.
#[derive(Clone, Debug)]
struct DeviceDraft {
    lists: [DeviceList; 2],
    count: usize,
    style: FlagStyle,
    place: DevicePlace,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum DevicePlace {
    OwnFlags,
    BeforeOptions,
    AfterOptions,
    /// Of two, one is given at the compile step and one at the link.
    StepEach,
}

#[derive(Clone, Debug)]
struct Draft {
    model: OffloadModel,
    layout: Layout,
    selection: Selection,
    habit: Option<Stage>,
    /// Keeps what a careful user would avoid, such as a bare flag beside two targets.
    is_careless: bool,
    targets: Vec<TargetDraft>,
    devices: DeviceDraft,
    extras: Vec<(Extra, Stage)>,
}

fn extra(scope: Scope) -> impl Strategy<Value = Extra> {
    (EXTRAS.strategy(scope), any::<u32>()).prop_map(|(extra, drawn)| match extra {
        Extra::AnyRow => Extra::Driver(rows::example(drawn)),
        extra => extra,
    })
}

fn style(scope: Scope) -> impl Strategy<Value = FlagStyle> {
    let (forms, stages) = (FORMS.strategy(scope), STAGES.strategy(scope));
    (forms, stages, SPACINGS.strategy(scope), one_in(12)).prop_map(
        |(form, stage, spacing, respells)| FlagStyle {
            form,
            stage,
            spacing,
            respells,
        },
    )
}

fn device_draft(scope: Scope) -> impl Strategy<Value = DeviceDraft> {
    const COUNTS: &[(u32, usize)] = &[(15, 1), (4, 2), (1, 0)];
    const PLACES: &[(u32, DevicePlace)] = &[
        (3, DevicePlace::OwnFlags),
        (5, DevicePlace::BeforeOptions),
        (2, DevicePlace::AfterOptions),
        (1, DevicePlace::StepEach),
    ];
    let lists = [device_list(), device_list()];
    (weighted(COUNTS), weighted(PLACES), style(scope), lists).prop_map(
        |(count, place, style, lists)| DeviceDraft {
            lists,
            count,
            style,
            place,
        },
    )
}

/// Whole builds, in `model` or in either.
pub fn build(scope: Scope, model: Option<OffloadModel>) -> impl Strategy<Value = Build> {
    let flags = vec((style(scope), vec(option_draft(scope), 1..=2)), 0..=2);
    let one_target =
        (target(scope), flags).prop_map(|(target, flags)| TargetDraft { target, flags });
    (
        vec(one_target, 1..=3),
        vec((extra(scope), STAGES.strategy(scope)), 0..=3),
        LAYOUTS.strategy(scope),
        SELECTIONS.strategy(scope),
        offload_model(model),
        weighted(HABITS),
        one_in(14),
        device_draft(scope),
    )
        .prop_map(
            |(targets, extras, layout, selection, model, habit, is_careless, devices)| {
                let draft = Draft {
                    model,
                    layout,
                    selection,
                    habit,
                    is_careless,
                    targets,
                    devices,
                    extras,
                };
                draft.finish()
            },
        )
}

impl Draft {
    fn finish(mut self) -> Build {
        self.settle_targets();
        let targets: Vec<_> = self.targets.iter().map(|draft| draft.target).collect();
        let mut flags = Vec::with_capacity(8);
        let mut marks = (1..).step_by(2);
        let plain_gpu = TargetKind::Plain(Triple::Gpu);
        let device_owner = targets.iter().position(|target| target.kind == plain_gpu);
        for (index, draft) in self.targets.iter().enumerate() {
            let reader = match draft.target.kind {
                _ if draft.target.is_intel_gpu() => Reader::Ocloc,
                TargetKind::Plain(Triple::Cpu) => Reader::OpenclAot,
                _ => Reader::Runtime,
            };
            let mut own: Vec<(FlagStyle, Vec<BackendOption>)> = Vec::new();
            for (style, options) in &draft.flags {
                let numbered = options.iter().zip(&mut marks);
                let options = numbered.map(|(option, mark)| option.written_for(reader, mark));
                let stage = self.habit.unwrap_or(style.stage);
                own.push((FlagStyle { stage, ..*style }, options.collect()));
            }
            let is_misplaced = self.is_careless && index == 0 && reader == Reader::Ocloc;
            if device_owner == Some(index) || is_misplaced {
                self.add_devices(&mut own);
            }
            flags.extend(own.into_iter().map(|(style, options)| {
                (style.stage, self.backend_flag(draft.target, style, options))
            }));
        }
        for &(extra, stage) in &self.extras {
            let flag = match extra {
                Extra::Nothing | Extra::AnyRow => continue,
                Extra::Driver(args) => Flag::Driver(args),
                Extra::ForTool { option, is_bare } => {
                    let is_bare = is_bare && (targets.len() == 1 || self.is_careless);
                    let [flag, value] = option;
                    Flag::ForTool(flag, (!is_bare).then_some(targets[0]), value)
                }
            };
            // A compile step would then give a SYCLBIN file in place of its object.
            let is_for_link = flag
                .parsed()
                .any(|it| it.meaning() == Meaning::Set(Setting::Syclbin, true));
            let stage = self.habit.unwrap_or(stage);
            flags.push((if is_for_link { Stage::Link } else { stage }, flag));
        }
        if self.is_careless && self.targets.len() == 3 && self.devices.count == 2 {
            // The last target's flags stay, and address nothing.
            self.targets.pop();
        }
        Build {
            model: self.model,
            layout: self.layout,
            selection: self.selection,
            targets: targets[..self.targets.len()].to_vec(),
            flags,
        }
    }

    /// Makes the targets fit the way that they are asked for.
    fn settle_targets(&mut self) {
        if self.selection.is_offload_arch() && self.model == OffloadModel::Old && !self.is_careless
        {
            self.selection = Selection::Targets;
        }
        if self.selection == Selection::Default {
            self.targets.truncate(1);
            self.targets[0].target.kind = TargetKind::Plain(Triple::Jit);
        }
        if self.selection.is_offload_arch() {
            for TargetDraft { target, .. } in &mut self.targets {
                target.kind = match target.kind {
                    TargetKind::Plain(Triple::Gpu) => TargetKind::IntelGpu(&super::gpus::GPUS[1]),
                    TargetKind::Plain(_) => TargetKind::Plain(Triple::Cpu),
                    named => named,
                };
            }
        }
        // A target may come twice if it is spelt in two ways.
        let mut seen = Vec::with_capacity(3);
        self.targets.retain(|draft| {
            let is_new = self.is_careless || !seen.contains(&draft.target);
            seen.push(draft.target);
            is_new
        });
    }

    fn add_devices(&self, flags: &mut Vec<(FlagStyle, Vec<BackendOption>)>) {
        let DeviceDraft {
            lists,
            count,
            style,
            place,
        } = &self.devices;
        let devices = lists[..*count].iter().cloned().map(BackendOption::Device);
        let mut style = *style;
        if style.form.is_for_linker() && !self.is_careless {
            style.form = Form::Backend;
        }
        let own_flag = |(device, stage)| (FlagStyle { stage, ..style }, vec![device]);
        let shared = flags.iter_mut().find(|(it, _)| !it.form.is_for_linker());
        match (place, shared) {
            (DevicePlace::BeforeOptions, Some((_, options))) => drop(options.splice(..0, devices)),
            (DevicePlace::AfterOptions, Some((_, options))) => options.extend(devices),
            (DevicePlace::StepEach, _) if *count == 2 => {
                flags.extend(devices.zip([Stage::Compile, Stage::Link]).map(own_flag));
            }
            _ => {
                let stages = std::iter::repeat(self.habit.unwrap_or(style.stage));
                flags.splice(..0, devices.zip(stages).map(own_flag));
            }
        }
    }

    fn backend_flag(&self, target: Target, style: FlagStyle, options: Vec<BackendOption>) -> Flag {
        let is_alone = self.targets.len() == 1;
        let names_device = options
            .iter()
            .any(|option| matches!(option, BackendOption::Device(_)));
        // ocloc refuses a CPU's options, and a GPU target refuses `-device`.
        let suits = |other: &TargetDraft| match other.target.kind {
            TargetKind::IntelGpu(_) if names_device => false,
            _ => target.is_intel_gpu() || !other.target.is_intel_gpu(),
        };
        let form = match style.form {
            form if is_alone || self.is_careless => form,
            form if form.addresses_all() && !self.targets.iter().all(suits) => Form::Backend,
            form => form.addressed(),
        };
        Flag::Backend {
            form,
            target: if style.respells {
                target.respelt()
            } else {
                target
            },
            options,
            spacing: style.spacing,
        }
    }
}
