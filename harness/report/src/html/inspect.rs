//! The page of binaries: each file's findings and device code, the worst first.

use std::collections::BTreeSet;

use fwdcheck_core::program::Kernel;
use fwdcheck_diagnose::inspect::{Compared, Coverage, Inspected, Inspection, NotComparable};
use fwdcheck_rules::runs::outcome_in_words;
use fwdcheck_rules::{Finding, Verdict};
use maud::{Markup, html};

use super::{filter_bar, item_list, page, prose, tag};
use crate::device_table::{costs, lines, new_costs, origin};
use crate::text::{clipped, counted};
use crate::{Detail, gpu_table};

const UNFOLDED: usize = 3;
/// A library may have a hundred thousand, and `--format json` lists them all.
const MAX_KERNELS: usize = 500;

fn open_findings(file: &Inspected) -> impl Iterator<Item = &Finding> {
    file.findings.iter().filter(|it| !it.accepted)
}

fn tone(finding: &Finding) -> &'static str {
    if finding.is_error() { "fail" } else { "xfail" }
}

/// One self-contained HTML page.
pub fn inspection_page(inspection: &Inspection) -> String {
    let mut files: Vec<_> = inspection.files.iter().collect();
    files.sort_by_key(|file| {
        open_findings(file)
            .map(|it| u8::from(!it.is_error()))
            .min()
            .unwrap_or(2)
    });
    let rules = files
        .iter()
        .flat_map(|it| open_findings(it))
        .map(|it| (tone(it), it.rule));
    let body = html! {
        (filter_bar("file", "file, device, option or kernel", html! {
            @for (tone, rule) in BTreeSet::from_iter(rules) {
                button class=(tone) type="button" data-filter=(tag("rule", rule)) { (rule) }
            }
        }))
        @for it in &inspection.unreadable { p.problem.fail { (it.id) " is not judged: " (it.error) } }
        (item_list("Files", html! { @for (index, it) in files.iter().enumerate() { (file(it, inspection, index < UNFOLDED)) } }))
    };
    let all = counted(files.len() + inspection.unreadable.len(), "file");
    let faulty = files
        .iter()
        .filter(|file| open_findings(file).any(Finding::is_error))
        .count();
    let title = match faulty + inspection.unreadable.len() {
        0 if inspection.holds() => format!("No error in {all}"),
        0 => "Nothing is judged".to_owned(),
        count => format!("{count} of {all} to look at"),
    };
    page(
        &title,
        "the device code of binaries",
        inspection.holds() && inspection.unreadable.is_empty(),
        body,
    )
}

fn file(file: &Inspected, inspection: &Inspection, is_open: bool) -> Markup {
    let coverage = Coverage::of(&file.binary.images);
    let tags = open_findings(file)
        .map(|it| tag("rule", it.rule))
        .chain([tag("file", &file.id)]);
    let all = BTreeSet::from_iter(file.binary.images.iter().flat_map(|it| &it.kernels));
    html! {
        details.item data-tags=(Vec::from_iter(tags).join(" ")) open[is_open] {
            summary {
                span.name { b { (file.id) } ": " (counted(all.len(), "kernel")) " in " (counted(file.binary.images.len(), "image")) }
                @match open_findings(file).next() {
                    Some(worst) => span class={ "badge " (tone(worst)) } { (worst.rule) },
                    None => span.badge.pass { "no finding" },
                }
            }
            p.faint { (origin(&file.binary)) }
            @for it in open_findings(file) {
                div class={ "problem " (tone(it)) } {
                    span class={ "badge " (tone(it)) } { (it.rule) } " " (prose(&it.message))
                    @if let Some(fix) = &it.fix { div.faint { "Fix: " (prose(fix)) } }
                    (kernels(it.kernels.iter()))
                }
            }
            table.list.plain {
                tr.faint { td { "code" } td { "device" } td { "kernels" } td { "options" } }
                @for line in lines(&coverage, Detail::All) { tr {
                    td { (line.stage_name()) } td { b { (line.devices.join(", ")) } } td { (line.kernels) } td { code { (line.options) } }
                } }
            }
            @for (label, text) in costs(&[file], Detail::Screen) { p { span.faint { (label) } " " (prose(&text)) } }
            table.list.plain {
                @for line in gpu_table::lines(&inspection.runs(file), all.len()) {
                    tr { td { (outcome_in_words(line.outcome)) } td { b { (line.gpus.join(", ")) } } td { (prose(&line.remark)) } }
                }
            }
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
    let mut pairs: Vec<_> = pairs.iter().collect();
    pairs.sort_by_key(|(_, it)| verdict(it));
    let items = html! {
        @for (index, (id, comparison)) in pairs.iter().enumerate() {
            @let (name, tone) = verdict(comparison);
            details.item data-tags=(tag("verdict", name)) open[index < UNFOLDED] {
                summary { span.name { b { (id) } } span class={ "badge " (tone) } { (name) } }
                @match comparison {
                    Ok(it) => {
                        @for it in &it.comparison.changes { div.problem.fail { (prose(&it.message)) (kernels(it.kernels.iter())) } }
                        @for it in new_costs(it) { p.problem.xfail { (prose(&it)) } }
                    },
                    Err(why) => p { (why) },
                }
            }
        }
    };
    let body = html! { (filter_bar("file", "file, device, option or kernel", html! {})) (item_list("Files", items)) };
    let (all, affected) = (
        counted(pairs.len(), "file"),
        pairs
            .iter()
            .filter(|(_, it)| verdict(it).0 != "same")
            .count(),
    );
    let title = match affected {
        0 => format!("No change in {all}"),
        _ => format!("{affected} of {all} to look at"),
    };
    page(&title, subject, affected == 0 && !pairs.is_empty(), body)
}
