//! What one command line says about offloading.

use std::borrow::Cow;

use fwdcheck_devices::targets::Arch;
pub use fwdcheck_flags::Carrier;
use fwdcheck_flags::{Files, Flag, Forwarded, Invocation, Meaning, Setting, Stop};
use fwdcheck_trace::{OffloadModel, Triple};

use super::implied::{Implying, RegisterMode, Switched};
use crate::FlagPlace;

/// A target in any of its spellings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TargetName {
    Triple(Triple),
    Arch(Arch),
}

impl TargetName {
    fn parse(text: &str) -> Option<Self> {
        // The driver takes `x86_64` for `spir64_x86_64`.
        let triple = Triple::parse(text).or((text == "x86_64").then_some(Triple::Cpu));
        (triple.map(Self::Triple)).or_else(|| Arch::of_target(text).map(Self::Arch))
    }

    pub fn triple(self) -> Triple {
        match self {
            Self::Triple(triple) => triple,
            Self::Arch(arch) => arch.triple(),
        }
    }
}

/// A target that a command line asks for.
#[derive(Clone, Copy, Debug)]
pub struct Listed<'a> {
    pub target: TargetName,
    pub spelling: &'a str,
    /// The flag that lists it; the default target has none.
    pub place: Option<FlagPlace>,
    /// `--offload-arch` named it, so the user has only its triple to go by.
    pub by_offload_arch: bool,
}

/// Whether a flag is meant for a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Addressed {
    No,
    /// The flags leave it open, so neither arriving nor staying away is a fault.
    Perhaps,
    Yes,
}

/// One flag with options for a backend.
#[derive(Debug)]
pub struct Given<'a> {
    pub carrier: Carrier,
    pub place: FlagPlace,
    /// `-Xs`, `-Xsycl-target-backend=spir64_gen`.
    pub flag: &'a str,
    /// What follows its `=`. Without one it is for every target.
    pub address: Option<&'a str>,
    addressee: Option<TargetName>,
    /// The value as typed.
    pub value: &'a str,
    pub tokens: Vec<Cow<'a, str>>,
}

impl<'a> Given<'a> {
    fn new(step: usize, forwarded: Forwarded<'a>) -> Self {
        let Forwarded {
            carrier,
            flag,
            tokens,
        } = forwarded;
        let address = flag.addressee();
        Self {
            carrier,
            place: place_of(step, &flag),
            flag: if address.is_some() {
                flag.typed
            } else {
                flag.name
            },
            address,
            addressee: address.and_then(TargetName::parse),
            value: flag.value(),
            tokens,
        }
    }

    pub fn addresses(&self, listed: &Listed) -> Addressed {
        let triple = listed.target.triple();
        if self.carrier == Carrier::Translator && !triple.is_spir() {
            return Addressed::No;
        }
        match self.addressee {
            _ if self.address.is_none() => Addressed::Yes,
            Some(target) if target == listed.target => Addressed::Yes,
            // `spir64_gen` is a target of its own beside `intel_gpu_*`; no other triple is.
            Some(TargetName::Triple(named)) if named == triple => match triple {
                Triple::Gpu if listed.by_offload_arch => Addressed::Perhaps,
                Triple::Gpu => Addressed::No,
                _ => Addressed::Yes,
            },
            _ => Addressed::No,
        }
    }
}

#[derive(Debug)]
pub struct Flags<'a> {
    pub step: usize,
    pub model: OffloadModel,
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
    pub files: Files<'a>,
    /// `-c`, as against the other flags that stop before linking.
    pub makes_objects: bool,
    /// `-fno-sycl-rdc`: each source goes to the backends on its own.
    pub builds_per_source: Option<FlagPlace>,
    pub makes_syclbin: bool,
    /// The first flag that keeps the rules from saying anything.
    pub unmodelled: Option<Flag<'a>>,
}

