//! Sorting a tool's arguments into offloading flags, files and the rest.

mod windows;

use std::borrow::Cow;

use fwdcheck_trace::command_line::{InputKind, takes_separate_value};

use self::windows::is_slash_option;
pub use self::windows::spelling;
use super::program::{Compiler, Program};
use super::shell::Word;
use crate::Cause;
use crate::flags::{self, Flag, Relevance, Spelling};
use crate::paths::strip_suffix_ignoring_case;

const MAX_FLAGS: usize = 1000;
const MAX_FLAG_BYTES: usize = 64 << 10;
/// More would tell a reader nothing new.
const MAX_DOUBTS: usize = 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    #[default]
    Link,
    /// Makes a new archive or a partly linked object.
    Collect,
    Append,
    Compile,
    /// Preprocesses, lists or prints.
    Nothing,
}

/// A [`Flag`] that still borrows from its line.
#[derive(Debug)]
pub struct FlagWords<'a> {
    pub written: &'a str,
    name: Cow<'a, str>,
    pub value: Option<&'a str>,
}

impl FlagWords<'_> {
    pub fn to_flag(&self) -> Flag {
        Flag {
            name: self.name.to_string(),
            value: self.value.map(str::to_owned),
            written: (self.name != self.written).then(|| self.written.to_owned()),
        }
    }
}

#[derive(Debug, Default)]
pub struct Arguments<'a> {
    pub action: Action,
    pub spelling: Spelling,
    pub flags: Vec<FlagWords<'a>>,
    pub left_out: Vec<String>,
    pub output: Option<&'a str>,
    pub import_library: Option<&'a str>,
    pub sources: Vec<&'a str>,
    /// Objects and libraries.
    pub inputs: Vec<&'a str>,
    pub libraries: Vec<&'a str>,
    pub library_folders: Vec<&'a str>,
    pub doubts: Vec<(Cause, String)>,
}

