//! The findings of `fwdcheck check`, for a terminal.

use std::collections::HashSet;
use std::io::{self, Write};

use fwdcheck_core::flags::takes_separate_value;
use fwdcheck_core::{FailureKind, NotJudged, Quirk, Scenario, words};
use fwdcheck_rules::runs::Run;
use fwdcheck_rules::{Arrival, Finding, FlagPlace, Row};
use fwdcheck_toolchain::Evaluation;

use crate::diagnostic::{Diagnostic, Level, pointer_to_explain, write_diagnostics};
use crate::terminal::{
    BOLD, COLUMNS, DIM, ERROR, GOOD, PLAIN, WARNING, column_width, labelled, tally, write_folded,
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
        let error = diagnostics.first().filter(|it| it.level == Level::Error);
        match (error, &self.not_judged) {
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
        let known = self.causes.iter().map(Vec::as_slice);
        let causes = known.chain(std::iter::repeat(&[][..]));
        for (finding, causes) in advice.chain(report.findings.iter().zip(causes)) {
            let mut diagnostic = Diagnostic::from(finding).due_to(causes);
            // Warnings of one kind take the same way, so the first stands for all.
            if !finding.is_error() && !explained.insert((finding.rule, finding.hop, causes)) {
                diagnostic.way = &[];
            }
            if let Some(FlagPlace { step, index }) =
                finding.flag.filter(|_| diagnostic.way.is_empty())
            {
                let words = scenario.steps.get(step).and_then(|it| it.get(index..));
                let flag = flags(words.unwrap_or_default()).next().unwrap_or_default();
                diagnostic.places.push((format!("step {}", step + 1), flag));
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
            let (step, reason) = (it.step + 1, it.reason());
            Some(format!("{what} step {step}: {}", reason.trim()))
        });
        let refusals = report.table.iter().filter_map(|row| {
            let (target, why) = (row.target.as_ref()?, row.refusal.as_ref()?);
            Some(format!("ocloc refuses the call for {target}: {why}"))
        });
        let mut stops = Vec::from_iter(failure.into_iter().chain(refusals));
        stops.dedup();
        stops
            .iter()
            .try_for_each(|it| labelled(out, 0, ERROR, "not built:", it))?;
        let errors = diagnostics.partition_point(|it| it.level == Level::Error);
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

/// Each flag with its value, quoted for a shell.
fn flags(args: &[String]) -> impl Iterator<Item = String> {
    args.chunk_by(|flag, _| takes_separate_value(flag))
        .map(words::join_shell)
}

pub(crate) fn write_steps(out: &mut impl Write, scenario: &Scenario) -> io::Result<()> {
    for step in &scenario.steps {
        let mut column = 1;
        write!(out, "{DIM}${DIM:#}")?;
        // A flag stays on one line with its value.
        for word in flags(step) {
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
    let targets = column_width(left.iter().map(|(name, _)| name));
    let devices = column_width(left.iter().flat_map(|(_, lines)| lines));
    let heading = format!("{:targets$}  {:devices$}", "target", "builds");
    writeln!(out, "\n{DIM}{heading}  arrives  option{DIM:#}")?;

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
            let Some(cell) = row.options.get(line) else {
                writeln!(out, "{style}{device}{style:#}")?;
                continue;
            };
            let (word, mark) = match cell.arrival {
                Arrival::Whole => ("yes", GOOD),
                Arrival::Duplicated => ("again", WARNING),
                Arrival::Lost => ("LOST", ERROR),
                Arrival::Leaked => ("LEAKED", ERROR),
                Arrival::Split => ("SPLIT", ERROR),
            };
            write!(out, "{style}{device:devices$}{style:#}  ")?;
            write!(out, "{mark}{word:7}{mark:#}  ")?;
            let implied = if cell.implied { " (implied)" } else { "" };
            let text = format!("{}{implied}", cell.option);
            write_folded(out, [option_column, option_column + 2], &text, None)?;
        }
    }
    Ok(())
}

/// The lines of a row's second column.
fn builds(row: &Row) -> Vec<String> {
    const SHOWN: usize = 6;
    let mut lines = Vec::from_iter(row.built.iter().take(SHOWN).map(ToString::to_string));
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
