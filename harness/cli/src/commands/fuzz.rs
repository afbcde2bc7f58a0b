//! `fwdcheck fuzz`.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};
use fwdcheck_core::{OffloadModel, Scenario, words};
use fwdcheck_fuzz::generate::{Sample, Scope};
use fwdcheck_fuzz::{Campaign, Confirmation, Coverage, Failure, Known};
use fwdcheck_ocloc::Ocloc;
use fwdcheck_rules::Finding;
use fwdcheck_rules::accepted::{Baseline, Command};
use fwdcheck_runner::export;
use fwdcheck_system::output::write_atomically;
use fwdcheck_toolchain::Toolchain;
use fwdcheck_toolchain::real::running::GpuDriver;
use indicatif::{ProgressBar, ProgressFinish};
use serde::Serialize;

use super::export::free_path;
use crate::options::{OclocArgs, ToolchainArgs};
use crate::output::{self, Format, Outcome};

/// How each file of `--out` starts.
const FOUND: &str = "Found by fuzzing, as";
const BUILT_IN_CASES: u64 = 10_000;
const REAL_CASES: u64 = 100;

/// Generate command lines, and shrink each one that breaks a rule
#[derive(clap::Args)]
#[command(after_help = "\
Exits with 1 if it finds a failure, and else with 2 if the compiler keeps a line from being judged.

Examples:
  fwdcheck fuzz --toolchain oneapi-2025.3 --cases 20000
  fwdcheck fuzz --toolchain icpx --seed 7 --offload-model new --out found/
  fwdcheck fuzz --toolchain build/bin/clang++ --baseline fuzz.jsonl
  fwdcheck fuzz --toolchain reference+first-device-wins --format json")]
pub struct Args {
    #[command(flatten)]
    toolchain: ToolchainArgs,

    /// Command lines to generate [default: 10000, or 100 on a real compiler]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    cases: Option<u64>,

    #[command(flatten)]
    sample: SampleArgs,

    #[command(flatten)]
    ocloc: OclocArgs,

    /// On a real compiler, build no case and confirm no failure; with a baseline no case is built
    #[arg(long)]
    no_build: bool,

    /// Confirm each failure on this real GPU driver too, which needs no GPU
    #[arg(long, value_name = "DIR", conflicts_with = "no_build")]
    gpu_driver: Option<PathBuf>,

    /// Report only the failures that this file does not know, under any seed
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// Record the compiler's failures as expected, and report none
    #[arg(long, value_name = "FILE", conflicts_with_all = ["baseline", "out"])]
    write_baseline: Option<PathBuf>,

    /// Write each failure here, as a case file and as a plain lit test
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

/// Which command lines are generated.
#[derive(clap::Args)]
pub struct SampleArgs {
    /// The same seed gives the same command lines, whatever -j is
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// Leave out archives, sanitizers, link modes, odd quoting and other vendors' targets
    #[arg(long)]
    core: bool,

