//! One scenario on a real compiler: ask the driver for each step's jobs, and run those that matter.

use std::path::Path;

use fwdcheck_trace::command_line::{Files, InputKind};
use fwdcheck_trace::{ArchiveStep, Failure, FailureKind, Scenario, Step, Tool, Trace, Warning, cl};

use super::ending::{Ran, Stop};
use super::jobs::Jobs;
use super::outside::OutsidePaths;
use super::placeholders::Placeholders;
use super::printed::{Call, Plan};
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
    Ok(replay.finish())
}

struct Replay<'a> {
    compiler: &'a RealCompiler,
    sandbox: Sandbox,
    trace: Trace,
    step: usize,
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
        let has_translator_options = step.iter().any(|arg| arg.contains("Xspirv-translator"));
        let mut jobs = Jobs {
            compiler: self.compiler,
            sandbox: &self.sandbox,
            outside: OutsidePaths::among(step.iter().chain(self.compiler.default_flags())),
            depth: if output_is_read || has_translator_options {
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
    let step = cl::to_gnu(step);
    let files = Files::of(&step);
    let mut written: Vec<_> = files.outputs().iter().map(|path| stem(path)).collect();
    if files
        .output
        .is_none_or(|output| output.ends_with(['/', '\\']))
    {
        written.extend(files.sources().map(stem));
    }
    later.iter().any(|later| {
        relocation::inputs_of(&cl::to_gnu(later))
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
