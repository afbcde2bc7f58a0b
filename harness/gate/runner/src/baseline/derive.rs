//! The fewest and widest changes that turn each case's lines into those that are wanted.

use std::collections::{BTreeMap, BTreeSet};

use fwdcheck_core::diff::{self, Pairing};

use super::change::{Action, Change, Condition, Replacement, Subject, anchored, find};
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

/// A case and one of its lines, by their indices.
type Spot = (usize, usize);

/// Without `may_generalise`, each change names its cases.
pub fn changes(observations: &[Observation], may_generalise: bool) -> Vec<Change> {
    let placed = Vec::from_iter(observations.iter().map(|it| it.base.placed()));
    let mut spots = BTreeMap::<_, BTreeSet<Spot>>::new();
    for (case, observation) in observations
        .iter()
        .enumerate()
        .filter(|(_, it)| it.base != it.wanted)
    {
        for (index, action) in differences(&observation.base.0, &observation.wanted.0) {
            let line = &placed[case][index];
            let subject = match action {
                Action::Then { .. } | Action::Gone { .. } => Subject::Line(line.line.head.clone()),
                _ => Subject::Tool(line.tool.clone()),
            };
            spots
                .entry((subject, action))
                .or_default()
                .insert((case, index));
        }
    }
    let mut changes = Vec::new();
    for ((subject, action), mut due) in spots {
        let all = placed.iter().enumerate().flat_map(|(case, lines)| {
            lines
                .iter()
                .enumerate()
                .map(move |(index, line)| ((case, index), line))
        });
        let spared = Vec::from_iter(all.filter(|(spot, it)| {
            subject.is(it) && action.bites(&it.line.args) && !due.contains(spot)
        }));
        let at = |(case, index): &Spot| &placed[*case][*index];
        let change = |subject, condition, cases| Change {
            subject,
            action: action.clone(),
            condition,
            cases,
            except: BTreeSet::new(),
        };
        while may_generalise && let Some(condition) = widest(&due, at, &spared, observations.len())
        {
            due.retain(|spot| !condition.holds(at(spot)));
            changes.push(change(subject.clone(), condition, BTreeSet::new()));
        }
        // Among the cases that are left, one condition may still tell the lines apart.
        let cases = BTreeSet::from_iter(due.iter().map(|it| it.0));
        let spared = Vec::from_iter(
            spared
                .into_iter()
                .filter(|(spot, _)| cases.contains(&spot.0)),
        );
        let shared = conditions(&due, at).into_iter().find(|it| {
            due.iter().all(|spot| it.holds(at(spot)))
                && !spared.iter().any(|(_, line)| it.holds(line))
        });
        let mut named = BTreeMap::<_, BTreeSet<_>>::new();
        for spot in &due {
            let by_number = || {
                (
                    Subject::Line(at(spot).line.head.clone()),
                    Condition {
                        nth: Some(at(spot).nth),
                        ..Condition::default()
                    },
                )
            };
            let key = shared
                .clone()
                .map_or_else(by_number, |it| (subject.clone(), it));
            named
                .entry(key)
                .or_default()
                .insert(observations[spot.0].id.to_owned());
        }
        changes.extend(
            named
                .into_iter()
                .map(|((subject, condition), cases)| change(subject, condition, cases)),
        );
    }
    changes
}

/// Those that hold for the first of `due`, the simplest first.
fn conditions<'a>(due: &BTreeSet<Spot>, at: impl Fn(&Spot) -> &'a Placed<'a>) -> Vec<Condition> {
    let Some(first) = due.first().map(at) else {
        return Vec::new();
    };
    let args = [None]
        .into_iter()
        .chain(first.line.args.iter().cloned().map(Some));
    args.flat_map(|with| {
        [None, Some(first.model)].map(|offload_model| Condition {
            with: with.clone(),
            offload_model,
            nth: None,
        })
    })
    .collect()
}

