//! The findings of `fwdcheck check`, for a terminal.

use std::collections::HashSet;
use std::io::{self, Write};

use fwdcheck_core::flags::takes_separate_value;
use fwdcheck_core::{FailureKind, NotJudged, Quirk, Scenario, words};
use fwdcheck_rules::runs::Run;
use fwdcheck_rules::{Arrival, Cell, Finding, FlagPlace, Row};
use fwdcheck_toolchain::Evaluation;

use crate::diagnostic::{Diagnostic, Level, pointer_to_explain, write_diagnostics};
use crate::terminal::{
    BOLD, COLUMNS, DIM, ERROR, GOOD, PLAIN, WARNING, labelled, tally, write_folded,
};
use crate::{Answer, Standing, gpu_table};

/// One scenario, judged.
pub struct Checked {
    pub evaluation: Evaluation,
    /// The quirks behind each finding, as far as they are known.
    pub causes: Vec<Vec<Quirk>>,
    /// On the flags themselves.
    pub advice: Vec<Finding>,
    pub runs: Vec<Run>,
    pub not_judged: Option<NotJudged>,
}

impl Checked {
    pub fn is_faulty(&self) -> bool {
        let fails = self.not_judged.is_none() && !self.evaluation.program().builds();
        fails || self.evaluation.report.has_errors() || self.advice.iter().any(Finding::is_error)
    }

    pub fn answer(&self) -> Answer {
        let diagnostics = self.diagnostics();
        match (
            diagnostics.first().filter(|it| it.level == Level::Error),
            &self.not_judged,
        ) {
            (_, None) if !self.evaluation.program().builds() => {
                Standing::Problem.because("the build fails")
            }
            (Some(worst), _) => Standing::Problem.because(&worst.kind.explanation().what),
            (None, Some(why)) => Standing::NotJudged.because(&why.reason),
            (None, None) if diagnostics.is_empty() => {
                Standing::Sound.because("every option reaches its device, whole and once")
            }
            (None, None) => Standing::Sound.because(tally(0, diagnostics.len()).1),
        }
    }

    /// The worst first.
    fn diagnostics(&self) -> Vec<Diagnostic<'_>> {
        let (scenario, report) = (&self.evaluation.scenario, &self.evaluation.report);
        let mut explained = HashSet::new();
        let mut all = Vec::new();
        let advice = self.advice.iter().map(|it| (it, &[][..]));
        let causes = self
            .causes
            .iter()
            .map(Vec::as_slice)
            .chain(std::iter::repeat(&[][..]));
        for (finding, causes) in advice.chain(report.findings.iter().zip(causes)) {
            let mut diagnostic = Diagnostic::from(finding).due_to(causes);
            // Warnings of one kind take the same way, so the first stands for all.
            if !finding.is_error() && !explained.insert((finding.rule, finding.hop, causes)) {
                diagnostic.way = &[];
            }
            if let Some(FlagPlace { step, index }) =
                finding.flag.filter(|_| diagnostic.way.is_empty())
            {
                let words = scenario
                    .steps
                    .get(step)
                    .and_then(|it| it.get(index..))
                    .unwrap_or_default();
                let flag = words
                    .chunk_by(|flag, _| takes_separate_value(flag))
                    .next()
                    .unwrap_or_default();
                diagnostic
                    .places
                    .push((format!("step {}", step + 1), words::join_shell(flag)));
            }
            all.push(diagnostic);
        }
        all.sort_by_key(|it| it.level);
        all
    }

    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let (trace, report) = (&self.evaluation.trace, &self.evaluation.report);
        let diagnostics = self.diagnostics();
        write_diagnostics(out, &diagnostics)?;
        writeln!(out)?;
        write_steps(out, &self.evaluation.scenario)?;
        write_table(out, &report.table)?;
        writeln!(out)?;
        if !self.runs.is_empty() {
            gpu_table::write(out, &gpu_table::lines(&self.runs, 0))?;
            writeln!(out)?;
        }
        let failure = trace.failure.as_ref().and_then(|it| {
            let what = match it.kind {
                FailureKind::Unsupported => return None,
                FailureKind::Refused => "the driver refuses",
                _ => "the build fails at",
            };
            Some(format!(
                "{what} step {}: {}",
                it.step + 1,
                it.reason().trim()
            ))
        });
        let refusals = report.table.iter().filter_map(|row| {
            Some(format!(
                "ocloc refuses the call for {}: {}",
                row.target.as_ref()?,
                row.refusal.as_ref()?
            ))
        });
        let mut stops = Vec::from_iter(failure.into_iter().chain(refusals));
        stops.dedup();
        stops
            .iter()
            .try_for_each(|it| labelled(out, 0, ERROR, "not built:", it))?;
        let errors = diagnostics
            .iter()
            .filter(|it| it.level == Level::Error)
            .count();
        let (style, summary) = match (errors, &self.not_judged) {
            (0, Some(why)) => (WARNING, why.to_string()),
            (0, None) if !stops.is_empty() => (
                BOLD,
                "no forwarding error: the flags themselves are the cause".to_owned(),
            ),
            _ => tally(errors, diagnostics.len() - errors),
        };
        let pointer = pointer_to_explain(diagnostics.first());
        write!(out, "{style}{summary}{style:#}\n{pointer}")?;
        match self.evaluation.build.as_ref().and_then(|it| it.not_built()) {
            Some(reason) => writeln!(out, "the linked program is not judged: {reason}"),
            None => Ok(()),
        }
    }
}

