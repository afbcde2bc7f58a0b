//! Generates SYCL command lines, judges them, and shrinks the ones that fail.

pub mod fidelity;
pub mod generate;
pub mod ocloc_lines;

mod campaign;
mod confirmation;
mod coverage;
mod gaps;
mod identify;
mod investigation;
mod known;
mod property;
mod relation;
mod shrink;
mod violation;

pub use campaign::Campaign;
pub use confirmation::Confirmation;
pub use coverage::Coverage;
use fwdcheck_core::{FailureKind, Scenario, Trace};
pub use gaps::Gaps;
pub use identify::{Identity, Survey, identify, survey, written_probes};
pub use investigation::Failure;
pub use known::Known;
pub use relation::Relation;
pub use violation::Violation;

/// How much there is to read of a scenario.
fn length_of(scenario: &Scenario) -> usize {
    let args = scenario.steps.iter().flatten();
    args.map(|arg| arg.len() + 1).sum()
}

/// Whether the installation could not run the scenario, which says nothing of the flags.
fn is_unsupported(trace: &Trace) -> bool {
    let kind = trace.failure.as_ref().map(|failure| failure.kind);
    kind == Some(FailureKind::Unsupported)
}
