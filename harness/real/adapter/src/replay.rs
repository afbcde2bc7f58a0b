//! One scenario on a real compiler: ask the driver for each step's jobs, and run those that matter.

use std::path::Path;
use std::sync::LazyLock;

use fwdcheck_core::flags::{Carrier, Files, InputKind, Invocation, Meaning};
use fwdcheck_core::{Command, FailureKind, Job, Scenario, Step, TEMP_FILE, Tool, Trace, Warning};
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
pub fn trace(compiler: &Shared, typed: &Scenario, expanded: &Scenario) -> Result<Trace, RealError> {
    let asks_for_lto = |it: &Invocation| it.has(Meaning::DeviceLto(true));
    let mut replay = Replay {
        compiler,
        sandbox: Sandbox::new()?,
        trace: Trace::default(),
        has_device_lto: expanded.invocations().any(|(_, it)| asks_for_lto(it)),
    };
    replay.sandbox.make_up_inputs(expanded)?;
    for (step, args) in typed.steps.iter().enumerate() {
        if let Err(end) = replay.run_step(step, args, &expanded.steps[step..]) {
            let mut failure = end.at(step)?;
            let defaults = &compiler.installation.default_flags;
            let flags = expanded.steps.iter().flatten().chain(defaults);
            if support::is_installations_fault(&failure.message, flags) {
                failure.kind = FailureKind::Unsupported;
            }
            replay.trace.failure = Some(failure);
            break;
        }
    }
    let Replay {
        sandbox, mut trace, ..
    } = replay;
    let placeholders = Placeholders::new(&sandbox, &compiler.installation.tools);
    placeholders.apply_to(&mut trace.jobs);
    let warnings = trace.warnings.iter_mut().map(|it| &mut it.message);
    for text in warnings.chain(trace.failure.as_mut().map(|it| &mut it.message)) {
        *text = placeholders.apply(text);
    }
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
    compiler: &'a Shared,
    sandbox: Sandbox,
    trace: Trace,
    /// Only the real `llvm-link` can refuse such code.
    has_device_lto: bool,
}

impl Replay<'_> {
    /// `steps` holds this step, expanded, and those after it.
    fn run_step(&mut self, number: usize, typed: &Step, steps: &[Step]) -> Result<(), EarlyEnd> {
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
        let calls = self.plan(number, typed, step)?;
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
        let defaults = &self.compiler.installation.default_flags;
        let is_archived = output_is_read && later.iter().any(|step| step.archive().is_some());
        let mut jobs = Jobs {
            compiler: self.compiler,
            sandbox: &self.sandbox,
            outside: OutsidePaths::among(step.iter().chain(defaults)),
            depth: if output_is_read || has_translator_options || self.has_device_lto {
                Depth::Full
            } else {
                Depth::Shallow
            },
            archived_as: is_archived.then_some(number),
            record: Vec::new(),
        };
        let outcome = jobs.run(&calls, needed);
        for mut job in jobs.record {
            job.step = number;
            self.trace.jobs.push(job);
        }
        outcome
    }

    fn plan(
        &mut self,
        step: usize,
        typed: &Step,
        expanded: &Step,
    ) -> Result<Vec<PrintedCall>, EarlyEnd> {
        let relocated = self.sandbox.relocation.step(expanded)?;
        let args = match with_response_files(typed) {
            Some(args) if relocated == *expanded => args,
            _ => relocated,
        };
        let ran = self.compiler.plan(&self.sandbox, step, &args)?;
        let plan = PrintedPlan::parse(&ran.output);
        let warnings = plan.warnings.into_iter();
        let warnings = warnings.filter(|message| !support::is_about_the_machine(message));
        let warnings = warnings.map(|message| Warning { step, message });
        self.trace.warnings.extend(warnings);
        ran.check(plan.error, FailureKind::Refused)?;
        Ok(plan.calls)
    }
}

/// Whether one of `later` may read what a step of these `files` writes. Folders are ignored, to err on the safe side.
fn is_read_by(files: &Files<'_>, later: &[Step]) -> bool {
    let stem = |path: &str| Path::new(path).file_stem().map(ToOwned::to_owned);

    let mut written: Vec<_> = files.outputs().iter().map(|path| stem(path)).collect();
    if files.output.is_none_or(|it| it.ends_with(['/', '\\'])) {
        written.extend(files.sources().map(stem));
    }
    let mut inputs = later.iter().flat_map(relocation::inputs_of);
    inputs.any(|input| input.kind != InputKind::Source && written.contains(&stem(input.path)))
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
