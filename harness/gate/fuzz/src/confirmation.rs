//! Holding a failure that a compiler's words show against a real build.

use std::fmt;

use fwdcheck_ocloc::Release as OclocRelease;
use fwdcheck_toolchain::{Toolchain, ToolchainError};
use serde::Serialize;

use crate::investigation::Failure;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case", tag = "result", content = "reason")]
pub enum Confirmation {
    Confirmed,
    /// The linked program differs from the compiler's words in another way too.
    Differs(String),
    NotBuilt(String),
}

impl Confirmation {
    /// Nothing on a model, and nothing if the compiler itself has stopped, as that needs no proof.
    pub fn of(
        failure: &Failure,
        toolchain: &Toolchain,
        ocloc: OclocRelease,
    ) -> Result<Option<Self>, ToolchainError> {
        let scenario = &failure.scenario;
        let trace = toolchain.trace(scenario)?;
        let witness = match trace.failure {
            Some(_) => None,
            None => toolchain.witness(scenario, &trace)?,
        };
        Ok(witness.map(|witness| {
            if let Some(reason) = witness.not_built() {
                return Self::NotBuilt(reason.to_owned());
            }
            let said = toolchain
                .findings(scenario, &trace, ocloc)
                .unwrap_or_default();
            let found = toolchain.check_program(scenario, &trace, &said, &witness, ocloc);
            let is_own = found
                .iter()
                .any(|it| it.message == failure.violation.message);
            match found.into_iter().next().filter(|_| !is_own) {
                Some(other) => Self::Differs(other.message),
                None => Self::Confirmed,
            }
        }))
    }
}

impl fmt::Display for Confirmation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Confirmed => f.write_str("confirmed by a real build"),
            Self::Differs(how) => write!(f, "a real build differs: {how}"),
            Self::NotBuilt(reason) => write!(f, "not confirmed, as it is not built: {reason}"),
        }
    }
}
