//! The fewest and widest changes that turn each case's lines into those that are wanted.

use std::collections::{BTreeMap, BTreeSet};

use fwdcheck_core::diff::{self, Pairing};

use super::change::{
    Action, Change, Condition, Replacement, Subject, anchored, changed_runs, find,
};
use super::lines::{Lines, Placed};
use crate::Line;
use crate::line::STEP;

/// A change in fewer cases than this names them, as any condition would only fit by chance.
const MANY: usize = 4;

pub struct Observation<'a> {
    pub id: &'a str,
    pub base: Lines,
    pub wanted: Lines,
}

/// One line of one case.
struct Spot<'a> {
    id: &'a str,
    placed: Placed<'a>,
}

/// Without `may_generalise`, each change names its cases.
pub fn changes(observations: &[Observation], may_generalise: bool) -> Vec<Change> {
    let (mut spots, mut affected) = (Vec::new(), BTreeMap::<_, BTreeSet<usize>>::new());
    for Observation { id, base, wanted } in observations {
        let first = spots.len();
        spots.extend(base.placed().into_iter().map(|placed| Spot { id, placed }));
        if base == wanted {
            continue;
        }
        for (index, action) in differences(&base.0, &wanted.0) {
            let Placed { line, tool, .. } = &spots[first + index].placed;
            let subject = match action {
                Action::Then { .. } | Action::Gone { .. } => Subject::Line(line.head.clone()),
                _ => Subject::Tool(tool.clone()),
            };
            let indices = affected.entry((subject, action)).or_default();
            indices.insert(first + index);
        }
    }
    let mut changes = Vec::new();
    for ((subject, action), indices) in affected {
        let (mut due, mut spared) = (Vec::new(), Vec::new());
        for (index, spot) in spots.iter().enumerate() {
            if indices.contains(&index) {
                due.push(spot);
            } else if subject.is(&spot.placed) && action.bites(&spot.placed.line.args) {
                spared.push(spot);
            }
        }
        let mut general = Vec::new();
        while may_generalise && let Some(condition) = widest(&due, &spared, observations.len()) {
            due.retain(|it| !condition.holds(&it.placed));
            general.push(((subject.clone(), condition), BTreeSet::new()));
        }
        // Among the cases that are left, one condition may still tell the lines apart.
        let left = BTreeSet::from_iter(due.iter().map(|it| it.id));
        spared.retain(|it| left.contains(it.id));
        let shared = sound_conditions(&due, &spared)
            .into_iter()
            .find(|it| due.iter().all(|spot| it.holds(&spot.placed)));
        let mut named = BTreeMap::<_, BTreeSet<_>>::new();
        for Spot { id, placed } in due {
            let by_number = Condition {
                nth: Some(placed.nth),
                ..Condition::default()
            };
            let key = match &shared {
                Some(shared) => (subject.clone(), shared.clone()),
                None => (Subject::Line(placed.line.head.clone()), by_number),
            };
            named.entry(key).or_default().insert((*id).to_owned());
        }
        for ((subject, condition), cases) in general.into_iter().chain(named) {
            changes.push(Change {
                subject,
                action: action.clone(),
                condition,
                cases,
                except: BTreeSet::new(),
            });
        }
    }
    changes
}

/// Those that hold for the first of `due` and for none of `spared`, the simplest first.
fn sound_conditions(due: &[&Spot], spared: &[&Spot]) -> Vec<Condition> {
    let Some(Spot { placed: first, .. }) = due.first() else {
        return Vec::new();
    };
    let mut conditions = Vec::new();
    for with in [None].into_iter().chain(first.line.args.iter().map(Some)) {
        conditions.extend([None, Some(first.model)].map(|offload_model| Condition {
            with: with.cloned(),
            offload_model,
            nth: None,
        }));
    }
    conditions.retain(|it| !spared.iter().any(|spot| it.holds(&spot.placed)));
    conditions
}

/// The condition that holds for most of `due` and for none of `spared`, if it serves many of the `total` cases.
fn widest(due: &[&Spot], spared: &[&Spot], total: usize) -> Option<Condition> {
    let served = |condition: &Condition| {
        let spots = due.iter().filter(|it| condition.holds(&it.placed));
        Vec::from_iter(spots.map(|it| it.id))
    };
    let sound = sound_conditions(due, spared).into_iter();
    let best = sound.min_by_key(|it| std::cmp::Reverse(served(it).len()))?;
    (BTreeSet::from_iter(served(&best)).len() >= MANY.min(total)).then_some(best)
}

