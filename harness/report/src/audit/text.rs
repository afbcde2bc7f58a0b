//! An audit on the terminal.

use std::collections::HashSet;
use std::io::{self, Write};

use fwdcheck_diagnose::audit::{Basis, Diagnosis};
use fwdcheck_rules::Verdict;

use super::diagnostics::{diagnostics, with_targets};
use super::fix::{self, Fix};
use super::groups;
use crate::diagnostic::{pointer_to_explain, write_diagnostics};
use crate::terminal::{BOLD, DIM, labelled};
use crate::text::{counted, printable};
use crate::{Answer, Verbosity, gpu_table};

pub fn write_diagnosis(
    out: &mut impl Write,
    diagnosis: &Diagnosis,
    verbosity: Verbosity,
) -> io::Result<()> {
    let shown = verbosity.limit(3);
    Answer::of_audit(diagnosis).write(out, &diagnosis.subject)?;
    let all = Vec::from_iter(
        diagnostics(diagnosis, verbosity)
            .into_iter()
            .map(|(it, targets)| with_targets(it, &targets, shown)),
    );
    write_diagnostics(out, &all)?;
    if let Some(mut fix) = Fix::of(diagnosis) {
        fix.remarks.retain(|(_, text)| {
            !all.iter()
                .filter_map(|it| it.fix.as_ref())
                .any(|said| said.contains(text))
        });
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
        labelled(
            out,
            2,
            DIM,
            "-",
            &format!("{}, on each GPU:", groups::ids(&targets, shown)),
        )?;
        gpu_table::write(out, &gpu_table::lines(&targets[0].today.runs, 0))?;
    }
    writeln!(out)?;
    let same = diagnosis
        .targets
        .iter()
        .filter(|it| it.target.verdict == Verdict::Same && verbosity == Verbosity::All);
    if let same @ [_, ..] = &Vec::from_iter(same)[..] {
        labelled(out, 0, BOLD, "same:", &groups::ids(same, shown))?;
    }
    diagnosis
        .notes
        .iter()
        .try_for_each(|note| labelled(out, 0, BOLD, "note:", note))?;
    write!(
        out,
        "{}\n{}",
        groups::counts(diagnosis),
        pointer_to_explain(all.first())
    )
}

fn write_remarks(out: &mut impl Write, remarks: &[(&str, &str)]) -> io::Result<()> {
    remarks
        .iter()
        .try_for_each(|(label, text)| labelled(out, 2, DIM, &format!("= {label}:"), text))
}

/// Never folded, so that it can be pasted.
fn write_code(out: &mut impl Write, code: &str) -> io::Result<()> {
    code.lines()
        .try_for_each(|line| writeln!(out, "    {}", printable(line)))
}

fn write_fix(out: &mut impl Write, fix: &Fix<'_>, verbosity: Verbosity) -> io::Result<()> {
    let shown = verbosity.limit(3);
    writeln!(out, "\n{BOLD}{}{BOLD:#}", printable(&fix.heading()))?;
    if let Some(commands) = fix
        .commands
        .as_ref()
        .filter(|_| verbosity == Verbosity::Screen)
    {
        write_code(out, commands)?;
        return write_remarks(out, &fix.remarks);
    }
    for edits in &fix.edits {
        labelled(out, 2, BOLD, "In", &fix::edited(edits, shown))?;
        for (verb, what) in fix::actions(edits) {
            writeln!(out, "    {DIM}{verb:<6}{DIM:#} {}", printable(&what))?;
        }
        edits
            .iter()
            .take(shown)
            .flat_map(|it| &it.cmake)
            .try_for_each(|it| write_code(out, it))?;
        if edits.len() > shown && !edits[0].cmake.is_empty() {
            writeln!(
                out,
                "    {DIM}# and likewise for the others, which --details lists{DIM:#}"
            )?;
        }
    }
    write_remarks(out, &fix.remarks)?;
    let mut seen = HashSet::new();
    for target in fix.targets.iter().filter(|_| verbosity == Verbosity::All) {
        let Some(rewrite) = target.target.fix().filter(|it| seen.insert(&it.shell)) else {
            continue;
        };
        writeln!(
            out,
            "\n{BOLD}The commands of {}{BOLD:#}",
            printable(&target.target.id)
        )?;
        for (language, code) in [("shell", &rewrite.shell), ("CMake", &rewrite.cmake)] {
            writeln!(out, "    {DIM}# {language}{DIM:#}")?;
            write_code(out, code)?;
        }
        if fix.targets.len() > 1 {
            write_remarks(
                out,
                &fix::remarks([rewrite].into_iter(), target.basis.unwrap_or(Basis::Model)),
            )?;
        }
    }
    Ok(())
}
