//! `fwdcheck check`.

use std::io::Write;

use anyhow::ensure;
use fwdcheck_core::{FailureKind, NotJudged, Obstacle, Quirk, Scenario, Trace, Witness};
use fwdcheck_diagnose::audit::Pasted;
use fwdcheck_report::Checked;
use fwdcheck_rules::{Finding, Report, Row};
use fwdcheck_toolchain::advice::{Advice, Adviser, Topic};
use fwdcheck_toolchain::{Toolchain, ToolchainError};
use serde::Serialize;

use crate::options::{OclocArgs, ScenarioArgs, UsersToolchainArgs, for_each_in_order};
use crate::output::{self, Format, Outcome, Unjudged};

/// Apply the forwarding rules, and show where each option goes wrong
#[derive(clap::Args)]
#[command(after_help = "\
The exit status is 1 for any error, a line that does not build included; and otherwise 2 if any line
is not judged.

Examples:
  fwdcheck check -- -fsycl --offload-new-driver \\
      -fsycl-targets=intel_gpu_pvc -Xs \"-options '-DA -DB'\" a.cpp
  fwdcheck check --toolchain icpx --ocloc 22.43 --format json --scenarios lines.jsonl")]
pub struct Args {
    #[command(flatten)]
    toolchain: UsersToolchainArgs,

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
    #[serde(skip_serializing_if = "Option::is_none")]
    config: Option<String>,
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
    let scenarios = args.input.load_whole()?;
    let toolchain = args.toolchain.start_for(&scenarios)?;
    let ocloc = args.ocloc.resolve(&args.toolchain.execution)?;
    let title = toolchain.title();
    let mut out = output::report_stdout(args.format, false);
    if args.format == Format::Text {
        let config = args.toolchain.execution.config_in_heading();
        writeln!(out, "# {title}, ocloc {ocloc}{config}")?;
    }
    let (mut faulty, mut unjudged) = (0, Unjudged::default());
    let config = args.toolchain.execution.config_in_use();
    let judge = |Pasted {
                     scenario, unseen, ..
                 }: &Pasted| {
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
        let why = why.or(unseen
            .clone()
            .filter(|_| trace.is_ok() && !report.has_errors()));
        let adviser = Adviser {
            toolchain: &toolchain,
            ocloc,
        };
        let mut advice = adviser.advise(scenario, &trace, &report.findings)?;
        // To refuse sound flags is the compiler's doing, and nothing is known of them then.
        advice.retain(|it| why.is_none() || it.topic != Topic::DriverRefuses);
        advice.retain(|it| it.fix.is_some() || !matches!(it.topic, Topic::Forwarding(_)));
        Ok((trace, report, causes, why, witness, advice))
    };
    for_each_in_order(
        &scenarios,
        judge,
        |Pasted { scenario, .. }, (trace, report, causes, why, witness, advice)| {
            let is_refused = report.table.iter().any(|row| row.refusal.is_some());
            let fails = why.is_none() && (is_refused || !trace.is_ok());
            faulty +=
                usize::from(report.has_errors() || advice.iter().any(Advice::is_error) || fails);
            let checked = Checked {
                scenario,
                trace: &trace,
                report: &report,
                causes: &causes,
            };
            unjudged.note(scenario, why.as_ref());
            match args.format {
                Format::Json => output::write_json_line(
                    &mut out,
                    &Record {
                        advice: &advice,
                        config: config.map(|it| it.display().to_string()),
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
        faulty > 0 || unjudged.count() == 0,
        "{} on {title}",
        unjudged.in_words(scenarios.len())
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
        config: None,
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
