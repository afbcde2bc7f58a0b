//! Ninja's build files, evaluated as far as their commands.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use fwdcheck_rules::Place;

use super::lines::{self, Budget, Lines};
use crate::audit::build::Purpose;
use crate::audit::command::{Origin, Recorder};
use crate::audit::paths::Root;
use crate::audit::{AuditError, paths};

/// How deep files may include each other, and a rule's variables refer to each other.
const MAX_DEPTH: usize = 32;

/// Reads `file` and all that it includes, and adds their paths to `visited`.
pub fn read(
    file: &Path,
    root: Root,
    purpose: Purpose,
    visited: &mut HashSet<PathBuf>,
    recorder: &mut Recorder,
) -> Result<(), AuditError> {
    let mut manifest = Manifest {
        recorder,
        root,
        purpose,
        visited,
        scopes: Vec::new(),
        scope_count: 0,
        last_values: HashMap::new(),
        is_surveying: true,
        budget: Budget::default(),
    };
    // A rule sees a variable as it stands at the end of its file, so the files are read twice.
    let known = manifest.visited.clone();
    manifest.read_in_own_scope(file, 0)?;
    *manifest.visited = known;
    (manifest.is_surveying, manifest.scope_count) = (false, 0);
    manifest.read_in_own_scope(file, 0)
}

type Variables = HashMap<String, Binding>;

struct Binding {
    name: String,
    value: String,
    place: Place,
}

#[derive(Default)]
struct Scope {
    number: usize,
    variables: Variables,
    /// A rule's values are kept as written, and evaluated for each edge.
    rules: HashMap<String, Rc<[Binding]>>,
}

/// A line at the margin, and the indented bindings below it.
struct Statement {
    head: String,
    place: Place,
    bindings: Vec<Binding>,
}

struct Manifest<'a> {
    recorder: &'a mut Recorder,
    root: Root,
    purpose: Purpose,
    visited: &'a mut HashSet<PathBuf>,
    scopes: Vec<Scope>,
    scope_count: usize,
    /// The variables of each scope at its end.
    last_values: HashMap<usize, Variables>,
    /// It only collects those.
    is_surveying: bool,
    budget: Budget,
}

