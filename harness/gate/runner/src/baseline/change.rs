//! An accepted change of command lines, which is one line of a baseline however many cases have it.
//!
//! Each change looks at a case's lines as they were before any other. So their order means nothing, and
//! git can merge two baselines that accept different ones.

use std::collections::BTreeSet;
use std::ops::Range;

use fwdcheck_core::OffloadModel;
use fwdcheck_core::diff::{self, Run};
use serde::{Deserialize, Serialize};

use super::lines::{Lines, Placed};
use crate::{Line, Snapshot};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Change {
    #[serde(flatten)]
    pub subject: Subject,
    #[serde(flatten)]
    pub action: Action,
    #[serde(flatten)]
    pub condition: Condition,
    /// Only these; or if there are none, all cases.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub cases: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub except: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Subject {
    /// Its jobs, in traces and in real builds.
    Tool(String),
    /// The lines that start with this very word.
    Line(String),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Action {
    /// Wherever the compiler puts them.
    Gains {
        gains: Vec<String>,
    },
    Loses {
        loses: Vec<String>,
    },
    Replace(Replacement),
    /// These lines follow.
    Then {
        then: Vec<String>,
    },
    Gone {
        gone: bool,
    },
}

/// The first run of the arguments `from` becomes `to`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Replacement {
    pub from: Vec<String>,
    pub to: Vec<String>,
}

/// Which of the subject's lines.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Condition {
    /// Those that have this argument.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub with: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offload_model: Option<OffloadModel>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nth: Option<usize>,
}

impl Condition {
    pub fn holds(&self, it: &Placed) -> bool {
        let has = |arg| it.line.args.contains(arg);
        self.nth.is_none_or(|nth| nth == it.nth)
            && self.offload_model.is_none_or(|model| model == it.model)
            && self.with.as_ref().is_none_or(has)
    }
}

impl Subject {
    pub fn is(&self, it: &Placed) -> bool {
        match self {
            Self::Tool(tool) => *tool == it.tool,
            Self::Line(head) => *head == it.line.head,
        }
    }
}

impl Action {
    /// Whether it would change a line that has `args`.
    pub fn bites(&self, args: &[String]) -> bool {
        match self {
            Self::Gains { gains } => find(args, gains).is_none(),
            Self::Loses { loses: run } | Self::Replace(Replacement { from: run, .. }) => {
                find(args, run).is_some()
            }
            Self::Then { .. } => true,
            Self::Gone { gone } => *gone,
        }
    }
}

impl Change {
    /// Takes `id` out of the cases that it names, and says whether that was the last.
    pub fn drop_case(&mut self, id: &str) -> bool {
        self.cases.remove(id) && self.cases.is_empty()
    }

    pub fn is_for(&self, id: &str) -> bool {
        (self.cases.is_empty() || self.cases.contains(id)) && !self.except.contains(id)
    }
}

/// `base` after `changes`. `actual` tells where gained arguments go.
pub fn apply(base: &Lines, changes: &[&Change], actual: &Lines) -> Lines {
    let mut lines = Vec::new();
    for placed in base.placed() {
        let Line { step, head, args } = placed.line;
        let (mut splices, mut gained, mut following, mut is_kept) =
            (Vec::new(), Vec::new(), Vec::new(), true);
        for change in changes.iter().filter(|it| {
            it.subject.is(&placed) && it.condition.holds(&placed) && it.action.bites(args)
        }) {
            match &change.action {
                Action::Gains { gains } => gained.push(&gains[..]),
                Action::Loses { loses } => splices.extend(splice(args, loses, &[])),
                Action::Replace(it) => splices.extend(splice(args, &it.from, &it.to)),
                Action::Then { then } => {
                    following.extend(then.iter().filter_map(|text| parsed(*step, text)))
                }
                Action::Gone { .. } => is_kept = false,
            }
        }
        if is_kept {
            let (step, head) = (*step, head.clone());
            let is_alike = |it: &&Line| it.step == step && it.head == head;
            let others = actual.0.iter().filter(is_alike);
            let args = with_gains(spliced(args, splices), &gained, others);
            lines.push(Line { step, head, args });
        }
        lines.append(&mut following);
    }
    Lines::ordered(lines)
}

