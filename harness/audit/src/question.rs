//! What a build is audited for, and the trace of each side.

use fwdcheck_rules::Delivery;
use fwdcheck_toolchain::{Toolchain, ToolchainError};
use fwdcheck_trace::{OffloadModel, Scenario, Trace};

/// What a build is audited for.
#[derive(Clone, Copy, Debug)]
pub struct Question<'a> {
    pub toolchain: &'a Toolchain,
    /// The toolchain that would replace `toolchain`. Without it, the new offload model replaces the old.
    pub against: Option<&'a Toolchain>,
    pub ocloc: fwdcheck_ocloc::Release,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Old,
    New,
}

impl Question<'_> {
    pub(crate) fn subject(&self) -> String {
        match self.against {
            None => format!("old and new offload model on {}", self.toolchain.title()),
            Some(against) => format!(
                "{} (old) and {} (new)",
                self.toolchain.title(),
                against.title()
            ),
        }
    }

    pub(crate) fn toolchain_of(&self, side: Side) -> &Toolchain {
        self.against
            .filter(|_| side == Side::New)
            .unwrap_or(self.toolchain)
    }

    /// Two toolchains are compared in the build's own model.
    fn model_of(&self, side: Side) -> Option<OffloadModel> {
        self.against.is_none().then_some(match side {
            Side::Old => OffloadModel::Old,
            Side::New => OffloadModel::New,
        })
    }

    pub(crate) fn scenario(&self, written: &Scenario, side: Side) -> Scenario {
        (self.model_of(side)).map_or_else(|| written.clone(), |model| written.forced_into(model))
    }

    pub(crate) fn trace(&self, written: &Scenario, side: Side) -> Result<Trace, ToolchainError> {
        let toolchain = self.toolchain_of(side);
        let trace = match self.model_of(side) {
            Some(model) => toolchain.trace_in(written, model)?,
            None => toolchain.trace(written)?,
        };
        Ok(toolchain
            .known_part(written, &trace, self.ocloc)
            .into_owned())
    }

    pub(crate) fn delivery(
        &self,
        written: &Scenario,
        side: Side,
    ) -> Result<Delivery, ToolchainError> {
        Ok(Delivery::of(&self.trace(written, side)?, self.ocloc))
    }
}
