//! An audit on the terminal: one verdict for each target, worst first.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};
use std::sync::Arc;

use anstyle::{AnsiColor, Style};
use fwdcheck_audit::{Audit, Rewrite, Target, Verdict};
use fwdcheck_rules::Rule;

const BOLD: Style = Style::new().bold();
const FAINT: Style = Style::new().dimmed();
/// How many changes are listed for one target: `-device '*'` makes dozens that are alike.
const MAX_CHANGES: usize = 8;

fn style(verdict: Verdict) -> Style {
    let colour = match verdict {
        Verdict::Fails | Verdict::Changed => AnsiColor::Red,
        Verdict::BothFail | Verdict::OldFails | Verdict::Unresolved => AnsiColor::Yellow,
        Verdict::Same => AnsiColor::Green,
    };
    colour.on_default().bold()
}

pub fn write_audit(out: &mut impl Write, audit: &Audit) -> io::Result<()> {
    writeln!(out, "{FAINT}# {}{FAINT:#}", audit.subject)?;
    for note in &audit.notes {
        writeln!(out, "note: {note}")?;
    }
    let mut explained = HashMap::new();
    let mut follows_details = true;
    for target in audit.worst_first() {
        let mut details = Vec::new();
        let first = *explained
            .entry(Arc::as_ptr(&target.judgement))
            .or_insert(target);
        write_details(
            &mut details,
            target,
            (!std::ptr::eq(first, target)).then_some(first),
        )?;
        if follows_details || !details.is_empty() {
            writeln!(out)?;
        }
        follows_details = !details.is_empty();
        let style = style(target.verdict);
        writeln!(
            out,
            "{style}{:<10}{style:#} {BOLD}{}{BOLD:#}: {}",
            target.verdict, target.id, target.summary
        )?;
        out.write_all(&details)?;
    }
    write_counts(out, audit)
}

/// `explained_at` is an earlier target with the same flags, whose changes and rewrite are not repeated.
fn write_details(
    out: &mut impl Write,
    target: &Target,
    explained_at: Option<&Target>,
) -> io::Result<()> {
    let judgement = &target.judgement;
    if explained_at.is_none() && judgement.changes.len() > 1 {
        for change in judgement.changes.iter().take(MAX_CHANGES) {
            writeln!(out, "  - {}", change.message)?;
        }
        if let more @ 1.. = judgement.changes.len().saturating_sub(MAX_CHANGES) {
            writeln!(out, "  - and {more} more, which --format json lists")?;
        }
    }
    for doubt in &target.unresolved {
        writeln!(
            out,
            "  {FAINT}{}{FAINT:#}  unresolved: {}",
            doubt.place, doubt.message
        )?;
    }
    // Several sets of compile flags can take a flag from one variable.
    let mut shown = HashSet::new();
    for flag in target
        .flags
        .iter()
        .filter(|flag| shown.insert((&flag.place, flag.stage, &flag.text)))
    {
        writeln!(
            out,
            "  {FAINT}{}{FAINT:#}  {}: {}",
            flag.place, flag.stage, flag.text
        )?;
    }
    for note in &target.notes {
        writeln!(out, "  note: {note}")?;
    }
    // The changes already say what the errors would; where nothing changes, they are news.
    let findings = judgement.findings.iter().filter(|finding| {
        finding.rule == Rule::Ineffective
            || (finding.is_error() && judgement.verdict == Verdict::Same)
    });
    if let Some(first) = explained_at {
        if judgement.verdict != Verdict::Same || findings.count() > 0 {
            writeln!(out, "  see {}, which has the same flags", first.id)?;
        }
        return Ok(());
    }
    for finding in findings {
        writeln!(out, "  {finding}")?;
    }
    if let Some(rewrite) = &judgement.rewrite {
        write_rewrite(out, "Rewrite, verified to keep the old meaning", rewrite)?;
    }
    if let Some(reason) = &judgement.no_rewrite {
        writeln!(out, "  No rewrite: {reason}.")?;
    }
    if let Some(rewrite) = &judgement.partial_rewrite {
        write_rewrite(out, "This mends all but the JIT image", rewrite)?;
    }
    Ok(())
}

fn write_rewrite(out: &mut impl Write, heading: &str, rewrite: &Rewrite) -> io::Result<()> {
    writeln!(
        out,
        "  {BOLD}{heading}:{BOLD:#} {}.",
        rewrite.advice.join("; ")
    )?;
    for (language, text) in [("shell", &rewrite.shell), ("CMake", &rewrite.cmake)] {
        writeln!(out, "    {FAINT}# {language}{FAINT:#}")?;
        for line in text.lines() {
            writeln!(out, "    {line}")?;
        }
    }
    for caveat in &rewrite.caveats {
        writeln!(out, "  but: {caveat}")?;
    }
    Ok(())
}

fn write_counts(out: &mut impl Write, audit: &Audit) -> io::Result<()> {
    let counts = Verdict::ALL.into_iter().filter_map(|verdict| {
        let count = audit
            .targets
            .iter()
            .filter(|target| target.verdict == verdict)
            .count();
        (count > 0).then(|| format!("{count} {verdict}"))
    });
    let plural = if audit.targets.len() == 1 { "" } else { "s" };
    let unjudged = audit
        .targets
        .iter()
        .filter(|it| it.judgement.verdict == Verdict::Unresolved);
    let unjudged = match unjudged.count() {
        0 => String::new(),
        count => format!("; {count} not judged at all"),
    };
    writeln!(
        out,
        "\n{} target{plural}: {}{unjudged}",
        audit.targets.len(),
        counts.collect::<Vec<_>>().join(", ")
    )
}
