//! The page of an audit: one verdict for each target, worst first.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use fwdcheck_audit::{Audit, Judgement, Rewrite, Target, Verdict};
use maud::{Markup, html};

use super::case::changes;
use super::finding::finding;
use super::{filter_bar, page, prose, tag};
use crate::text::counted;

/// How many of the worst targets start unfolded.
const UNFOLDED: usize = 3;

/// One self-contained HTML page.
pub fn audit_page(audit: &Audit) -> String {
    let targets = audit.worst_first();
    let count = |verdict| targets.iter().filter(|it| it.verdict == verdict).count();
    let mut explained = HashMap::new();
    let body = html! {
        @for note in &audit.notes { p.problem.unsupported { (prose(note)) } }
        h2 #items { "Targets" }
        (filter_bar("target, flag or device", html! {
            @for verdict in Verdict::ALL.into_iter().filter(|it| count(*it) > 0) {
                button type="button" class=(colour(verdict)) data-filter=(tag("verdict", verdict)) {
                    (count(verdict)) " " (verdict)
                }
            }
        }))
        @for (index, it) in targets.iter().enumerate() {
            @let first = *explained.entry(Arc::as_ptr(&it.judgement)).or_insert(index);
            (target(it, index, (first != index).then(|| (first, targets[first]))))
        }
    };
    let all = counted(targets.len(), "target");
    let title = match targets.len() - count(Verdict::Same) {
        0 if audit.holds() => format!("No change in {all}"),
        0 => format!("No change in {all}, but a rule is broken"),
        affected => format!("{affected} of {all} to look at"),
    };
    page(&title, &audit.subject, audit.holds(), body)
}

/// The class of the status that has the same colour.
fn colour(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Fails | Verdict::Changed => "fail",
        Verdict::BothFail | Verdict::OldFails | Verdict::Unresolved => "xfail",
        Verdict::Same => "pass",
    }
}

/// `twin` is an earlier target with the same flags, whose judgement is not repeated.
fn target(target: &Target, index: usize, twin: Option<(usize, &Target)>) -> Markup {
    let mut shown = HashSet::new();
    let flags = target.flags.iter();
    let flags: Vec<_> = flags
        .filter(|it| shown.insert((&it.place, it.stage, &it.text)))
        .collect();
    html! {
        details.item id={ "target-" (index) } data-tags=(tag("verdict", target.verdict))
            open[index < UNFOLDED && target.verdict != Verdict::Same] {
            summary {
                span.name { b { (target.id) } ": " (prose(&target.summary)) }
                span class={ "badge " (colour(target.verdict)) } { (target.verdict) }
            }
            p.faint { "At " (target.place) }
            @for doubt in &target.unresolved {
                p.problem.xfail { (doubt.place) ": unresolved: " (prose(&doubt.message)) }
            }
            @if !flags.is_empty() {
                h3 { "Flags responsible" }
                table.list { @for flag in &flags { tr {
                    td { (flag.stage) } td { code { (flag.text) } } td.faint.place { (flag.place) }
                } } }
            }
            @for note in &target.notes { p.faint { (prose(note)) } }
            @match twin {
                Some((index, first)) => {
                    p { "See " a href={ "#target-" (index) } { (first.id) } ", which has the same flags." }
                }
                None => { (judgement(&target.judgement)) }
            }
        }
    }
}

fn judgement(judgement: &Judgement) -> Markup {
    html! {
        @if !judgement.changes.is_empty() { h3 { "Changes" } (changes(&judgement.changes)) }
        @if !judgement.findings.is_empty() { h3 { "Findings" } }
        @for it in &judgement.findings {
            div.problem.fail[it.is_error()].xfail[!it.is_error()] { (finding(it)) }
        }
        @if let Some(it) = &judgement.rewrite { (rewrite("Rewrite, verified to keep the old meaning", it)) }
        @if let Some(reason) = &judgement.no_rewrite { p { "No rewrite: " (prose(reason)) "." } }
        @if let Some(it) = &judgement.partial_rewrite { (rewrite("This mends all but the JIT image", it)) }
    }
}

fn rewrite(heading: &str, rewrite: &Rewrite) -> Markup {
    html! {
        h3 { (heading) }
        div.problem.pass {
            ul { @for advice in &rewrite.advice { li { (prose(advice)) } } }
            span.faint { "Shell" } pre.wide { (rewrite.shell) }
            span.faint { "CMake" } pre.wide { (rewrite.cmake) }
            @for caveat in &rewrite.caveats { p { "But: " (prose(caveat)) } }
        }
    }
}
