//! `MATRIX:` and `ROW:`, which expand one file into many cases.

use std::collections::HashSet;

use fwdcheck_core::OffloadModel;

use super::keywords::SUFFIXES;
use super::tables;
use crate::lit::script::Directive;
use crate::lit::shell;
use crate::{Mistake, features};

/// How many cases one file may expand to.
pub const MAX_CASES: usize = 10_000;

const MODEL_AXIS: &str = "model";

#[derive(Debug, Default)]
pub struct Matrix {
    axes: Vec<Axis>,
    pub is_from_tables: bool,
}

#[derive(Debug)]
struct Axis {
    line: usize,
    /// As substitutions: `%{NAME}`.
    variables: Vec<String>,
    rows: Vec<Row>,
    /// The `MATRIX:` line lists the values itself.
    is_inline: bool,
}

#[derive(Debug)]
pub struct Row {
    pub label: String,
    /// Each variable's substitution and value.
    pub bindings: Vec<(String, String)>,
    pub model: Option<OffloadModel>,
}

impl Matrix {
    pub fn parse(directives: &[Directive<'_>], mistakes: &mut Vec<Mistake>) -> Self {
        let mut matrix = Self::default();
        let mut is_sound = true;
        for directive in directives {
            let outcome = match directive.keyword {
                "MATRIX" => matrix.add_axis(directive.line, directive.body),
                "TABLES" => matrix.add_tables(directive),
                "ROW" => matrix.add_row(directive.body),
                _ => continue,
            };
            is_sound &= outcome.is_ok();
            mistakes.extend(outcome.err().map(|it| Mistake::new(directive.line, it)));
        }
        let mut size = 1_usize;
        for axis in &matrix.axes {
            let mut labels = HashSet::new();
            let mut mistake = |message| mistakes.push(Mistake::new(axis.line, message));
            if let Some(row) = axis.rows.iter().find(|row| !labels.insert(&row.label)) {
                mistake(format!(
                    "two rows are labelled `{}`: write `ROW: label: values`",
                    row.label
                ));
            }
            if axis.rows.is_empty() && is_sound {
                mistake("this `MATRIX:` has no values: add `= a b c`, or `ROW:` lines".to_owned());
            }
            let before = size;
            size = size.saturating_mul(axis.rows.len().max(1));
            if before <= MAX_CASES && size > MAX_CASES {
                mistake(format!(
                    "the matrix grows past the limit of {MAX_CASES} cases a file"
                ));
            }
        }
        matrix
    }

    fn add_axis(&mut self, line: usize, body: &str) -> Result<(), String> {
        let inline = body.split_once('=');
        let names = inline.map_or(body, |(names, _)| names);
        let names: Vec<_> = names.split_whitespace().collect();
        let mut variables = Vec::new();
        for name in &names {
            let variable = format!("%{{{name}}}");
            let is_word = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            if !is_word || name.starts_with(|c: char| c.is_ascii_digit()) {
                return Err(format!(
                    "`{name}` is no variable name: write `MATRIX: NAME = a b c`"
                ));
            }
            if variables.contains(&variable) || self.variables().any(|known| known == variable) {
                return Err(format!("the matrix binds `{name}` twice"));
            }
            variables.push(variable);
        }
        if names.is_empty() || (inline.is_some() && names.len() > 1) {
            return Err("write `MATRIX: NAME = a b c`, or `MATRIX: A B` and `ROW:` lines".into());
        }
        let values = inline.map(|(_, values)| shell::words(values)).transpose()?;
        let mut axis = Axis {
            line,
            variables,
            rows: Vec::new(),
            is_inline: inline.is_some(),
        };
        let mut values = values.into_iter().flatten();
        let outcome = values.try_for_each(|value| match names[0] {
            MODEL_AXIS => axis.add_model(&value),
            _ => axis.add(label_for(&value), vec![value]),
        });
        self.axes.push(axis);
        outcome
    }

    /// `TABLES: NAME old new`.
    fn add_tables(&mut self, directive: &Directive<'_>) -> Result<(), String> {
        let (line, body) = (directive.line, directive.body);
        let (name, words) = body.trim().split_once(' ').unwrap_or((body, ""));
        self.add_axis(line, name)?;
        self.is_from_tables = true;
        let axis = self.axes.last_mut().expect("it was just added");
        axis.is_inline = true;
        let bind = |row: tables::Row| Row {
            label: row.label,
            bindings: vec![(axis.variables[0].clone(), row.flags)],
            model: Some(row.model),
        };
        axis.rows = tables::rows(words)?.into_iter().map(bind).collect();
        Ok(())
    }

    fn add_row(&mut self, body: &str) -> Result<(), String> {
        let axis = self.axes.last_mut().filter(|axis| !axis.is_inline);
        let axis = axis.ok_or("`ROW:` must follow a `MATRIX:` that only names variables")?;
        let mut values = shell::words(body)?;
        let expected = axis.variables.len();
        let label = match values.split_first() {
            Some((first, rest)) if rest.len() == expected && first.ends_with(':') => {
                values.remove(0).trim_end_matches(':').to_owned()
            }
            Some((first, _)) if values.len() == expected => label_for(first),
            _ => {
                return Err(format!(
                    "expected `label:` and one value for each of {}; quote a value with spaces",
                    axis.variables.join(" ")
                ));
            }
        };
        axis.add(label, values)
    }

    /// The number of cases.
    pub fn size(&self) -> usize {
        self.axes.iter().map(|axis| axis.rows.len()).product()
    }

    /// One row of each axis. The last axis changes fastest.
    pub fn rows(&self, mut index: usize) -> Vec<&Row> {
        let axes = self.axes.iter().rev().filter(|axis| !axis.rows.is_empty());
        let mut rows = Vec::new();
        for axis in axes {
            rows.push(&axis.rows[index % axis.rows.len()]);
            index /= axis.rows.len();
        }
        rows.reverse();
        rows
    }

    pub fn all_rows(&self) -> impl Iterator<Item = &Row> {
        self.axes.iter().flat_map(|axis| &axis.rows)
    }

    pub fn variables(&self) -> impl Iterator<Item = &str> {
        let variables = self.axes.iter().flat_map(|axis| &axis.variables);
        variables.map(String::as_str)
    }
}

/// `NAME` of `%{NAME}`.
pub fn name_of(variable: &str) -> &str {
    &variable[2..variable.len() - 1]
}

impl Axis {
    fn add(&mut self, label: String, values: Vec<String>) -> Result<(), String> {
        if label.is_empty() || !label.chars().all(is_label_char) {
            return Err(format!(
                "the label `{label}` may hold only letters, digits, `_`, `.` and `-`"
            ));
        }
        let is_suffix = SUFFIXES.iter().any(|it| it.eq_ignore_ascii_case(&label));
        if is_suffix || label == "true" || features::DECLARED.contains(&label.as_str()) {
            return Err(format!(
                "the label `{label}` already has a meaning: write `ROW: label: values` with another, \
                 or `MATRIX: model = old new` for the offload models"
            ));
        }
        self.rows.push(Row {
            label,
            bindings: self.variables.iter().cloned().zip(values).collect(),
            model: None,
        });
        Ok(())
    }

    fn add_model(&mut self, name: &str) -> Result<(), String> {
        let model = OffloadModel::named(name)
            .ok_or_else(|| format!("the offload models are `old` and `new`, not `{name}`"))?;
        self.rows.push(Row {
            label: name.to_owned(),
            bindings: vec![(self.variables[0].clone(), model.flag().to_owned())],
            model: Some(model),
        });
        Ok(())
    }
}

fn is_label_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_.-".contains(c)
}

/// `-device a,b` is labelled `device_a_b`.
fn label_for(value: &str) -> String {
    let parts = value.split(|c| !is_label_char(c));
    let parts = parts.map(|part| part.trim_start_matches('-'));
    match parts.filter(|it| !it.is_empty()).collect::<Vec<_>>()[..] {
        [] => "none".to_owned(),
        ref parts => parts.join("_"),
    }
}
