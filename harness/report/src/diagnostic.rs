//! A diagnostic as people read it: what happens, where, why, and the change to make.

use std::collections::HashSet;
use std::io::{self, Write};

use fwdcheck_core::named_enum;
use fwdcheck_core::quirks::Quirk;
use fwdcheck_rules::{Finding, PossibleCause, Waypoint};

use crate::kinds::Kind;
use crate::terminal::{BOLD, DIM, ERROR, WARNING, labelled, write_folded};
use crate::text::{grouped, printable};

named_enum! {
    /// The worst first.
    Level {
        Error "error"
        Warning "warning"
        Note "note"
    }
}

/// The terminal and the pages only lay it out.
#[derive(Clone, Debug)]
pub struct Diagnostic<'a> {
    pub level: Level,
    pub kind: Kind,
    pub message: String,
    /// A place, and the flag that stands there, if one is to blame.
    pub places: Vec<(String, String)>,
    /// The line of a log. It may hold anything, so no page has it.
    pub quote: Option<&'a str>,
    pub way: &'a [Waypoint],
    /// Each with its label.
    pub notes: Vec<(&'static str, String)>,
    pub why: Vec<String>,
    /// Where the input does not tell why.
    pub causes: &'a [PossibleCause],
    pub fix: Option<String>,
}

impl<'a> From<&'a Finding> for Diagnostic<'a> {
    fn from(finding: &'a Finding) -> Self {
        let level = if finding.is_error() {
            Level::Error
        } else {
            Level::Warning
        };
        let places = [&finding.source, &finding.place].into_iter().flatten();
        Self {
            places: places
                .take(1)
                .map(|it| (it.to_string(), String::new()))
                .collect(),
            quote: finding.quote.as_deref(),
            way: &finding.way,
            causes: &finding.causes,
            fix: finding.fix.clone(),
            ..Self::new(level, Kind::Rule(finding.rule), finding.message.clone())
        }
    }
}

impl Diagnostic<'_> {
    pub fn new(level: Level, kind: Kind, message: String) -> Self {
        Self {
            level,
            kind,
            message,
            places: Vec::new(),
            quote: None,
            way: &[],
            notes: Vec::new(),
            why: Vec::new(),
            causes: &[],
            fix: None,
        }
    }

    /// The faults among `quirks` are the reason; failing those, the conventions.
    pub fn due_to(mut self, quirks: &[Quirk]) -> Self {
        let has_fault = quirks.iter().any(|it| it.is_fault());
        let reasons = quirks.iter().filter(|it| it.is_fault() == has_fault);
        self.why.extend(
            reasons.map(|it| format!("{} (quirk `{it}`)", it.summary().trim_end_matches('.'))),
        );
        self
    }

    /// All that follows the places, each with its label. An error always has a reason and a fix.
    pub fn remarks(&self) -> Vec<(&'static str, &str)> {
        let usual = (self.level == Level::Error).then(|| self.kind.explanation());
        let why = self
            .why
            .iter()
            .chain(usual.filter(|_| self.why.is_empty()).map(|it| &it.why))
            .filter(|_| self.causes.is_empty());
        let causes = self
            .causes
            .iter()
            .flat_map(|it| [("maybe", &*it.cause), ("if so", &*it.fix)]);
        let fix = self
            .fix
            .as_ref()
            .or(usual.filter(|_| self.causes.is_empty()).map(|it| &it.fix));
        let notes = self.notes.iter().map(|(label, text)| (*label, &**text));
        notes
            .chain(why.map(|it| ("why", &**it)))
            .chain(causes)
            .chain(fix.map(|it| ("fix", &**it)))
            .collect()
    }

    /// `said` are the reasons that earlier diagnostics gave, and which are not repeated.
    fn write(&self, out: &mut impl Write, said: &mut HashSet<String>) -> io::Result<()> {
        let style = match self.level {
            Level::Error => ERROR,
            Level::Warning => WARNING,
            Level::Note => BOLD,
        };
        labelled(
            out,
            0,
            style,
            &format!("{}[{}]:", self.level.name(), self.kind),
            &self.message,
        )?;
        for places in grouped(&self.places, |(place, _)| place) {
            writeln!(out, " {DIM}-->{DIM:#} {}", printable(&places[0].0))?;
            for (_, flag) in places.iter().filter(|(_, flag)| !flag.is_empty()) {
                writeln!(out, "  {DIM}|{DIM:#} {}", printable(flag))?;
            }
        }
        for line in self.quote.iter().flat_map(|it| it.lines()) {
            writeln!(out, "  {DIM}|{DIM:#} {}", printable(line))?;
        }
        let width = self
            .way
            .iter()
            .map(|it| it.label.chars().count())
            .max()
            .unwrap_or_default();
        for hop in self.way {
            let (mark, style) = if hop.first_bad {
                ('✗', ERROR)
            } else {
                ('|', DIM)
            };
            write!(out, "  {style}{mark} {:width$}{style:#}  ", hop.label)?;
            write_folded(out, [width + 6; 2], &hop.text, hop.focus.clone())?;
        }
        let mut remarks = self
            .remarks()
            .into_iter()
            .filter(|(label, text)| *label != "why" || said.insert((*text).to_owned()));
        remarks.try_for_each(|(label, text)| labelled(out, 2, DIM, &format!("= {label}:"), text))
    }
}

/// Each after an empty line.
pub fn write_diagnostics<'a>(
    out: &mut impl Write,
    all: impl IntoIterator<Item = &'a Diagnostic<'a>>,
) -> io::Result<()> {
    let mut said = HashSet::new();
    all.into_iter().try_for_each(|it| {
        writeln!(out)?;
        it.write(out, &mut said)
    })
}

/// What ends a report, after its counts.
pub fn pointer_to_explain(worst: Option<&Diagnostic<'_>>) -> String {
    worst
        .map(|it| format!("{DIM}`fwdcheck explain {}` says more.{DIM:#}\n", it.kind))
        .unwrap_or_default()
}
