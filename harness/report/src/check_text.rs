//! The findings of `fwdcheck check`, for a terminal.

use std::collections::HashSet;
use std::io::{self, Write};
use std::ops::Range;

use fwdcheck_core::flags::takes_separate_value;
use fwdcheck_core::{FailureKind, NotJudged, Quirk, Scenario, words};
use fwdcheck_rules::runs::Run;
use fwdcheck_rules::{Arrival, Cell, Finding, Row, Severity};
use fwdcheck_toolchain::Evaluation;

use crate::finding::{write_fix, write_headline};
use crate::gpu_table;
use crate::terminal::{BOLD, COLUMNS, DIM, ERROR, GOOD, PLAIN, WARNING, tally, write_folded};

/// The width of a hop's label.
const LABEL: usize = 17;

/// One scenario, judged.
#[derive(Clone, Copy)]
pub struct Checked<'a> {
    pub evaluation: &'a Evaluation,
    /// The quirks behind each finding, as far as they are known.
    pub causes: &'a [Vec<Quirk>],
    /// On the flags themselves.
    pub advice: &'a [Finding],
    pub runs: &'a [Run],
    pub not_judged: Option<&'a NotJudged>,
}

impl Checked<'_> {
    pub fn write(self, out: &mut impl Write) -> io::Result<()> {
        write_steps(out, &self.evaluation.scenario)?;
        write_table(out, &self.evaluation.report.table)?;
        if !self.runs.is_empty() {
            writeln!(out)?;
            gpu_table::write(out, &gpu_table::lines(self.runs, 0))?;
        }
        write_findings(out, self)?;
        for advice in self.advice {
            write_headline(out, advice)?;
            write_fix(out, advice)?;
            writeln!(out)?;
        }
        write_summary(out, self)
    }
}

fn write_findings(out: &mut impl Write, checked: Checked<'_>) -> io::Result<()> {
    let (mut explained, mut described) = (HashSet::new(), HashSet::new());
    for (index, finding) in checked.evaluation.report.findings.iter().enumerate() {
        let causes = checked.causes.get(index).map_or(&[][..], Vec::as_slice);
        // Warnings of one kind take the same way, so the first stands for all.
        let is_news = finding.is_error() || explained.insert((finding.rule, finding.hop, causes));
        if is_news {
            writeln!(out)?;
        }
        write_headline(out, finding)?;
        if is_news {
            write_way(out, finding)?;
            for quirk in causes {
                let text = match described.insert(quirk) {
                    true => format!("{quirk}: {}", quirk.summary()),
                    false => quirk.to_string(),
                };
                write_labelled(out, "quirk", false, &text, Some(0..quirk.name().len()))?;
            }
        }
        finding
            .fix
            .iter()
            .try_for_each(|fix| write_labelled(out, "fix", false, fix, None))?;
    }
    writeln!(out)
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

fn write_way(out: &mut impl Write, finding: &Finding) -> io::Result<()> {
    finding
        .way
        .iter()
        .try_for_each(|it| write_labelled(out, &it.label, it.first_bad, &it.text, it.focus.clone()))
}

fn write_labelled(
    out: &mut impl Write,
    label: &str,
    first_bad: bool,
    text: &str,
    focus: Option<Range<usize>>,
) -> io::Result<()> {
    let (mark, style) = if first_bad {
        ('✗', ERROR)
    } else {
        (' ', DIM)
    };
    write!(out, "  {style}{mark} {label:LABEL$}{style:#} ")?;
    write_folded(out, [LABEL + 5; 2], text, focus)
}

/// Why the build stops where no finding says so, and then the count of findings.
fn write_summary(out: &mut impl Write, checked: Checked<'_>) -> io::Result<()> {
    let Checked {
        evaluation: Evaluation { trace, report, .. },
        not_judged,
        advice,
        ..
    } = checked;
    let count = |severity| {
        report
            .findings
            .iter()
            .filter(|it| it.severity == severity)
            .count()
    };
    let (errors, warnings) = (count(Severity::Error), count(Severity::Warning));
    let mut notes = Vec::new();
    if let Some(failure) = trace
        .failure
        .as_ref()
        .filter(|it| it.kind != FailureKind::Unsupported)
    {
        let what = match failure.kind {
            FailureKind::Refused => "the driver refuses",
            _ => "the build fails at",
        };
        notes.push(format!(
            "{what} step {}: {}",
            failure.step + 1,
            failure.reason().trim()
        ));
    }
    for row in &report.table {
        if let (Some(refusal), Some(target)) = (&row.refusal, &row.target) {
            notes.push(format!("ocloc refuses the call for {target}: {refusal}"));
        }
    }
    notes.dedup();
    for note in &notes {
        write!(out, "{ERROR}not built:{ERROR:#} ")?;
        write_folded(out, [11, 2], note, None)?;
    }
    let (style, summary) = match (errors, warnings) {
        (0, _) if let Some(why) = not_judged => (WARNING, why.to_string()),
        (0, 0) if !notes.is_empty() || !advice.is_empty() => (
            BOLD,
            "no forwarding error: the flags themselves are the cause".to_owned(),
        ),
        (0, 0) => (
            GOOD,
            "every option reaches its device, whole and once".to_owned(),
        ),
        _ => tally(errors, warnings),
    };
    writeln!(out, "{style}{summary}{style:#}")
}