impl<'a> Arguments<'a> {
    pub fn of(program: Program, spelling: Spelling, words: &'a [Word<'a>]) -> Self {
        let mut arguments = Self {
            spelling,
            ..Self::default()
        };
        match program {
            Program::Archiver => arguments.read_archiver(words),
            Program::Librarian => {
                arguments.action = Action::Collect;
                words
                    .iter()
                    .for_each(|word| arguments.read_windows_linker(word));
            }
            Program::Compiler(compiler) => {
                if matches!(compiler, Compiler::Dpcpp | Compiler::DpcppCl) {
                    arguments.read_flag("-fsycl", "-fsycl".into(), None, false);
                }
                arguments.read_compiler(words);
                if matches!(compiler, Compiler::Host | Compiler::HostCl) {
                    arguments.flags.clear();
                }
            }
        }
        arguments
    }

    pub fn offloads(&self) -> bool {
        self.flags.iter().any(|flag| flag.name == "-fsycl")
    }

    fn read_archiver(&mut self, words: &'a [Word<'a>]) {
        let is_mode = |text: &str| {
            text.trim_start_matches('-')
                .bytes()
                .all(|byte| byte.is_ascii_alphabetic())
        };
        let (mut mode, mut files) = (String::new(), Vec::new());
        for word in words.iter().filter(|word| !word.text.starts_with("--")) {
            if files.is_empty() && is_mode(&word.text) {
                mode.push_str(&word.text);
            } else {
                files.push(word);
            }
        }
        self.action = match files.split_first() {
            Some((archive, members)) if mode.contains(['r', 'q']) => {
                self.output = Some(&archive.text);
                members
                    .iter()
                    .for_each(|member| self.read_file(member, false));
                // CMake removes the archive, starts it with `qc` and continues it with `q`.
                if mode.contains('q') && mode.contains('c') {
                    Action::Collect
                } else {
                    Action::Append
                }
            }
            _ => Action::Nothing,
        };
    }

    fn read_compiler(&mut self, mut words: &'a [Word<'a>]) {
        let is_cl = self.spelling == Spelling::Cl;
        let (mut forces_language, mut follows_forwarder) = (false, false);
        while let Some(word) = words.split_off_first() {
            let text = &*word.text;
            let follows_value = std::mem::take(&mut follows_forwarder);
            if !(text.starts_with('-') || (is_cl && is_slash_option(text))) {
                if forces_language && InputKind::of(text) == InputKind::Unknown && !word.unexpanded
                {
                    self.sources.push(text);
                } else {
                    self.read_file(word, follows_value);
                }
                continue;
            }
            if is_cl && text[1..].eq_ignore_ascii_case("link") {
                return words.iter().for_each(|word| self.read_windows_linker(word));
            }
            let name = if is_cl {
                self.read_cl_option(word)
            } else {
                Some(text.into())
            };
            let Some(name) = name else { continue };
            // Most of a command is such, and this is the path that has to be fast.
            if name.len() > 2 && matches!(name.as_bytes()[1], b'D' | b'I' | b'U') {
                continue;
            }
            let value = if has_separate_value(&name) {
                let Some(value) = words.split_off_first() else {
                    return self.doubt(
                        Cause::CutOff,
                        format!("the line is cut off: `{text}` lacks its value"),
                    );
                };
                Some(value)
            } else {
                None
            };
            let value_text = value.map(|value| &*value.text);
            match (&*name, value_text) {
                ("-x", Some(language)) => forces_language = language != "none",
                ("-xc++" | "-xc", _) => forces_language = true,
                _ if self.read_file_option(text, &name, value_text) => {}
                _ => {
                    follows_forwarder = name.starts_with("-Xs");
                    let unexpanded = word.unexpanded || value.is_some_and(|value| value.unexpanded);
                    self.read_flag(text, name, value_text, unexpanded);
                }
            }
        }
    }

    /// Reads an option that says what is made, or from what.
    fn read_file_option(&mut self, text: &'a str, name: &str, value: Option<&'a str>) -> bool {
        let operand = || value.or(text.get(2..)).unwrap_or_default();
        match name {
            "-c" => self.action = self.action.max(Action::Compile),
            "-r" => self.action = self.action.max(Action::Collect),
            "-E" | "-S" | "-M" | "-MM" | "-###" | "-cc1" | "--version" | "--help"
            | "--precompile" | "-fsyntax-only" | "-fsycl-device-only" => {
                self.action = Action::Nothing
            }
            "-Xlinker" => self.read_linker_argument(operand()),
            _ if text.starts_with("-Wl,") => text
                .split(',')
                .for_each(|part| self.read_linker_argument(part)),
            _ if name.starts_with("-o") && !name.starts_with("-obj") => {
                self.output = Some(operand())
            }
            _ if name.starts_with("-l") => self.libraries.push(operand()),
            _ if name.starts_with("-L") => self.library_folders.push(operand()),
            _ => match text.strip_prefix("-foffload-static-lib=") {
                Some(archive) => self.inputs.push(archive),
                None => return false,
            },
        }
        true
    }

    /// `-Wl,--whole-archive,libx.a` names an input too, and `-Wl,--out-implib,x.dll.a` does not.
    fn read_linker_argument(&mut self, argument: &'a str) {
        let is_input = matches!(
            InputKind::of(argument),
            InputKind::Archive | InputKind::Object
        );
        if is_input && !argument.starts_with('-') && !argument.ends_with(".dll.a") {
            self.inputs.push(argument);
        } else if let Some(library) = argument.strip_prefix("-l") {
            self.libraries.push(library);
        }
    }

    fn read_flag(
        &mut self,
        written: &'a str,
        name: Cow<'a, str>,
        value: Option<&'a str>,
        unexpanded: bool,
    ) {
        let relevance = flags::relevance(&name, value);
        let flag = FlagWords {
            written,
            name,
            value,
        };
        match relevance {
            Relevance::Unrelated if !(unexpanded && could_offload(&flag.name)) => {}
            Relevance::NotJudged => self.left_out.push(flag.to_flag().text()),
            _ if unexpanded => self.doubt_variable(
                &[written]
                    .into_iter()
                    .chain(value)
                    .collect::<Vec<_>>()
                    .join(" "),
            ),
            Relevance::Withheld => {
                let text = flag.to_flag().text();
                self.doubt(
                    Cause::WithheldFlag,
                    format!("`{text}` could make a tool read or write files, so it is not run"),
                );
            }
            _ if self.flags.len() == MAX_FLAGS
                || written.len() + value.map_or(0, str::len) > MAX_FLAG_BYTES =>
            {
                self.doubt(Cause::NotJudged, format!("the command is past the limit of {MAX_FLAGS} offloading flags of {} KiB each", MAX_FLAG_BYTES >> 10));
            }
            _ => self.flags.push(flag),
        }
    }

    fn read_file(&mut self, word: &'a Word<'a>, follows_forwarder: bool) {
        let text = &*word.text;
        match InputKind::of(text) {
            InputKind::Source => self.sources.push(text),
            InputKind::Object | InputKind::Archive | InputKind::SharedLibrary => {
                self.inputs.push(text)
            }
            InputKind::Unknown if word.unexpanded => self.doubt_variable(text),
            // CMake writes a module map during the build, with nothing but module flags in it.
            InputKind::Unknown if text.is_empty() || text.ends_with(".modmap") => {}
            InputKind::Unknown if text.starts_with('@') => {
                self.doubt(
                    Cause::ResponseFile,
                    format!("the response file `{}` is missing", &text[1..]),
                );
            }
            InputKind::Unknown if has_extension(text, OTHER_SOURCES) => self.sources.push(text),
            InputKind::Unknown if has_extension(text, OTHER_INPUTS) => {}
            InputKind::Unknown if follows_forwarder => {
                self.doubt(
                    Cause::StrayWord,
                    format!("`{text}` is no file: the value before it has lost its quotes"),
                );
            }
            InputKind::Unknown => {
                self.doubt(Cause::StrayWord, format!("`{text}` is neither a flag nor a known kind of file: the line is cut off, or has lost its quotes"));
            }
        }
    }

    fn doubt_variable(&mut self, text: &str) {
        self.doubt(
            Cause::Variable,
            format!("`{text}` is not expanded, and could hold offloading flags"),
        );
    }

    pub fn doubt(&mut self, cause: Cause, message: String) {
        if self.doubts.len() < MAX_DOUBTS {
            self.doubts.push((cause, message));
        }
    }
}

