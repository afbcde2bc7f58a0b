//! Telling a new failure from a known one, and shrinking it.
//!
//! On a built-in toolchain two failures of one rule are the same if the same quirks are behind
//! them. So a case is new if it still fails with the quirks that were already reported switched
//! off, which takes one trace to see. A real release is shrunk on its model, which is a thousand
//! times as fast, and then asked to confirm. Where no quirk is to blame, the symptom decides.

use std::collections::{HashMap, HashSet};

use fwdcheck_toolchain::{BuiltIn, Release, Toolchain, ToolchainError};
use fwdcheck_trace::{Quirk, Scenario, Step};
use serde::Serialize;

use crate::generate::{Drawer, Sample};
use crate::property::{Judge, Symptom, Trial, Violation};
use crate::shrink::{shrink_scenario, shrink_tree};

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

#[derive(Clone, Copy, Debug)]
pub(crate) struct Witness {
    pub index: u64,
    pub symptom: Symptom,
}

/// What is known about the failures of one rule.
pub(crate) struct Investigation<'a> {
    judge: Judge<'a>,
    sample: Sample,
    /// The toolchain or its model, and the same without the quirks reported so far.
    models: Option<(Toolchain, BuiltIn)>,
    occurrences: HashMap<Symptom, u64>,
    pending: Vec<Witness>,
    /// The symptoms reported without a cause.
    unexplained: HashSet<Symptom>,
    reported: HashSet<Vec<Step>>,
}

impl<'a> Investigation<'a> {
    pub fn new(judge: Judge<'a>, sample: Sample) -> Self {
        let model = match judge.toolchain {
            Toolchain::BuiltIn(built_in) => Some(*built_in),
            real => real.release().map(BuiltIn::from),
        };
        Self {
            judge,
            sample,
            models: model.map(|model| (Toolchain::BuiltIn(model), model)),
            occurrences: HashMap::new(),
            pending: Vec::new(),
            unexplained: HashSet::new(),
            reported: HashSet::new(),
        }
    }

    pub fn note(&mut self, witness: Witness) {
        let count = self.occurrences.entry(witness.symptom).or_default();
        *count += 1;
        if *count <= EXAMINED_AT_FIRST || count.is_multiple_of(EXAMINED_LATER) || self.is_real() {
            self.pending.push(witness);
        }
    }

    /// Examines the witnesses noted since the last call.
    pub fn pursue(&mut self) -> Result<Vec<Failure>, ToolchainError> {
        let mut drawer = Drawer::new(self.sample);
        let mut suspects = Vec::new();
        for witness in std::mem::take(&mut self.pending) {
            let trial = self.trial(&mut drawer, witness);
            if self.may_be_new(witness.symptom, &trial)? {
                suspects.push((self.is_sound(&trial)?, witness, trial));
            }
        }
        // A line that ought to build is the better example, and so is one that a rule objects to.
        suspects.sort_by_key(|(is_sound, _, trial)| {
            (
                trial.against.is_some(),
                !is_sound,
                crate::length_of(&trial.scenario),
            )
        });
        let mut failures = Vec::new();
        for (is_sound, witness, trial) in suspects {
            if self.may_be_new(witness.symptom, &trial)? {
                let failure = self.examine(&mut drawer, witness, &trial, is_sound)?;
                if self.reported.insert(failure.scenario.steps.clone()) {
                    failures.push(failure);
                }
            }
        }
        Ok(failures)
    }

    fn is_real(&self) -> bool {
        matches!(self.judge.toolchain, Toolchain::Real(_))
    }

