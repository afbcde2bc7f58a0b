//! `fwdcheck audit`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::ensure;
use fwdcheck_core::config::Config;
use fwdcheck_diagnose::audit::{Cause, Diagnosed, Diagnosis, Input};
use fwdcheck_report::{Verbosity, write_diagnosis};
use fwdcheck_rules::accepted::{Baseline, Command};
use fwdcheck_toolchain::{Evaluator, Question, Toolchain};

use crate::options::{GpuArgs, OclocArgs, UsersToolchainArgs};
use crate::output::{self, Format, Outcome};
use crate::report_file::{ReportFile, ReportKind};

/// Tell what is wrong with a build today, what the new offload model (--offload-new-driver) does to it, and how to mend it
#[derive(clap::Args)]
#[command(after_help = "\
Nothing found in the input is ever run.

Examples:
  fwdcheck audit build/
  ninja -C build -t commands | fwdcheck audit -
  fwdcheck audit --toolchain icpx --baseline accepted.jsonl build/
  fwdcheck audit --toolchain oneapi-2025.2 --against oneapi-2025.3 build/")]
pub struct Args {
    /// Build folders, their files, logs, or pasted commands and errors; `-` is standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    toolchain: UsersToolchainArgs,

    /// Compare with this toolchain, in the build's own offload model, instead of with the new offload model
    #[arg(long, value_name = "T")]
    against: Option<String>,

    #[command(flatten)]
    gpus: GpuArgs,

    /// Fail unless every target starts from AOT code on these devices
    #[arg(long, value_name = "LIST")]
    expect_device: Vec<String>,

    #[command(flatten)]
    ocloc: OclocArgs,

    /// Fail only on what this file does not accept
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// Accept all that is found now
    #[arg(long, value_name = "FILE", conflicts_with = "baseline")]
    write_baseline: Option<PathBuf>,

    /// Name every target, and show each fix as commands and as CMake
    #[arg(long)]
    details: bool,

    /// Write the audit as one self-contained page too
    #[arg(long, value_name = "FILE", value_parser = ReportKind::Html.parser())]
    html: Option<ReportFile>,

    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let (given, execution) = (args.toolchain.start()?, &args.toolchain.execution);
    let config = given.as_ref().map_or(Config::NONE, Toolchain::config);
    let mut input = Input::read(&args.paths, config)?;
    let toolchain = match given {
        Some(given) => given,
        None => input.release()?.into(),
    };
    let ocloc = &args.ocloc.resolve(execution)?;
    let against = execution.resolve_if_given(args.against.as_deref())?;
    let evaluator = Evaluator {
        wanted: &args.gpus.wanted(&args.expect_device)?,
        explains: true,
        warns_of_idle_flags: true,
        builds: true,
        ..Evaluator::new(&toolchain, ocloc)
    };
    let question = Question {
        evaluator,
        against: against.as_ref(),
    };
    let baseline = args.baseline.as_ref();
    let mut baseline = (baseline.map(|path| Baseline::read(path, Command::Audit))).transpose()?;
    let mut audit = input.diagnose(&question)?;
    audit.subject += &execution.config_in_heading();
    if let Some(path) = &args.write_baseline {
        ensure!(
            audit.has_judged(),
            "{} is not written, as no device code is judged",
            path.display()
        );
        OclocArgs::ensure_all_answered(ocloc)?;
        baseline
            .insert(audit.baseline())
            .write(path, Command::Audit)?;
    }
    if let Some(baseline) = &baseline {
        audit.hold_against(baseline);
    }
    if let Some(file) = &args.html {
        file.write(&fwdcheck_report::diagnosis_page(&audit))?;
    }

    let mut out = output::report_stdout(args.format, false);
    match args.format {
        Format::Text if args.details => write_diagnosis(&mut out, &audit, Verbosity::All)?,
        Format::Text => write_diagnosis(&mut out, &audit, Verbosity::Screen)?,
        Format::Json => write_json(&mut out, &audit, execution.config_name().as_deref())?,
    }
    out.flush()?;
    OclocArgs::ensure_all_answered(ocloc)?;
    Ok(Outcome::holds_if(audit.holds()))
}

#[derive(serde::Serialize)]
struct Record<'a> {
    #[serde(flatten)]
    target: &'a Diagnosed,
    #[serde(skip_serializing_if = "Option::is_none")]
    config: Option<&'a str>,
}

fn write_json(out: &mut impl Write, audit: &Diagnosis, config: Option<&str>) -> io::Result<()> {
    let mut err = io::stderr();
    for note in &audit.notes {
        writeln!(err, "fwdcheck: note: {note}")?;
    }
    let doubts = audit.targets.iter().flat_map(|it| &it.target.unresolved);
    for doubt in doubts.filter(|doubt| doubt.cause == Cause::CutOff) {
        writeln!(err, "fwdcheck: warning: {}: {}", doubt.place, doubt.message)?;
    }
    for target in &audit.targets {
        output::write_json_line(out, &Record { target, config })?;
    }
    Ok(())
}