impl<'a> Flags<'a> {
    pub fn read(step: usize, args: &'a [String]) -> Self {
        let mut invocation = Invocation::parse(args);
        let (mut lists, mut arches) = (Vec::new(), Vec::new());
        let (mut register_modes, mut definitions) = (Vec::new(), Vec::new());
        for flag in &invocation.flags {
            let place = place_of(step, flag);
            match flag.meaning() {
                Meaning::Targets => lists.push((flag.joined, place)),
                Meaning::AddArches | Meaning::RemoveArches => {
                    select_arches(flag, place, &mut arches)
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
                | Meaning::ForDevices
                | Meaning::ForOneArch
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
                | Meaning::ForDeviceLinker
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
        let forwarded = std::mem::take(&mut invocation.forwarded).into_iter();
        let mut givens: Vec<_> = forwarded.map(|it| Given::new(step, it)).collect();
        givens.sort_by_key(|given| given.carrier);
        let for_backends = givens.partition_point(|given| given.carrier < Carrier::Frontend);
        let last = lists.pop();
        lists.retain(|(list, _)| last.is_some_and(|(last, _)| last != *list));
        let targets = match invocation.offloads() {
            true => targets(last, arches),
            false => Vec::new(),
        };
        let switched = |(switch, flag): (_, &Flag<'a>)| Switched {
            switch,
            flag: if flag.joined.is_empty() {
                flag.name
            } else {
                flag.typed
            },
            place: place_of(step, flag),
        };
        let makes_syclbin = invocation.makes_syclbin();
        // No tool says which options a SYCLBIN file keeps for the runtime.
        let hides_options =
            makes_syclbin && targets.iter().any(|it| !it.target.triple().is_spir_aot());
        let syclbin = invocation
            .set_by(Setting::Syclbin)
            .filter(|_| hides_options);
        // Which tool counts as the device linker differs from one release to the next.
        let for_device_linker = invocation.with_meaning(Meaning::ForDeviceLinker).next();
        Self {
            step,
            model: invocation.model,
            targets,
            replaced_targets: lists.into_iter().map(|(_, place)| place).collect(),
            tool_givens: givens.split_off(for_backends),
            givens,
            definitions,
            implying: Implying {
                switches: invocation.switches().into_iter().map(switched).collect(),
                register_modes,
                windows_host: invocation.windows_host,
            },
            makes_objects: invocation.stop == Some(Stop::Object),
            builds_per_source: (invocation.set_by(Setting::RelocatableDeviceCode))
                .and_then(|(flag, on)| (!on).then(|| place_of(step, flag))),
            makes_syclbin,
            unmodelled: invocation
                .unmodelled()
                .or(syclbin.map(|(flag, _)| flag))
                .or(for_device_linker)
                .copied(),
            files: invocation.files,
        }
    }

    pub fn lists(&self, target: TargetName) -> bool {
        self.targets.iter().any(|listed| listed.target == target)
    }
}

fn place_of(step: usize, flag: &Flag<'_>) -> FlagPlace {
    let index = flag.index;
    FlagPlace { step, index }
}

/// Applies `--offload-arch` or `--no-offload-arch`.
fn select_arches<'a>(flag: &Flag<'a>, place: FlagPlace, arches: &mut Vec<Listed<'a>>) {
    let add = flag.meaning() == Meaning::AddArches;
    for spelling in flag.items() {
        let target = Arch::named(spelling).map(TargetName::Arch);
        arches.retain(|listed| Some(listed.target) != target && spelling != "all");
        arches.extend(target.filter(|_| add).map(|target| Listed {
            target,
            spelling,
            place: Some(place),
            by_offload_arch: true,
        }));
    }
}

fn targets<'a>(list: Option<(&'a str, FlagPlace)>, mut arches: Vec<Listed<'a>>) -> Vec<Listed<'a>> {
    let listed = |spelling, place| {
        TargetName::parse(spelling).map(|target| Listed {
            target,
            spelling,
            place,
            by_offload_arch: false,
        })
    };
    let mut targets: Vec<_> = match list {
        Some((list, place)) => (list.split(','))
            .filter_map(|spelling| listed(spelling, Some(place)))
            .collect(),
        None if arches.is_empty() => listed("spir64", None).into_iter().collect(),
        None => Vec::new(),
    };
    // Beside a list of targets, an arch only narrows its plain triple.
    if list.is_some() {
        arches.retain(|arch| {
            targets
                .iter()
                .any(|it| it.target.triple() == arch.target.triple())
        });
    }
    targets.retain(|listed| {
        let narrows = |arch: &Listed| listed.target == TargetName::Triple(arch.target.triple());
        !arches.iter().any(narrows)
    });
    targets.extend(arches);
    targets
}
