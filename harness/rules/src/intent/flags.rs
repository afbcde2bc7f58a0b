//! What one command line says about offloading.

use fwdcheck_devices::targets::Arch;
use fwdcheck_trace::command_line::{self, Arg, Files};
use fwdcheck_trace::{OffloadModel, Triple, words};

use super::implied::Implying;
use crate::FlagPlace;

/// A target in any of its spellings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Triple(Triple),
    Arch(Arch),
}

impl Target {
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
    pub target: Target,
    pub spelling: &'a str,
    /// The flag that lists it; the default target has none.
    pub place: Option<FlagPlace>,
    /// `--offload-arch` named it, so the user has only its triple to go by.
    pub by_offload_arch: bool,
}

/// The flags that carry options, in the order in which their options reach a backend.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Carrier {
    Xs,
    Backend,
    Linker,
    Translator,
    /// These two never reach a backend.
    Frontend,
    PostLink,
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
    addressee: Option<Target>,
    /// The value as typed.
    pub value: &'a str,
    pub tokens: Vec<String>,
}

impl<'a> Given<'a> {
    fn read(flag: &'a str, value: &'a str, place: FlagPlace) -> Option<Self> {
        let (name, address) = match flag.split_once('=') {
            Some((name, address)) => (name, Some(address)),
            None => (flag, None),
        };
        let carrier = match name {
            "-Xs" => Carrier::Xs,
            "-Xsycl-target-backend" => Carrier::Backend,
            "-Xsycl-target-linker" => Carrier::Linker,
            "-Xspirv-translator" => Carrier::Translator,
            "-Xsycl-target-frontend" => Carrier::Frontend,
            "-Xdevice-post-link" => Carrier::PostLink,
            _ => return None,
        };
        Some(Self {
            carrier,
            place,
            flag,
            address,
            addressee: address.and_then(Target::parse),
            value,
            tokens: words::split_gnu(value),
        })
    }

    /// `-Xsfoo`, which gives the one token `-foo`.
    fn joined(name: &'a str, place: FlagPlace) -> Option<Self> {
        let tokens = vec![format!("-{name}")];
        Self::read("-Xs", name, place).map(|given| Self { tokens, ..given })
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
            Some(Target::Triple(named)) if named == triple => match triple {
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
    /// What `-D` and `-U` name for every compile, if there are such flags for some.
    pub definitions: Vec<&'a str>,
    pub implying: Implying<'a>,
    pub files: Files<'a>,
    /// `-c`, as against the other flags that stop before linking.
    pub makes_objects: bool,
    /// `-fno-sycl-rdc`: each source goes to the backends on its own.
    pub builds_per_source: Option<FlagPlace>,
}

impl<'a> Flags<'a> {
    /// Reads a step in GNU spelling.
    pub fn read(step: usize, args: &'a [String]) -> Self {
        let mut flags = Self {
            step,
            model: OffloadModel::of_step(args),
            targets: Vec::new(),
            replaced_targets: Vec::new(),
            givens: Vec::new(),
            tool_givens: Vec::new(),
            definitions: Vec::new(),
            implying: Implying::default(),
            files: Files::of(args),
            makes_objects: false,
            builds_per_source: None,
        };
        let (mut sycl, mut lists, mut arches) = (false, Vec::new(), Vec::new());
        let mut index = 0;
        for arg in command_line::scan(args) {
            // The scanner skips empty arguments.
            index += args[index..].iter().take_while(|a| a.is_empty()).count();
            let place = FlagPlace { step, index };
            index += 1;
            match arg {
                Arg::Valued { name, value } => {
                    index += usize::from(value.is_some());
                    let value = value.unwrap_or_default();
                    flags.givens.extend(Given::read(name, value, place));
                    if name == "-target" {
                        flags.implying.set_host(value);
                    }
                }
                Arg::Flag("-fsycl") => sycl = true,
                Arg::Flag("-fno-sycl") => sycl = false,
                Arg::Flag("-c") => flags.makes_objects = true,
                Arg::Flag("-fsycl-rdc" | "-fgpu-rdc") => flags.builds_per_source = None,
                Arg::Flag("-fno-sycl-rdc" | "-fno-gpu-rdc") => {
                    flags.builds_per_source = Some(place);
                }
                Arg::Flag(flag) => {
                    if let Some(list) = flag.strip_prefix("-fsycl-targets=") {
                        lists.push((list, place));
                    } else if let Some(name) = flag.strip_prefix("-Xs") {
                        flags.givens.extend(Given::joined(name, place));
                    } else if !select_arches(flag, place, &mut arches) {
                        flags.implying.read(flag, place);
                    }
                }
                Arg::Input(_) => {}
            }
        }
        flags.givens.sort_by_key(|given| given.carrier);
        let for_backends = flags
            .givens
            .partition_point(|given| given.carrier < Carrier::Frontend);
        flags.tool_givens = flags.givens.split_off(for_backends);
        if !flags.tool_givens.is_empty() {
            flags.definitions = command_line::scan(args).filter_map(defined_name).collect();
        }
        let last = lists.pop();
        lists.retain(|(list, _)| last.is_some_and(|(last, _)| last != *list));
        flags.replaced_targets = lists.into_iter().map(|(_, place)| place).collect();
        if sycl {
            flags.targets = targets(last, arches);
        }
        flags
    }

    pub fn lists(&self, target: Target) -> bool {
        self.targets.iter().any(|listed| listed.target == target)
    }
}

fn defined_name(arg: Arg<'_>) -> Option<&str> {
    match arg {
        Arg::Valued {
            name: "-D" | "-U",
            value,
        } => value,
        Arg::Flag(flag) => flag.strip_prefix("-D").or(flag.strip_prefix("-U")),
        _ => None,
    }
}

/// Applies `--offload-arch` or `--no-offload-arch`, if `flag` is one of them.
fn select_arches<'a>(flag: &'a str, place: FlagPlace, arches: &mut Vec<Listed<'a>>) -> bool {
    let (names, add) = match flag.split_once('=') {
        Some(("--offload-arch", names)) => (names, true),
        Some(("--no-offload-arch", names)) => (names, false),
        _ => return false,
    };
    for spelling in names.split(',') {
        let target = Arch::named(spelling).map(Target::Arch);
        arches.retain(|listed| Some(listed.target) != target && spelling != "all");
        arches.extend(target.filter(|_| add).map(|target| Listed {
            target,
            spelling,
            place: Some(place),
            by_offload_arch: true,
        }));
    }
    true
}

fn targets<'a>(list: Option<(&'a str, FlagPlace)>, mut arches: Vec<Listed<'a>>) -> Vec<Listed<'a>> {
    let listed = |spelling, place| {
        Target::parse(spelling).map(|target| Listed {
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
        let narrows = |arch: &Listed| listed.target == Target::Triple(arch.target.triple());
        !arches.iter().any(narrows)
    });
    targets.extend(arches);
    targets
}
