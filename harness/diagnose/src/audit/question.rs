//! What a build is audited for, and the trace of each side.

use fwdcheck_core::{OffloadModel, Scenario, Trace};
use fwdcheck_rules::Product;
use fwdcheck_toolchain::{HOST_COMPILER, Toolchain, ToolchainError};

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

/// What one side says that it makes of a scenario.
pub(crate) struct Outcome {
    pub trace: Trace,
    pub product: Product,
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

    pub(crate) fn outcome(
        &self,
        written: &Scenario,
        side: Side,
    ) -> Result<Outcome, ToolchainError> {
        let toolchain = self.toolchain_of(side);
        let trace = match self.model_of(side) {
            Some(model) => toolchain.trace_in(written, model)?,
            None => toolchain.trace(written)?,
        };
        let trace = toolchain
            .known_part(written, &trace, self.ocloc)
            .into_owned();
        let mut product = Product::of_trace(written, &trace, self.ocloc);
        crate::audit::untraced::apply(&mut product, written, &trace, toolchain);
        Ok(Outcome { trace, product })
    }

    /// What one side really builds, if it is a real compiler and can build that here.
    pub(crate) fn built(
        &self,
        written: &Scenario,
        side: Side,
    ) -> Result<Option<Product>, ToolchainError> {
        let (toolchain, mut scenario) = (self.toolchain_of(side), self.scenario(written, side));
        // No program that the input names is ever run.
        for arg in scenario.steps.iter_mut().flatten() {
            if arg.starts_with("-fsycl-host-compiler=") {
                *arg = format!("-fsycl-host-compiler={HOST_COMPILER}");
            }
        }
        let witness = toolchain.witness(&scenario, &Trace::default())?;
        Ok(witness.and_then(|it| Product::of_witness(&scenario, &it, self.ocloc)))
    }

    pub(crate) fn has_real(&self) -> bool {
        self.toolchain.is_real() || self.against.is_some_and(Toolchain::is_real)
    }
}
