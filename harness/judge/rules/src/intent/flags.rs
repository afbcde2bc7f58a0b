//! What one command line says about offloading.

use fwdcheck_core::config::Config;
pub use fwdcheck_core::flags::Carrier;
use fwdcheck_core::flags::{Files, Flag, Meaning, Setting, Stop, Switch, Vocabulary};
use fwdcheck_core::{OffloadModel, Step};

use super::given::place_of;
pub use super::given::{Addressed, Given};
use super::implied::{Implier, Implying, RegisterMode, Switched};
pub use super::target::{Listed, TargetName};
use super::target::{select_arches, targets};
use crate::FlagPlace;

#[rustfmt::skip]
const POST_LINK_SETTINGS: [(Setting, &str); 2] = [
    (Setting::DefaultSpecConstants, fwdcheck_core::DEFAULT_CONSTANTS_IMAGE),
    (Setting::ImageDependencies, "-allow-device-image-dependencies"),
];

#[derive(Debug)]
pub struct Flags<'a> {
    pub step: usize,
    pub model: OffloadModel,
    pub is_community: bool,
    /// Empty without `-fsycl`. A target that is listed twice stands here twice.
    pub targets: Vec<Listed<'a>>,
    /// Each `-fsycl-targets` that a later, different one replaces.
    pub replaced_targets: Vec<FlagPlace>,
    /// In the order of their carriers.
    pub givens: Vec<Given<'a>>,
    /// Those for the device compile and for sycl-post-link.
    pub tool_givens: Vec<Given<'a>>,
    /// What `-D` and `-U` name for every compile.
    pub definitions: Vec<&'a str>,
    pub implying: Implying<'a>,
    pub files: &'a Files<'a>,
    /// `-c`, as against the other flags that stop before linking.
    pub makes_objects: bool,
    /// `-fno-sycl-rdc`: each source goes to the backends on its own.
    pub builds_per_source: Option<FlagPlace>,
    pub makes_syclbin: bool,
    /// What the step's own flags have the driver tell sycl-post-link.
    pub implied_for_post_link: Vec<&'static str>,
    /// Names the first flag that keeps the rules from saying anything.
    pub unmodelled: Option<String>,
}

