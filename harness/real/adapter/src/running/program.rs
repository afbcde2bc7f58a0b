//! A program that fwdcheck has built itself, in a scratch folder.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use fwdcheck_core::program::Program;
use fwdcheck_core::{Command, Failure, FailureKind, LinkedFile, Scenario, Step, words};

use crate::ending::{EarlyEnd, Ran};
use crate::lock::locked;
use crate::real_build::limits;
use crate::sandbox::Sandbox;
use crate::shared::Shared;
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
        let (sandbox, shared) = (Sandbox::new()?, &compiler.shared);
        fs_err::remove_file(sandbox.backend("opencl-aot"))?;
        let script = match recipe.ocloc {
            Some(ocloc) => format!(
                "#!/bin/sh\nexec {} \"$@\"\n",
                words::join_shell(&[std::path::absolute(ocloc)?.to_string_lossy()])
            ),
            None => real_build::BACKEND.to_owned(),
        };
        sandbox.set_backend("ocloc", &script)?;
        let mut library_folders = vec![sandbox.work.clone()];
        library_folders.extend(compiler.library_folders());
        let mut program = Self {
            sandbox,
            linked: Vec::new(),
            library_folders,
            timeout: shared.timeout,
            failures: Vec::new(),
        };
        let flags = &compiler.config().flags;
        let scenario = shared.installation.as_run(recipe.scenario, flags);
        for (step, args) in scenario.steps.iter().enumerate() {
            if let Err(end) = program.run_step(shared, step, args, recipe) {
                program.failures.push(end.at(step)?);
            }
        }
        Ok(program)
    }

    fn run_step(
        &mut self,
        compiler: &Shared,
        number: usize,
        step: &Step,
        recipe: &Sources,
    ) -> Result<(), EarlyEnd> {
        let files = match step.command() {
            Command::Archiver(it) => return compiler.run_archiver(&mut self.sandbox, *it),
            Command::Compiler(line) => &line.files,
        };
        let args = self.sandbox.relocation.step(step)?;
        if let Some(reason) = limits::in_flags(&args, self.sandbox.root()) {
            return Err(EarlyEnd::unsupported(reason));
        }
        let texts = files.sources().map(recipe.source);
        let texts: Vec<_> = texts.collect::<Result<_, _>>()?;
        for (path, text) in files.sources().zip(&texts) {
            fs_err::write(self.sandbox.place_of(path)?, text)?;
        }
        let [output] = &files.outputs()[..] else {
            return self.run_driver(compiler, &args);
        };
        let place = self.sandbox.place_of(output)?;
        if files.compile_only {
            // SYCL's headers take seconds, so whoever comes second waits for the object.
            let key = (step.clone(), texts);
            let slot = Arc::clone(locked(&compiler.objects).entry(key).or_default());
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
        let mut args = args.to_vec();
        for symbol in recipe.symbols {
            args.push(format!("-Wl,--undefined={symbol}"));
        }
        // The run time's own libraries are found as after oneAPI's `setvars.sh`.
        for folder in &self.library_folders {
            args.push(format!("-Wl,-rpath-link,{}", folder.display()));
        }
        self.run_driver(compiler, &args)?;
        self.linked.push((number, output.to_string(), place));
        Ok(())
    }

    fn run_driver(&self, compiler: &Shared, args: &[String]) -> Result<(), EarlyEnd> {
        let driver = &compiler.installation.driver;
        let folders = Vec::from_iter(driver.parent());
        let mut command = self.sandbox.command(driver, &folders);
        // opencl-aot compiles through the CPU device.
        let variables = compiler.installation.cpu_device_variables();
        command.args(args).envs(variables.unwrap_or_default());
        let ran = Ran::run(command, driver, self.timeout)?;
        // The driver only says that a tool has failed, after that tool has said why.
        let is_cause = |line: &&str| line.contains("error") || line.contains("undefined reference");
        let cause = ran.output.lines().find(is_cause);
        ran.check(cause.map(str::to_owned), FailureKind::ToolFailed)
    }

    /// Nothing unless a link of this build has written `name`.
    pub fn executable(&self, name: &str) -> Option<Executable<'_>> {
        let name = name.trim_start_matches("./");
        let (.., path) = self.linked.iter().rfind(|(_, own, _)| own == name)?;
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
            whole.images.extend(fwdcheck_binary::read(file)?.images);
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
