//! `@file` arguments and `--config` files, expanded as clang does.

use std::path::{Path, PathBuf};

use crate::input::{self, InputError};
use crate::{Scenario, Step, cl, words};

/// How deep response files may include each other.
pub const MAX_DEPTH: usize = 32;
/// How many response files one command may read, and how many bytes of them.
pub const MAX_FILES: usize = 10_000;
pub const MAX_BYTES: usize = 32 << 20;

#[derive(Debug, thiserror::Error)]
pub enum ResponseFileError {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error("response file {} includes itself", .0.display())]
    Recursive(PathBuf),
    #[error("response file {} is nested deeper than the limit of {MAX_DEPTH}", .0.display())]
    TooDeep(PathBuf),
    #[error("response file {} takes the command past the limit of {MAX_FILES} files or {} MiB", .0.display(), MAX_BYTES >> 20)]
    TooLarge(PathBuf),
}

pub fn expand_scenario(
    scenario: &Scenario,
    directory: &Path,
) -> Result<Scenario, ResponseFileError> {
    let steps = scenario.steps.iter().map(|step| expand(step, directory));
    Ok(Scenario::new(
        &scenario.id,
        steps.collect::<Result<_, _>>()?,
    ))
}

/// Replaces each `@file` by its words, and puts the words of each `--config` file first.
///
/// Paths are relative to `directory`. As in clang, a response file that does not exist stays as
/// it is, to be reported as a missing input.
pub fn expand(step: &[String], directory: &Path) -> Result<Step, ResponseFileError> {
    let windows_quoting = step
        .iter()
        .rev()
        .find_map(|arg| arg.strip_prefix("--rsp-quoting="))
        .map_or_else(|| cl::is_cl(step), |quoting| quoting == "windows");
    let mut expansion = Expansion {
        windows_quoting,
        open: Vec::new(),
        files: 0,
        bytes: 0,
    };
    let mut expanded = Vec::with_capacity(step.len());
    expansion.append(step.to_vec(), directory, Syntax::Response, &mut expanded)?;

    let (mut configured, mut rest) = (Vec::new(), Vec::with_capacity(expanded.len()));
    let mut args = expanded.into_iter().peekable();
    while let Some(arg) = args.next() {
        let config = match arg.strip_prefix("--config=") {
            Some(path) => Some(path.to_owned()),
            None => args.next_if(|_| arg == "--config"),
        };
        match config {
            Some(path) => expansion.read(
                directory.join(path),
                directory,
                Syntax::Config,
                &mut configured,
            )?,
            None => rest.push(arg),
        }
    }
    rest.splice(0..0, configured);
    Ok(rest)
}

#[derive(Clone, Copy, PartialEq)]
enum Syntax {
    Response,
    /// Has `#` comments and continued lines, and includes files relative to itself.
    Config,
}

struct Expansion {
    windows_quoting: bool,
    open: Vec<PathBuf>,
    files: usize,
    bytes: usize,
}

impl Expansion {
    fn append(
        &mut self,
        args: Step,
        directory: &Path,
        syntax: Syntax,
        out: &mut Step,
    ) -> Result<(), ResponseFileError> {
        for arg in args {
            match arg
                .strip_prefix('@')
                .map(|name| directory.join(name))
                .filter(|path| path.is_file())
            {
                Some(path) => self.read(path, directory, syntax, out)?,
                None => out.push(arg),
            }
        }
        Ok(())
    }

    fn read(
        &mut self,
        path: PathBuf,
        directory: &Path,
        syntax: Syntax,
        out: &mut Step,
    ) -> Result<(), ResponseFileError> {
        if self.open.contains(&path) {
            return Err(ResponseFileError::Recursive(path));
        }
        if self.open.len() == MAX_DEPTH {
            return Err(ResponseFileError::TooDeep(path));
        }
        let text = input::read_text(&path)?;
        self.files += 1;
        self.bytes += text.len();
        if self.files > MAX_FILES || self.bytes > MAX_BYTES {
            return Err(ResponseFileError::TooLarge(path));
        }
        let (args, directory) = match syntax {
            Syntax::Config => (
                split_config(&text),
                path.parent().unwrap_or(directory).to_owned(),
            ),
            Syntax::Response if self.windows_quoting => (
                text.lines().flat_map(words::split_windows).collect(),
                directory.to_owned(),
            ),
            Syntax::Response => (words::split_gnu(&text), directory.to_owned()),
        };
        self.open.push(path);
        self.append(args, &directory, syntax, out)?;
        self.open.pop();
        Ok(())
    }
}

fn split_config(text: &str) -> Step {
    let joined = text.replace("\\\r\n", "").replace("\\\n", "");
    let lines = joined
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'));
    lines.flat_map(words::split_gnu).collect()
}
