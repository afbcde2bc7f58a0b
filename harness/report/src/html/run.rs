//! The page of a run: the groups, the matrix, the known causes, then every case.

use std::collections::{BTreeMap, HashMap};

use fwdcheck_runner::{CaseResult, Status};
use maud::{Markup, html};

use super::case::case;
use super::overview::{
    differences, differences_table, groups, known_causes, matrix, not_judged, reason_tag,
};
use super::status::{MODELS, badge, model_of, rank};
use super::{alias, filter_bar, item_list, page, prose, tag};
use crate::Overview;
use crate::overview::{causes_of, in_words};
use crate::text::counted;

/// One self-contained HTML page.
pub fn run_page(overview: &Overview<'_>) -> String {
    let toolchains = overview.toolchains();
    let is_several = toolchains.len() > 1;
    let titles: Vec<_> = toolchains.iter().map(|it| &*it.toolchain_title).collect();
    let differences = differences(overview, &toolchains);
    let numbered = (1..).zip(&differences);
    let differing: HashMap<_, _> = numbered
        .flat_map(|(number, (_, ids))| ids.iter().map(move |id| (*id, number)))
        .collect();
    let body = html! {
        (filter_bar("case", "id, flag, rule, group or cause", html! {
            @for status in Status::ALL.into_iter().rev() {
                @if overview.results.iter().any(|it| it.status == status) {
                    button type="button" class=(status) data-filter=(tag("status", in_words(status))) { (in_words(status)) }
                    (alias(in_words(status), &tag("status", in_words(status))))
                }
            }
        }))
        @for gap in overview.gaps { p.problem.fail { (gap) } }
        @for blind_spot in overview.blind_spots() { p.problem.fail { (blind_spot) } }
        div.overview.beside[!is_several] {
            @if !overview.triage.groups().is_empty() { section #groups { (groups(overview, is_several)) } }
            @if is_several { section { (differences_table(&differences, &toolchains)) } }
            section { h2 { "Topics" } (matrix(overview, &toolchains)) }
        }
        (not_judged(overview))
        (known_causes(overview))
        (item_list("Cases", rows(overview, &differing, is_several)))
    };
    let mut answer = overview.answer();
    if !differing.is_empty() {
        let cases = counted(differing.len(), "case");
        answer.sentence += &format!("; the toolchains differ on {cases}");
    }
    page(&answer, &titles.join(" · "), body)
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

/// The worst first, and the rows of one case together.
fn rows(overview: &Overview<'_>, differing: &HashMap<&str, usize>, with_toolchain: bool) -> Markup {
    let mut groups: HashMap<_, (usize, Vec<String>)> = HashMap::new();
    for (order, group) in overview.triage.groups().iter().enumerate() {
        for case in &group.cases {
            let (_, tags) = groups
                .entry((&case.toolchain, &case.id))
                .or_insert((order, Vec::new()));
            tags.push(tag("group", group.id));
            tags.extend(group.also.iter().map(|it| tag("group", it.id)));
        }
    }
    let mut cases: BTreeMap<_, Vec<&CaseResult>> = BTreeMap::new();
    for result in overview.results {
        cases.entry(stem(result)).or_default().push(result);
    }
    let group_of = |it: &CaseResult| groups.get(&(&it.toolchain, &it.id)).cloned();
    let urgency = |it: &&CaseResult| {
        let order = group_of(it).map_or(usize::MAX, |(order, _)| order);
        (order, rank(it.status))
    };
    let mut cases: Vec<_> = cases.into_iter().collect();
    cases.sort_by_cached_key(|(_, results)| results.iter().map(urgency).min());
    let tags = |result: &CaseResult| {
        let mut tags = tags_of(result);
        tags.extend(group_of(result).into_iter().flat_map(|(_, tags)| tags));
        tags.extend(differing.get(&*result.id).map(|it| tag("differs", it)));
        tags.join(" ")
    };
    html! {
        @for (stem, mut results) in cases {
            @let () = results.sort_by_key(|it| (&it.toolchain, model_of(it).0));
            @for sides in results.chunk_by(|a, b| a.toolchain == b.toolchain) { (row(&stem, sides, &tags, with_toolchain)) }
        }
    }
}

fn tags_of(result: &CaseResult) -> Vec<String> {
    let mut tags = vec![
        tag("topic", &result.topic),
        tag("toolchain", &result.toolchain),
        tag("status", result.status),
        tag("status", in_words(result.status)),
        tag(model_of(result).1, result.status),
    ];
    if let Some(why) = result.why_not_judged() {
        tags.extend([tag("judged", "no"), reason_tag(&why.reason)]);
    }
    tags.extend(causes_of(result).map(|(cause, _)| tag("cause", cause)));
    tags
}

fn row(
    stem: &str,
    sides: &[&CaseResult],
    tags: &dyn Fn(&CaseResult) -> String,
    with_toolchain: bool,
) -> Markup {
    let first = sides[0];
    html! {
        details.item {
            summary {
                span.name { (stem) @if with_toolchain { " " span.faint { (first.toolchain_title) } } }
                @for (model, name) in MODELS {
                    span.side { @for side in sides.iter().filter(|it| model_of(it).0 == model) {
                        @if side.model.is_some() { span.faint { (name) } " " } (badge(side.status))
                    } }
                }
            }
            p { (prose(&first.purpose)) " " span.faint { (first.file.display()) ":" (first.line) } }
            div.sides { @for side in sides { div data-tags=(tags(side)) data-id=(side.id) { h3 { (side.id) " " (badge(side.status)) } (case(side)) } } }
        }
    }
}
