//! A diagnostic as people read it: what happens, where, why, and the change to make.

use std::collections::HashSet;
use std::io::{self, Write};

use fwdcheck_core::named_enum;
use fwdcheck_core::quirks::Quirk;
use fwdcheck_rules::{Finding, PossibleCause, Waypoint};

use crate::kinds::Kind;
use crate::terminal::{BOLD, DIM, ERROR, WARNING, labelled, write_folded, write_remarks};
use crate::text::{grouped, printable};

named_enum! {
    /// The worst first.
    Level {
        Error "error"
        Warning "warning"
        Note "note"
    }
}

impl Level {
    pub fn of(finding: &Finding) -> Self {
        if finding.is_error() {
            Self::Error
        } else {
            Self::Warning
        }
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
        let (level, place) = (
            Level::of(finding),
            finding.source.as_ref().or(finding.place.as_ref()),
        );
        Self {
            places: Vec::from_iter(place.map(|it| (it.to_string(), String::new()))),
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

    /// At this place alone, with no flag to blame.
    pub fn at(mut self, place: String) -> Self {
        self.places = vec![(place, String::new())];
        self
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
        let is_usual = self.level == Level::Error && self.causes.is_empty();
        let usual = is_usual.then(|| self.kind.explanation());
        let mut all = Vec::from_iter(self.notes.iter().map(|(label, text)| (*label, &**text)));
        match (self.causes, &self.why[..]) {
            ([], []) => all.extend(usual.map(|it| ("why", &*it.why))),
            ([], reasons) => all.extend(reasons.iter().map(|it| ("why", &**it))),
            (causes, _) => {
                for it in causes {
                    all.extend([("maybe", &*it.cause), ("if so", &*it.fix)]);
                }
            }
        }
        let fix = self.fix.as_ref().or(usual.map(|it| &it.fix));
        all.extend(fix.map(|it| ("fix", &**it)));
        all
    }

    /// `said` are the reasons that earlier diagnostics gave, and which are not repeated.
    fn write(&self, out: &mut impl Write, said: &mut HashSet<String>) -> io::Result<()> {
        let style = match self.level {
            Level::Error => ERROR,
            Level::Warning => WARNING,
            Level::Note => BOLD,
        };
        let label = format!("{}[{}]:", self.level, self.kind);
        labelled(out, 0, style, &label, &self.message)?;
        for places in grouped(&self.places, |(place, _)| place) {
            writeln!(out, " {DIM}-->{DIM:#} {}", printable(&places[0].0))?;
            for (_, flag) in places.iter().filter(|(_, flag)| !flag.is_empty()) {
                writeln!(out, "  {DIM}|{DIM:#} {}", printable(flag))?;
            }
        }
        for line in self.quote.iter().flat_map(|it| it.lines()) {
            writeln!(out, "  {DIM}|{DIM:#} {}", printable(line))?;
        }
        let widths = self.way.iter().map(|it| it.label.chars().count());
        let width = widths.max().unwrap_or_default();
        for hop in self.way {
            let (mark, style) = if hop.first_bad {
                ('✗', ERROR)
            } else {
                ('|', DIM)
            };
            write!(out, "  {style}{mark} {:width$}{style:#}  ", hop.label)?;
            write_folded(out, [width + 6; 2], &hop.text, hop.focus.clone())?;
        }
        let mut remarks = self.remarks();
        remarks.retain(|(label, text)| *label != "why" || said.insert((*text).to_owned()));
        write_remarks(out, &remarks)
    }
}

/// Each after an empty line.
pub fn write_diagnostics(out: &mut impl Write, all: &[Diagnostic<'_>]) -> io::Result<()> {
    let mut said = HashSet::new();
    all.iter().try_for_each(|it| {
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
