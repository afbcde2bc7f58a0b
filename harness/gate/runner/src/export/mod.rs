//! Writing a scenario as a test: one of our own cases, or a plain lit test for upstream.
//!
//! The CHECK lines state what `reference` does, so the test fails wherever the fault is present.

mod files;
mod lit_test;
mod taught;

use fwdcheck_core::config::Config;
use fwdcheck_core::flags::{CL_MODE, Carrier, Flag, Meaning};
use fwdcheck_core::{Complaint, NotJudged, Scenario, Step, Tool, Trace, Vocabulary};
use fwdcheck_ocloc::Ocloc;
use fwdcheck_rules::Criteria;
use fwdcheck_system::home;
use fwdcheck_toolchain::{Release, Toolchain, ToolchainError};
pub use lit_test::lit_test;
pub use taught::Taught;

use crate::case::push_builds;
use crate::features;
use crate::lit::writing::{comment, run_line, word};

fn is_community(scenario: &Scenario) -> bool {
    scenario.vocabulary() == Vocabulary::Community
}

fn shareable(scenario: &Scenario) -> Scenario {
    let step = |step: &Step| Step::from_iter(step.iter().map(|arg| home::hidden(arg)));
    Scenario::new(&scenario.id, scenario.steps.iter().map(step))
}

fn expected(scenario: &Scenario) -> Result<Trace, ToolchainError> {
    let trace = Toolchain::from(Release::Reference).trace(scenario)?;
    Ok(trace.forwarding())
}

/// Why a test of `scenario` would demand what `reference` merely fails to know.
pub fn obstacle(scenario: &Scenario) -> Result<Option<NotJudged>, ToolchainError> {
    let trace = expected(scenario)?;
    // To the reference, the value of a flag that it does not know is a file.
    let complaint = trace.failure.as_ref().and_then(|it| it.complaint());
    let has_unknown_file = complaint == Some(Complaint::MissingFile);
    let criteria = Criteria {
        warns_of_idle_flags: true,
        ocloc: Ocloc::usual(),
        vocabulary: scenario.vocabulary(),
        config: Config::NONE,
        explain: false,
    };
    Ok(criteria
        .not_judged(scenario)
        .or_else(|| trace.inconclusive())
        .or_else(|| trace.not_judged().filter(|_| has_unknown_file)))
}

/// The flags of `scenario`, beside its targets, if `write` gives a test that checks none of them.
pub fn unchecked_flags(
    scenario: &Scenario,
    write: impl Fn(&Scenario) -> Result<String, ToolchainError>,
) -> Result<Vec<String>, ToolchainError> {
    let is_frame = |it: &Flag| match it.meaning() {
        Meaning::Stop(_) | Meaning::Output => true,
        Meaning::Library | Meaning::LibraryFolder | Meaning::ForLinker => true,
        other => other.selects_targets() || it.typed == CL_MODE,
    };
    let (mut flags, mut bare) = (Vec::new(), scenario.clone());
    for (number, line) in scenario.invocations() {
        for flag in line.flags.iter().rev().filter(|it| !is_frame(it)) {
            let last = flag.index + usize::from(flag.separate.is_some());
            bare.steps[number] = bare.steps[number].edited(|it| _ = it.drain(flag.index..=last));
            flags.push(flag.text());
        }
    }
    let checks = |test: String| {
        let lines = test.lines().filter(|it| !it.starts_with("// RUN:"));
        Vec::from_iter(lines.map(str::to_owned))
    };
    // That an option must not show, as after `-g -g0`, is checked too.
    let is_for_backend = |it: &Flag| match it.meaning() {
        Meaning::DebugLevel(_) | Meaning::DebugKind | Meaning::Optimisation => true,
        Meaning::Forward(Carrier::Xs | Carrier::Backend | Carrier::Linker) => true,
        _ => it.switch().is_some(),
    };
    let mut all = scenario.invocations().flat_map(|(_, it)| &it.flags);
    if all.any(is_for_backend) || checks(write(scenario)?) != checks(write(&bare)?) {
        flags.clear();
    }
    Ok(flags)
}

