//! What a run's page shows above its cases.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use fwdcheck_runner::triage::GroupKind;
use fwdcheck_runner::{CaseResult, Status};
use maud::{Markup, html};

use super::status::{MODELS, badge, model_of, rank};
use super::{link, prose, tag};
use crate::Overview;
use crate::overview::{Unjudged, in_words, sections};
use crate::text::{clipped, counted, grouped};

pub fn matrix(overview: &Overview<'_>, toolchains: &[&CaseResult]) -> Markup {
    let mut topics: BTreeMap<&str, HashMap<_, usize>> = BTreeMap::new();
    for result in overview.results {
        let key = (&result.toolchain, model_of(result).0, result.status);
        let counts = topics.entry(&result.topic).or_default();
        *counts.entry(key).or_default() += 1;
    }
    html! {
        div.scroll { table.matrix {
            thead {
                tr { th rowspan="2" {} @for it in toolchains { th colspan="2" { (it.toolchain_title) } } }
                tr { @for _ in toolchains { @for (_, name) in MODELS { th.faint { (name) " offload model" } } } }
            }
            tbody { @for (topic, counts) in &topics { tr {
                th { @if topic.is_empty() { "(no topic)" } @else { (topic) } }
                @for it in toolchains { @for (model, name) in MODELS { td {
                    @for status in Status::ALL.into_iter().rev() {
                        @if let Some(count) = counts.get(&(&it.toolchain, model, status)) {
                            @let tags = [tag("topic", topic), tag("toolchain", &it.toolchain), tag(name, status)];
                            button type="button" class=(status) data-filter=(tags.join(" "))
                                title={ (count) " " (in_words(status)) } { (count) }
                        }
                    }
                } } }
            } } }
        } }
        p.legend { @for status in Status::ALL.into_iter().rev() { (badge(status)) " " } }
    }
}

pub fn groups(overview: &Overview<'_>, with_toolchain: bool) -> Markup {
    html! {
        @for section in sections(overview.triage.groups()) {
            @let tone = match section[0].kind {
                GroupKind::Spelling | GroupKind::Unrecorded => "unsupported",
                GroupKind::Fixed => "xpass",
                GroupKind::Unclassified => "xfail",
                _ => "fail",
            };
            h2 class={ "kind " (tone) } { (section[0].kind.heading()) @if with_toolchain { " on " (section[0].cases[0].toolchain_title) } }
            table.list { @for group in section { tr {
                td {
                    button class=(tone) type="button" data-filter={ (tag("group", group.id)) " " (tag("toolchain", group.toolchain)) } {
                        (counted(group.cases.len(), "case"))
                    }
                }
                td {
                    (prose(&group.title))
                    @if let Some(address) = &group.link { " " (link(address)) }
                    div.faint.example { (prose(&clipped(&group.example, 400))) }
                    @for aspect in &group.also {
                        div.faint.example { (counted(aspect.cases, "case")) ": " (prose(&aspect.title)) }
                    }
                }
                td.faint { code { (group.id) } }
            } } }
        }
    }
}

pub fn not_judged(overview: &Overview<'_>) -> Markup {
    let reasons = Unjudged::among(overview.results);
    html! {
        @if !reasons.is_empty() {
            details.causes open[!overview.blind_spots().is_empty()] {
                summary { "Not judged, by reason" }
                table.list { @for it in &reasons { tr {
                    td {
                        button.fail[it.fails_the_run] type="button" data-filter={ (reason_tag(&it.reason)) " " (tag("toolchain", it.toolchain)) } {
                            (counted(it.cases.len(), "case"))
                        }
                    }
                    td { (prose(&clipped(&it.reason, 400))) }
                    td.faint { (it.toolchain) }
                } } }
            }
        }
    }
}

pub fn reason_tag(reason: &str) -> String {
    tag("reason", &blake3::hash(reason.as_bytes()).to_hex()[..6])
}

pub fn known_causes(overview: &Overview<'_>) -> Markup {
    let causes = overview.known_causes();
    html! {
        @if !causes.is_empty() {
            details.causes {
                summary { "Expected failures, by cause" }
                table.list { @for known in &causes { tr {
                    td {
                        button type="button" data-filter={ (tag("cause", known.cause)) " " (tag("toolchain", known.toolchain)) } {
                            (counted(known.cases, "case"))
                        }
                    }
                    td {
                        b { @if known.cause.is_empty() { "no cause recorded" } @else { (known.cause) } }
                        " " (prose(known.explanation()))
                        @if let Some(address) = known.link { " " (link(address)) }
                    }
                    td.faint { (known.toolchain) }
                } } }
            }
        }
    }
}

/// A status, and which of a case's ways to have that status it is.
pub type Fate = Option<(Status, usize)>;

/// The cases that do not fare alike on the toolchains that judge them, by how they fare.
pub fn differences<'a>(
    overview: &Overview<'a>,
    toolchains: &[&CaseResult],
) -> Vec<(Vec<Fate>, Vec<&'a str>)> {
    let mut alike = BTreeMap::<_, (Vec<_>, Vec<_>)>::new();
    for results in grouped(overview.results, |it| &it.id) {
        let mut ways = Vec::new();
        let fate = |toolchain: &&CaseResult| {
            let result = results
                .iter()
                .find(|it| it.toolchain == toolchain.toolchain)?;
            let problems = BTreeSet::from_iter(result.failures.iter().map(|it| it.problem.key()));
            let way = (result.status, problems);
            ways.extend((!ways.contains(&way)).then(|| way.clone()));
            let mut of_status = ways.iter().filter(|it| it.0 == result.status);
            Some((result.status, of_status.position(|it| *it == way)?))
        };
        let row = Vec::from_iter(toolchains.iter().map(fate));
        if ways.iter().filter(|it| it.0 != Status::Unsupported).count() > 1 {
            let ranked =
                |it: &Fate| it.map_or((usize::MAX, 0), |(status, way)| (rank(status), way));
            let ranks = Vec::from_iter(row.iter().map(ranked));
            let key = (ranks.iter().min().copied(), ranks);
            let (_, ids) = alike.entry(key).or_insert_with(|| (row, Vec::new()));
            ids.push(&*results[0].id);
        }
    }
    alike.into_values().collect()
}

pub fn differences_table(
    differences: &[(Vec<Fate>, Vec<&str>)],
    toolchains: &[&CaseResult],
) -> Markup {
    html! {
        h2 { "What differs between the toolchains" }
        @if differences.is_empty() { p { "Each case fares alike on all that judge it." } } @else {
            div.scroll { table #differences.matrix {
                thead { tr { th {} @for it in toolchains { th { (it.toolchain_title) } } th { "such as" } } }
                tbody { @for (number, (statuses, ids)) in differences.iter().enumerate() { tr {
                    td { button type="button" data-filter=(tag("differs", number + 1)) { (counted(ids.len(), "case")) } }
                    @for status in statuses { td { @if let Some((status, way)) = status { (badge(*status)) @if *way > 0 { " in another way" } } } }
                    td.faint { (ids[0]) }
                } } }
            } }
        }
    }
}
