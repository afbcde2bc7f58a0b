//! The device code of binaries, for a terminal.

use std::collections::BTreeMap;
use std::io::{self, Write};

use fwdcheck_core::program::Image;
use fwdcheck_diagnose::inspect::{
    Compared, Coverage, Inspected, Inspection, NotComparable, Receiver,
};
use fwdcheck_rules::Finding;

use crate::device_table::{Line, costs, lines, new_costs, origin};
use crate::diagnostic::{Diagnostic, pointer_to_explain, write_diagnostics};
use crate::diff_text::write_verdict;
use crate::terminal::{BOLD, DIM, ERROR, labelled, tally, write_folded};
use crate::text::{counted, grouped};
use crate::{Answer, Verbosity, gpu_table};

/// Writes the answer, the findings, what each GPU does and what each file holds, with ANSI colours.
pub fn write_inspection(
    out: &mut impl Write,
    inspection: &Inspection,
    verbosity: Verbosity,
) -> io::Result<()> {
    Answer::of_inspection(inspection).write(out, "")?;
    let (diagnostics, unshown) = diagnostics(inspection, verbosity);
    write_diagnostics(out, &diagnostics)?;
    if unshown > 0 {
        writeln!(
            out,
            "{DIM}… and {}, which `--details` shows{DIM:#}",
            counted(unshown, "more finding")
        )?;
    }
    writeln!(out)?;
    write_gpus(out, inspection)?;
    let groups = groups(inspection, verbosity);
    let shown = groups.len().min(verbosity.limit(3));
    for files in &groups[..shown] {
        write_group(out, files, verbosity.limit(12 / shown), verbosity)?;
    }
    let hidden: usize = groups[shown..].iter().map(Vec::len).sum();
    if hidden > 0 {
        writeln!(
            out,
            "{DIM}… and {} with other devices or options{DIM:#}\n",
            counted(hidden, "file")
        )?;
    }
    write_closing(out, inspection)?;
    write!(out, "{}", pointer_to_explain(diagnostics.first()))
}

fn write_gpus(out: &mut impl Write, inspection: &Inspection) -> io::Result<()> {
    let runs = Vec::from_iter(inspection.all_runs());
    let Some(first) = runs.first() else {
        return Ok(());
    };
    let total = runs
        .iter()
        .filter(|it| it.gpu == first.gpu)
        .map(|it| it.kernels.len())
        .sum();
    writeln!(
        out,
        "{BOLD}On each GPU{BOLD:#}, with GPU driver {}",
        first.driver
    )?;
    gpu_table::write(out, &gpu_table::lines(&runs, total))?;
    writeln!(out)
}

/// Files that differ only in their kernels are shown as one, and those with most kernels first.
fn groups(inspection: &Inspection, verbosity: Verbosity) -> Vec<Vec<&Inspected>> {
    let files = inspection
        .files
        .iter()
        .filter(|file| !file.binary.images.is_empty());
    if verbosity == Verbosity::All {
        return files.map(|file| vec![file]).collect();
    }
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for file in files {
        let rows = Coverage::of(&file.binary.images).rows.into_iter();
        let rows = rows.map(|row| (row.stage, row.receiver, row.options, row.link_options));
        let key = (origin(&file.binary), rows.collect::<Vec<_>>());
        groups.entry(key).or_default().push(file);
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by_cached_key(|files| {
        std::cmp::Reverse(images(files).map(|it| it.kernels.len()).sum::<usize>())
    });
    groups
}

fn images<'a>(files: &[&'a Inspected]) -> impl Iterator<Item = &'a Image> {
    files.iter().flat_map(|file| &file.binary.images)
}

fn write_group(
    out: &mut impl Write,
    files: &[&Inspected],
    most_lines: usize,
    verbosity: Verbosity,
) -> io::Result<()> {
    let coverage = Coverage::of(images(files));
    let others = match files.len() - 1 {
        0 => String::new(),
        count => format!(" and {} like it", counted(count, "file")),
    };
    let compressed = match images(files).filter(|image| image.compressed).count() {
        0 => String::new(),
        count if count == images(files).count() => ", compressed".to_owned(),
        count => format!(", {count} of them compressed"),
    };
    writeln!(
        out,
        "{BOLD}{}{BOLD:#}{others}\n{} in {}{compressed}; {}",
        verbosity.shown(&files[0].id),
        counted(coverage.kernel_count(), "kernel"),
        counted(images(files).count(), "image"),
        verbosity.shown(&origin(&files[0].binary))
    )?;
    write_table(out, &coverage, most_lines, verbosity)?;
    costs(files, verbosity)
        .iter()
        .try_for_each(|(label, text)| labelled(out, 2, DIM, &format!("{label:9}"), text))?;
    if verbosity == Verbosity::All {
        images(files)
            .enumerate()
            .try_for_each(|(index, image)| write_image(out, index, image))?;
    }
    writeln!(out)
}

