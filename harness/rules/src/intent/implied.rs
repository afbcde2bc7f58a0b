//! The backend options that follow from ordinary driver flags.

use fwdcheck_flags::Switch;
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

/// A flag that switches a feature on.
#[derive(Clone, Copy, Debug)]
pub struct Switched<'a> {
    pub switch: Switch,
    pub flag: &'a str,
    pub place: FlagPlace,
}

impl Switched<'_> {
    /// The words that the backend of `triple` gets for it: inside ocloc's `-options`, or opencl-aot's `--bo=`.
    pub fn words(self, triple: Triple) -> &'static [&'static str] {
        match (self.switch, triple) {
            (Switch::Fp64Emulation, Triple::Gpu) => &["-ze-fp64-gen-conv-emu"],
            (Switch::Debug, Triple::Gpu) => &["-g"],
            (Switch::NoOptimisation, Triple::Gpu) => &["-cl-opt-disable"],
            (Switch::CompileFast, Triple::Gpu) => {
                &["-igc_opts", "'PartitionUnit=1,SubroutineThreshold=50000'"]
            }
            (Switch::ExportSymbols, Triple::Gpu) => &["-library-compilation"],
            (Switch::PreciseDivision | Switch::PreciseSquareRoot, Triple::Gpu) => {
                &["-ze-fp32-correctly-rounded-divide-sqrt"]
            }
            (Switch::Debug, Triple::Cpu) => &["-g"],
            (Switch::NoOptimisation, Triple::Cpu) => &["-cl-opt-disable"],
            (Switch::Debug, Triple::Nvidia | Triple::Amd) => &["-g"],
            (_, triple) if !triple.is_jit() => &[],
            (Switch::Debug, _) => &["-g"],
            (Switch::CompileFast, _) => &["-ftarget-compile-fast"],
            (Switch::PreciseDivision, _) => &["-foffload-fp32-prec-div"],
            (Switch::PreciseSquareRoot, _) => &["-foffload-fp32-prec-sqrt"],
            _ => &[],
        }
    }

    /// Whether a backend option is all that the flag is good for.
    pub fn is_for_backend_only(self) -> bool {
        matches!(self.switch, Switch::CompileFast | Switch::ExportSymbols)
    }
}

/// A `-ftarget-register-alloc-mode`.
#[derive(Clone, Copy, Debug)]
pub struct RegisterMode<'a> {
    pub flag: &'a str,
    pub items: &'a str,
    pub place: FlagPlace,
}

impl RegisterMode<'_> {
    /// Its backend options: none for `pvc:default`.
    pub fn options(self) -> impl Iterator<Item = &'static str> {
        self.items.split(',').filter_map(|item| {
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
#[derive(Debug)]
pub struct Implying<'a> {
    pub switches: Vec<Switched<'a>>,
    /// The last one counts.
    pub register_modes: Vec<RegisterMode<'a>>,
    /// A Windows host has no default register mode.
    pub windows_host: bool,
}

impl<'a> Implying<'a> {
    pub fn register_mode(&self) -> Option<RegisterMode<'a>> {
        self.register_modes.last().copied()
    }
}
