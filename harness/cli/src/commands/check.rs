//! `fwdcheck check`.

use std::io::Write;

use anyhow::bail;
use fwdcheck_core::{FailureKind, NotJudged, Obstacle, Quirk, RealBuild};
use fwdcheck_diagnose::audit::Pasted;
use fwdcheck_report::{Answer, Checked};
use fwdcheck_rules::runs::Run;
use fwdcheck_rules::{Finding, Row, Rule};
use fwdcheck_toolchain::{Evaluation, Evaluator, Toolchain, ToolchainError};
use serde::Serialize;

use crate::batch::{Batch, BatchArgs};
use crate::options::for_each_in_order;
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
    batch: BatchArgs,
}

#[derive(Serialize)]
struct Record<'a> {
    id: &'a str,
    toolchain: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    config: Option<&'a str>,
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
    let batch = Batch::start(args.batch)?;
    let evaluator = Evaluator {
        explains: true,
        ..batch.evaluator()
    };
    let (title, format) = (batch.toolchain.title(), batch.args.format);
    let mut out = output::report_stdout(format, false);
    // The answer comes first, so the text waits for it.
    let (mut text, mut answers) = (Vec::new(), Vec::new());
    let (mut faulty, mut unjudged) = (0, Unjudged::default());
    let check = |pasted: &Pasted| Ok(check(pasted, evaluator)?);
    for_each_in_order(&batch.scenarios, check, |pasted, mut checked| {
        faulty += usize::from(checked.is_faulty());
        unjudged.note(&pasted.scenario, checked.not_judged.as_ref());
        if format == Format::Json {
            let record = record(&checked, &title, batch.config.as_deref());
            return Ok(output::write_json_line(&mut out, &record)?);
        }
        // Those of the evaluation have a hop, and are shown with their ways.
        checked.advice.retain(|it| it.hop.is_none());
        checked.runs.retain(|_| !evaluator.wanted.on.is_empty());
        answers.push(checked.answer());
        if let Some(heading) = batch.heading(&pasted.scenario) {
            writeln!(text, "{heading}\n{}", checked.answer())?;
        }
        Ok(checked.write(&mut text)?)
    })?;
    let (answer, total) = (Answer::of_all(&answers, "scenario"), batch.scenarios.len());
    let counts = format!("errors in {faulty} of {total} scenarios");
    batch.finish(&mut out, &answer, &text, &counts, &unjudged)?;
    if faulty == 0 && unjudged.count() > 0 {
        bail!("{} on {title}", unjudged.in_words(total));
    }
    Ok(Outcome::holds_if(faulty == 0))
}

fn check(pasted: &Pasted, evaluator: Evaluator) -> Result<Checked, ToolchainError> {
    let evaluation = evaluator.evaluate(&pasted.scenario)?;
    let shows_no_fault = evaluation.trace.is_ok() && !evaluation.report.has_errors();
    let why = not_judged(&evaluation, evaluator.toolchain)?;
    let why = why.or(pasted.unseen.clone().filter(|_| shows_no_fault));
    let mut advice = evaluator.advise(&evaluation)?;
    // To refuse sound flags is the compiler's doing, and nothing is known of them then.
    advice.retain(|it| why.is_none() || it.rule != Rule::DriverRefuses);
    advice.retain(|it| it.fix.is_some() || !it.rule.is_of_forwarding());
    let mut runs = evaluation.runs(evaluator.wanted);
    if let Some(why) = &pasted.unseen {
        runs.iter_mut().for_each(|it| it.doubt(&why.reason));
    }
    Ok(Checked {
        causes: evaluator.causes(&pasted.scenario, &evaluation.report.findings),
        evaluation,
        advice,
        runs,
        not_judged: why,
    })
}

/// An error is an answer, however little else was seen. So is the refusal of flags that are wrong.
fn not_judged(it: &Evaluation, toolchain: &Toolchain) -> Result<Option<NotJudged>, ToolchainError> {
    let mut why = it.trace.not_judged().filter(|_| !it.report.has_errors());
    let is_refused = why
        .as_ref()
        .is_some_and(|it| it.obstacle == Obstacle::Refused);
    if is_refused && toolchain.is_due_to_flags(&it.scenario, Obstacle::Refused)? {
        why = None;
    }
    Ok(it.unmodelled.clone().or(why))
}

fn record<'a>(checked: &'a Checked, toolchain: &'a str, config: Option<&'a str>) -> Record<'a> {
    let it = &checked.evaluation;
    let (failure, build) = (it.trace.failure.as_ref(), it.build.as_ref());
    let findings = it.report.findings.iter().zip(&checked.causes);
    Record {
        id: &it.scenario.id,
        toolchain,
        config,
        findings: findings
            .map(|(finding, quirks)| Explained { finding, quirks })
            .collect(),
        table: &it.report.table,
        runs: &checked.runs,
        advice: &checked.advice,
        error: failure.map(|failure| failure.message.as_str()),
        error_kind: failure.map(|failure| failure.kind),
        not_judged: checked.not_judged.as_ref(),
        images: build.map(RealBuild::image_count),
        not_built: build.and_then(RealBuild::not_built),
    }
}