const OTHER_SOURCES: &[&str] = &[
    ".asm", ".cppm", ".cu", ".f", ".f03", ".f08", ".f77", ".f90", ".f95", ".for", ".h", ".hip",
    ".hpp", ".hxx", ".i", ".ispc", ".ixx", ".s", ".sycl",
];
const OTHER_INPUTS: &[&str] = &[
    ".def",
    ".exp",
    ".ld",
    ".lds",
    ".manifest",
    ".map",
    ".pch",
    ".pcm",
    ".res",
];

fn has_extension(path: &str, extensions: &[&str]) -> bool {
    extensions
        .iter()
        .any(|extension| strip_suffix_ignoring_case(path, extension).is_some())
}

fn has_separate_value(option: &str) -> bool {
    takes_separate_value(option)
        || matches!(
            option,
            "-fp-model" | "-framework" | "-gcc-toolchain" | "-module" | "-soname" | "-J" | "-m"
        )
}

/// Whether an option with a variable in it, such as `-O$LEVEL`, may become an offloading flag.
fn could_offload(name: &str) -> bool {
    [
        "-$",
        "-O",
        "-g",
        "-fsycl-targets",
        "-ftarget-",
        "-Xs",
        "--offload",
    ]
    .iter()
    .any(|start| name.starts_with(start))
}
