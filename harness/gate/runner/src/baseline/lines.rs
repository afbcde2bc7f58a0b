//! All that a case is held to, as one list of lines: its trace, and its real build.

use fwdcheck_core::{Job, OffloadModel};

use crate::Snapshot;
use crate::line::{Line, LineKind, STEP};

/// A line, with what a change can tell it by.
pub struct Placed<'a> {
    pub line: &'a Line,
    /// The same for a tool's job in the trace and in the build.
    pub tool: String,
    /// Among the lines with its head, from 1.
    pub nth: usize,
    pub model: OffloadModel,
}

/// Those of the trace in order, then those of the build, sorted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lines(pub Vec<Line>);

impl Lines {
    pub fn new(trace: Option<&Snapshot>, build: &[Job]) -> Self {
        let mut lines = trace.map(Snapshot::lines).unwrap_or_default();
        lines.extend(build.iter().map(Line::of_job));
        Self::ordered(lines)
    }

    pub fn ordered(mut lines: Vec<Line>) -> Self {
        let mut build: Vec<_> = lines.extract_if(.., |it| it.is_of_build()).collect();
        build.sort_unstable();
        build.dedup();
        lines.append(&mut build);
        Self(lines)
    }

    pub fn trace(&self) -> Option<Snapshot> {
        let lines = self.0.iter().filter(|it| !it.is_of_build());
        (lines.clone().next()?.head == STEP).then(|| Snapshot::of_lines(lines.cloned()))
    }

    pub fn build(&self) -> Vec<Job> {
        let lines = self.0.iter().filter(|it| it.is_of_build());
        lines.cloned().map(Line::into_job).collect()
    }

    pub fn placed<'a>(&'a self) -> Vec<Placed<'a>> {
        let steps = self.0.iter().filter(|it| it.head == STEP);
        let models = Vec::from_iter(steps.map(|it| OffloadModel::of_step(&it.args)));
        let mut counts = std::collections::HashMap::<&str, usize>::new();
        let place = |line: &'a Line| {
            let Line { step, head, .. } = line;
            let nth = *counts.entry(head).and_modify(|it| *it += 1).or_insert(1);
            let tool = match head.as_str() {
                STEP => head.clone(),
                _ => LineKind::of(line).to_string(),
            };
            Placed {
                line,
                tool,
                nth,
                model: models.get(*step).copied().unwrap_or(OffloadModel::Old),
            }
        };
        self.0.iter().map(place).collect()
    }
}
