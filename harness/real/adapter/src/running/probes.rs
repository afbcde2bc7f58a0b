//! A scenario built with real kernels in each of its SYCL sources.

use std::fmt::Write;

use fwdcheck_core::{Failure, Scenario};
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
        let scenario = &Scenario::new("", steps);
        let offloading = scenario.invocations().filter(|(_, it)| it.offloads());
        let sources = Vec::from_iter(offloading.flat_map(|(_, it)| it.files.sources()));
        let (mut all, mut symbols) = (Vec::new(), Vec::new());
        let mut heading = "#define EACH_SOURCE(f)".to_owned();
        for (number, source) in sources.iter().enumerate() {
            let more = more.iter().filter(|_| number + 1 == sources.len());
            for &kind in [KernelKind::Plain].iter().chain(more) {
                let source = source.to_string();
                all.push(Probe {
                    source,
                    kind,
                    number,
                });
            }
            // A weak reference takes nothing out of an archive.
            symbols.push(format!("fwdcheck_launch_{number}"));
            let _ = write!(heading, " f({number})");
        }
        let text = |path: &str| {
            let mut text = heading.clone();
            for Probe { kind, number, .. } in all.iter().filter(|it| it.source == path) {
                let _ = write!(text, "\n#define WITH_{kind:?}\n#define SOURCE {number}");
            }
            Ok(text + "\n" + include_str!("probe.cpp"))
        };
        let recipe = Sources {
            scenario,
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
        let last = self.program.last();
        let last = last.ok_or_else(|| std::io::Error::other("no step links a program"))?;
        let args = [probe.number.to_string(), format!("{:?}", probe.kind)];
        driver.launch(last, &args, gpu)
    }
}
