//! A fuzzing run: judge many cases, and investigate the few whose failure may be new.

use std::collections::BTreeMap;
use std::ops::Range;

use fwdcheck_ocloc::Ocloc;
use fwdcheck_rules::Rule;
use fwdcheck_rules::accepted::{Baseline, Entry};
use fwdcheck_toolchain::{Toolchain, ToolchainError};
use rayon::prelude::*;

use crate::coverage::{Coverage, Reach};
use crate::generate::{Drawer, Sample};
use crate::investigation::{Failure, Investigation, Occurrence};
use crate::known::{self, Known};
use crate::property::Judge;
use crate::relation::Relation;
use crate::violation::Violation;

/// Batches double from the first size to the last, so that results start early. They do not depend
/// on the number of workers, and so neither do the results.
const BATCH_SIZES: Range<u64> = 256..16_384;

/// A relation costs another trace, so it is tried on one case in so many.
const CASES_PER_RELATION: u64 = 8;

/// A real build costs four traces, so it is made of one case in so many.
const CASES_PER_BUILD: u64 = 8;

/// What some cases have shown, in their order.
#[derive(Default)]
struct Harvest {
    occurrences: Vec<Occurrence>,
    coverage: Coverage,
    /// With [`Campaign::beyond`]: what a baseline would have to list.
    unknown: Vec<Entry>,
}

/// The state of a run. Its size does not grow with the number of cases.
pub struct Campaign<'a> {
    judge: Judge<'a>,
    sample: Sample,
    remaining: Range<u64>,
    failing_cases: u64,
    coverage: Coverage,
    investigations: BTreeMap<Rule, Investigation<'a>>,
}

impl<'a> Campaign<'a> {
    pub fn new(toolchain: &'a Toolchain, ocloc: &'a Ocloc, sample: Sample, cases: u64) -> Self {
        Self {
            judge: Judge {
                toolchain,
                ocloc,
                known: None,
                builds: false,
            },
            sample,
            remaining: 0..cases,
            failing_cases: 0,
            coverage: Coverage::default(),
            investigations: BTreeMap::new(),
        }
    }

    /// A real compiler builds some of the cases too, for the faults that only the program shows.
    pub fn with_builds(mut self) -> Self {
        self.judge.builds = true;
        self
    }

    /// Reports only what is not `known`.
    pub fn beyond(mut self, known: &'a Known) -> Self {
        self.judge.known = Some(known);
        self
    }

    /// Runs all cases without shrinking any, and gives a baseline under which none of them fails.
    pub fn to_baseline(
        self,
        progress: impl Fn(u64) + Sync,
    ) -> Result<(Baseline, Coverage), ToolchainError> {
        let all = self.judge_all(self.remaining.clone(), progress)?;
        let known = self.judge.known.cloned().unwrap_or_default();
        Ok((known.to_baseline(all.unknown), all.coverage))
    }

    /// How many of the cases so far have failed, in new ways or known ones.
    pub fn failing_cases(&self) -> u64 {
        self.failing_cases
    }

    /// How many of the cases so far were judged, and why the others were not.
    pub fn coverage(&self) -> &Coverage {
        &self.coverage
    }

    /// Runs some more cases on rayon's workers, and gives the failures that are new, shrunk; or
    /// nothing once all cases have run. `progress` hears how many cases have just been judged.
    pub fn next_batch(
        &mut self,
        progress: impl Fn(u64) + Sync,
    ) -> Result<Option<Vec<Failure>>, ToolchainError> {
        let start = self.remaining.start;
        let size = start.clamp(BATCH_SIZES.start, BATCH_SIZES.end);
        let batch = start..self.remaining.end.min(start.saturating_add(size));
        if batch.is_empty() {
            return Ok(None);
        }
        self.remaining.start = batch.end;
        let harvest = self.judge_all(batch, progress)?;
        self.coverage.append(harvest.coverage);
        let occurrences = harvest.occurrences;
        self.failing_cases += occurrences.chunk_by(|a, b| a.index == b.index).count() as u64;
        for occurrence in occurrences {
            let start = || Investigation::new(self.judge, self.sample);
            let rule = occurrence.signature.rule;
            let investigation = self.investigations.entry(rule).or_insert_with(start);
            investigation.note(occurrence);
        }
        let investigations = self.investigations.par_iter_mut();
        let failures: Vec<_> = investigations
            .map(|(_, open)| open.pursue())
            .collect::<Result<_, _>>()?;
        Ok(Some(failures.concat()))
    }

    fn judge_all(
        &self,
        batch: Range<u64>,
        progress: impl Fn(u64) + Sync,
    ) -> Result<Harvest, ToolchainError> {
        let toolchain = self.judge.toolchain;
        // A share must outweigh handing it out, and leave no worker idle for long.
        let share = if toolchain.is_real() { 1 } else { 128 };
        let starts: Vec<_> = batch.clone().step_by(share as usize).collect();
        let judge_share = |drawer: &mut Drawer, start: u64| {
            let mut harvest = Harvest::default();
            let end = batch.end.min(start.saturating_add(share));
            for index in start..end {
                self.judge_case(drawer, index, &mut harvest)?;
            }
            progress(end - start);
            Ok(harvest)
        };
        let shares: Vec<_> = starts
            .into_par_iter()
            .map_init(|| Drawer::new(self.sample, toolchain), judge_share)
            .collect::<Result<_, ToolchainError>>()?;
        let mut all = Harvest::default();
        for share in shares {
            all.occurrences.extend(share.occurrences);
            all.coverage.append(share.coverage);
            all.unknown.extend(share.unknown);
        }
        Ok(all)
    }

