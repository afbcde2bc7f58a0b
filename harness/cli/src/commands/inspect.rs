//! `fwdcheck inspect`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::bail;
use fwdcheck_core::program::Image;
use fwdcheck_diagnose::inspect::{Compared, Inspected, Inspection};
use fwdcheck_report::{Verbosity, printable, write_binary_diff, write_inspection};
use fwdcheck_rules::accepted::{Baseline, Command};
use fwdcheck_rules::runs::Run;
use fwdcheck_rules::wanted::WantedDevices;
use fwdcheck_rules::{Finding, Verdict};
use serde::Serialize;

use crate::options::GpuArgs;
use crate::output::{self, Format, Outcome};
use crate::report_file::{ReportFile, ReportKind};

/// Tell which GPUs run a program, library or wheel, and show the device code that it holds
#[derive(clap::Args)]
#[command(after_help = "\
Nothing is loaded or run. The exit status is 1 for an error-level finding, a verdict other than
same, or input without any kernel; and 2 if a file cannot be read.

Examples:
  fwdcheck inspect build/app
  fwdcheck inspect build/app --on A770,B580
  fwdcheck inspect dist/kernels-1.0-py3-none-any.whl --expect-device pvc,bmg
  fwdcheck inspect before/app --against after/app")]
pub struct Args {
    /// Programs, shared or static libraries, objects, wheels, tarballs, or folders of them
    #[arg(value_name = "FILE", required = true)]
    paths: Vec<PathBuf>,

    /// Compare FILE, from before a change, with this build from after it, by kernel and device
    #[arg(long, value_name = "AFTER", conflicts_with_all = ["expect_device", "baseline", "write_baseline"])]
    against: Option<PathBuf>,

    #[command(flatten)]
    gpus: GpuArgs,

    /// Fail unless every kernel starts from AOT code on these: A770, pvc,bmg, 12.60.7, xe2, cpu, sm_80
    #[arg(long, value_name = "LIST")]
    expect_device: Vec<String>,

    /// Fail only for findings that this file does not accept
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// Accept all that is found now
    #[arg(long, value_name = "FILE", conflicts_with = "baseline")]
    write_baseline: Option<PathBuf>,

    /// Write the result as one self-contained page too
    #[arg(long, value_name = "FILE", value_parser = ReportKind::Html.parser())]
    html: Option<ReportFile>,

    /// Show every file, image, kernel and finding
    #[arg(long)]
    details: bool,

    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Args {
    fn verbosity(&self) -> Verbosity {
        if self.details {
            Verbosity::All
        } else {
            Verbosity::Screen
        }
    }
}

#[derive(Serialize)]
struct FileRecord<'a> {
    id: &'a str,
    compilers: &'a [String],
    runtime: Option<&'a str>,
    images: &'a [Image],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    other_binaries: &'a [Image],
    runs: Vec<Run>,
    findings: &'a [Finding],
}

#[derive(Serialize)]
struct ComparisonRecord<'a> {
    id: &'a str,
    #[serde(flatten)]
    comparison: &'a Compared,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let wanted = &args.gpus.wanted(&args.expect_device)?;
    if let Some(new) = &args.against {
        return compare(&args, new, wanted);
    }
    let baseline = args.baseline.as_ref();
    let mut baseline = (baseline.map(|path| Baseline::read(path, Command::Inspect))).transpose()?;
    let mut inspection = Inspection::of(&args.paths, wanted);
    let is_whole = report_unreadable(&inspection)?;
    if let Some(path) = &args.write_baseline {
        if !is_whole || !inspection.files.iter().any(|file| file.has_kernels()) {
            bail!(
                "{} is not written, as the input is not judged",
                path.display()
            );
        }
        baseline
            .insert(inspection.baseline())
            .write(path, Command::Inspect)?;
    }
    if let Some(baseline) = &baseline {
        inspection.hold_against(baseline);
    }
    if let Some(file) = &args.html {
        file.write(&fwdcheck_report::inspection_page(&inspection))?;
    }

    let mut out = output::report_stdout(args.format, false);
    match args.format {
        Format::Text => write_inspection(&mut out, &inspection, args.verbosity())?,
        Format::Json => {
            for file in &inspection.files {
                let record = FileRecord {
                    id: &file.id,
                    compilers: &file.binary.compilers,
                    runtime: file.binary.runtime.as_deref(),
                    images: &file.binary.images,
                    other_binaries: &file.binary.other_binaries,
                    runs: runs(&inspection, file),
                    findings: &file.findings,
                };
                output::write_json_line(&mut out, &record)?;
            }
        }
    }
    out.flush()?;
    Ok(match is_whole {
        true => Outcome::holds_if(inspection.holds()),
        false => Outcome::BAD_INPUT,
    })
}

