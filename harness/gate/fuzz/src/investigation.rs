//! Telling a new failure from a known one, and shrinking it.
//!
//! On a built-in toolchain two failures of one rule are the same if the same quirks are behind
//! them. So a case is new if it still fails with the quirks that were already reported switched
//! off, which takes one trace to see. A real release is shrunk on its model, which is a thousand
//! times as fast, and then asked to confirm. Where no quirk is to blame, the signature decides.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::convert::Infallible;

use fwdcheck_core::{Quirk, Quirks, Scenario, Step, Triple};
use fwdcheck_toolchain::{BuiltIn, Toolchain, ToolchainError};
use serde::Serialize;

use crate::generate::{Drawer, Sample};
use crate::property::{Judge, Mistakes, Trial};
use crate::shrink::{shrink_scenario, shrink_tree};
use crate::violation::{Signature, Violation};

/// Runs that shrinking one failure may take, in each of its two stages.
const BUILT_IN_RUNS: usize = 1000;
const REAL_RUNS: usize = 60;

/// On a built-in toolchain, the first cases of a symptom are all examined, then one in so many.
const EXAMINED_AT_FIRST: u64 = 64;
const EXAMINED_LATER: u64 = 16;

/// One distinct way in which a toolchain fails, on a small command line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Failure {
    #[serde(flatten)]
    pub violation: Violation,
    #[serde(flatten)]
    pub scenario: Scenario,
    /// For a broken relation, the steps that should have had the same effect.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub against: Option<Vec<Step>>,
    /// The quirks behind it; for a real compiler, those that make its model fail alike.
    pub causes: Vec<Quirk>,
}

#[derive(Clone, Debug)]
pub(crate) struct Occurrence {
    pub index: u64,
    pub signature: Signature,
}

/// The built-in toolchain that tells causes apart: the one under test, or a real release's model.
#[derive(Clone, Copy)]
struct Guide {
    whole: BuiltIn,
    /// Without the quirks whose failures have been examined.
    rest: BuiltIn,
}

/// What is known about the failures of one rule.
pub(crate) struct Investigation<'a> {
    judge: Judge<'a>,
    sample: Sample,
    guide: Option<Guide>,
    occurrences: HashMap<Signature, u64>,
    pending: Vec<Occurrence>,
    /// The quirks reported as causes.
    blamed: HashSet<Quirk>,
    /// The signatures reported without a cause.
    unexplained: HashSet<Signature>,
    reported: HashSet<Vec<Step>>,
}

impl<'a> Investigation<'a> {
    pub fn new(judge: Judge<'a>, sample: Sample) -> Self {
        let model = judge.toolchain.model();
        Self {
            judge,
            sample,
            guide: model.map(|whole| Guide { whole, rest: whole }),
            occurrences: HashMap::new(),
            pending: Vec::new(),
            blamed: HashSet::new(),
            unexplained: HashSet::new(),
            reported: HashSet::new(),
        }
    }

    pub fn note(&mut self, occurrence: Occurrence) {
        let signature = occurrence.signature.clone();
        let count = self.occurrences.entry(signature).or_default();
        *count += 1;
        if *count <= EXAMINED_AT_FIRST || count.is_multiple_of(EXAMINED_LATER) || self.is_real() {
            self.pending.push(occurrence);
        }
    }

    /// Examines the occurrences noted since the last call.
    pub fn pursue(&mut self) -> Result<Vec<Failure>, ToolchainError> {
        let mut drawer = Drawer::new(self.sample, self.judge.toolchain);
        let mut suspects = Vec::new();
        for occurrence in std::mem::take(&mut self.pending) {
            let build = drawer.tree(occurrence.index).current();
            let trial = Trial::of(&build, occurrence.signature.relation, "")
                .expect("the relation applied when the occurrence was found");
            if self.may_be_new(&occurrence.signature, &trial) {
                suspects.push((occurrence, trial));
            }
        }
        // The best example breaks a rule, as an error, with flags that make sense, and names a device.
        suspects.sort_by_cached_key(|(occurrence, trial)| {
            let symptom = &occurrence.signature;
            let length = crate::length_of(&trial.scenario);
            (
                symptom.relation,
                self.mistakes(trial),
                Reverse(symptom.severity),
                symptom.backend.is_some_and(Triple::is_jit),
                length,
            )
        });
        let mut failures = Vec::new();
        for (occurrence, trial) in suspects {
            if self.may_be_new(&occurrence.signature, &trial)
                && let Some(failure) = self.examine(&mut drawer, &occurrence, &trial)?
                && self.reported.insert(failure.scenario.steps.clone())
            {
                failures.push(failure);
            }
        }
        Ok(failures)
    }

    fn is_real(&self) -> bool {
        self.judge.toolchain.is_real()
    }

    fn find_on(&self, model: BuiltIn, signature: &Signature, trial: &Trial) -> Option<Violation> {
        let toolchain = &Toolchain::BuiltIn(model);
        self.judge.on(toolchain).find(signature, trial).ok()?
    }

    fn shows(&self, model: BuiltIn, signature: &Signature, trial: &Trial) -> bool {
        self.find_on(model, signature, trial).is_some()
    }

    fn causes(&self, model: BuiltIn, signature: &Signature, trial: &Trial) -> Vec<Quirk> {
        model.quirks_behind(|fewer| self.shows(*fewer, signature, trial))
    }

