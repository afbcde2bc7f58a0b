//! The shell's host for our own cases: commands print their part of the trace, and files stay in memory.

use std::borrow::Cow;
use std::io;
use std::path::Path;
use std::time::Duration;

use fwdcheck_core::{Arg, FailureKind, Trace, words};
use fwdcheck_filecheck as filecheck;
use fwdcheck_ocloc::Ocloc;
use fwdcheck_rules::UnknownArguments;
use fwdcheck_toolchain::Toolchain;

use super::keywords::{BUILT, REJECTED};
use super::plan::{CaseCommand, CasePlan, SOURCE};
use super::running::Running;
use crate::lit::execute::{self, Exit, Host, Output};
use crate::lit::shell::{Frame, Sink};
use crate::tools;

pub struct CaseHost<'a, 'b> {
    pub plan: &'b CasePlan<'a>,
    pub toolchain: &'b Toolchain,
    /// The forwarding views, or the whole traces.
    pub traces: &'b [Trace],
    pub files: Vec<(String, Vec<u8>)>,
    pub running: Option<&'b mut Running<'a>>,
}

impl CaseHost<'_, '_> {
    fn wrapper_output(&self, args: &[String]) -> Output {
        let Some(built_in) = &self.toolchain.built_in() else {
            return Output::failing(Exit::Abort, "`%wrapper` needs a built-in toolchain");
        };
        // A dry run starts nothing that could time out.
        let program = fwdcheck_toolchain::Executable::Wrapper;
        tools::run(built_in, program, args, Path::new(""), Duration::MAX)
    }

    fn step_output(&self, step: usize) -> Output {
        let (mut exit, mut text) = (Exit::Success, String::with_capacity(2048));
        for trace in self.traces {
            for warning in trace.warnings.iter().filter(|it| it.step == step) {
                text.extend(["warning: ", &warning.message, "\n"]);
            }
            for job in trace.jobs.iter().filter(|job| job.step == step) {
                text.push_str(job.tool.name());
                for arg in &job.args {
                    text.push(' ');
                    words::push_printed(&mut text, arg);
                }
                text.push('\n');
                if job.is_ocloc_compile() && self.plan.file.checks_builds {
                    let ocloc = self.plan.setting.ocloc;
                    let known = match self.toolchain.is_real() {
                        true => UnknownArguments::new(&self.plan.scenario.steps, ocloc)
                            .set_aside_in(job),
                        false => Cow::Borrowed(job),
                    };
                    push_builds(&mut text, &known.args, ocloc);
                }
            }
            if let Some(failure) = trace.failure.as_ref().filter(|it| it.step == step) {
                text.extend(["error: ", failure.reason(), "\n"]);
                exit = match failure.kind {
                    FailureKind::Crashed => Exit::Crash,
                    _ => Exit::Failure,
                };
            }
        }
        if let Some(running) = &self.running {
            let files = running.files.iter().filter(|it| it.step == step);
            for image in files.flat_map(|it| &it.images) {
                let triple = image.triple.short_name();
                text += &format!("image: {triple} {}\n", image.traits.join(" "));
            }
            let failure = running.program.failures.iter().find(|it| it.step == step);
            if let Some(failure) = failure.filter(|_| exit == Exit::Success) {
                text.extend(["error: ", failure.reason(), "\n"]);
                exit = Exit::Failure;
            }
        }
        Output::new(exit, Vec::new(), text.into_bytes())
    }
}

/// Appends a line for each device that ocloc builds with these arguments, or its refusal.
pub fn push_builds(text: &mut String, args: &[Arg], ocloc: &Ocloc) {
    let builds = match fwdcheck_ocloc::compile(ocloc, args) {
        Ok(builds) => builds,
        Err(refusal) => return text.push_str(&format!("{REJECTED} {refusal}\n")),
    };
    for build in builds {
        let taught = || ocloc.catalogue().by_ip(build.ip)?.name();
        let name = build.ip.name().or_else(taught).unwrap_or("unnamed");
        text.push_str(&format!("{BUILT} {name} {} options ", build.ip));
        words::push_printed(text, &build.options);
        if !build.internal_options.is_empty() {
            text.push_str(" internal ");
            words::push_printed(text, &build.internal_options);
        }
        text.push('\n');
    }
}

impl Host for CaseHost<'_, '_> {
    type Program = CaseCommand;

    fn run(&mut self, program: &CaseCommand, frame: &Frame, stdin: &[u8]) -> Output {
        let mut output = match program {
            CaseCommand::Step(step) => self.step_output(*step),
            CaseCommand::Run { name, args, on_cpu } => match &mut self.running {
                Some(running) => running.run(name, args, *on_cpu),
                None => Output::default(),
            },
            CaseCommand::Wrapper(args) => self.wrapper_output(args),
            CaseCommand::FileCheck(Some(invocation)) => {
                let mut output = execute::file_check(self, invocation, stdin);
                // Neither `not` nor a baseline may excuse directives that FileCheck cannot read.
                if matches!(&output.check, Some((_, it)) if it.kind == filecheck::FailureKind::Invalid)
                {
                    output.exit = Exit::Abort;
                }
                return output;
            }
            CaseCommand::FileCheck(None) | CaseCommand::Nothing => return Output::default(),
        };
        // `-###` prints to standard error, but a case may leave `2>&1` out.
        if frame.stderr == Sink::Log {
            output.stdout.append(&mut output.stderr);
        }
        output
    }

    fn read(&self, path: &str) -> io::Result<Cow<'_, [u8]>> {
        if path == SOURCE {
            return Ok(self.plan.file.check_text.as_bytes().into());
        }
        if let Some((_, content)) = self.files.iter().find(|(name, _)| name == path) {
            return Ok(content.into());
        }
        Ok(self.plan.setting.read(path)?.into_bytes().into())
    }

    fn write(&mut self, path: &str, content: &[u8], append: bool) -> io::Result<()> {
        match self.files.iter_mut().find(|(name, _)| name == path) {
            Some((_, existing)) if append => existing.extend(content),
            Some((_, existing)) => *existing = content.to_vec(),
            None => self.files.push((path.to_owned(), content.to_vec())),
        }
        Ok(())
    }

    fn display(&self, path: &str) -> String {
        match path {
            SOURCE => self.plan.setting.path.display().to_string(),
            _ => path.to_owned(),
        }
    }
}
