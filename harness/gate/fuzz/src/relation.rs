//! Changes to a build that must leave each device with what it had.

use fwdcheck_core::devices::IpVersion;
use fwdcheck_core::flags::{Meaning, Setting};
use fwdcheck_core::{OffloadModel, Triple};
use serde::Serialize;

use crate::generate::AnyBuild;
use crate::generate::build::{Build, Flag, Form, Layout, Selection, Spacing, Stage};
use crate::generate::device::{DeviceList, DeviceName};
use crate::generate::gpus::GPUS;
use crate::generate::option::{BackendOption, Marks, Shape};
use crate::generate::target::{Target, TargetKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Relation {
    /// The last `-device` wins for driver, wrapper and ocloc alike, so one more before it is void.
    OverriddenDevice,
    /// Options go per architecture, so another GPU with options of its own concerns no other target.
    AddedTarget,
    /// Devices and targets may be spelt in any way.
    Respelt,
    /// The order of the targets, and of flags for different targets, is free.
    Reordered,
    /// Where the link step has every flag, the offload model makes no difference.
    OtherModel,
}

impl Relation {
    pub const ALL: [Self; 5] = [
        Self::OverriddenDevice,
        Self::AddedTarget,
        Self::Respelt,
        Self::Reordered,
        Self::OtherModel,
    ];

    /// The change, as the start of a message.
    pub fn description(self) -> &'static str {
        match self {
            Self::OverriddenDevice => "with a -device that a later one overrides",
            Self::AddedTarget => "with an unrelated target added",
            Self::Respelt => "with devices and targets spelt in another way",
            Self::Reordered => "with independent flags in another order",
            Self::OtherModel => "in the other offload model",
        }
    }

    /// Whether a tool may rightly refuse only one of the two: ocloc takes no PCI id in a list, say.
    pub(crate) fn may_change_acceptance(self) -> bool {
        !matches!(self, Self::Reordered | Self::OtherModel)
    }

    /// The changed build, if the relation has anything to say about `build`.
    pub(crate) fn apply(self, build: &AnyBuild) -> Option<Build> {
        let AnyBuild::Dpcpp(build) = build else {
            return None;
        };
        let mut changed = build.clone();
        match self {
            Self::OverriddenDevice => add_overridden_device(&mut changed),
            Self::AddedTarget => add_target(&mut changed),
            Self::Respelt => respell(&mut changed),
            Self::Reordered => reorder(&mut changed),
            Self::OtherModel => switch_model(&mut changed),
        }
        (changed != *build).then_some(changed)
    }
}

/// The options of the flags that only ocloc reads: to any other backend `-device` is plain text.
fn option_lists(build: &mut Build) -> impl Iterator<Item = &mut Vec<BackendOption>> {
    let has_only_gpus = build.targets.iter().all(|target| target.is_intel_gpu())
        && build.selection != Selection::TargetsAtCompileOnly;
    let flags = build.flags.iter_mut();
    flags.filter_map(move |(_, flag)| match flag {
        Flag::Backend { form, options, .. }
            if has_only_gpus || matches!(form, Form::Backend | Form::Linker) =>
        {
            Some(options)
        }
        _ => None,
    })
}

fn add_overridden_device(build: &mut Build) {
    for options in option_lists(build) {
        let first_device = options.iter().enumerate().find_map(|(at, it)| match it {
            BackendOption::Device(devices) => Some((at, devices.to_string())),
            _ => None,
        });
        if let Some((at, devices)) = first_device {
            // PVC has a default and libraries of its own, so a parser that takes the first shows.
            let other = if devices == "pvc" { "dg1" } else { "pvc" };
            let overridden = DeviceList(vec![DeviceName::Other(other)]);
            options.insert(at, BackendOption::Device(overridden));
        }
    }
}

