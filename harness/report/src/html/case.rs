//! One result in full.

use fwdcheck_core::words::{join_shell, quote_shell};
use fwdcheck_core::{Quirk, Scenario, Step, diff};
use fwdcheck_ocloc::Ocloc;
use fwdcheck_rules::{Change, Device};
use fwdcheck_runner::triage::delivery;
use fwdcheck_runner::{CaseResult, Failure, Line, Problem, Snapshot};
use maud::{Markup, html};

use super::diagnostic::{card, diagnostic};
use super::{copyable, link, prose, whole_words};
use crate::changed_lines;

pub fn case(result: &CaseResult) -> Markup {
    let is_explained = !result.failures.is_empty() || !result.fixed.is_empty();
    // What is new comes first, and of that the findings, which explain the rest.
    let mut failures: Vec<_> = result.failures.iter().collect();
    failures.sort_by_key(|it| (it.known, !matches!(it.problem, Problem::Finding { .. })));
    html! {
        @if let Some(scenario) = &result.scenario {
            @let step = |step: &Step| Scenario::new("", vec![step.clone()]).shell_line("clang++");
            (copyable(&Vec::from_iter(scenario.steps.iter().map(step)).join("\n")))
        }
        @if let (false, Some(reason)) = (is_explained, &result.reason) { p { (prose(reason)) } }
        @for it in failures { (failure(it)) }
        @for entry in &result.fixed {
            div.problem.xpass {
                p { span.badge.xpass { "fixed" } " " code { (whole_words(&entry.fails)) } " no longer happens" }
                (cause(&entry.cause, entry.link.as_deref()))
            }
        }
        @for it in &result.findings { (card(&it.into(), html! {})) }
        @for it in &result.warnings { p { "line " (it.line) ": " (prose(&it.to_string())) } }
        @if is_explained || result.status.fails_the_run() { p.faint { "To repeat it" @if let Some(folder) = &result.folder { ", in the folder " code { (folder) } } ":" } (copyable(&result.repeat)) }
    }
}

fn failure(failure: &Failure) -> Markup {
    let problem = &failure.problem;
    html! {
        div.problem.xfail[failure.known].fail[!failure.known] {
            @if let Problem::Finding { finding: it } = problem { (diagnostic(&(&**it).into())) } @else {
                p {
                    @if let Some(line) = problem.line() { "line " (line) ": " }
                    (prose(&problem.to_string()))
                }
            }
            @match problem {
                Problem::Check { report, .. } => {
                    details { summary { "Each directive" } pre.wide { (report) } }
                }
                Problem::Command { command, output, .. } => {
                    details { summary { "Its output" } pre { (whole_words(command)) "\n" (whole_words(output)) } }
                }
                Problem::Verdict { changes: all, .. } => { (changes(all)) }
                Problem::Snapshot { expected: Some(old), actual } => { (snapshot_diff(old, actual)) }
                Problem::Snapshot { expected: None, actual } => { pre { (whole_words(&actual.to_text())) } }
                _ => {}
            }
            @if failure.known && failure.cause.is_empty() { p.faint { "An expected failure." } }
            (cause(&failure.cause, failure.link.as_deref()))
        }
    }
}

fn cause(causes: &[String], address: Option<&str>) -> Markup {
    html! {
        @for cause in causes {
            p.faint {
                "Cause: " b { (cause) }
                @if let Some(quirk) = Quirk::named(cause) { ". " (prose(quirk.summary())) }
            }
        }
        @if let Some(address) = address { p.faint { "See " (link(address)) } }
    }
}

pub fn changes(changes: &[Change]) -> Markup {
    html! { ul { @for change in changes { li { (prose(&change.message)) (gpus_of(change)) } } } }
}

fn snapshot_diff(old: &Snapshot, new: &Snapshot) -> Markup {
    let effects = delivery::changes(old, new, Ocloc::usual());
    html! {
        @if effects.is_empty() { p.faint { "Each device gets the same." } } @else { (changes(&effects)) }
        dl.diff { @for (old, new) in changed_lines(old, new) { (line_diff(old, new)) } }
    }
}

fn line_diff(old: Option<Line>, new: Option<Line>) -> Markup {
    match (old, new) {
        (Some(old), Some(new)) => html! {
            dt { (old.head) }
            dd { (argument_diff(&old.args, &new.args)) }
        },
        (Some(old), None) => {
            html! { dt { del { (old.head) } } dd { (whole_words(&join_shell(&old.args))) } }
        }
        (None, Some(new)) => {
            html! { dt { ins { (new.head) } } dd { (whole_words(&join_shell(&new.args))) } }
        }
        (None, None) => html! {},
    }
}

fn argument_diff(old: &[String], new: &[String]) -> Markup {
    html! {
        @for run in diff::runs(old, new) {
            @if run.is_equal { (whole_words(&unchanged(&old[run.old.clone()]))) " " } @else {
                @for arg in &old[run.old.clone()] { del { (quote_shell(arg)) } " " }
                @for arg in &new[run.new.clone()] { ins { (quote_shell(arg)) } " " }
            }
        }
    }
}

fn unchanged(args: &[String]) -> String {
    match args {
        [a, b, _, _, _, .., y, z] => format!("{} … {}", join_shell(&[a, b]), join_shell(&[y, z])),
        _ => join_shell(args),
    }
}

/// Its message names only a few of many.
pub fn gpus_of(change: &Change) -> Markup {
    html! { @if change.gpus.len() > 1 { div.faint { "GPUs: " (prose(&Device::list_in_words(&change.gpus))) } } }
}