impl<'a> Flags<'a> {
    pub fn read(
        step: usize,
        args: &'a Step,
        vocabulary: Vocabulary,
        config: &'a Config,
    ) -> Option<Self> {
        let invocation = args.invocation()?;
        let is_community = vocabulary == Vocabulary::Community;
        let is_taught = |flag: &Flag| config.implying_flag(flag.typed).is_some();
        let (mut givens, mut unknown_arch) = (Vec::new(), None);
        let (mut lists, mut arches) = (Vec::new(), Vec::new());
        let (mut register_modes, mut definitions) = (Vec::new(), Vec::new());
        for flag in invocation.flags.iter().filter(|it| !is_taught(it)) {
            let place = place_of(step, flag);
            match flag.meaning() {
                Meaning::Targets => lists.push((flag.joined, place)),
                Meaning::AddArches | Meaning::RemoveArches => {
                    select_arches(flag, place, config, &mut arches);
                    if flag.meaning() == Meaning::AddArches {
                        let is_unknown = |name: &&str| TargetName::of_arch(name, config).is_none();
                        unknown_arch = unknown_arch.or(flag.items().find(is_unknown));
                    }
                }
                Meaning::ForDevices
                | Meaning::ForOneArch
                | Meaning::ForDeviceLinker
                | Meaning::ForDeviceCompiler => {
                    if is_community {
                        givens.append(&mut Given::for_sycl_linker(step, flag));
                    }
                }
                Meaning::RegisterMode => register_modes.push(RegisterMode {
                    flag: flag.typed,
                    items: flag.joined,
                    place,
                }),
                Meaning::Macro => definitions.push(flag.value()),
                // The invocation has settled these.
                Meaning::Set(..)
                | Meaning::Model(_)
                | Meaning::HostTarget
                | Meaning::Stop(_)
                | Meaning::Output
                | Meaning::Language
                | Meaning::Forward(_)
                | Meaning::Switch(..)
                | Meaning::DebugLevel(_)
                | Meaning::DebugKind
                | Meaning::IntelDebug
                | Meaning::Optimisation
                | Meaning::SampleProfile
                | Meaning::Configuration
                | Meaning::Unmodelled
                | Meaning::Unknown => {}
                // These ask nothing of a backend.
                Meaning::WithoutVendorLibraries
                | Meaning::Fpga
                | Meaning::HostCompiler
                | Meaning::ForHost
                | Meaning::Library
                | Meaning::LibraryFolder
                | Meaning::ForLinker
                | Meaning::ForLlvm
                | Meaning::ForSpirvReader
                | Meaning::Sanitize(_)
                | Meaning::CodeSplit
                | Meaning::DeviceLto(_)
                | Meaning::CodeGeneration
                | Meaning::NoEffect
                | Meaning::Unrelated
                | Meaning::BackendOption => {}
            }
        }
        let unmodelled = invocation.unmodelled(vocabulary).find(|it| !is_taught(it));
        givens.extend(invocation.forwarded.iter().map(|it| Given::new(step, it)));
        givens.sort_by_key(|given| given.carrier);
        Given::split_joined_options(&mut givens);
        let for_backends = givens.partition_point(|given| given.carrier < Carrier::Frontend);
        let last = lists.pop();
        lists.retain(|(list, _)| last.is_some_and(|(last, _)| last != *list));
        let targets = match invocation.offloads() {
            true => targets(last, arches, vocabulary),
            false => Vec::new(),
        };
        let switched = |(switch, flag): (_, &Flag<'a>)| Switched {
            switch: if is_community {
                Implier::Community(switch)
            } else {
                Implier::Known(switch)
            },
            flag: if flag.joined.is_empty() {
                flag.name
            } else {
                flag.typed
            },
            place: place_of(step, flag),
        };
        let taught = args.iter().enumerate().filter_map(|(index, flag)| {
            let switch = Implier::Taught(config.implying_flag(flag)?);
            let place = FlagPlace { step, index };
            Some(Switched {
                switch,
                flag,
                place,
            })
        });
        let switches = invocation
            .switches()
            .into_iter()
            .filter(|(_, it)| !is_taught(it))
            .map(switched)
            .chain(taught)
            .collect();
        // intel/llvm keeps the symbols of a file that is yet to be linked, and oneAPI 2025.3 does not.
        let unlinked = invocation.unlinked_syclbin();
        let optional_switch = unlinked.map(|flag| switched((Switch::ExportSymbols, flag)));
        let makes_syclbin = invocation.makes_syclbin();
        // No tool says which options a SYCLBIN file keeps for the runtime.
        let hides_options =
            makes_syclbin && targets.iter().any(|it| !it.target.triple().is_spir_aot());
        let syclbin = invocation
            .set_by(Setting::Syclbin)
            .filter(|_| hides_options);
        // Which tool counts as the device linker differs from one release to the next.
        let for_device_linker = invocation
            .with_meaning(Meaning::ForDeviceLinker)
            .find(|_| !is_community);
        let unmodelled = unmodelled.or(syclbin.map(|(flag, _)| flag));
        let unmodelled = unmodelled.or(for_device_linker).map(Flag::why_unmodelled);
        let of_arch = |name| {
            format!("`{name}` in `--offload-arch=` is no known device; fwdcheck.toml can add a GPU")
        };
        Some(Self {
            step,
            model: if is_community {
                OffloadModel::New
            } else {
                invocation.model
            },
            is_community,
            targets,
            replaced_targets: lists.into_iter().map(|(_, place)| place).collect(),
            tool_givens: givens.split_off(for_backends),
            givens,
            definitions,
            implying: Implying {
                switches,
                optional_switch,
                register_modes,
                has_register_default: !invocation.windows_host && !is_community,
            },
            makes_objects: invocation.stop == Some(Stop::Object),
            builds_per_source: (invocation.set_by(Setting::RelocatableDeviceCode))
                .and_then(|(flag, on)| (!on).then(|| place_of(step, flag))),
            makes_syclbin,
            implied_for_post_link: (POST_LINK_SETTINGS.into_iter())
                .filter_map(|(setting, option)| invocation.enables(setting).then_some(option))
                .collect(),
            unmodelled: unmodelled.or(unknown_arch.map(of_arch)),
            files: &invocation.files,
        })
    }

    /// Whether its objects keep its options for the link.
    pub fn stores_options(&self) -> bool {
        self.model == OffloadModel::New && !self.is_community
    }

    pub fn lists(&self, target: TargetName) -> bool {
        self.targets.iter().any(|listed| listed.target == target)
    }
}
