//! Judges a trace by the intent of its flags, and one trace against another.
//!
//! The rules read what the user wants from the flags alone. They share the table of flags
//! and the device tables with the driver and the wrapper, and none of their routing.
//!
//! [`check`] goes in four steps: `intent` says what each target should get, `call` finds the backend
//! calls of the trace, `tally` recognises the user's options in them, and `judge` holds the two
//! against each other. Only for a finding does `route` read the images and the wrapper's arguments.

mod call;
mod compare;
mod delivery;
mod device;
mod excerpt;
mod finding;
mod gpu;
mod intent;
mod judge;
mod program;
mod route;
mod settings;
mod tally;

use fwdcheck_ocloc::Release;
use fwdcheck_trace::{NotJudged, Scenario, Trace};

pub use compare::{Change, ChangeKind, Comparison, Verdict, compare};
pub use delivery::{Delivery, Received};
pub use device::Device;
pub use finding::{Arrival, Cell, Finding, FlagPlace, Hop, Report, Row, Rule, Severity, Waypoint};
pub use program::check_program;
pub use settings::settings;

/// Why the rules say nothing of `scenario`, whatever a compiler does with it: one of its flags could
/// bear on forwarding in a way that they do not follow.
pub fn not_judged(scenario: &Scenario) -> Option<NotJudged> {
    intent::unmodelled(&intent::read(&scenario.steps))
}

/// Applies every rule to the full trace of `scenario`, whose response files are expanded. The report
/// is empty if the scenario is [`not_judged`].
pub fn check(scenario: &Scenario, trace: &Trace, ocloc: Release) -> Report {
    let context = judge::Context {
        trace,
        ocloc,
        explain: true,
    };
    judge::judge(scenario, context).unwrap_or_default()
}

/// The findings of [`check`] without their ways, for callers that judge many scenarios.
pub fn findings(scenario: &Scenario, trace: &Trace, ocloc: Release) -> Vec<Finding> {
    findings_if_judged(scenario, trace, ocloc).unwrap_or_default()
}

/// [`findings`] and [`not_judged`] from one reading of the flags.
pub fn findings_if_judged(
    scenario: &Scenario,
    trace: &Trace,
    ocloc: Release,
) -> Result<Vec<Finding>, NotJudged> {
    let context = judge::Context {
        trace,
        ocloc,
        explain: false,
    };
    Ok(judge::judge(scenario, context)?.findings)
}
