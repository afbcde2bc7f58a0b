//! How a case's command lines differ from those of a snapshot or a model.
//!
//! An edit names a line by its first word and an argument by its text, never by a position in the
//! whole. So one edit serves many cases, and outlasts lines and arguments that a trace gains.

use std::ops::Range;

use fwdcheck_core::diff;
use serde::{Deserialize, Serialize};

use crate::{Entry, Snapshot};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Edit {
    /// The first word of the lines that it changes: a tool's name, `warning` or `$`.
    line: String,
    /// Only this one of those lines, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    nth: Option<usize>,
    #[serde(flatten)]
    action: Action,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
enum Action {
    Replace(Replacement),
    /// These lines follow.
    Append {
        then: Vec<String>,
    },
    Remove {
        gone: bool,
    },
}

/// The first run of the arguments `from` becomes `to`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Replacement {
    pub from: Vec<String>,
    pub to: Vec<String>,
}

/// A replacement that fits nowhere does nothing.
pub fn replaced(args: &[String], replacements: &[Replacement]) -> Vec<String> {
    let mut args = args.to_vec();
    for Replacement { from, to } in replacements {
        if let Some(start) = find(&args, from) {
            args.splice(start..start + from.len(), to.iter().cloned());
        }
    }
    args
}

impl Edit {
    /// A name that follows from the content, so that it is the same in every run.
    pub fn id(&self) -> String {
        let json = serde_json::to_vec(self).expect("an edit is plain data");
        format!("{:.8}", blake3::hash(&json).to_hex())
    }
}

/// `base` after `edits`. An edit that fits nowhere does nothing.
pub fn apply(base: &Snapshot, edits: &[Edit]) -> Option<Snapshot> {
    let entries: Vec<_> = base.entries().collect();
    let mut lines = Vec::new();
    for (index, Entry { head, args }) in entries.iter().enumerate() {
        let nth = nth(&entries, index);
        let (mut args, mut is_kept, mut following) = (args.to_vec(), true, Vec::new());
        let fits = |edit: &&Edit| edit.line == *head && edit.nth.is_none_or(|it| it == nth);
        for edit in edits.iter().filter(fits) {
            match &edit.action {
                Action::Replace(it) => args = replaced(&args, std::slice::from_ref(it)),
                Action::Append { then } => following.extend_from_slice(then),
                Action::Remove { gone } => is_kept &= !gone,
            }
        }
        lines.extend(is_kept.then(|| Entry { head, args: &args }.to_string()));
        lines.append(&mut following);
    }
    Snapshot::parse(&lines.join("\n")).ok()
}

/// Edits that turn `base` into exactly `actual`, if there are any.
pub fn between(base: &Snapshot, actual: &Snapshot) -> Option<Vec<Edit>> {
    let text = actual.to_text();
    let is_exact = |edits: &[Edit]| apply(base, edits).is_some_and(|it| it.to_text() == text);
    let mut edits = placed_edits(base, actual)?;
    if !is_exact(&edits) {
        return None;
    }
    // Without its `nth`, an edit is more likely to be another case's too.
    let mut index = 0;
    while let Some(edit) = edits.get(index) {
        let mut wider = edits.clone();
        wider.retain(|it| it == edit || (&it.line, &it.action) != (&edit.line, &edit.action));
        if let Some(widened) = wider.iter_mut().find(|it| *it == edit) {
            widened.nth = None;
        }
        if is_exact(&wider) {
            edits = wider;
        }
        index += 1;
    }
    Some(edits)
}