fn parsed(step: usize, text: &str) -> Option<Line> {
    let snapshot = Snapshot::parse(&format!("$\n{text}")).ok()?;
    Some(Line {
        step,
        ..snapshot.lines().into_iter().nth(1)?
    })
}

/// Each of `gained` goes where the most alike of `others` has it, or else last.
fn with_gains<'a, 'g>(
    mut args: Vec<String>,
    gained: &[&'g [String]],
    others: impl Iterator<Item = &'a Line>,
) -> Vec<String> {
    if gained.is_empty() {
        return args;
    }
    let distance = |other: &&Line| -> usize {
        let changed = changed_runs(&args, &other.args);
        changed.map(|it| 4 * it.old.len() + it.new.len()).sum()
    };
    let has_all = |other: &&Line| gained.iter().all(|run| find(&other.args, run).is_some());
    let Some(other) = others.filter(has_all).min_by_key(distance) else {
        args.extend(gained.concat());
        return args;
    };
    let placed = |run: &&'g [String]| Some((find(&other.args, run)?, *run));
    for (at, run) in BTreeSet::from_iter(gained.iter().filter_map(placed)) {
        let place = if args.starts_with(&other.args[..at]) {
            at
        } else {
            let mut runs = diff::runs(&other.args[..at], &args).into_iter();
            runs.rfind(|it| it.is_equal).map_or(0, |it| it.new.end)
        };
        args.splice(place..place, run.iter().cloned());
    }
    args
}

/// The part of `args` that changes, without what `from` and `to` start with, and what takes its place.
fn splice<'a>(
    args: &[String],
    from: &[String],
    to: &'a [String],
) -> Option<(Range<usize>, &'a [String])> {
    let start = find(args, from)?;
    let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
    Some((start + shared..start + from.len(), &to[shared..]))
}

/// Of two that overlap, the first is made.
fn spliced(args: &[String], mut splices: Vec<(Range<usize>, &[String])>) -> Vec<String> {
    splices.sort_by_key(|(range, to)| (range.start, range.end, *to));
    splices.dedup();
    let (mut result, mut done) = (Vec::with_capacity(args.len()), 0);
    for (range, to) in splices {
        if range.start >= done {
            result.extend(args[done..range.start].iter().chain(to).cloned());
            done = range.end;
        }
    }
    result.extend_from_slice(&args[done..]);
    result
}

/// A replacement that fits nowhere does nothing.
pub fn replaced(args: &[String], replacements: &[Replacement]) -> Vec<String> {
    let splices = replacements.iter().map(|it| splice(args, &it.from, &it.to));
    spliced(args, splices.flatten().collect())
}

/// Each with as many arguments before it as it takes to find its place.
pub fn replacements(old: &[String], new: &[String]) -> Vec<Replacement> {
    let replacement = |it: Run| anchored(old, it.old, &new[it.new]);
    changed_runs(old, new).map(replacement).collect()
}

pub fn changed_runs(old: &[String], new: &[String]) -> impl Iterator<Item = Run> {
    diff::runs(old, new).into_iter().filter(|it| !it.is_equal)
}

pub fn anchored(old: &[String], removed: Range<usize>, added: &[String]) -> Replacement {
    let is_found = |start: &usize| find(old, &old[*start..removed.end]) == Some(*start);
    let start = (0..=removed.start).rev().find(is_found).unwrap_or(0);
    Replacement {
        from: old[start..removed.end].to_vec(),
        to: [&old[start..removed.start], added].concat(),
    }
}

pub fn find(args: &[String], run: &[String]) -> Option<usize> {
    (0..=args.len()).find(|start| args[*start..].starts_with(run))
}
