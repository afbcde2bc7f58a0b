//! The verdict of `fwdcheck diff`, for a terminal.

use std::io::{self, Write};

use fwdcheck_rules::{ChangeKind, Comparison, Verdict};
use fwdcheck_trace::Scenario;

use crate::check_text::{ERROR, GOOD, WARNING, write_folded, write_steps};

/// Writes the steps, the verdict and each change, with ANSI colours.
pub fn write_diff(
    out: &mut impl Write,
    scenario: &Scenario,
    comparison: &Comparison,
) -> io::Result<()> {
    write_steps(out, scenario)?;
    let (style, meaning) = match comparison.verdict {
        Verdict::Same => (GOOD, "every device gets what it got before"),
        Verdict::Changed => (WARNING, "both build, with other devices or options"),
        Verdict::Fails => (ERROR, "only the old one builds"),
        Verdict::OldFails => (WARNING, "only the new one builds"),
        Verdict::BothFail => (ERROR, "neither builds"),
    };
    writeln!(out, "{style}{}:{style:#} {meaning}", comparison.verdict)?;
    for change in &comparison.changes {
        let (style, sign) = match change.kind {
            ChangeKind::NewFails | ChangeKind::OldFails => (ERROR, '✗'),
            ChangeKind::DeviceLost | ChangeKind::OptionLost => (ERROR, '-'),
            ChangeKind::DeviceGained | ChangeKind::OptionGained => (WARNING, '+'),
            _ => (WARNING, '~'),
        };
        write!(out, "  {style}{sign}{style:#} ")?;
        write_folded(out, [4, 4], &change.message, None)?;
    }
    Ok(())
}
