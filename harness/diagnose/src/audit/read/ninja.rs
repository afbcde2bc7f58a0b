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
                let owner = statement.as_mut().ok_or_else(|| {
                    AuditError::malformed(
                        &place,
                        "this line is indented, but follows no rule or build statement",
                    )
                })?;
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
        let Statement {
            head,
            place,
            bindings,
        } = statement;
        let (keyword, rest) = head.split_once(' ').unwrap_or((&head, ""));
        let innermost = self.scopes.len() - 1;
        match keyword {
            "default" | "pool" => {}
            "build" if self.is_surveying => {}
            "build" => self.edge(rest, &place, bindings)?,
            "rule" => {
                self.scopes[innermost]
                    .rules
                    .insert(rest.trim().to_owned(), bindings.into());
            }
            "include" | "subninja" => {
                let name = self.evaluate(rest.trim(), &place)?;
                let file = self.root.locate(&name);
                if depth == MAX_DEPTH {
                    return Err(AuditError::malformed(
                        &place,
                        format!(
                            "`{name}` includes itself, or is nested deeper than the limit of {MAX_DEPTH}"
                        ),
                    ));
                }
                if self.visited.contains(&file) {
                    // Reading a file again earns nothing, or includes could multiply without end.
                    self.budget.spend(
                        17 * file.metadata().map_or(0, |file| file.len() as usize) + (64 << 10),
                        &place,
                    )?;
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
        let mut value = String::new();
        Edge::outside(&self.scopes, place).expand(
            text,
            &mut value,
            &mut self.budget,
            &mut Vec::new(),
            0,
        )?;
        Ok(value)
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
            return Err(AuditError::malformed(
                place,
                "the build statement is cut off: it names no rule",
            ));
        };
        if *rule == "phony" {
            return Ok(());
        }
        let rule = (self
            .scopes
            .iter()
            .rev()
            .find_map(|scope| scope.rules.get(*rule))
            .cloned())
        .ok_or_else(|| AuditError::malformed(place, format!("the rule `{rule}` is not defined")))?;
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
        let mut pieces = Vec::new();
        let [mut command, mut response_file, mut response] = [const { String::new() }; 3];
        for (name, value) in [
            ("command", &mut command),
            ("rspfile", &mut response_file),
            ("rspfile_content", &mut response),
        ] {
            edge.variable(name, value, &mut self.budget, &mut pieces, 0)?;
        }
        // A flag in none of the variables stands in the rule.
        pieces.extend(
            rule.iter()
                .filter(|binding| binding.name == "command")
                .map(|binding| (binding.place.clone(), &*binding.value)),
        );
        let origin = Origin {
            pieces: &pieces,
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

type Pieces<'a> = Vec<(Place, &'a str)>;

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
        out: &mut String,
        budget: &mut Budget,
        pieces: &mut Pieces<'a>,
        depth: usize,
    ) -> Result<(), AuditError> {
        while let Some((literal, rest)) = text.split_once('$') {
            out.push_str(literal);
            let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
            let (name, rest) = match rest.strip_prefix('{') {
                Some(braced) => braced.split_once('}').unwrap_or((braced, "")),
                None => rest.split_at(rest.find(|c| !is_name(c)).unwrap_or(rest.len())),
            };
            text = rest;
            if !name.is_empty() {
                self.variable(name, out, budget, pieces, depth)?;
            } else if let Some(after) = rest.strip_prefix(['$', ' ', ':']) {
                out.push_str(&rest[..1]);
                text = after;
            }
        }
        out.push_str(text);
        Ok(())
    }

    fn variable(
        &self,
        name: &str,
        out: &mut String,
        budget: &mut Budget,
        pieces: &mut Pieces<'a>,
        depth: usize,
    ) -> Result<(), AuditError> {
        if depth == MAX_DEPTH {
            return Err(AuditError::malformed(
                self.place,
                format!("the variable `{name}` refers to itself"),
            ));
        }
        let named = |bindings: &'a [Binding]| bindings.iter().rfind(|binding| binding.name == name);
        let of_file = || {
            self.scopes
                .iter()
                .rev()
                .find_map(|scope| match self.last_values {
                    Some(all) => all.get(&scope.number)?.get(name),
                    None => scope.variables.get(name),
                })
        };
        let before = out.len();
        match (name, named(self.bindings), named(self.rule)) {
            ("in" | "in_newline", ..) => self.paths(self.inputs, out, budget)?,
            ("out", ..) => self.paths(self.outputs, out, budget)?,
            (_, None, Some(of_rule)) => {
                budget.spend(0, self.place)?;
                return self.expand(&of_rule.value, out, budget, pieces, depth + 1);
            }
            (_, of_edge, _) => {
                if let Some(binding) = of_edge.or_else(of_file) {
                    out.push_str(&binding.value);
                    if binding.value.contains(['-', '/']) && pieces.len() < MAX_DEPTH {
                        pieces.push((binding.place.clone(), &binding.value));
                    }
                }
            }
        }
        budget.spend(out.len() - before, self.place)?;
        lines::check_length(out, self.place)
    }

    /// The explicit paths, quoted as both shells understand it.
    fn paths(
        &self,
        paths: &[&str],
        out: &mut String,
        budget: &mut Budget,
    ) -> Result<(), AuditError> {
        let without_paths = Self {
            bindings: self.bindings,
            ..Self::outside(self.scopes, self.place)
        };
        for (index, path) in paths
            .iter()
            .take_while(|path| !path.starts_with('|'))
            .enumerate()
        {
            if index > 0 {
                out.push(' ');
            }
            let start = out.len();
            without_paths.expand(path, out, budget, &mut Vec::new(), 0)?;
            if out[start..].contains([' ', '\'', '&', ';', '(', ')', '#']) {
                out.insert(start, '"');
                out.push('"');
            }
        }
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
    match joined {
        Some((_, place)) => Err(AuditError::malformed(
            &place,
            "the file is cut off after a line continuation",
        )),
        None => Ok(None),
    }
}

fn binding(line: &str, place: Place) -> Result<Binding, AuditError> {
    let Some((name, value)) = line.split_once('=') else {
        return Err(AuditError::malformed(
            &place,
            "expected `name = value`: the file is cut off, or is no Ninja file",
        ));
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
