//! Flags that the driver reads otherwise than their author does, or refuses.

use fwdcheck_core::flags::{InputKind, Invocation, Meaning, words};
use fwdcheck_core::{ArchiveStep, Failure, Scenario};
use fwdcheck_rules::FlagPlace;

use crate::advice::device::meant_target;
use crate::advice::{Advice, Topic};

/// The first argument that holds `word`, or the flag whose value that argument is.
pub fn place_of(word: &str, scenario: &Scenario) -> Option<FlagPlace> {
    let mut steps = scenario.steps.iter().enumerate().rev();
    steps.find_map(|(step, args)| {
        let at = args.iter().position(|arg| arg.contains(word))?;
        let is_value = at > 0 && fwdcheck_core::command_line::takes_separate_value(&args[at - 1]);
        Some(FlagPlace {
            step,
            index: at - usize::from(is_value),
        })
    })
}

/// A flag and its value in one argument, or one value in several.
pub fn of_quoting(scenario: &Scenario) -> Option<Advice> {
    let steps = scenario.steps.iter().enumerate();
    let mut steps = steps.filter(|(_, args)| ArchiveStep::of(args).is_none());
    steps.find_map(|(step, args)| {
        let line = Invocation::parse(args);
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
            Some(Advice::lost_quotes(it.flag.typed, value, stray).at(place(it.flag.index)))
        })
    })
}

impl Advice {
    pub fn compiler_without_sycl() -> Self {
        Self::error(Topic::Installation, "`-fsycl` is given to a compiler that has no SYCL")
            .with_fix("use `icpx`, or intel/llvm's `clang++`, for each step that has SYCL flags; in CMake, set `CMAKE_CXX_COMPILER`")
    }

    pub fn targets_without_sycl() -> Self {
        Self::error(
            Topic::DriverRefuses,
            "the driver refuses `-fsycl-targets=` without `-fsycl`",
        )
        .with_fix("add `-fsycl` to that step")
    }

    pub fn lost_quotes(flag: &str, value: &str, stray: &str) -> Self {
        let message = format!(
            "`{flag}` takes `{value}` alone, and the driver reads `{stray}` as a file: the quotes around them are lost"
        );
        const CURLY: [char; 4] = ['“', '”', '‘', '’'];
        let message = match value.starts_with(CURLY) {
            true => message.replace(
                "are lost",
                "are typographic ones, which a shell does not read",
            ),
            false => message,
        };
        let whole = words::join_gnu(&[flag, format!("{value} {stray}").trim_matches(CURLY)]);
        let in_cmake = whole.replace('"', "\\\"");
        Self::error(Topic::LostQuotes, message)
            .about(value)
            .with_fix(format!("write `{whole}`; in CMake, `\"SHELL:{in_cmake}\"`"))
    }
}

/// Nothing unless `arg` is a flag and its value in one.
pub fn of_fused(arg: &str) -> Option<Advice> {
    let (flag, value) = match arg.split_once("=-").filter(|(flag, _)| !flag.contains(' ')) {
        Some((flag, value)) if flag.starts_with("-Xs") => (flag, format!("-{value}")),
        _ => arg
            .split_once(' ')
            .map(|(flag, value)| (flag, value.to_owned()))?,
    };
    let takes_value =
        fwdcheck_core::command_line::takes_separate_value(flag) && flag.starts_with("-Xs");
    let is_several =
        flag.starts_with("-fsycl") && !flag.contains("-options") && value.starts_with('-');
    let meant = match words::split_gnu(&value) {
        several if is_several => [vec![flag.to_owned()], several].concat(),
        _ if !takes_value => return None,
        one if one.len() == 1 => vec![flag.to_owned(), one.concat()],
        _ => vec![flag.to_owned(), value],
    };
    let reading = match arg
        .strip_prefix("-Xs")
        .filter(|_| !arg[..flag.len() + 1].contains('='))
    {
        Some(rest) => format!(
            "which the driver reads as `-Xs` with `{rest}` joined to it, and the backend refuses that"
        ),
        None => "which the driver takes whole".to_owned(),
    };
    let (apart, count) = (words::join_gnu(&meant), meant.len());
    let in_cmake = apart.replace('"', "\\\"");
    let advice = Advice::error(
        Topic::FusedFlag,
        format!("`{arg}` is one argument, {reading}"),
    );
    Some(advice.about(arg).with_fix(format!(
        "give {count} arguments, `{apart}`; in CMake, `\"SHELL:{in_cmake}\"`"
    )))
}

pub fn invalid_target(target: &str) -> Advice {
    let advice = Advice::error(
        Topic::UnknownTarget,
        format!("the driver knows no target `{target}`"),
    )
    .about(target);
    match meant_target(target) {
        Some(meant) if meant == target => {
            advice.with_fix("update the compiler, or build that GPU as `spir64_gen` with `-device`")
        }
        Some(meant) => advice.with_fix(format!("write `{meant}`")),
        None => advice
            .with_fix("write `spir64` for JIT, `intel_gpu_NAME`, or `spir64_gen` with a `-device`"),
    }
}

/// For a step that the driver refuses.
pub fn of_refusal(failure: &Failure, scenario: &Scenario) -> Advice {
    let reason = failure.reason().trim();
    let quoted = reason.split('\'').nth(1).unwrap_or_default();
    let line = Invocation::parse(&scenario.steps[failure.step]);
    let advice = Advice::error(
        Topic::DriverRefuses,
        format!("the driver refuses the flags: {reason}"),
    )
    .about(reason);
    let gpu = line
        .with_meaning(Meaning::Targets)
        .flat_map(|it| it.items())
        .find(|it| it.contains("_gen") || it.contains("_gpu_"));
    let advice = if reason.starts_with("SYCL target is invalid") {
        invalid_target(quoted)
    } else if reason.starts_with("cannot deduce implicit triple") {
        advice.with_fix(format!(
            "with several targets, say whose the option is: `{quoted}={}`",
            gpu.unwrap_or("TARGET")
        ))
    } else if reason.starts_with("unsupported option '-device'") {
        advice.with_fix("an `intel_gpu_*` target names its device itself: remove `-device`, or make the target `spir64_gen`")
    } else if reason.contains("in conjunction with '-fsycl'") {
        advice.with_fix("add `-fsycl` to this step")
    } else if reason.contains("when '-fsycl' is set with '--offload-new-driver'") {
        advice.with_fix("write `-fsycl-targets=intel_gpu_NAME`")
    } else if line.with_meaning(Meaning::BackendOption).next().is_some() {
        advice.with_fix(
            "it is ocloc's option: put it with its value in quotes after `-Xsycl-target-backend`",
        )
    } else {
        advice
    };
    advice.at(place_of(quoted, scenario).filter(|_| !quoted.is_empty()))
}
