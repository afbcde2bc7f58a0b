//! `clang-linker-wrapper` as a program.

use fwdcheck_core::{Arg, Job, TEMP_FILE, Tool, words};

use super::{Fatal, Run};
use crate::pipeline::DeviceCode;
use crate::post_link::LIBRARY_CALL;
use crate::wrapper::{Image, input_files};

fn has_flag(args: &[Arg], name: &str) -> bool {
    args.iter()
        .any(|arg| arg.starts_with('-') && arg.trim_start_matches('-') == name)
}

/// A job as `--dry-run` shows it. Unlike the real one, it quotes an argument that has a space.
fn describe(job: &Job) -> String {
    let value = |flag| job.values(flag).next().unwrap_or_default();
    match &job.tool {
        Tool::JitImage => format!(
            " offload-wrapper: compile-opts: {}, link-opts: {}, target: {}",
            value("-compile-opts="),
            value("-link-opts="),
            value("-target=")
        ),
        Tool::Other(name) if &**name == LIBRARY_CALL => {
            format!(
                "{name}: input: {TEMP_FILE}, output: {TEMP_FILE}, SplitMode: {}",
                value("-split=")
            )
        }
        tool => format!(" \"{tool}\" {}", words::join_gnu(&job.args)),
    }
}

impl Run<'_> {
    pub(super) fn wrapper(&mut self, args: &[Arg]) -> Result<(), Fatal> {
        let is_dry_run = has_flag(args, "dry-run");
        // `--image=` stands for an object, so that a case needs no files.
        let mut objects = Vec::new();
        for image in args.iter().filter_map(|arg| arg.strip_prefix(Image::FLAG)) {
            objects.push(DeviceCode {
                images: vec![Image::parse(image)?],
                ..DeviceCode::default()
            });
        }
        for path in input_files(args) {
            objects.push(self.read_object(path)?);
        }
        let inputs: Vec<_> = objects.iter().map(DeviceCode::as_input).collect();
        let link = self.pipeline.link(args, &inputs);
        if let (true, None) = (inputs.is_empty(), &link.error) {
            return Err("no input files".into());
        }
        for job in &link.jobs {
            if is_dry_run || has_flag(args, "wrapper-verbose") {
                self.say(&describe(job));
            }
            if !is_dry_run {
                self.run_backend(job)?;
            }
        }
        if let Some(error) = link.error {
            return Err(error.into());
        }
        if is_dry_run {
            return Ok(());
        }
        let output = Job::new(Tool::LinkerWrapper, args.to_vec());
        self.write_program(output.value_after("-o").unwrap_or("a.out"), &link.jobs)
    }

    /// A linked program is the list of its backend calls.
    pub(super) fn write_program(&self, path: &str, jobs: &[Job]) -> Result<(), Fatal> {
        let calls = jobs.iter().filter(|job| job.tool.is_backend());
        self.write(
            path,
            calls.map(|job| format!("{job}\n")).collect::<String>(),
        )
    }
}
