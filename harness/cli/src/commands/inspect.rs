//! `fwdcheck inspect`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use fwdcheck_binary::Image;
use fwdcheck_diagnose::inspect::{Comparison, Expected, Finding, Inspection};
use fwdcheck_report::{Detail, write_binary_diff, write_inspection};
use fwdcheck_rules::Verdict;
use fwdcheck_rules::accepted::{Baseline, Command};
use serde::Serialize;

use crate::output::{self, Format, Outcome};
use crate::report_file::{ReportFile, ReportKind};

/// Show the device code that programs, libraries, objects and wheels really hold
#[derive(clap::Args)]
#[command(after_help = "\
Nothing is loaded or run. The exit status is 1 for an error-level finding, a verdict other than
same, or input without any kernel; and 2 if a file cannot be read.

Examples:
  fwdcheck inspect build/app
  fwdcheck inspect dist/kernels-1.0-py3-none-any.whl --expect-device pvc,bmg
  fwdcheck inspect old/app --against new/app")]
pub struct Args {
    /// Programs, shared or static libraries, objects, wheels, tarballs, or folders of them
    #[arg(value_name = "FILE", required = true)]
    paths: Vec<PathBuf>,

    /// Compare FILE, as the old build, with this new one, by kernel and device
    #[arg(long, value_name = "NEW", conflicts_with_all = ["expect_device", "baseline", "write_baseline"])]
    against: Option<PathBuf>,

    /// Fail unless every kernel has ready code for these: pvc,bmg, 12.60.7, xe2, cpu, sm_80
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
    fn detail(&self) -> Detail {
        if self.details {
            Detail::All
        } else {
            Detail::Screen
        }
    }
}

#[derive(Serialize)]
struct FileRecord<'a> {
    id: &'a str,
    compilers: &'a [String],
    runtime: Option<&'a str>,
    images: &'a [Image],
    findings: &'a [Finding],
}

#[derive(Serialize)]
struct ComparisonRecord<'a> {
    id: &'a str,
    #[serde(flatten)]
    comparison: &'a Comparison,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    if let Some(new) = &args.against {
        return compare(&args, new);
    }
    let expected = match &args.expect_device[..] {
        [] => Vec::new(),
        lists => Expected::parse_list(&lists.join(",")).context("--expect-device")?,
    };
    let baseline = args.baseline.as_ref();
    let mut baseline = (baseline.map(|path| Baseline::read(path, Command::Inspect))).transpose()?;
    let mut inspection = Inspection::of(&args.paths, &expected);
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
        Format::Text => write_inspection(&mut out, &inspection, args.detail())?,
        Format::Json => {
            for file in &inspection.files {
                let record = FileRecord {
                    id: &file.id,
                    compilers: &file.binary.compilers,
                    runtime: file.binary.runtime.as_deref(),
                    images: &file.binary.images,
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

/// Whether there is none to report.
fn report_unreadable(inspection: &Inspection) -> io::Result<bool> {
    for file in &inspection.unreadable {
        let message = format!("{}: {}", file.id, file.error);
        writeln!(
            io::stderr(),
            "fwdcheck: error: {}",
            fwdcheck_report::printable(&message)
        )?;
    }
    Ok(inspection.unreadable.is_empty())
}

fn compare(args: &Args, new: &Path) -> anyhow::Result<Outcome> {
    let [old] = &args.paths[..] else {
        bail!("--against compares one file, folder or wheel with another");
    };
    let sides = [old, new].map(|path| Inspection::of(&[path], &[]));
    if !(report_unreadable(&sides[0])? & report_unreadable(&sides[1])?) {
        return Ok(Outcome::BAD_INPUT);
    }
    let pairs = sides[0].against(&sides[1]);
    let subject = format!("{} → {}", old.display(), new.display());
    if let Some(file) = &args.html {
        file.write(&fwdcheck_report::comparison_page(&subject, &pairs))?;
    }
    let mut out = output::report_stdout(args.format, false);
    if args.format == Format::Text {
        writeln!(out, "# {subject}")?;
    }
    let mut same = 0;
    for (id, comparison) in &pairs {
        let is_same = comparison
            .as_ref()
            .is_ok_and(|it| it.verdict == Verdict::Same);
        same += usize::from(is_same);
        let title = fwdcheck_report::printable(id);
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
            (Ok(comparison), Format::Text) if pairs.len() == 1 => {
                write_binary_diff(&mut out, comparison, args.detail())?;
            }
            (Ok(_), Format::Text) if is_same && !args.details => {}
            (Ok(comparison), Format::Text) => {
                writeln!(out, "\n# {title}")?;
                write_binary_diff(&mut out, comparison, args.detail())?;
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