/// What happens to each line of `old`, by its index.
fn differences(old: &[Line], new: &[Line]) -> Vec<(usize, Action)> {
    let traced = |lines: &[Line]| lines.partition_point(|it| !it.is_of_build());
    let (old_end, new_end) = (traced(old), traced(new));
    let mut slots = diff::align(&old[..old_end], &new[..new_end], |it| &it.head);
    let likeness = |a: &Line, b: &Line| {
        ((a.step, &a.head) == (b.step, &b.head)).then(|| {
            1000 + 2 * a.args.iter().filter(|it| b.args.contains(it)).count()
                - b.args.len().min(1000)
        })
    };
    let built = Pairing::new(&old[old_end..], &new[new_end..], likeness).slots(false);
    for (i, j) in built {
        slots.push((i.map(|it| old_end + it), j.map(|it| new_end + it)));
    }

    let (mut found, mut following, mut latest) =
        (Vec::new(), BTreeMap::<usize, Vec<String>>::new(), 0);
    for slot in slots {
        match slot {
            (Some(i), Some(j)) => {
                let actions = of_arguments(&old[i].args, &new[j].args);
                found.extend(actions.into_iter().map(|it| (i, it)));
            }
            (Some(i), None) => found.push((i, Action::Gone { gone: true })),
            (None, Some(j)) => {
                // A build's lines are sorted, so a new one follows its step.
                let of_step = || {
                    old.iter()
                        .position(|it| it.head == STEP && it.step == new[j].step)
                };
                let after = if j < new_end { Some(latest) } else { of_step() };
                if let Some(after) = after {
                    following.entry(after).or_default().push(new[j].to_string());
                }
            }
            (None, None) => {}
        }
        latest = slot.0.unwrap_or(latest);
    }
    for (index, then) in following {
        found.push((index, Action::Then { then }));
    }
    found
}

/// An option with the values after it. Two options that come or go side by side may be two changes.
fn options(args: &[String]) -> Vec<&[String]> {
    args.chunk_by(|first, next| {
        first.starts_with('-') && !first.contains('=') && !next.starts_with(['-', '<'])
    })
    .collect()
}

fn of_arguments(old: &[String], new: &[String]) -> Vec<Action> {
    let mut actions = Vec::new();
    for run in changed_runs(old, new) {
        let (removed, added) = (&old[run.old.clone()], &new[run.new]);
        let is_once = |args: &[String], part: &[String]| {
            find(args, part).is_some_and(|at| find(&args[at + 1..], part).is_none())
        };
        let (lost, gained) = (options(removed), options(added));
        let is_new = |it: &&[String]| find(old, it).is_none() && is_once(new, it);
        if !lost.iter().all(|it| is_once(old, it)) || !gained.iter().all(is_new) {
            actions.push(Action::Replace(anchored(old, run.old, added)));
        } else if lost.len() == gained.len() {
            for (from, to) in lost.iter().zip(gained) {
                let (from, to) = (from.to_vec(), to.to_vec());
                actions.push(Action::Replace(Replacement { from, to }));
            }
        } else {
            actions.extend(lost.iter().map(|it| Action::Loses { loses: it.to_vec() }));
            actions.extend(gained.iter().map(|it| Action::Gains { gains: it.to_vec() }));
        }
    }
    actions
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::super::change::apply;
    use super::*;
    use crate::Snapshot;

    fn lines(jobs: &str) -> Lines {
        let snapshot = Snapshot::parse(&format!("$ \"a.cpp\"\n{jobs}")).unwrap();
        Lines::new(Some(&snapshot), &[])
    }

    fn observed<'a>(id: &'a str, base: &str, wanted: &str) -> Observation<'a> {
        let (base, wanted) = (lines(base), lines(wanted));
        Observation { id, base, wanted }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn changes_turn_any_lines_into_any_others(texts in prop::array::uniform4("((ocloc|cc1|packager)( \"[abc]\"){0,5}\n){0,4}")) {
            let observations = [observed("x", &texts[0], &texts[1]), observed("y", &texts[2], &texts[3])];
            let json = serde_json::to_string(&changes(&observations, true)).unwrap();
            let read: Vec<Change> = serde_json::from_str(&json).unwrap();
            for it in &observations {
                let own = Vec::from_iter(read.iter().filter(|change| change.is_for(it.id)));
                prop_assert_eq!(&apply(&it.base, &own, &it.wanted), &it.wanted, "{}", json);
            }
        }
    }

    #[test]
    fn a_change_of_every_case_is_one_whatever_stands_beside_it() {
        let observations = [
            observed(
                "x",
                "cc1 \"-device\" \"-a\"\ncc1 \"-host\"",
                "cc1 \"-device\" \"-a\" \"-new\"\ncc1 \"-host\"",
            ),
            observed(
                "y",
                "cc1 \"-b\" \"-device\"",
                "cc1 \"-b\" \"-new\" \"-device\"",
            ),
        ];
        assert_eq!(
            serde_json::to_string(&changes(&observations, true)).unwrap(),
            r#"[{"tool":"cc1","gains":["-new"],"with":"-device"}]"#
        );
    }

    #[test]
    fn two_changes_at_one_place_hold_in_either_order() {
        let base = r#"cc1 "-a" "-b""#;
        let with = |gained| format!(r#"cc1 "-a" {gained} "-b""#);
        let gaining = |arg| changes(&[observed("x", base, &with(arg))], true);
        let both = [r#""-x""#, r#""-y""#].map(gaining).concat();
        for gained in [r#""-x" "-y""#, r#""-y" "-x""#] {
            let actual = lines(&with(gained));
            assert_eq!(apply(&lines(base), &Vec::from_iter(&both), &actual), actual);
        }
    }
}
