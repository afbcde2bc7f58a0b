//! Taking the changes of some groups as expected, and no others.

use std::collections::BTreeMap;
use std::path::Path;

use fwdcheck_ocloc::Ocloc;

use super::symptom::{Part, Symptom};
use super::topic::Topic;
use super::{GroupId, GroupKind, Triage, delivery, edits};
use crate::{Amendment, CaseResult, Problem, Snapshot};

#[derive(Debug, thiserror::Error)]
pub enum AcceptError {
    #[error("this run has no group {0}: nothing was accepted")]
    NoSuchGroup(GroupId),
    #[error("group {0} cannot be accepted, as no snapshot or baseline can hold it: mend its cases")]
    Unacceptable(GroupId),
    #[error(transparent)]
    Store(#[from] crate::Error),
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
        let mut by_case: BTreeMap<usize, Vec<Choice<'_>>> = BTreeMap::new();
        if let Some(id) = ids
            .iter()
            .find(|id| !self.groups.iter().any(|it| it.has_id(**id)))
        {
            return Err(AcceptError::NoSuchGroup(*id));
        }
        for group in &self.groups {
            for symptom in &group.symptoms {
                // Unclassified changes are independent, so each can be taken alone.
                let is_own = |id: &&GroupId| match group.kind {
                    GroupKind::Unclassified => [group.id, GroupId::of(&symptom.topic)].contains(id),
                    _ => group.has_id(**id),
                };
                let chosen = ids.iter().find(is_own);
                if let Some(id) = chosen.filter(|_| symptom.part == Part::Nothing) {
                    return Err(AcceptError::Unacceptable(*id));
                }
                let (group, is_taken) = (group.id, chosen.is_some());
                (by_case.entry(symptom.case).or_default()).push(Choice {
                    group,
                    symptom,
                    is_taken,
                });
            }
        }
        let (mut accepted, mut edited, mut amendments) =
            (Accepted::default(), self.results.to_vec(), vec![]);
        edited.iter_mut().for_each(CaseResult::keep_expected);
        let mut unjudged = Vec::new();
        for (index, parts) in by_case {
            let result = &self.results[index];
            let (taken, left): (Vec<_>, Vec<_>) = parts.into_iter().partition(|it| it.is_taken);
            let (mut add, mut remove) = (Vec::new(), Vec::new());
            for choice in &taken {
                match &choice.symptom.part {
                    Part::Failure(entry) => add.push(entry.clone()),
                    Part::Fixed(fails) => remove.push(fails.clone()),
                    Part::NotJudged => unjudged.push(result),
                    Part::Edit(_) | Part::OtherEdits | Part::Nothing => {}
                }
            }
            if !add.is_empty() || !remove.is_empty() {
                amendments.push(Amendment {
                    result,
                    add,
                    remove,
                });
            }
            let (taken, left) = (Edits::among(&taken), Edits::among(&left));
            match taken.applied(result, &left, self.ocloc) {
                _ if taken.groups.is_empty() => {}
                Some(snapshot) => edited[index] = with_actual(result, snapshot),
                None => {
                    (accepted.held_back.entry(left.groups).or_default()).push(result.id.clone())
                }
            }
        }
        accepted.baseline_entries = amendments.len() + unjudged.len();
        crate::accept_not_judged(&unjudged, baseline)?;
        crate::amend_baselines(amendments, baseline)?;
        accepted.command_lines = crate::accept(&mut edited)?;
        Ok(accepted)
    }
}

struct Choice<'g> {
    group: GroupId,
    symptom: &'g Symptom,
    is_taken: bool,
}

/// What some groups cover of one case's command lines.
#[derive(Default)]
struct Edits<'g> {
    groups: Vec<GroupId>,
    topics: Vec<&'g Topic>,
    has_others: bool,
}

impl<'g> Edits<'g> {
    fn among(choices: &[Choice<'g>]) -> Self {
        let mut edits = Self::default();
        for Choice { group, symptom, .. } in choices {
            match &symptom.part {
                Part::Edit(topic) => edits.topics.push(topic),
                Part::OtherEdits => edits.has_others = true,
                Part::Failure(_) | Part::Fixed(_) | Part::NotJudged | Part::Nothing => continue,
            }
            edits.groups.push(*group);
        }
        edits.groups.dedup();
        edits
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
