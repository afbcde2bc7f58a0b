//! The page of an audit: today's faults, the verdicts by cause, the fix, then every target.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use fwdcheck_diagnose::audit::{Basis, Diagnosed, Diagnosis};
use fwdcheck_rules::{Finding, Verdict};
use maud::{Markup, html};

use super::case::changes;
use super::finding::finding;
use super::{copyable, filter_bar, item_list, page, prose, tag};
use crate::audit::groups::{self, Patch};
use crate::text::counted;

/// How many of the worst targets start unfolded, and how many names a sentence lists.
const FEW: usize = 3;

/// One self-contained HTML page.
pub fn diagnosis_page(diagnosis: &Diagnosis) -> String {
    let (today, advice, verdicts) = (
        groups::today(diagnosis),
        groups::advice(diagnosis),
        groups::verdicts(diagnosis),
    );
    let mut tags = HashMap::<&str, String>::new();
    let mut count = 0;
    let mut button = |targets: &[&'_ Diagnosed], tone: &str, tags: &mut dyn FnMut(&str, &str)| {
        count += 1;
        let group = tag("group", count);
        targets.iter().for_each(|it| tags(&it.target.id, &group));
        html! { td { button class=(tone) type="button" data-filter=(group) { (counted(targets.len(), "target")) } } }
    };
    let mut targets: Vec<_> = diagnosis.targets.iter().collect();
    tags.extend(
        targets
            .iter()
            .map(|it| (&*it.target.id, tag("verdict", it.target.verdict))),
    );
    let mut note = |id: &str, group: &str| {
        tags.get_mut(id)
            .into_iter()
            .for_each(|it| it.extend([" ", group]))
    };
    let overview = html! {
        @if !today.is_empty() || !advice.is_empty() { h2 { "Today" } }
        table.list {
            @for (placed, targets) in &advice { tr {
                (button(targets, if placed.is_error() { "fail" } else { "xfail" }, &mut note))
                td { (piece_of_advice(placed)) } td.faint { (groups::place(placed)) }
            } }
            @for (sentence, targets) in &today { tr { (button(targets, "", &mut note)) td { (prose(sentence)) } td {} } }
        }
        @if !verdicts.is_empty() { h2 { "On the new side" } }
        table.list { @for targets in &verdicts { tr {
            @let first = &targets[0].target;
            (button(targets, colour(targets[0]), &mut note))
            td { b { (groups::ids(targets, FEW)) } ": " (prose(&first.summary)) } td { (badge(targets[0])) }
        } } }
    };
    targets.sort_by_key(|it| {
        (
            it.holds(),
            it.today.builds != Some(false),
            it.target.verdict,
            it.target.judgement.verdict,
        )
    });
    let mut explained = HashMap::new();
    let body = html! {
        (filter_bar("target", "target, flag or device", html! {
            @for verdict in Verdict::ALL.iter().copied().filter(|verdict| targets.iter().any(|it| it.target.verdict == *verdict)) {
                button type="button" data-filter=(tag("verdict", verdict)) { (verdict) }
            }
        }))
        @for note in &diagnosis.notes { p.problem.unsupported { (prose(note)) } }
        (overview)
        @if let Some(it) = groups::patch(diagnosis) { (patch(&it)) }
        (item_list("Targets", html! {
            @for (index, it) in targets.iter().enumerate() {
                @let first = *explained.entry(Arc::as_ptr(&it.target.judgement)).or_insert(index);
                details.item data-tags=(tags[&*it.target.id]) open[index < FEW && !it.holds()] {
                    (target(it, (first != index).then(|| targets[first])))
                }
            }
        }))
    };
    let all = counted(targets.len(), "target");
    let title = match targets.iter().filter(|it| !it.holds()).count() {
        0 => format!("Nothing to mend in {all}"),
        affected => format!("{affected} of {all} to look at"),
    };
    page(&title, &diagnosis.subject, diagnosis.holds(), body)
}

