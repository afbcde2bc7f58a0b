//! The Rust tools as programs, with the real tools' flags, messages and files.
//!
//! They compile no code: an object holds only its images. A backend is really run, from PATH,
//! unless `-###` or `--dry-run` asks only to see the commands.

mod driver;
mod object_file;
mod wrapper;

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use fwdcheck_core::{Arg, Job, TEMP_FILE, Tool, response_files};
use fwdcheck_system::process::{self as process, Scratch};
use fwdcheck_system::{input, output};

use crate::Pipeline;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Executable {
    Driver,
    /// `clang -cc1`
    Frontend,
    Packager,
    Bundler,
    Wrapper,
    PostLink,
}

impl Executable {
    pub const ALL: [Self; 6] = [
        Self::Driver,
        Self::Frontend,
        Self::Packager,
        Self::Bundler,
        Self::Wrapper,
        Self::PostLink,
    ];

    pub fn named(file_name: &str) -> Option<Self> {
        match Tool::of_program(file_name) {
            Tool::Packager => Some(Self::Packager),
            Tool::Bundler => Some(Self::Bundler),
            Tool::LinkerWrapper => Some(Self::Wrapper),
            Tool::SyclPostLink => Some(Self::PostLink),
            Tool::Other(name) if &*name == "clang" => Some(Self::Frontend),
            Tool::Other(name) if matches!(&*name, "clang++" | "icpx") => Some(Self::Driver),
            _ => None,
        }
    }
}

/// Where a program runs.
#[derive(Clone, Copy, Debug)]
pub struct Surroundings<'a> {
    /// Relative paths start here.
    pub directory: &'a Path,
    /// The folder of its sibling programs, if they are installed.
    pub install_dir: Option<&'a Path>,
    /// For each backend that it starts.
    pub timeout: Duration,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ProgramOutput {
    pub status: u8,
    pub stdout: String,
    pub stderr: String,
}

/// What ends a program with status 1. It is printed behind the program's name.
type Fatal = Box<dyn std::error::Error>;

/// One run of a program.
struct Run<'a> {
    pipeline: &'a Pipeline,
    title: &'a str,
    surroundings: Surroundings<'a>,
    output: ProgramOutput,
}

impl Pipeline {
    /// The program's file name in this release.
    pub fn program_name(&self, program: Executable) -> &'static str {
        match program {
            Executable::Driver => self.driver_name(),
            Executable::Frontend => "clang",
            Executable::Packager if self.driver_name() == "icpx" => "clang-offload-packager",
            Executable::Packager => "llvm-offload-binary",
            Executable::Bundler => "clang-offload-bundler",
            Executable::Wrapper => crate::pipeline::WRAPPER_NAME,
            Executable::PostLink => "sycl-post-link",
        }
    }

    /// `title` is what `--version` calls the model.
    pub fn run_program(
        &self,
        title: &str,
        program: Executable,
        args: &[String],
        surroundings: Surroundings<'_>,
    ) -> ProgramOutput {
        let mut run = Run {
            pipeline: self,
            title,
            surroundings,
            output: ProgramOutput::default(),
        };
        let result = response_files::expand(args, surroundings.directory)
            .map_err(Fatal::from)
            .and_then(|args| match program {
                Executable::Driver => run.driver(&args),
                Executable::Frontend => run.frontend(&Job::new(Tool::Cc1, args)),
                Executable::Packager => run.packager(&Job::new(Tool::Packager, args)),
                Executable::Bundler => run.bundler(&Job::new(Tool::Bundler, args)),
                Executable::Wrapper => {
                    run.wrapper(&Vec::from_iter(args.into_iter().map(Arg::from)))
                }
                Executable::PostLink => run.post_link(&args),
            });
        if let Err(error) = result {
            run.say(&format!("{}: error: {error}", self.program_name(program)));
            run.output.status = 1;
        }
        run.output
    }
}

impl Run<'_> {
    fn say(&mut self, line: &str) {
        self.output.stderr.extend([line, "\n"]);
    }

    fn write(&self, path: &str, content: impl AsRef<[u8]>) -> Result<(), Fatal> {
        Ok(output::write_atomically(
            &self.surroundings.directory.join(path),
            content,
        )?)
    }

    fn post_link(&mut self, args: &[String]) -> Result<(), Fatal> {
        let request = crate::post_link::Request::parse(args, self.pipeline.quirks)?;
        let code = input::read_text(&self.surroundings.directory.join(request.input))?;
        for (path, content) in request.run(&code)? {
            self.write(&path, content)?;
        }
        Ok(())
    }

    /// Runs ocloc or opencl-aot on an empty input; any other job has nothing to do.
    fn run_backend(&mut self, job: &Job) -> Result<(), Fatal> {
        if !matches!(job.tool, Tool::Ocloc | Tool::OpenclAot) {
            return Ok(());
        }
        let scratch = Scratch::new()?;
        let file = scratch.path().join("device-code");
        std::fs::write(&file, "")?;
        let mut command = Command::new(job.tool.name());
        command.args(
            job.args
                .iter()
                .map(|arg| arg.replace(TEMP_FILE, &file.to_string_lossy())),
        );
        command.current_dir(scratch.path());
        let ran = process::run(command, None, self.surroundings.timeout)
            .map_err(|error| format!("Unable to find '{}' in path: {error}", job.tool))?;
        self.output
            .stdout
            .push_str(&String::from_utf8_lossy(&ran.stdout));
        self.output
            .stderr
            .push_str(&String::from_utf8_lossy(&ran.stderr));
        if ran.succeeded() {
            Ok(())
        } else {
            Err(format!("'{}' failed", job.tool).into())
        }
    }
}