    fn judge_case(
        &self,
        drawer: &mut Drawer,
        index: u64,
        harvest: &mut Harvest,
    ) -> Result<(), ToolchainError> {
        let build = drawer.tree(index).current();
        let scenario = build.scenario("");
        let judge = Judge {
            builds: self.judge.builds && index % CASES_PER_BUILD == 1,
            ..self.judge
        };
        let (mut violations, reach, trace) = judge.by_the_rules(&scenario)?;
        let (is_sound, is_listed) = (violations.is_empty(), self.judge.known.is_some());
        // Against a baseline, a gap is a violation.
        if !is_listed
            && let Reach::None(why) = &reach
            && judge.is_gap(&scenario, why)?
        {
            harvest.coverage.gaps.note(Some(why.clone()));
        }
        let unknown = &mut harvest.unknown;
        if is_listed && !is_sound {
            let lack = match &reach {
                Reach::None(why) => known::entry_of_obstacle(why, &trace),
                _ => None,
            };
            match lack {
                Some(entry) => unknown.push(entry),
                None => unknown.extend(violations.iter().map(|it| known::entry_of(it, &scenario))),
            }
        }
        harvest.coverage.note(scenario.model(), reach);
        if (is_sound || is_listed) && index.is_multiple_of(CASES_PER_RELATION) {
            let relation =
                Relation::ALL[(index / CASES_PER_RELATION) as usize % Relation::ALL.len()];
            if let Some(changed) = relation.apply(&build).map(|it| it.scenario("")) {
                let broken = judge.by_relation(relation, (&scenario, &trace), &changed)?;
                let listed = broken.iter().filter(|_| is_listed);
                unknown.extend(listed.map(|it| known::entry_of(it, &changed)));
                violations.extend(broken);
            }
        }
        let mut signatures: Vec<_> = violations.iter().map(Violation::signature).collect();
        signatures.sort_unstable();
        signatures.dedup();
        for signature in signatures {
            harvest.occurrences.push(Occurrence { index, signature });
        }
        Ok(())
    }
}

/// The proof that the properties can fail. Each search ends at its first catch.
#[cfg(test)]
mod tests {
    use fwdcheck_core::{Quirk, Quirks};
    use fwdcheck_toolchain::faults::SeededFault;
    use fwdcheck_toolchain::{BuiltIn, Release};

    use super::*;
    use crate::fidelity::Agreement;

    const CASES: u64 = 5_000;

    fn reference_with(quirks: Quirks, fault: Option<SeededFault>) -> BuiltIn {
        BuiltIn {
            release: Release::Reference,
            quirks,
            fault,
        }
    }

    fn names_of_missed(
        damaged: impl Iterator<Item = BuiltIn>,
        is_caught: fn(&Toolchain) -> bool,
    ) -> Vec<String> {
        let damaged: Vec<_> = damaged.map(Toolchain::BuiltIn).collect();
        assert!(!damaged.is_empty());
        let missed = damaged.par_iter().filter(|toolchain| !is_caught(toolchain));
        missed.map(Toolchain::name).collect()
    }

    fn is_caught_by_the_fuzzer(damaged: &Toolchain) -> bool {
        let reference = Release::Reference.into();
        let mut drawer = Drawer::new(Sample::default(), damaged);
        let mut fails = |toolchain, index| {
            let campaign = Campaign::new(toolchain, Ocloc::usual(), Sample::default(), CASES);
            let mut found = Harvest::default();
            campaign.judge_case(&mut drawer, index, &mut found).unwrap();
            !found.occurrences.is_empty()
        };
        (0..CASES).any(|index| fails(damaged, index) && !fails(&reference, index))
    }

    fn differs_from_the_reference(damaged: &Toolchain) -> bool {
        let reference = Release::Reference.into();
        let mut scenarios = crate::written_probes().chain(Sample::default().scenarios(CASES));
        scenarios.any(|line| Agreement::on(&reference, damaged, &line).unwrap() != Agreement::Equal)
    }

    fn each_quirk(is_fault: bool) -> impl Iterator<Item = BuiltIn> {
        let quirks = Quirk::ALL.iter().filter(move |quirk| {
            quirk.is_fault() == is_fault && quirk.narrows().is_none() && quirk.is_traced()
        });
        quirks.map(|quirk| reference_with(Quirks::NONE.with(*quirk), None))
    }

    #[test]
    fn the_fuzzer_catches_every_seeded_fault() {
        let faults = SeededFault::ALL.iter();
        let damaged = faults.map(|fault| reference_with(Quirks::NONE, Some(*fault)));
        assert_eq!(names_of_missed(damaged, is_caught_by_the_fuzzer), [""; 0]);
    }

    #[test]
    fn the_fuzzer_catches_every_quirk_that_is_a_fault() {
        let missed = names_of_missed(each_quirk(true), is_caught_by_the_fuzzer);
        assert_eq!(missed, [""; 0]);
    }

    #[test]
    fn the_differential_mode_catches_every_convention() {
        let missed = names_of_missed(each_quirk(false), differs_from_the_reference);
        assert_eq!(missed, [""; 0]);
    }
}
