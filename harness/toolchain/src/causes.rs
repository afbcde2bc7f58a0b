//! Why a toolchain breaks a rule.

use fwdcheck_rules::{Finding, findings};
use fwdcheck_trace::{Quirk, Scenario};

use crate::{BuiltIn, Toolchain};

impl Toolchain {
    /// A smallest set of quirks under which `finding` still appears on `scenario`.
    ///
    /// It is empty on a real compiler, and where the user's flags or a seeded fault are the cause.
    /// It costs one trace per quirk of the toolchain.
    pub fn causes(&self, scenario: &Scenario, finding: &Finding, ocloc: impl Copy) -> Vec<Quirk> {
        let Self::BuiltIn(built_in) = self else {
            return Vec::new();
        };
        built_in.quirks_behind(|candidate: &BuiltIn| {
            Self::BuiltIn(*candidate)
                .trace(scenario)
                .is_ok_and(|trace| {
                    findings(scenario, &trace, ocloc)
                        .iter()
                        .any(|other| other.is_same_fault(finding))
                })
        })
    }
}
