//! What GPUs do with a program, in as few lines as say it all.

use std::collections::HashSet;
use std::io::{self, Write};

use fwdcheck_rules::kernels_in_words;
use fwdcheck_rules::runs::{Run, outcome_in_words};
use fwdcheck_runtime::Outcome;

use crate::terminal::{DIM, ERROR, GOOD, WARNING, write_folded};
use crate::text::{grouped, printable};

/// Past this many GPUs in all, each goes by the name on the box alone.
const FEW: usize = 8;

/// GPUs that do the same with as many kernels, for one reason.
pub struct Line {
    pub outcome: Outcome,
    pub gpus: Vec<String>,
    /// Which kernels, unless all; and why.
    pub remark: String,
}

/// `runs` may be of several files, which have `total` kernels together.
pub fn lines<'a>(runs: impl IntoIterator<Item = &'a Run>, total: usize) -> Vec<Line> {
    let by_gpu = grouped(runs, |it| (&it.gpu, it.outcome));
    let is_few = HashSet::<_>::from_iter(by_gpu.iter().map(|it| &it[0].gpu)).len() <= FEW;
    let summed = by_gpu.iter().filter_map(|runs| {
        let largest = *runs.iter().max_by_key(|it| it.kernels.len())?;
        let count: usize = runs.iter().map(|it| it.kernels.len()).sum();
        Some((largest, count))
    });
    let mut alike = grouped(summed, |(run, count)| (run.outcome, *count, &run.why));
    alike.sort_by_key(|it| it[0].0.outcome);
    let line = |alike: Vec<(&Run, usize)>| {
        let (first, count) = alike[0];
        let which = match count {
            _ if count == 0 || count == total => None,
            _ if count == first.kernels.len() => {
                Some(format!("for {}", kernels_in_words(&*first.kernels)))
            }
            _ => Some(format!("for {count} of {total} kernels")),
        };
        let name = |(run, _): &(&Run, usize)| {
            if is_few || run.card.is_empty() {
                run.title.clone()
            } else {
                run.card.to_owned()
            }
        };
        Line {
            outcome: first.outcome,
            gpus: alike.iter().map(name).collect(),
            remark: Vec::from_iter(which.into_iter().chain(first.why.clone())).join(": "),
        }
    };
    alike.into_iter().map(line).collect()
}

pub fn write(out: &mut impl Write, lines: &[Line]) -> io::Result<()> {
    const INDENT: usize = 18;
    for line in lines {
        let style = match line.outcome {
            Outcome::Ready => GOOD,
            Outcome::Fails => ERROR,
            Outcome::Compiles | Outcome::NotJudged => WARNING,
        };
        let outcome = outcome_in_words(line.outcome);
        write!(out, "  {style}{outcome:15}{style:#} ")?;
        write_folded(out, [INDENT; 2], &printable(&line.gpus.join(", ")), None)?;
        if !line.remark.is_empty() {
            write!(out, "{:INDENT$}{DIM}", "")?;
            write_folded(out, [INDENT; 2], &printable(&line.remark), None)?;
            write!(out, "{DIM:#}")?;
        }
    }
    Ok(())
}
