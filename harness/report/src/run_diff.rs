//! The difference between two snapshots, argument by argument.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use fwdcheck_core::diff;
use fwdcheck_runner::{Line, Snapshot};

const REMOVED: (char, Style) = ('-', AnsiColor::Red.on_default());
const ADDED: (char, Style) = ('+', AnsiColor::Green.on_default());
const KEPT: (char, Style) = (' ', Style::new());

/// How many unchanged arguments are shown on either side of a change.
const CONTEXT: usize = 3;

/// The lines that differ, in order: with both sides where a job has a counterpart of the same
/// tool, and with one where it was removed or added.
pub fn changed_lines(expected: &Snapshot, actual: &Snapshot) -> Vec<(Option<Line>, Option<Line>)> {
    // A step that is added does not change the lines of the later ones.
    let [old, new] = [expected, actual]
        .map(|it| Vec::from_iter(it.lines().into_iter().map(|it| Line { step: 0, ..it })));
    let slots = diff::align(&old, &new, |it| &it.head).into_iter();
    let pairs = slots.map(|(i, j)| (i.map(|it| old[it].clone()), j.map(|it| new[it].clone())));
    pairs.filter(|(old, new)| old != new).collect()
}

/// Writes each job that differs: `-` marks what the snapshot has, `+` what the toolchain gives.
pub fn write_snapshot_diff(
    out: &mut impl Write,
    expected: &Snapshot,
    actual: &Snapshot,
) -> io::Result<()> {
    for pair in changed_lines(expected, actual) {
        match pair {
            (Some(old), Some(new)) => write_argument_diff(out, old, new)?,
            (Some(old), None) => write_line(out, REMOVED, old)?,
            (None, Some(new)) => write_line(out, ADDED, new)?,
            (None, None) => {}
        }
    }
    Ok(())
}

fn write_argument_diff(out: &mut impl Write, old: Line, new: Line) -> io::Result<()> {
    let indented = |args| Line::text(" ", args);
    write_line(out, KEPT, &old.head)?;
    for run in diff::runs(&old.args, &new.args) {
        let (removed, added) = (&old.args[run.old.clone()], &new.args[run.new.clone()]);
        if !run.is_equal {
            for (side, args) in [(REMOVED, removed), (ADDED, added)] {
                if !args.is_empty() {
                    write_line(out, side, indented(args))?;
                }
            }
        } else if removed.len() <= 3 * CONTEXT {
            write_line(out, KEPT, indented(removed))?;
        } else {
            let start = indented(&removed[..CONTEXT]);
            let end = Line::text("...", &removed[removed.len() - CONTEXT..]);
            write_line(out, KEPT, format!("{start} {end}"))?;
        }
    }
    Ok(())
}

fn write_line(
    out: &mut impl Write,
    (mark, style): (char, Style),
    text: impl std::fmt::Display,
) -> io::Result<()> {
    writeln!(out, "    {style}{mark} {text}{style:#}")
}
