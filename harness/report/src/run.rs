//! A run on the terminal: each failure in full, then the counts.

use std::collections::BTreeMap;
use std::io::{self, Write};

use anstyle::Style;
use fwdcheck_runner::{CaseResult, Failure, Problem, SnapshotPlace, Status};

use crate::diagnostic::{Diagnostic, write_diagnostics};
use crate::overview::Unjudged;
use crate::run_diff::write_snapshot_diff;
use crate::terminal::{DIM, ERROR, GOOD, WARNING, write_indented};
use crate::text::{counted, names};

/// How many reasons for cases that are not judged are shown.
const REASONS: usize = 10;

/// Past this many failures, their groups say more than they do one by one.
const MAX_LISTED: usize = 20;
/// How many of more than that are shown.
const SAMPLES: usize = 3;

/// Writes the failures, the warnings and why cases are not judged. With `verbose`, every failure is
/// shown in full, known ones too, and every other case gets a line.
pub fn write_results(
    out: &mut impl Write,
    results: &[CaseResult],
    verbose: bool,
) -> io::Result<()> {
    let failures = results.iter().filter(|it| it.status.fails_the_run());
    let total = failures.count();
    let shown = if total > MAX_LISTED { SAMPLES } else { total };
    let mut failing = 0;
    for result in results {
        for warning in &result.warnings {
            let (file, line) = (result.file.display(), warning.line);
            writeln!(out, "{WARNING}warning{WARNING:#}: {file}:{line}: {warning}")?;
        }
        let fails = result.status.fails_the_run();
        failing += usize::from(fails);
        if (fails && failing <= shown) || (verbose && (fails || !result.failures.is_empty())) {
            write_case(out, result, verbose)?;
        } else if verbose {
            write_heading(out, result)?;
            let reason = result.reason.as_ref().map(|reason| format!(": {reason}"));
            writeln!(out, "{}", reason.unwrap_or_default())?;
        }
    }
    if failing > shown && !verbose {
        writeln!(
            out,
            "These are the first {shown} of {total} failures: `--verbose` shows all."
        )?;
    }
    let mut skips = Unjudged::among(results);
    skips.retain(|it| !it.fails_the_run && !verbose);
    skips.sort_by_key(|it| std::cmp::Reverse(it.cases.len()));
    for Unjudged { reason, cases, .. } in skips.iter().take(REASONS) {
        let ids = names(cases.iter().map(|it| &it.id), 1);
        writeln!(out, "{DIM}NOT JUDGED {ids}: {reason}{DIM:#}")?;
    }
    if skips.len() > REASONS {
        writeln!(
            out,
            "These are {REASONS} of {} reasons: `--verbose` shows all.",
            skips.len()
        )?;
    }
    Ok(())
}

fn style_of(status: Status) -> Style {
    match status {
        Status::Pass => GOOD,
        Status::Fail | Status::Xpass => ERROR,
        Status::Xfail | Status::Unsupported => WARNING,
    }
}

fn write_heading(out: &mut impl Write, result: &CaseResult) -> io::Result<()> {
    let style = style_of(result.status);
    let status = match result.status {
        Status::Unsupported => "not judged",
        status => status.name(),
    };
    let status = status.to_uppercase();
    write!(out, "{style}{status}{style:#} {}", result.id)
}

/// Writes one case in full. Known failures are left out unless `with_known`.
pub fn write_case(out: &mut impl Write, result: &CaseResult, with_known: bool) -> io::Result<()> {
    write_heading(out, result)?;
    writeln!(out, "\n  {}:{}", result.file.display(), result.line)?;
    if !result.purpose.is_empty() {
        writeln!(out, "  {DIM}{}{DIM:#}", result.purpose)?;
    }
    if let Some(scenario) = &result.scenario {
        let line = scenario.shell_line("clang++");
        writeln!(out, "  $ {line}")?;
    }
    for failure in result.failures.iter().filter(|it| with_known || !it.known) {
        writeln!(out)?;
        write_failure(out, result, failure)?;
    }
    for entry in &result.fixed {
        writeln!(out, "\n  {GOOD}fixed{GOOD:#}: {}", entry.fails)?;
        write_cause(out, &entry.cause, entry.link.as_deref())?;
    }
    if !result.fixed.is_empty() {
        let advice = "The baseline still lists this: write it again with `--write-baseline`.";
        writeln!(out, "  {advice}")?;
    } else if let (Status::Xpass, Some(reason)) = (result.status, &result.reason) {
        writeln!(out, "\n  {reason}")?;
    }
    writeln!(out, "\n  repeat: {}\n", result.repeat)
}

