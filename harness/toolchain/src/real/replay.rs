//! One scenario on a real compiler: ask the driver for each step's jobs, and run those that matter.

use std::path::Path;
use std::sync::LazyLock;

use fwdcheck_flags::{Carrier, Files, InputKind, Invocation, Meaning};
use fwdcheck_trace::{
    ArchiveStep, Failure, FailureKind, Job, Scenario, Step, TEMP_FILE, Tool, Trace, Warning,
};
use regex::Regex;

use super::ending::{Ran, Stop};
use super::jobs::Jobs;
use super::outside::OutsidePaths;
use super::placeholders::Placeholders;
use super::printed::{self, Call, Plan};
use super::sandbox::Sandbox;
use super::wrapper::Depth;
use super::{RealCompiler, RealError, relocation, support};

/// `expanded` is `typed` with its response files read.
pub fn trace(
    compiler: &RealCompiler,
    typed: &Scenario,
    expanded: &Scenario,
) -> Result<Trace, RealError> {
    let mut replay = Replay {
        compiler,
        sandbox: Sandbox::new()?,
        trace: Trace::default(),
        step: 0,
        has_device_lto: expanded.steps.iter().any(|step| {
            (Invocation::parse(step).flags.iter())
                .any(|it| it.meaning() == Meaning::DeviceLto(true))
        }),
    };
    replay.sandbox.make_up_inputs(expanded)?;
    for (step, args) in typed.steps.iter().enumerate() {
        replay.step = step;
        match replay.run_step(args, &expanded.steps[step..]) {
            Ok(()) => {}
            Err(Stop::Harness(error)) => return Err(error),
            Err(Stop::Failed(mut kind, message)) => {
                let flags = expanded.steps.iter().flatten();
                if support::is_installations_fault(&message, flags.chain(compiler.default_flags()))
                {
                    kind = FailureKind::Unsupported;
                }
                replay.trace.failure = Some(Failure {
                    step,
                    kind,
                    message,
                });
                break;
            }
        }
    }
    let mut trace = replay.finish();
    for job in &mut trace.jobs {
        hide_kept_files(job, &expanded.steps[job.step]);
    }
    Ok(trace)
}

/// `-save-temps` leaves the files between the jobs in the current folder, some under random names.
fn hide_kept_files(job: &mut Job, step: &[String]) {
    static KEPT_FILE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[\w.+/][\w.+/-]*-sycl-(spir|nvptx|amdgcn)[\w.-]*\.\w+")
            .expect("the pattern is fixed")
    });
    if step.iter().any(|arg| arg.contains("-save-temps")) {
        for arg in &mut job.args {
            *arg = KEPT_FILE.replace_all(arg, TEMP_FILE).into_owned();
        }
    }
}

