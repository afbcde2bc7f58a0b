//! Sorting a tool's arguments into offloading flags, files and the rest.

mod windows;

use fwdcheck_core::config::Config;
use fwdcheck_core::flags::{
    Flag as Parsed, InputKind, Meaning, OFFLOAD_TARGETS, Setting, Stop, takes_whole_archives,
};
use fwdcheck_rules::Finding;
use fwdcheck_toolchain::advice;

pub use self::windows::spelling;
use super::program::{BuildTool, Compiler};
use super::shell::Word;
use crate::audit::build::Taken;
use crate::audit::flags::{self, Flag, Relevance, Spelling};
use crate::audit::paths::{self, has_extension};
use crate::audit::typed::Role;
use crate::audit::{Cause, Doubt};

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
    pub parsed: Parsed<'a>,
}

impl FlagWords<'_> {
    pub fn to_flag(&self) -> Flag {
        let name = self.parsed.gnu().into_owned();
        Flag {
            written: (name != self.written).then(|| self.written.to_owned()),
            value: self.parsed.separate.map(str::to_owned),
            name,
        }
    }
}

#[derive(Debug, Default)]
pub struct Arguments<'a> {
    pub action: Action,
    pub spelling: Spelling,
    pub flags: Vec<FlagWords<'a>>,
    pub output: Option<&'a str>,
    pub import_library: Option<&'a str>,
    pub sources: Vec<&'a str>,
    /// Objects and libraries.
    pub inputs: Vec<(&'a str, Taken)>,
    pub libraries: Vec<(&'a str, Taken)>,
    pub library_folders: Vec<&'a str>,
    pub doubts: Vec<Doubt>,
    /// The flag, the value and the stray word of a value that has lost its quotes.
    pub torn_value: Option<[&'a str; 3]>,
    /// The first argument that holds a space and could be an offloading flag.
    pub spaced_flag: Option<&'a str>,
    /// It has a flag of offloading that takes no `-fsycl`, as OpenMP's do.
    pub offloads_otherwise: bool,
    /// Why it fails, though it is no SYCL command.
    pub refusal: Option<Finding>,
    /// One for each word of a compiler's command.
    pub roles: Vec<Role>,
    taken: Taken,
    /// The name of the latest option that is written without a value.
    latest_option: Option<&'a str>,
    config: Option<&'a Config>,
}

impl<'a> Arguments<'a> {
    pub fn of(
        program: BuildTool,
        spelling: Spelling,
        words: &'a [Word<'a>],
        config: &'a Config,
    ) -> Self {
        let mut arguments = Self {
            spelling,
            config: Some(config),
            ..Self::default()
        };
        match program {
            BuildTool::Archiver => arguments.read_archiver(words),
            BuildTool::Librarian => {
                arguments.action = Action::Collect;
                arguments.read_windows_linker(words);
            }
            BuildTool::Compiler(compiler) => {
                if compiler.implies_sycl() {
                    let parsed = Parsed::alone("-fsycl").expect("it is a flag");
                    arguments.read_flag(parsed.typed, parsed, false);
                }
                arguments.read_compiler(words);
                arguments.note_openmp_targets();
                arguments.refusal = arguments.refusal_by(compiler);
                if !compiler.knows_sycl() {
                    arguments.flags.clear();
                }
            }
        }
        arguments
    }

    fn has(&self, meaning: Meaning) -> bool {
        self.flags.iter().any(|it| it.parsed.meaning() == meaning)
    }

    pub fn offloads(&self) -> bool {
        self.has(Meaning::Set(Setting::Sycl, true))
            || self.has(Meaning::Set(Setting::Syclbin, true))
    }

    pub fn has_doubt(&self, cause: Cause) -> bool {
        self.doubts.iter().any(|it| it.cause == cause)
    }

    /// Without `-fsycl`, no scenario is run that would show them.
    fn note_openmp_targets(&mut self) {
        let selects =
            |it: &Parsed| it.meaning() == Meaning::AddArches || it.name == OFFLOAD_TARGETS;
        if self.has(Meaning::Set(Setting::OpenMp, true))
            && !self.offloads()
            && let Some(flag) = self.flags.iter().map(|it| it.parsed).find(selects)
        {
            self.offloads_otherwise = true;
            self.doubt_unmodelled(&flag);
        }
    }

    fn refusal_by(&self, compiler: Compiler) -> Option<Finding> {
        match compiler {
            Compiler::Host => self.offloads().then(advice::compiler_without_sycl),
            // Microsoft's tools only warn.
            Compiler::HostCl => None,
            _ => (self.has(Meaning::Targets) && !self.offloads() && self.doubts.is_empty())
                .then(advice::targets_without_sycl),
        }
    }

    fn read_archiver(&mut self, words: &'a [Word<'a>]) {
        let is_letters = |text: &str| text.bytes().all(|it| it.is_ascii_alphabetic());
        let (mut mode, mut files) = (String::new(), Vec::new());
        for word in words.iter().filter(|word| !word.text.starts_with("--")) {
            if files.is_empty() && is_letters(word.text.trim_start_matches('-')) {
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

    fn read_compiler(&mut self, all: &'a [Word<'a>]) {
        let (syntax, mut words) = (self.spelling.syntax(), all);
        let (mut forces_language, mut follows_forwarder) = (false, false);
        self.roles = vec![Role::Other; all.len()];
        while let Some(word) = words.split_off_first() {
            let (text, at) = (&*word.text, all.len() - words.len() - 1);
            let follows_value = std::mem::take(&mut follows_forwarder);
            if text != "-" && !syntax.is_option(text) {
                let sources = self.sources.len();
                if forces_language && InputKind::of(text) == InputKind::Unknown && !word.unexpanded
                {
                    self.sources.push(text);
                } else {
                    self.read_file(word, follows_value);
                }
                self.roles[at] = match InputKind::of(text) {
                    _ if self.sources.len() > sources => Role::Source,
                    InputKind::Unknown => Role::Other,
                    _ => Role::Input,
                };
                continue;
            }
            self.latest_option = Some(text).filter(|it| it.starts_with("--") && !it.contains('='));
            // Most of a command is such, and this is the path that has to be fast.
            if text.len() > 2 && matches!(text.as_bytes()[1], b'D' | b'I' | b'U') {
                continue;
            }
            if syntax.ends_compiler_options(text) {
                self.roles[at..].fill(Role::ForLink);
                return self.read_windows_linker(words);
            }
            self.sources.extend(syntax.forced_source(text));
            let Some(flag) = syntax.flag(text, words.first().map(|next| &*next.text)) else {
                self.read_windows_linker_option(&text[1..]);
                continue;
            };
            if flag.lacks_value() {
                let message = format!("the line is cut off: `{text}` lacks its value");
                return self.doubt(Cause::CutOff, "", message);
            }
            let value = flag.separate.and_then(|_| words.split_off_first());
            let flags = self.flags.len();
            if flag.meaning() == Meaning::Language {
                forces_language = flag.value() != "none";
            } else if !self.read_file_option(&flag) {
                follows_forwarder = matches!(flag.meaning(), Meaning::Forward(_));
                let unexpanded = word.unexpanded || value.is_some_and(|value| value.unexpanded);
                self.read_flag(text, flag, unexpanded);
            }
            let is_for_link = matches!(text, "-shared" | "-rdynamic" | "-pie" | "-no-pie" | "-s")
                || text.starts_with("-fuse-ld");
            let roles = match flag.meaning() {
                _ if self.flags.len() > flags => [Role::Flag, Role::FlagValue],
                Meaning::Output => [Role::Output; 2],
                Meaning::Language => [Role::Language; 2],
                Meaning::Library | Meaning::LibraryFolder | Meaning::ForLinker => {
                    [Role::ForLink; 2]
                }
                _ if is_for_link => [Role::ForLink; 2],
                _ => [Role::Other; 2],
            };
            let length = 1 + usize::from(value.is_some());
            self.roles[at..at + length].copy_from_slice(&roles[..length]);
        }
    }

    /// Reads an option that says what is made, or from what.
    fn read_file_option(&mut self, flag: &Parsed<'a>) -> bool {
        match (flag.meaning(), flag.typed) {
            (Meaning::Stop(Stop::Object), _) => self.action = self.action.max(Action::Compile),
            (_, "-r") => self.action = self.action.max(Action::Collect),
            (Meaning::Stop(_), _) | (_, "-###" | "-cc1" | "--version" | "--help") => {
                self.action = Action::Nothing
            }
            (Meaning::ForLinker, _) => flag
                .items()
                .for_each(|part| self.read_linker_argument(part)),
            (Meaning::Output, _) => self.output = Some(flag.value()),
            (Meaning::Library, _) => self.libraries.push((flag.value(), self.taken)),
            (Meaning::LibraryFolder, _) => self.library_folders.push(flag.value()),
            _ if flag.name.ends_with("-static-lib=") => {
                self.inputs.push((flag.value(), self.taken))
            }
            _ => return false,
        }
        true
    }

    /// `-Wl,--whole-archive,libx.a` names an input too, and `-Wl,--out-implib,x.dll.a` does not.
    fn read_linker_argument(&mut self, argument: &'a str) {
        self.taken = match takes_whole_archives(self.taken == Taken::Whole, argument) {
            true => Taken::Whole,
            false => Taken::AsNeeded,
        };
        let is_input = matches!(
            InputKind::of(argument),
            InputKind::Archive | InputKind::Object
        );
        if is_input && !argument.starts_with('-') && !argument.ends_with(".dll.a") {
            self.inputs.push((argument, self.taken));
        } else if let Some(library) = argument.strip_prefix("-l") {
            self.libraries.push((library, self.taken));
        }
    }

    fn read_flag(&mut self, written: &'a str, parsed: Parsed<'a>, unexpanded: bool) {
        let (flag, value) = (FlagWords { written, parsed }, parsed.separate);
        // A variable, as in `-g$LEVEL`, may make an offloading flag of it.
        let could_offload = written.starts_with("-$") || written.starts_with("-g");
        let is_spaced =
            written.contains(' ') && (written.starts_with("-Xs") || written.starts_with("-fsycl"));
        self.spaced_flag = self.spaced_flag.or(is_spaced.then_some(written));
        self.offloads_otherwise |= matches!(
            parsed.meaning(),
            Meaning::Unmodelled | Meaning::Configuration
        );
        let is_taught = self
            .config
            .is_some_and(|it| it.implying_flag(written).is_some());
        let relevance = if is_taught && !written.contains('/') {
            Relevance::Judged
        } else {
            flags::relevance(&parsed)
        };
        match relevance {
            Relevance::Unrelated if !(unexpanded && could_offload) => {}
            _ if unexpanded => {
                let words: Vec<_> = [written].into_iter().chain(value).collect();
                self.doubt_variable(&words.join(" "));
            }
            Relevance::NotJudged => self.doubt_unmodelled(&parsed),
            Relevance::Withheld => {
                let text = flag.to_flag().text();
                let message =
                    format!("`{text}` could make a tool read or write files, so it is not run");
                self.doubt(Cause::WithheldFlag, parsed.name, message);
            }
            _ if self.flags.len() == MAX_FLAGS
                || written.len() + value.map_or(0, str::len) > MAX_FLAG_BYTES =>
            {
                self.doubt(Cause::NotJudged, "", format!("the command is past the limit of {MAX_FLAGS} offloading flags of {} KiB each", MAX_FLAG_BYTES >> 10));
            }
            _ => self.flags.push(flag),
        }
    }

    fn read_file(&mut self, word: &'a Word<'a>, follows_forwarder: bool) {
        let text = &*word.text;
        match InputKind::of(text) {
            InputKind::Source => self.sources.push(text),
            InputKind::Object | InputKind::Archive | InputKind::SharedLibrary => {
                self.inputs.push((text, self.taken))
            }
            InputKind::Unknown if word.unexpanded => self.doubt_variable(text),
            // CMake writes a module map during the build, with nothing but module flags in it.
            InputKind::Unknown if text.is_empty() || text.ends_with(".modmap") => {}
            InputKind::Unknown if text.starts_with('@') => {
                let message = format!("the response file `{}` is missing", &text[1..]);
                self.doubt(Cause::ResponseFile, paths::file_name(text), message);
            }
            InputKind::Unknown if has_extension(text, OTHER_SOURCES) => self.sources.push(text),
            InputKind::Unknown if has_extension(text, OTHER_INPUTS) => {}
            InputKind::Unknown if follows_forwarder => {
                let torn = |it: &FlagWords<'a>| Some([it.written, it.parsed.separate?, text]);
                self.torn_value = self.torn_value.or(self.flags.last().and_then(torn));
                let message =
                    format!("`{text}` is no file: the value before it has lost its quotes");
                self.doubt(Cause::StrayWord, "", message);
            }
            InputKind::Unknown => {
                // It may be anything, a password too, so it is not repeated.
                let after = self.latest_option.map(|it| format!(" after `{it}`"));
                let after = after.unwrap_or_default();
                self.doubt(Cause::StrayWord, "", format!("a word{after} is neither a flag nor a known kind of file: the line is cut off, or has lost its quotes"));
            }
        }
    }

    fn doubt_variable(&mut self, text: &str) {
        // What stands around the variable may be anything.
        let start = text.find(['$', '%', '`']).unwrap_or_default();
        let length = text[start..]
            .find([' ', ')', '}'])
            .map_or(text.len() - start, |at| at + 1);
        let text = text[start..start + length].trim_end();
        let message = format!("`{text}` is not expanded, and could hold offloading flags");
        self.doubt(Cause::Variable, text, message);
    }

    fn doubt_unmodelled(&mut self, flag: &Parsed) {
        let message = format!("not judged: {}", flag.why_unmodelled());
        self.doubt(Cause::NotJudged, flag.name, message);
    }

    pub fn doubt(&mut self, cause: Cause, name: &str, message: String) {
        if self.doubts.len() < MAX_DOUBTS {
            self.doubts.push(Doubt::new(cause, name, message));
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
