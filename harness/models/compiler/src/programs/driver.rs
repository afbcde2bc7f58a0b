//! The driver as a program.

use std::collections::VecDeque;
use std::path::Path;

use fwdcheck_core::flags::{InputKind, Invocation};
use fwdcheck_core::{INSTALL_DIR, Job, TEMP_FILE, Tool, words};
use fwdcheck_system::process::Scratch;

use super::{Executable, Fatal, Run};
use crate::pipeline::Files;

impl Run<'_> {
    pub(super) fn driver(&mut self, args: &[String]) -> Result<(), Fatal> {
        if args.iter().any(|arg| arg == "--version") {
            self.output.stdout = self.version();
            return Ok(());
        }
        let only_prints = args.iter().any(|arg| arg == "-###");
        if only_prints {
            self.output.stderr = self.version();
        }
        let line = Invocation::parse(args);
        let named = &line.files;
        let mut files = Files::default();
        for input in named
            .inputs
            .iter()
            .filter(|input| input.kind != InputKind::Source)
        {
            files.write(input.path, self.read_object(input.path)?);
        }
        let plan = self.pipeline.plan(args, &line, &files);
        for warning in plan.warnings {
            self.say(&format!(
                "{}: warning: {warning}",
                self.pipeline.driver_name()
            ));
        }
        let mut jobs = plan.jobs?;
        if only_prints {
            name_temporary_files(&mut jobs, &std::env::temp_dir().join("fwdcheck"));
            jobs.iter().for_each(|job| self.say(&self.printed(job)));
            return Ok(());
        }
        let scratch = Scratch::new()?;
        name_temporary_files(&mut jobs, &scratch.path().join("file"));
        for job in &jobs {
            match job.tool {
                Tool::Cc1 => self.frontend(job)?,
                Tool::Packager => self.packager(job)?,
                Tool::Bundler => self.bundler(job)?,
                Tool::LinkerWrapper => self.wrapper(&job.args)?,
                Tool::Linker => self.write_program(named.output.unwrap_or("a.out"), &jobs)?,
                _ => self.run_backend(job)?,
            }
        }
        Ok(())
    }

    fn program_dir(&self) -> String {
        self.surroundings.install_dir.map_or_else(
            || [INSTALL_DIR, "/bin"].concat(),
            |dir| dir.display().to_string(),
        )
    }

    fn version(&self) -> String {
        format!(
            "fwdcheck model of a clang version with SYCL ({})\nTarget: x86_64-unknown-linux-gnu\nInstalledDir: {}\n",
            self.title,
            self.program_dir()
        )
    }

    fn printed(&self, job: &Job) -> String {
        let name = match job.tool {
            Tool::Cc1 => self.pipeline.program_name(Executable::Frontend),
            Tool::Packager => self.pipeline.program_name(Executable::Packager),
            Tool::Bundler => self.pipeline.program_name(Executable::Bundler),
            Tool::LinkerWrapper => self.pipeline.program_name(Executable::Wrapper),
            Tool::OffloadWrapper => "clang-offload-wrapper",
            ref tool => tool.name(),
        };
        let program = format!("{}/{name}", self.program_dir());
        let mut line = String::new();
        for word in [&program.into()].into_iter().chain(&job.args) {
            line.push(' ');
            words::push_printed(&mut line, word);
        }
        line
    }
}

/// Gives names to the temporary files that carry images: packages, and the objects made of them.
fn name_temporary_files(jobs: &mut [Job], stem: &Path) {
    let mut count = 0;
    let mut fresh = |extension: &str| {
        count += 1;
        format!("{}-{count}.{extension}", stem.display())
    };
    let mut package = String::new();
    let mut objects = VecDeque::new();
    for job in jobs {
        let is_host_compile = job.tool == Tool::Cc1 && !job.has("-fsycl-is-device");
        let mut is_output = false;
        for arg in &mut job.args {
            let follows_o = std::mem::replace(&mut is_output, arg == "-o");
            if !arg.ends_with(TEMP_FILE) {
                continue;
            }
            let name = match (&job.tool, follows_o) {
                (Tool::Packager, true) => {
                    package = fresh("out");
                    package.clone()
                }
                (Tool::Cc1, true) if is_host_compile => {
                    objects.push_back(fresh("o"));
                    objects[objects.len() - 1].clone()
                }
                (Tool::Cc1 | Tool::LinkerWrapper, true) => fresh("bc"),
                (Tool::Cc1, false) => package.clone(),
                (Tool::LinkerWrapper, false) => {
                    objects.pop_front().unwrap_or_else(|| package.clone())
                }
                _ => continue,
            };
            *arg = arg.replace(TEMP_FILE, &name).into();
        }
    }
}
