//! `%run`: a case's programs, really built from its sources, and run.

use fwdcheck_core::{NotJudged, Obstacle, Trace};
use fwdcheck_rules::{Device, Finding, Hop, Rule, program};
use fwdcheck_runtime::{Gpu, Outcome};
use fwdcheck_system::process::Ending;
use fwdcheck_toolchain::RealCompiler;
use fwdcheck_toolchain::real::running::{
    CPU_INSTALL_HINT, CpuDevice, GpuDriver, OwnProgram, Sources, lacks_device,
};

use super::plan::CasePlan;
use crate::lit::execute::{Exit, Output};

pub struct Running<'a> {
    pub program: OwnProgram,
    pub files: Vec<fwdcheck_core::LinkedFile>,
    cpu: CpuDevice,
    driver: Option<&'a GpuDriver>,
    /// Those that the case builds, if there is a driver.
    gpus: Vec<&'static Gpu>,
    pub findings: Vec<Finding>,
    pub obstacle: Option<NotJudged>,
}

fn no_device() -> NotJudged {
    let reason = format!("there is no SYCL run time with a CPU device: {CPU_INSTALL_HINT}");
    NotJudged::new(Obstacle::Unsupported, reason)
}

pub fn aborted(error: impl ToString) -> NotJudged {
    NotJudged::new(Obstacle::Aborted, error.to_string())
}

impl<'a> Running<'a> {
    pub fn build(
        plan: &CasePlan<'a>,
        compiler: &RealCompiler,
        traces: &[Trace],
    ) -> Result<Self, NotJudged> {
        let (setting, driver) = (&plan.setting, plan.setting.gpu_driver);
        let cpu = CpuDevice::of(compiler).ok_or_else(no_device)?;
        let source = |path: &str| plan.source(path);
        let recipe = Sources {
            scenario: &plan.scenario,
            ocloc: driver.map(|it| &*it.ocloc),
            symbols: &[],
            source: &source,
        };
        let program = OwnProgram::build(compiler, &recipe).map_err(aborted)?;
        if let Some(why) = program.failures.iter().find_map(|it| it.inconclusive()) {
            return Err(why);
        }
        let traces = traces.iter().filter(|_| driver.is_some());
        let images = traces.flat_map(|it| program::of_calls(it, setting.ocloc).images);
        let builds = images.flat_map(|it| it.builds);
        let built = Vec::from_iter(builds.filter_map(|it| Gpu::built_as(it.ip?)));
        let gpus = Gpu::all().iter().filter(|it| built.contains(it)).collect();
        Ok(Self {
            files: program.files().map_err(aborted)?,
            program,
            cpu,
            driver,
            gpus,
            findings: Vec::new(),
            obstacle: None,
        })
    }

    pub fn devices(&self) -> Vec<String> {
        let gpus = self.gpus.iter().map(|it| it.name);
        ["cpu"].into_iter().chain(gpus).map(str::to_owned).collect()
    }

    /// Gives what the program prints on the CPU. On a GPU nothing executes, so there it only has to start from its own code.
    pub fn run(&mut self, name: &str, args: &[String], on_cpu: bool) -> Output {
        self.try_run(name, args, on_cpu)
            .unwrap_or_else(|why| Output::failing(Exit::Failure, &self.obstacle.insert(why).reason))
    }

    fn try_run(&mut self, name: &str, args: &[String], on_cpu: bool) -> Result<Output, NotJudged> {
        let Some(executable) = self.program.executable(name) else {
            let message = format!("no step has linked `{name}`");
            return Ok(Output::failing(Exit::Failure, message));
        };
        for gpu in &self.gpus {
            let Some(driver) = self.driver else { break };
            let launched = driver.launch(executable, args, gpu).map_err(aborted)?;
            let what = match launched.outcome {
                Outcome::Ready => continue,
                Outcome::Compiles => "compiles first, though it is built for that GPU".to_owned(),
                Outcome::Fails => format!("fails: {}", launched.detail.trim()),
                Outcome::NotJudged => {
                    return Err(aborted(format!("on {gpu}, {}", launched.detail)));
                }
            };
            let finding = Finding::error(Rule::GpuFails, format!("on {gpu}, `{name}` {what}"));
            let finding = finding.on(Device::from(gpu.ip));
            self.findings
                .push(finding.at_hop(Hop::GpuDriver, Vec::new()));
        }
        if !on_cpu {
            return Ok(Output::default());
        }
        let output = self.cpu.run(executable, args).map_err(aborted)?;
        let exit = match output.ending {
            _ if lacks_device(&output) => return Err(no_device()),
            Ending::TimedOut(_) => return Err(aborted(format!("`{name}` {}", output.ending))),
            Ending::Exited(0) => Exit::Success,
            Ending::Signalled(_) => Exit::Crash,
            _ => Exit::Failure,
        };
        Ok(Output::new(exit, output.stdout, Vec::new()))
    }
}
