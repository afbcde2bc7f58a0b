//! The page of binaries: what each GPU does with them, then each file's findings and device code, the worst first.

use std::collections::{BTreeSet, HashMap};

use fwdcheck_core::program::Kernel;
use fwdcheck_diagnose::inspect::{Compared, Costs, Coverage, Inspected, Inspection, NotComparable};
use fwdcheck_rules::Verdict;
use fwdcheck_runtime::Gpu;
use maud::{Markup, html};

use super::case::gpus_of;
use super::diagnostic::{card, tone};
use super::gpu_grid::{self, FileRuns};
use super::{alias, filter_bar, item_list, page, prose, tag, whole_words};
use crate::device_table::{costs, lines, new_costs, origin};
use crate::diagnostic::{Diagnostic, Level};
use crate::text::{clipped, counted};
use crate::{Answer, Verbosity, comparison_answer, gpu_table};

const UNFOLDED: usize = 3;
/// A library may have a hundred thousand, and `--format json` lists them all.
const MAX_KERNELS: usize = 500;

/// One self-contained HTML page.
pub fn inspection_page(inspection: &Inspection) -> String {
    let mut files = Vec::from_iter(inspection.files.iter().map(|it| (it, inspection.runs(it))));
    files.sort_by_key(|(it, _)| it.open_findings().next().map_or(Level::Note, Level::of));
    let columns = gpu_grid::columns(&files);
    let mut column_of = HashMap::new();
    for (number, column) in columns.iter().enumerate() {
        column_of.extend(column.iter().map(|file| (*file, number)));
    }
    let findings = inspection.files.iter().flat_map(Inspected::open_findings);
    let rules = findings.map(|it| (Level::of(it), it.rule));
    let most = inspection.files.iter().map(bytes).max().unwrap_or_default();
    let body = html! {
        (filter_bar("file", "file, GPU, option or kernel", html! {
            @for (level, rule) in BTreeSet::from_iter(rules) {
                button class=(tone(level)) type="button" data-filter=(tag("rule", rule)) { (rule) }
            }
            // Every file says what every GPU does, so a GPU's name finds those with code for it.
            @for gpu in Gpu::all() { @for word in [gpu.name, gpu.card, gpu.arch] { (alias(word, &tag("gpu", gpu.name))) } }
        }))
        @for it in &inspection.unreadable { p.problem.fail { (it.id) " is not judged: " (it.error) } }
        div.overview.with-grid {
            section { (gpu_grid::grid(inspection, &files, &columns)) }
            @if let Some((file, worst)) = files.first().and_then(|(it, _)| Some((it, it.open_findings().next()?))) {
                section { h2 { "The worst finding, in " (file.id) } (card(&worst.into(), html! {})) }
            }
        }
        (item_list("Files", html! {
            @for (index, it) in files.iter().enumerate() { (file(it, column_of.get(&index), most, index < UNFOLDED)) }
        }))
    };
    let answer = Answer::of_inspection(inspection);
    page(&answer, "the device code of binaries", body)
}

fn bytes(file: &Inspected) -> u64 {
    let costs = Costs::of(&file.binary.images);
    costs.by_gpu.values().map(|it| it.bytes).sum()
}

fn file(
    (file, runs): &FileRuns<'_>,
    column: Option<&usize>,
    most_bytes: u64,
    is_open: bool,
) -> Markup {
    let coverage = Coverage::of(&file.binary.images);
    let builds = file.binary.images.iter().flat_map(|it| &it.builds);
    let mut tags =
        BTreeSet::from_iter(builds.filter_map(|it| Some(tag("gpu", Gpu::built_as(it.ip?)?.name))));
    tags.extend(file.open_findings().map(|it| tag("rule", it.rule)));
    tags.extend(column.map(|it| tag("column", it)));
    tags.insert(tag("file", &file.id));
    let all = BTreeSet::from_iter(file.binary.images.iter().flat_map(|it| &it.kernels));
    let worst = file.open_findings().next().map(Diagnostic::from);
    html! {
        details.item data-tags=(Vec::from_iter(tags).join(" ")) data-name=(file.name) open[is_open] {
            summary {
                span.name {
                    b { (file.id) } ": " (counted(all.len(), "kernel")) " in " (counted(file.binary.images.len(), "image"))
                    " " (gpu_grid::bar(bytes(file), most_bytes))
                    @if let Some(it) = &worst { span.worst { (prose(&it.message)) } }
                }
                @match &worst {
                    Some(it) => span class={ "badge " (tone(it.level)) } { (it.kind) },
                    None => span.badge.pass { "no finding" },
                }
            }
            @for it in file.open_findings() { (card(&it.into(), kernels(it.kernels.iter()))) }
            (gpu_grid::outcomes(&gpu_table::lines(runs, all.len())))
            p.faint { (origin(&file.binary)) }
            @for line in lines(&coverage, Verbosity::All) {
                p { span.badge { (line.stage_name()) } " " b { (line.devices.join(", ")) } ": " (counted(line.kernels, "kernel")) " " code { (whole_words(&line.options)) } }
            }
            @for (label, text) in costs(&[file], Verbosity::All) { p { span.faint { (label) } " " (prose(&text)) } }
            (kernels(all.into_iter()))
        }
    }
}

fn kernels<'a>(all: impl ExactSizeIterator<Item = &'a Kernel>) -> Markup {
    let count = all.len();
    html! {
        @if count > 0 { details {
            summary { (counted(count, "kernel")) @if count > MAX_KERNELS { ", of which the first " (MAX_KERNELS) } }
            ul { @for kernel in all.take(MAX_KERNELS) { li { code { (clipped(&kernel.to_string(), 300)) } } } }
        } }
    }
}

/// The page of two builds' binaries, as [`Inspection::against`] pairs them.
pub fn comparison_page(
    subject: &str,
    pairs: &[(String, Result<Compared, NotComparable>)],
) -> String {
    let verdict = |comparison: &Result<Compared, _>| match comparison {
        Ok(it) if it.comparison.verdict == Verdict::Same => ("same", "pass"),
        Ok(_) => ("changed", "fail"),
        Err(_) => ("not judged", "xfail"),
    };
    let mut sorted = Vec::from_iter(pairs);
    sorted.sort_by_key(|(_, it)| verdict(it));
    let items = html! {
        @for (index, (id, comparison)) in sorted.iter().enumerate() {
            @let (name, tone) = verdict(comparison);
            details.item data-tags=(tag("verdict", name)) open[index < UNFOLDED] {
                summary { span.name { b { (id) } } span class={ "badge " (tone) } { (name) } }
                @match comparison {
                    Ok(it) => {
                        @for it in &it.comparison.changes { div.problem.fail { (prose(&it.message)) (gpus_of(it)) (kernels(it.kernels.iter())) } }
                        @for it in new_costs(it) { p.problem.xfail { (prose(&it)) } }
                    },
                    Err(why) => p { (why) },
                }
            }
        }
    };
    let body = html! { (filter_bar("file", "file, device, option or kernel", html! {})) (item_list("Files", items)) };
    page(&comparison_answer(pairs), subject, body)
}