/// The class of the status that has the same colour.
fn colour(target: &Diagnosed) -> &'static str {
    match target.target.verdict {
        Verdict::Same if target.holds() => "pass",
        _ if target.accepted => "xfail",
        Verdict::BothFail | Verdict::OldFails | Verdict::Unresolved => "xfail",
        Verdict::Fails | Verdict::Changed | Verdict::Same => "fail",
    }
}

fn badge(target: &Diagnosed) -> Markup {
    html! {
        span class={ "badge " (colour(target)) } {
            (target.target.verdict)
            @if target.accepted { ", accepted" } @else if target.target.verdict == Verdict::Same && !target.holds() { ", with an error" }
        }
    }
}

fn piece_of_advice(advice: &Finding) -> Markup {
    html! {
        span.badge.fail[advice.is_error()].xfail[!advice.is_error()] { (advice.rule) } " " (prose(&advice.message))
        @if let Some(fix) = &advice.fix { div.faint { "Fix: " (prose(fix)) } }
    }
}

fn patch(patch: &Patch<'_>) -> Markup {
    html! {
        h2 { (prose(&patch.headline)) }
        div #patch.problem.pass {
            ul { @for advice in &patch.advice { li { (prose(advice)) } } }
            @for edits in &patch.edits {
                h3 { "In " (groups::edited(edits, FEW)) }
                @for (verb, what) in groups::actions(edits) { span.faint { (verb) } (copyable(&what)) }
                @let lines: Vec<_> = edits.iter().flat_map(|it| &it.cmake).map(String::as_str).collect();
                @if !lines.is_empty() { details open[lines.len() <= FEW] { summary { "As lines of CMake" } (copyable(&lines.join("\n"))) } }
            }
        }
    }
}

/// `twin` is an earlier target with the same flags, whose judgement is not repeated.
fn target(diagnosed: &Diagnosed, twin: Option<&Diagnosed>) -> Markup {
    let (target, mut shown) = (&diagnosed.target, HashSet::new());
    let flags: Vec<_> = target
        .flags
        .iter()
        .filter(|it| shown.insert((&it.place, it.stage, &it.text)))
        .collect();
    html! {
        summary { span.name { b { (target.id) } ": " (prose(&target.summary)) } (badge(diagnosed)) }
        p.faint { "At " (target.place) }
        @for it in &diagnosed.today.findings { div.problem.fail[it.is_error()].xfail[!it.is_error()] { (piece_of_advice(it)) } }
        @for doubt in &target.unresolved {
            p.problem.xfail { (doubt.place) ": unresolved: " (prose(&doubt.message)) }
        }
        @if !flags.is_empty() {
            h3 { "Flags responsible" }
            div.scroll { table.list { @for flag in &flags { tr {
                td { (flag.stage) } td { code { (flag.text) } } td.faint { (flag.place) }
            } } } }
        }
        @for note in &target.notes { p.faint { (prose(note)) } }
        @match twin {
            Some(first) => p { button type="button" data-filter=(first.target.id) { (first.target.id) } " has the same flags, and the details." },
            None => (judgement(diagnosed)),
        }
    }
}

fn judgement(diagnosed: &Diagnosed) -> Markup {
    let judgement = &diagnosed.target.judgement;
    html! {
        @if !judgement.changes.is_empty() { h3 { "Changes" } (changes(&judgement.changes)) }
        @if !judgement.findings.is_empty() { h3 { "Findings" } }
        @for it in &judgement.findings {
            div.problem.fail[it.is_error()].xfail[!it.is_error()] { (finding(it)) }
        }
        @if let Some(reason) = &diagnosed.target.no_rewrite { p { "No whole fix: " (prose(reason)) "." } }
        @if let Some(rewrite) = groups::rewrite_of(diagnosed) {
            @let caveats: Vec<_> = rewrite.caveats.iter().map(String::as_str).collect();
            h3 { (prose(&groups::headline("Rewrite", &caveats, diagnosed.basis.unwrap_or(Basis::Model)))) }
            div.problem.pass {
                span.faint { "Shell" } (copyable(&rewrite.shell))
                span.faint { "CMake" } (copyable(&rewrite.cmake))
            }
        }
    }
}
