//! What the driver answers by itself, with no tool run.

use fwdcheck_trace::{FailureKind, Job, Scenario};

use crate::ending::{EarlyEnd, Ran};
use crate::placeholders::Placeholders;
use crate::printed::{self, PrintedCall, PrintedPlan};
use crate::replay::hide_kept_files;
use crate::sandbox::Sandbox;
use crate::{RealCompiler, RealError};

impl RealCompiler {
    /// What the driver alone makes of one step, in a tenth of the time of a trace: its jobs, or each
    /// of its errors. Nothing else is run.
    pub fn driver_jobs(&self, step: &[String]) -> Result<Result<Vec<Job>, Vec<String>>, RealError> {
        let mut sandbox = Sandbox::new()?;
        sandbox.make_up_inputs(&Scenario::new("", vec![step.to_vec()]))?;
        let driver = self.path();
        let mut command = sandbox.command(driver, &[]);
        command.arg("-###").args(step);
        let ran = match Ran::run(command, driver, self.shared().timeout) {
            Ok(ran) => ran,
            Err(EarlyEnd::Failed(_, message)) => return Ok(Err(vec![message])),
            Err(EarlyEnd::Harness(error)) => return Err(error),
        };
        let plan = PrintedPlan::parse(&ran.output);
        if ran.check(plan.error, FailureKind::Refused).is_err() {
            return Ok(Err(ran.output.lines().filter_map(printed::error).collect()));
        }
        let placeholders = Placeholders::new(&sandbox, self.tools_folder());
        let mut jobs: Vec<_> = plan.calls.iter().map(PrintedCall::to_job).collect();
        for job in &mut jobs {
            job.args
                .iter_mut()
                .for_each(|arg| *arg = placeholders.apply(arg));
            hide_kept_files(job, step);
        }
        Ok(Ok(jobs))
    }

    /// What the driver offers a shell to complete `start` with: its flags, or one flag's values.
    pub fn completions(&self, start: &str) -> Result<Vec<String>, RealError> {
        let (sandbox, driver) = (Sandbox::new()?, self.path());
        let mut command = sandbox.command(driver, &[]);
        command.arg(format!("--autocomplete={start}"));
        let output = match Ran::run(command, driver, self.shared().timeout) {
            Ok(ran) => ran.output,
            Err(EarlyEnd::Failed(..)) => String::new(),
            Err(EarlyEnd::Harness(error)) => return Err(error),
        };
        // A tab starts a flag's help, which may run over several lines.
        let offered = output
            .lines()
            .filter_map(|line| line.split('\t').next())
            .map(str::trim);
        Ok(offered
            .filter(|it| !it.is_empty() && !it.contains(' '))
            .map(str::to_owned)
            .collect())
    }
}
