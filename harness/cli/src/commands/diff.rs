//! `fwdcheck diff`.

use std::io::Write;

use fwdcheck_core::program::Kernel;
use fwdcheck_core::{NotJudged, OffloadModel};
use fwdcheck_diagnose::audit::Pasted;
use fwdcheck_report::{Answer, Standing, write_diff};
use fwdcheck_rules::{Change, Comparison, Verdict};
use fwdcheck_toolchain::Question;
use serde::Serialize;

use crate::batch::{Batch, BatchArgs};
use crate::options::for_each_in_order;
use crate::output::{self, Format, Outcome, Unjudged};

/// Compare what each device gets: old offload model against new, or two toolchains
#[derive(clap::Args)]
#[command(after_help = "\
The verdict is same, changed, fails (it builds only before the change), old-fails (only after it),
both-fail (neither before nor after) or not-judged.
The exit status is 1 unless every verdict is same.

Examples:
  fwdcheck diff -- -fsycl -fsycl-targets=intel_gpu_pvc -O0 -g a.cpp
  fwdcheck diff --toolchain oneapi-2025.2 --against oneapi-2025.3 --scenarios lines.jsonl")]
pub struct Args {
    #[command(flatten)]
    batch: BatchArgs,

    /// Run the flags as they are, with --toolchain before the change and T after it
    #[arg(long, value_name = "T")]
    against: Option<String>,
}

#[derive(Serialize)]
struct Record<'a> {
    id: &'a str,
    verdict: &'a str,
    changes: &'a [Change],
    #[serde(skip_serializing_if = "Option::is_none")]
    not_judged: Option<&'a NotJudged>,
    old: &'a str,
    new: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    config: Option<&'a str>,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let batch = Batch::start(args.batch)?;
    let execution = &batch.args.toolchain.execution;
    let against = execution.resolve_if_given(args.against.as_deref())?;
    let (title, format) = (batch.toolchain.title(), batch.args.format);
    let [old, new] = match &against {
        Some(other) => [title, other.title()],
        None => OffloadModel::ALL.map(|model| format!("{title}, {model} offload model")),
    };
    let question = Question {
        evaluator: batch.evaluator(),
        against: against.as_ref(),
    };
    let mut out = output::report_stdout(format, false);
    // The answer comes first, so the text waits for it.
    let (mut text, mut verdicts, mut unjudged) = (Vec::new(), Vec::new(), Unjudged::default());
    let compare = |pasted: &Pasted| compare(pasted, &question);
    for_each_in_order(&batch.scenarios, compare, |pasted, outcome| {
        let (scenario, comparison) = (&pasted.scenario, outcome.as_ref().ok());
        unjudged.note(scenario, outcome.as_ref().err());
        verdicts.push(comparison.map(|it| it.verdict));
        if format == Format::Json {
            let record = Record {
                id: &scenario.id,
                verdict: comparison.map_or("not-judged", |it| it.verdict.name()),
                changes: comparison.map_or(&[], |it| &it.changes),
                not_judged: outcome.as_ref().err(),
                old: &old,
                new: &new,
                config: batch.config.as_deref(),
            };
            return Ok(output::write_json_line(&mut out, &record)?);
        }
        if let Some(heading) = batch.heading(scenario) {
            writeln!(text, "{heading}")?;
        }
        Ok(write_diff(&mut text, scenario, &outcome)?)
    })?;
    let answer = Answer::of_verdicts(&verdicts, "scenario", &question.change_in_words());
    let counts = Verdict::ALL.into_iter().filter_map(|verdict| {
        let count = verdicts.iter().filter(|it| **it == Some(verdict)).count();
        (count > 0).then(|| format!("{count} {verdict}"))
    });
    let counts = Vec::from_iter(counts).join(", ");
    batch.finish(&mut out, &answer, &text, &counts, &unjudged)?;
    Ok(Outcome::holds_if(answer.standing == Standing::Sound))
}

fn compare(pasted: &Pasted, question: &Question) -> anyhow::Result<Result<Comparison, NotJudged>> {
    let [before, after] = question.evaluate_both(&pasted.scenario)?;
    let mut compared = question.compare(&before, &after);
    for change in compared.iter_mut().flat_map(|it| &mut it.changes) {
        let sources = std::mem::take(&mut change.kernels);
        if change.is_partial {
            let sources = fwdcheck_report::names(sources.iter().map(Kernel::mangled), 3);
            change.message += &format!(", for the kernels of {sources}");
        }
    }
    Ok(compared.and_then(|it| pasted.unseen.clone().map_or(Ok(it), Err)))
}