fn placed_edits(base: &Snapshot, actual: &Snapshot) -> Option<Vec<Edit>> {
    let (old, new): (Vec<_>, Vec<_>) = (base.entries().collect(), actual.entries().collect());
    let edit = |index: usize, action| Edit {
        line: old[index].head.to_owned(),
        nth: Some(nth(&old, index)),
        action,
    };
    let slots = diff::align(&old, &new, |it| it.head).into_iter();
    let pairs: Vec<_> = slots.filter_map(|(old, new)| old.zip(new)).collect();
    let mut edits = Vec::new();
    for &(i, j) in &pairs {
        let replacements = replacements(old[i].args, new[j].args);
        edits.extend(
            replacements
                .into_iter()
                .map(|it| edit(i, Action::Replace(it))),
        );
    }
    for (removed, added) in gaps(&pairs, old.len(), new.len()) {
        if !added.is_empty() {
            let then = new[added].iter().map(ToString::to_string).collect();
            edits.push(edit(removed.start.checked_sub(1)?, Action::Append { then }));
        }
        edits.extend(removed.map(|index| edit(index, Action::Remove { gone: true })));
    }
    Some(edits)
}

/// From the last to the first, so that none disturbs the arguments by which the next is found.
pub fn replacements(old: &[String], new: &[String]) -> Vec<Replacement> {
    let replace = |(removed, added): (Range<usize>, Range<usize>)| {
        let is_found = |start: &usize| find(old, &old[*start..removed.end]) == Some(*start);
        let start = (0..=removed.start).rev().find(is_found).unwrap_or(0);
        Replacement {
            from: old[start..removed.end].to_vec(),
            to: [&old[start..removed.start], &new[added]].concat(),
        }
    };
    let changed = diff::runs(old, new).into_iter().filter(|it| !it.is_equal);
    changed.rev().map(|it| replace((it.old, it.new))).collect()
}

fn nth(entries: &[Entry<'_>], index: usize) -> usize {
    let is_alike = |entry: &&Entry<'_>| entry.head == entries[index].head;
    entries[..=index].iter().filter(is_alike).count()
}

fn find(args: &[String], run: &[String]) -> Option<usize> {
    (0..=args.len()).find(|start| args[*start..].starts_with(run))
}

/// What stands between the pairs, on the old side and on the new.
fn gaps(pairs: &[(usize, usize)], old: usize, new: usize) -> Vec<(Range<usize>, Range<usize>)> {
    let starts = [(0, 0)]
        .into_iter()
        .chain(pairs.iter().map(|(i, j)| (i + 1, j + 1)));
    let ends = pairs.iter().copied().chain([(old, new)]);
    let gaps = starts
        .zip(ends)
        .map(|(start, end)| (start.0..end.0, start.1..end.1));
    gaps.filter(|(removed, added)| !removed.is_empty() || !added.is_empty())
        .collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn snapshot(jobs: &str) -> Snapshot {
        Snapshot::parse(&format!("$ \"a.cpp\"\n{jobs}")).unwrap()
    }

    fn any_snapshot() -> impl Strategy<Value = Snapshot> {
        "((ocloc|cc1|packager)( \"[abc]\"){0,5}\n){0,5}".prop_map(|jobs| snapshot(&jobs))
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn edits_turn_any_snapshot_into_any_other(base in any_snapshot(), actual in any_snapshot()) {
            let json = serde_json::to_string(&between(&base, &actual).unwrap()).unwrap();
            let edits: Vec<Edit> = serde_json::from_str(&json).unwrap();
            prop_assert_eq!(apply(&base, &edits), Some(actual));
        }
    }

    #[test]
    fn one_edit_serves_every_line_and_outlasts_new_ones() {
        let base = snapshot("ocloc \"x\" \"-a\"\nocloc \"y\" \"-a\"");
        let actual = snapshot("ocloc \"x\" \"-b\"\nocloc \"y\" \"-b\"");
        let edits = between(&base, &actual).unwrap();
        let json = r#"[{"line":"ocloc","from":["-a"],"to":["-b"]}]"#;
        assert_eq!(serde_json::to_string(&edits).unwrap(), json);
        assert_eq!(
            apply(&snapshot("other \"-a\"\nocloc \"-new\" \"-a\""), &edits),
            Some(snapshot("other \"-a\"\nocloc \"-new\" \"-b\""))
        );
    }
}
