//! Which command lines a case should have, and taking others in their place.

use std::collections::BTreeSet;

use fwdcheck_core::{Job, is_detailed_trait};

use super::change::{self, Change};
use super::derive::{self, Observation};
use super::lines::Lines;
use super::{Baseline, Coverage, Pin};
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
        let modelled = seen
            .modelled
            .as_ref()
            .filter(|(model, _)| {
                self.model.is_none_or(|it| it == *model)
                    && (self.model.is_some() || seen.needs_no_snapshot)
            })
            .map(|it| &it.1);
        match self.cases.get(id).and_then(|it| it.pin.as_ref()) {
            Some(Pin::Whole(snapshot)) => Some(snapshot),
            Some(Pin::Model) => modelled,
            None if seen.is_as_stored => Some(&seen.wanted),
            None => seen.stored.as_ref().or(modelled),
        }
    }

    /// The trace and the build that a case should have. `build` is its actual one.
    pub fn expected(&self, id: &str, seen: &Seen, build: &[Job]) -> (Option<Snapshot>, Vec<Job>) {
        let is_recorded = seen.is_as_stored
            || seen.stored.is_some()
            || seen.needs_no_snapshot
            || self.was_judged(id) == Some(true)
            || self.has_pin(id);
        let base = Lines::new(
            self.base(id, seen).filter(|_| is_recorded),
            self.build_of(id).unwrap_or_default(),
        );
        let lines = change::apply(
            &base,
            &self.changes_of(id),
            &Lines::new(Some(&seen.wanted), build),
        );
        let (mut trace, mut build) = (lines.trace(), lines.build());
        // Stored files may still hold a home folder.
        trace.iter_mut().for_each(Snapshot::hide_home);
        snapshot::hide_home_in(build.iter_mut(), &seen.wanted.steps);
        (trace, build)
    }

    /// Stores the real build of `result` as it is, if it has none like it yet; and with `is_fresh`, in any case.
    pub fn record_build(&mut self, result: &CaseResult, is_fresh: bool) {
        let case = self.cases.entry(result.id.clone()).or_default();
        let is_detailed = |build: &Option<Vec<Job>>| {
            build
                .iter()
                .flatten()
                .flat_map(|it| &it.args)
                .any(|it| is_detailed_trait(it))
        };
        if is_fresh
            || case.build.is_none()
            || result.build_lines.is_none()
            || (!is_detailed(&case.build) && is_detailed(&result.build_lines))
        {
            (case.build, case.code) = (result.build_lines.clone(), result.code.clone());
        }
        case.pin.take_if(|_| is_fresh);
    }

    /// Holds each of these cases to its wanted lines from now on. Other cases stay as they are.
    pub fn expect<'a>(&mut self, results: impl IntoIterator<Item = &'a CaseResult>) {
        let results = Vec::from_iter(results);
        let seen = Vec::from_iter(
            results
                .iter()
                .copied()
                .filter_map(|it| Some((it, &**it.seen.as_ref()?))),
        );
        let mut observations =
            Vec::from_iter(seen.iter().map(|(result, seen)| self.observe(result, seen)));
        let observed = BTreeSet::from_iter(results.iter().map(|it| &*it.id));
        let has_others = self
            .cases
            .iter()
            .any(|(id, case)| case.coverage == Coverage::Judged && !observed.contains(&**id));
        let earlier = std::mem::take(&mut self.changes);
        loop {
            self.changes = derive::changes(&observations, !has_others);
            let is_missed = |it: &Observation| {
                change::apply(&it.base, &self.changes_of(it.id), &it.wanted) != it.wanted
            };
            let missed =
                Vec::from_iter((0..observations.len()).filter(|it| is_missed(&observations[*it])));
            if missed.is_empty() {
                break;
            }
            for index in missed {
                self.pin_whole(&mut observations[index]);
            }
        }
        if has_others {
            earlier
                .into_iter()
                .for_each(|it| self.keep_for_others(it, &observations));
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
        self.cases.entry(result.id.clone()).or_default().coverage = Coverage::Judged;
        if !has_base {
            self.pin_whole(&mut observation);
        }
        observation
    }

    fn pin_whole(&mut self, observation: &mut Observation) {
        let (case, wanted) = (
            self.cases.entry(observation.id.to_owned()).or_default(),
            &observation.wanted,
        );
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
                let unlike = self
                    .changes
                    .iter()
                    .filter(|it| it.is_for(id) && !is_like(it));
                if change::apply(base, &Vec::from_iter(unlike.chain([&earlier])), wanted) == *wanted
                {
                    earlier.except.remove(*id);
                    self.changes.retain_mut(|it| {
                        !(is_like(it) && it.cases.remove(*id) && it.cases.is_empty())
                    });
                } else {
                    earlier.except.insert((*id).to_owned());
                }
            }
            return self.changes.push(earlier);
        }
        observations
            .iter()
            .for_each(|it| _ = earlier.cases.remove(it.id));
        match self
            .changes
            .iter_mut()
            .find(|it| is_like(it) && it.condition == earlier.condition && !it.cases.is_empty())
        {
            Some(same) => same.cases.append(&mut earlier.cases),
            None => self
                .changes
                .extend((!earlier.cases.is_empty()).then_some(earlier)),
        }
    }
}

/// `build` without what a baseline of version 2 did not record, if `stored` is from one.
pub fn as_detailed_as(stored: &[Job], build: &[Job]) -> Vec<Job> {
    let mut build = build.to_vec();
    if !stored
        .iter()
        .flat_map(|it| &it.args)
        .any(|it| is_detailed_trait(it))
    {
        build
            .iter_mut()
            .for_each(|job| job.args.retain(|it| !is_detailed_trait(it)));
    }
    Lines::new(None, &build).build()
}
