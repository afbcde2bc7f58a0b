//! What must hold of a command line.

use fwdcheck_core::{NotJudged, Obstacle, Scenario, Trace};
use fwdcheck_ocloc::Ocloc;
use fwdcheck_rules::{ChangeKind, Detail, Finding, Received, Rule, changes, program};
use fwdcheck_toolchain::real::needs_vendors_sdk;
use fwdcheck_toolchain::{Evaluation, Evaluator, Release, Toolchain, ToolchainError};

use crate::coverage::Reach;
use crate::generate::AnyBuild;
use crate::is_unsupported;
use crate::known::{self, Known};
use crate::relation::Relation;
use crate::violation::{Origin, Signature, Violation};

/// A command line to judge by the rules, or against another that should mean the same.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Trial {
    pub scenario: Scenario,
    pub against: Option<(Relation, Scenario)>,
}

impl Trial {
    /// Nothing, if `relation` does not apply to `build`.
    pub fn of(build: &AnyBuild, relation: Option<Relation>, id: &str) -> Option<Self> {
        Some(match relation {
            None => build.scenario(id).into(),
            Some(relation) => Self {
                scenario: relation.apply(build)?.scenario(id),
                against: Some((relation, build.scenario(id))),
            },
        })
    }
}

impl From<Scenario> for Trial {
    fn from(scenario: Scenario) -> Self {
        Self {
            scenario,
            against: None,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Judge<'a> {
    pub toolchain: &'a Toolchain,
    pub ocloc: &'a Ocloc,
    /// Violations that it does not report.
    pub known: Option<&'a Known>,
    /// A real compiler builds the line too, and its program is judged.
    pub builds: bool,
}

impl<'a> Judge<'a> {
    pub fn on(self, toolchain: &'a Toolchain) -> Self {
        Self { toolchain, ..self }
    }

    /// The broken rules that are not known, and how far the options were seen to travel. With a
    /// baseline, it is a violation too that a line is not judged which its model judges.
    pub fn by_the_rules(
        self,
        scenario: &Scenario,
    ) -> Result<(Vec<Violation>, Reach, Trace), ToolchainError> {
        let (mut violations, reach, trace) = self.all_broken_rules(scenario)?;
        let Some(known) = self.known else {
            return Ok((violations, reach, trace));
        };
        let (modelled, should_be_judged) = match known.model.map(Toolchain::BuiltIn) {
            Some(model) => {
                let (violations, reach, _) = self.on(&model).all_broken_rules(scenario)?;
                (violations, !matches!(reach, Reach::None(_)))
            }
            None => (Vec::new(), true),
        };
        if let Reach::None(why) = &reach
            && should_be_judged
            && !known::entry_of_obstacle(why, &trace).is_some_and(|it| known.lists(&it))
        {
            violations.push(Violation::not_judged(why, scenario.model()));
        }
        Ok((self.unknown(violations, &modelled, scenario), reach, trace))
    }

    /// Whether a line that is not judged should have been: it needs no other vendor's SDK, and the
    /// release's model, or else the reference, judges it.
    pub fn is_gap(self, scenario: &Scenario, why: &NotJudged) -> Result<bool, ToolchainError> {
        let is_excused = why.obstacle == Obstacle::Unsupported
            && needs_vendors_sdk(scenario.steps.iter().flatten());
        if is_excused || !self.toolchain.is_real() {
            return Ok(false);
        }
        let toolchain = &Toolchain::from(self.toolchain.release().unwrap_or(Release::Reference));
        let (_, reach, _) = self.on(toolchain).all_broken_rules(scenario)?;
        Ok(!matches!(reach, Reach::None(_)))
    }

    fn unknown(
        self,
        mut found: Vec<Violation>,
        modelled: &[Violation],
        scenario: &Scenario,
    ) -> Vec<Violation> {
        found.retain(|it| {
            let is_listed = |known: &Known| known.lists(&known::entry_of(it, scenario));
            let is_same = |other: &Violation| other.finding.is_same_fault(&it.finding);
            !modelled.iter().any(is_same) && !self.known.is_some_and(is_listed)
        });
        found
    }

    /// The differences that are not known. `original` comes with its trace.
    pub fn by_relation(
        self,
        relation: Relation,
        original: (&Scenario, &Trace),
        scenario: &Scenario,
    ) -> Result<Vec<Violation>, ToolchainError> {
        let found = self.broken_relation(relation, original, scenario)?;
        let mut modelled = Vec::new();
        if !found.is_empty()
            && let Some(model) = self.known.and_then(|known| known.model)
        {
            let model = &Toolchain::BuiltIn(model);
            let original = (original.0, &model.trace(original.0)?);
            modelled = self
                .on(model)
                .broken_relation(relation, original, scenario)?;
        }
        Ok(self.unknown(found, &modelled, scenario))
    }

    fn all_broken_rules(
        self,
        scenario: &Scenario,
    ) -> Result<(Vec<Violation>, Reach, Trace), ToolchainError> {
        let evaluator = Evaluator {
            builds: self.builds,
            warns_of_idle_flags: false,
            ..Evaluator::new(self.toolchain, self.ocloc)
        };
        let Evaluation {
            trace,
            report,
            found_by_build,
            unmodelled,
            ..
        } = evaluator.evaluate(scenario)?;
        let mut in_program = report.findings;
        let in_jobs = broken_rules(in_program.split_off(found_by_build));
        let reach = match unmodelled.or_else(|| trace.not_judged().filter(|_| in_jobs.is_empty())) {
            None => Reach::Whole,
            Some(why) if self.toolchain.is_due_to_flags(scenario, why.obstacle)? => {
                Reach::RightStop
            }
            Some(why) => Reach::None(why),
        };
        let origin = |finding: &Finding| match self.toolchain.model() {
            Some(_) => Origin::Any,
            None => Origin::of(finding, scenario),
        };
        let in_jobs = in_jobs.into_iter().map(|it| (origin(&it), it));
        let all = in_jobs.chain(in_program.into_iter().map(|it| (Origin::Program, it)));
        let violations = all.map(|(origin, it)| Violation::new(it, scenario.model(), origin));
        Ok((violations.collect(), reach, trace))
    }

    fn broken_relation(
        self,
        relation: Relation,
        (original, old_trace): (&Scenario, &Trace),
        scenario: &Scenario,
    ) -> Result<Vec<Violation>, ToolchainError> {
        let evaluator = Evaluator::new(self.toolchain, self.ocloc);
        let new_trace = self.toolchain.trace(scenario)?;
        let sides = [(original, old_trace), (scenario, &new_trace)];
        let [before, after] = sides.map(|(scenario, trace)| {
            program::of_calls(&evaluator.known_part(scenario, trace), self.ocloc)
        });
        let is_comparable = match (before.builds(), after.builds()) {
            (true, true) => true,
            (false, false) => false,
            _ => {
                !relation.may_change_acceptance()
                    && !is_unsupported(old_trace)
                    && !is_unsupported(&new_trace)
            }
        };
        if !is_comparable {
            return Ok(Vec::new());
        }
        let mut changes = changes(&before, &after);
        match relation {
            Relation::AddedTarget => changes.retain(|change| {
                Received::all(&before)
                    .iter()
                    .any(|got| change.device.as_ref() == Some(&got.device))
            }),
            // As in `diff`: each model may choose its own way to these, as long as the rules agree.
            Relation::OtherModel => changes.retain(|change| change.kind < ChangeKind::Library),
            _ => {}
        }
        // Where a rule objects, that is reported as such, when such a line is drawn.
        for (scenario, trace) in sides.into_iter().filter(|_| !changes.is_empty()) {
            let judged = evaluator.judge(scenario.clone(), trace.clone())?;
            if judged.unmodelled.is_some() || !broken_rules(judged.report.findings).is_empty() {
                return Ok(Vec::new());
            }
        }
        let violation = |change| Violation::of_change(change, relation, scenario.model());
        Ok(changes.into_iter().map(violation).collect())
    }

    pub fn find(
        mut self,
        wanted: &Signature,
        trial: &Trial,
    ) -> Result<Option<Violation>, ToolchainError> {
        self.builds = wanted.origin == Origin::Program;
        let found = match &trial.against {
            Some((relation, original)) => {
                let trace = self.toolchain.trace(original)?;
                self.by_relation(*relation, (original, &trace), &trial.scenario)?
            }
            None => self.by_the_rules(&trial.scenario)?.0,
        };
        Ok(found.into_iter().find(|it| it.signature() == *wanted))
    }
}

fn broken_rules(mut found: Vec<Finding>) -> Vec<Finding> {
    // These are the generator's doing, not the toolchain's.
    found.retain(|it| it.rule != Rule::Ineffective && it.detail != Detail::ContraryFlags);
    // Beside another error, a refusal is only its consequence.
    let is_cause = |it: &Finding| it.is_error() && it.rule != Rule::Rejected;
    if found.iter().any(is_cause) {
        found.retain(|finding| finding.rule != Rule::Rejected);
    }
    found
}

/// What is wrong with a command line on any toolchain. Less makes a better example.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Mistakes {
    cannot_build: bool,
    ineffective_flags: usize,
}

impl Mistakes {
    pub fn of(scenario: &Scenario, ocloc: &Ocloc) -> Self {
        let evaluation = Evaluator::new(&Release::Reference.into(), ocloc).evaluate(scenario);
        let mistakes = evaluation.map(|it| Self {
            cannot_build: !it.program.builds(),
            ineffective_flags: it.report.findings.len(),
        });
        mistakes.unwrap_or_default()
    }
}
