//! The page of an audit: the diagnostics, the fix, then every target.

use std::collections::HashMap;
use std::sync::Arc;

use fwdcheck_diagnose::audit::{Diagnosed, Diagnosis};
use fwdcheck_rules::{Device, Verdict};
use maud::{Markup, html};

use super::case::gpus_of;
use super::diagnostic::{card, remarks, tone};
use super::gpu_grid::outcomes;
use super::{copyable, filter_bar, item_list, page, prose, tag};
use crate::audit::diagnostics::{diagnostics, of_change};
use crate::audit::fix::{self, Fix};
use crate::audit::groups;
use crate::diagnostic::{Diagnostic, Level};
use crate::text::counted;
use crate::{Answer, Verbosity, gpu_table};

/// How many of the worst targets start unfolded, and how many a diagnostic names beside its button.
const FEW: usize = 3;

/// One self-contained HTML page.
pub fn diagnosis_page(diagnosis: &Diagnosis) -> String {
    let all = diagnostics(diagnosis, Verbosity::All);
    let mut tags = HashMap::new();
    for it in &diagnosis.targets {
        tags.insert(&*it.target.id, tag("verdict", it.target.verdict));
    }
    for (number, (_, targets)) in (1..).zip(&all) {
        for it in targets {
            *tags.entry(&it.target.id).or_default() += &format!(" {}", tag("group", number));
        }
    }
    let cards = |is_error: bool| {
        html! {
            @for (number, (it, targets)) in (1..).zip(&all).filter(|(_, (it, _))| (it.level == Level::Error) == is_error) {
                (card(it, html! { p {
                    button class=(tone(it.level)) type="button" data-filter=(tag("group", number)) { (counted(targets.len(), "target")) }
                    @if targets.len() <= FEW { " " b { (groups::ids(targets, FEW)) } }
                } }))
            }
        }
    };
    let mut targets = Vec::from_iter(&diagnosis.targets);
    targets.sort_by_key(|it| {
        let verdicts = (it.target.verdict, it.target.judgement.verdict);
        (it.holds(), !it.today.fails(), verdicts)
    });
    let mut explained = HashMap::new();
    let body = html! {
        (filter_bar("target", "target, flag or device", html! {
            @for verdict in Verdict::ALL.into_iter().filter(|verdict| targets.iter().any(|it| it.target.verdict == *verdict)) {
                button type="button" data-filter=(tag("verdict", verdict)) { (groups::in_words(verdict)) }
            }
        }))
        section #diagnostics {
            (cards(true))
            @if let Some(it) = Fix::of(diagnosis) { (whole_fix(&it)) }
            (cards(false))
        }
        @for note in &diagnosis.notes { p.problem.unsupported { (prose(note)) } }
        (item_list("Targets", html! {
            @for (index, it) in targets.iter().enumerate() {
                @let first = *explained.entry(Arc::as_ptr(&it.target.judgement)).or_insert(index);
                details.item data-tags=(tags[&*it.target.id]) open[index < FEW && !it.holds()] {
                    (target(it, diagnosis, (first != index).then(|| targets[first])))
                }
            }
        }))
    };
    page(&Answer::of_audit(diagnosis), &diagnosis.subject, body)
}

fn badge(target: &Diagnosed) -> Markup {
    let tone = match target.target.verdict {
        _ if target.accepted => "xfail",
        _ if target.holds() => "pass",
        Verdict::OldFails | Verdict::Unresolved => "xfail",
        _ => "fail",
    };
    html! {
        span class={ "badge " (tone) } {
            (groups::in_words(target.target.verdict))
            @if target.accepted { ", accepted" } @else if target.target.verdict == Verdict::Same && !target.holds() { ", with an error" }
        }
    }
}

fn whole_fix(it: &Fix<'_>) -> Markup {
    let mut rewrites = it.targets.iter().filter_map(|it| it.target.fix());
    let is_fit = rewrites.all(fix::is_fit_to_share);
    html! {
        div #patch.problem.pass {
            h2 { (it.heading()) }
            @if let Some(commands) = it.commands.as_ref().filter(|_| is_fit) {
                (copyable(commands))
            } @else {
                @for edits in &it.edits {
                    h3 { "In " (prose(&fix::edited(edits, usize::MAX))) }
                    @for (verb, what) in fix::actions(edits) { span.faint { (verb) } (copyable(&what)) }
                    @let lines = Vec::from_iter(edits.iter().flat_map(|it| &it.cmake).map(String::as_str));
                    @if !lines.is_empty() {
                        details open[lines.len() <= FEW] { summary { "As lines of CMake" } (copyable(&lines.join("\n"))) }
                    }
                }
            }
            (remarks(&it.remarks))
        }
    }
}

/// `twin` is an earlier target with the same flags, whose options' ways are not repeated.
fn target(diagnosed: &Diagnosed, diagnosis: &Diagnosis, twin: Option<&Diagnosed>) -> Markup {
    let (target, today) = (&diagnosed.target, &diagnosed.today);
    let devices = Vec::from_iter(today.devices.iter().map(|it| it.device.clone()));
    let changes = of_change(diagnosed, &diagnosis.change, Verbosity::All);
    html! {
        summary {
            span.name { b { (target.id) } @if !devices.is_empty() { " " span.faint { (prose(&Device::list_in_words(&devices))) } } }
            (badge(diagnosed))
        }
        p.faint { "At " (target.place) }
        @if !devices.is_empty() { p { "Today: " (prose(&groups::code_in_words(&today.devices))) } }
        @if diagnosis.has_wanted_gpus { (outcomes(&gpu_table::lines(&today.runs, 0))) }
        @for it in &today.findings { (card(&it.into(), html! {})) }
        @for it in &changes { (card(&Diagnostic { way: &[], ..it.clone() }, html! {})) }
        @for change in &target.judgement.changes { (gpus_of(change)) }
        @if changes.is_empty() {
            p { (prose(&target.summary)) }
            @for note in &target.notes { p.faint { (prose(note)) } }
        }
        @if let Some(rewrite) = diagnosed.target.fix() {
            div.problem.pass {
                h3 { "Fix" }
                @if fix::is_fit_to_share(rewrite) {
                    span.faint { "Shell" } (copyable(&rewrite.shell))
                } @else {
                    p.faint { "The commands may hold a secret, so only " code { "fwdcheck audit --details" } " shows them." }
                }
                span.faint { "CMake" } (copyable(&rewrite.cmake))
                (remarks(&fix::remarks_of(diagnosed)))
            }
        }
        @if !target.judgement.findings.is_empty() {
            h3 { "The options' ways with " (prose(&diagnosis.change)) }
            @match twin {
                Some(first) => p { "As in " button type="button" data-filter=(first.target.id) { (first.target.id) } ", which has the same flags." },
                None => @for it in &target.judgement.findings { (card(&it.into(), html! {})) },
            }
        }
    }
}
