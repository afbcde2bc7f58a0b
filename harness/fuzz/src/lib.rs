//! Generates SYCL command lines, judges them, and shrinks the ones that fail.

pub mod fidelity;
pub mod generate;

mod shrink;

use fwdcheck_trace::{OffloadModel, Scenario};

/// The model of a scenario's last step.
fn model_of(scenario: &Scenario) -> OffloadModel {
    let last = scenario.steps.last();
    last.map_or(OffloadModel::Old, |step| OffloadModel::of_step(step))
}

/// How much there is to read of a scenario.
fn length_of(scenario: &Scenario) -> usize {
    scenario
        .steps
        .iter()
        .flatten()
        .map(|arg| arg.len() + 1)
        .sum()
}
