//! A command line that someone pasted with its compiler's name.

use std::collections::HashSet;
use std::path::PathBuf;

use fwdcheck_core::flags::{InputKind, Meaning, Syntax, Token, lex};
use fwdcheck_core::{Command, NotJudged, Obstacle, Scenario, Step, words};

use super::environment::{self, Environment};
use super::program::{self, BuildTool};
use super::{arguments, shell};
use crate::audit::release::Version;
use crate::audit::{library, paths};

/// A scenario whose steps may start with their compilers, and what it leaves unsaid.
pub struct Pasted {
    pub scenario: Scenario,
    /// The release that a compiler's path names.
    pub version: Option<Version>,
    /// What could change an answer, and cannot be seen.
    pub unseen: Option<NotJudged>,
}

impl Pasted {
    pub fn of(typed: &Scenario) -> Self {
        let scenario = Scenario::new(&typed.id, Vec::<Step>::new());
        let mut pasted = Self {
            scenario,
            version: None,
            unseen: None,
        };
        typed.steps.iter().for_each(|it| pasted.add(it));
        pasted
    }

    /// Without a compiler's name in front, `args` are one step as they are. A single argument is read
    /// as a shell would read it, so it may hold several commands.
    fn add(&mut self, args: &Step) {
        let commands = as_line(args).unwrap_or_default();
        let commands = shell::split(&commands).commands;
        let steps: Option<Vec<_>> = commands.iter().map(|words| self.step_of(words)).collect();
        match steps.filter(|it| !it.is_empty()) {
            Some(steps) => self.scenario.steps.extend(steps),
            None => self.scenario.steps.push(args.clone()),
        }
    }

    fn step_of(&mut self, words: &[shell::Word]) -> Option<Step> {
        let (program, at) = program::find(words)?;
        let (name, rest) = (&words[at].text, &words[at + 1..]);
        self.version = self.version.or_else(|| Version::of_compiler(name));
        if let Some(variable) = Environment::default().steering(&words[..at]) {
            let why = environment::steers(&variable);
            self.unseen = Some(NotJudged::new(Obstacle::Unmodelled, why));
        }
        let before = match program {
            BuildTool::Archiver => [Some("ar"), None],
            BuildTool::Librarian => return None,
            BuildTool::Compiler(compiler) => [
                arguments::spelling(program, name, rest).marker(),
                compiler.implies_sycl().then_some("-fsycl"),
            ],
        };
        let rest = rest.iter().map(|word| &*word.text);
        Some(before.into_iter().flatten().chain(rest).collect())
    }

    /// Puts first the steps that would make the static libraries which the scenario takes from the disk.
    pub fn read_libraries(&mut self) {
        let (mut made, mut before) = (HashSet::new(), Vec::new());
        for step in &self.scenario.steps {
            let line = match step.command() {
                Command::Compiler(line) => line,
                Command::Archiver(it) => {
                    made.insert(paths::file_name(it.archive).to_owned());
                    continue;
                }
            };
            for output in line.files.outputs().iter() {
                made.insert(paths::file_name(output).to_owned());
            }
            if line.files.compile_only {
                continue;
            }
            for (name, path) in libraries(step, &made) {
                let Some((compiles, path)) =
                    path.and_then(|it| Some((library::compiles_behind(&it)?, it)))
                else {
                    let reason = format!(
                        "no step makes `{name}`, which could hold device code and cannot be read here"
                    );
                    self.unseen
                        .get_or_insert(NotJudged::new(Obstacle::Unmodelled, reason));
                    continue;
                };
                let path = path.display().to_string();
                made.insert(paths::file_name(&path).to_owned());
                let mut members = Vec::new();
                for flags in compiles {
                    let [source, object] =
                        ["cpp", "o"].map(|it| format!("member{}.{it}", before.len()));
                    let flags = flags.iter().map(String::as_str);
                    before.push(Step::from_iter(flags.chain(["-c", &source, "-o", &object])));
                    members.push(object);
                }
                if !members.is_empty() {
                    let members = members.iter().map(String::as_str);
                    before.push(["ar", "rcs", &path].into_iter().chain(members).collect());
                }
            }
        }
        self.scenario.prebuilt = (0..before.len()).collect();
        self.scenario.steps.splice(0..0, before);
    }
}

/// The libraries of a step that are neither `made` nor the system's: as it names them, and where they are.
fn libraries(step: &[String], made: &HashSet<String>) -> Vec<(String, Option<PathBuf>)> {
    let tokens: Vec<_> = lex(step, Syntax::of(step)).collect();
    let values = |meaning| {
        tokens.iter().filter_map(move |token| match token {
            Token::Flag(flag) if flag.meaning() == meaning => Some(flag.value()),
            _ => None,
        })
    };
    let is_foreign = |name: &&str| {
        !library::is_system_library(name)
            && !library::file_names(name).iter().any(|it| made.contains(it))
    };
    let find = |name| library::find(name, values(Meaning::LibraryFolder).map(PathBuf::from));
    let searched = values(Meaning::Library)
        .filter(is_foreign)
        .map(|it| (format!("-l{it}"), find(it)));
    let named = tokens.iter().filter_map(|token| match token {
        Token::Input(it) if it.kind == InputKind::Archive && !library::is_system_file(it.path) => {
            Some(it.path)
        }
        _ => None,
    });
    let named = named.filter(|it| !made.contains(paths::file_name(it)));
    named
        .map(|it| (it.to_owned(), Some(it.into())))
        .chain(searched)
        .collect()
}

/// Nothing if `args` start as a step does.
fn as_line(args: &[String]) -> Option<String> {
    let starts_as_step = |first: &String| {
        let is_file = InputKind::of(first) != InputKind::Unknown && !first.contains(" -");
        first.is_empty() || first.starts_with('@') || is_file || Syntax::of(args).is_option(first)
    };
    match args {
        _ if args.first().is_none_or(starts_as_step) => None,
        [line] => Some(line.clone()),
        _ => Some(words::join_shell(args)),
    }
}
