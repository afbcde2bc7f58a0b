//! Judges a trace by the intent of its flags, and one trace against another.
//!
//! The rules read what the user wants from the flags alone. They share the table of flags
//! and the device tables with the driver and the wrapper, and none of their routing.
//!
//! [`check`] goes in four steps: `intent` says what each target should get, `call` finds the backend
//! calls of the trace, `tally` recognises the user's options in them, and `judge` holds the two
//! against each other. Only for a finding does `route` read the images and the wrapper's arguments.

pub mod accepted;

mod call;
mod compare;
mod criteria;
mod delivery;
mod device;
mod excerpt;
mod finding;
mod gpu;
mod intent;
mod judge;
mod product;
mod program;
mod route;
mod settings;
mod tally;
mod unknown;

pub use compare::{Change, ChangeKind, Comparison, Verdict, compare};
pub use criteria::Criteria;
pub use delivery::{Delivery, Received};
pub use device::Device;
pub use finding::{Arrival, Cell, Finding, FlagPlace, Hop, Report, Row, Rule, Severity, Waypoint};
use fwdcheck_core::{NotJudged, Scenario, Trace};
use fwdcheck_ocloc::Release;
pub use product::{Compiled, Product, SourceChange};
pub use program::check_program;
pub use settings::settings;
pub use unknown::UnknownArguments;

/// [`Criteria::not_judged`] for the compiler that the flags are written for.
pub fn not_judged(scenario: &Scenario) -> Option<NotJudged> {
    Criteria::of(scenario, Release::default()).not_judged(scenario)
}

/// [`Criteria::check`] for the compiler that the flags are written for.
pub fn check(scenario: &Scenario, trace: &Trace, ocloc: Release) -> Report {
    Criteria::of(scenario, ocloc).check(scenario, trace)
}

/// The findings of [`check`] without their ways, for callers that judge many scenarios.
pub fn findings(scenario: &Scenario, trace: &Trace, ocloc: Release) -> Vec<Finding> {
    let found = Criteria::of(scenario, ocloc).findings(scenario, trace);
    found.unwrap_or_default()
}