pub(crate) fn write_steps(out: &mut impl Write, scenario: &Scenario) -> io::Result<()> {
    for step in &scenario.steps {
        let mut column = 1;
        write!(out, "{DIM}${DIM:#}")?;
        // A flag stays on one line with its value.
        for flag in step.chunk_by(|flag, _| takes_separate_value(flag)) {
            let word = words::join_shell(flag);
            let width = word.chars().count() + 1;
            if column > 3 && column + width + 2 > COLUMNS {
                write!(out, " \\\n   ")?;
                column = 3;
            }
            write!(out, " {word}")?;
            column += width;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn write_table(out: &mut impl Write, table: &[Row]) -> io::Result<()> {
    if table.is_empty() {
        return Ok(());
    }
    let has_several_links = table.iter().any(|row| row.step != table[0].step);
    let target = |row: &Row| {
        let name = row.target.as_deref().unwrap_or("(not requested)");
        match has_several_links {
            true => format!("{name} (step {})", row.step + 1),
            false => name.to_owned(),
        }
    };
    let left: Vec<_> = table.iter().map(|row| (target(row), builds(row))).collect();
    let width = |text: &String| text.chars().count();
    let targets = left.iter().map(|(name, _)| width(name)).fold(6, usize::max);
    let devices = left
        .iter()
        .flat_map(|(_, lines)| lines)
        .map(width)
        .fold(6, usize::max);
    writeln!(
        out,
        "\n{DIM}{:targets$}  {:devices$}  {:7}  option{DIM:#}",
        "target", "builds", "arrives"
    )?;

    let option_column = targets + devices + 13;
    for (row, (name, built)) in table.iter().zip(&left) {
        let style = if row.wrong_device || row.refusal.is_some() {
            ERROR
        } else {
            PLAIN
        };
        for line in 0..built.len().max(row.options.len()) {
            let name = if line == 0 { name } else { "" };
            let device = built.get(line).map_or("", String::as_str);
            write!(out, "{BOLD}{name:targets$}{BOLD:#}  ")?;
            let Some(Cell {
                option,
                arrival,
                implied,
            }) = row.options.get(line)
            else {
                writeln!(out, "{style}{device}{style:#}")?;
                continue;
            };
            let (word, mark) = match arrival {
                Arrival::Whole => ("yes", GOOD),
                Arrival::Duplicated => ("again", WARNING),
                Arrival::Lost => ("LOST", ERROR),
                Arrival::Leaked => ("LEAKED", ERROR),
                Arrival::Split => ("SPLIT", ERROR),
            };
            write!(
                out,
                "{style}{device:devices$}{style:#}  {mark}{word:7}{mark:#}  "
            )?;
            let text = format!("{option}{}", if *implied { " (implied)" } else { "" });
            write_folded(out, [option_column, option_column + 2], &text, None)?;
        }
    }
    Ok(())
}

/// The lines of a row's second column.
fn builds(row: &Row) -> Vec<String> {
    const SHOWN: usize = 6;
    let mut lines: Vec<_> = row
        .built
        .iter()
        .take(SHOWN)
        .map(ToString::to_string)
        .collect();
    match &row.asked[..] {
        _ if row.refusal.is_some() => lines.push("refused".to_owned()),
        _ if lines.is_empty() => lines.push("nothing".to_owned()),
        [asked] if row.wrong_device && row.built.len() == 1 && row.built[0] != *asked => {
            lines[0] = format!("{}, not {asked}", lines[0]);
        }
        _ if row.built.len() > SHOWN => {
            lines[SHOWN - 1] = format!("{} more", row.built.len() - (SHOWN - 1));
        }
        _ => {}
    }
    lines
}
