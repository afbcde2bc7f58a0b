//! `fwdcheck check`.

use std::io::Write;

use anyhow::ensure;
use fwdcheck_report::Checked;
use fwdcheck_rules::{Finding, Report, Row};
use fwdcheck_toolchain::{Toolchain, ToolchainError};
use fwdcheck_trace::{FailureKind, NotJudged, Obstacle, Quirk, Scenario, Trace, Witness};
use serde::Serialize;

use crate::options::OclocArgs;
use crate::options::{ScenarioArgs, ToolchainArgs, for_each_in_order};
use crate::output::{self, Format, Outcome, Unjudged};
use fwdcheck_advice::{Advice, Adviser, Topic};

/// Apply the forwarding rules, and show where each option goes wrong
#[derive(clap::Args)]
#[command(after_help = "\
The exit status is 1 if a finding is an error, and 2 if nothing was judged. Flags that ocloc or the
reference refuses as written are shown as such, and are no finding.

Examples:
  fwdcheck check --toolchain oneapi-2025.3 -- -fsycl --offload-new-driver \\
      -fsycl-targets=intel_gpu_pvc -Xs \"-options '-DA -DB'\" a.cpp
  fwdcheck check --toolchain icpx --ocloc 22.43 --format json --scenarios lines.jsonl")]
pub struct Args {
    #[command(flatten)]
    toolchain: ToolchainArgs,

    #[command(flatten)]
    ocloc: OclocArgs,

    /// On a real compiler, judge only what it says, which is four times as fast
    #[arg(long)]
    no_build: bool,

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
    /// What the flags' author evidently meant, and does not get.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    advice: &'a [Advice],
    /// Why the compiler stopped.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error_kind: Option<FailureKind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    not_judged: Option<NotJudged>,
    /// How many images of a real build were judged.
    #[serde(skip_serializing_if = "Option::is_none")]
    images: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    not_built: Option<&'a str>,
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
    let ocloc = args.ocloc.resolve(&args.toolchain.execution)?;
    let title = toolchain.title();
    let mut out = output::report_stdout(args.format, false);
    if args.format == Format::Text {
        writeln!(out, "# {title}, ocloc {}", ocloc)?;
    }
    let (mut faulty, mut unjudged) = (0, Unjudged::default());
    let mut is_any_seen = false;
    let judge = |scenario: &Scenario| {
        let trace = toolchain.trace(scenario)?;
        let mut report = toolchain.check(scenario, &trace, ocloc);
        let unmodelled = toolchain.unmodelled(scenario, &trace);
        let witness = match args.no_build || unmodelled.is_some() {
            true => None,
            false => toolchain.witness(scenario, &trace)?,
        };
        if let Some(witness) = &witness {
            let found = toolchain.check_program(scenario, &trace, &report.findings, witness, ocloc);
            report.findings.splice(0..0, found);
        }
        let causes = toolchain.causes_of_each(scenario, &report.findings, ocloc);
        let why = unmodelled.or(not_judged(scenario, &trace, &report)?);
        let adviser = Adviser {
            toolchain: &toolchain,
            ocloc,
        };
        let mut advice = adviser.advise(scenario, &trace, &report.findings)?;
        advice.retain(|it| it.fix.is_some() || !matches!(it.topic, Topic::Forwarding(_)));
        Ok((trace, report, causes, why, witness, advice))
    };
    for_each_in_order(
        &scenarios,
        judge,
        |scenario, (trace, report, causes, why, witness, advice)| {
            faulty += usize::from(report.has_errors());
            let checked = Checked {
                scenario,
                trace: &trace,
                report: &report,
                causes: &causes,
            };
            unjudged.note(scenario, why.as_ref());
            is_any_seen |= report.has_errors() || (why.is_none() && trace.not_judged().is_none());
            match args.format {
                Format::Json => output::write_json_line(
                    &mut out,
                    &Record {
                        advice: &advice,
                        ..record(checked, &title, why, witness.as_ref())
                    },
                )?,
                Format::Text => {
                    if args.input.is_batch() {
                        writeln!(out, "\n# {}", scenario.id)?;
                    }
                    checked.write_with(&mut out, why.as_ref(), &advice)?;
                    if let Some(reason) = witness.as_ref().and_then(Witness::not_built) {
                        writeln!(out, "the linked program is not judged: {reason}")?;
                    }
                }
            }
            Ok(())
        },
    )?;
    if args.format == Format::Text && args.input.is_batch() {
        writeln!(
            out,
            "\n# errors in {faulty} of {} scenarios",
            scenarios.len()
        )?;
    }
    if args.input.is_batch() {
        unjudged.write(&mut out, args.format, scenarios.len())?;
    }
    out.flush()?;
    ensure!(
        is_any_seen || unjudged.count() == 0,
        "nothing was judged on {title}"
    );
    Ok(Outcome::holds_if(faulty == 0))
}

/// An error is an answer, however little else was seen. So is the refusal of flags that are wrong.
fn not_judged(
    scenario: &Scenario,
    trace: &Trace,
    report: &Report,
) -> Result<Option<NotJudged>, ToolchainError> {
    let Some(why) = trace.not_judged().filter(|_| !report.has_errors()) else {
        return Ok(None);
    };
    let is_rightly_refused =
        why.obstacle == Obstacle::Refused && Toolchain::is_due_to_flags(scenario, why.obstacle)?;
    Ok((!is_rightly_refused).then_some(why))
}

fn record<'a>(
    checked: Checked<'a>,
    toolchain: &'a str,
    not_judged: Option<NotJudged>,
    witness: Option<&'a Witness>,
) -> Record<'a> {
    let findings = checked.report.findings.iter().zip(checked.causes);
    let failure = checked.trace.failure.as_ref();
    Record {
        id: &checked.scenario.id,
        toolchain,
        findings: findings
            .map(|(finding, quirks)| Explained { finding, quirks })
            .collect(),
        table: &checked.report.table,
        advice: &[],
        error: failure.map(|failure| failure.message.as_str()),
        error_kind: failure.map(|failure| failure.kind),
        not_judged,
        images: witness.map(Witness::image_count),
        not_built: witness.and_then(Witness::not_built),
    }
}
