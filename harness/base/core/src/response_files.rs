//! `@file` arguments and `--config` files, expanded as clang does.

use std::path::{Path, PathBuf};

use fwdcheck_system::input::{self, InputError};

use crate::flags::{Carrier, Flag, Invocation, Meaning, OffloadModel};
use crate::{Scenario, words};

const CONFIG: &str = "--config=";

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
        steps.collect::<Result<Vec<_>, _>>()?,
    ))
}

/// Replaces each `@file` by its words, and puts the words of each `--config` file first.
///
/// Paths are relative to `directory`. As in clang, a response file that does not exist stays as
/// it is, to be reported as a missing input. So does a configuration file that is named without a
/// folder and is in none that the step gives, since the compiler also searches its own.
pub fn expand(step: &[String], directory: &Path) -> Result<Vec<String>, ResponseFileError> {
    let windows_quoting = match last_value(step, "--rsp-quoting=") {
        Some(quoting) => quoting == "windows",
        None => crate::flags::Syntax::of(step).is_cl(),
    };
    let mut expansion = Expansion {
        windows_quoting,
        ..Expansion::default()
    };
    let mut expanded = Vec::with_capacity(step.len());
    expansion.append(step.to_vec(), directory, Syntax::Response, &mut expanded)?;
    for option in ["--config-user-dir=", "--config-system-dir="] {
        let folder = last_value(&expanded, option).map(|it| directory.join(it));
        expansion.config_folders.extend(folder);
    }

    let (mut configured, mut rest) = (Vec::new(), Vec::with_capacity(expanded.len()));
    let mut args = expanded.into_iter().peekable();
    while let Some(mut arg) = args.next() {
        if let Some(name) = args.next_if(|_| arg == "--config") {
            arg = [CONFIG, &name].concat();
        }
        match expansion.config_file(&arg, directory) {
            Some(path) => expansion.read(path, directory, Syntax::Config, &mut configured)?,
            None => rest.push(arg),
        }
    }
    Ok(if configured.is_empty() {
        rest
    } else {
        with_configuration(configured, rest)
    })
}

fn last_value<'a>(args: &'a [String], option: &str) -> Option<&'a str> {
    args.iter().rev().find_map(|arg| arg.strip_prefix(option))
}

/// A configuration's options come first. Of those behind `$`, a link takes the linker's inputs, last.
fn with_configuration(configured: Vec<String>, typed: Vec<String>) -> Vec<String> {
    let (tail, mut step): (Vec<String>, Vec<String>) =
        configured.into_iter().partition(|arg| arg.starts_with('$'));
    let configured = step.len();
    step.extend(typed);
    let line = Invocation::parse(&step);
    let (links, hides_warning) = (!line.files.compile_only, may_go_unused(&line, configured));
    if hides_warning {
        step.insert(configured, "--end-no-unused-arguments".to_owned());
        step.insert(0, "--start-no-unused-arguments".to_owned());
    }
    if links {
        let is_for_linker = |arg: &&str| {
            Flag::alone(arg).is_none_or(|it| {
                matches!(it.meaning(), Meaning::Library | Meaning::ForLinker) && !it.lacks_value()
            })
        };
        let inputs = tail.iter().map(|arg| &arg[1..]).filter(is_for_linker);
        step.extend(inputs.map(str::to_owned));
    }
    step
}

/// Whether the driver might call one of the first `count` arguments unused, which it never does with a
/// configured one: a step may lack their target, or in the old model the link.
fn may_go_unused(line: &Invocation, count: usize) -> bool {
    let listed = line.with_meaning(Meaning::Targets).next_back();
    let is_listed = |name| listed.is_some_and(|list| list.items().any(|it| it == name));
    let waits_for_link = line.files.compile_only && line.model == OffloadModel::Old;
    let mut configured = line.forwarded.iter().filter(|it| it.flag.index < count);
    configured.any(|it| {
        !line.offloads()
            || !it.flag.addressee().is_none_or(is_listed)
            || (waits_for_link && it.carrier != Carrier::Backend)
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Syntax {
    Response,
    /// Has `#` comments and continued lines, and includes files relative to itself.
    Config,
}

#[derive(Default)]
struct Expansion {
    windows_quoting: bool,
    open: Vec<PathBuf>,
    /// Where a configuration file that is named without a folder may be.
    config_folders: Vec<PathBuf>,
    files: usize,
    bytes: usize,
}

impl Expansion {
    fn config_file(&self, arg: &str, directory: &Path) -> Option<PathBuf> {
        let name = arg.strip_prefix(CONFIG)?;
        if name.contains('/') {
            return Some(directory.join(name));
        }
        let mut candidates = self.config_folders.iter().map(|folder| folder.join(name));
        candidates.find(|path| path.is_file())
    }

    fn append(
        &mut self,
        args: Vec<String>,
        directory: &Path,
        syntax: Syntax,
        out: &mut Vec<String>,
    ) -> Result<(), ResponseFileError> {
        for arg in args {
            let included = match arg.strip_prefix('@') {
                Some(name) => Some(directory.join(name)).filter(|path| path.is_file()),
                None => self
                    .config_file(&arg, directory)
                    .filter(|_| syntax == Syntax::Config),
            };
            match included {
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
        out: &mut Vec<String>,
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
            Syntax::Config => {
                let own = std::path::absolute(&path).unwrap_or_else(|_| path.clone());
                let folder = own.parent().unwrap_or(directory);
                let placed = |arg: &String| arg.replace("<CFGDIR>", &folder.to_string_lossy());
                (
                    split_config(&text).iter().map(placed).collect(),
                    folder.to_owned(),
                )
            }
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

/// A backslash continues a line, but not a comment.
fn split_config(text: &str) -> Vec<String> {
    let (mut args, mut pending) = (Vec::new(), String::new());
    for line in text.lines().chain([""]) {
        if pending.is_empty() && line.trim_start().starts_with('#') {
            continue;
        }
        let backslashes = line.len() - line.trim_end_matches('\\').len();
        pending.push_str(&line[..line.len() - backslashes % 2]);
        if backslashes % 2 == 0 {
            args.extend(words::split_gnu(&std::mem::take(&mut pending)));
        }
    }
    args
}