impl Manifest<'_> {
    fn read_in_own_scope(&mut self, file: &Path, depth: usize) -> Result<(), AuditError> {
        self.scope_count += 1;
        self.scopes.push(Scope {
            number: self.scope_count,
            ..Scope::default()
        });
        self.read(file, depth)?;
        self.last_values
            .extend(self.scopes.pop().map(|it| (it.number, it.variables)));
        Ok(())
    }

    fn read(&mut self, file: &Path, depth: usize) -> Result<(), AuditError> {
        self.visited.insert(file.to_owned());
        let mut lines = Lines::open(file)?;
        let mut statement: Option<Statement> = None;
        while let Some((line, place)) = logical_line(&mut lines)? {
            self.budget.earn(&line);
            if line.starts_with([' ', '\t']) {
                let Some(owner) = &mut statement else {
                    let message = "this line is indented, but follows no rule or build statement";
                    return Err(AuditError::malformed(&place, message));
                };
                if !self.is_surveying {
                    owner.bindings.push(binding(&line, place)?);
                }
                continue;
            }
            let next = Statement {
                head: line,
                place,
                bindings: Vec::new(),
            };
            if let Some(finished) = statement.replace(next) {
                self.statement(finished, depth)?;
            }
        }
        statement.map_or(Ok(()), |last| self.statement(last, depth))
    }

    fn statement(&mut self, statement: Statement, depth: usize) -> Result<(), AuditError> {
        let (head, place) = (statement.head, statement.place);
        let (keyword, rest) = head.split_once(' ').unwrap_or((&head, ""));
        let innermost = self.scopes.len() - 1;
        match keyword {
            "default" | "pool" => {}
            "build" if self.is_surveying => {}
            "build" => self.edge(rest, &place, statement.bindings)?,
            "rule" => {
                let rules = &mut self.scopes[innermost].rules;
                rules.insert(rest.trim().to_owned(), statement.bindings.into());
            }
            "include" | "subninja" => {
                let name = self.evaluate(rest.trim(), &place)?;
                let file = self.root.locate(&name);
                if depth == MAX_DEPTH {
                    let message = format!(
                        "`{name}` includes itself, or is nested deeper than the limit of {MAX_DEPTH}"
                    );
                    return Err(AuditError::malformed(&place, message));
                }
                if self.visited.contains(&file) {
                    // Reading a file again earns nothing, or includes could multiply without end.
                    let bytes = file.metadata().map_or(0, |file| file.len() as usize);
                    self.budget.spend(17 * bytes + (64 << 10), &place)?;
                }
                match keyword {
                    "subninja" => self.read_in_own_scope(&file, depth + 1)?,
                    _ => self.read(&file, depth + 1)?,
                }
            }
            _ => {
                let mut binding = binding(&head, place)?;
                binding.value = self.evaluate(&binding.value, &binding.place)?;
                if binding.name == "cmake_ninja_workdir" {
                    self.root.recorded = paths::join("", &binding.value);
                }
                self.scopes[innermost]
                    .variables
                    .insert(binding.name.clone(), binding);
            }
        }
        Ok(())
    }

    fn evaluate(&mut self, text: &str, place: &Place) -> Result<String, AuditError> {
        let mut value = Expansion::within(&mut self.budget);
        Edge::outside(&self.scopes, place).expand(text, &mut value, 0)?;
        Ok(value.text)
    }

    fn edge(
        &mut self,
        text: &str,
        place: &Place,
        mut bindings: Vec<Binding>,
    ) -> Result<(), AuditError> {
        let words = split_paths(text);
        let colon = words.iter().position(|word| *word == ":");
        let Some((outputs, [_, rule, inputs @ ..])) = colon.map(|colon| words.split_at(colon))
        else {
            let message = "the build statement is cut off: it names no rule";
            return Err(AuditError::malformed(place, message));
        };
        if *rule == "phony" {
            return Ok(());
        }
        let mut scopes = self.scopes.iter().rev();
        let Some(rule) = scopes.find_map(|it| it.rules.get(*rule)).cloned() else {
            let message = format!("the rule `{rule}` is not defined");
            return Err(AuditError::malformed(place, message));
        };
        for binding in &mut bindings {
            if binding.value.contains('$') {
                binding.value = self.evaluate(&binding.value, &binding.place)?;
            }
        }
        let edge = Edge {
            rule: &rule,
            bindings: &bindings,
            outputs,
            inputs,
            last_values: Some(&self.last_values),
            ..Edge::outside(&self.scopes, place)
        };
        let mut out = Expansion::within(&mut self.budget);
        let mut value_of = |name| {
            edge.variable(name, &mut out, 0)?;
            Ok::<_, AuditError>(std::mem::take(&mut out.text))
        };
        let command = value_of("command")?;
        let (response_file, response) = (value_of("rspfile")?, value_of("rspfile_content")?);
        // A flag in none of the variables stands in the rule.
        for binding in rule.iter().filter(|it| it.name == "command") {
            out.pieces.push((binding.place.clone(), &binding.value));
        }
        let origin = Origin {
            pieces: &out.pieces,
            response_file: Some((response_file.trim_matches(['"', '\'']), &response)),
            ..Origin::new(place, &self.root.recorded, &self.root, self.purpose)
        };
        self.recorder.line(&command, origin).map(drop)
    }
}

/// Everything that a variable can refer to.
#[derive(Clone, Copy)]
struct Edge<'a> {
    scopes: &'a [Scope],
    /// In place of the scopes' present variables.
    last_values: Option<&'a HashMap<usize, Variables>>,
    rule: &'a [Binding],
    bindings: &'a [Binding],
    outputs: &'a [&'a str],
    inputs: &'a [&'a str],
    place: &'a Place,
}

struct Expansion<'a> {
    text: String,
    /// The values that went into it and may hold flags.
    pieces: Vec<(Place, &'a str)>,
    budget: &'a mut Budget,
}

impl<'a> Expansion<'a> {
    fn within(budget: &'a mut Budget) -> Self {
        Self {
            text: String::new(),
            pieces: Vec::new(),
            budget,
        }
    }
}

impl<'a> Edge<'a> {
    fn outside(scopes: &'a [Scope], place: &'a Place) -> Self {
        Self {
            scopes,
            last_values: None,
            rule: &[],
            bindings: &[],
            outputs: &[],
            inputs: &[],
            place,
        }
    }

    fn expand(
        &self,
        mut text: &str,
        out: &mut Expansion<'a>,
        depth: usize,
    ) -> Result<(), AuditError> {
        while let Some((literal, rest)) = text.split_once('$') {
            out.text.push_str(literal);
            let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
            let (name, rest) = match rest.strip_prefix('{') {
                Some(braced) => braced.split_once('}').unwrap_or((braced, "")),
                None => rest.split_at(rest.find(|c| !is_name(c)).unwrap_or(rest.len())),
            };
            text = rest;
            if !name.is_empty() {
                self.variable(name, out, depth)?;
            } else if let Some(after) = rest.strip_prefix(['$', ' ', ':']) {
                out.text.push_str(&rest[..1]);
                text = after;
            }
        }
        out.text.push_str(text);
        Ok(())
    }

