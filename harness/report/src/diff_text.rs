//! The verdict of `fwdcheck diff`, for a terminal.

use std::io::{self, Write};

use fwdcheck_core::{NotJudged, Scenario};
use fwdcheck_rules::{Change, ChangeKind, Comparison, Verdict};

use crate::check_text::write_steps;
use crate::terminal::{ERROR, GOOD, WARNING, write_folded};

/// Writes the steps, the verdict and each change, with ANSI colours.
pub fn write_diff(
    out: &mut impl Write,
    scenario: &Scenario,
    comparison: &Result<Comparison, NotJudged>,
) -> io::Result<()> {
    write_steps(out, scenario)?;
    match comparison {
        Ok(it) => write_verdict(out, it.verdict, &it.changes),
        Err(why) => writeln!(out, "{why}"),
    }
}

pub(crate) fn write_verdict(
    out: &mut impl Write,
    verdict: Verdict,
    changes: &[Change],
) -> io::Result<()> {
    let (style, meaning) = match verdict {
        Verdict::Same => (GOOD, "every device gets what it got before"),
        Verdict::Changed => (
            WARNING,
            "it builds before and after the change, with other devices or options",
        ),
        Verdict::Fails => (ERROR, "it builds only before the change"),
        Verdict::OldFails => (WARNING, "it builds only after the change"),
        Verdict::BothFail => (ERROR, "it builds neither before nor after the change"),
        Verdict::Unresolved => (WARNING, "the input does not tell"),
    };
    writeln!(out, "{style}{verdict}:{style:#} {meaning}")?;
    for change in changes {
        let (style, sign) = match change.kind {
            ChangeKind::NewFails | ChangeKind::OldFails | ChangeKind::GpuFails => (ERROR, '✗'),
            ChangeKind::DeviceLost | ChangeKind::GpuCompiles | ChangeKind::OptionLost => {
                (ERROR, '-')
            }
            ChangeKind::DeviceGained | ChangeKind::OptionGained => (WARNING, '+'),
            _ => (WARNING, '~'),
        };
        write!(out, "  {style}{sign}{style:#} ")?;
        write_folded(out, [4, 4], &change.message, None)?;
    }
    Ok(())
}
