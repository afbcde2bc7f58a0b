//! `fwdcheck merge`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::ensure;
use fwdcheck_ocloc::Ocloc;
use fwdcheck_report::{self as report, Overview, RunSize, Saved};
use fwdcheck_runner::CaseResult;

use crate::output::{self, Format, Outcome};
use crate::reports::{ReportArgs, write_answer, write_blind_spots};

/// Merge the results of shards or toolchains into one report
#[derive(clap::Args)]
#[command(after_help = "\
The exit status is that of the whole run, or 2 if a shard is missing, repeated, cut off or of
another compiler.

Examples:
  fwdcheck run --shard 1/2 --format json > 1.jsonl
  fwdcheck run --shard 2/2 --format json > 2.jsonl
  fwdcheck merge 1.jsonl 2.jsonl --html report.html --junit junit.xml")]
pub struct Args {
    /// What `fwdcheck run --format json` printed; `-` is standard input
    #[arg(value_name = "RESULTS", required = true)]
    files: Vec<PathBuf>,

    #[command(flatten)]
    reports: ReportArgs,

    /// Show every case, and every failure in full
    #[arg(short, long)]
    verbose: bool,

    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let merged = report::merge(&args.files)?;
    let overview = Overview::new(&merged.results, &merged.gaps, Ocloc::usual());
    args.reports.write(&overview, args.format)?;

    let toolchains: Vec<_> = (merged.results.chunk_by(|a, b| a.toolchain == b.toolchain)).collect();
    let mut out = output::report_stdout(args.format, args.reports.github);
    match args.format {
        Format::Text => {
            write_answer(&mut out, &overview)?;
            report::write_results(&mut out, &merged.results, args.verbose)?;
            write_counts(&mut out, &overview, &toolchains)?;
        }
        Format::Json => {
            for results in &toolchains {
                write_json(&mut out, results, merged.gaps.is_empty())?;
            }
            let mut err = output::report_stderr(args.reports.github);
            write_counts(&mut err, &overview, &toolchains)?;
        }
    }
    out.flush()?;
    let gaps = merged.gaps.join("\n  ");
    ensure!(gaps.is_empty(), "the results are incomplete:\n  {gaps}");
    Ok(Outcome::holds_if(overview.holds()))
}

fn write_counts(
    out: &mut impl Write,
    overview: &Overview<'_>,
    toolchains: &[&[CaseResult]],
) -> io::Result<()> {
    write_blind_spots(out, overview)?;
    toolchains.iter().try_for_each(|results| {
        report::write_counts(out, &results[0].toolchain_title, results)?;
        writeln!(out)
    })
}

/// Writes one toolchain's results as one run, which passes for whole only if it is.
fn write_json(out: &mut impl Write, results: &[CaseResult], is_whole: bool) -> io::Result<()> {
    let cases = results.len() + usize::from(!is_whole);
    let run = Some(RunSize {
        cases,
        selected: cases,
    });
    results.iter().cloned().try_for_each(|mut result| {
        result.shard = None;
        output::write_json_line(out, &Saved { result, run })
    })
}
