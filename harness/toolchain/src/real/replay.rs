//! One scenario on a real compiler: ask the driver for each step's jobs, and run those that matter.

use std::io;
use std::path::Path;
use std::process::Command;

use fwdcheck_trace::command_line::{Files, InputKind};
use fwdcheck_trace::{ArchiveStep, Failure, FailureKind, Scenario, Step, Tool, Trace, Warning, cl};

use super::compile::Compile;
use super::placeholders::Placeholders;
use super::printed::{self, Call, Plan};
use super::sandbox::Sandbox;
use super::wrapper::{self, Depth};
use super::{RealCompiler, RealError, made_up, relocation, support};
use crate::process::{self, Ending};

/// What ends a scenario early.
enum Stop {
    Failed(FailureKind, String),
    Harness(RealError),
}

impl<E: Into<RealError>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Harness(error.into())
    }
}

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
            Err(Stop::Failed(kind, message)) => {
                let failure = Failure {
                    step,
                    kind,
                    message,
                };
                replay.trace.failure = Some(support::blame(failure, &expanded.steps[step]));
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

/// How a tool ended, and all that it printed.
struct Ran {
    name: String,
    ending: Ending,
    output: String,
}

impl Ran {
    /// `error` is the first error that it printed, which also names a crash that follows it.
    fn check(&self, error: Option<String>, kind: FailureKind) -> Result<(), Stop> {
        let ended = format!("{}: error: {}", self.name, self.ending);
        let (kind, message) = match self.ending {
            Ending::Exited(0) if error.is_none() || kind != FailureKind::Refused => return Ok(()),
            Ending::TimedOut(_) => (FailureKind::TimedOut, ended),
            Ending::Flooded => (FailureKind::Crashed, ended),
            // A launcher script reports its compiler's signal as a status above 128.
            Ending::Exited(..=128) if !printed::reports_crash(&self.output) => {
                (kind, error.unwrap_or(ended))
            }
            Ending::Exited(_) | Ending::Signalled(_) => {
                (FailureKind::Crashed, error.unwrap_or(ended))
            }
        };
        Err(Stop::Failed(kind, message))
    }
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
        let depth = Depth {
            output_is_read: is_read_by(step, later),
            has_translator_options: step.iter().any(|arg| arg.contains("Xspirv-translator")),
        };
        let last_wrapper = calls.iter().rposition(|c| c.tool() == Tool::LinkerWrapper);
        for (index, call) in calls.iter().enumerate() {
            self.record(call.to_job());
            if depth.output_is_read || last_wrapper.is_some_and(|last| index <= last) {
                self.run_job(call, depth)?;
            }
        }
        Ok(())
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
        let ran = self.run(command, &driver.to_string_lossy())?;
        let plan = Plan::parse(&ran.output);
        let step = self.step;
        let warnings = plan.warnings.into_iter();
        let warnings = warnings.filter(|message| !support::is_about_the_machine(message));
        (self.trace.warnings).extend(warnings.map(|message| Warning { step, message }));
        ran.check(plan.error, FailureKind::Refused)?;
        Ok(plan.calls)
    }

    fn run_job(&mut self, call: &Call, depth: Depth) -> Result<(), Stop> {
        self.make_temp_folders(call)?;
        let installation = &self.compiler.installation;
        if call
            .output()
            .is_some_and(|path| !self.is_inside(call, path))
        {
            return Ok(());
        }
        let (tool, program) = (call.tool(), installation.tool(&call.program));
        match (tool, program) {
            (Tool::Linker, _) => self.link(call),
            (Tool::Cc1, Some(program)) => self.compile(call, &program),
            (Tool::LinkerWrapper, Some(program)) => {
                let invocation = wrapper::Invocation::new(call, &self.sandbox);
                let command = invocation.command(&program, installation, &self.sandbox, depth)?;
                let ran = self.run(command, &call.program)?;
                let log = invocation.read_log(&ran.output);
                log.jobs.into_iter().for_each(|job| self.record(job));
                ran.check(log.error, FailureKind::ToolFailed)
            }
            (_, Some(program)) => self.run_tool(&program, &self.with_stand_ins(call)),
            (Tool::Cc1 | Tool::Packager | Tool::Bundler | Tool::LinkerWrapper, None) => {
                let message = format!("{} is not installed", call.program);
                Err(Stop::Failed(FailureKind::Unsupported, message))
            }
            // Another vendor's host compiler or assembler.
            (_, None) => self.make_up_output(call),
        }
    }

    /// `sycl-post-link` puts a target before its output's path.
    fn is_inside(&self, call: &Call, output: &str) -> bool {
        let path = output
            .split_once(",/")
            .filter(|_| call.tool() == Tool::SyclPostLink);
        self.sandbox
            .contains(&path.map_or(output.to_owned(), |(_, path)| format!("/{path}")))
    }

    fn compile(&self, call: &Call, program: &Path) -> Result<(), Stop> {
        let Some(compile) = Compile::of(call) else {
            return Ok(());
        };
        let output = self.sandbox.work.join(compile.output);
        if let Some(content) = self.compiler.compiled.get(&compile) {
            return Ok(fs_err::write(output, content)?);
        }
        let mut args = compile.flags.clone();
        let input = compile.input.filter(|_| !compile.is_repeatable());
        let input = input.filter(|path| self.sandbox.work.join(path).is_file());
        args.extend(["-o", compile.output, input.unwrap_or("-")].map(str::to_owned));
        self.run_tool(program, &args)?;
        if let (true, Ok(content)) = (compile.is_repeatable(), std::fs::read(output)) {
            self.compiler.compiled.remember(compile, content);
        }
        Ok(())
    }

    /// Only a partial link (`-r`) keeps device code for a later step.
    fn link(&self, call: &Call) -> Result<(), Stop> {
        let linker = wrapper::host_linker(&call.program, &self.compiler.installation);
        match (linker, call.output()) {
            (Some(linker), Some(output)) if call.has("-r") => {
                let is_object = |arg: &&String| {
                    *arg != output
                        && InputKind::of(arg) == InputKind::Object
                        && self.sandbox.contains(arg)
                };
                let mut args = ["-r", "-o", output].map(str::to_owned).to_vec();
                args.extend(call.args.iter().filter(is_object).cloned());
                self.run_tool(&linker, &args)
            }
            _ => Ok(()),
        }
    }

    fn make_up_output(&self, call: &Call) -> Result<(), Stop> {
        if let Some(output) = call.output() {
            let content = made_up::content(InputKind::Object);
            fs_err::write(self.sandbox.work.join(output), content)?;
        }
        Ok(())
    }

    /// The call's arguments, with the command behind `llvm-foreach` replaced by one that may run.
    fn with_stand_ins(&self, call: &Call) -> Vec<String> {
        let mut args = call.args.clone();
        if let Some(inner) = call.inner_start().and_then(|start| args.get_mut(start)) {
            let own = match Tool::of_program(inner) {
                backend @ (Tool::Ocloc | Tool::OpenclAot) => {
                    Some(self.sandbox.backend(backend.name()))
                }
                _ => self.compiler.installation.tool(inner),
            };
            let program = own.unwrap_or_else(|| self.sandbox.backend(Tool::Ocloc.name()));
            *inner = program.display().to_string();
        }
        args
    }

    /// A driver that only prints its jobs removes their temporary folder again.
    fn make_temp_folders(&self, call: &Call) -> io::Result<()> {
        let temp = format!("{}/", self.sandbox.temp.display());
        let folders = call
            .args
            .iter()
            .filter_map(|arg| arg.split_once(&temp)?.1.split_once('/'));
        for (folder, _) in folders.filter(|(folder, _)| !folder.contains([',', '.'])) {
            fs_err::create_dir_all(self.sandbox.temp.join(folder))?;
        }
        Ok(())
    }

    fn run_tool(&self, program: &Path, args: &[String]) -> Result<(), Stop> {
        let mut command = self.sandbox.command(program, &[]);
        command.args(args);
        let ran = self.run(command, &program.to_string_lossy())?;
        ran.check(
            ran.output.lines().find_map(printed::error),
            FailureKind::ToolFailed,
        )
    }

    fn run(&self, command: Command, program: &str) -> Result<Ran, Stop> {
        let name = program.rsplit('/').next().unwrap_or(program).to_owned();
        match process::run_merged(command, None, self.compiler.timeout) {
            Ok(output) => Ok(Ran {
                name,
                ending: output.ending,
                output: String::from_utf8_lossy(&output.stdout).into_owned(),
            }),
            // A NUL in an argument, or a command line beyond the system's limit.
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::InvalidInput | io::ErrorKind::ArgumentListTooLong
                ) =>
            {
                let message = format!("cannot pass these arguments to {name}: {error}");
                Err(Stop::Failed(FailureKind::Unsupported, message))
            }
            Err(error) => Err(Stop::Harness(RealError::Missing {
                name: program.to_owned(),
                reason: error.to_string(),
            })),
        }
    }

    fn record(&mut self, mut job: fwdcheck_trace::Job) {
        job.step = self.step;
        self.trace.jobs.push(job);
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
