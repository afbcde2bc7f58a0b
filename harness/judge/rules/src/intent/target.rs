//! The targets that a command line asks for.

use fwdcheck_core::Triple;
use fwdcheck_core::config::Config;
use fwdcheck_core::devices::targets::{Arch, INTEL_GPU_PREFIX};
use fwdcheck_core::flags::{Flag, Meaning, Vocabulary};
use fwdcheck_core::words::pieces;

use crate::FlagPlace;

/// A target in any of its spellings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TargetName<'a> {
    Triple(Triple),
    Arch(Arch),
    /// A GPU of this triple that no table has, by its name.
    Unlisted(Triple, &'a str),
}

const VENDORS: [(&str, Triple); 3] = [
    (INTEL_GPU_PREFIX, Triple::Gpu),
    ("nvidia_gpu_", Triple::Nvidia),
    ("amd_gpu_", Triple::Amd),
];

impl<'a> TargetName<'a> {
    pub(super) fn parse(text: &'a str) -> Option<Self> {
        // The driver takes `x86_64` for `spir64_x86_64`.
        let triple = Triple::parse(text).or((text == "x86_64").then_some(Triple::Cpu));
        let unlisted = |(prefix, triple)| Some(Self::Unlisted(triple, text.strip_prefix(prefix)?));
        (triple.map(Self::Triple))
            .or_else(|| Arch::of_target(text).map(Self::Arch))
            .or_else(|| VENDORS.into_iter().find_map(unlisted))
    }

    /// Reads an item of `--offload-arch`. An unknown name could be a CPU's as well as a GPU's.
    pub(super) fn of_arch(name: &'a str, config: &Config) -> Option<Self> {
        let triple = match name {
            _ if name.starts_with("sm_") => Some(Triple::Nvidia),
            _ if name.starts_with("gfx") => Some(Triple::Amd),
            _ => config.has_gpu(name).then_some(Triple::Gpu),
        };
        (Arch::named(name).map(Self::Arch)).or(triple.map(|it| Self::Unlisted(it, name)))
    }

    pub fn triple(self) -> Triple {
        match self {
            Self::Triple(triple) | Self::Unlisted(triple, _) => triple,
            Self::Arch(arch) => arch.triple(),
        }
    }

    pub fn arch(self) -> Option<&'a str> {
        match self {
            Self::Triple(_) => None,
            Self::Arch(arch) => Some(arch.name()),
            Self::Unlisted(_, name) => Some(name),
        }
    }

    /// The `-device` that it stands for.
    pub fn intel_gpu(self) -> Option<&'a str> {
        self.arch().filter(|_| self.triple() == Triple::Gpu)
    }
}

/// A target that a command line asks for.
#[derive(Clone, Copy, Debug)]
pub struct Listed<'a> {
    pub target: TargetName<'a>,
    pub spelling: &'a str,
    /// The flag that lists it; the default target has none.
    pub place: Option<FlagPlace>,
    /// `--offload-arch` named it, so the user has only its triple to go by.
    pub by_offload_arch: bool,
}

/// Applies `--offload-arch` or `--no-offload-arch`.
pub fn select_arches<'a>(
    flag: &Flag<'a>,
    place: FlagPlace,
    config: &Config,
    arches: &mut Vec<Listed<'a>>,
) {
    let add = flag.meaning() == Meaning::AddArches;
    for spelling in flag.items() {
        let target = TargetName::of_arch(spelling, config);
        arches.retain(|listed| Some(listed.target) != target && spelling != "all");
        arches.extend(target.filter(|_| add).map(|target| Listed {
            target,
            spelling,
            place: Some(place),
            by_offload_arch: true,
        }));
    }
}

pub fn targets<'a>(
    list: Option<(&'a str, FlagPlace)>,
    mut arches: Vec<Listed<'a>>,
    vocabulary: Vocabulary,
) -> Vec<Listed<'a>> {
    let listed = |spelling, place| {
        TargetName::parse(spelling).map(|target| Listed {
            target,
            spelling,
            place,
            by_offload_arch: false,
        })
    };
    let mut targets: Vec<_> = match list {
        Some((list, place)) => pieces(list, b',')
            .filter_map(|spelling| listed(spelling, Some(place)))
            .collect(),
        None if arches.is_empty() => listed("spir64", None).into_iter().collect(),
        None => Vec::new(),
    };
    // Community clang has one triple for all devices, and an arch makes it AOT.
    if vocabulary == Vocabulary::Community && !arches.is_empty() {
        return arches;
    }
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
