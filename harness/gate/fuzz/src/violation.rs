//! How a command line can fail a property.

use fwdcheck_core::{NotJudged, OffloadModel, Triple};
use fwdcheck_rules::{Change, ChangeKind, Device, Finding, Hop, Rule, Severity};
use serde::Serialize;

use crate::relation::Relation;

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
    pub(crate) fn is_same_fault(&self, other: &Self) -> bool {
        let [a, b] =
            [self, other].map(|it| (it.symptom.rule, it.symptom.severity, &it.option, &it.device));
        a == b
    }

    pub(crate) fn not_judged(why: &NotJudged, model: OffloadModel) -> Self {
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

pub fn of_finding(finding: Finding, model: OffloadModel) -> Violation {
    Violation {
        symptom: Symptom {
            rule: finding.rule,
            severity: finding.severity,
            relation: None,
            model,
            hop: finding.hop,
            backend: finding.device.as_ref().map(Device::triple),
        },
        option: finding.option,
        device: finding.device,
        message: finding.message,
    }
}

pub fn of_change(change: Change, relation: Relation, model: OffloadModel) -> Violation {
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
            backend: change.device.as_ref().map(Device::triple),
        },
        option: change.option,
        device: change.device,
        message: format!("{}, {}", relation.description(), change.message),
    }
}
