//! The difference between two snapshots, argument by argument.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use fwdcheck_runner::{Entry, Snapshot};
use similar::{Algorithm, DiffTag, capture_diff_slices};

const REMOVED: (char, Style) = ('-', AnsiColor::Red.on_default());
const ADDED: (char, Style) = ('+', AnsiColor::Green.on_default());
const KEPT: (char, Style) = (' ', Style::new());

/// How many unchanged arguments are shown on either side of a change.
const CONTEXT: usize = 3;

/// The entries that differ, in order: with both sides where a job has a counterpart of the same
/// tool, and with one where it was removed or added.
pub fn changed_entries<'a>(
    expected: &'a Snapshot,
    actual: &'a Snapshot,
) -> Vec<(Option<Entry<'a>>, Option<Entry<'a>>)> {
    let (old, new): (Vec<_>, Vec<_>) = (expected.entries().collect(), actual.entries().collect());
    let mut pairs = Vec::new();
    for change in capture_diff_slices(Algorithm::Myers, &old, &new) {
        if change.tag() == DiffTag::Equal {
            continue;
        }
        let (old, new) = (&old[change.old_range()], &new[change.new_range()]);
        let heads = |entries: &[Entry<'a>]| entries.iter().map(|it| it.head).collect::<Vec<_>>();
        for run in capture_diff_slices(Algorithm::Myers, &heads(old), &heads(new)) {
            let old = old[run.old_range()].iter().copied().map(Some);
            let new = new[run.new_range()].iter().copied().map(Some);
            match run.tag() {
                DiffTag::Equal => pairs.extend(old.zip(new)),
                _ => pairs.extend(old.map(|it| (it, None)).chain(new.map(|it| (None, it)))),
            }
        }
    }
    pairs
}

/// Writes each job that differs: `-` marks what the snapshot has, `+` what the toolchain gives.
pub fn write_snapshot_diff(
    out: &mut impl Write,
    expected: &Snapshot,
    actual: &Snapshot,
) -> io::Result<()> {
    for pair in changed_entries(expected, actual) {
        match pair {
            (Some(old), Some(new)) => write_argument_diff(out, old, new)?,
            (Some(old), None) => write_line(out, REMOVED, old)?,
            (None, Some(new)) => write_line(out, ADDED, new)?,
            (None, None) => {}
        }
    }
    Ok(())
}

fn write_argument_diff(out: &mut impl Write, old: Entry<'_>, new: Entry<'_>) -> io::Result<()> {
    let indented = |args| Entry { head: " ", args };
    write_line(out, KEPT, old.head)?;
    for run in capture_diff_slices(Algorithm::Myers, old.args, new.args) {
        let (removed, added) = (&old.args[run.old_range()], &new.args[run.new_range()]);
        if run.tag() != DiffTag::Equal {
            for (side, args) in [(REMOVED, removed), (ADDED, added)] {
                if !args.is_empty() {
                    write_line(out, side, indented(args))?;
                }
            }
        } else if removed.len() <= 3 * CONTEXT {
            write_line(out, KEPT, indented(removed))?;
        } else {
            let (head, args) = ("...", &removed[removed.len() - CONTEXT..]);
            let ends = format!("{} {}", indented(&removed[..CONTEXT]), Entry { head, args });
            write_line(out, KEPT, ends)?;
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
