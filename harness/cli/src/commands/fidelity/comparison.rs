//! How far a model equals the real tool, as text and as JSON.

use std::io::{self, Write};

use fwdcheck_fuzz::Gaps;
use fwdcheck_fuzz::fidelity::{Disagreement, Score, Sweep};
use serde_json::json;

use crate::output::{self, Outcome};

pub struct Comparison {
    pub real: String,
    pub model: String,
    /// What a shell line starts with.
    pub program: String,
    /// Whether the score's two figures can differ.
    pub has_two_views: bool,
    pub score: Score,
    pub disagreements: Vec<Disagreement>,
    pub sweep: Option<Sweep>,
    pub gaps: Gaps,
}

pub fn percent(part: usize, whole: usize) -> f64 {
    100.0 * part as f64 / whole as f64
}

pub fn write_text(out: &mut impl Write, comparison: &Comparison) -> io::Result<()> {
    let (score, compared) = (&comparison.score, comparison.score.compared);
    writeln!(out, "# {} against {}", comparison.model, comparison.real)?;
    write_disagreements(out, &comparison.disagreements, &comparison.program)?;
    writeln!(out)?;
    if let Some(sweep) = &comparison.sweep {
        for flag in &sweep.missing {
            writeln!(out, "not in the table of flags: {flag}")?;
        }
        let (flags, lines, missing) = (sweep.flags, sweep.scenarios.len(), sweep.missing.len());
        writeln!(
            out,
            "{flags} flags tried; {lines} lines change the forwarding, and the table lacks {missing} of their flags"
        )?;
    }
    let figures = match comparison.has_two_views {
        true => &[
            (score.equal, "the whole forwarding view"),
            (
                score.equal_arguments,
                "packager, wrapper and backend arguments",
            ),
        ][..],
        false => &[(score.equal, "devices built and their options")],
    };
    for &(equal, view) in figures {
        // Rounded down, so that 100% means all.
        let share = (percent(equal, compared) * 10.0).floor() / 10.0;
        writeln!(out, "{equal} of {compared} equal ({share:.1}%) in {view}")?;
    }
    if score.unsupported > 0 {
        writeln!(
            out,
            "{} left out, which the installation or the simulation does not support",
            score.unsupported
        )?;
    }
    Ok(())
}

/// Each as a shell line that starts with `program`, and a diff by argument.
pub fn write_disagreements(
    out: &mut impl Write,
    disagreements: &[Disagreement],
    program: &str,
) -> io::Result<()> {
    if !disagreements.is_empty() {
        writeln!(out, "# [-only the real tool-] {{+only the simulated one+}}")?;
    }
    for found in disagreements {
        let (id, count) = (&found.scenario.id, found.count);
        writeln!(out, "\n{id} ({count} of this kind)")?;
        writeln!(out, "  $ {}", found.scenario.shell_line(program))?;
        for difference in &found.differences {
            writeln!(out, "  {difference}")?;
        }
    }
    Ok(())
}

pub fn write_json(out: &mut impl Write, comparison: &Comparison) -> io::Result<()> {
    for found in &comparison.disagreements {
        output::write_json_line(out, found)?;
    }
    let Comparison {
        real, model, score, ..
    } = comparison;
    let mut summary = json!({"real": real, "model": model, "score": score});
    if let Some(sweep) = &comparison.sweep {
        summary["sweep"] = json!({"flags": sweep.flags, "missing": sweep.missing});
    }
    output::write_json_line(out, &summary)
}

/// A good share of what was compared says nothing of the rest.
pub fn outcome(holds: bool, gaps: &Gaps) -> anyhow::Result<Outcome> {
    if holds {
        gaps.ensure_none()?;
    }
    Ok(Outcome::holds_if(holds))
}
