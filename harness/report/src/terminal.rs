//! Styles and folded lines, as all reports on a terminal have them.

use std::io::{self, Write};
use std::ops::Range;

use anstyle::{AnsiColor, Style};

use crate::text::{counted, printable};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub const ERROR: Style = AnsiColor::Red.on_default().bold();

pub const COLUMNS: usize = 100;

/// Writes `text` from column `start` on, folded at spaces, with the bytes in `focus` in bold.
pub fn write_folded(
    out: &mut impl Write,
    [start, indent]: [usize; 2],
    text: &str,
    focus: Option<Range<usize>>,
) -> io::Result<()> {
    let (mut column, mut offset, mut ticks) = (start, 0, 0);
    for word in text.split(' ') {
        let width = word.chars().count();
        // Code in backticks starts a line rather than break, if a line can hold it.
        let opens_code = word.matches('`').count() == 1 && ticks % 2 == 0;
        let mut rest = text[offset + word.len()..].chars().take(COLUMNS);
        let whole = match opens_code.then(|| rest.position(|it| it == '`')) {
            Some(Some(code)) if indent + width + code < COLUMNS => width + code + 1,
            _ => width,
        };
        ticks += word.matches('`').count();
        if offset > 0 && column + 1 + whole > COLUMNS {
            write!(out, "\n{:indent$}", "")?;
            column = indent;
        } else if offset > 0 {
            write!(out, " ")?;
            column += 1;
        }
        let in_focus = focus.as_ref().is_some_and(|it| it.contains(&offset));
        let style = if in_focus { BOLD } else { PLAIN };
        write!(out, "{style}{word}{style:#}")?;
        column += width;
        offset += word.len() + 1;
    }
    writeln!(out)
}

pub fn labelled(
    out: &mut impl Write,
    indent: usize,
    style: Style,
    label: &str,
    text: &str,
) -> io::Result<()> {
    let label = printable(label);
    write!(out, "{:indent$}{style}{label}{style:#} ", "")?;
    let start = indent + label.chars().count() + 1;
    let is_aligned = start < 14 && indent > 0;
    let hanging = if is_aligned { start } else { indent + 4 };
    write_folded(out, [start, hanging], &printable(text), None)
}

pub fn write_indented(out: &mut impl Write, indent: &str, text: &str) -> io::Result<()> {
    (text.lines()).try_for_each(|line| writeln!(out, "{indent}{line}"))
}

/// The `= label: text` lines under a diagnostic or a fix.
pub fn write_remarks(out: &mut impl Write, remarks: &[(&str, &str)]) -> io::Result<()> {
    for (label, text) in remarks {
        labelled(out, 2, DIM, &format!("= {label}:"), text)?;
    }
    Ok(())
}

/// The width of a column with these cells, under a heading of six letters.
pub fn column_width(cells: impl Iterator<Item = impl AsRef<str>>) -> usize {
    cells.fold(6, |most, it| most.max(it.as_ref().chars().count()))
}

/// The last line of a report with findings.
pub fn tally(errors: usize, warnings: usize) -> (Style, String) {
    match (errors, counted(warnings, "warning")) {
        (0, _) if warnings == 0 => (GOOD, "no findings".to_owned()),
        (0, warnings) => (WARNING, format!("no errors, {warnings}")),
        (_, warnings) => (ERROR, format!("{}, {warnings}", counted(errors, "error"))),
    }
}
