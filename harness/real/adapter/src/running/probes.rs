//! A scenario built with real kernels in each of its SYCL sources.

use std::fmt::Write;

use fwdcheck_core::{Failure, Scenario, Step};
use fwdcheck_runtime::Gpu;
use serde::Serialize;

use super::gpu_driver::{GpuDriver, GpuDriverError, Launched};
use super::program::{OwnProgram, Sources};
use crate::{RealCompiler, RealError};

/// What a kernel needs of a GPU. probe.cpp knows each by its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum KernelKind {
    Plain,
    Fp64,
    SubGroups8,
    Matrix,
    Esimd,
    LargeRegisters,
}

/// One kernel of one source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Probe {
    pub source: String,
    pub kind: KernelKind,
    number: usize,
}

#[derive(Debug)]
pub struct Probes {
    pub program: OwnProgram,
    pub all: Vec<Probe>,
}

impl Probe {
    /// Demangled.
    pub fn name(&self) -> String {
        format!("{:?}{}", self.kind, self.number)
    }
}

impl Probes {
    /// Each SYCL source gets a plain kernel, and the last of them one of each of `more` too.
    pub fn build(
        compiler: &RealCompiler,
        scenario: &Scenario,
        more: &[KernelKind],
        driver: &GpuDriver,
    ) -> Result<Result<Self, Failure>, RealError> {
        let steps = [scenario.assumed_steps(), scenario.steps.clone()].concat();
        let offloading = steps
            .iter()
            .filter_map(Step::invocation)
            .filter(|it| it.offloads());
        let sources = Vec::from_iter(
            offloading
                .flat_map(|it| it.files.sources())
                .map(str::to_owned),
        );
        let mut all = Vec::new();
        for (number, source) in sources.iter().enumerate() {
            let kinds = [KernelKind::Plain]
                .into_iter()
                .chain(more.iter().copied().filter(|_| number + 1 == sources.len()));
            all.extend(kinds.map(|kind| Probe {
                source: source.clone(),
                kind,
                number,
            }));
        }
        // A weak reference takes nothing out of an archive.
        let symbols =
            Vec::from_iter((0..sources.len()).map(|number| format!("fwdcheck_launch_{number}")));
        let text = |path: &str| {
            let mut text = (0..sources.len())
                .fold("#define EACH_SOURCE(f)".to_owned(), |text, number| {
                    format!("{text} f({number})")
                });
            for Probe { kind, number, .. } in all.iter().filter(|it| it.source == path) {
                let _ = write!(text, "\n#define WITH_{kind:?}\n#define SOURCE {number}");
            }
            Ok(text + "\n" + include_str!("probe.cpp"))
        };
        let recipe = Sources {
            scenario: &Scenario::new("", steps),
            ocloc: Some(&driver.ocloc),
            symbols: &symbols,
            source: &text,
        };
        let mut program = OwnProgram::build(compiler, &recipe)?;
        Ok(if program.failures.is_empty() {
            Ok(Self { program, all })
        } else {
            Err(program.failures.remove(0))
        })
    }

    pub fn launch(
        &self,
        probe: &Probe,
        gpu: &Gpu,
        driver: &GpuDriver,
    ) -> Result<Launched, GpuDriverError> {
        driver.launch(
            self.program
                .last()
                .ok_or_else(|| std::io::Error::other("no step links a program"))?,
            &[probe.number.to_string(), format!("{:?}", probe.kind)],
            gpu,
        )
    }
}
