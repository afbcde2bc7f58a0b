//! The third answer, beside "holds" and "is broken".

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Failure, FailureKind, Trace};

/// Why nothing can be said of a case or a command line.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct NotJudged {
    pub obstacle: Obstacle,
    /// One line, without a full stop.
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Obstacle {
    /// The case's own `REQUIRES:` or `UNSUPPORTED:` leaves this toolchain out.
    Condition,
    /// The case tests fwdcheck's own linker wrapper, which no real compiler has.
    ModelOnly,
    /// The installation cannot run the flags, or does not show what it did with them.
    // Saved results may have the other name.
    #[serde(alias = "newer-than-baseline")]
    Unsupported,
    /// A flag could bear on forwarding in a way that fwdcheck does not follow.
    Unmodelled,
    /// The driver refuses the flags, so no option travels.
    Refused,
    /// No step runs a backend.
    NoBackend,
    /// The file is no valid case.
    Invalid,
    /// A time-out, a failure of the machine or an unreadable file.
    Aborted,
    /// The case was judged, and the suite has it no more.
    Gone,
}

impl NotJudged {
    pub fn new(obstacle: Obstacle, reason: impl Into<String>) -> Self {
        let reason = reason.into();
        Self { obstacle, reason }
    }
}

impl fmt::Display for NotJudged {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "not judged: {}", self.reason)
    }
}

impl Failure {
    /// Why it says nothing of the flags, not even that they are refused.
    pub fn inconclusive(&self) -> Option<NotJudged> {
        let reason = self.reason().trim();
        match self.kind {
            FailureKind::Unsupported => Some(NotJudged::new(Obstacle::Unsupported, reason)),
            FailureKind::TimedOut => Some(NotJudged::new(
                Obstacle::Aborted,
                format!("timed out: {reason}"),
            )),
            FailureKind::Refused | FailureKind::ToolFailed | FailureKind::Crashed => None,
        }
    }
}

impl Trace {
    pub fn inconclusive(&self) -> Option<NotJudged> {
        self.failure.as_ref()?.inconclusive()
    }

    /// Why this trace does not show the options on their whole way, so that rules without a
    /// finding prove nothing.
    pub fn not_judged(&self) -> Option<NotJudged> {
        let refused = |what: &str, reason: &str| {
            NotJudged::new(Obstacle::Refused, format!("{what}: {}", reason.trim()))
        };
        self.inconclusive().or_else(|| match &self.failure {
            Some(failure) if failure.kind == FailureKind::Refused => {
                Some(refused("the driver refuses the flags", failure.reason()))
            }
            Some(failure) => Some(refused("a tool refuses the flags", failure.reason())),
            None => (!self.runs_a_backend())
                .then(|| NotJudged::new(Obstacle::NoBackend, "no step runs a backend")),
        })
    }
}
