//! What keeps a scenario from being really built, through no fault of the compiler.

use std::path::Path;

use fwdcheck_core::flags::{Syntax, Token, lex};
use fwdcheck_core::{Step, Tool, file_name};

use crate::installation::Installation;
use crate::outside::pieces;
use crate::printed::PrintedCall;
use crate::relocation::escapes;
use crate::{identity, support};

/// Flags through which a real driver would run, load or write to whatever the user names.
const UNSAFE: &[&str] = &[
    "-B",
    "-Wl,",
    "-Wp,",
    "-Xclang",
    "-Xlinker",
    "-Xpreprocessor",
    "-ccc-",
    "-fpass-plugin",
    "-fplugin",
    "-fsycl-host-compiler",
    "-mllvm",
    "-working-directory",
    "--ld-path",
];
/// Flags whose paths are only searched, or mere text.
const SEARCHED: &[&str] = &["-I", "-isystem", "-iquote", "-D"];
/// The linker's options that only say how to read the inputs, without their dashes.
const SAFE: &[&str] = &[
    "whole-archive",
    "no-whole-archive",
    "start-group",
    "end-group",
    "as-needed",
    "no-as-needed",
    "gc-sections",
    "rpath",
    "rpath-link",
    "soname",
];

/// The one host compiler that is run, so that no flag can name a program.
pub const HOST_COMPILER: &str = "g++";

/// Words of the errors that a file causes which the scenario takes for granted.
const MISSING_INPUT: &[&str] = &[
    "' file not found",
    "cannot find -l",
    "unable to find library",
    "undefined reference to `main'",
    "undefined symbol: main",
];

/// Why the driver must not be given a step, whose files are already moved into the scratch folder.
pub fn in_flags(step: &Step, scratch: &Path) -> Option<String> {
    let (step, scratch) = (step.in_gnu_spelling(), scratch.to_string_lossy());
    lex(&step, Syntax::Gnu).find_map(|token| {
        let (name, value) = match token {
            Token::Flag(flag) => (flag.typed, flag.separate.unwrap_or(flag.typed)),
            Token::Input(input) => ("", input.path),
        };
        let is_safe = match name.strip_prefix("-fsycl-host-compiler") {
            Some(rest) => rest.strip_prefix('=') == Some(HOST_COMPILER),
            None => (name.starts_with("-Wl,") || name == "-Xlinker") && only_steers_inputs(value),
        };
        let is_among = |flags: &[&str]| flags.iter().any(|it| name.starts_with(it));
        let is_outside = |path: &str| escapes(path) && !path.starts_with(&*scratch);
        if is_safe {
            None
        } else if is_among(UNSAFE) {
            Some(format!("`{name}` could run or write anything"))
        } else if !is_among(SEARCHED) && pieces(value).any(is_outside) {
            Some(format!("`{name}` names a path outside the scratch folder"))
        } else {
            None
        }
    })
}

/// Whether `value` has options for the linker, and all of them are [`SAFE`].
fn only_steers_inputs(value: &str) -> bool {
    let items = value.trim_start_matches("-Wl,").split(',');
    let mut options = items.filter(|it| it.starts_with(['-', '@'])).peekable();
    let is_safe = |option: &str| {
        let name = option.split_once('=').map_or(option, |(name, _)| name);
        SAFE.contains(&name.trim_start_matches('-'))
    };
    options.peek().is_some() && options.all(is_safe) && value.matches(',').count() <= 2
}

/// Whether `program` is a tool that every DPC++ has, and is nowhere to be found.
fn is_lost(program: &str) -> bool {
    identity::covers(file_name(program)) && which::which(program).is_err()
}

/// Why a driver's jobs cannot run here.
pub fn in_jobs(calls: &[PrintedCall], installation: &Installation) -> Option<String> {
    let is_for_windows = |call: &PrintedCall| {
        let is_triple = |arg: &String| arg.contains("-windows-") && !arg.contains('/');
        call.args.iter().any(is_triple)
    };
    if calls.iter().any(is_for_windows) {
        return Some("the host is Windows".to_owned());
    }
    // The real build then fails for want of it, as a user's would.
    let may_lack_tools = !installation.needs_all_its_tools();
    let links = calls.iter().any(|call| call.tool() == Tool::LinkerWrapper);
    if links
        && may_lack_tools
        && !installation.is_community()
        && installation.tool("llvm-link").is_none()
    {
        return Some("it needs llvm-link, which is not the compiler's".to_owned());
    }
    let is_known = |call: &&PrintedCall| {
        let is_host_compiler =
            call.tool().name() == HOST_COMPILER && which::which(HOST_COMPILER).is_ok();
        is_host_compiler
            || call.tool() == Tool::Linker
            || installation.tool(&call.program).is_some()
            || (!may_lack_tools && is_lost(&call.program))
    };
    let other = calls.iter().find(|call| !is_known(call))?;
    Some(format!(
        "it needs {}, which is not the compiler's",
        other.tool()
    ))
}

/// Why a build that printed `output` failed, if the installation or a made-up input is the cause.
pub fn in_failure<'a>(
    output: &str,
    installation: &Installation,
    flags: impl Iterator<Item = &'a String> + Clone,
) -> Option<&'static str> {
    if MISSING_INPUT.iter().any(|words| output.contains(words)) {
        return Some("a header, a library or `main` is missing");
    }
    let lacks_others_tool =
        support::needs_vendors_sdk(flags.clone()) || which::which("ld").is_err();
    if installation.needs_all_its_tools() && !lacks_others_tool {
        return None;
    }
    let is_lack = |line| support::is_installations_fault(line, flags.clone());
    output
        .lines()
        .any(is_lack)
        .then_some("a vendor's SDK or a tool is not installed")
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("-Wl,--whole-archive,libx.a -Wl,--no-whole-archive", true)]
    #[case("-Wl,-rpath,/opt/lib -Xlinker --as-needed -Wl,-soname=x", true)]
    #[case("-fsycl-default-sub-group-size=16 -osub/a.o", true)]
    #[case("-Wl,-Map=/out/my-group.map", false)]
    #[case("-Xlinker --dependency-file=x-rpath.d", false)]
    #[case("-Wl,@whole-archive", false)]
    #[case("-fplugin=/out/a-group.so", false)]
    #[case("-Xclang --as-needed", false)]
    #[case("-Xsycl-target-frontend -MF/out/a.d", false)]
    fn only_a_whole_linker_option_is_safe(#[case] flags: &str, #[case] is_built: bool) {
        let refusal = in_flags(&flags.split(' ').collect(), Path::new("/scratch"));
        assert_eq!(refusal.is_none(), is_built, "{refusal:?}");
    }
}