impl RealCompiler {
    /// What the driver alone makes of one step, in a tenth of the time of a trace: its jobs, or each
    /// of its errors. Nothing else is run.
    pub fn driver_jobs(&self, step: &[String]) -> Result<Result<Vec<Job>, Vec<String>>, RealError> {
        let mut sandbox = Sandbox::new()?;
        sandbox.make_up_inputs(&Scenario::new("", vec![step.to_vec()]))?;
        let driver = &self.installation.driver;
        let mut command = sandbox.command(driver, &[]);
        command.arg("-###").args(step);
        let ran = match Ran::run(command, driver, self.timeout) {
            Ok(ran) => ran,
            Err(Stop::Failed(_, message)) => return Ok(Err(vec![message])),
            Err(Stop::Harness(error)) => return Err(error),
        };
        let plan = Plan::parse(&ran.output);
        if ran.check(plan.error, FailureKind::Refused).is_err() {
            return Ok(Err(ran.output.lines().filter_map(printed::error).collect()));
        }
        let placeholders = Placeholders::new(&sandbox, &self.installation.tools);
        let mut jobs: Vec<_> = plan.calls.iter().map(Call::to_job).collect();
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
        let (sandbox, driver) = (Sandbox::new()?, &self.installation.driver);
        let mut command = sandbox.command(driver, &[]);
        command.arg(format!("--autocomplete={start}"));
        let output = match Ran::run(command, driver, self.timeout) {
            Ok(ran) => ran.output,
            Err(Stop::Failed(..)) => String::new(),
            Err(Stop::Harness(error)) => return Err(error),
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

struct Replay<'a> {
    compiler: &'a RealCompiler,
    sandbox: Sandbox,
    trace: Trace,
    step: usize,
    /// Only the real `llvm-link` can refuse such code.
    has_device_lto: bool,
}

impl Replay<'_> {
    /// `steps` holds this step, expanded, and those after it.
    fn run_step(&mut self, typed: &[String], steps: &[Step]) -> Result<(), Stop> {
        let (step, later) = (&steps[0], &steps[1..]);
        if let Some(archive) = ArchiveStep::of(step) {
            let failed =
                |error| Stop::Failed(FailureKind::ToolFailed, format!("ar: error: {error}"));
            return self.sandbox.archive(archive).map_err(failed);
        }
        let calls = self.plan(typed, step)?;
        let output_is_read = is_read_by(step, later);
        let forwards = |call: &Call| matches!(call.tool(), Tool::Packager | Tool::LinkerWrapper);
        let needed = match calls.iter().rposition(forwards) {
            _ if output_is_read => calls.len(),
            last => last.map_or(0, |last| last + 1),
        };
        // Only the real `llvm-spirv` can refuse the user's options for it.
        let forwarded = Invocation::parse(step).forwarded;
        let has_translator_options = forwarded.iter().any(|it| it.carrier == Carrier::Translator);
        let mut jobs = Jobs {
            compiler: self.compiler,
            sandbox: &self.sandbox,
            outside: OutsidePaths::among(step.iter().chain(self.compiler.default_flags())),
            depth: if output_is_read || has_translator_options || self.has_device_lto {
                Depth::Full
            } else {
                Depth::Shallow
            },
            archived_as: (output_is_read
                && later.iter().any(|step| ArchiveStep::of(step).is_some()))
            .then_some(self.step),
            record: Vec::new(),
        };
        let outcome = jobs.run(&calls, needed);
        for mut job in jobs.record {
            job.step = self.step;
            self.trace.jobs.push(job);
        }
        outcome
    }

    fn plan(&mut self, typed: &[String], expanded: &[String]) -> Result<Vec<Call>, Stop> {
        let relocated = self.sandbox.relocation.step(expanded)?;
        let args = match with_response_files(typed) {
            Some(args) if relocated == expanded => args,
            _ => relocated,
        };
        let driver = &self.compiler.installation.driver;
        let mut command = self.sandbox.command(driver, &[]);
        command.arg("-###").args(args);
        let ran = Ran::run(command, driver, self.compiler.timeout)?;
        let plan = Plan::parse(&ran.output);
        let step = self.step;
        let warnings = plan.warnings.into_iter();
        let warnings = warnings.filter(|message| !support::is_about_the_machine(message));
        let warnings = warnings.map(|message| Warning { step, message });
        self.trace.warnings.extend(warnings);
        ran.check(plan.error, FailureKind::Refused)?;
        Ok(plan.calls)
    }

    fn finish(mut self) -> Trace {
        let placeholders = Placeholders::new(&self.sandbox, &self.compiler.installation.tools);
        let trace = &mut self.trace;
        let args = trace.jobs.iter_mut().flat_map(|job| &mut job.args);
        let warnings = trace
            .warnings
            .iter_mut()
            .map(|warning| &mut warning.message);
        let failure = trace.failure.as_mut().map(|failure| &mut failure.message);
        for text in args.chain(warnings).chain(failure) {
            *text = placeholders.apply(text);
        }
        self.trace
    }
}

/// Whether one of `later` may read what `step` writes. Folders are ignored, to err on the safe side.
fn is_read_by(step: &[String], later: &[Step]) -> bool {
    let stem = |path: &str| Path::new(path).file_stem().map(ToOwned::to_owned);
    let files = Files::of(step);
    let mut written: Vec<_> = files.outputs().iter().map(|path| stem(path)).collect();
    if files
        .output
        .is_none_or(|output| output.ends_with(['/', '\\']))
    {
        written.extend(files.sources().map(stem));
    }
    later.iter().any(|later| {
        relocation::inputs_of(later)
            .iter()
            .any(|input| input.kind != InputKind::Source && written.contains(&stem(input.path)))
    })
}

/// The step with its response files named absolutely, so that the compiler reads them itself.
/// Nothing if one names further files, which the compiler would look for in the scratch folder.
fn with_response_files(step: &[String]) -> Option<Step> {
    let pass = |arg: &String| match arg.strip_prefix('@').map(Path::new) {
        Some(file) if file.is_file() => {
            let text = fwdcheck_trace::input::read_text(file).ok()?;
            let is_flat = !text.contains('@') && !text.contains("--config");
            let file = std::path::absolute(file).ok()?;
            is_flat.then(|| format!("@{}", file.display()))
        }
        _ => (!arg.starts_with("--config")).then(|| arg.clone()),
    };
    step.iter().map(pass).collect()
}
