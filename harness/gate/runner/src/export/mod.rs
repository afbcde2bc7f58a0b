//! Writing a scenario as a test: one of our own cases, or a plain lit test for upstream.
//!
//! The CHECK lines state what `reference` does, so the test fails wherever the fault is present.

mod files;
mod lit_test;

use fwdcheck_core::lessons::Lessons;
use fwdcheck_core::{Complaint, NotJudged, Scenario, Step, Tool, Trace, Vocabulary};
use fwdcheck_ocloc::Ocloc;
use fwdcheck_rules::Criteria;
use fwdcheck_system::home;
use fwdcheck_toolchain::{Release, Toolchain, ToolchainError};
pub use lit_test::lit_test;

use crate::case::push_builds;
use crate::features;
use crate::lit::shell::quote;

/// Past this width, a `RUN:` line is continued.
const WIDTH: usize = 100;

fn is_community(scenario: &Scenario) -> bool {
    scenario.vocabulary() == Vocabulary::Community
}

fn shareable(scenario: &Scenario) -> Scenario {
    let step = |step: &Step| -> Step {
        step.iter()
            .map(|arg| home::hidden(arg).into_owned())
            .collect()
    };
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
    let has_unknown_file = trace
        .failure
        .as_ref()
        .is_some_and(|it| it.complaint() == Some(Complaint::MissingFile));
    let criteria = Criteria {
        ocloc: Ocloc::usual(),
        vocabulary: scenario.vocabulary(),
        lessons: Lessons::NONE,
        explain: false,
    };
    Ok(criteria
        .not_judged(scenario)
        .or_else(|| trace.inconclusive())
        .or_else(|| trace.not_judged().filter(|_| has_unknown_file)))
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
        for job in trace.jobs.iter().filter(|job| job.step == index) {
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
        let mut words = command(step, refused == Some(index), |arg| {
            word(arg).replace('\n', "%{newline}")
        });
        if checks.len() > before {
            words.push(file_check(&prefix));
        }
        text += &run_line(&words);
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
fn command(step: &Step, is_refused: bool, spell: impl FnMut(&String) -> String) -> Vec<String> {
    let mut words: Vec<_> = is_refused.then(|| "not".to_owned()).into_iter().collect();
    if step.archive().is_none() {
        words.push("%clangxx".to_owned());
    }
    words.extend(step.iter().map(spell));
    words
}

/// Text as one word of a `RUN:` line, in which nothing is substituted.
fn word(text: &str) -> String {
    // lit replaces `%(line)` before it reads `%%`, so an empty quotation has to split it.
    let parts = text.split_inclusive('%').collect::<Vec<_>>();
    match text.contains("%(") {
        true => parts
            .into_iter()
            .map(|it| quote(it))
            .collect::<Vec<_>>()
            .join("''"),
        false => quote(text).into_owned(),
    }
    .replace('%', "%%")
}

fn run_line(words: &[String]) -> String {
    let mut text = "// RUN:".to_owned();
    let mut line_start = 0;
    for word in words {
        if text.len() - line_start + word.len() > WIDTH - 3 && text.len() - line_start > 20 {
            text.push_str(" \\\n");
            line_start = text.len();
            text.push_str("// RUN:  ");
        }
        text.extend([" ", word]);
    }
    text + "\n"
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

/// A comment paragraph in which neither lit nor FileCheck finds a directive.
fn comment(text: &str) -> String {
    let mut paragraph = "//".to_owned();
    let mut line_start = 0;
    for word in text.split_whitespace() {
        let has_capitals = word.matches(char::is_uppercase).count() > 1;
        let word = match has_capitals {
            true => word.replace(':', ";").replace("END.", "END"),
            false => word.to_owned(),
        };
        // A line that starts with capitals, or with `run`, could pass for a misspelt directive.
        let may_start = !has_capitals && !word.to_lowercase().starts_with("run");
        if paragraph.len() - line_start + word.len() > WIDTH && may_start {
            line_start = paragraph.len() + 1;
            paragraph.push_str("\n//");
        }
        paragraph.extend([" ", &word]);
    }
    paragraph + "\n//\n"
}
