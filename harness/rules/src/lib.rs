//! Judges a trace by the intent of its flags.

mod device;
mod finding;

use fwdcheck_trace::{Scenario, Trace};
use serde::{Deserialize, Serialize};

pub use device::Device;
use finding::named_enum;
pub use finding::{Arrival, Cell, Finding, FlagPlace, Hop, Report, Row, Rule, Severity, Waypoint};

/// Applies every rule.
pub fn check(_scenario: &Scenario, _trace: &Trace, _ocloc: impl Copy) -> Report {
    Report::default()
}

/// The findings of [`check`], without their ways and without the table.
pub fn findings(_scenario: &Scenario, _trace: &Trace, _ocloc: impl Copy) -> Vec<Finding> {
    Vec::new()
}

/// What each device, CPU backend and JIT image really gets.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Delivery {
    pub received: Vec<Received>,
    /// Why the build fails: the words of the driver, the wrapper or ocloc.
    pub failures: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Received {
    pub step: usize,
    pub device: Device,
    pub options: Vec<String>,
    pub libraries: Vec<String>,
    pub post_link_targets: Vec<String>,
}

impl Delivery {
    pub fn of(_trace: &Trace, _ocloc: impl Copy) -> Self {
        Self::default()
    }

    pub fn builds(&self) -> bool {
        self.failures.is_empty()
    }

    pub fn changes_to(&self, _new: &Self) -> Vec<Change> {
        Vec::new()
    }
}

named_enum! {
    Verdict {
        Same "same"
        Changed "changed"
        Fails "fails"
        OldFails "old-fails"
        BothFail "both-fail"
    }
}

named_enum! {
    ChangeKind {
        NewFails "new-fails"
        OldFails "old-fails"
        DeviceLost "device-lost"
        DeviceGained "device-gained"
        OptionLost "option-lost"
        OptionGained "option-gained"
        Reordered "reordered"
        Library "library"
        PostLinkTarget "post-link-target"
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub kind: ChangeKind,
    pub device: Option<Device>,
    pub option: Option<String>,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Comparison {
    pub verdict: Verdict,
    pub changes: Vec<Change>,
}

pub fn compare(_old: &Trace, _new: &Trace, _ocloc: impl Copy) -> Comparison {
    Comparison {
        verdict: Verdict::Same,
        changes: Vec::new(),
    }
}
