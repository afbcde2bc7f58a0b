//! `fwdcheck check`.

use std::io::Write;

use anyhow::bail;
use fwdcheck_ocloc::Release;
use fwdcheck_report::{Checked, write_check};
use fwdcheck_rules::{Finding, Row};
use fwdcheck_trace::{FailureKind, Quirk, Scenario};
use serde::Serialize;

use crate::options::{ScenarioArgs, ToolchainArgs, for_each_in_order};
use crate::output::{self, Format, Outcome};

/// Apply the forwarding rules, and show where each option goes wrong
#[derive(clap::Args)]
#[command(after_help = "\
The exit status is 1 if a finding is an error. Flags that the driver or ocloc refuses as written
are shown as such, and are no finding.

Examples:
  fwdcheck check --toolchain oneapi-2025.3 -- -fsycl --offload-new-driver \\
      -fsycl-targets=intel_gpu_pvc -Xs \"-options '-DA -DB'\" a.cpp
  fwdcheck check --toolchain icpx --ocloc 22.43 --format json --scenarios lines.jsonl")]
pub struct Args {
    #[command(flatten)]
    toolchain: ToolchainArgs,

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
    toolchain: &'a str,
    findings: Vec<Explained<'a>>,
    table: &'a [Row],
    /// Why the compiler stopped.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error_kind: Option<FailureKind>,
}

#[derive(Serialize)]
struct Explained<'a> {
    #[serde(flatten)]
    finding: &'a Finding,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    quirks: &'a Vec<Quirk>,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let scenarios = args.input.load()?;
    let toolchain = args.toolchain.start()?;
    let title = toolchain.title();
    let mut out = output::stdout();
    if args.format == Format::Text {
        writeln!(out, "# {title}, ocloc {}", args.ocloc)?;
    }
    let (mut faulty, mut unsupported) = (0, 0);
    let judge = |scenario: &Scenario| {
        let trace = toolchain.trace(scenario)?;
        let report = toolchain.check(scenario, &trace, args.ocloc);
        let causes = toolchain.causes_of_each(scenario, &report.findings, args.ocloc);
        Ok((trace, report, causes))
    };
    for_each_in_order(&scenarios, judge, |scenario, (trace, report, causes)| {
        faulty += usize::from(report.has_errors());
        let kind = trace.failure.as_ref().map(|failure| failure.kind);
        unsupported += usize::from(kind == Some(FailureKind::Unsupported));
        let checked = Checked {
            scenario,
            trace: &trace,
            report: &report,
            causes: &causes,
        };
        match args.format {
            Format::Json => output::write_json_line(&mut out, &record(checked, &title))?,
            Format::Text => {
                if args.input.is_batch() {
                    writeln!(out, "\n# {}", scenario.id)?;
                }
                write_check(&mut out, checked)?;
            }
        }
        Ok(())
    })?;
    if args.format == Format::Text && args.input.is_batch() {
        writeln!(
            out,
            "\n# errors in {faulty} of {} scenarios",
            scenarios.len()
        )?;
    }
    out.flush()?;
    if unsupported > 0 && unsupported == scenarios.len() {
        bail!("nothing was judged: {title} cannot run these flags here");
    }
    Ok(Outcome::holds_if(faulty == 0))
}

fn record<'a>(checked: Checked<'a>, toolchain: &'a str) -> Record<'a> {
    let findings = checked.report.findings.iter().zip(checked.causes);
    let failure = checked.trace.failure.as_ref();
    Record {
        id: &checked.scenario.id,
        toolchain,
        findings: findings
            .map(|(finding, quirks)| Explained { finding, quirks })
            .collect(),
        table: &checked.report.table,
        error: failure.map(|failure| failure.message.as_str()),
        error_kind: failure.map(|failure| failure.kind),
    }
}