/// A `.test` file for `cases/`. `purpose` is its sentence on why.
pub fn case_file(scenario: &Scenario, purpose: &str) -> Result<String, ToolchainError> {
    let scenario = &shareable(scenario);
    let trace = expected(scenario)?;
    let mut text = comment(purpose);
    if is_community(scenario) {
        text += &format!("// REQUIRES: {}\n", features::COMMUNITY);
    }
    let mut checks = String::new();
    let steps = (0..).zip(&scenario.steps);
    let refused = trace.failure.as_ref().map(|failure| failure.step);
    for (index, step) in steps.take(refused.map_or(usize::MAX, |step| step + 1)) {
        let mut lines = String::new();
        for job in trace.jobs_at(index) {
            match job.tool {
                Tool::Ocloc => push_builds(&mut lines, &job.args, Ocloc::usual()),
                // The two models differ in the job that embeds options, and in the order of files.
                Tool::OpenclAot | Tool::OffloadWrapper | Tool::JitImage => {
                    let options = job.args.iter().filter(|arg| is_option_carrier(arg));
                    options.for_each(|arg| lines.extend([printed(&[arg]).as_str(), "\n"]));
                }
                _ => {}
            }
        }
        let failure = trace.failure.iter().filter(|it| it.step == index);
        lines.extend(failure.map(|failure| format!("error: {}\n", failure.reason())));
        let prefix = match scenario.steps.len() {
            1 => "CHECK".to_owned(),
            _ => format!("STEP{}", index + 1),
        };
        let before = checks.len();
        // A line break in an option splits its line, and both halves are there to be found.
        for line in lines.lines().filter(|line| !line.trim().is_empty()) {
            checks += &format!("// {prefix}-DAG: {}\n", pattern(line.trim()));
        }
        if checks.is_empty() && index + 1 == scenario.steps.len() {
            checks += &format!("// {prefix}-NOT: error:\n");
        }
        let mut words = command(step, |arg| word(arg).replace('\n', "%{newline}"));
        if checks.len() > before {
            words.push(file_check(&prefix));
        }
        text += &run_line(refused == Some(index), &words);
    }
    Ok(text + "//\n" + &checks)
}

/// Whether an argument of a backend's job is more than the name of a file.
fn is_option_carrier(arg: &str) -> bool {
    arg != "-o" && !arg.contains(fwdcheck_core::TEMP_FILE)
}

fn file_check(prefix: &str) -> String {
    match prefix {
        "CHECK" => "| FileCheck %s".to_owned(),
        _ => format!("| FileCheck %s --check-prefix={prefix}"),
    }
}

/// The words of a step's command, each argument spelt by `spell`.
fn command(step: &Step, spell: impl FnMut(&String) -> String) -> Vec<String> {
    let compiler = step.archive().is_none().then(|| "%clangxx".to_owned());
    compiler.into_iter().chain(step.iter().map(spell)).collect()
}

/// Arguments as `-###` prints them.
fn printed<S: AsRef<str>>(args: &[S]) -> String {
    let mut text = String::new();
    for arg in args {
        text.extend((!text.is_empty()).then_some(' '));
        fwdcheck_core::words::push_printed(&mut text, arg.as_ref());
    }
    text
}

/// A FileCheck pattern that matches `text` as it is, and in which lit finds no directive.
fn pattern(text: &str) -> String {
    let mut pattern = String::new();
    for c in text.chars() {
        let after_capital = pattern.ends_with(|c: char| c.is_ascii_uppercase());
        match c {
            '{' | '[' => pattern += &format!("{{{{[{c}]}}}}"),
            ':' | '.' if after_capital => pattern += &format!("{{{{[{c}]}}}}"),
            '\n' | '\r' => pattern.push_str("{{[[:space:]]}}"),
            _ => pattern.push(c),
        }
    }
    pattern
}