/// The condition that holds for most of `due` and for none of `spared`, if it serves many of the `total` cases.
fn widest<'a>(
    due: &BTreeSet<Spot>,
    at: impl Fn(&Spot) -> &'a Placed<'a> + Copy,
    spared: &[(Spot, &Placed)],
    total: usize,
) -> Option<Condition> {
    let served = |condition: &Condition| {
        Vec::from_iter(
            due.iter()
                .filter(|spot| condition.holds(at(spot)))
                .map(|it| it.0),
        )
    };
    let sound = conditions(due, at)
        .into_iter()
        .filter(|it| !spared.iter().any(|(_, line)| it.holds(line)));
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
    slots.extend(
        built
            .into_iter()
            .map(|(i, j)| (i.map(|it| old_end + it), j.map(|it| new_end + it))),
    );

    let (mut found, mut following, mut latest) =
        (Vec::new(), BTreeMap::<usize, Vec<String>>::new(), 0);
    for slot in slots {
        match slot {
            (Some(i), Some(j)) => found.extend(
                of_arguments(&old[i].args, &new[j].args)
                    .into_iter()
                    .map(|it| (i, it)),
            ),
            (Some(i), None) => found.push((i, Action::Gone { gone: true })),
            (None, Some(j)) => {
                // A build's lines are sorted, so a new one follows its step.
                let of_step = || {
                    old.iter()
                        .position(|it| it.head == STEP && it.step == new[j].step)
                };
                let after = if j < new_end { Some(latest) } else { of_step() };
                after
                    .into_iter()
                    .for_each(|it| following.entry(it).or_default().push(new[j].to_string()));
            }
            (None, None) => {}
        }
        latest = slot.0.unwrap_or(latest);
    }
    found.extend(
        following
            .into_iter()
            .map(|(index, then)| (index, Action::Then { then })),
    );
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
    for run in diff::runs(old, new).into_iter().filter(|it| !it.is_equal) {
        let (removed, added) = (&old[run.old.clone()], &new[run.new]);
        let is_once = |args: &[String], part: &[String]| {
            find(args, part).is_some_and(|at| find(&args[at + 1..], part).is_none())
        };
        let (lost, gained) = (options(removed), options(added));
        if !lost.iter().all(|it| is_once(old, it))
            || !gained
                .iter()
                .all(|it| find(old, it).is_none() && is_once(new, it))
        {
            actions.push(Action::Replace(anchored(old, run.old, added)));
        } else if lost.len() == gained.len() {
            actions.extend(lost.iter().zip(gained).map(|(from, to)| {
                Action::Replace(Replacement {
                    from: from.to_vec(),
                    to: to.to_vec(),
                })
            }));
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
        Lines::new(
            Some(&Snapshot::parse(&format!("$ \"a.cpp\"\n{jobs}")).unwrap()),
            &[],
        )
    }

    fn observed<'a>(pairs: &[(&'a str, &str, &str)]) -> Vec<Observation<'a>> {
        pairs
            .iter()
            .map(|(id, base, wanted)| Observation {
                id,
                base: lines(base),
                wanted: lines(wanted),
            })
            .collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn changes_turn_any_lines_into_any_others(texts in prop::array::uniform4("((ocloc|cc1|packager)( \"[abc]\"){0,5}\n){0,4}")) {
            let observations = observed(&[("x", &texts[0], &texts[1]), ("y", &texts[2], &texts[3])]);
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
        let observations = observed(&[
            (
                "x",
                "cc1 \"-device\" \"-a\"\ncc1 \"-host\"",
                "cc1 \"-device\" \"-a\" \"-new\"\ncc1 \"-host\"",
            ),
            (
                "y",
                "cc1 \"-b\" \"-device\"",
                "cc1 \"-b\" \"-new\" \"-device\"",
            ),
        ]);
        assert_eq!(
            serde_json::to_string(&changes(&observations, true)).unwrap(),
            r#"[{"tool":"cc1","gains":["-new"],"with":"-device"}]"#
        );
    }

    #[test]
    fn two_changes_at_one_place_hold_in_either_order() {
        let both = ["-x", "-y"]
            .map(|it| {
                changes(
                    &observed(&[(
                        "x",
                        "cc1 \"-a\" \"-b\"",
                        &format!("cc1 \"-a\" \"{it}\" \"-b\""),
                    )]),
                    true,
                )
            })
            .concat();
        for actual in [
            "cc1 \"-a\" \"-x\" \"-y\" \"-b\"",
            "cc1 \"-a\" \"-y\" \"-x\" \"-b\"",
        ]
        .map(lines)
        {
            assert_eq!(
                apply(&lines("cc1 \"-a\" \"-b\""), &Vec::from_iter(&both), &actual),
                actual
            );
        }
    }
}
