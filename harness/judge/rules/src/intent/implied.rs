//! The backend options that follow from ordinary driver flags.

use std::borrow::Cow;

use fwdcheck_core::Triple;
use fwdcheck_core::config::ImplyingFlag;
use fwdcheck_core::flags::Switch;
use fwdcheck_core::words::pieces;

use crate::FlagPlace;
use crate::finding::AUTO_REGISTERS;

pub const REGISTER_MODE_FLAG: &str = "-ftarget-register-alloc-mode=";

/// Each register mode that has a backend option.
pub const REGISTER_MODES: [(&str, &str); 3] = [
    ("pvc:auto", AUTO_REGISTERS),
    ("pvc:small", "-ze-intel-128-GRF-per-thread"),
    ("pvc:large", "-ze-opt-large-register-file"),
];

/// What says which options a flag implies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Implier<'a> {
    Known(Switch),
    /// Community clang has a way to ocloc, and none yet into a JIT image or `--bo=`.
    Community(Switch),
    Taught(&'a ImplyingFlag),
}

/// A flag that switches a feature on.
#[derive(Clone, Copy, Debug)]
pub struct Switched<'a> {
    pub switch: Implier<'a>,
    pub flag: &'a str,
    pub place: FlagPlace,
}

impl<'a> Switched<'a> {
    /// The words that the backend of `triple` gets for it: inside ocloc's `-options`, or opencl-aot's `--bo=`.
    pub fn words(self, triple: Triple) -> Cow<'a, [&'a str]> {
        match self.switch {
            Implier::Community(_) if triple != Triple::Gpu => Cow::default(),
            Implier::Known(switch) | Implier::Community(switch) => {
                Self::known_words(switch, triple).into()
            }
            Implier::Taught(flag) => flag.words(triple).iter().map(String::as_str).collect(),
        }
    }

    pub fn implies(setting: &str) -> bool {
        let words = Switch::ALL.map(|it| Self::known_words(it, Triple::Gpu));
        words.iter().any(|it| it.join(" ") == setting)
    }

    fn known_words(switch: Switch, triple: Triple) -> &'static [&'static str] {
        match (switch, triple) {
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
        matches!(
            self.switch,
            Implier::Known(Switch::CompileFast | Switch::ExportSymbols)
        )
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
    pieces(arg.strip_prefix("--bo=").unwrap_or(arg), b' ')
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
    /// Its options may arrive, and need not.
    pub optional_switch: Option<Switched<'a>>,
    /// The last one counts.
    pub register_modes: Vec<RegisterMode<'a>>,
    /// A Windows host has none, and nor has community clang.
    pub has_register_default: bool,
}

impl<'a> Implying<'a> {
    pub fn register_mode(&self) -> Option<RegisterMode<'a>> {
        self.register_modes.last().copied()
    }
}
