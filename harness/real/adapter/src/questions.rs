//! What the driver answers by itself, with no tool run.

use std::collections::BTreeSet;
use std::path::PathBuf;

use fwdcheck_core::{FailureKind, Job, Scenario};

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
        let args = [self.needed_flags(), &self.config().flags, step].concat();
        let ran = match self.shared.plan(&sandbox, 0, &args) {
            Ok(ran) => ran,
            Err(end) => return Ok(Err(vec![end.at(0)?.message])),
        };
        let plan = PrintedPlan::parse(&ran.output);
        if ran.check(plan.error, FailureKind::Refused).is_err() {
            return Ok(Err(ran.output.lines().filter_map(printed::error).collect()));
        }
        let mut jobs: Vec<_> = plan.calls.iter().map(PrintedCall::to_job).collect();
        Placeholders::new(&sandbox, self.tools_folder()).apply_to(&mut jobs);
        jobs.iter_mut().for_each(|job| hide_kept_files(job, step));
        Ok(Ok(jobs))
    }

    /// Each `intel_gpu_…` that stands in the driver's programs, whether or not it takes it.
    pub fn mentioned_gpu_targets(&self) -> BTreeSet<String> {
        let target = regex::bytes::Regex::new("(?-u)intel_gpu_[a-z0-9][a-z0-9_]{1,24}")
            .expect("the pattern is fixed");
        let folders = self.library_folders().flat_map(std::fs::read_dir);
        let libraries = folders.flatten().flatten().map(|it| it.path());
        let is_drivers = |path: &PathBuf| {
            let path = path.to_string_lossy();
            path.contains("/libclangDriver.so") || path.contains("/libclang-cpp.so")
        };
        let programs = [self.path().to_owned(), self.tools_folder().join("clang")];
        let files = programs.into_iter().chain(libraries.filter(is_drivers));
        let mut names = BTreeSet::new();
        for file in BTreeSet::from_iter(files.flat_map(|it| it.canonicalize())) {
            let bytes = std::fs::read(file).unwrap_or_default();
            for found in target.find_iter(&bytes) {
                names.insert(String::from_utf8_lossy(found.as_bytes()).into_owned());
            }
        }
        names
    }

    /// What the driver offers a shell to complete `start` with: its flags, or one flag's values.
    pub fn completions(&self, start: &str) -> Result<Vec<String>, RealError> {
        let (sandbox, driver) = (Sandbox::new()?, self.path());
        let mut command = sandbox.command(driver, &[]);
        command.arg(format!("--autocomplete={start}"));
        let output = match Ran::run(command, driver, self.shared.timeout) {
            Ok(ran) => ran.output,
            Err(EarlyEnd::Failed(..)) => String::new(),
            Err(EarlyEnd::Harness(error)) => return Err(error),
        };
        // A tab starts a flag's help, which may run over several lines.
        let offered = output.lines().filter_map(|line| line.split('\t').next());
        let words = offered
            .map(str::trim)
            .filter(|it| !it.is_empty() && !it.contains(' '));
        Ok(words.map(str::to_owned).collect())
    }
}
