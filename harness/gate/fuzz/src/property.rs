//! What must hold of a command line.

use std::borrow::Cow;

use fwdcheck_core::{NotJudged, Obstacle, Scenario, Trace};
use fwdcheck_ocloc::Release as OclocRelease;
use fwdcheck_rules::{Change, ChangeKind, Delivery, Finding, Rule, findings};
use fwdcheck_toolchain::real::needs_vendors_sdk;
use fwdcheck_toolchain::{Release, Toolchain, ToolchainError};

use crate::breach::{Breach, Origin, Signature};
use crate::coverage::Sight;
use crate::generate::AnyBuild;
use crate::is_unsupported;
use crate::known::{self, Known};
use crate::relation::Relation;
use crate::violation::{Violation, of_change, of_finding};

/// A command line to judge by the rules, or against another that should mean the same.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Trial {
    pub scenario: Scenario,
    pub against: Option<(Relation, Scenario)>,
}

impl Trial {
    /// Nothing, if `relation` does not apply to `build`.
    pub fn of(build: &AnyBuild, relation: Option<Relation>, id: &str) -> Option<Self> {
        let scenario = build.scenario(id);
        Some(match (relation, build) {
            (None, _) => scenario.into(),
            (Some(_), AnyBuild::Community(_)) => return None,
            (Some(relation), AnyBuild::Dpcpp(build)) => Self {
                against: Some((relation, scenario)),
                scenario: relation.apply(build)?.scenario(id),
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
    pub ocloc: OclocRelease,
    /// Violations that it does not report.
    pub known: Option<&'a Known>,
    /// A real compiler builds the line too, and its program is judged.
    pub builds: bool,
}

impl Judge<'_> {
    /// The broken rules that are not known, and how far the options were seen to travel. With a
    /// baseline, it is a violation too that a line is not judged which its model judges.
    pub fn by_the_rules(self, scenario: &Scenario) -> Result<(Vec<Breach>, Sight), ToolchainError> {
        let (mut violations, sight) = self.all_broken_rules(scenario)?;
        let Some(known) = self.known else {
            return Ok((violations, sight));
        };
        let model = known.model.map(Toolchain::BuiltIn);
        let on_model = model.as_ref().map(|toolchain| Judge { toolchain, ..self });
        let modelled = on_model
            .map(|it| it.all_broken_rules(scenario))
            .transpose()?;
        if let Sight::None(why) = &sight
            && !matches!(modelled, Some((_, Sight::None(_))))
            && !known::entry_of_obstacle(why).is_some_and(|it| known.lists(&it))
        {
            violations.push(Violation::not_judged(why, scenario.model()).into());
        }
        let modelled = modelled
            .map(|(violations, _)| violations)
            .unwrap_or_default();
        Ok((self.unknown(violations, &modelled, scenario), sight))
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
        let (_, sight) = Judge { toolchain, ..self }.all_broken_rules(scenario)?;
        Ok(!matches!(sight, Sight::None(_)))
    }

    fn unknown(
        self,
        mut found: Vec<Breach>,
        modelled: &[Breach],
        scenario: &Scenario,
    ) -> Vec<Breach> {
        found.retain(|Breach { violation: it, .. }| {
            let is_listed = |known: &Known| known.lists(&known::entry_of(it, scenario));
            !modelled
                .iter()
                .any(|other| other.violation.is_same_fault(it))
                && !self.known.is_some_and(is_listed)
        });
        found
    }

    pub fn violations(self, trial: &Trial) -> Result<Vec<Breach>, ToolchainError> {
        let Some((relation, original)) = &trial.against else {
            return Ok(self.by_the_rules(&trial.scenario)?.0);
        };
        let broken_on =
            |judge: Judge<'_>| judge.broken_relation(*relation, original, &trial.scenario);
        let found = broken_on(self)?;
        let model = self
            .known
            .and_then(|known| known.model)
            .filter(|_| !found.is_empty());
        let model = model.map(Toolchain::BuiltIn);
        let modelled = model
            .as_ref()
            .map(|toolchain| broken_on(Judge { toolchain, ..self }));
        Ok(self.unknown(
            found,
            &modelled.transpose()?.unwrap_or_default(),
            &trial.scenario,
        ))
    }

    fn all_broken_rules(self, scenario: &Scenario) -> Result<(Vec<Breach>, Sight), ToolchainError> {
        let trace = self.toolchain.trace(scenario)?;
        let (broken, unseen) = match self.broken_rules(scenario, &trace) {
            Ok(broken) if broken.is_empty() => (broken, trace.not_judged()),
            Ok(broken) => (broken, None),
            Err(why) => (Vec::new(), Some(why)),
        };
        let sight = match unseen {
            None => Sight::Whole,
            Some(why) if Toolchain::is_due_to_flags(scenario, why.obstacle)? => Sight::RightStop,
            Some(why) => Sight::None(why),
        };
        let witness = match self.builds && self.toolchain.unmodelled(scenario, &trace).is_none() {
            true => self.toolchain.witness(scenario, &trace)?,
            false => None,
        };
        let in_program = witness.map_or_else(Vec::new, |witness| {
            (self.toolchain).check_program(scenario, &trace, &broken, &witness, self.ocloc)
        });
        let has_causes = self.toolchain.model().is_some();
        let in_words = broken.into_iter().map(|finding| match has_causes {
            true => (Origin::Any, finding),
            false => (Origin::of(&finding, scenario), finding),
        });
        let model = scenario.model();
        let all = in_words.chain(in_program.into_iter().map(|it| (Origin::Program, it)));
        let breaches = all.map(|(origin, finding)| Breach {
            violation: of_finding(finding, model),
            origin,
        });
        Ok((breaches.collect(), sight))
    }

    fn known_trace(self, scenario: &Scenario) -> Result<Trace, ToolchainError> {
        let trace = self.toolchain.trace(scenario)?;
        Ok(
            match self.toolchain.known_part(scenario, &trace, self.ocloc) {
                Cow::Owned(known) => known,
                Cow::Borrowed(_) => trace,
            },
        )
    }

    fn broken_relation(
        self,
        relation: Relation,
        original: &Scenario,
        scenario: &Scenario,
    ) -> Result<Vec<Breach>, ToolchainError> {
        let trace = self.known_trace(scenario)?;
        let is_sound = |scenario, trace| {
            self.broken_rules(scenario, trace)
                .is_ok_and(|it| it.is_empty())
        };
        // What a rule objects to is reported as that, when such a line is drawn.
        if !is_sound(scenario, &trace) {
            return Ok(Vec::new());
        }
        let original_trace = self.known_trace(original)?;
        let changes = self.changes(relation, &original_trace, &trace);
        if changes.is_empty() || !is_sound(original, &original_trace) {
            return Ok(Vec::new());
        }
        let model = scenario.model();
        Ok(changes
            .into_iter()
            .map(|change| of_change(change, relation, model).into())
            .collect())
    }

    pub fn find(
        mut self,
        wanted: &Signature,
        trial: &Trial,
    ) -> Result<Option<Violation>, ToolchainError> {
        self.builds = wanted.origin == Origin::Program;
        let mut breaches = self.violations(trial)?.into_iter();
        let found = breaches
            .find(|it| it.violation.symptom == wanted.symptom && it.origin == wanted.origin);
        Ok(found.map(|it| it.violation))
    }

    fn broken_rules(self, scenario: &Scenario, trace: &Trace) -> Result<Vec<Finding>, NotJudged> {
        let mut found = self.toolchain.findings(scenario, trace, self.ocloc)?;
        // An ineffective flag is the generator's doing, not the toolchain's.
        found.retain(|finding| finding.rule != Rule::Ineffective);
        // Beside another error, a refusal is only its consequence.
        if found
            .iter()
            .any(|finding| finding.is_error() && finding.rule != Rule::Rejected)
        {
            found.retain(|finding| finding.rule != Rule::Rejected);
        }
        Ok(found)
    }

    fn changes(self, relation: Relation, original: &Trace, changed: &Trace) -> Vec<Change> {
        let before = Delivery::of(original, self.ocloc);
        let after = Delivery::of(changed, self.ocloc);
        let is_comparable = match (before.builds(), after.builds()) {
            (true, true) => true,
            (false, false) => false,
            _ => {
                !relation.may_change_acceptance()
                    && !is_unsupported(original)
                    && !is_unsupported(changed)
            }
        };
        if !is_comparable {
            return Vec::new();
        }
        let mut changes = before.changes_to(&after);
        if relation == Relation::AddedTarget {
            let had = |device| before.received.iter().any(|got| got.device == device);
            changes.retain(|change| change.device.clone().is_some_and(had));
        }
        if relation == Relation::OtherModel {
            // As in `diff`: each model may choose its own way to these, as long as the rules agree.
            changes.retain(|change| {
                !matches!(
                    change.kind,
                    ChangeKind::Library | ChangeKind::PostLinkTarget
                )
            });
        }
        changes
    }
}

/// What is wrong with a command line on any toolchain. Less makes a better example.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Mistakes {
    cannot_build: bool,
    ineffective_flags: usize,
}

impl Mistakes {
    pub fn of(scenario: &Scenario, ocloc: OclocRelease) -> Self {
        let trace = Toolchain::from(Release::Reference).trace(scenario);
        trace.map_or_else(
            |_| Self::default(),
            |trace| Self {
                cannot_build: !Delivery::of(&trace, ocloc).builds(),
                ineffective_flags: findings(scenario, &trace, ocloc).len(),
            },
        )
    }
}