    fn mistakes(&self, trial: &Trial) -> Mistakes {
        Mistakes::of(&trial.scenario, self.judge.ocloc)
    }

    /// The guide, if it fails as the toolchain does.
    fn guide_for(&self, signature: &Signature, trial: &Trial) -> Option<Guide> {
        self.guide
            .filter(|guide| !self.is_real() || self.shows(guide.whole, signature, trial))
    }

    fn may_be_new(&self, signature: &Signature, trial: &Trial) -> bool {
        !self.unexplained.contains(signature)
            && self
                .guide_for(signature, trial)
                .is_none_or(|it| it.rest == it.whole || self.shows(it.rest, signature, trial))
    }

    /// Shrinks a case, and gives its failure unless that turns out to be a known one.
    fn examine(
        &mut self,
        drawer: &mut Drawer,
        occurrence: &Occurrence,
        trial: &Trial,
    ) -> Result<Option<Failure>, ToolchainError> {
        let (signature, mistakes) = (&occurrence.signature, self.mistakes(trial));
        if let Some(Guide { whole, rest }) = self.guide_for(signature, trial) {
            let smallest = self.shrink(drawer, occurrence, BUILT_IN_RUNS, |smaller| {
                Ok(self.shows(rest, signature, smaller)
                    && self.mistakes(smaller) <= mistakes
                    && self.shows(whole, signature, smaller))
            })?;
            let unreported = self.causes(rest, signature, &smallest);
            let smallest = self.trim(whole, signature, smallest);
            if let Some(violation) = self.judge.find(signature, &smallest)? {
                let causes = self.causes(whole, signature, &smallest);
                self.set_aside(signature, &unreported);
                let known = self.blamed.len();
                self.blamed.extend(culprits(&causes));
                let is_new = causes.is_empty() || self.blamed.len() > known;
                return Ok(is_new.then(|| failure(violation, smallest, causes)));
            }
        }
        let smallest = self.shrink(drawer, occurrence, REAL_RUNS, |it| {
            Ok(self.mistakes(it) <= mistakes && self.judge.find(signature, it)?.is_some())
        })?;
        self.set_aside(signature, &[]);
        let violation = self.judge.find(signature, &smallest)?;
        let violation = violation.unwrap_or_else(|| Violation::unrepeatable(signature));
        Ok(Some(failure(violation, smallest, Vec::new())))
    }

    /// Drops the flags that only a model with quirks switched off needs to fail on this option.
    fn trim(&self, whole: BuiltIn, signature: &Signature, trial: Trial) -> Trial {
        if trial.against.is_some() {
            return trial;
        }
        let option_of = |it: &Trial| Some(self.find_on(whole, signature, it)?.finding.option);
        let (option, mistakes) = (option_of(&trial), self.mistakes(&trial));
        let Ok(trimmed) = shrink_scenario(&trial.scenario, BUILT_IN_RUNS, |smaller| {
            let smaller = smaller.clone().into();
            let is_alike = option_of(&smaller) == option && self.mistakes(&smaller) <= mistakes;
            Ok::<_, Infallible>(is_alike)
        });
        trimmed.into()
    }

    /// Sees to it that cases with these causes, or without any but with this signature, are passed over.
    fn set_aside(&mut self, signature: &Signature, causes: &[Quirk]) {
        match &mut self.guide {
            Some(Guide { rest, .. }) if !causes.is_empty() => {
                rest.quirks = culprits(causes).fold(rest.quirks, Quirks::without);
            }
            _ => _ = self.unexplained.insert(signature.clone()),
        }
    }

    fn shrink(
        &self,
        drawer: &mut Drawer,
        occurrence: &Occurrence,
        runs: usize,
        fails: impl Fn(&Trial) -> Result<bool, ToolchainError>,
    ) -> Result<Trial, ToolchainError> {
        let relation = occurrence.signature.relation;
        let id = self.sample.id(occurrence.index);
        let trial_of = |build: &_| Trial::of(build, relation, &id);
        // With few runs to spend, the greedy pass gets further; but it cannot keep a relation.
        let is_greedy_only = runs == REAL_RUNS && relation.is_none();
        let tree_runs = if is_greedy_only { 0 } else { runs };
        let build = shrink_tree(drawer.tree(occurrence.index), tree_runs, |build| {
            trial_of(build).map_or(Ok(false), |smaller| fails(&smaller))
        })?;
        let trial =
            trial_of(&build).expect("shrinking keeps only builds that the relation applies to");
        if relation.is_some() {
            return Ok(trial);
        }
        shrink_scenario(&trial.scenario, runs, |it| fails(&it.clone().into())).map(Trial::from)
    }
}

/// The faults among `causes`, if there are any: a convention that one needs is not to blame.
fn culprits(causes: &[Quirk]) -> impl Iterator<Item = Quirk> {
    let has_fault = causes.iter().any(|quirk| quirk.is_fault());
    let all = causes.iter().copied();
    all.filter(move |quirk| quirk.is_fault() == has_fault)
}

fn failure(violation: Violation, trial: Trial, causes: Vec<Quirk>) -> Failure {
    Failure {
        violation,
        scenario: trial.scenario,
        against: trial.against.map(|(_, original)| original.steps),
        causes,
    }
}
