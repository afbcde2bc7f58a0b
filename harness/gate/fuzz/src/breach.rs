//! A violation with what tells it from others of its symptom, where no model names a cause.

use fwdcheck_core::Scenario;
use fwdcheck_core::flags::Switch;
use fwdcheck_rules::{Finding, Hop};

use crate::violation::{Symptom, Violation};

#[derive(Clone, Debug)]
pub struct Breach {
    pub violation: Violation,
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Origin {
    /// The symptom says all.
    Any,
    /// An option that a flag implies.
    Implied(Option<String>),
    /// The flag that carries the option, without its value.
    Carrier(String),
    /// Only a real build shows it.
    Program,
}

/// What a report has one example of.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Signature {
    pub symptom: Symptom,
    pub origin: Origin,
}

impl Origin {
    pub fn of(finding: &Finding, scenario: &Scenario) -> Self {
        let flag = (finding.flag.filter(|_| finding.option.is_some()))
            .and_then(|place| scenario.steps.get(place.step)?.get(place.index));
        match flag {
            Some(flag) if Switch::of_flag(flag).is_some() => Self::Implied(finding.option.clone()),
            // By the backend, the flags' ways have joined.
            Some(flag) if finding.hop < Hop::Translator => {
                Self::Carrier(flag.split('=').next().unwrap_or(flag).to_owned())
            }
            _ => Self::Any,
        }
    }
}

impl Breach {
    pub fn signature(&self) -> Signature {
        Signature {
            symptom: self.violation.symptom,
            origin: self.origin.clone(),
        }
    }
}

impl From<Violation> for Breach {
    fn from(violation: Violation) -> Self {
        Self {
            violation,
            origin: Origin::Any,
        }
    }
}
