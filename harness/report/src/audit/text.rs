//! An audit on the terminal.

use std::collections::HashSet;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use fwdcheck_advice::Advice;
use fwdcheck_audit::{Audit, Basis, Diagnosed, Diagnosis, Verdict};

use super::groups::{self, Patch};
use crate::Detail;
use crate::check_text::write_folded;
use crate::text::{counted, printable};

const BOLD: Style = Style::new().bold();
const FAINT: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default().bold();
const YELLOW: Style = AnsiColor::Yellow.on_default().bold();

/// [`write_diagnosis`] of the verdicts alone, with each rewrite in full.
pub fn write_audit(out: &mut impl Write, audit: &Audit) -> io::Result<()> {
    write_diagnosis(out, &audit.into(), Detail::All)
}

pub fn write_diagnosis(
    out: &mut impl Write,
    diagnosis: &Diagnosis,
    detail: Detail,
) -> io::Result<()> {
    let shown = if detail == Detail::All { usize::MAX } else { 3 };
    writeln!(out, "{FAINT}# {}{FAINT:#}", diagnosis.subject)?;
    for note in &diagnosis.notes {
        labelled(out, 0, Style::new(), "note:", note)?;
    }
    let (today, advice) = (groups::today(diagnosis), groups::advice(diagnosis));
    if !today.is_empty() || !advice.is_empty() {
        writeln!(out, "\n{BOLD}Today{BOLD:#}")?;
    }
    for (sentence, targets) in &today {
        let who = if targets.len() > shown {
            counted(targets.len(), "target")
        } else {
            groups::ids(targets, shown)
        };
        labelled(out, 2, FAINT, "-", &format!("{who}: {sentence}"))?;
    }
    for (placed, targets) in advice {
        writeln!(out)?;
        write_headline(out, &placed.advice)?;
        let place = placed.source.as_ref().unwrap_or(&placed.place);
        labelled(
            out,
            2,
            FAINT,
            "in ",
            &format!("{}, at {place}", groups::ids(&targets, shown)),
        )?;
        write_fix(out, &placed.advice)?;
    }
    let mut verdicts = groups::verdicts(diagnosis);
    // Why they fail on both sides has just been said.
    let is_told = |it: &&Diagnosed| {
        it.today.builds == Some(false)
            && (it.target.judgement.verdict == Verdict::BothFail
                || it.target.judgement.steps.is_empty())
    };
    verdicts.retain(|targets| detail == Detail::All || !targets.iter().all(is_told));
    if !verdicts.is_empty() {
        writeln!(out, "\n{BOLD}On the new side{BOLD:#}")?;
    }
    for (index, targets) in verdicts.iter().enumerate() {
        if index > 0 {
            writeln!(out)?;
        }
        write_verdict(out, targets, shown)?;
        if detail == Detail::All {
            write_rewrites(out, targets)?;
        }
    }
    if let Some(patch) = groups::patch(diagnosis) {
        write_patch(out, &patch, shown)?;
    }
    let same = diagnosis
        .targets
        .iter()
        .filter(|it| it.target.verdict == Verdict::Same);
    if let same @ [_, ..] = &Vec::from_iter(same.filter(|_| detail == Detail::All))[..] {
        writeln!(out)?;
        labelled(out, 0, BOLD, "same      ", &groups::ids(same, shown))?;
    }
    writeln!(out, "\n{}", groups::counts(diagnosis))
}

fn labelled(
    out: &mut impl Write,
    indent: usize,
    style: Style,
    label: &str,
    text: &str,
) -> io::Result<()> {
    let label = printable(label);
    write!(out, "{:indent$}{style}{label}{style:#} ", "")?;
    let start = indent + label.chars().count() + 1;
    write_folded(
        out,
        [start, if start < 12 { start } else { indent + 2 }],
        &printable(text),
        None,
    )
}

/// One piece of advice with its fix.
pub fn write_advice(out: &mut impl Write, advice: &Advice) -> io::Result<()> {
    write_headline(out, advice)?;
    write_fix(out, advice)
}

fn write_headline(out: &mut impl Write, advice: &Advice) -> io::Result<()> {
    let style = if advice.is_error() { RED } else { YELLOW };
    labelled(
        out,
        0,
        style,
        &format!("{}[{}]:", advice.severity, advice.topic),
        &advice.message,
    )
}

