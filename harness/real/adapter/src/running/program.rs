//! A program that fwdcheck has built itself, in a scratch folder.

use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use fwdcheck_core::program::Program;
use fwdcheck_core::{Command, Failure, FailureKind, LinkedFile, Scenario, Step, words};

use crate::ending::{EarlyEnd, Ran};
use crate::real_build::limits;
use crate::sandbox::Sandbox;
use crate::shared_objects::locked;
use crate::{RealCompiler, RealError, real_build};

#[derive(Debug)]
pub struct OwnProgram {
    sandbox: Sandbox,
    /// What each link wrote, with its step and as that names it.
    linked: Vec<(usize, String, PathBuf)>,
    /// Where its own libraries and the SYCL run time are.
    pub(super) library_folders: Vec<PathBuf>,
    pub(super) timeout: Duration,
    /// A step that fails does not stop the later ones.
    pub failures: Vec<Failure>,
}

/// What a program is made of.
pub struct Sources<'a> {
    pub scenario: &'a Scenario,
    /// Without one, an image for a GPU holds no code that could run.
    pub ocloc: Option<&'a Path>,
    /// Each link refers to these, and so takes them out of any archive.
    pub symbols: &'a [String],
    /// The text of a source, by its path.
    pub source: &'a dyn Fn(&str) -> io::Result<String>,
}

impl OwnProgram {
    pub fn build(compiler: &RealCompiler, recipe: &Sources) -> Result<Self, RealError> {
        let (sandbox, shared) = (Sandbox::new()?, compiler.shared());
        for stand_in in ["ocloc", "opencl-aot"] {
            fs_err::remove_file(sandbox.backend(stand_in))?;
        }
        let script = match recipe.ocloc {
            Some(ocloc) => format!(
                "#!/bin/sh\nexec {} \"$@\"\n",
                words::join_shell(&[std::path::absolute(ocloc)?.to_string_lossy()])
            ),
            None => real_build::BACKEND.to_owned(),
        };
        fs_err::write(sandbox.backend("ocloc"), script)?;
        fs_err::set_permissions(sandbox.backend("ocloc"), PermissionsExt::from_mode(0o755))?;
        let library_folders = [sandbox.work.clone()]
            .into_iter()
            .chain(compiler.library_folders())
            .collect();
        let mut program = Self {
            sandbox,
            linked: Vec::new(),
            library_folders,
            timeout: shared.timeout,
            failures: Vec::new(),
        };
        for (step, args) in shared
            .installation
            .as_run(recipe.scenario, &compiler.config().flags)
            .steps
            .iter()
            .enumerate()
        {
            match program.run_step(compiler, step, args, recipe) {
                Ok(()) => {}
                Err(EarlyEnd::Harness(error)) => return Err(error),
                Err(EarlyEnd::Failed(failure)) => {
                    program.failures.push(Failure { step, ..failure })
                }
            }
        }
        Ok(program)
    }

    fn run_step(
        &mut self,
        compiler: &RealCompiler,
        number: usize,
        step: &Step,
        recipe: &Sources,
    ) -> Result<(), EarlyEnd> {
        let files = match step.command() {
            Command::Archiver(archive) => {
                return self.sandbox.run_archiver(
                    *archive,
                    compiler.shared().installation.tool("llvm-ar"),
                    self.timeout,
                );
            }
            Command::Compiler(line) => &line.files,
        };
        let mut args = self.sandbox.relocation.step(step)?.to_vec();
        if let Some(reason) =
            limits::in_flags(&args.clone().into(), &self.sandbox.root().to_string_lossy())
        {
            return Err(EarlyEnd::failed(FailureKind::Unsupported, reason));
        }
        let texts: Vec<_> = files
            .sources()
            .map(recipe.source)
            .collect::<Result<_, _>>()?;
        for (path, text) in files.sources().zip(&texts) {
            fs_err::write(self.sandbox.place_of(path)?, text)?;
        }
        let outputs = files.outputs();
        let Some(output) = outputs.first().filter(|_| outputs.len() == 1) else {
            return self.run_driver(compiler, &args);
        };
        let place = self.sandbox.place_of(output)?;
        if files.compile_only {
            // SYCL's headers take seconds, so whoever comes second waits for the object.
            let slot = compiler.objects.slot(step, texts);
            let mut object = locked(&slot);
            match &*object {
                Some(bytes) => fs_err::write(place, bytes)?,
                None => {
                    self.run_driver(compiler, &args)?;
                    *object = std::fs::read(place).ok();
                }
            }
            return Ok(());
        }
        args.extend(
            recipe
                .symbols
                .iter()
                .map(|it| format!("-Wl,--undefined={it}")),
        );
        // The run time's own libraries are found as after oneAPI's `setvars.sh`.
        args.extend(
            self.library_folders
                .iter()
                .map(|it| format!("-Wl,-rpath-link,{}", it.display())),
        );
        self.run_driver(compiler, &args)?;
        self.linked.push((number, output.to_string(), place));
        Ok(())
    }

    fn run_driver(&self, compiler: &RealCompiler, args: &[String]) -> Result<(), EarlyEnd> {
        let mut command = self
            .sandbox
            .command(compiler.path(), &Vec::from_iter(compiler.path().parent()));
        // opencl-aot compiles through the CPU device.
        command
            .args(args)
            .envs(compiler.cpu_device_variables().unwrap_or_default());
        let ran = Ran::run(command, compiler.path(), self.timeout)?;
        // The driver only says that a tool has failed, after that tool has said why.
        let cause = ran
            .output
            .lines()
            .find(|it| it.contains("error") || it.contains("undefined reference"));
        ran.check(cause.map(str::to_owned), FailureKind::ToolFailed)
    }

    /// Nothing unless a link of this build has written `name`.
    pub fn executable(&self, name: &str) -> Option<Executable<'_>> {
        let (.., path) = self
            .linked
            .iter()
            .rfind(|(_, own, _)| own == name.trim_start_matches("./"))?;
        Some(Executable {
            path,
            program: self,
        })
    }

    /// What the last link wrote.
    pub fn last(&self) -> Option<Executable<'_>> {
        self.executable(&self.linked.last()?.1)
    }

    /// The images of its shared libraries, which are registered first, and its own.
    pub fn read(&self) -> Result<Program, fwdcheck_binary::Error> {
        let mut whole = Program::default();
        for (.., file) in &self.linked {
            whole
                .images
                .append(&mut fwdcheck_binary::read(file)?.images);
        }
        Ok(whole)
    }

    /// What the run time reads of each linked file.
    pub fn files(&self) -> Result<Vec<LinkedFile>, fwdcheck_binary::Error> {
        let read = |(step, _, file): &(usize, String, PathBuf)| {
            Ok(LinkedFile {
                step: *step,
                sources: Vec::new(),
                images: real_build::images_of(file, self.sandbox.root())?,
            })
        };
        self.linked.iter().map(read).collect()
    }
}

/// A file that a link of an [`OwnProgram`] wrote. A device takes nothing else.
#[derive(Clone, Copy)]
pub struct Executable<'a> {
    pub(super) path: &'a Path,
    pub(super) program: &'a OwnProgram,
}
