//! Advice on a terminal.

use std::io::{self, Write};

use fwdcheck_toolchain::advice::Advice;

use crate::terminal::{DIM, ERROR, WARNING, labelled};

/// One piece of advice with its fix.
pub fn write_advice(out: &mut impl Write, advice: &Advice) -> io::Result<()> {
    write_headline(out, advice)?;
    write_fix(out, advice)
}

pub fn write_headline(out: &mut impl Write, advice: &Advice) -> io::Result<()> {
    let style = if advice.is_error() { ERROR } else { WARNING };
    labelled(
        out,
        0,
        style,
        &format!("{}[{}]:", advice.severity, advice.topic),
        &advice.message,
    )
}

pub fn write_fix(out: &mut impl Write, advice: &Advice) -> io::Result<()> {
    advice
        .fix
        .iter()
        .try_for_each(|fix| labelled(out, 2, DIM, "fix", fix))
}