    fn on<'b>(&self, toolchain: &'b Toolchain) -> Judge<'b> {
        Judge {
            toolchain,
            ocloc: self.judge.ocloc,
        }
    }

    fn trial(&self, drawer: &mut Drawer, witness: Witness) -> Trial {
        let build = drawer.tree(witness.index).current();
        Trial::of(
            &build,
            witness.symptom.relation,
            &self.sample.id(witness.index),
        )
        .expect("the relation applied when the witness was found")
    }

    fn is_sound(&self, trial: &Trial) -> Result<bool, ToolchainError> {
        self.on(&Release::Reference.into()).builds(&trial.scenario)
    }

    /// The whole model and what is unreported of it, if the model fails as the toolchain does.
    fn models_that_show(
        &self,
        symptom: Symptom,
        trial: &Trial,
    ) -> Result<Option<(&Toolchain, BuiltIn)>, ToolchainError> {
        Ok(match &self.models {
            Some((whole, rest)) if !self.is_real() || self.on(whole).shows(symptom, trial)? => {
                Some((whole, *rest))
            }
            _ => None,
        })
    }

    fn may_be_new(&self, symptom: Symptom, trial: &Trial) -> Result<bool, ToolchainError> {
        if self.unexplained.contains(&symptom) {
            return Ok(false);
        }
        match self.models_that_show(symptom, trial)? {
            Some((_, rest)) => self.on(&Toolchain::BuiltIn(rest)).shows(symptom, trial),
            None => Ok(true),
        }
    }

    fn examine(
        &mut self,
        drawer: &mut Drawer,
        witness: Witness,
        trial: &Trial,
        is_sound: bool,
    ) -> Result<Failure, ToolchainError> {
        let symptom = witness.symptom;
        let stays_sound =
            |smaller: &Trial| Ok::<_, ToolchainError>(!is_sound || self.is_sound(smaller)?);
        if let Some((whole, rest)) = self.models_that_show(symptom, trial)? {
            let smallest = self.shrink(drawer, witness, BUILT_IN_RUNS, |smaller| {
                Ok(self.on(&Toolchain::BuiltIn(rest)).shows(symptom, smaller)?
                    && self.on(whole).shows(symptom, smaller)?
                    && stays_sound(smaller)?)
            })?;
            let causes = rest.quirks_behind(|fewer| {
                self.on(&Toolchain::BuiltIn(*fewer))
                    .shows(symptom, &smallest)
                    .unwrap_or(false)
            });
            if let Some(violation) = self.judge.find(symptom, &smallest)? {
                self.mark_reported(symptom, &causes);
                return Ok(failure(violation, smallest, causes));
            }
        }
        let smallest = self.shrink(drawer, witness, REAL_RUNS, |smaller| {
            Ok(stays_sound(smaller)? && self.judge.shows(symptom, smaller)?)
        })?;
        let violation = self.judge.find(symptom, &smallest)?;
        self.mark_reported(symptom, &[]);
        let violation = violation.unwrap_or_else(|| Violation::unrepeatable(symptom));
        Ok(failure(violation, smallest, Vec::new()))
    }

    fn mark_reported(&mut self, symptom: Symptom, causes: &[Quirk]) {
        let has_fault = causes.iter().any(|quirk| quirk.is_fault());
        match &mut self.models {
            // A convention that a fault needs stays on, since other faults need it too.
            Some((_, rest)) if !causes.is_empty() => {
                for quirk in causes.iter().filter(|quirk| quirk.is_fault() == has_fault) {
                    rest.quirks = rest.quirks.without(*quirk);
                }
            }
            _ => _ = self.unexplained.insert(symptom),
        }
    }

    fn shrink(
        &self,
        drawer: &mut Drawer,
        witness: Witness,
        runs: usize,
        fails: impl Fn(&Trial) -> Result<bool, ToolchainError>,
    ) -> Result<Trial, ToolchainError> {
        let (relation, id) = (witness.symptom.relation, self.sample.id(witness.index));
        let trial_of = |build: &_| Trial::of(build, relation, &id);
        // With few runs to spend, the greedy pass gets further; but it cannot keep a relation.
        let tree_runs = if runs == REAL_RUNS && relation.is_none() {
            0
        } else {
            runs
        };
        let build = shrink_tree(drawer.tree(witness.index), tree_runs, |build| {
            trial_of(build).map_or(Ok(false), |smaller| fails(&smaller))
        })?;
        let trial =
            trial_of(&build).expect("shrinking keeps only builds that the relation applies to");
        if relation.is_some() {
            return Ok(trial);
        }
        Ok(shrink_scenario(&trial.scenario, runs, |smaller| {
            fails(&smaller.clone().into())
        })?
        .into())
    }
}

fn failure(violation: Violation, trial: Trial, causes: Vec<Quirk>) -> Failure {
    Failure {
        violation,
        scenario: trial.scenario,
        against: trial.against.map(|(_, original)| original.steps),
        causes,
    }
}
