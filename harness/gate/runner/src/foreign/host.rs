//! The shell's host for a plain lit test: real files and programs, with FileCheck and the built-in
//! tools in process.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fmt};

use fwdcheck_core::words;
use fwdcheck_filecheck::Invocation;
use fwdcheck_system::input;
use fwdcheck_toolchain::process::{self, Ending};

use super::{Site, glob};
use crate::lit::execute::{self, Exit, Host, Output};
use crate::lit::shell::{EnvChange, Frame, Word};
use crate::tools;

/// Variables that change what clang does, which its lit configuration removes too.
const UPSETTING: [&str; 9] = [
    "CCC_OVERRIDE_OPTIONS",
    "COMPILER_PATH",
    "CPATH",
    "CPLUS_INCLUDE_PATH",
    "C_INCLUDE_PATH",
    "INCLUDE",
    "LIB",
    "LIBRARY_PATH",
    "SDKROOT",
];

/// A command's words, at least one.
pub struct Words(pub Vec<Word>);

impl Words {
    pub fn name(&self) -> &str {
        &self.0[0].text
    }

    pub fn texts(&self) -> Vec<&str> {
        self.0.iter().map(|word| word.text.as_str()).collect()
    }
}

impl fmt::Display for Words {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&words::join_shell(&self.texts()))
    }
}

pub struct LitHost<'a> {
    site: &'a Site,
    folder: PathBuf,
    environment: BTreeMap<OsString, OsString>,
}

impl<'a> LitHost<'a> {
    pub fn new(site: &'a Site, scratch: &Path) -> Self {
        let mut environment: BTreeMap<_, _> = env::vars_os().collect();
        environment.retain(|name, _| !UPSETTING.iter().any(|upsetting| name == upsetting));
        environment.insert("PATH".into(), site.path.clone());
        environment.insert("TMPDIR".into(), scratch.into());
        Self {
            site,
            folder: scratch.to_owned(),
            environment,
        }
    }

    fn change_folder(&mut self, args: &[String]) -> Output {
        match args {
            [folder] if self.folder.join(folder).is_dir() => self.folder.push(folder),
            _ => return Output::failing(Exit::Failure, "cd: expected one folder that exists"),
        }
        Output::default()
    }

    fn export(&mut self, args: &[String]) -> Output {
        match args.first().and_then(|arg| arg.split_once('=')) {
            Some((name, value)) if args.len() == 1 => {
                self.environment.insert(name.into(), value.into());
                Output::default()
            }
            _ => Output::failing(Exit::Failure, "export: expected one NAME=VALUE"),
        }
    }

    fn spawn(&self, name: &str, args: &[String], frame: &Frame, stdin: &[u8]) -> Output {
        let mut environment = self.environment.clone();
        for change in &frame.environment {
            match change {
                EnvChange::Clear => environment.clear(),
                EnvChange::Unset(name) => drop(environment.remove(&OsString::from(name))),
                EnvChange::Set(name, value) => drop(environment.insert(name.into(), value.into())),
            }
        }
        // LLVM's configuration finds its tools by their full paths, whatever a test does to PATH.
        let find = |variables: &BTreeMap<OsString, OsString>| {
            which::which_in(name, variables.get(&OsString::from("PATH")), &self.folder)
        };
        let Ok(program) = find(&environment).or_else(|_| find(&self.environment)) else {
            let hint = match name.starts_with('%') {
                true => "`--substitute` defines a substitution",
                false => "it is neither beside the compiler nor on PATH",
            };
            return Output::failing(Exit::NotFound, format!("{name}: command not found: {hint}"));
        };
        let mut command = Command::new(program);
        command.args(args).current_dir(&self.folder);
        command.env_clear().envs(environment);
        let run = match frame.stdout == frame.stderr {
            true => process::run_merged,
            false => process::run,
        };
        let stdin = Some(stdin).filter(|bytes| !bytes.is_empty());
        let mut output = match run(command, stdin, self.site.timeout) {
            Ok(output) => output,
            Err(error) => return Output::failing(Exit::NotFound, format!("{name}: {error}")),
        };
        let ending = format!("{name} {}", output.ending);
        let exit = match output.ending {
            Ending::Exited(0) => Exit::Success,
            Ending::Exited(_) => Exit::Failure,
            Ending::Signalled(_) => {
                output.stderr.extend(ending.bytes().chain([b'\n']));
                Exit::Crash
            }
            Ending::TimedOut(_) | Ending::Flooded => return Output::failing(Exit::Abort, ending),
        };
        Output::new(exit, output.stdout, output.stderr)
    }
}

/// LLVM's `count N`: whether the input has that many lines.
fn count(args: &[String], stdin: &[u8]) -> Output {
    let lines = stdin.iter().filter(|byte| **byte == b'\n').count();
    match args {
        [expected] if expected.parse() == Ok(lines) => Output::default(),
        _ => Output::failing(Exit::Failure, format!("count: the input has {lines} lines")),
    }
}

impl Host for LitHost<'_> {
    type Program = Words;

    fn run(&mut self, program: &Words, frame: &Frame, stdin: &[u8]) -> Output {
        let expand = |word: &Word| match word.is_glob {
            true => glob::expand(&word.text, &self.folder),
            false => vec![word.text.clone()],
        };
        let args = program.0[1..].iter().flat_map(expand);
        let args = args.map(|arg| with_files_read(&arg, &self.folder));
        let args: Vec<_> = match args.collect() {
            Ok(args) => args,
            Err(error) => return Output::failing(Exit::Abort, error),
        };
        if let Some(built_in) = &self.site.built_in
            && let Some(tool) = tools::named(program.name(), &args)
        {
            return tools::run(built_in, tool, &args, &self.folder, self.site.timeout);
        }
        match program.name() {
            ":" | "true" => Output::default(),
            "cd" => self.change_folder(&args),
            "count" => count(&args, stdin),
            "export" => self.export(&args),
            "FileCheck" => match Invocation::parse(&args) {
                Ok(call) => execute::file_check(self, &call, stdin),
                Err(error) if error.exit_status() == 0 => Output::default(),
                Err(error) => Output::failing(Exit::Failure, format!("FileCheck: {error}")),
            },
            name => self.spawn(name, &args, frame, stdin),
        }
    }

    fn read(&self, path: &str) -> io::Result<Cow<'_, [u8]>> {
        let bytes = input::read_bytes(&self.folder.join(path), input::MAX_FILE_BYTES);
        bytes.map(Cow::Owned).map_err(io::Error::other)
    }

    fn write(&mut self, path: &str, content: &[u8], append: bool) -> io::Result<()> {
        let mut options = fs_err::OpenOptions::new();
        let options = options.create(true).write(true).truncate(!append);
        let mut file = options.append(append).open(self.folder.join(path))?;
        file.write_all(content)
    }

    fn display(&self, path: &str) -> String {
        let current = env::current_dir().unwrap_or_default();
        let path = Path::new(path);
        let relative = path.strip_prefix(current).unwrap_or(path);
        relative.display().to_string()
    }
}

/// lit reads `%{readfile:PATH}` only when the command runs, so an earlier one can write the file.
fn with_files_read(arg: &str, folder: &Path) -> io::Result<String> {
    let (mut text, mut rest) = (String::new(), arg);
    while let Some((before, after)) = rest.split_once("%{readfile:")
        && let Some((path, after)) = after.split_once('}')
    {
        let content = input::read_text(&folder.join(path)).map_err(io::Error::other)?;
        text.extend([before, &content]);
        rest = after;
    }
    Ok(text + rest)
}
