//! The backend options that follow from ordinary driver flags.

use fwdcheck_trace::Triple;

use crate::FlagPlace;

pub const REGISTER_MODE_FLAG: &str = "-ftarget-register-alloc-mode=";
pub const AUTO_REGISTERS: &str = "-ze-intel-enable-auto-large-GRF-mode";

/// Each register mode that has a backend option.
pub const REGISTER_MODES: [(&str, &str); 3] = [
    ("pvc:auto", AUTO_REGISTERS),
    ("pvc:small", "-ze-intel-128-GRF-per-thread"),
    ("pvc:large", "-ze-opt-large-register-file"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    Fp64Emulation,
    Debug,
    NoOptimization,
    CompileFast,
    ExportSymbols,
    PreciseDivide,
    PreciseSqrt,
}

impl Feature {
    /// The feature that `flag` switches, and whether on.
    fn switched_by(flag: &str) -> Option<(Self, bool)> {
        Some(match flag {
            "-fsycl-fp64-conv-emu" => (Self::Fp64Emulation, true),
            "-ftarget-compile-fast" => (Self::CompileFast, true),
            "-ftarget-export-symbols" => (Self::ExportSymbols, true),
            "-fno-target-export-symbols" => (Self::ExportSymbols, false),
            "-foffload-fp32-prec-div" => (Self::PreciseDivide, true),
            "-foffload-fp32-prec-sqrt" | "-fsycl-fp32-prec-sqrt" => (Self::PreciseSqrt, true),
            "-g" | "-g1" | "-g2" | "-g3" | "-gmlt" | "-glldb" | "-gsce" | "-gfull" => {
                (Self::Debug, true)
            }
            "-gline-tables-only" | "-gline-directives-only" => (Self::Debug, true),
            _ if flag.starts_with("-ggdb") || flag.starts_with("-gdwarf") => (Self::Debug, true),
            "-g0" => (Self::Debug, false),
            _ if flag.starts_with("-O") => (Self::NoOptimization, flag == "-O0"),
            _ => return None,
        })
    }

    /// The words that the backend of `triple` gets for it: inside ocloc's `-options`, or opencl-aot's `--bo=`.
    pub fn words(self, triple: Triple) -> &'static [&'static str] {
        match (self, triple) {
            (Self::Fp64Emulation, Triple::Gpu) => &["-ze-fp64-gen-conv-emu"],
            (Self::Debug, Triple::Gpu) => &["-g"],
            (Self::NoOptimization, Triple::Gpu) => &["-cl-opt-disable"],
            (Self::CompileFast, Triple::Gpu) => {
                &["-igc_opts", "'PartitionUnit=1,SubroutineThreshold=50000'"]
            }
            (Self::ExportSymbols, Triple::Gpu) => &["-library-compilation"],
            (Self::PreciseDivide | Self::PreciseSqrt, Triple::Gpu) => {
                &["-ze-fp32-correctly-rounded-divide-sqrt"]
            }
            (Self::Debug, Triple::Cpu) => &["-g"],
            (Self::NoOptimization, Triple::Cpu) => &["-cl-opt-disable"],
            (Self::Debug, Triple::Nvidia | Triple::Amd) => &["-g"],
            (_, triple) if !triple.is_jit() => &[],
            (Self::Debug, _) => &["-g"],
            (Self::CompileFast, _) => &["-ftarget-compile-fast"],
            (Self::PreciseDivide, _) => &["-foffload-fp32-prec-div"],
            (Self::PreciseSqrt, _) => &["-foffload-fp32-prec-sqrt"],
            _ => &[],
        }
    }

    /// Whether a backend option is all that the flag is good for.
    pub fn is_for_backend_only(self) -> bool {
        matches!(self, Self::CompileFast | Self::ExportSymbols)
    }
}

/// A flag that switches a feature on.
#[derive(Clone, Copy, Debug)]
pub struct Switch<'a> {
    pub feature: Feature,
    pub flag: &'a str,
    pub place: FlagPlace,
}

/// A `-ftarget-register-alloc-mode`.
#[derive(Clone, Copy, Debug)]
pub struct RegisterMode<'a> {
    pub flag: &'a str,
    pub place: FlagPlace,
}

impl RegisterMode<'_> {
    /// Its backend options: none for `pvc:default`.
    pub fn options(self) -> impl Iterator<Item = &'static str> {
        let items = self.flag[REGISTER_MODE_FLAG.len()..].split(',');
        items.filter_map(|item| {
            let known = REGISTER_MODES.iter().find(|(mode, _)| *mode == item);
            known.map(|(_, option)| *option)
        })
    }
}

/// The words of an argument that may hold implied options.
pub fn words_of(arg: &str) -> impl Iterator<Item = &str> {
    arg.strip_prefix("--bo=").unwrap_or(arg).split(' ')
}

pub fn is_register_option(word: &str) -> bool {
    REGISTER_MODES.iter().any(|(_, option)| *option == word)
}

/// The register option in a word of a JIT image.
pub fn jit_register_option(word: &str) -> Option<&str> {
    let option = word.strip_prefix(REGISTER_MODE_FLAG)?.strip_prefix("pvc:");
    option.filter(|option| is_register_option(option))
}

/// The flags of one command line that imply options.
#[derive(Debug, Default)]
pub struct Implying<'a> {
    pub switches: Vec<Switch<'a>>,
    /// The last one counts.
    pub register_modes: Vec<RegisterMode<'a>>,
    /// A Windows host has no default register mode.
    pub windows_host: bool,
}

impl<'a> Implying<'a> {
    pub fn read(&mut self, flag: &'a str, place: FlagPlace) {
        if let Some((feature, on)) = Feature::switched_by(flag) {
            self.switches.retain(|switch| switch.feature != feature);
            self.switches.extend(on.then_some(Switch {
                feature,
                flag,
                place,
            }));
        } else if flag.starts_with(REGISTER_MODE_FLAG) {
            self.register_modes.push(RegisterMode { flag, place });
        } else if let Some(host) = flag.strip_prefix("--target=") {
            self.set_host(host);
        }
    }

    pub fn set_host(&mut self, triple: &str) {
        self.windows_host = triple.contains("windows") || triple.contains("win32");
    }

    pub fn register_mode(&self) -> Option<RegisterMode<'a>> {
        self.register_modes.last().copied()
    }
}
