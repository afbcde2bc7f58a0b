//! `%s`, `%{name}`, `DEFINE:` and `%if`: from a script to its command lines.

use super::MAX_NESTING;
use super::condition::{Condition, Declared};
use super::script::{Script, Statement, StatementKind};
use crate::Mistake;

/// How long one command may grow, and how many substitutions it may take.
const MAX_COMMAND_BYTES: usize = 16 << 20;
const MAX_SUBSTITUTIONS: usize = 1_000_000;

pub struct Substitutions<'a> {
    /// Names with their `%`, and values in which substitution goes on.
    pub table: Vec<(&'a str, &'a str)>,
    pub features: &'a [&'a str],
    /// If given, any other feature is a mistake, and so is an unknown substitution.
    pub declared: Option<&'a Declared>,
}

impl<'a> Substitutions<'a> {
    /// Each `RUN:` after substitution, with its line.
    pub fn apply(
        mut self,
        script: &'a Script,
        mistakes: &mut Vec<Mistake>,
    ) -> Vec<(usize, String)> {
        let mut commands = Vec::new();
        for statement in &script.statements {
            let line = statement.line;
            let outcome = match statement.kind {
                StatementKind::Run => {
                    let mut expansion = Expansion {
                        substitutions: &self,
                        line,
                        mistakes,
                        text: String::with_capacity(statement.text.len() + 64),
                        count: 0,
                    };
                    let outcome = expansion.append(&statement.text, 0, false);
                    outcome.map(|_| commands.push((line, expansion.text)))
                }
                StatementKind::Define | StatementKind::Redefine => self.define(statement),
            };
            mistakes.extend(outcome.err().map(|message| Mistake::new(line, message)));
        }
        commands
    }

    fn define(&mut self, statement: &'a Statement) -> Result<(), String> {
        let (name, value) = (statement.text.split_once('='))
            .map(|(name, value)| (name.trim(), value.trim()))
            .filter(|(name, _)| is_definable(name))
            .ok_or("a definition reads `%{name} = value`")?;
        let existing = self.table.iter_mut().find(|(known, _)| *known == name);
        match (existing, statement.kind) {
            (None, StatementKind::Define) => self.table.push((name, value)),
            (Some(entry), StatementKind::Redefine) => entry.1 = value,
            (None, _) => return Err(format!("`{name}` is not defined yet: use `DEFINE:`")),
            (Some(_), _) => return Err(format!("`{name}` is already defined: use `REDEFINE:`")),
        }
        Ok(())
    }
}

fn is_definable(name: &str) -> bool {
    let inner = name.strip_prefix("%{").and_then(|it| it.strip_suffix('}'));
    inner.is_some_and(|inner| {
        inner.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && (inner.chars()).all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
    })
}

/// A mistake for each feature of `condition` that is not `declared`.
pub fn unknown_features(line: usize, condition: &Condition, declared: &Declared) -> Vec<Mistake> {
    let known = declared.iter().map(AsRef::as_ref);
    let mistake = |name| Mistake::unknown(line, "feature", name, known.clone());
    let unknown = condition.undeclared(declared);
    unknown.into_iter().map(mistake).collect()
}

struct Expansion<'a> {
    substitutions: &'a Substitutions<'a>,
    line: usize,
    mistakes: &'a mut Vec<Mistake>,
    text: String,
    count: usize,
}

impl Expansion<'_> {
    /// Expands `rest` to its end or, in a branch, to the `%}`, and gives what follows.
    fn append<'t>(
        &mut self,
        mut rest: &'t str,
        depth: usize,
        in_branch: bool,
    ) -> Result<&'t str, String> {
        if depth > MAX_NESTING {
            return Err(format!(
                "substitutions are nested deeper than the limit of {MAX_NESTING}; does one use itself?"
            ));
        }
        while let Some(percent) = rest.find('%') {
            self.text.push_str(&rest[..percent]);
            rest = &rest[percent..];
            self.count += 1;
            if self.count > MAX_SUBSTITUTIONS || self.text.len() > MAX_COMMAND_BYTES {
                return Err(format!(
                    "the command grows past the limit of {MAX_SUBSTITUTIONS} substitutions or {} MiB",
                    MAX_COMMAND_BYTES >> 20
                ));
            }
            rest = if let Some(after) = rest.strip_prefix("%%") {
                self.text.push('%');
                after
            } else if let Some(after) = rest.strip_prefix("%}").filter(|_| in_branch) {
                return Ok(after);
            } else if let Some(after) = rest.strip_prefix("%if ") {
                self.conditional(after, depth)?
            } else {
                self.substitute(rest, depth)?
            };
        }
        if in_branch {
            return Err("`%if` lacks its `%}`".to_owned());
        }
        self.text.push_str(rest);
        Ok("")
    }

    fn conditional<'t>(&mut self, text: &'t str, depth: usize) -> Result<&'t str, String> {
        let (condition, rest) = text.split_once("%{").ok_or("`%if` lacks its `%{`")?;
        let condition = Condition::parse(condition)?;
        if let Some(declared) = self.substitutions.declared {
            (self.mistakes).extend(unknown_features(self.line, &condition, declared));
        }
        let holds = condition.holds(self.substitutions.features);
        let rest = self.branch(rest, depth, holds)?;
        let Some(otherwise) = rest.trim_start().strip_prefix("%else") else {
            return Ok(rest);
        };
        let otherwise = otherwise.trim_start().strip_prefix("%{");
        self.branch(otherwise.ok_or("`%else` lacks its `%{`")?, depth, !holds)
    }

    /// A branch that is not taken is read too, so that its mistakes show on every toolchain.
    fn branch<'t>(&mut self, text: &'t str, depth: usize, taken: bool) -> Result<&'t str, String> {
        let start = self.text.len();
        let rest = self.append(text, depth + 1, true)?;
        if !taken {
            self.text.truncate(start);
        }
        Ok(rest)
    }

    fn substitute<'t>(&mut self, text: &'t str, depth: usize) -> Result<&'t str, String> {
        let (table, declared) = (&self.substitutions.table, self.substitutions.declared);
        let known = table.iter().filter(|(name, _)| text.starts_with(name));
        let longest = known.max_by_key(|(name, _)| name.len());
        // lit would read `%source` as `%s` and `ource`.
        let runs_on = |name: &str| {
            !name.ends_with('}') && text[name.len()..].starts_with(char::is_alphabetic)
        };
        match longest {
            Some((name, value)) if declared.is_none() || !runs_on(name) => {
                self.append(value, depth + 1, false)?;
                return Ok(&text[name.len()..]);
            }
            _ if declared.is_some() => {
                let end = text[1..].find(|c: char| !c.is_alphanumeric() && !"{-_".contains(c));
                let end = end.map_or(text.len(), |end| end + 1);
                let name = &text[..end + usize::from(text[end..].starts_with('}'))];
                let names = table.iter().map(|(name, _)| *name);
                let mut mistake = Mistake::unknown(self.line, "substitution", name, names);
                if name == "%" {
                    mistake.suggestion.get_or_insert("%%".to_owned());
                }
                self.mistakes.push(mistake);
            }
            _ => {}
        }
        self.text.push('%');
        Ok(&text[1..])
    }
}
