//! All that a case is held to, as one list of lines: its trace, and its real build.

use fwdcheck_core::{BuildLine, Job, OffloadModel, Tool};

use crate::Snapshot;
use crate::snapshot::{Entry, LineKind, STEP};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Line {
    pub step: usize,
    pub head: String,
    pub args: Vec<String>,
}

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

impl Line {
    pub fn entry(&self) -> Entry<'_> {
        Entry {
            head: &self.head,
            args: &self.args,
        }
    }

    pub fn is_of_build(&self) -> bool {
        BuildLine::of_head(&self.head).is_some()
    }
}

impl Lines {
    pub fn new(trace: Option<&Snapshot>, build: &[Job]) -> Self {
        let (mut lines, mut steps) = (Vec::new(), 0);
        for Entry { head, args } in trace.into_iter().flat_map(Snapshot::entries) {
            steps += usize::from(head == STEP);
            lines.push(Line {
                step: steps - 1,
                head: head.to_owned(),
                args: args.to_vec(),
            });
        }
        lines.extend(build.iter().map(|job| Line {
            step: job.step,
            head: job.tool.name().to_owned(),
            args: job.args.clone(),
        }));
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
        let lines = Vec::from_iter(
            self.0
                .iter()
                .filter(|it| !it.is_of_build())
                .map(|it| it.entry().to_string()),
        );
        Snapshot::parse(&lines.join("\n"))
            .ok()
            .filter(|_| !lines.is_empty())
    }

    pub fn build(&self) -> Vec<Job> {
        let lines = self.0.iter().filter(|it| it.is_of_build());
        lines
            .map(|it| Job {
                step: it.step,
                ..Job::new(Tool::of_program(&it.head), &it.args)
            })
            .collect()
    }

    pub fn placed<'a>(&'a self) -> Vec<Placed<'a>> {
        let models = Vec::from_iter(
            self.0
                .iter()
                .filter(|it| it.head == STEP)
                .map(|it| OffloadModel::of_step(&it.args)),
        );
        let mut counts = std::collections::HashMap::<&str, usize>::new();
        let place = |line: &'a Line| {
            let Line { step, head, .. } = line;
            let nth = *counts.entry(head).and_modify(|it| *it += 1).or_insert(1);
            let tool = if head == STEP {
                head.clone()
            } else {
                LineKind::of(line.entry()).to_string()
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
