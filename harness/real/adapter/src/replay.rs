//! One scenario on a real compiler: ask the driver for each step's jobs, and run those that matter.

use std::path::Path;
use std::sync::LazyLock;

use fwdcheck_core::flags::{Carrier, Files, InputKind, Meaning};
use fwdcheck_core::{
    Arg, Command, Failure, FailureKind, Job, Scenario, Step, TEMP_FILE, Tool, Trace, Warning,
};
use regex::Regex;

use super::ending::EarlyEnd;
use super::jobs::Jobs;
use super::outside::OutsidePaths;
use super::placeholders::Placeholders;
use super::printed::{PrintedCall, PrintedPlan};
use super::sandbox::Sandbox;
use super::wrapper::Depth;
use super::{RealError, relocation, support};
use crate::shared::Shared;

/// `expanded` is `typed` with its response files read.
pub fn trace(
    compiler: Shared<'_>,
    typed: &Scenario,
    expanded: &Scenario,
) -> Result<Trace, RealError> {
    let mut replay = Replay {
        compiler,
        sandbox: Sandbox::new()?,
        trace: Trace::default(),
        step: 0,
        has_device_lto: expanded
            .invocations()
            .any(|(_, it)| it.with_meaning(Meaning::DeviceLto(true)).next().is_some()),
    };
    replay.sandbox.make_up_inputs(expanded)?;
    for (step, args) in typed.steps.iter().enumerate() {
        replay.step = step;
        match replay.run_step(args, &expanded.steps[step..]) {
            Ok(()) => {}
            Err(EarlyEnd::Harness(error)) => return Err(error),
            Err(EarlyEnd::Failed(mut failure)) => {
                let defaults = compiler.installation.default_flags.as_slice();
                let flags = expanded.steps.iter().flatten().chain(defaults);
                if support::is_installations_fault(&failure.message, flags) {
                    failure.kind = FailureKind::Unsupported;
                }
                replay.trace.failure = Some(Failure { step, ..failure });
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
pub fn hide_kept_files(job: &mut Job, step: &[String]) {
    static KEPT_FILE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[\w.+/][\w.+/-]*-sycl-(spir|nvptx|amdgcn)[\w.-]*\.\w+")
            .expect("the pattern is fixed")
    });
    if step.iter().any(|arg| arg.contains("-save-temps")) {
        for arg in &mut job.args {
            *arg = KEPT_FILE.replace_all(arg, TEMP_FILE).into_owned().into();
        }
    }
}

struct Replay<'a> {
    compiler: Shared<'a>,
    sandbox: Sandbox,
    trace: Trace,
    step: usize,
    /// Only the real `llvm-link` can refuse such code.
    has_device_lto: bool,
}

impl Replay<'_> {
    /// `steps` holds this step, expanded, and those after it.
    fn run_step(&mut self, typed: &[String], steps: &[Step]) -> Result<(), EarlyEnd> {
        let (step, later) = (&steps[0], &steps[1..]);
        let line = match step.command() {
            Command::Compiler(line) => line,
            Command::Archiver(archive) => {
                let failed = |error| {
                    EarlyEnd::failed(FailureKind::ToolFailed, format!("ar: error: {error}"))
                };
                return self.sandbox.archive(*archive).map_err(failed);
            }
        };
        let calls = self.plan(typed, step)?;
        let output_is_read = is_read_by(&line.files, later);
        let forwards =
            |call: &PrintedCall| matches!(call.tool(), Tool::Packager | Tool::LinkerWrapper);
        let needed = match calls.iter().rposition(forwards) {
            _ if output_is_read => calls.len(),
            last => last.map_or(0, |last| last + 1),
        };
        // Only the real `llvm-spirv` can refuse the user's options for it.

        let has_translator_options = line
            .forwarded
            .iter()
            .any(|it| it.carrier == Carrier::Translator);
        let mut jobs = Jobs {
            compiler: self.compiler,
            sandbox: &self.sandbox,
            outside: OutsidePaths::among(
                step.iter()
                    .chain(self.compiler.installation.default_flags.as_slice()),
            ),
            depth: if output_is_read || has_translator_options || self.has_device_lto {
                Depth::Full
            } else {
                Depth::Shallow
            },
            archived_as: (output_is_read && later.iter().any(|step| step.archive().is_some()))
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

    fn plan(&mut self, typed: &[String], expanded: &Step) -> Result<Vec<PrintedCall>, EarlyEnd> {
        let relocated = self.sandbox.relocation.step(expanded)?;
        let args = match with_response_files(typed) {
            Some(args) if relocated == *expanded => args,
            _ => relocated,
        };
        let ran = self.compiler.plan(&self.sandbox, self.step, &args)?;
        let plan = PrintedPlan::parse(&ran.output);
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
        let args = trace
            .jobs
            .iter_mut()
            .flat_map(|job| &mut job.args)
            .map(Arg::to_mut);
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

/// Whether one of `later` may read what a step of these `files` writes. Folders are ignored, to err on the safe side.
fn is_read_by(files: &Files<'_>, later: &[Step]) -> bool {
    let stem = |path: &str| Path::new(path).file_stem().map(ToOwned::to_owned);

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
            let text = fwdcheck_system::input::read_text(file).ok()?;
            let is_flat = !text.contains('@') && !text.contains("--config");
            let file = std::path::absolute(file).ok()?;
            is_flat.then(|| format!("@{}", file.display()))
        }
        _ => (!arg.starts_with("--config")).then(|| arg.clone()),
    };
    step.iter().map(pass).collect()
}
