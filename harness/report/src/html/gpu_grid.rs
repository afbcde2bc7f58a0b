//! The picture of GPUs against files.

use fwdcheck_diagnose::inspect::{Costs, Inspected, Inspection, Receiver};
use fwdcheck_rules::runs::{Run, outcome_in_words};
use fwdcheck_runtime::{Gpu, Outcome};
use maud::{Markup, html};

use super::{prose, tag};
use crate::gpu_table::{self, Line};
use crate::text::{counted, grouped, size};

/// Past this many files, those that fare alike share a column.
const MAX_SINGLE_FILES: usize = 12;

/// A file, with what each GPU does with it.
pub type FileRuns<'a> = (&'a Inspected, Vec<Run>);

/// A class and a sign, as colour alone must not tell outcomes apart.
fn look(outcome: Outcome) -> (&'static str, &'static str) {
    match outcome {
        Outcome::Ready => ("pass", "✓"),
        Outcome::Compiles => ("xfail", "◔"),
        Outcome::NotJudged => ("unsupported", "?"),
        Outcome::Fails => ("fail", "✕"),
    }
}

fn badge(outcome: Outcome) -> Markup {
    let (class, sign) = look(outcome);
    html! { span class={ "badge " (class) } { (sign) " " (outcome_in_words(outcome)) } }
}

/// Each GPU's rows, the worst last.
fn by_gpu(runs: &[Run]) -> impl Iterator<Item = &[Run]> {
    runs.chunk_by(|a, b| a.gpu == b.gpu)
}

fn worst(runs: &[Run]) -> Outcome {
    runs.last().map_or(Outcome::NotJudged, |it| it.outcome)
}

/// The files of each column, as indices.
pub fn columns(files: &[FileRuns<'_>]) -> Vec<Vec<usize>> {
    let with_kernels = (0..files.len()).filter(|at| files[*at].0.has_kernels());
    grouped(with_kernels, |at| {
        let single = (files.len() <= MAX_SINGLE_FILES).then_some(*at);
        (single, Vec::from_iter(by_gpu(&files[*at].1).map(worst)))
    })
}

pub fn grid(inspection: &Inspection, files: &[FileRuns<'_>], columns: &[Vec<usize>]) -> Markup {
    let Some(first) = columns.first() else {
        return html! {};
    };
    let costs = Costs::of(inspection.files.iter().flat_map(|it| &it.binary.images));
    let bytes = |run: &Run| -> u64 {
        let is_own = |receiver: &Receiver| matches!(receiver, Receiver::Gpu(ip) if Gpu::built_as(*ip).is_some_and(|it| it.card == run.card));
        let own = costs.by_gpu.iter().filter(|(it, _)| is_own(it));
        own.map(|(_, it)| it.bytes).sum()
    };
    let gpus = Vec::from_iter(by_gpu(&files[first[0]].1).map(|it| &it[0]));
    let cell = |column: &[usize], gpu: usize| {
        let of_file = |at: &usize| by_gpu(&files[*at].1).nth(gpu);
        Vec::from_iter(column.iter().filter_map(of_file))
    };
    let mut rows = Vec::from_iter(0..gpus.len());
    rows.sort_by_cached_key(|gpu| {
        let outcome = |column: &Vec<_>| worst(cell(&column[..1], *gpu)[0]) as usize;
        let badness: usize = columns.iter().map(outcome).sum();
        (badness, std::cmp::Reverse(bytes(gpus[*gpu])))
    });
    let name = |column: &[usize]| match column {
        [only] => files[*only].0.name.clone(),
        _ => counted(column.len(), "file"),
    };
    let most = gpus.iter().map(|it| bytes(it)).max().unwrap_or_default();
    html! {
        p.faint {
            @for outcome in [Outcome::Ready, Outcome::Compiles, Outcome::Fails, Outcome::NotJudged] {
                (badge(outcome)) " "
            }
            "with GPU driver " (gpus[0].driver)
        }
        div.scroll { table #grid.upright[columns.len() > 2] {
            thead { tr { th { "GPU" } @for column in columns { th scope="col" { span { (name(column)) } } } th { "AOT code" } } }
            tbody { @for gpu in &rows { tr {
                th scope="row" { (gpus[*gpu].title) }
                @for (number, column) in columns.iter().enumerate() {
                    @let (runs, id) = (cell(column, *gpu), format!("why-{number}-{gpu}"));
                    @let outcome = worst(runs[0]);
                    @let place = format!("{}, {}", gpus[*gpu].title, name(column));
                    td {
                        button class=(look(outcome).0) type="button" popovertarget=(id) aria-label={ (place) ": " (outcome_in_words(outcome)) } { (look(outcome).1) }
                        div id=(id) popover {
                            h3 { (place) }
                            @for line in gpu_table::lines(runs.iter().copied().flatten(), runs.iter().copied().flatten().map(|it| it.kernels.len()).sum()) {
                                p { b { (outcome_in_words(line.outcome)) } " " (prose(if line.remark.is_empty() { "as it has AOT code of its own" } else { &line.remark })) }
                            }
                            button type="button" data-filter=(tag("column", number)) { "Show " (name(column)) }
                        }
                    }
                }
                td { (bar(bytes(gpus[*gpu]), most)) }
            } } }
        } }
    }
}

pub fn bar(bytes: u64, most: u64) -> Markup {
    html! { @if bytes > 0 { span.size { meter max=(most) value=(bytes) {} " " (size(bytes)) } } }
}

pub fn outcomes(lines: &[Line]) -> Markup {
    html! {
        @for line in lines {
            p {
                (badge(line.outcome)) " " b { (line.gpus.join(", ")) } " " (prose(&line.remark))
            }
        }
    }
}
