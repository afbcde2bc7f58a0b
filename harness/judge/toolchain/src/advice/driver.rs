//! Flags that the driver reads otherwise than their author does, or refuses.

use fwdcheck_core::flags::{InputKind, Meaning, takes_separate_value, words};
use fwdcheck_core::{Failure, Scenario};
use fwdcheck_rules::{Finding, FlagPlace, Repair, Rule};

use crate::advice::device::meant_target;

/// The first argument that holds `word`, or the flag whose value that argument is.
pub fn place_of(word: &str, scenario: &Scenario) -> Option<FlagPlace> {
    let mut steps = scenario.steps.iter().enumerate().rev();
    steps.find_map(|(step, args)| {
        let at = args.iter().position(|arg| arg.contains(word))?;
        let is_value = at > 0 && takes_separate_value(&args[at - 1]);
        let index = at - usize::from(is_value);
        Some(FlagPlace { step, index })
    })
}

/// A flag and its value in one argument, or one value in several.
pub fn of_quoting(scenario: &Scenario) -> Option<Finding> {
    scenario.invocations().find_map(|(step, line)| {
        let args = &scenario.steps[step];
        let place = |index| Some(FlagPlace { step, index });
        let flags = line.forwarded.iter().map(|it| &it.flag).chain(&line.flags);
        if let Some((advice, flag)) = flags.clone().find_map(|it| Some((of_fused(it.typed)?, it))) {
            return Some(advice.at(place(flag.index)));
        }
        let is_stray = |word: &&String| {
            let mut inputs = line.files.inputs.iter();
            inputs.any(|it| it.kind == InputKind::Unknown && it.path == *word)
        };
        line.forwarded.iter().find_map(|it| {
            let value = it.flag.separate?;
            let stray = args.get(it.flag.index + 2).filter(is_stray)?;
            Some(lost_quotes(it.flag.typed, value, stray).at(place(it.flag.index)))
        })
    })
}

/// Nothing unless `arg` is a flag and its value in one.
pub fn of_fused(arg: &str) -> Option<Finding> {
    let (flag, value) = match arg.split_once("=-").filter(|(flag, _)| !flag.contains(' ')) {
        Some((flag, value)) if flag.starts_with("-Xs") => (flag, format!("-{value}")),
        _ => arg
            .split_once(' ')
            .map(|(flag, value)| (flag, value.to_owned()))?,
    };
    let takes_value = takes_separate_value(flag) && flag.starts_with("-Xs");
    let is_several =
        flag.starts_with("-fsycl") && !flag.contains("-options") && value.starts_with('-');
    let meant = match words::split_gnu(&value) {
        several if is_several => [vec![flag.to_owned()], several].concat(),
        _ if !takes_value => return None,
        one if one.len() == 1 => vec![flag.to_owned(), one.concat()],
        _ => vec![flag.to_owned(), value],
    };
    let has_equals_sign = arg[..flag.len() + 1].contains('=');
    let reading = match arg.strip_prefix("-Xs").filter(|_| !has_equals_sign) {
        Some(rest) => format!(
            "which the driver reads as `-Xs` with `{rest}` joined to it, and the backend refuses that"
        ),
        None => "which the driver takes whole".to_owned(),
    };
    let (apart, count) = (words::join_gnu(&meant), meant.len());
    let message = format!("`{arg}` is one argument, {reading}");
    let fix = format!("give {count} arguments, {}", with_cmake_form(&apart));
    let advice = Finding::error(Rule::FusedFlag, message).about(arg);
    Some(advice.with_fix(fix).repaired_by(Repair::Split(meant)))
}

fn with_cmake_form(flags: &str) -> String {
    let in_cmake = flags.replace('"', "\\\"");
    format!("`{flags}`; in CMake, `\"SHELL:{in_cmake}\"`")
}

