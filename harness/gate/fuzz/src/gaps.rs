//! The command lines of a batch that should have been judged, and were not.

use std::fmt;

use fwdcheck_core::{NotJudged, Scenario, Trace};
use fwdcheck_toolchain::real::needs_vendors_sdk;

/// How many there are, and why the first is one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Gaps(Option<(u64, NotJudged)>);

impl Gaps {
    /// Why a real compiler's `trace` of a generated line is a gap. No installation has to have
    /// another vendor's SDK.
    pub fn in_trace(scenario: &Scenario, trace: &Trace) -> Option<NotJudged> {
        (trace.inconclusive()).filter(|_| !needs_vendors_sdk(scenario.steps.iter().flatten()))
    }

    pub fn note(&mut self, why: Option<NotJudged>) {
        self.append(Self(why.map(|why| (1, why))));
    }

    pub(crate) fn append(&mut self, later: Self) {
        if let Some((count, why)) = later.0 {
            self.0.get_or_insert((0, why)).0 += count;
        }
    }

    pub fn ensure_none(&self) -> Result<(), Self> {
        self.0.as_ref().map_or(Ok(()), |_| Err(self.clone()))
    }
}

impl fmt::Display for Gaps {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            None => Ok(()),
            Some((1, why)) => write!(f, "1 command line is {why}"),
            Some((count, NotJudged { reason, .. })) => {
                write!(f, "{count} command lines are not judged, such as: {reason}")
            }
        }
    }
}

impl std::error::Error for Gaps {}
