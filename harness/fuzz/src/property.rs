//! What must hold of a command line, and how it can fail to.

use fwdcheck_ocloc::Release as OclocRelease;
use fwdcheck_rules::{
    Change, ChangeKind, Delivery, Device, Finding, Hop, Rule, Severity, findings,
};
use fwdcheck_toolchain::{Release, Toolchain, ToolchainError};
use fwdcheck_trace::{NotJudged, OffloadModel, Scenario, Trace, Triple};
use serde::Serialize;

use crate::coverage::Sight;
use crate::generate::Build;
use crate::is_unsupported;
use crate::known::{self, Known};
use crate::relation::Relation;

/// A command line to judge by the rules, or against another that should mean the same.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Trial {
    pub scenario: Scenario,
    pub against: Option<(Relation, Scenario)>,
}

impl Trial {
    /// Nothing, if `relation` does not apply to `build`.
    pub fn of(build: &Build, relation: Option<Relation>, id: &str) -> Option<Self> {
        let scenario = build.scenario(id);
        Some(match relation {
            None => scenario.into(),
            Some(relation) => Self {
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

/// A violation without its particulars: what shrinking keeps the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct Symptom {
    pub rule: Rule,
    pub severity: Severity,
    /// Set if no rule objects to either command line, and only their comparison fails.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub relation: Option<Relation>,
    pub model: OffloadModel,
    pub hop: Hop,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backend: Option<Triple>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Violation {
    #[serde(flatten)]
    pub symptom: Symptom,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub option: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device: Option<Device>,
    pub message: String,
}

impl Violation {
    fn is_same_fault(&self, other: &Self) -> bool {
        let [a, b] =
            [self, other].map(|it| (it.symptom.rule, it.symptom.severity, &it.option, &it.device));
        a == b
    }

    fn not_judged(why: &NotJudged, model: OffloadModel) -> Self {
        Self {
            symptom: Symptom {
                rule: Rule::Rejected,
                severity: Severity::Error,
                relation: None,
                model,
                hop: Hop::Driver,
                backend: None,
            },
            option: None,
            device: None,
            message: format!("this command line is no longer judged: {}", why.reason),
        }
    }

    /// For a symptom that a real compiler showed once and not again, as when it crashes by chance.
    pub(crate) fn unrepeatable(symptom: Symptom) -> Self {
        Self {
            symptom,
            option: None,
            device: None,
            message: "the compiler failed on this command line, but does not do so every time"
                .to_owned(),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Judge<'a> {
    pub toolchain: &'a Toolchain,
    pub ocloc: OclocRelease,
    /// Violations that it does not report.
    pub known: Option<&'a Known>,
}

impl Judge<'_> {
    /// The broken rules that are not known, and how far the options were seen to travel. With a
    /// baseline, it is a violation too that a line is not judged which its model judges.
    pub fn by_the_rules(
        self,
        scenario: &Scenario,
    ) -> Result<(Vec<Violation>, Sight), ToolchainError> {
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
            violations.push(Violation::not_judged(why, crate::model_of(scenario)));
        }
        let modelled = modelled
            .map(|(violations, _)| violations)
            .unwrap_or_default();
        Ok((self.unknown(violations, &modelled, scenario), sight))
    }

    fn unknown(
        self,
        mut found: Vec<Violation>,
        modelled: &[Violation],
        scenario: &Scenario,
    ) -> Vec<Violation> {
        found.retain(|it| {
            let is_listed = |known: &Known| known.lists(&known::entry_of(it, scenario));
            !modelled.iter().any(|other| other.is_same_fault(it))
                && !self.known.is_some_and(is_listed)
        });
        found
    }

    pub fn violations(self, trial: &Trial) -> Result<Vec<Violation>, ToolchainError> {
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

    fn all_broken_rules(
        self,
        scenario: &Scenario,
    ) -> Result<(Vec<Violation>, Sight), ToolchainError> {
        let trace = self.toolchain.trace(scenario)?;
        let broken = self.broken_rules(scenario, &trace);
        let unseen = || {
            self.toolchain
                .unmodelled(scenario, &trace)
                .or_else(|| trace.not_judged())
        };
        let sight = match broken.is_empty().then(unseen).flatten() {
            None => Sight::Whole,
            Some(why) if Toolchain::is_due_to_flags(scenario, why.obstacle)? => Sight::RightStop,
            Some(why) => Sight::None(why),
        };
        let model = crate::model_of(scenario);
        Ok((
            broken.into_iter().map(|it| of_finding(it, model)).collect(),
            sight,
        ))
    }

    fn broken_relation(
        self,
        relation: Relation,
        original: &Scenario,
        scenario: &Scenario,
    ) -> Result<Vec<Violation>, ToolchainError> {
        let trace = self.toolchain.trace(scenario)?;
        let broken = self.broken_rules(scenario, &trace);
        // What a rule objects to is reported as that, when such a line is drawn.
        if !broken.is_empty() {
            return Ok(Vec::new());
        }
        let original_trace = self.toolchain.trace(original)?;
        let changes = self.changes(relation, &original_trace, &trace);
        if changes.is_empty() || !self.broken_rules(original, &original_trace).is_empty() {
            return Ok(Vec::new());
        }
        let model = crate::model_of(scenario);
        Ok(changes
            .into_iter()
            .map(|change| of_change(change, relation, model))
            .collect())
    }

    pub fn find(
        self,
        symptom: Symptom,
        trial: &Trial,
    ) -> Result<Option<Violation>, ToolchainError> {
        let violations = self.violations(trial)?;
        Ok(violations
            .into_iter()
            .find(|found| found.symptom == symptom))
    }

    fn broken_rules(self, scenario: &Scenario, trace: &Trace) -> Vec<Finding> {
        let mut found = self.toolchain.findings(scenario, trace, self.ocloc);
        // An ineffective flag is the generator's doing, not the toolchain's.
        found.retain(|finding| finding.rule != Rule::Ineffective);
        // Beside another error, a refusal is only its consequence.
        if found
            .iter()
            .any(|finding| finding.is_error() && finding.rule != Rule::Rejected)
        {
            found.retain(|finding| finding.rule != Rule::Rejected);
        }
        found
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

fn backend_of(device: Option<&Device>) -> Option<Triple> {
    device.map(|device| Triple::parse(&device.to_string()).unwrap_or(Triple::Gpu))
}

fn of_finding(finding: Finding, model: OffloadModel) -> Violation {
    Violation {
        symptom: Symptom {
            rule: finding.rule,
            severity: finding.severity,
            relation: None,
            model,
            hop: finding.hop,
            backend: backend_of(finding.device.as_ref()),
        },
        option: finding.option,
        device: finding.device,
        message: finding.message,
    }
}

fn of_change(change: Change, relation: Relation, model: OffloadModel) -> Violation {
    let (rule, hop) = match change.kind {
        ChangeKind::NewFails | ChangeKind::OldFails => (Rule::Rejected, Hop::Backend),
        ChangeKind::DeviceLost | ChangeKind::DeviceGained => (Rule::WrongDevice, Hop::Backend),
        ChangeKind::OptionGained => (Rule::Leaked, Hop::Backend),
        ChangeKind::Library => (Rule::DeviceDisagreement, Hop::DeviceLink),
        ChangeKind::PostLinkTarget => (Rule::DeviceDisagreement, Hop::PostLink),
        _ => (Rule::Lost, Hop::Backend),
    };
    let rule = match relation {
        Relation::Respelt => Rule::Spelling,
        Relation::OverriddenDevice if rule != Rule::WrongDevice => Rule::DeviceDisagreement,
        _ => rule,
    };
    Violation {
        symptom: Symptom {
            rule,
            severity: Severity::Error,
            relation: Some(relation),
            model,
            hop,
            backend: backend_of(change.device.as_ref()),
        },
        option: change.option,
        device: change.device,
        message: format!("{}, {}", relation.description(), change.message),
    }
}
