//! What a real compiler did, kept so that a model can be held to it where the compiler is missing.

use fwdcheck_core::{Failure, FailureKind, Job, Scenario, Trace, Warning};
use serde::{Deserialize, Serialize};

/// The JSON of `fwdcheck trace`. With `--forwarding`, it is a line of a recording.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recorded {
    #[serde(flatten)]
    pub scenario: Scenario,
    #[serde(default)]
    pub toolchain: String,
    ok: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    error_kind: Option<FailureKind>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    error_step: Option<usize>,
    #[serde(default)]
    warnings: Vec<Warning>,
    jobs: Vec<Job>,
}

impl Recorded {
    pub fn new(scenario: Scenario, toolchain: String, trace: Trace) -> Self {
        let failure = trace.failure;
        Self {
            scenario,
            toolchain,
            ok: failure.is_none(),
            error_kind: failure.as_ref().map(|failure| failure.kind),
            error_step: failure.as_ref().map(|failure| failure.step),
            error: failure.map(|failure| failure.message),
            warnings: trace.warnings,
            jobs: trace.jobs,
        }
    }

    /// The forwarding view that was recorded.
    pub fn trace(&self) -> Trace {
        Trace {
            jobs: self.jobs.clone(),
            warnings: self.warnings.clone(),
            failure: (!self.ok).then(|| {
                Failure::new(
                    self.error_step.unwrap_or(0),
                    self.error_kind.unwrap_or(FailureKind::Refused),
                    self.error.clone().unwrap_or_default(),
                )
            }),
        }
    }
}