    fn variable(
        &self,
        name: &str,
        out: &mut Expansion<'a>,
        depth: usize,
    ) -> Result<(), AuditError> {
        if depth == MAX_DEPTH {
            let message = format!("the variable `{name}` refers to itself");
            return Err(AuditError::malformed(self.place, message));
        }
        let named = |bindings: &'a [Binding]| bindings.iter().rfind(|binding| binding.name == name);
        let in_scope = |scope: &'a Scope| match self.last_values {
            Some(all) => all.get(&scope.number)?.get(name),
            None => scope.variables.get(name),
        };
        let of_file = || self.scopes.iter().rev().find_map(in_scope);
        let before = out.text.len();
        match (name, named(self.bindings), named(self.rule)) {
            ("in" | "in_newline", ..) => self.paths(self.inputs, out)?,
            ("out", ..) => self.paths(self.outputs, out)?,
            (_, None, Some(of_rule)) => {
                out.budget.spend(0, self.place)?;
                return self.expand(&of_rule.value, out, depth + 1);
            }
            (_, of_edge, _) => {
                if let Some(binding) = of_edge.or_else(of_file) {
                    out.text.push_str(&binding.value);
                    if binding.value.contains(['-', '/']) && out.pieces.len() < MAX_DEPTH {
                        out.pieces.push((binding.place.clone(), &binding.value));
                    }
                }
            }
        }
        out.budget.spend(out.text.len() - before, self.place)?;
        lines::check_length(&out.text, self.place)
    }

    /// The explicit paths, quoted as both shells understand it. They hold no flag, so they add no piece.
    fn paths(&self, paths: &[&str], out: &mut Expansion<'a>) -> Result<(), AuditError> {
        let without_paths = Self {
            bindings: self.bindings,
            ..Self::outside(self.scopes, self.place)
        };
        let pieces = out.pieces.len();
        let explicit = paths.iter().take_while(|path| !path.starts_with('|'));
        for (index, path) in explicit.enumerate() {
            if index > 0 {
                out.text.push(' ');
            }
            let start = out.text.len();
            without_paths.expand(path, out, 0)?;
            if out.text[start..].contains([' ', '\'', '&', ';', '(', ')', '#']) {
                out.text.insert(start, '"');
                out.text.push('"');
            }
        }
        out.pieces.truncate(pieces);
        Ok(())
    }
}

/// The next line that is neither blank nor a comment, joined with those that continue it.
fn logical_line(lines: &mut Lines) -> Result<Option<(String, Place)>, AuditError> {
    let mut joined: Option<(String, Place)> = None;
    while let Some((line, place)) = lines.next_line()? {
        let (text, _) = match &mut joined {
            Some(joined) => {
                joined.0.push_str(line.trim_start());
                joined
            }
            None if line.trim().is_empty() || line.trim_start().starts_with('#') => continue,
            None => joined.insert((line.to_string(), place.clone())),
        };
        lines::check_length(text, place)?;
        let dollars = line.len() - line.trim_end_matches('$').len();
        if dollars % 2 == 0 {
            return Ok(joined);
        }
        text.pop();
    }
    let message = "the file is cut off after a line continuation";
    joined.map_or(Ok(None), |(_, at)| Err(AuditError::malformed(&at, message)))
}

fn binding(line: &str, place: Place) -> Result<Binding, AuditError> {
    let Some((name, value)) = line.split_once('=') else {
        let message = "expected `name = value`: the file is cut off, or is no Ninja file";
        return Err(AuditError::malformed(&place, message));
    };
    Ok(Binding {
        name: name.trim().to_owned(),
        value: value.trim_start().to_owned(),
        place,
    })
}

/// The words of a build statement, still escaped, with each colon and bar as a word of its own.
fn split_paths(text: &str) -> Vec<&str> {
    let (mut words, mut start, mut is_escaped) = (Vec::new(), 0, false);
    for (at, byte) in text.bytes().enumerate() {
        if !is_escaped && matches!(byte, b' ' | b':' | b'|') {
            words.extend([&text[start..at], text[at..=at].trim()]);
            start = at + 1;
        }
        is_escaped = !is_escaped && byte == b'$';
    }
    words.push(&text[start..]);
    words.retain(|word| !word.is_empty());
    words
}
