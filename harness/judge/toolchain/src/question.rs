//! One scenario before and after a change: of the offload model, or of the compiler.

use fwdcheck_core::flags::Syntax;
use fwdcheck_core::{NotJudged, Obstacle, OffloadModel, Scenario};
use fwdcheck_rules::{Comparison, OptionList, compare};

use crate::{Evaluation, Evaluator, HOST_COMPILER, Toolchain, ToolchainError};

#[derive(Clone, Copy, Debug)]
pub struct Question<'a> {
    /// With today's toolchain.
    pub evaluator: Evaluator<'a>,
    /// The toolchain that would replace it. Without one, the new offload model replaces the old.
    pub against: Option<&'a Toolchain>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Before,
    After,
}

impl<'a> From<Evaluator<'a>> for Question<'a> {
    fn from(evaluator: Evaluator<'a>) -> Self {
        Self {
            evaluator,
            against: None,
        }
    }
}

impl Question<'_> {
    /// What a build is tried with, beside what it has today.
    pub fn change_in_words(self) -> String {
        self.against.map_or(
            "the new offload model (`--offload-new-driver`)".to_owned(),
            Toolchain::in_words,
        )
    }

    /// Two toolchains are compared in the scenario's own offload model.
    pub fn evaluate(self, scenario: &Scenario, side: Side) -> Result<Evaluation, ToolchainError> {
        let mut evaluator = self.evaluator;
        if let (Some(other), Side::After) = (self.against, side) {
            evaluator.toolchain = other;
        }
        let scenario = match evaluator.builds && evaluator.toolchain.is_real() {
            true => &with_own_host_compiler(scenario),
            false => scenario,
        };
        match (self.against, side) {
            (Some(_), _) => evaluator.evaluate(scenario),
            (None, Side::Before) => evaluator.evaluate_in(scenario, OffloadModel::Old),
            (None, Side::After) => evaluator.evaluate_in(scenario, OffloadModel::New),
        }
    }

    pub fn evaluate_both(self, scenario: &Scenario) -> Result<[Evaluation; 2], ToolchainError> {
        Ok([
            self.evaluate(scenario, Side::Before)?,
            self.evaluate(scenario, Side::After)?,
        ])
    }

    /// Two builds in which no device gets anything are not `same`: their options are yet to travel.
    pub fn compare(self, before: &Evaluation, after: &Evaluation) -> Result<Comparison, NotJudged> {
        let idle = |it: &Evaluation| {
            it.trace
                .not_judged()
                .filter(|it| it.obstacle == Obstacle::NoBackend)
        };
        let unmodelled = before.unmodelled.clone().or(after.unmodelled.clone());
        if let Some(why) = unmodelled
            .or_else(|| before.inconclusive())
            .or_else(|| after.inconclusive())
            .or_else(|| idle(before).and(idle(after)))
        {
            return Err(why);
        }
        let comparison = self.changes(before, after);
        match self.evaluator.wanted.not_simulated() {
            Some(reason) if comparison.changes.is_empty() => {
                Err(NotJudged::new(Obstacle::Unmodelled, reason))
            }
            _ => Ok(comparison),
        }
    }

    fn changes(self, before: &Evaluation, after: &Evaluation) -> Comparison {
        let wanted = self.evaluator.wanted.gpus();
        let by_jobs = compare(&before.program, &after.program, &wanted);
        let (old, new) = match (&before.built, &after.built) {
            (Some(old), Some(new)) => (old, new),
            _ if before.program().builds() && after.program().builds() => return by_jobs,
            _ => (before.program(), after.program()),
        };
        // The options of the tools before the backend show in the jobs alone.
        let mut changes = compare(old, new, &wanted).changes;
        changes.extend(by_jobs.changes.into_iter().filter(|it| {
            matches!(it.list, OptionList::Translator | OptionList::PostLink)
                && old.builds()
                && new.builds()
        }));
        changes.into()
    }

    pub fn has_real(self) -> bool {
        self.evaluator.toolchain.is_real() || self.against.is_some_and(Toolchain::is_real)
    }
}

/// No program that a scenario names is ever run, and which host compiler it is changes no device code.
fn with_own_host_compiler(scenario: &Scenario) -> Scenario {
    const FLAG: &str = "-fsycl-host-compiler=";
    let mut scenario = scenario.clone();
    let own = |word: &String| match word.starts_with(FLAG) {
        true => [FLAG, HOST_COMPILER].concat(),
        false => word.clone(),
    };
    for step in &mut scenario.steps {
        if step.iter().any(|it| it.starts_with(FLAG)) && !Syntax::of(step).is_cl() {
            *step = step.iter().map(own).collect();
        }
    }
    scenario
}