    /// Generate for one offload model [default: both]
    #[arg(long, value_name = "MODEL")]
    offload_model: Option<Model>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Model {
    Old,
    New,
}

impl SampleArgs {
    pub fn sample(&self) -> Sample {
        Sample {
            seed: self.seed,
            scope: if self.core { Scope::Core } else { Scope::Full },
            model: self.offload_model.map(|model| match model {
                Model::Old => OffloadModel::Old,
                Model::New => OffloadModel::New,
            }),
        }
    }
}

/// A bar on standard error, if that is a terminal.
pub fn progress(length: u64) -> ProgressBar {
    ProgressBar::new(length).with_finish(ProgressFinish::AndClear)
}

/// What a shell line for `toolchain` starts with.
pub fn program_of(toolchain: &Toolchain) -> String {
    let Some(real) = toolchain.real() else {
        return "icpx".to_owned();
    };
    let flags = real.needed_flags().iter().chain(&real.config().flags);
    words::join_shell(&Vec::from_iter(
        [real.name()].into_iter().chain(flags.map(String::as_str)),
    ))
}

#[derive(Serialize)]
struct Record<'a> {
    #[serde(flatten)]
    failure: &'a Failure,
    toolchain: &'a str,
    shell: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    files: Vec<String>,
    /// What a real build says of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    build: Option<Confirmation>,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let toolchain = args.toolchain.start()?;
    let ocloc = &args.ocloc.resolve(&args.toolchain.execution)?;
    let cases = args.cases.unwrap_or(match toolchain.is_real() {
        true => REAL_CASES,
        false => BUILT_IN_CASES,
    });
    ensure!(
        toolchain.is_dpcpp() || args.sample.sample().model != Some(OffloadModel::Old),
        "{} has no old offload model",
        toolchain.title()
    );
    ensure!(
        args.gpu_driver.is_none() || toolchain.is_real(),
        "`--gpu-driver` needs a real compiler, as a simulated one builds nothing"
    );
    let driver = args.gpu_driver.as_ref().map(|it| GpuDriver::open(it, None));
    let driver = driver.transpose()?;
    let (title, program) = (toolchain.title(), program_of(&toolchain));
    let mut out = output::report_stdout(args.format, false);
    if args.format == Format::Text {
        writeln!(out, "# {title}, seed {}", args.sample.seed)?;
        out.flush()?;
    }
    let mut campaign = Campaign::new(&toolchain, ocloc, args.sample.sample(), cases);
    if let Some(path) = &args.write_baseline {
        return write_baseline(path, campaign, &toolchain, ocloc, cases);
    }
    let baseline = args.baseline.map(|it| Baseline::read(&it, Command::Fuzz));
    let known = baseline.transpose()?.map(Known::of_baseline).transpose()?;
    if let Some(known) = &known {
        campaign = campaign.beyond(known);
    } else if !args.no_build {
        campaign = campaign.with_builds();
    }
    let bar = progress(cases);
    let mut counts = HashMap::new();
    while let Some(failures) = campaign.next_batch(|judged| bar.inc(judged))? {
        for mut failure in failures {
            let rule = failure.violation.finding.rule;
            let count = counts.entry(rule).or_default();
            *count += 1;
            // One case can fail in several ways, so its own name would not be unique.
            failure.scenario.id = format!("{rule}-{count}");
            let files = match &args.out {
                Some(folder) => write_files(folder, &failure)?,
                None => Vec::new(),
            };
            let mut build = if args.no_build {
                None
            } else {
                Confirmation::of(&failure, &toolchain, ocloc)?
            };
            if let Some(driver) = &driver {
                build = build
                    .map(|it| it.on_gpus(&failure, &toolchain, driver))
                    .transpose()?;
            }
            let record = Record {
                failure: &failure,
                toolchain: &title,
                shell: failure.scenario.shell_line(&program),
                files,
                build,
            };
            match args.format {
                Format::Json => output::write_json_line(&mut out, &record)?,
                Format::Text => write_text(&mut out, &record, &program)?,
            }
            bar.suspend(|| out.flush())?;
        }
    }
    bar.finish_and_clear();
    let coverage = campaign.coverage();
    let judged = coverage.judged();
    match args.format {
        Format::Json => write_not_judged(&mut output::report_stderr(false), coverage, cases)?,
        Format::Text => {
            match counts.values().sum::<usize>() {
                0 if coverage.unseen_model().is_some() || coverage.gaps.ensure_none().is_err() => {}
                0 if known.is_some() => writeln!(out, "No new failure in {judged} cases.")?,
                0 => writeln!(out, "No failure in {judged} cases.")?,
                distinct => writeln!(
                    out,
                    "\n{} of {judged} cases fail. Distinct failures: {distinct}.",
                    campaign.failing_cases()
                )?,
            }
            write_not_judged(&mut out, coverage, cases)?;
        }
    }
    out.flush()?;
    OclocArgs::ensure_all_answered(ocloc)?;
    if counts.is_empty() {
        if let Some(model) = coverage.unseen_model() {
            bail!("no forwarding was judged in the {model} offload model on {title}");
        }
        coverage.gaps.ensure_none()?;
    }
    Ok(Outcome::holds_if(counts.is_empty()))
}

fn write_baseline(
    path: &Path,
    campaign: Campaign<'_>,
    toolchain: &Toolchain,
    ocloc: &Ocloc,
    cases: u64,
) -> anyhow::Result<Outcome> {
    Baseline::ensure_replaceable(path, Command::Fuzz)?;
    let model = match toolchain.model() {
        None if toolchain.is_dpcpp() => Some(fwdcheck_fuzz::identify(toolchain)?.model),
        model => model,
    };
    let (known, bar) = (Known::of_model(model), progress(cases));
    let (baseline, coverage) = campaign
        .beyond(&known)
        .to_baseline(|judged| bar.inc(judged))?;
    bar.finish_and_clear();
    if let Some(model) = coverage.unseen_model() {
        bail!("no baseline written: nothing was judged in the {model} offload model");
    }
    OclocArgs::ensure_all_answered(ocloc)?;
    baseline.write(path, Command::Fuzz)?;
    let mut err = io::stderr();
    write_not_judged(&mut err, &coverage, cases)?;
    writeln!(err, "baseline written: {}", path.display())?;
    Ok(Outcome::HOLDS)
}

fn write_not_judged(out: &mut impl Write, coverage: &Coverage, cases: u64) -> io::Result<()> {
    if let count @ 1.. = cases - coverage.judged() {
        writeln!(out, "{count} of {cases} cases are not judged:")?;
    }
    for (model, count, first) in coverage.not_judged() {
        let reason = &first.reason;
        writeln!(
            out,
            "  {count} in the {model} offload model, such as: {reason}"
        )?;
    }
    Ok(())
}

/// Each passes once the fault is fixed.
fn write_files(folder: &Path, failure: &Failure) -> anyhow::Result<Vec<String>> {
    let Finding { rule, message, .. } = &failure.violation.finding;
    let purpose = format!("{FOUND} `{rule}`: {message}.");
    let files = [
        ("test", export::case_file(&failure.scenario, &purpose)?),
        ("cpp", export::lit_test(&failure.scenario, &purpose)?),
    ];
    let write = |(extension, text)| {
        let is_earlier = |old: &str| old.starts_with(&format!("// {FOUND} "));
        let path = free_path(folder, &failure.scenario.id, extension, is_earlier);
        write_atomically(&path, text)?;
        Ok(path.display().to_string())
    };
    files.into_iter().map(write).collect()
}

fn write_text(out: &mut impl Write, record: &Record, program: &str) -> io::Result<()> {
    let failure = record.failure;
    writeln!(out, "\n{}", failure.violation.finding)?;
    if let Some(steps) = &failure.against {
        let before = Scenario::new("", steps.clone()).shell_line(program);
        writeln!(out, "  from $ {before}")?;
        writeln!(out, "  to   $ {}", record.shell)?;
    } else {
        writeln!(out, "  $ {}", record.shell)?;
    }
    if let Some(build) = &record.build {
        writeln!(out, "  {build}")?;
    }
    for quirk in &failure.causes {
        writeln!(out, "  {quirk}: {}", quirk.summary())?;
    }
    for file in &record.files {
        writeln!(out, "  wrote {file}")?;
    }
    Ok(())
}
