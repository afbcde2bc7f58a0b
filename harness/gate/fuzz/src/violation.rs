//! A finding as the fuzzer has it: with the property that found it, and what tells it from others.

use fwdcheck_core::flags::Switch;
use fwdcheck_core::{NotJudged, OffloadModel, Scenario, Triple};
use fwdcheck_rules::{Change, ChangeKind, Device, Finding, Hop, Rule, Severity};
use serde::Serialize;

use crate::Relation;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Violation {
    #[serde(flatten)]
    pub finding: Finding,
    /// Set if no rule objects to either command line, and only their comparison fails.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub relation: Option<Relation>,
    pub model: OffloadModel,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backend: Option<Triple>,
    #[serde(skip)]
    pub(crate) origin: Origin,
}

/// A violation without its particulars: what shrinking keeps the same, and a report has one example of.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Signature {
    pub rule: Rule,
    pub severity: Severity,
    pub relation: Option<Relation>,
    pub model: OffloadModel,
    pub hop: Option<Hop>,
    pub backend: Option<Triple>,
    pub origin: Origin,
}

/// What tells violations apart where no model names their causes.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Origin {
    Any,
    /// An option that a flag implies.
    Implied(Option<String>),
    /// The flag that carries the option, without its value.
    Carrier(String),
    /// Only a real build shows it.
    Program,
}

impl Origin {
    pub fn of(finding: &Finding, scenario: &Scenario) -> Self {
        let flag = (finding.flag.filter(|_| finding.option.is_some()))
            .and_then(|place| scenario.steps.get(place.step)?.get(place.index));
        match flag {
            Some(flag) if Switch::of_flag(flag).is_some() => Self::Implied(finding.option.clone()),
            // By the backend, the flags' ways have joined.
            Some(flag) if finding.hop < Some(Hop::Translator) => {
                Self::Carrier(flag.split('=').next().unwrap_or(flag).to_owned())
            }
            _ => Self::Any,
        }
    }
}

impl Violation {
    pub(crate) fn new(finding: Finding, model: OffloadModel, origin: Origin) -> Self {
        Self {
            backend: finding.device.as_ref().map(Device::triple),
            finding,
            relation: None,
            model,
            origin,
        }
    }

    pub(crate) fn signature(&self) -> Signature {
        Signature {
            rule: self.finding.rule,
            severity: self.finding.severity,
            relation: self.relation,
            model: self.model,
            hop: self.finding.hop,
            backend: self.backend,
            origin: self.origin.clone(),
        }
    }

    pub(crate) fn not_judged(why: &NotJudged, model: OffloadModel) -> Self {
        let message = format!("this command line is no longer judged: {}", why.reason);
        let finding = Finding::error(Rule::Rejected, message).at_hop(Hop::Driver, Vec::new());
        Self::new(finding, model, Origin::Any)
    }

    /// For what a real compiler showed once and not again, as when it crashes by chance.
    pub(crate) fn unrepeatable(signature: &Signature) -> Self {
        let message = "the compiler failed on this command line, but does not do so every time";
        let mut finding = Finding::error(signature.rule, message);
        (finding.severity, finding.hop) = (signature.severity, signature.hop);
        Self {
            finding,
            relation: signature.relation,
            model: signature.model,
            backend: signature.backend,
            origin: signature.origin.clone(),
        }
    }

    pub(crate) fn of_change(change: Change, relation: Relation, model: OffloadModel) -> Self {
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
        let message = format!("{}, {}", relation.description(), change.message);
        let mut finding = Finding::error(rule, message).on(change.device);
        (finding.hop, finding.option) = (Some(hop), change.option);
        Self {
            relation: Some(relation),
            ..Self::new(finding, model, Origin::Any)
        }
    }
}
