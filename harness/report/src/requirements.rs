//! The Markdown page that maps each requirement to its cases and to their results.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use fwdcheck_runner::{CaseResult, Requirement, Status};

/// In the order of [`Requirement::all`].
const STATEMENTS: [&str; 22] = [
    "Options of the compile step are stored in the image, and the wrapper applies them per target.",
    "Options of the link step travel on the wrapper's command line, for JIT and AOT targets alike.",
    "`--device-compiler=` and `--device-linker=` take the place of `--gpu-tool-arg=` and its like.",
    "Options on a line that mixes sources and objects reach the code of the objects too.",
    "A backend sees the image's options first and the link step's last.",
    "sycl-post-link's target follows the target's arch, and never contradicts the user's `-device`.",
    "Driver flags such as `-g` imply backend options, at the link step too.",
    "A wrapper value applies where its kind and triple match, and an omitted part matches all.",
    "FPGA flags and targets are refused as removed.",
    "Each arch has its own backend call with its own options, and what works in the old offload model works in the new.",
    "An `intel_gpu_*` target and a `spir64_gen` target with `-device` get none of each other's options.",
    "Every tool reads `-device` as ocloc does.",
    "Of several `-device` options the last counts, and a comma list builds each of its devices.",
    "Names, IP versions and PCI ids reach ocloc as typed.",
    "Only ocloc judges the value of `-device`.",
    "PVC's register default and the sanitizer and bfloat16 libraries follow the devices built.",
    "sycl-post-link can be told several devices, and filters nothing if one is unknown.",
    "Each `--offload-arch` name picks its triple, and no JIT target is added.",
    "A device compile sees its target's macro, and the host compile sees them all.",
    "An image without an arch says `arch=generic`.",
    "`--offload-arch` refuses an empty or unknown name, and the old offload model.",
    "Post-link runs as a tool or as a library, and the backend calls are the same.",
];

const INTRODUCTION: &str = "\
# Requirements

What forwarding has to do, the cases that show it, and how each toolchain fares. A case names its
requirements with `COVERS:`. A failure counts here even if a baseline expects it, and cases that a
toolchain cannot run are left out of its count.

This page is the output of `fwdcheck requirements`.
";

/// Writes the page for `runs`, each of which holds one toolchain's results for the same cases.
///
/// Links to case files lead from a folder beside `cases`, such as `docs`.
pub fn write_requirements(out: &mut impl Write, runs: &[Vec<CaseResult>]) -> io::Result<()> {
    writeln!(out, "{INTRODUCTION}")?;
    write_table(out, runs)?;
    let cases = runs.first().map_or(&[][..], Vec::as_slice);
    writeln!(
        out,
        "\n## The tables\n\nThe GPUs, and the flags that bear on what a device gets, that no case has:\n"
    )?;
    let untouched = fwdcheck_runner::untouched(cases.iter().filter_map(|it| it.scenario.as_ref()));
    let modes = ["the old offload model", "the new offload model", "cl mode"];
    for (mode, names) in modes.into_iter().zip(untouched) {
        match &Vec::from_iter(names.iter().map(|it| format!("`{it}`")))[..] {
            [] => writeln!(out, "- In {mode}: none")?,
            names => writeln!(out, "- In {mode}: {}", names.join(", "))?,
        }
    }
    for (requirement, statement) in Requirement::all().zip(STATEMENTS) {
        writeln!(out, "\n## {requirement}\n\n{statement}\n")?;
        let mut files = BTreeMap::new();
        for case in covering(cases, requirement) {
            let name = case.id.split('@').next().unwrap_or(&case.id);
            files.entry(name).or_insert(&case.file);
        }
        if files.is_empty() {
            writeln!(out, "No case covers it.")?;
        }
        for (name, path) in files {
            writeln!(out, "- [{}]({})", escaped(name), link(path))?;
        }
    }
    Ok(())
}

fn write_table(out: &mut impl Write, runs: &[Vec<CaseResult>]) -> io::Result<()> {
    write!(out, "| requirement |")?;
    for run in runs {
        let title = run.first().map_or("", |case| &case.toolchain_title);
        write!(out, " {} |", escaped(title))?;
    }
    writeln!(out, "\n|{}", "---|".repeat(runs.len() + 1))?;
    for requirement in Requirement::all() {
        let anchor = requirement.to_string().to_lowercase();
        write!(out, "| [{requirement}](#{anchor}) |")?;
        for run in runs {
            let statuses = covering(run, requirement).map(|case| case.status);
            write!(out, " {} |", summary(statuses))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn covering(cases: &[CaseResult], requirement: Requirement) -> impl Iterator<Item = &CaseResult> {
    (cases.iter()).filter(move |case| case.requirements.contains(&requirement))
}

fn summary(statuses: impl Iterator<Item = Status>) -> String {
    let (mut passed, mut failed) = (0, 0);
    for status in statuses {
        match status {
            Status::Pass | Status::Xpass => passed += 1,
            Status::Fail | Status::Xfail => failed += 1,
            Status::Unsupported => {}
        }
    }
    match (passed, failed) {
        (0, 0) => "not run".to_owned(),
        (_, 0) => format!("pass: {passed}"),
        _ => format!("**fail**: {failed} of {}", passed + failed),
    }
}

/// Keeps a name that a user chose from being read as Markdown or HTML.
fn escaped(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if r"\`*_[]<>|&".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

fn link(path: &Path) -> String {
    let mut link = String::from(if path.is_relative() { "../" } else { "" });
    for byte in path.to_string_lossy().bytes() {
        match byte {
            b'/' | b'.' | b'-' | b'_' => link.push(byte.into()),
            _ if byte.is_ascii_alphanumeric() => link.push(byte.into()),
            _ => link.push_str(&format!("%{byte:02X}")),
        }
    }
    link
}
