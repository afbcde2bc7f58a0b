//! The model of the run time against the real GPU driver.

use std::collections::BTreeSet;

use fwdcheck_core::program::{Kernel, Program};
use fwdcheck_core::{Failure, OffloadModel};
use fwdcheck_ocloc::Ocloc;
use fwdcheck_rules::{runs, settings};
use fwdcheck_runtime::{Gpu, Launch, Outcome};
use fwdcheck_toolchain::real::RealError;
use fwdcheck_toolchain::real::running::{GpuDriver, GpuDriverError, KernelKind, Probes};
use fwdcheck_toolchain::{Evaluator, RealCompiler, Toolchain, ToolchainError};
use rayon::prelude::*;
use serde::Serialize;

use crate::generate::ProgramBuild;

#[derive(Debug, thiserror::Error)]
pub enum LaunchError {
    #[error(transparent)]
    Toolchain(#[from] ToolchainError),
    #[error(transparent)]
    Real(#[from] RealError),
    #[error(transparent)]
    Driver(#[from] GpuDriverError),
    #[error("cannot read the program that was built: {0}")]
    Unreadable(String),
}

/// What an outcome is foretold from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Evidence {
    Binary,
    Flags,
}

/// One kernel on one GPU, really and as foretold.
#[derive(Clone, Debug, Serialize)]
pub struct LaunchCompared {
    pub evidence: Evidence,
    pub model: OffloadModel,
    pub gpu: &'static str,
    pub kernel: String,
    pub outcome: Outcome,
    pub why: String,
    pub options: Option<String>,
    pub real_outcome: Outcome,
    /// The real driver's options, or the run time's error.
    pub real_detail: String,
}

impl LaunchCompared {
    pub fn is_right(&self) -> bool {
        self.outcome == self.real_outcome
    }

    /// Nothing unless both compile. The flags do not tell which properties a kernel has.
    pub fn has_real_options(&self) -> Option<bool> {
        let is_comparable = self.is_right()
            && self.outcome == Outcome::Compiles
            && self.evidence == Evidence::Binary;
        // The driver turns one spelling into the other.
        let texts = [self.options.as_ref()?, &self.real_detail]
            .map(|it| it.replace("-ze-opt-disable", "-cl-opt-disable"));
        let [ours, real] = texts.each_ref().map(|it| BTreeSet::from_iter(settings(it)));
        is_comparable.then_some(ours == real)
    }
}

/// Builds the program and runs each of its kernels on each of `gpus`. `model` judges the flags.
pub fn compare_launches(
    build: &ProgramBuild,
    real: &RealCompiler,
    model: &Toolchain,
    driver: &GpuDriver,
    gpus: &[&'static Gpu],
) -> Result<Result<Vec<LaunchCompared>, Failure>, LaunchError> {
    let probes = match Probes::build(real, &build.scenario, &build.kernels, driver)? {
        Ok(probes) => probes,
        Err(failure) => return Ok(Err(failure)),
    };
    let binary = probes.program.read();
    let mut binary = binary.map_err(|error| LaunchError::Unreadable(error.to_string()))?;
    let named = |name: &str| Kernel::new(format!("_ZTS{}{name}", name.len()));
    binary.expect(probes.all.iter().map(|it| named(&it.name())));
    let evaluator = Evaluator::new(model, Ocloc::usual());
    let flags = evaluator.evaluate(&build.scenario)?.program;
    // In one image with others, a plain kernel has their needs, which the flags do not tell.
    let mut args = build.scenario.steps.iter().flatten();
    let is_unsplit =
        args.any(|it| it == "-fsycl-device-code-split=off") && !build.kernels.is_empty();
    let on_each_gpu = |probe| gpus.iter().map(move |gpu| (probe, *gpu));
    let pairs = Vec::from_iter(probes.all.iter().flat_map(on_each_gpu));
    let compared = pairs.into_par_iter().map(|(probe, gpu)| {
        let launched = probes.launch(probe, gpu, driver)?;
        let compare = |evidence, program: &Program, kernel: Kernel| {
            let groups = program.kernel_groups();
            let launch = groups
                .iter()
                .find(|it| it.kernels.contains(&&kernel) && program.builds())
                .map(|it| Launch::of(program, it, gpu));
            LaunchCompared {
                evidence,
                model: build.scenario.model(),
                gpu: gpu.name,
                kernel: probe.name(),
                outcome: launch.map_or(Outcome::NotJudged, |it| it.outcome()),
                why: launch.map_or_else(|| program.failures.concat(), |it| runs::why(&it)),
                options: launch.and_then(|it| it.options()),
                real_outcome: launched.outcome,
                real_detail: launched.detail.clone(),
            }
        };
        let mut compared = vec![compare(Evidence::Binary, &binary, named(&probe.name()))];
        if probe.kind == KernelKind::Plain && !is_unsplit {
            compared.push(compare(Evidence::Flags, &flags, Kernel::new(&probe.source)));
        }
        Ok(compared)
    });
    let compared: Vec<_> = compared.collect::<Result<_, GpuDriverError>>()?;
    Ok(Ok(compared.concat()))
}
