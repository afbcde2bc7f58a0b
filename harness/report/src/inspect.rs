//! The device code of binaries, for a terminal.

use std::collections::BTreeMap;
use std::io::{self, Write};

use fwdcheck_core::program::{Image, Kernel};
use fwdcheck_diagnose::inspect::{
    Compared, Coverage, Inspected, Inspection, NotComparable, Receiver,
};

use crate::device_table::{Line, costs, lines, new_costs, origin};
use crate::diagnostic::{Diagnostic, pointer_to_explain, write_diagnostics};
use crate::diff_text::write_verdict;
use crate::terminal::{BOLD, DIM, ERROR, column_width, labelled, tally, write_folded};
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
        let more = counted(unshown, "more finding");
        writeln!(out, "{DIM}… and {more}, which `--details` shows{DIM:#}")?;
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
        let files = counted(hidden, "file");
        writeln!(
            out,
            "{DIM}… and {files} with other devices or options{DIM:#}\n"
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
    let of_one_gpu = runs.iter().filter(|it| it.gpu == first.gpu);
    let (total, driver) = (of_one_gpu.map(|it| it.kernels.len()).sum(), &first.driver);
    writeln!(out, "{BOLD}On each GPU{BOLD:#}, with GPU driver {driver}")?;
    gpu_table::write(out, &gpu_table::lines(&runs, total))?;
    writeln!(out)
}

/// Files that differ only in their kernels are shown as one, and those with most kernels first.
fn groups(inspection: &Inspection, verbosity: Verbosity) -> Vec<Vec<&Inspected>> {
    let files = inspection.files.iter();
    let files = files.filter(|file| !file.binary.images.is_empty());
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
    for (label, text) in costs(files, verbosity) {
        labelled(out, 2, DIM, &format!("{label:9}"), &text)?;
    }
    if verbosity == Verbosity::All {
        for (index, image) in images(files).enumerate() {
            write_image(out, index, image)?;
        }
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
    let width = column_width(shown.iter().flat_map(folded));
    if !shown.is_empty() {
        let heading = format!("{:8}  {:width$}  kernels  options", "code", "device");
        writeln!(out, "{DIM}  {heading}{DIM:#}")?;
    }
    for line in shown {
        let (stage, devices, kernels) = (line.stage_name(), folded(line), line.kernels);
        write!(
            out,
            "  {stage:8}  {BOLD}{:width$}{BOLD:#}  {kernels:7}",
            devices[0]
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
    write_omitted(out, hidden.len(), "more line")
}

fn write_omitted(out: &mut impl Write, count: usize, noun: &str) -> io::Result<()> {
    match count {
        0 => Ok(()),
        _ => writeln!(out, "{DIM}  … and {}{DIM:#}", counted(count, noun)),
    }
}

fn write_image(out: &mut impl Write, index: usize, image: &Image) -> io::Result<()> {
    let shown = |text: &str| Verbosity::All.shown(text);
    let mut facts = vec![image.target.to_string(), image.format.to_string()];
    facts.extend(image.arch.iter().map(|arch| format!("for {arch}")));
    facts.extend(image.member.iter().map(|member| format!("in {member}")));
    facts.extend(image.needs.aspects.iter().map(|it| format!("needs {it}")));
    let sub_groups = image.needs.sub_group_size;
    facts.extend(sub_groups.map(|it| format!("needs sub-groups of {it}")));
    let facts = shown(&facts.join(", "));
    writeln!(out, "\n  {BOLD}image {}{BOLD:#}: {facts}", index + 1)?;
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
            write!(out, "      {} registers, SIMD {}", it.registers, it.simd)?;
            if it.spill_bytes > 0 {
                write!(out, ", spills {} bytes", it.spill_bytes)?;
            }
            writeln!(out, ": {}", shown(&it.kernel.to_string()))?;
        }
    }
    let mut kernels = image.kernels.iter();
    kernels.try_for_each(|it| writeln!(out, "    {DIM}kernel{DIM:#} {}", shown(&it.to_string())))
}

/// A finding that several files have is there once. Also gives how many are left out.
fn diagnostics(inspection: &Inspection, verbosity: Verbosity) -> (Vec<Diagnostic<'_>>, usize) {
    let all = inspection.files.iter().flat_map(|file| {
        let ranked = file.open_findings().enumerate();
        ranked.map(move |(rank, it)| (file, rank, it))
    });
    let mut alike = grouped(all, |(file, _, it)| {
        let own = (verbosity == Verbosity::All).then_some(&file.id);
        (it.severity, it.rule, &it.subject, own)
    });
    alike.sort_by_key(|it| (!it[0].2.is_error(), it[0].1));
    let mut shown = Vec::new();
    for found in alike.iter().take(verbosity.limit(3)) {
        let (file, _, finding) = found[0];
        let mut place = verbosity.shown(&file.id);
        if found.len() > 1 {
            place += &format!(" and {}", counted(found.len() - 1, "more file"));
        }
        let mut diagnostic = Diagnostic::from(finding).at(place);
        if verbosity == Verbosity::All {
            let note = |it: &Kernel| ("kernel", verbosity.shown(&it.to_string()));
            diagnostic.notes = finding.kernels.iter().map(note).collect();
        }
        shown.push(diagnostic);
    }
    (shown, alike.len().saturating_sub(verbosity.limit(3)))
}

fn write_closing(out: &mut impl Write, inspection: &Inspection) -> io::Result<()> {
    let (accepted, open): (Vec<_>, Vec<_>) = inspection.findings().partition(|it| it.accepted);
    let errors = open.iter().filter(|it| it.is_error()).count();
    let (style, verdict) = match inspection.files[..] {
        [] => (ERROR, "nothing is judged".to_owned()),
        _ => tally(errors, open.len() - errors),
    };
    write!(out, "{style}{verdict}{style:#}")?;
    for (count, noun, what) in [
        (inspection.unreadable.len(), "file", "not judged"),
        (accepted.len(), "finding", "accepted by the baseline"),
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
    let mut changes = comparison.changes[..shown].to_vec();
    for change in &mut changes {
        change.message = verbosity.shown(&change.message);
        for kernel in change
            .kernels
            .iter()
            .filter(|_| verbosity == Verbosity::All)
        {
            change.message += &format!("\n      {}", verbosity.shown(&kernel.to_string()));
        }
    }
    write_verdict(out, comparison.verdict, &changes)?;
    write_omitted(out, comparison.changes.len() - shown, "more change")?;
    new_costs(compared)
        .iter()
        .try_for_each(|it| labelled(out, 2, DIM, "note:", it))
}

/// Of two builds' binaries, as [`Inspection::against`] pairs them.
pub fn comparison_answer(pairs: &[(String, Result<Compared, NotComparable>)]) -> Answer {
    let compared = pairs.iter().map(|(_, it)| it.as_ref().ok());
    let verdicts = Vec::from_iter(compared.map(|it| Some(it?.comparison.verdict)));
    Answer::of_verdicts(&verdicts, "file", "the change")
}
