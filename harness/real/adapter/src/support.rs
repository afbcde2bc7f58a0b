//! Telling what an installation cannot do from what a compiler does wrong.

use std::sync::LazyLock;

use fwdcheck_core::flags::{Syntax, Token, lex};
use fwdcheck_core::{Failure, Scenario};
use regex::Regex;

use super::installation::{Family, Installation};

/// Words of the errors that a missing CUDA or ROCm installation causes.
const MISSING_SDK: &[&str] = &[
    "cannot find CUDA installation",
    "cannot find libdevice",
    "cannot find ROCm",
    "cannot find HIP runtime",
    "provide path to libspirv",
    "-fno-sycl-libspirv' to build without",
    "No available targets are compatible",
];

/// Words of the errors that a missing program causes, or the scratch folder's walls.
const MISSING_PROGRAM: &[&str] = &[
    "Unable to find '",
    "unable to find '",
    "outside the scratch folder",
    "unable to execute command: Executable",
    "unable to execute command: posix_spawn failed",
];

pub fn missing_flag(installation: &Installation, scenario: &Scenario) -> Option<Failure> {
    let Family::Clang(major) = &installation.family else {
        return None;
    };
    let steps = scenario.steps.iter().enumerate();
    let mut compiler_steps = steps.filter(|(_, args)| args.archive().is_none());
    compiler_steps.find_map(|(step, args)| {
        let flag = lex(args, Syntax::of(args)).find_map(|token| match token {
            Token::Flag(flag) if flag.is_dpcpp_only() => Some(flag.gnu()),
            _ => None,
        })?;
        let name = flag.split_inclusive('=').next().unwrap_or(&flag);
        let message = format!("clang {major} does not have DPC++'s `{name}`");
        Some(Failure::for_lack_of(name, step, message))
    })
}

/// Whether an error says that the installation lacks something.
pub fn names_missing_part(error: &str) -> bool {
    (MISSING_SDK.iter().chain(MISSING_PROGRAM)).any(|words| error.contains(words))
}

/// Whether an error's cause is the installation, and not the compiler. To ask for another vendor's
/// SDK is the compiler's fault unless one of `flags` names that vendor's target.
pub fn is_installations_fault<'a>(error: &str, flags: impl Iterator<Item = &'a String>) -> bool {
    let says = |all: &[&str]| all.iter().any(|words| error.contains(words));
    says(MISSING_PROGRAM) || (says(MISSING_SDK) && needs_vendors_sdk(flags))
}

/// Whether one of `flags` asks for code that takes CUDA or ROCm, which a sound installation may lack.
pub fn needs_vendors_sdk<'a>(mut flags: impl Iterator<Item = &'a String>) -> bool {
    static NEEDS_SDK: LazyLock<Regex> = LazyLock::new(|| {
        let targets = "nvptx|nvidia|amd|sm_[0-9]|gfx[0-9]|native";
        Regex::new(&format!(
            r"^[-/].*(targets?|arch)=(.*,)?({targets})|^(-x)?(cuda|hip)$|\.(cu|hip)$"
        ))
        .expect("the pattern is fixed")
    });
    flags.any(|flag| NEEDS_SDK.is_match(flag))
}

/// Whether a warning says what is installed here, and nothing of the flags.
pub fn is_about_the_machine(warning: &str) -> bool {
    warning.starts_with("unable to find a Visual Studio installation")
        || warning.starts_with("CUDA version ")
}
