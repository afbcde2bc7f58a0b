//! An audit on the terminal.

use std::collections::HashSet;
use std::io::{self, Write};

use fwdcheck_diagnose::audit::{Diagnosed, Diagnosis};
use fwdcheck_rules::Verdict;

use super::diagnostics::{diagnostics, with_targets};
use super::fix::{self, Fix};
use super::groups;
use crate::diagnostic::{pointer_to_explain, write_diagnostics};
use crate::terminal::{BOLD, DIM, labelled, write_remarks};
use crate::text::{counted, printable};
use crate::{Answer, Verbosity, gpu_table};

pub fn write_diagnosis(
    out: &mut impl Write,
    diagnosis: &Diagnosis,
    verbosity: Verbosity,
) -> io::Result<()> {
    let shown = verbosity.limit(3);
    Answer::of_audit(diagnosis).write(out, &diagnosis.subject)?;
    let all = diagnostics(diagnosis, verbosity).into_iter();
    let all = Vec::from_iter(all.map(|(it, targets)| with_targets(it, &targets, shown)));
    write_diagnostics(out, &all)?;
    if let Some(mut fix) = Fix::of(diagnosis) {
        let said = Vec::from_iter(all.iter().flat_map(|it| &it.fix));
        fix.remarks
            .retain(|(_, text)| !said.iter().any(|it| it.contains(text)));
        write_fix(out, &fix, verbosity)?;
    }
    let (today, runs) = (groups::today(diagnosis), groups::runs(diagnosis));
    if !today.is_empty() || !runs.is_empty() {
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
    for targets in runs {
        let who = groups::ids(&targets, shown);
        labelled(out, 2, DIM, "-", &format!("{who}, on each GPU:"))?;
        gpu_table::write(out, &gpu_table::lines(&targets[0].today.runs, 0))?;
    }
    writeln!(out)?;
    let is_same = |it: &&Diagnosed| it.target.verdict == Verdict::Same;
    let same = Vec::from_iter(diagnosis.targets.iter().filter(is_same));
    if verbosity == Verbosity::All && !same.is_empty() {
        labelled(out, 0, BOLD, "same:", &groups::ids(&same, shown))?;
    }
    for note in &diagnosis.notes {
        labelled(out, 0, BOLD, "note:", note)?;
    }
    writeln!(out, "{}", groups::counts(diagnosis))?;
    write!(out, "{}", pointer_to_explain(all.first()))
}

/// Never folded, so that it can be pasted.
fn write_code(out: &mut impl Write, code: &str) -> io::Result<()> {
    code.lines()
        .try_for_each(|line| writeln!(out, "    {}", printable(line)))
}

fn write_fix(out: &mut impl Write, fix: &Fix<'_>, verbosity: Verbosity) -> io::Result<()> {
    let shown = verbosity.limit(3);
    writeln!(out, "\n{BOLD}{}{BOLD:#}", printable(&fix.heading()))?;
    if let (Some(commands), Verbosity::Screen) = (&fix.commands, verbosity) {
        write_code(out, commands)?;
        return write_remarks(out, &fix.remarks);
    }
    for edits in &fix.edits {
        labelled(out, 2, BOLD, "In", &fix::edited(edits, shown))?;
        for (verb, what) in fix::actions(edits) {
            writeln!(out, "    {DIM}{verb:<6}{DIM:#} {}", printable(&what))?;
        }
        for code in edits.iter().take(shown).flat_map(|it| &it.cmake) {
            write_code(out, code)?;
        }
        if edits.len() > shown && !edits[0].cmake.is_empty() {
            let comment = "# and likewise for the others, which --details lists";
            writeln!(out, "    {DIM}{comment}{DIM:#}")?;
        }
    }
    write_remarks(out, &fix.remarks)?;
    let mut seen = HashSet::new();
    for target in fix.targets.iter().filter(|_| verbosity == Verbosity::All) {
        let Some(rewrite) = target.target.fix().filter(|it| seen.insert(&it.shell)) else {
            continue;
        };
        let id = printable(&target.target.id);
        writeln!(out, "\n{BOLD}The commands of {id}{BOLD:#}")?;
        for (language, code) in [("shell", &rewrite.shell), ("CMake", &rewrite.cmake)] {
            writeln!(out, "    {DIM}# {language}{DIM:#}")?;
            write_code(out, code)?;
        }
        if fix.targets.len() > 1 {
            write_remarks(out, &fix::remarks_of(target))?;
        }
    }
    Ok(())
}