fn write_table(
    out: &mut impl Write,
    coverage: &Coverage<'_>,
    most_lines: usize,
    verbosity: Verbosity,
) -> io::Result<()> {
    const DEVICES_WIDTH: usize = 44;
    let lines = lines(coverage, verbosity);
    let (shown, hidden) = lines.split_at(lines.len().min(most_lines));
    let folded = |line: &Line| {
        let mut folded = Vec::<String>::new();
        for device in &line.devices {
            match folded.last_mut() {
                Some(last) if last.len() + device.len() + 2 <= DEVICES_WIDTH => {
                    last.extend([", ", device])
                }
                _ => folded.push(device.clone()),
            }
        }
        folded
    };
    let width = shown
        .iter()
        .flat_map(folded)
        .map(|it| it.chars().count())
        .fold(6, usize::max);
    if !shown.is_empty() {
        writeln!(
            out,
            "{DIM}  {:8}  {:width$}  kernels  options{DIM:#}",
            "code", "device"
        )?;
    }
    for line in shown {
        let stage = line.stage_name();
        let devices = folded(line);
        write!(
            out,
            "  {stage:8}  {BOLD}{:width$}{BOLD:#}  {:7}",
            devices[0], line.kernels
        )?;
        match &*line.options {
            "" => writeln!(out)?,
            options => {
                write!(out, "  ")?;
                write_folded(out, [width + 23, width + 25], options, None)?;
            }
        }
        for more in &devices[1..] {
            writeln!(out, "  {:8}  {BOLD}{more}{BOLD:#}", "")?;
        }
    }
    if !hidden.is_empty() {
        writeln!(
            out,
            "{DIM}  … and {}{DIM:#}",
            counted(hidden.len(), "more line")
        )?;
    }
    Ok(())
}

fn write_image(out: &mut impl Write, index: usize, image: &Image) -> io::Result<()> {
    let shown = |text: &str| Verbosity::All.shown(text);
    let mut facts = vec![image.target.to_string(), image.format.to_string()];
    facts.extend(image.arch.iter().map(|arch| format!("for {arch}")));
    facts.extend(image.member.iter().map(|member| format!("in {member}")));
    facts.extend(image.needs.aspects.iter().map(|it| format!("needs {it}")));
    facts.extend(
        image
            .needs
            .sub_group_size
            .map(|it| format!("needs sub-groups of {it}")),
    );
    writeln!(
        out,
        "\n  {BOLD}image {}{BOLD:#}: {}",
        index + 1,
        shown(&facts.join(", "))
    )?;
    for (label, options) in [
        ("compile options", &image.compile_options),
        ("link options", &image.link_options),
    ] {
        if !options.is_empty() {
            writeln!(out, "    {DIM}{label}{DIM:#} {}", shown(options))?;
        }
    }
    for build in &image.builds {
        let gpu = Receiver::of_gpu(build.ip);
        let ip = build.ip.map(|ip| format!(" ({ip})")).unwrap_or_default();
        let line = format!("{gpu}{ip} {}", shown(&build.options));
        writeln!(out, "    {DIM}built for{DIM:#} {}", line.trim_end())?;
        for it in &build.resources {
            let spills = if it.spill_bytes > 0 {
                format!(", spills {} bytes", it.spill_bytes)
            } else {
                String::new()
            };
            writeln!(
                out,
                "      {} registers, SIMD {}{spills}: {}",
                it.registers,
                it.simd,
                shown(&it.kernel.to_string())
            )?;
        }
    }
    let mut kernels = image.kernels.iter();
    kernels.try_for_each(|it| writeln!(out, "    {DIM}kernel{DIM:#} {}", shown(&it.to_string())))
}

