//! Holding a failure that a compiler's words show against a real build.

use std::fmt;

use fwdcheck_core::flags::{Invocation, Setting};
use fwdcheck_ocloc::Ocloc;
use fwdcheck_rules::wanted::gpus_named;
use fwdcheck_runtime::Gpu;
use fwdcheck_toolchain::real::running::GpuDriver;
use fwdcheck_toolchain::{Evaluator, Toolchain, ToolchainError};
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
        let scenario = failure.scenario.clone();
        let evaluator = Evaluator::new(toolchain, Ocloc::usual());
        let program = evaluator.evaluate(&scenario)?.program;
        let builds = program.images.iter().flat_map(|it| &it.builds);
        let mut ips = Vec::from_iter(builds.filter_map(|it| it.ip));
        if let Some(device) = &failure.violation.finding.device {
            ips.extend(gpus_named(&device.to_string()).unwrap_or_default());
        }
        let is_concerned = |gpu: &&Gpu| ips.iter().any(|it| gpu.is_chip(*it));
        let gpus = Vec::from_iter(Gpu::all().iter().filter(is_concerned));
        let last = scenario.invocations().next_back();
        if gpus.is_empty() || !last.is_some_and(|(_, it)| makes_program(it)) || !program.builds() {
            return Ok(self);
        }
        let kernels = Vec::new();
        let build = ProgramBuild { scenario, kernels };
        let launches = match compare_launches(&build, real, toolchain, driver, &gpus)? {
            Ok(launches) => launches,
            Err(failure) => return Ok(Self::NotBuilt(failure.reason().to_owned())),
        };
        Ok(match launches.iter().find(|it| !it.is_right()) {
            Some(it) => Self::Differs(format!(
                "on {} the outcome is `{}`, and not `{}`",
                it.gpu, it.real_outcome, it.outcome
            )),
            None => Self::ConfirmedOnGpu,
        })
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
        let evaluation = evaluator.judge(failure.scenario.clone(), trace)?;
        let found = &evaluation.report.findings[..evaluation.found_by_build];
        let wanted = &failure.violation.finding;
        let is_shown = found.iter().any(|it| it.is_same_fault(wanted));
        Ok(evaluation.build.map(|it| match (it.not_built(), found) {
            (Some(reason), _) => Self::NotBuilt(reason.to_owned()),
            (_, [other, ..]) if !is_shown => Self::Differs(other.message.clone()),
            _ => Self::Confirmed,
        }))
    }
}

fn makes_program(line: &Invocation) -> bool {
    !line.files.compile_only && line.set_by(Setting::DeviceLink).is_none() && !line.makes_syclbin()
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
