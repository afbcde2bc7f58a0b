//! The page of a run: the matrix, the groups, the known causes, then every case.

use std::collections::{BTreeMap, HashMap};

use fwdcheck_runner::{CaseResult, Status};
use fwdcheck_trace::OffloadModel;
use maud::{Markup, html};

use super::case::case;
use super::{filter_bar, link, page, prose, tag};
use crate::Overview;
use crate::overview::{Unjudged, in_words};
use crate::text::{clipped, counted};

const MODELS: [(OffloadModel, &str); 2] = [(OffloadModel::Old, "old"), (OffloadModel::New, "new")];

/// One self-contained HTML page.
pub fn run_page(overview: &Overview<'_>) -> String {
    let toolchains = overview.toolchains();
    let titles: Vec<_> = toolchains.iter().map(|it| &*it.toolchain_title).collect();
    let body = html! {
        @for gap in overview.gaps { p.problem.fail { (gap) } }
        @for blind_spot in overview.blind_spots() { p.problem.fail { (blind_spot) } }
        div.overview.beside[toolchains.len() == 1] {
            section { h2 { "Topics" } (matrix(overview, &toolchains)) }
            @if !overview.triage.groups().is_empty() { section { (groups(overview, toolchains.len() > 1)) } }
        }
        (not_judged(overview))
        (known_causes(overview))
        h2 #items { "Cases" }
        (filter_bar("id, flag, rule or cause", html! {
            @for status in Status::ALL.into_iter().rev() {
                @if overview.results.iter().any(|it| it.status == status) {
                    button type="button" class=(status) data-filter=(tag("status", status)) { (in_words(status)) }
                }
            }
        }))
        (rows(overview, toolchains.len() > 1))
    };
    page(
        &overview.headline(),
        &titles.join(" · "),
        overview.holds(),
        body,
    )
}

/// A plain lit test names no model, and stands with the default one.
fn model_of(result: &CaseResult) -> (OffloadModel, &'static str) {
    MODELS[usize::from(result.model == Some(OffloadModel::New))]
}

fn matrix(overview: &Overview<'_>, toolchains: &[&CaseResult]) -> Markup {
    let mut topics: BTreeMap<&str, HashMap<_, usize>> = BTreeMap::new();
    for result in overview.results {
        let key = (&result.toolchain, model_of(result).0, result.status);
        *topics
            .entry(&result.topic)
            .or_default()
            .entry(key)
            .or_default() += 1;
    }
    html! {
        div.scroll { table.matrix {
            thead {
                tr { th rowspan="2" {} @for it in toolchains { th colspan="2" { (it.toolchain_title) } } }
                tr { @for _ in toolchains { @for (_, name) in MODELS { th.faint { (name) " model" } } } }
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

fn badge(status: Status) -> Markup {
    html! { span class={ "badge " (status) } { (in_words(status)) } }
}

fn groups(overview: &Overview<'_>, with_toolchain: bool) -> Markup {
    let groups = overview.triage.groups();
    html! {
        @for section in groups.chunk_by(|a, b| (a.toolchain, a.kind) == (b.toolchain, b.kind)) {
            h2 { (section[0].kind.heading()) @if with_toolchain { " on " (section[0].cases[0].toolchain_title) } }
            table.list { @for group in section { tr {
                td {
                    button type="button" data-filter={ (tag("group", group.id)) " " (tag("toolchain", group.toolchain)) } {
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

fn not_judged(overview: &Overview<'_>) -> Markup {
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

fn reason_tag(reason: &str) -> String {
    tag("reason", &blake3::hash(reason.as_bytes()).to_hex()[..6])
}

fn known_causes(overview: &Overview<'_>) -> Markup {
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

/// The id without the label of its offload model, which the two sides of a row share.
fn stem(result: &CaseResult) -> String {
    let Some((file, labels)) = result.id.rsplit_once('@') else {
        return result.id.clone();
    };
    let labels = labels.split(',').filter(|it| *it != model_of(result).1);
    match labels.collect::<Vec<_>>().join(",").as_str() {
        "" => file.to_owned(),
        labels => format!("{file}@{labels}"),
    }
}

/// Lowest for what most needs a look.
fn rank(status: Status) -> Option<usize> {
    Status::ALL.iter().rev().position(|it| *it == status)
}

fn rows(overview: &Overview<'_>, with_toolchain: bool) -> Markup {
    let mut group_tags: HashMap<_, Vec<String>> = HashMap::new();
    for group in overview.triage.groups() {
        for case in &group.cases {
            let tags = group_tags.entry((&case.toolchain, &case.id)).or_default();
            tags.push(tag("group", group.id));
        }
    }
    let mut rows: BTreeMap<_, Vec<&CaseResult>> = BTreeMap::new();
    for result in overview.results {
        let key = (stem(result), &result.toolchain);
        rows.entry(key).or_default().push(result);
    }
    let mut rows: Vec<_> = rows.into_iter().collect();
    rows.sort_by_key(|(_, sides)| sides.iter().map(|it| rank(it.status)).min());
    let mut page = String::new();
    for ((stem, toolchain), mut sides) in rows {
        sides.sort_by_key(|it| model_of(it).0);
        let mut tags = vec![tag("topic", &sides[0].topic), tag("toolchain", toolchain)];
        for side in &sides {
            tags.extend(tags_of(side));
            tags.extend(
                group_tags
                    .remove(&(toolchain, &side.id))
                    .unwrap_or_default(),
            );
        }
        page += &row(&stem, &sides, &tags, with_toolchain).into_string();
    }
    maud::PreEscaped(page)
}

fn tags_of(result: &CaseResult) -> Vec<String> {
    let mut tags = vec![
        tag("status", result.status),
        tag(model_of(result).1, result.status),
    ];
    if let Some(why) = result.why_not_judged() {
        tags.extend([tag("judged", "no"), reason_tag(&why.reason)]);
    }
    for failure in result.failures.iter().filter(|failure| failure.known) {
        tags.extend(failure.cause.iter().map(|cause| tag("cause", cause)));
        tags.extend(failure.cause.is_empty().then(|| tag("cause", "")));
    }
    tags
}

fn row(stem: &str, sides: &[&CaseResult], tags: &[String], with_toolchain: bool) -> Markup {
    let first = sides[0];
    html! {
        details.item data-tags=(tags.join(" ")) {
            summary {
                span.name { (stem) @if with_toolchain { " " span.faint { (first.toolchain_title) } } }
                @for (model, name) in MODELS {
                    span.side { @for side in sides.iter().filter(|it| model_of(it).0 == model) {
                        @if side.model.is_some() { span.faint { (name) } " " } (badge(side.status))
                    } }
                }
            }
            p { (prose(&first.purpose)) " " span.faint { (first.file.display()) ":" (first.line) } }
            div.sides { @for side in sides { div { h3 { (side.id) " " (badge(side.status)) } (case(side)) } } }
        }
    }
}
