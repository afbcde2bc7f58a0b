//! The three kinds of compiler, which do not all have the same flags or mean the same by them.

use crate::Triple;
use crate::flags::flag::Flag;
use crate::flags::meaning::{Carrier, Meaning, OffloadModel, Setting};
use crate::flags::table::OFFLOAD_TARGETS;
use crate::flags::words::pieces;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Vocabulary {
    /// Intel's `icpx`, where `--offload-targets=` means OpenMP.
    OneApi,
    /// intel/llvm, where it is `-fsycl-targets=`.
    #[default]
    IntelLlvm,
    /// Community clang, with one offload model and none of DPC++'s own flags or defaults.
    Community,
}

fn is_spirv64(triple: &str) -> bool {
    matches!(
        triple,
        "spirv64" | "spirv64-unknown" | "spirv64-unknown-unknown"
    )
}

/// The backends that `clang-sycl-linker` has an option for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AotBackend {
    Ocloc,
    OpenclAot,
}

impl AotBackend {
    pub const ALL: [Self; 2] = [Self::Ocloc, Self::OpenclAot];

    /// It takes one argument of the backend.
    pub const fn option(self) -> &'static str {
        match self {
            Self::Ocloc => "--ocloc-options=",
            Self::OpenclAot => "--opencl-aot-options=",
        }
    }

    pub fn triple(self) -> Triple {
        match self {
            Self::Ocloc => Triple::Gpu,
            Self::OpenclAot => Triple::Cpu,
        }
    }

    pub fn of_option(arg: &str) -> Option<(Self, &str)> {
        Self::ALL
            .into_iter()
            .find_map(|it| Some((it, arg.strip_prefix(it.option())?)))
    }
}

/// Arguments that a flag of community clang hands to `clang-sycl-linker`.
#[derive(Clone, Debug)]
pub struct ForSyclLinker<'a> {
    pub carrier: Carrier,
    /// A triple or an arch. Without one they are for every device.
    pub addressee: Option<&'a str>,
    pub args: Vec<&'a str>,
}

impl<'a> Flag<'a> {
    pub fn for_sycl_linker(&self) -> Option<ForSyclLinker<'a>> {
        let after_wl = || Some(self.value().strip_prefix("-Wl,")?.split(',').collect());
        let (carrier, args) = match self.meaning() {
            Meaning::ForDeviceLinker => (Carrier::DeviceLinker, vec![self.value()]),
            Meaning::ForDeviceCompiler => (Carrier::DeviceCompiler, after_wl()?),
            Meaning::ForDevices | Meaning::ForOneArch => (Carrier::ArchLinker, after_wl()?),
            _ => return None,
        };
        let addressee = Some(self.joined.trim_start_matches('-')).filter(|it| !it.is_empty());
        Some(ForSyclLinker {
            carrier,
            addressee,
            args,
        })
    }

    /// Whether it names the one triple of community clang.
    pub(crate) fn asks_for_community(&self) -> bool {
        self.typed
            .strip_prefix(OFFLOAD_TARGETS)
            .is_some_and(|list| pieces(list, b',').all(is_spirv64))
    }

    /// Whether community clang lacks it.
    pub fn is_dpcpp_only(&self) -> bool {
        const STARTS: [&str; 7] = [
            "-Xdevice-post-link",
            "-Xs",
            "-flink-huge-device-code",
            "-fno-sycl-",
            "-foffload-fp32-",
            "-fsycl-",
            "-ftarget-",
        ];
        const IN_BOTH: [&str; 2] = ["-fsycl-device-only", "-fsycl-host-only"];
        let gnu = self.gnu();
        self.meaning() == Meaning::Model(OffloadModel::Old)
            || matches!(self.meaning(), Meaning::Set(Setting::Syclbin, _))
            || (STARTS.iter().any(|start| gnu.starts_with(start)) && !IN_BOTH.contains(&&*gnu))
    }

    /// Whether what it does on community clang is followed.
    pub(crate) fn is_modelled_for_community(&self) -> bool {
        if let Some(ForSyclLinker { args, .. }) = self.for_sycl_linker() {
            let is_known = |arg: &&str| {
                AotBackend::of_option(arg).is_some() || arg.starts_with("--module-split-mode=")
            };
            return args.iter().all(is_known);
        }
        match self.meaning() {
            Meaning::Targets => self.items().all(is_spirv64),
            Meaning::ForLinker => !self.items().any(|it| it.starts_with("--device-")),
            Meaning::ForDevices | Meaning::ForOneArch => self.carries_harmless_flag(),
            Meaning::Set(Setting::RelocatableDeviceCode, false)
            | Meaning::Sanitize(true)
            | Meaning::ForDeviceCompiler
            | Meaning::Unmodelled
            | Meaning::Unknown
            | Meaning::Configuration => false,
            _ => !self.is_dpcpp_only(),
        }
    }

    /// Whether its value is a flag that has no part in forwarding.
    pub(crate) fn carries_harmless_flag(&self) -> bool {
        Flag::alone(self.value()).is_none_or(|inner| {
            matches!(
                inner.meaning(),
                Meaning::Unrelated | Meaning::NoEffect | Meaning::Macro
            )
        })
    }
}
