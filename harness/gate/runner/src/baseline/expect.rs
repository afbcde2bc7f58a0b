//! Which command lines a case should have, and taking others in their place.

use std::collections::BTreeSet;

use fwdcheck_core::{Job, is_detailed_trait};

use super::change::{self, Change};
use super::derive::{self, Observation};
use super::lines::Lines;
use super::{Baseline, Pin};
use crate::result::Seen;
use crate::{CaseResult, Snapshot, snapshot};

impl Baseline {
    /// Whether a case is held to more than its snapshot or its model.
    pub fn may_change(&self, id: &str) -> bool {
        self.has_pin(id) || self.changes.iter().any(|it| it.is_for(id))
    }

    pub fn has_pin(&self, id: &str) -> bool {
        self.cases.get(id).is_some_and(|it| it.pin.is_some())
    }

    fn changes_of(&self, id: &str) -> Vec<&Change> {
        self.changes.iter().filter(|it| it.is_for(id)).collect()
    }

    /// The command lines that the changes apply to.
    fn base<'a>(&'a self, id: &str, seen: &'a Seen) -> Option<&'a Snapshot> {
        let modelled = seen.modelled.as_ref().and_then(|(model, lines)| {
            let counts = self.model.map_or(seen.needs_no_snapshot, |it| it == *model);
            counts.then_some(lines)
        });
        match self.cases.get(id).and_then(|it| it.pin.as_ref()) {
            Some(Pin::Whole(snapshot)) => Some(snapshot),
            Some(Pin::Model) => modelled,
            None => seen.snapshot().or(modelled),
        }
    }

    /// The trace and the build that a case should have. `build` is its actual one.
    pub fn expected(&self, id: &str, seen: &Seen, build: &[Job]) -> (Option<Snapshot>, Vec<Job>) {
        let is_recorded = seen.snapshot().is_some()
            || seen.needs_no_snapshot
            || self.was_judged(id) == Some(true)
            || self.has_pin(id);
        let base = Lines::new(
            self.base(id, seen).filter(|_| is_recorded),
            self.build_of(id).unwrap_or_default(),
        );
        let actual = Lines::new(Some(&seen.wanted), build);
        let lines = change::apply(&base, &self.changes_of(id), &actual);
        let (mut trace, mut build) = (lines.trace(), lines.build());
        // Stored files may still hold a home folder.
        trace.iter_mut().for_each(Snapshot::hide_home);
        snapshot::hide_home_in(build.iter_mut(), &seen.wanted.steps);
        (trace, build)
    }

    /// Stores the real build of `result` as it is, if it has none like it yet; and with `is_fresh`, in any case.
    pub fn record_build(&mut self, result: &CaseResult, is_fresh: bool) {
        let case = self.case_mut(&result.id);
        let is_outdated = match (&case.build, &result.build_lines) {
            (Some(stored), Some(build)) => !is_detailed(stored) && is_detailed(build),
            _ => true,
        };
        if is_fresh || is_outdated {
            (case.build, case.code) = (result.build_lines.clone(), result.code.clone());
        }
        case.pin.take_if(|_| is_fresh);
    }

    /// Holds each of these cases to its wanted lines from now on. Other cases stay as they are.
    pub fn expect<'a>(&mut self, results: impl IntoIterator<Item = &'a CaseResult>) {
        let (mut observed, mut observations) = (BTreeSet::new(), Vec::new());
        for result in results {
            observed.insert(&*result.id);
            observations.extend(result.seen.as_ref().map(|seen| self.observe(result, seen)));
        }
        let has_others = self.judged_ids().any(|id| !observed.contains(id));
        let earlier = std::mem::take(&mut self.changes);
        loop {
            self.changes = derive::changes(&observations, !has_others);
            let mut is_settled = true;
            for it in &mut observations {
                if change::apply(&it.base, &self.changes_of(it.id), &it.wanted) != it.wanted {
                    self.pin_whole(it);
                    is_settled = false;
                }
            }
            if is_settled {
                break;
            }
        }
        if has_others {
            for change in earlier {
                self.keep_for_others(change, &observations);
            }
        }
    }

    fn observe<'a>(&mut self, result: &'a CaseResult, seen: &Seen) -> Observation<'a> {
        let id = &*result.id;
        let base = self
            .base(id, seen)
            .filter(|it| it.steps == seen.wanted.steps);
        let (built, has_base) = (self.build_of(id).unwrap_or_default(), base.is_some());
        let wanted = match &result.build_lines {
            Some(lines) if !built.is_empty() => as_detailed_as(built, lines),
            _ => self.expected(id, seen, &[]).1,
        };
        let mut observation = Observation {
            id,
            base: Lines::new(base, built),
            wanted: Lines::new(Some(&seen.wanted), &wanted),
        };
        self.case_mut(id).not_judged_because = None;
        if !has_base {
            self.pin_whole(&mut observation);
        }
        observation
    }

    fn pin_whole(&mut self, observation: &mut Observation) {
        let (case, wanted) = (self.case_mut(observation.id), &observation.wanted);
        if observation.base.trace() != wanted.trace() {
            case.pin = wanted.trace().map(Pin::Whole);
        }
        case.build = Some(wanted.build()).filter(|it| !it.is_empty());
        observation.base = wanted.clone();
    }

    /// An earlier change goes on holding for the cases that did not run.
    fn keep_for_others(&mut self, mut earlier: Change, observations: &[Observation]) {
        let is_like =
            |it: &Change| (&it.subject, &it.action) == (&earlier.subject, &earlier.action);
        if earlier.cases.is_empty() {
            for Observation { id, base, wanted } in observations {
                let mut changes = self.changes_of(id);
                changes.retain(|it| !is_like(it));
                changes.push(&earlier);
                if change::apply(base, &changes, wanted) == *wanted {
                    earlier.except.remove(*id);
                    self.changes
                        .retain_mut(|it| !(is_like(it) && it.drop_case(id)));
                } else {
                    earlier.except.insert((*id).to_owned());
                }
            }
            return self.changes.push(earlier);
        }
        for observation in observations {
            earlier.cases.remove(observation.id);
        }
        let is_same = |it: &&mut Change| {
            is_like(it) && it.condition == earlier.condition && !it.cases.is_empty()
        };
        match self.changes.iter_mut().find(is_same) {
            Some(same) => same.cases.append(&mut earlier.cases),
            None if earlier.cases.is_empty() => {}
            None => self.changes.push(earlier),
        }
    }
}

/// Whether it has what a baseline of version 2 did not record.
fn is_detailed(build: &[Job]) -> bool {
    let mut args = build.iter().flat_map(|it| &it.args);
    args.any(|it| is_detailed_trait(it))
}

/// `build` without its details, if `stored` lacks them.
pub fn as_detailed_as(stored: &[Job], build: &[Job]) -> Vec<Job> {
    let mut build = build.to_vec();
    if !is_detailed(stored) {
        for job in &mut build {
            job.args.retain(|it| !is_detailed_trait(it));
        }
    }
    Lines::new(None, &build).build()
}