fn add_target(build: &mut Build) {
    use Selection::{ArchEach, ArchList, Targets};
    // A GPU that no family or range is likely to hold, so that its options are told apart by device.
    let added = GPUS.iter().find(|gpu| gpu.targets == ["adl_p"]);
    let (Some(gpu), Targets | ArchList | ArchEach) = (added, build.selection) else {
        return;
    };
    let steps = build.scenario("").steps;
    let text = String::from_iter(steps.iter().flatten().map(String::as_str)).to_lowercase();
    let packed = gpu.ip_version.parse().map_or(0, IpVersion::bits);
    let packed = packed.to_string();
    let names = [gpu.ip_version, &packed, "adl", "12_3_0", "gen12", ":", "*"];
    if names.iter().any(|name| text.contains(name)) {
        return;
    }
    // A flag that names no target would become ambiguous, except beside `--offload-arch`.
    for (_, flag) in &mut build.flags {
        if let (Flag::Backend { form, .. }, Targets) = (flag, build.selection) {
            *form = form.addressed();
        }
    }
    let target = Target::new(TargetKind::IntelGpu(gpu));
    let marks = Marks {
        shape: Shape::Word,
        first: 99,
    };
    let flag = Flag::Backend {
        form: Form::Backend,
        target,
        options: vec![BackendOption::Marked(&["-options"], marks)],
        spacing: Spacing::Single,
    };
    build.targets.push(target);
    build.flags.push((Stage::Both, flag));
}

fn respell(build: &mut Build) {
    // Under `--offload-arch`, a CPU's spelling stands for another CPU.
    let is_offload_arch = build.selection.is_offload_arch();
    for target in &mut build.targets {
        if !(is_offload_arch && target.kind == TargetKind::Plain(Triple::Cpu)) {
            *target = target.respelt();
        }
    }
    // ocloc matches the key of `-device_options` as text, so there the spelling is the user's affair.
    let has_keys = |it: &BackendOption| it.leading().contains(&"-device_options");
    let mut flags = build.flags.iter().map(|(_, flag)| flag);
    if flags.any(|it| matches!(it, Flag::Backend { options, .. } if options.iter().any(has_keys))) {
        return;
    }
    for option in option_lists(build).flatten() {
        if let BackendOption::Device(devices) = option {
            devices.respell();
        }
    }
}

fn reorder(build: &mut Build) {
    if build.selection == Selection::MoreTargetsAtLink {
        return;
    }
    build.targets.reverse();
    // A stable sort, so flags that may concern one target keep their order.
    let is_bare =
        |flag: &Flag| matches!(flag, Flag::Backend { form, .. } if form.addressed() != *form);
    let has_bare_flag = build.flags.iter().any(|(_, flag)| is_bare(flag));
    let targets = &build.targets;
    build.flags.sort_by_key(|(_, flag)| match flag {
        Flag::Driver(_) | Flag::ForTool(..) => 0,
        Flag::Backend { form, .. } if form.addresses_all() || has_bare_flag => 1,
        Flag::Backend { target, .. } => {
            2 + targets
                .iter()
                .take_while(|listed| listed.kind != target.kind)
                .count()
        }
    });
}

fn switch_model(build: &mut Build) {
    let is_one_step = matches!(build.layout, Layout::OneStep | Layout::TwoSources);
    let reaches_link = |(stage, _): &(Stage, Flag)| matches!(stage, Stage::Both | Stage::Link);
    // Only in the old model does the link take back what the compile step implied.
    let takes_back = |(stage, flag): &(Stage, Flag)| {
        let mut switches = flag.parsed().filter_map(|it| it.switch());
        *stage == Stage::Link && switches.any(|(_, on)| !on)
    };
    let differs_by_design = |(_, flag): &(Stage, Flag)| {
        // Only the old model wants to be told for which target `-Xdevice-post-link` is.
        let is_ambiguous = matches!(flag, Flag::ForTool(_, None, _)) && build.targets.len() > 1;
        is_ambiguous
            || flag.parsed().any(|it| match it.meaning() {
                Meaning::DeviceLto(true) | Meaning::Set(Setting::Syclbin, _) => true,
                // The new model's wrapper links device code even so.
                Meaning::Set(Setting::Sycl, false) => true,
                _ => false,
            })
    };
    let link_has_all = is_one_step
        || (build.flags.iter().all(reaches_link)
            && !build.flags.iter().any(takes_back)
            && build.layout != Layout::CompileOnly
            && !matches!(
                build.selection,
                Selection::TargetsAtCompileOnly | Selection::MoreTargetsAtLink
            ));
    if link_has_all
        && !build.selection.is_offload_arch()
        && !build.flags.iter().any(differs_by_design)
    {
        build.model = match build.model {
            OffloadModel::Old => OffloadModel::New,
            OffloadModel::New => OffloadModel::Old,
        };
    }
}