/// A finding that several files have is there once. Also gives how many are left out.
fn diagnostics(inspection: &Inspection, verbosity: Verbosity) -> (Vec<Diagnostic<'_>>, usize) {
    let all = inspection.files.iter().flat_map(|file| {
        file.findings
            .iter()
            .filter(|it| !it.accepted)
            .enumerate()
            .map(move |(rank, it)| (file, rank, it))
    });
    let mut alike = grouped(all, |(file, _, it)| {
        (
            it.severity,
            it.rule,
            &it.subject,
            (verbosity == Verbosity::All).then_some(&file.id),
        )
    });
    alike.sort_by_key(|it| (!it[0].2.is_error(), it[0].1));
    let diagnostic = |found: &Vec<(&Inspected, _, &'_ Finding)>| {
        let (file, _, finding) = found[0];
        let others = match found.len() - 1 {
            0 => String::new(),
            count => format!(" and {}", counted(count, "more file")),
        };
        let kernels = finding
            .kernels
            .iter()
            .filter(|_| verbosity == Verbosity::All)
            .map(|it| ("kernel", verbosity.shown(&it.to_string())));
        (
            format!("{}{others}", verbosity.shown(&file.id)),
            kernels.collect(),
        )
    };
    let shown = alike.iter().take(verbosity.limit(3)).map(|found| {
        let (place, notes) = diagnostic(found);
        Diagnostic {
            places: vec![(place, String::new())],
            notes,
            ..Diagnostic::from(found[0].2)
        }
    });
    (
        shown.collect(),
        alike.len().saturating_sub(verbosity.limit(3)),
    )
}

fn write_closing(out: &mut impl Write, inspection: &Inspection) -> io::Result<()> {
    let findings = || inspection.files.iter().flat_map(|file| &file.findings);
    let open = |is_error| {
        findings()
            .filter(|it| !it.accepted && it.is_error() == is_error)
            .count()
    };
    let (errors, warnings) = (open(true), open(false));
    let (style, verdict) = match (errors, warnings) {
        _ if inspection.files.is_empty() => (ERROR, "nothing is judged".to_owned()),

        _ => tally(errors, warnings),
    };
    write!(out, "{style}{verdict}{style:#}")?;
    for (count, noun, what) in [
        (inspection.unreadable.len(), "file", "not judged"),
        (
            findings().filter(|it| it.accepted).count(),
            "finding",
            "accepted by the baseline",
        ),
        (
            inspection.mended.len(),
            "accepted finding",
            "no longer found",
        ),
        (inspection.without_code, "other file", "without kernels"),
        (inspection.objects_left_out, "object", "left out"),
    ] {
        if count > 0 {
            write!(out, "; {} {what}", counted(count, noun))?;
        }
    }
    writeln!(out)
}

/// Writes the verdict of two builds' binaries, and each change.
pub fn write_binary_diff(
    out: &mut impl Write,
    compared: &Compared,
    verbosity: Verbosity,
) -> io::Result<()> {
    let comparison = &compared.comparison;
    let shown = comparison.changes.len().min(verbosity.limit(30));
    let changes = comparison.changes[..shown].iter().map(|it| {
        let mut change = it.clone();
        change.message = verbosity.shown(&change.message);
        if verbosity == Verbosity::All {
            let kernels = it
                .kernels
                .iter()
                .map(|kernel| verbosity.shown(&kernel.to_string()));
            change
                .message
                .extend(kernels.map(|kernel| format!("\n      {kernel}")));
        }
        change
    });
    write_verdict(out, comparison.verdict, &changes.collect::<Vec<_>>())?;
    if let more @ 1.. = comparison.changes.len() - shown {
        writeln!(out, "{DIM}  … and {}{DIM:#}", counted(more, "more change"))?;
    }
    new_costs(compared)
        .iter()
        .try_for_each(|it| labelled(out, 2, DIM, "note:", it))
}

/// Of two builds' binaries, as [`Inspection::against`] pairs them.
pub fn comparison_answer(pairs: &[(String, Result<Compared, NotComparable>)]) -> Answer {
    let verdicts = Vec::from_iter(
        pairs
            .iter()
            .map(|(_, it)| it.as_ref().ok().map(|it| it.comparison.verdict)),
    );
    Answer::of_verdicts(&verdicts, "file", "the change")
}
