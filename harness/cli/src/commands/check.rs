//! `fwdcheck check`.

use std::io::Write;
use std::path::Path;

use anyhow::ensure;
use fwdcheck_core::{FailureKind, NotJudged, Obstacle, Quirk, RealBuild};
use fwdcheck_diagnose::audit::Pasted;
use fwdcheck_report::{Answer, Checked};
use fwdcheck_rules::runs::Run;
use fwdcheck_rules::{Finding, Row, Rule};
use fwdcheck_toolchain::{Evaluation, Evaluator, Toolchain, ToolchainError};
use serde::Serialize;

use crate::options::{GpuArgs, OclocArgs, ScenarioArgs, UsersToolchainArgs, for_each_in_order};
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
    gpus: GpuArgs,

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
    /// On the GPUs of `--on`, or else on those that are built.
    runs: &'a [Run],
    /// What the flags' author evidently meant, and does not get.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    advice: &'a [Finding],
    /// Why the compiler stopped.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error_kind: Option<FailureKind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    not_judged: Option<&'a NotJudged>,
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
    let ocloc = &args.ocloc.resolve(&args.toolchain.execution)?;
    let title = toolchain.title();
    let mut out = output::report_stdout(args.format, false);
    // The answer comes first, so the text waits for it.
    let (mut text, mut answers) = (Vec::new(), Vec::new());
    let (mut faulty, mut unjudged) = (0, Unjudged::default());
    let config = args.toolchain.execution.config_in_use();
    let wanted = &args.gpus.wanted(&[])?;
    let evaluator = Evaluator {
        toolchain: &toolchain,
        ocloc,
        wanted,
        explains: true,
        warns_of_idle_flags: true,
        builds: !args.no_build,
    };
    let judge = |Pasted {
                     scenario, unseen, ..
                 }: &Pasted| {
        let evaluation = evaluator.evaluate(scenario)?;
        let causes = evaluator.causes(scenario, &evaluation.report.findings);
        let why = evaluation
            .unmodelled
            .clone()
            .or(not_judged(&evaluation, &toolchain)?);
        let why = why.or(unseen
            .clone()
            .filter(|_| evaluation.trace.is_ok() && !evaluation.report.has_errors()));
        let mut advice = evaluator.advise(&evaluation)?;
        // To refuse sound flags is the compiler's doing, and nothing is known of them then.
        advice.retain(|it| {
            (why.is_none() || it.rule != Rule::DriverRefuses)
                && (it.fix.is_some() || !it.rule.is_of_forwarding())
        });
        let mut runs = evaluation.runs(wanted);
        if let Some(why) = unseen {
            runs.iter_mut()
                .for_each(|it| *it = it.in_doubt(&why.reason));
        }
        Ok((evaluation, causes, why, advice, runs))
    };
    for_each_in_order(
        &scenarios,
        judge,
        |Pasted { scenario, .. }, (evaluation, causes, why, mut advice, runs)| {
            let fails = why.is_none() && !evaluation.program().builds();
            faulty += usize::from(
                evaluation.report.has_errors() || advice.iter().any(Finding::is_error) || fails,
            );
            unjudged.note(scenario, why.as_ref());
            if args.format == Format::Text {
                // Those of the evaluation have a hop, and are shown with their ways.
                advice.retain(|it| it.hop.is_none());
            }
            let checked = Checked {
                evaluation: &evaluation,
                causes: &causes,
                advice: &advice,
                runs: &runs,
                not_judged: why.as_ref(),
            };
            match args.format {
                Format::Json => {
                    output::write_json_line(&mut out, &record(checked, &title, config))?
                }
                Format::Text => {
                    answers.push(checked.answer());
                    if args.input.is_batch() {
                        writeln!(text, "\n# {}\n{}", scenario.id, checked.answer())?;
                    }
                    Checked {
                        runs: if wanted.on.is_empty() { &[] } else { &runs },
                        ..checked
                    }
                    .write(&mut text)?;
                    if let Some(reason) = evaluation.build.as_ref().and_then(RealBuild::not_built) {
                        writeln!(text, "the linked program is not judged: {reason}")?;
                    }
                }
            }
            Ok(())
        },
    )?;
    if args.format == Format::Text {
        let heading = args.toolchain.execution.heading(&toolchain, ocloc);
        Answer::of_all(&answers, "scenario").write(&mut out, &heading)?;
        out.write_all(&text)?;
    }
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
    OclocArgs::ensure_all_answered(ocloc)?;
    ensure!(
        faulty > 0 || unjudged.count() == 0,
        "{} on {title}",
        unjudged.in_words(scenarios.len())
    );
    Ok(Outcome::holds_if(faulty == 0))
}

/// An error is an answer, however little else was seen. So is the refusal of flags that are wrong.
fn not_judged(
    Evaluation {
        scenario,
        trace,
        report,
        ..
    }: &Evaluation,
    toolchain: &Toolchain,
) -> Result<Option<NotJudged>, ToolchainError> {
    let Some(why) = trace.not_judged().filter(|_| !report.has_errors()) else {
        return Ok(None);
    };
    let is_rightly_refused =
        why.obstacle == Obstacle::Refused && toolchain.is_due_to_flags(scenario, why.obstacle)?;
    Ok((!is_rightly_refused).then_some(why))
}

fn record<'a>(checked: Checked<'a>, toolchain: &'a str, config: Option<&Path>) -> Record<'a> {
    let Evaluation {
        scenario,
        trace,
        report,
        build,
        ..
    } = checked.evaluation;
    let failure = trace.failure.as_ref();
    Record {
        id: &scenario.id,
        toolchain,
        config: config.map(|it| it.display().to_string()),
        findings: report
            .findings
            .iter()
            .zip(checked.causes)
            .map(|(finding, quirks)| Explained { finding, quirks })
            .collect(),
        table: &report.table,
        runs: checked.runs,
        advice: checked.advice,
        error: failure.map(|failure| failure.message.as_str()),
        error_kind: failure.map(|failure| failure.kind),
        not_judged: checked.not_judged,
        images: build.as_ref().map(RealBuild::image_count),
        not_built: build.as_ref().and_then(RealBuild::not_built),
    }
}
