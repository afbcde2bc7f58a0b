//! `fwdcheck diff`.

use std::collections::BTreeMap;
use std::io::Write;

use fwdcheck_ocloc::Release;
use fwdcheck_report::write_diff;
use fwdcheck_rules::{Comparison, Verdict, compare};
use fwdcheck_trace::{OffloadModel, Scenario};
use serde::Serialize;

use crate::options::{ScenarioArgs, ToolchainArgs, for_each_in_order};
use crate::output::{self, Format, Outcome};

/// Compare what each device gets: old offload model against new, or two toolchains
#[derive(clap::Args)]
#[command(after_help = "\
The verdict is same, changed, fails (only the old one builds), old-fails or both-fail. The exit
status is 1 unless every verdict is same.

Examples:
  fwdcheck diff --toolchain oneapi-2025.3 -- -fsycl -fsycl-targets=intel_gpu_pvc -O0 -g a.cpp
  fwdcheck diff --toolchain oneapi-2025.2 --against oneapi-2025.3 --scenarios lines.jsonl")]
pub struct Args {
    #[command(flatten)]
    toolchain: ToolchainArgs,

    /// Run the flags as they are, with --toolchain as the old side and T as the new
    #[arg(long, value_name = "T")]
    against: Option<String>,

    /// The release of ocloc that gets the options
    #[arg(long, value_name = "RELEASE", default_value_t)]
    ocloc: Release,

    #[arg(long, value_enum, default_value_t)]
    format: Format,

    #[command(flatten)]
    input: ScenarioArgs,
}

#[derive(Serialize)]
struct Record<'a> {
    id: &'a str,
    #[serde(flatten)]
    comparison: &'a Comparison,
    old: &'a str,
    new: &'a str,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let scenarios = args.input.load()?;
    let toolchain = args.toolchain.start()?;
    let against = args.against.as_ref();
    let against = (against.map(|name| args.toolchain.execution.resolve(name))).transpose()?;
    let [old, new] = match &against {
        Some(other) => [toolchain.title(), other.title()],
        None => ["old", "new"].map(|model| format!("{}, {model} model", toolchain.title())),
    };
    let mut out = output::stdout();
    if args.format == Format::Text {
        writeln!(out, "# {old} → {new} (ocloc {})", args.ocloc)?;
    }
    let judge = |scenario: &Scenario| {
        let (before, after) = match &against {
            Some(other) => (toolchain.trace(scenario)?, other.trace(scenario)?),
            None => (
                toolchain.trace(&scenario.in_model(OffloadModel::Old))?,
                toolchain.trace(&scenario.in_model(OffloadModel::New))?,
            ),
        };
        Ok(compare(&before, &after, args.ocloc))
    };
    let mut counts = BTreeMap::<Verdict, usize>::new();
    for_each_in_order(&scenarios, judge, |scenario, comparison| {
        *counts.entry(comparison.verdict).or_default() += 1;
        match args.format {
            Format::Json => {
                let record = Record {
                    id: &scenario.id,
                    comparison: &comparison,
                    old: &old,
                    new: &new,
                };
                output::write_json_line(&mut out, &record)?;
            }
            Format::Text => {
                if args.input.is_batch() {
                    writeln!(out, "\n# {}", scenario.id)?;
                }
                write_diff(&mut out, scenario, &comparison)?;
            }
        }
        Ok(())
    })?;
    if args.format == Format::Text && args.input.is_batch() {
        let counted = counts
            .iter()
            .map(|(verdict, count)| format!("{count} {verdict}"));
        writeln!(out, "\n# {}", counted.collect::<Vec<_>>().join(", "))?;
    }
    out.flush()?;
    Ok(Outcome::holds_if(
        counts.keys().all(|verdict| *verdict == Verdict::Same),
    ))
}
