//! A finding on a terminal.

use std::io::{self, Write};

use fwdcheck_rules::Finding;

use crate::terminal::{DIM, ERROR, WARNING, labelled};

pub fn write_headline(out: &mut impl Write, finding: &Finding) -> io::Result<()> {
    let style = if finding.is_error() { ERROR } else { WARNING };
    labelled(
        out,
        0,
        style,
        &format!("{}[{}]:", finding.severity, finding.rule),
        &finding.message,
    )
}

pub fn write_fix(out: &mut impl Write, finding: &Finding) -> io::Result<()> {
    finding
        .fix
        .iter()
        .try_for_each(|fix| labelled(out, 2, DIM, "fix", fix))
}
