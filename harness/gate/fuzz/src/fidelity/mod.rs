//! The differential mode: a model and the real tool on the same command lines.

mod difference;
mod launches;
mod ocloc;
mod recording;
mod sweep;

use std::collections::BTreeMap;

pub use difference::{Difference, Side, View};
use fwdcheck_core::{OffloadModel, Scenario, Trace};
use fwdcheck_toolchain::{Toolchain, ToolchainError};
pub use launches::{Evidence, LaunchCompared, LaunchError, compare_launches};
pub use ocloc::OclocCall;
pub use recording::Recorded;
use serde::Serialize;
pub use sweep::{Sweep, sweep};

use crate::shrink::shrink_scenario;

/// How a model fared on one command line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Agreement {
    Equal,
    /// The real installation cannot run it, or the model says that it does not follow it.
    Unsupported,
    /// The narrowest view in which they differ, and how.
    Differs(View, Vec<Difference>),
}

impl Agreement {
    /// Compares two forwarding views.
    pub fn of(real: &Trace, model: &Trace) -> Self {
        if crate::is_unsupported(real) || crate::is_unsupported(model) {
            return Self::Unsupported;
        }
        for view in [View::Arguments, View::Forwarding] {
            let differences = view.differences(real, model);
            if !differences.is_empty() {
                return Self::Differs(view, differences);
            }
        }
        Self::Equal
    }

    /// Runs both toolchains.
    pub fn on(
        real: &Toolchain,
        model: &Toolchain,
        scenario: &Scenario,
    ) -> Result<Self, ToolchainError> {
        let (real, model) = (real.trace(scenario)?, model.trace(scenario)?);
        Ok(Self::of(&real.forwarding(), &model.forwarding()))
    }
}

/// One kind of disagreement, with the shortest command line that showed it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Disagreement {
    #[serde(flatten)]
    pub scenario: Scenario,
    /// The command lines that differ in this way.
    pub count: usize,
    pub view: View,
    pub differences: Vec<Difference>,
}

impl Disagreement {
    /// Shrinks the command line in at most `budget` runs of `compare`.
    pub fn shrink<E>(
        &mut self,
        budget: usize,
        compare: impl Fn(&Scenario) -> Result<Agreement, E>,
    ) -> Result<(), E> {
        let found = self.scenario.clone();
        self.scenario =
            shrink_scenario(&found, budget, |smaller| Ok(self.adopt(compare(smaller)?)))?;
        Ok(())
    }

    /// Takes over a smaller command line's differences, if they are in the same place.
    fn adopt(&mut self, smaller: Agreement) -> bool {
        match smaller {
            Agreement::Differs(view, found)
                if view == self.view && found[0].subject == self.differences[0].subject =>
            {
                self.differences = found;
                true
            }
            _ => false,
        }
    }
}

/// The figures of a comparison. Unsupported command lines are not among the compared ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Score {
    pub compared: usize,
    /// In the whole forwarding view.
    pub equal: usize,
    /// In the packager's, wrappers' and backends' arguments alone.
    pub equal_arguments: usize,
    pub unsupported: usize,
}

/// Counts agreements and keeps one command line for each kind of disagreement.
#[derive(Debug, Default)]
pub struct Tally {
    score: Score,
    kinds: BTreeMap<(View, OffloadModel, String), Disagreement>,
}

impl Tally {
    pub fn add(&mut self, scenario: &Scenario, agreement: Agreement) {
        if agreement == Agreement::Unsupported {
            self.score.unsupported += 1;
            return;
        }
        self.score.compared += 1;
        let Agreement::Differs(view, differences) = agreement else {
            self.score.equal += 1;
            self.score.equal_arguments += 1;
            return;
        };
        self.score.equal_arguments += usize::from(view == View::Forwarding);
        let kind = (view, scenario.model(), differences[0].kind());
        let found = Disagreement {
            scenario: scenario.clone(),
            count: 0,
            view,
            differences,
        };
        let kept = self.kinds.entry(kind).or_insert_with(|| found.clone());
        let count = kept.count + 1;
        if crate::length_of(scenario) < crate::length_of(&kept.scenario) {
            *kept = found;
        }
        kept.count = count;
    }

    /// The score, and the disagreements: those of arguments first, then by how often they occurred.
    pub fn finish(self) -> (Score, Vec<Disagreement>) {
        let mut disagreements: Vec<_> = self.kinds.into_values().collect();
        disagreements.sort_by_key(|found| (found.view, std::cmp::Reverse(found.count)));
        (self.score, disagreements)
    }
}
