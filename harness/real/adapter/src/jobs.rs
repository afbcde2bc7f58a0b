//! Running the jobs that a driver printed for one step.

use std::path::Path;
use std::{fs, io};

use fwdcheck_core::flags::InputKind;
use fwdcheck_core::{Failure, FailureKind, Job, Tool};

use super::compile::Compile;
use super::ending::{EarlyEnd, Ran};
use super::made_up;
use super::outside::OutsidePaths;
use super::printed::PrintedCall;
use super::sandbox::Sandbox;
use super::wrapper::{self, Depth, Invocation};
use super::wrapper_log::Log;
use crate::shared::Shared;

pub struct Jobs<'a> {
    pub compiler: &'a Shared,
    pub sandbox: &'a Sandbox,
    pub outside: OutsidePaths<'a>,
    pub depth: Depth,
    /// If the step's objects may go into an archive: a number that no other step's have.
    pub archived_as: Option<usize>,
    /// The jobs so far, the wrapper's own included.
    pub record: Vec<Job>,
}

impl Jobs<'_> {
    /// Records all `calls` and runs the first `needed`, up to one that fails.
    pub fn run(&mut self, calls: &[PrintedCall], needed: usize) -> Result<(), EarlyEnd> {
        for (index, call) in calls.iter().enumerate() {
            // `llvm-foreach` has options of its own, before the command that it runs.
            if let Some(start) = call.inner_start() {
                let own = call.args[..start - 1].to_vec();
                self.record.push(Job::new(call.tool(), own));
            }
            self.record.push(call.to_job());
            if index < needed {
                self.make_temp_folders(call)?;
                self.run_job(call, index)?;
            }
        }
        Ok(())
    }

    fn run_job(&mut self, call: &PrintedCall, index: usize) -> Result<(), EarlyEnd> {
        match (call.tool(), self.compiler.installation.tool(&call.program)) {
            (Tool::Linker, _) => self.link(call),
            (Tool::Cc1, Some(program)) => self.compile(call, &program, index),
            (Tool::LinkerWrapper, Some(program)) => self.wrap(call, &program),
            (_, Some(program)) => {
                if !only_carries_options(&call.to_job().tool) {
                    self.outside.keep_from(&call.args)?;
                }
                self.run_tool(&program, self.with_stand_in(call))
            }
            (Tool::Cc1 | Tool::Packager | Tool::Bundler | Tool::LinkerWrapper, None) => {
                Err(EarlyEnd::not_installed(&call.program))
            }
            // Another vendor's host compiler or assembler.
            (_, None) => match call.output().filter(|path| self.sandbox.contains(path)) {
                Some(output) => Ok(self.write(output, &made_up::content(InputKind::Object))?),
                None => Ok(()),
            },
        }
    }

    fn compile(&self, call: &PrintedCall, program: &Path, index: usize) -> Result<(), EarlyEnd> {
        let Some(compile) = Compile::of(call).filter(|it| self.sandbox.contains(it.output)) else {
            return Ok(());
        };
        let source = match self.archived_as {
            Some(step) if call.has("-fsycl-is-device") => made_up::exporting_source(step, index),
            _ => String::new(),
        };
        let package = compile.package().filter(|it| self.sandbox.contains(it));
        let package = package.and_then(|it| fs::read(self.sandbox.work.join(it)).ok());
        let (compiled, package) = (&self.compiler.compiled, package.as_deref());
        let key = compile.key(&source, package);
        if let Some(content) = key.as_ref().and_then(|key| compiled.get(key, package)) {
            return Ok(self.write(compile.output, &content)?);
        }
        if compile.intermediate.is_none() {
            self.write(made_up::SOURCE_NAME, source.as_bytes())?;
        }
        let input = compile.intermediate.unwrap_or(made_up::SOURCE_NAME);
        let mut args = compile.flags.clone();
        args.extend(["-o", compile.output, input].map(str::to_owned));
        self.run_tool(program, args)?;
        if let (Some(key), Ok(content)) = (key, fs::read(self.sandbox.work.join(compile.output))) {
            compiled.remember(key, package, content);
        }
        Ok(())
    }

    fn wrap(&mut self, call: &PrintedCall, program: &Path) -> Result<(), EarlyEnd> {
        let invocation = Invocation {
            call,
            program,
            installation: &self.compiler.installation,
            sandbox: self.sandbox,
        };
        self.outside.keep_from(&invocation.args_for_real_tools()?)?;
        let attempt = |depth| -> Result<_, EarlyEnd> {
            let ran = Ran::run(invocation.command(depth)?, program, self.compiler.timeout)?;
            let mut log = Log::parse(&ran.output);
            if let Some(output) = call.output().filter(|_| call.has("--emit-fatbin-only")) {
                log.finish_without_host_link(&self.sandbox.work.join(output));
            }
            let mut outcome = ran.check(log.error, FailureKind::ToolFailed);
            if outcome.is_ok() && log.has_unreported_image {
                let message =
                    "this clang-linker-wrapper does not report the options of a JIT image";
                let lack = Failure::for_lack_of(Tool::JitImage.name(), 0, message);
                outcome = Err(EarlyEnd::Failed(lack));
            }
            Ok((log.jobs, outcome))
        };
        let (mut jobs, mut outcome) = attempt(self.depth)?;
        // A failure counts only if it is not the stand-ins' doing.
        if self.depth == Depth::Shallow
            && let Err(EarlyEnd::Failed(failure)) = &outcome
            && matches!(failure.kind, FailureKind::ToolFailed | FailureKind::Crashed)
        {
            (jobs, outcome) = attempt(Depth::Full)?;
        }
        jobs.iter_mut().for_each(|job| invocation.restore(job));
        self.record.extend(jobs);
        outcome
    }

    /// Only a partial link (`-r`) keeps device code for a later step.
    fn link(&self, call: &PrintedCall) -> Result<(), EarlyEnd> {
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
                self.run_tool(&linker, args)
            }
            _ => Ok(()),
        }
    }

    /// The call's arguments, with the command behind `llvm-foreach` replaced by one that may run.
    fn with_stand_in(&self, call: &PrintedCall) -> Vec<String> {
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
    fn make_temp_folders(&self, call: &PrintedCall) -> io::Result<()> {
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

    fn run_tool(&self, program: &Path, args: Vec<String>) -> Result<(), EarlyEnd> {
        let mut command = self.sandbox.command(program, &[]);
        command.args(args);
        Ran::run(command, program, self.compiler.timeout)?.check_tool()
    }

    fn write(&self, path: &str, content: &[u8]) -> io::Result<()> {
        fs_err::write(self.sandbox.work.join(path), content)
    }
}

/// Whether the user's options are mere text to `tool`, or to the stand-in that takes its place.
fn only_carries_options(tool: &Tool) -> bool {
    matches!(
        tool,
        Tool::Packager | Tool::OffloadWrapper | Tool::Ocloc | Tool::OpenclAot
    )
}
