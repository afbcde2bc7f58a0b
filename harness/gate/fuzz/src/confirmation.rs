//! Holding a failure that a compiler's words show against a real build.

use std::fmt;

use fwdcheck_core::flags::Setting;
use fwdcheck_ocloc::Ocloc;
use fwdcheck_rules::wanted::gpus_named;
use fwdcheck_runtime::Gpu;
use fwdcheck_toolchain::real::running::GpuDriver;
use fwdcheck_toolchain::{Evaluation, Evaluator, Toolchain, ToolchainError};
use serde::Serialize;

use crate::fidelity::{LaunchError, compare_launches};
use crate::generate::ProgramBuild;
use crate::investigation::Failure;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case", tag = "result", content = "reason")]
pub enum Confirmation {
    Confirmed,
    /// The linked program differs from the compiler's words in another way too.
    Differs(String),
    NotBuilt(String),
    /// The real GPU driver does with the program what its model says.
    ConfirmedOnGpu,
}

impl Confirmation {
    /// Runs the program on each GPU that it has code for, or that the failure is about.
    pub fn on_gpus(
        self,
        failure: &Failure,
        toolchain: &Toolchain,
        driver: &GpuDriver,
    ) -> Result<Self, LaunchError> {
        let (Self::Confirmed, Some(real)) = (&self, toolchain.real()) else {
            return Ok(self);
        };
        let program = Evaluator::new(toolchain, Ocloc::usual())
            .evaluate(&failure.scenario)?
            .program;
        let built = program
            .images
            .iter()
            .flat_map(|it| &it.builds)
            .filter_map(|it| it.ip);
        let named = failure
            .violation
            .finding
            .device
            .iter()
            .flat_map(|it| gpus_named(&it.to_string()).unwrap_or_default());
        let ips = Vec::from_iter(built.chain(named));
        let gpus = Vec::from_iter(
            Gpu::all()
                .iter()
                .filter(|gpu| ips.iter().any(|it| gpu.is_chip(*it))),
        );
        let makes_program = failure
            .scenario
            .invocations()
            .next_back()
            .is_some_and(|(_, it)| {
                !it.files.compile_only
                    && it.set_by(Setting::DeviceLink).is_none()
                    && !it.makes_syclbin()
            });
        if gpus.is_empty() || !makes_program || !program.builds() {
            return Ok(self);
        }
        let build = ProgramBuild {
            scenario: failure.scenario.clone(),
            kernels: Vec::new(),
        };
        Ok(
            match compare_launches(&build, real, toolchain, driver, &gpus)? {
                Err(failure) => Self::NotBuilt(failure.reason().to_owned()),
                Ok(all) => match all.iter().find(|it| !it.is_right()) {
                    Some(it) => Self::Differs(format!(
                        "on {} the outcome is `{}`, and not `{}`",
                        it.gpu, it.real_outcome, it.outcome
                    )),
                    None => Self::ConfirmedOnGpu,
                },
            },
        )
    }

    /// Nothing on a model, and nothing if the compiler itself has stopped, as that needs no proof.
    pub fn of(
        failure: &Failure,
        toolchain: &Toolchain,
        ocloc: &Ocloc,
    ) -> Result<Option<Self>, ToolchainError> {
        let evaluator = Evaluator {
            builds: true,
            ..Evaluator::new(toolchain, ocloc)
        };
        let trace = toolchain.trace(&failure.scenario)?;
        if !trace.is_ok() {
            return Ok(None);
        }
        let Evaluation {
            build,
            report,
            found_by_build,
            ..
        } = evaluator.judge(failure.scenario.clone(), trace)?;
        let found = &report.findings[..found_by_build];
        Ok(build.map(|build| match (build.not_built(), found.first()) {
            (Some(reason), _) => Self::NotBuilt(reason.to_owned()),
            (_, Some(other))
                if !found
                    .iter()
                    .any(|it| it.is_same_fault(&failure.violation.finding)) =>
            {
                Self::Differs(other.message.clone())
            }
            _ => Self::Confirmed,
        }))
    }
}

impl fmt::Display for Confirmation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Confirmed => f.write_str("confirmed by a real build"),
            Self::ConfirmedOnGpu => {
                f.write_str("confirmed by a real build, and on the real GPU driver")
            }
            Self::Differs(how) => write!(f, "a real build differs: {how}"),
            Self::NotBuilt(reason) => write!(f, "not confirmed, as it is not built: {reason}"),
        }
    }
}
