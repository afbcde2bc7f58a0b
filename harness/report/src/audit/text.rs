//! An audit on the terminal.

use std::collections::HashSet;
use std::io::{self, Write};

use anstyle::Style;
use fwdcheck_diagnose::audit::{Basis, Diagnosed, Diagnosis};
use fwdcheck_rules::Verdict;

use super::groups::{self, Patch};
use crate::finding::{write_fix, write_headline};
use crate::terminal::{BOLD, DIM, ERROR, WARNING, labelled, write_folded};
use crate::text::{counted, printable};
use crate::{Detail, gpu_table};

pub fn write_diagnosis(
    out: &mut impl Write,
    diagnosis: &Diagnosis,
    detail: Detail,
) -> io::Result<()> {
    let shown = if detail == Detail::All { usize::MAX } else { 3 };
    writeln!(out, "{DIM}# {}{DIM:#}", diagnosis.subject)?;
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
        labelled(out, 2, DIM, "-", &format!("{who}: {sentence}"))?;
    }
    for targets in groups::runs(diagnosis) {
        labelled(
            out,
            2,
            DIM,
            "-",
            &format!("{}, on each GPU:", groups::ids(&targets, shown)),
        )?;
        gpu_table::write(out, &gpu_table::lines(&targets[0].today.runs, 0))?;
    }
    for (placed, targets) in advice {
        writeln!(out)?;
        write_headline(out, placed)?;
        let place = groups::place(placed);
        labelled(
            out,
            2,
            DIM,
            "in ",
            &format!("{}, at {place}", groups::ids(&targets, shown)),
        )?;
        write_fix(out, placed)?;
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

fn write_verdict(out: &mut impl Write, targets: &[&Diagnosed], shown: usize) -> io::Result<()> {
    let (target, ids) = (&targets[0].target, groups::ids(targets, shown));
    let (style, label, summary) = match target.verdict {
        Verdict::Same => (ERROR, "same, but", "a rule is broken on the new side"),
        Verdict::Fails | Verdict::Changed => (ERROR, target.verdict.name(), &*target.summary),
        verdict => (WARNING, verdict.name(), &*target.summary),
    };
    labelled(
        out,
        0,
        style,
        &format!("{label:<10}"),
        &format!("{ids}: {summary}"),
    )?;
    let (changes, limit) = (&target.judgement.changes, shown.saturating_add(2));
    let others = changes
        .iter()
        .enumerate()
        .filter(|(at, _)| Some(*at) != target.summarised_change)
        .map(|(_, it)| it);
    for change in others.clone().take(limit) {
        labelled(out, 2, DIM, "-", &change.message)?;
    }
    if let more @ 1.. = others.count().saturating_sub(limit) {
        writeln!(out, "  - and {more} more, which --details lists")?;
    }
    for (at, doubt) in target.unresolved.iter().take(shown).enumerate() {
        let said = if at == 0 && target.summarised_change.is_none() {
            ""
        } else {
            &doubt.message
        };
        labelled(
            out,
            2,
            DIM,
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
            DIM,
            &format!("{} ", flag.place),
            &format!("{}: {}", flag.stage, flag.text),
        )?;
    }
    for note in &target.notes {
        labelled(out, 2, DIM, "note:", note)?;
    }
    for finding in groups::broken_rules(targets[0]).take(shown) {
        labelled(
            out,
            2,
            ERROR,
            &format!("{}[{}]:", finding.severity, finding.rule),
            &finding.message,
        )?;
    }
    let reason = target.no_rewrite.iter();
    reason
        .into_iter()
        .try_for_each(|it| labelled(out, 2, DIM, "no whole fix:", it))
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
            writeln!(out, "    {DIM}# {language}{DIM:#}")?;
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
    labelled(out, 2, DIM, "how:", &patch.advice.join("; "))?;
    for edits in &patch.edits {
        labelled(out, 2, BOLD, "In", &groups::edited(edits, shown))?;
        for (verb, what) in groups::actions(edits) {
            writeln!(out, "    {DIM}{verb:<6}{DIM:#} {}", printable(&what))?;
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
                "    {DIM}# and likewise for the others, which --details lists{DIM:#}"
            )?;
        }
    }
    Ok(())
}