fn write_fix(out: &mut impl Write, advice: &Advice) -> io::Result<()> {
    advice
        .fix
        .iter()
        .try_for_each(|fix| labelled(out, 2, FAINT, "fix", fix))
}

fn write_verdict(out: &mut impl Write, targets: &[&Diagnosed], shown: usize) -> io::Result<()> {
    let (target, ids) = (&targets[0].target, groups::ids(targets, shown));
    let (style, label, summary) = match target.verdict {
        Verdict::Same => (RED, "same, but", "a rule is broken on the new side"),
        Verdict::Fails | Verdict::Changed => (RED, target.verdict.name(), &*target.summary),
        verdict => (YELLOW, verdict.name(), &*target.summary),
    };
    labelled(
        out,
        0,
        style,
        &format!("{label:<10}"),
        &format!("{ids}: {summary}"),
    )?;
    let (changes, limit) = (&target.judgement.changes, shown.saturating_add(2));
    let others = changes.iter().filter(|it| !summary.contains(&it.message));
    for change in others.clone().take(limit) {
        labelled(out, 2, FAINT, "-", &change.message)?;
    }
    if let more @ 1.. = others.count().saturating_sub(limit) {
        writeln!(out, "  - and {more} more, which --details lists")?;
    }
    for doubt in target.unresolved.iter().take(shown) {
        let said = if doubt.message == summary {
            ""
        } else {
            &doubt.message
        };
        labelled(
            out,
            2,
            FAINT,
            &format!("{} ", doubt.place),
            format!("unresolved: {said}").trim_end_matches(": "),
        )?;
    }
    // Several sets of compile flags can take a flag from one variable.
    let mut seen = HashSet::new();
    let flags = target
        .flags
        .iter()
        .filter(|it| seen.insert((it.stage, &it.text)));
    for flag in flags.take(shown) {
        labelled(
            out,
            2,
            FAINT,
            &format!("{} ", flag.place),
            &format!("{}: {}", flag.stage, flag.text),
        )?;
    }
    for note in &target.notes {
        labelled(out, 2, FAINT, "note:", note)?;
    }
    for finding in groups::broken_rules(targets[0]).take(shown) {
        labelled(
            out,
            2,
            RED,
            &format!("{}[{}]:", finding.severity, finding.rule),
            &finding.message,
        )?;
    }
    let reason = target.judgement.no_rewrite.iter();
    reason
        .into_iter()
        .try_for_each(|it| labelled(out, 2, FAINT, "no whole fix:", it))
}

fn write_rewrites(out: &mut impl Write, targets: &[&Diagnosed]) -> io::Result<()> {
    let mut seen = HashSet::new();
    for target in targets {
        let Some(rewrite) = groups::rewrite_of(target).filter(|it| seen.insert(&it.steps)) else {
            continue;
        };
        let caveats: Vec<_> = rewrite.caveats.iter().map(String::as_str).collect();
        let start = format!("of {}", target.target.id);
        labelled(
            out,
            2,
            BOLD,
            "Rewrite",
            &groups::headline(&start, &caveats, target.basis.unwrap_or(Basis::Model)),
        )?;
        for (language, text) in [("shell", &rewrite.shell), ("CMake", &rewrite.cmake)] {
            writeln!(out, "    {FAINT}# {language}{FAINT:#}")?;
            text.lines()
                .try_for_each(|line| writeln!(out, "    {}", printable(line)))?;
        }
    }
    Ok(())
}

fn write_patch(out: &mut impl Write, patch: &Patch<'_>, shown: usize) -> io::Result<()> {
    writeln!(out)?;
    write_folded(
        out,
        [0, 0],
        &printable(&patch.headline),
        Some(0..patch.headline.len()),
    )?;
    labelled(out, 2, FAINT, "how:", &patch.advice.join("; "))?;
    for edits in &patch.edits {
        labelled(out, 2, BOLD, "In", &groups::edited(edits, shown))?;
        for (verb, what) in groups::actions(edits) {
            writeln!(out, "    {FAINT}{verb:<6}{FAINT:#} {}", printable(&what))?;
        }
        for line in edits
            .iter()
            .take(shown)
            .flat_map(|it| &it.cmake)
            .flat_map(|it| it.lines())
        {
            writeln!(out, "    {}", printable(line))?;
        }
        if edits.len() > shown && !edits[0].cmake.is_empty() {
            writeln!(
                out,
                "    {FAINT}# and likewise for the others, which --details lists{FAINT:#}"
            )?;
        }
    }
    Ok(())
}