fn write_failure(out: &mut impl Write, result: &CaseResult, failure: &Failure) -> io::Result<()> {
    let problem = &failure.problem;
    if let Problem::Check { report, .. } = problem {
        write_indented(out, "  ", report)?;
    } else if let Some(line) = problem.line() {
        writeln!(out, "  {}:{line}: {problem}", result.file.display())?;
    } else if !matches!(problem, Problem::Finding { .. }) {
        writeln!(out, "  {problem}")?;
    }
    match problem {
        Problem::Check { run_line, .. } => {
            writeln!(out, "    in the output of the RUN at line {run_line}")?;
        }
        Problem::Command {
            command, output, ..
        } => {
            writeln!(out, "    {command}")?;
            write_indented(out, "    | ", output)?;
        }
        Problem::Finding { finding } => {
            let mut text = Vec::new();
            write_diagnostics(&mut text, &[Diagnostic::from(&**finding)])?;
            let text = String::from_utf8_lossy(&text);
            write_indented(out, "  ", text.trim_start_matches('\n'))?;
        }
        Problem::Verdict { changes, .. } => {
            for change in changes {
                writeln!(out, "    {}", change.message)?;
            }
        }
        Problem::Snapshot { expected, actual } => {
            if let Some(expected) = expected {
                write_snapshot_diff(out, expected, actual)?;
            }
            let advice = match &result.snapshot {
                Some(SnapshotPlace::File(path) | SnapshotPlace::Baseline(path)) => {
                    format!("`--update` accepts them into {}", path.display())
                }
                Some(SnapshotPlace::BuiltIn) | None => {
                    "`--write-baseline FILE` records them, for `--baseline FILE`".to_owned()
                }
            };
            writeln!(out, "    If the command lines are right, {advice}")?;
        }
        Problem::Invalid(_) | Problem::MissingFinding { .. } | Problem::Aborted { .. } => {}
    }
    write_cause(out, &failure.cause, failure.link.as_deref())
}

fn write_cause(out: &mut impl Write, cause: &[String], link: Option<&str>) -> io::Result<()> {
    if !cause.is_empty() {
        writeln!(out, "    cause: {}", cause.join(", "))?;
    }
    link.map_or(Ok(()), |link| writeln!(out, "    see: {link}"))
}

/// Says how many cases a real compiler has really built, and why it could not build others.
pub fn write_builds(out: &mut impl Write, results: &[CaseResult]) -> io::Result<()> {
    let (mut built, mut images, mut obstacles) = (0, 0, BTreeMap::<_, usize>::new());
    for build in results.iter().filter_map(|result| result.build.as_ref()) {
        match &build.not_built {
            Some(reason) => *obstacles.entry(reason).or_default() += 1,
            None => built += 1,
        }
        images += build.images;
    }
    for (reason, count) in obstacles {
        let cases = counted(count, "case");
        writeln!(out, "{DIM}NOT BUILT {cases}: {reason}{DIM:#}")?;
    }
    if built > 0 {
        let (cases, images) = (counted(built, "case"), counted(images, "image"));
        writeln!(out, "really built: {cases}, with {images}")?;
    }
    Ok(())
}

/// `512 cases on reference: 510 passed, 2 failed`, without a line end.
pub fn write_counts(out: &mut impl Write, title: &str, results: &[CaseResult]) -> io::Result<()> {
    write!(out, "{} on {title}", counted(results.len(), "case"))?;
    let mut separator = ":";
    for status in Status::ALL {
        let count = results.iter().filter(|it| it.status == status).count();
        let words = match status {
            Status::Pass => "passed",
            Status::Xfail => "failed as expected",
            Status::Unsupported => "not judged",
            Status::Xpass => "passed unexpectedly",
            Status::Fail => "failed",
        };
        if count > 0 {
            let style = style_of(status);
            write!(out, "{separator} {style}{count} {words}{style:#}")?;
            separator = ",";
        }
    }
    let unjudged = results
        .iter()
        .filter(|it| it.status == Status::Fail && !it.is_judged());
    if let count @ 1.. = unjudged.count() {
        write!(out, ", {count} of them not judged")?;
    }
    Ok(())
}