pub fn invalid_target(target: &str) -> Finding {
    let message = format!("the driver knows no target `{target}`");
    let advice = Finding::error(Rule::UnknownTarget, message).about(target);
    match meant_target(target) {
        Some(meant) if meant == target => {
            advice.with_fix("update the compiler, or build that GPU as `spir64_gen` with `-device`")
        }
        Some(meant) => advice.replacing(target, &meant),
        None => advice
            .with_fix("write `spir64` for JIT, `intel_gpu_NAME`, or `spir64_gen` with a `-device`"),
    }
}

/// For a step that the driver refuses.
pub fn of_refusal(failure: &Failure, scenario: &Scenario) -> Finding {
    let reason = failure.reason().trim();
    let quoted = reason.split('\'').nth(1).unwrap_or_default();
    let flags = scenario.steps[failure.step]
        .invocation()
        .map_or(&[][..], |it| &it.flags);
    let with_meaning = |meaning| flags.iter().filter(move |it| it.meaning() == meaning);
    let message = format!("the driver refuses the flags: {reason}");
    let advice = Finding::error(Rule::DriverRefuses, message).about(reason);
    let gpu = with_meaning(Meaning::Targets)
        .flat_map(|it| it.items())
        .find(|it| it.contains("_gen") || it.contains("_gpu_"));
    let advice = if reason.starts_with("SYCL target is invalid") {
        invalid_target(quoted)
    } else if reason.starts_with("cannot deduce implicit triple") {
        let target = gpu.unwrap_or("TARGET");
        let fix = format!("with several targets, say whose the option is: `{quoted}={target}`");
        advice.with_fix(fix).repaired_by(Repair::AddressToGpu)
    } else if reason.starts_with("unsupported option '-device'") {
        advice.with_fix("an `intel_gpu_*` target names its device itself: remove `-device`, or make the target `spir64_gen`").repaired_by(Repair::RemoveDevice)
    } else if reason.contains("not allowed with") {
        advice.with_fix(format!("remove `{quoted}`"))
    } else if reason.contains("in conjunction with '-fsycl'") {
        advice.with_fix("add `-fsycl` to this step")
    } else if reason.contains("when '-fsycl' is set with '--offload-new-driver'") {
        advice.with_fix("write `-fsycl-targets=intel_gpu_NAME`")
    } else if with_meaning(Meaning::BackendOption).next().is_some() {
        advice.with_fix(
            "it is ocloc's option: put it with its value in quotes after `-Xsycl-target-backend`",
        )
    } else {
        advice
    };
    advice.at(place_of(quoted, scenario).filter(|_| !quoted.is_empty()))
}

pub fn compiler_without_sycl() -> Finding {
    Finding::error(Rule::Installation, "`-fsycl` is given to a compiler that has no SYCL")
            .with_fix("use `icpx`, or intel/llvm's `clang++`, for each step that has SYCL flags; in CMake, set `CMAKE_CXX_COMPILER`")
}

pub fn targets_without_sycl() -> Finding {
    let message = "the driver refuses `-fsycl-targets=` without `-fsycl`";
    Finding::error(Rule::DriverRefuses, message).with_fix("add `-fsycl` to that step")
}

pub const QUOTES: [char; 6] = ['"', '\'', '“', '”', '‘', '’'];

/// `value` and `rest` are the words of what should be one value.
pub fn lost_quotes(flag: &str, value: &str, rest: &str) -> Finding {
    let why = match value.chars().next() {
        Some('"' | '\'') => "are escaped, so that no shell reads them",
        Some(quote) if QUOTES.contains(&quote) => {
            "are typographic ones, which a shell does not read"
        }
        _ => "are missing",
    };
    let stray = rest.split(' ').next().unwrap_or(rest);
    let message = format!(
        "`{flag}` takes `{value}` alone, and the driver reads `{stray}` as a file: the quotes around them {why}"
    );
    let whole = words::join_gnu(&[flag, format!("{value} {rest}").trim_matches(QUOTES)]);
    let fix = format!("write {}", with_cmake_form(&whole));
    Finding::error(Rule::LostQuotes, message)
        .about(value)
        .with_fix(fix)
}
