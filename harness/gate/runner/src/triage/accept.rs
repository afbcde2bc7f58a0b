//! Taking the changes of some groups as expected, and no others.

use std::collections::BTreeMap;
use std::path::Path;

use fwdcheck_core::Obstacle;
use fwdcheck_ocloc::Ocloc;

use super::symptom::Part;
use super::topic::Topic;
use super::{GroupId, GroupKind, Triage, delivery, edits};
use crate::baseline::Baseline;
use crate::upkeep::own_baseline;
use crate::{CaseResult, Error, Problem, Snapshot};

#[derive(Debug, thiserror::Error)]
pub enum AcceptError {
    #[error("this run has no group {0}: nothing was accepted")]
    NoSuchGroup(GroupId),
    #[error("group {0} cannot be accepted, as no snapshot or baseline can hold it: mend its cases")]
    Unacceptable(GroupId),
    #[error(transparent)]
    Store(#[from] Error),
}

#[derive(Debug, Default)]
pub struct Accepted {
    /// How many cases now expect other command lines.
    pub command_lines: usize,
    /// How many cases have other known failures, or are now known not to be judged.
    pub baseline_entries: usize,
    /// The ids of the cases whose change cannot be parted from that of other groups, by those groups.
    pub held_back: BTreeMap<Vec<GroupId>, Vec<String>>,
}

impl Triage<'_> {
    /// Changes the snapshots and the baseline by what these groups cover. `baseline` is the file
    /// that the run was given, if any.
    pub fn accept(
        &self,
        ids: &[GroupId],
        baseline: Option<&Path>,
    ) -> Result<Accepted, AcceptError> {
        let is_unknown = |id: &&GroupId| !self.groups.iter().any(|it| it.has_id(**id));
        if let Some(id) = ids.iter().find(is_unknown) {
            return Err(AcceptError::NoSuchGroup(*id));
        }
        let mut edits = BTreeMap::<usize, [Edits<'_>; 2]>::new();
        let mut entries = BTreeMap::<usize, Vec<&Part>>::new();
        for group in &self.groups {
            for symptom in &group.symptoms {
                // Unclassified changes are independent, so each can be taken alone.
                let is_own = |id: &&GroupId| match group.kind {
                    GroupKind::Unclassified => [group.id, GroupId::of(&symptom.topic)].contains(id),
                    _ => group.has_id(**id),
                };
                let [taken, left] = edits.entry(symptom.case).or_default();
                match (&symptom.part, ids.iter().find(is_own)) {
                    (Part::Nothing, Some(id)) => return Err(AcceptError::Unacceptable(*id)),
                    (part @ (Part::Edit(_) | Part::OtherEdits), Some(_)) => {
                        taken.add(group.id, part)
                    }
                    (part @ (Part::Edit(_) | Part::OtherEdits), None) => left.add(group.id, part),
                    (part, Some(_)) => entries.entry(symptom.case).or_default().push(part),
                    (_, None) => {}
                }
            }
        }
        let (mut accepted, mut edited) = (Accepted::default(), self.results.to_vec());
        edited.iter_mut().for_each(CaseResult::keep_expected);
        for (index, [taken, left]) in edits {
            let result = &self.results[index];
            match taken.applied(result, &left, self.ocloc) {
                _ if taken.groups.is_empty() => {}
                Some(snapshot) => edited[index] = with_actual(result, snapshot),
                None => {
                    (accepted.held_back.entry(left.groups).or_default()).push(result.id.clone())
                }
            }
        }
        accepted.baseline_entries = entries.len();
        self.amend_baselines(entries, baseline)?;
        accepted.command_lines = crate::accept(&mut edited)?;
        Ok(accepted)
    }

    /// Takes in each case's parts: in `file`, or else in the baseline that it ran with. All other entries stay.
    fn amend_baselines(
        &self,
        entries: BTreeMap<usize, Vec<&Part>>,
        file: Option<&Path>,
    ) -> Result<(), Error> {
        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        for (case, parts) in entries {
            let result = &self.results[case];
            result.ensure_writable()?;
            let path = file.map(Path::to_owned).or_else(|| own_baseline(result));
            let of_file = by_file.entry(path.ok_or(Error::BuiltInSuite)?).or_default();
            of_file.extend(parts.into_iter().map(|part| (&result.id, part)));
        }
        for (path, parts) in by_file {
            Baseline::update(&path, Baseline::beside_snapshots(&path), |baseline| {
                parts.iter().for_each(|(id, it)| amend(baseline, id, it));
                Ok(())
            })?;
        }
        Ok(())
    }
}

fn amend(baseline: &mut Baseline, id: &str, part: &Part) {
    match part {
        Part::Failure(entry) => baseline.amend(id, |known| known.push(entry.clone())),
        Part::Fixed(fails) => baseline.amend(id, |known| known.retain(|it| it.fails != *fails)),
        // Under a partial baseline its snapshot would still speak for it.
        Part::NotJudged(why) if why.obstacle == Obstacle::Gone && !baseline.is_partial() => {
            baseline.remove(id)
        }
        Part::NotJudged(why) => baseline.expect_not_judged(id, &why.reason),
        Part::Edit(_) | Part::OtherEdits | Part::Nothing => {}
    }
}

/// What some groups cover of one case's command lines.
#[derive(Default)]
struct Edits<'g> {
    groups: Vec<GroupId>,
    topics: Vec<&'g Topic>,
    has_others: bool,
}

impl<'g> Edits<'g> {
    fn add(&mut self, group: GroupId, part: &'g Part) {
        match part {
            Part::Edit(topic) => self.topics.push(topic),
            _ => self.has_others = true,
        }
        self.groups.push(group);
        self.groups.dedup();
    }

    /// The expected command lines with these edits and without those `left`. There are none if
    /// they would give a device what it gets on neither side.
    fn applied(&self, result: &CaseResult, left: &Self, ocloc: &Ocloc) -> Option<Snapshot> {
        let (old, new) = result.snapshot_change()?;
        if left.groups.is_empty() {
            return Some(new.clone());
        }
        let old = old?;
        let takes_others = self.has_others && !left.has_others;
        let is_chosen = |topic: &Topic| match takes_others {
            true => !left.topics.contains(&topic),
            false => self.topics.contains(&topic),
        };
        let edited = edits::apply(old, new, is_chosen);
        let like = if takes_others { new } else { old };
        (edited != *old && delivery::changes(like, &edited, ocloc).is_empty()).then_some(edited)
    }
}

fn with_actual(result: &CaseResult, snapshot: Snapshot) -> CaseResult {
    let mut result = result.clone();
    result.want(Some(snapshot.clone()));
    let problem = Problem::Snapshot {
        expected: None,
        actual: snapshot,
    };
    result.failures = vec![problem.into()];
    result
}