/// Of all the GPUs that the user has not named, only those that treat some kernels otherwise list them.
fn runs(inspection: &Inspection, file: &Inspected) -> Vec<Run> {
    let mut runs = inspection.runs(file);
    for alike in runs
        .chunk_by_mut(|a, b| a.gpu == b.gpu)
        .filter(|it| it.len() == 1 && inspection.wanted.all().is_empty())
    {
        alike[0].kernels = Default::default();
    }
    runs
}

/// Whether there is none to report.
fn report_unreadable(inspection: &Inspection) -> io::Result<bool> {
    for file in &inspection.unreadable {
        let message = format!("{}: {}", file.id, file.error);
        writeln!(io::stderr(), "fwdcheck: error: {}", printable(&message))?;
    }
    Ok(inspection.unreadable.is_empty())
}

fn compare(args: &Args, new: &Path, wanted: &WantedDevices) -> anyhow::Result<Outcome> {
    let [old] = &args.paths[..] else {
        bail!("--against compares one file, folder or wheel with another");
    };
    let sides = [old, new].map(|path| Inspection::of(&[path], WantedDevices::NONE));
    if !(report_unreadable(&sides[0])? & report_unreadable(&sides[1])?) {
        return Ok(Outcome::BAD_INPUT);
    }
    let pairs = sides[0].against(&sides[1], wanted);
    let subject = format!("before: {}; after: {}", old.display(), new.display());
    if let Some(file) = &args.html {
        file.write(&fwdcheck_report::comparison_page(&subject, &pairs))?;
    }
    let mut out = output::report_stdout(args.format, false);
    if args.format == Format::Text {
        fwdcheck_report::comparison_answer(&pairs).write(&mut out, &subject)?;
    }
    let mut same = 0;
    for (id, comparison) in &pairs {
        let is_same = comparison
            .as_ref()
            .is_ok_and(|it| it.comparison.verdict == Verdict::Same);
        same += usize::from(is_same);
        let title = printable(id);
        match (comparison, args.format) {
            (Ok(comparison), Format::Json) => {
                output::write_json_line(&mut out, &ComparisonRecord { id, comparison })?;
            }
            (Err(why), Format::Json) => {
                let record = serde_json::json!({
                    "id": id, "verdict": "not-judged", "changes": [], "why": why.to_string(),
                });
                output::write_json_line(&mut out, &record)?;
            }
            (Ok(_), Format::Text) if is_same && pairs.len() > 1 && !args.details => {}
            (Ok(comparison), Format::Text) => {
                if pairs.len() > 1 {
                    writeln!(out, "\n# {title}")?;
                }
                write_binary_diff(&mut out, comparison, args.verbosity())?;
            }
            (Err(why), Format::Text) => writeln!(out, "not judged: {title}: {why}")?,
        }
    }
    if args.format == Format::Text && pairs.len() > 1 {
        writeln!(out, "\n# {same} of {} same", pairs.len())?;
    }
    out.flush()?;
    Ok(Outcome::holds_if(same == pairs.len()))
}
