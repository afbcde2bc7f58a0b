//! Plain lit tests, such as upstream's `clang/test/Driver`: run as lit runs them, with no snapshot
//! and no rules.

mod glob;
mod host;
mod site;

use std::path::{self, Path};

use fwdcheck_core::{NotJudged, Obstacle};
use fwdcheck_filecheck::{Invocation, Options};
use fwdcheck_toolchain::process::Scratch;
pub use site::Site;

use self::host::{LitHost, Words};
use crate::lit::script::{self, Directive, Script};
use crate::lit::substitution::Substitutions;
use crate::lit::{execute, shell};
use crate::{CaseResult, Mistake, Problem};

pub struct LitTest {
    text: String,
    script: Script,
    /// What makes lit call a test unresolved.
    mistakes: Vec<Mistake>,
    dead_lines: Vec<Mistake>,
}

impl LitTest {
    pub fn parse(text: String) -> Self {
        let (mut directives, mut dead_lines) = (Vec::new(), Vec::new());
        for (line, content) in (1..).zip(text.lines()) {
            if let Some(found) = directive(line, content) {
                directives.push(found);
            } else if content.trim_end().ends_with("END.") {
                break;
            } else if !script::without_leader(content).starts_with("rUN:") {
                // `rUN:` is how upstream switches a line off on purpose.
                dead_lines.extend(script::dead_directive(line, content, script::KEYWORDS));
            }
        }
        let mut mistakes = Vec::new();
        let script = Script::parse(&directives, &mut mistakes);
        Self {
            text,
            script,
            mistakes,
            dead_lines,
        }
    }

    /// lit stops at the first failure. This goes on past one that `may_be_known`, which would
    /// otherwise hide every later line from the gate.
    pub fn run(
        &self,
        site: &Site,
        path: &Path,
        may_be_known: &dyn Fn(&str) -> bool,
        result: &mut CaseResult,
    ) -> std::io::Result<()> {
        result.line = self.script.first_line();
        result.warnings.clone_from(&self.dead_lines);
        if !self.mistakes.is_empty() {
            result.add(self.mistakes.iter().cloned().map(Problem::Invalid));
            return Ok(());
        }
        let features = &Vec::from_iter(site.features.iter().map(String::as_str));
        if let Some(reason) = self.script.reason_to_skip(features) {
            result.skip(NotJudged::new(Obstacle::Condition, reason));
            return Ok(());
        }
        result.xfail = self.script.expected_failure(features);

        let scratch = Scratch::new()?;
        let (source, output) = (path::absolute(path)?, scratch.path().join("Output"));
        fs_err::create_dir(&output)?;
        let paths = site::path_substitutions(&source, &output);
        // Of two substitutions with one name, the later counts.
        let table = paths.iter().chain(&site.substitutions);
        let substitutions = Substitutions {
            table: table.map(|(name, value)| (&**name, &**value)).collect(),
            features,
            declared: None,
        };
        let mut mistakes = Vec::new();
        let mut lines = Vec::new();
        for (line, command) in substitutions.apply(&self.script, &mut mistakes) {
            match shell::parse(&command, |words, _| Ok(Words(words))) {
                Ok(list) => lines.push((line, list)),
                Err(message) => mistakes.push(Mistake::new(line, message)),
            }
        }
        if !mistakes.is_empty() {
            result.add(mistakes.into_iter().map(Problem::Invalid));
            return Ok(());
        }
        let programs = lines.iter().flat_map(|(_, list)| list.programs());
        let lints = fwdcheck_filecheck::lint(&self.text, &self.check_options(programs, &source));
        result.warnings.extend(lints.into_iter().map(Mistake::from));
        result.warnings.sort();
        result.warnings.dedup_by_key(|warning| warning.line);

        let mut host = LitHost::new(site, scratch.path());
        for (number, (line, list)) in (1..).zip(&lines) {
            let Some(mut problem) = execute::run(&mut host, list, number, *line) else {
                continue;
            };
            let key = problem.key();
            let is_repeat = result.failures.iter().any(|it| it.problem.key() == key);
            if let (true, Problem::Check { directive, .. }) = (is_repeat, &mut problem) {
                *directive = key.map(|key| format!("{key} (RUN {number})"));
            }
            // The later lines would run in another folder than they were written for.
            let is_lost =
                matches!(&problem, Problem::Command { command, .. } if command.starts_with("cd "));
            let goes_on = result.xfail.is_none()
                && !is_lost
                && problem.key().is_some_and(|key| may_be_known(&key));
            result.add([problem]);
            if !goes_on {
                break;
            }
        }
        Ok(())
    }

    /// The options of each FileCheck run on this file.
    fn check_options<'a>(
        &self,
        programs: impl Iterator<Item = &'a Words>,
        source: &Path,
    ) -> Vec<Options> {
        let mut runs: Vec<_> = programs
            .filter(|program| program.name() == "FileCheck")
            .filter_map(|program| Invocation::parse(&program.texts()[1..]).ok())
            .filter(|invocation| Path::new(&invocation.check_file) == source)
            .map(|invocation| invocation.options)
            .collect();
        // A prefix behind an `%if` that does not hold here is no dead one.
        let statements = self.script.statements.iter();
        let branches = statements.filter_map(|statement| statement.text.split_once("%if "));
        let words = branches.flat_map(|(_, text)| text.split([' ', '=', ',', '%']));
        let prefixes = words.filter(|word| word.starts_with(|c: char| c.is_ascii_uppercase()));
        let conditional = Options {
            check_prefixes: prefixes.map(str::to_owned).collect(),
            ..Options::default()
        };
        runs.extend((!conditional.check_prefixes.is_empty()).then_some(conditional));
        runs
    }
}

/// lit takes the first keyword anywhere in a line.
fn directive(line: usize, content: &str) -> Option<Directive<'_>> {
    content.match_indices(':').find_map(|(colon, _)| {
        let keywords = script::KEYWORDS.into_iter();
        let ending = keywords.filter(|keyword| content[..colon].ends_with(keyword));
        Some(Directive {
            line,
            keyword: ending.max_by_key(|keyword| keyword.len())?,
            body: &content[colon + 1..],
        })
    })
}
