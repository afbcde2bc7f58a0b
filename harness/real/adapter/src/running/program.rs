//! A program that fwdcheck has built itself, in a scratch folder.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use fwdcheck_core::program::Program;
use fwdcheck_core::{Command, Failure, FailureKind, Scenario, Step, words};

use crate::ending::{EarlyEnd, Ran};
use crate::sandbox::Sandbox;
use crate::witness::limits;
use crate::{RealCompiler, RealError};

#[derive(Debug)]
pub struct OwnProgram {
    sandbox: Sandbox,
    /// What each link wrote. The last is the program.
    linked: Vec<PathBuf>,
    /// Where its own libraries and the SYCL run time are.
    pub(super) library_folders: Vec<PathBuf>,
    pub(super) timeout: Duration,
}

impl OwnProgram {
    /// `source` gives the text of each source by its path. Without an `ocloc`, the one on PATH builds.
    /// Each link refers to the `symbols`, and so takes them out of any archive.
    pub fn build(
        compiler: &RealCompiler,
        scenario: &Scenario,
        ocloc: Option<&Path>,
        symbols: &[String],
        source: impl Fn(&str) -> String,
    ) -> Result<Result<Self, Failure>, RealError> {
        let (sandbox, shared) = (Sandbox::new()?, compiler.shared());
        for stand_in in ["ocloc", "opencl-aot"] {
            fs_err::remove_file(sandbox.backend(stand_in))?;
        }
        if let Some(ocloc) = ocloc {
            let command = words::join_shell(&[std::path::absolute(ocloc)?.to_string_lossy()]);
            fs_err::write(
                sandbox.backend("ocloc"),
                format!("#!/bin/sh\nexec {command} \"$@\"\n"),
            )?;
            fs_err::set_permissions(sandbox.backend("ocloc"), PermissionsExt::from_mode(0o755))?;
        }
        let library_folders = [sandbox.work.clone()]
            .into_iter()
            .chain(compiler.library_folders())
            .collect();
        let mut program = Self {
            sandbox,
            linked: Vec::new(),
            library_folders,
            timeout: shared.timeout,
        };
        let as_run = shared
            .installation
            .as_run(scenario, &compiler.lessons().flags);
        for (step, args) in as_run.steps.iter().enumerate() {
            match program.run_step(compiler, args, symbols, &source) {
                Ok(()) => {}
                Err(EarlyEnd::Harness(error)) => return Err(error),
                Err(EarlyEnd::Failed(kind, message)) => {
                    return Ok(Err(Failure {
                        step,
                        kind,
                        message,
                    }));
                }
            }
        }
        Ok(Ok(program))
    }

    fn run_step(
        &mut self,
        compiler: &RealCompiler,
        step: &Step,
        symbols: &[String],
        source: impl Fn(&str) -> String,
    ) -> Result<(), EarlyEnd> {
        let installation = compiler.shared().installation;
        let files = match step.command() {
            Command::Archiver(archive) => {
                return self.sandbox.run_archiver(
                    *archive,
                    installation.tool("llvm-ar"),
                    self.timeout,
                );
            }
            Command::Compiler(line) => &line.files,
        };
        let args = self.sandbox.relocation.step(step)?;
        if let Some(reason) = limits::in_flags(&args, &self.sandbox.root().to_string_lossy()) {
            return Err(EarlyEnd::Failed(FailureKind::Unsupported, reason));
        }
        for path in files.sources() {
            fs_err::write(self.sandbox.place_of(path)?, source(path))?;
        }
        let mut command = self.sandbox.command(&installation.driver, &[]);
        command.args(&args).args(
            symbols
                .iter()
                .filter(|_| !files.compile_only)
                .map(|it| format!("-Wl,--undefined={it}")),
        );
        // The run time's own libraries are found as after oneAPI's `setvars.sh`.
        let folders = self.library_folders.iter().filter(|_| !files.compile_only);
        command.args(folders.map(|it| format!("-Wl,-rpath-link,{}", it.display())));
        let ran = Ran::run(command, &installation.driver, self.timeout)?;
        // The driver only says that a tool has failed, after that tool has said why.
        let cause = ran
            .output
            .lines()
            .find(|it| it.contains("error") || it.contains("undefined reference"));
        ran.check(cause.map(str::to_owned), FailureKind::ToolFailed)?;
        if !files.compile_only && !step.iter().any(|it| it == "-fsycl-link") {
            self.linked
                .push(self.sandbox.place_of(&files.outputs()[0])?);
        }
        Ok(())
    }

    pub(super) fn path(&self) -> &Path {
        self.linked.last().map_or(Path::new(""), PathBuf::as_path)
    }

    /// The images of its shared libraries, which are registered first, and its own.
    pub fn read(&self) -> Result<Program, fwdcheck_binary::Error> {
        let mut whole = Program::default();
        for file in &self.linked {
            whole
                .images
                .append(&mut fwdcheck_binary::read(file)?.images);
        }
        Ok(whole)
    }
}
