//! `fwdcheck diff`.

use std::collections::BTreeMap;
use std::io::Write;

use fwdcheck_core::NotJudged;
use fwdcheck_core::program::Kernel;
use fwdcheck_diagnose::audit::Pasted;
use fwdcheck_report::{Answer, Standing, write_diff};
use fwdcheck_rules::{Change, Verdict};
use fwdcheck_toolchain::{Evaluator, Question};
use serde::Serialize;

use crate::options::{GpuArgs, OclocArgs, ScenarioArgs, UsersToolchainArgs, for_each_in_order};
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
    toolchain: UsersToolchainArgs,

    /// Run the flags as they are, with --toolchain before the change and T after it
    #[arg(long, value_name = "T")]
    against: Option<String>,

    #[command(flatten)]
    gpus: GpuArgs,

    #[command(flatten)]
    ocloc: OclocArgs,

    /// On a real compiler, compare only what it says, which is four times as fast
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
    verdict: &'a str,
    changes: &'a [Change],
    #[serde(skip_serializing_if = "Option::is_none")]
    not_judged: Option<&'a NotJudged>,
    old: &'a str,
    new: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    config: Option<String>,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let scenarios = args.input.load_whole()?;
    let toolchain = args.toolchain.start_for(&scenarios)?;
    let ocloc = &args.ocloc.resolve(&args.toolchain.execution)?;
    let against = args.against.as_ref();
    let against = (against.map(|name| args.toolchain.execution.resolve(name))).transpose()?;
    let [old, new] = match &against {
        Some(other) => [toolchain.title(), other.title()],
        None => ["old", "new"].map(|model| format!("{}, {model} offload model", toolchain.title())),
    };
    let mut out = output::report_stdout(args.format, false);
    // The answer comes first, so the text waits for it.
    let (mut text, mut verdicts) = (Vec::new(), Vec::new());
    let evaluator = Evaluator {
        wanted: &args.gpus.wanted(&[])?,
        builds: !args.no_build,
        ..Evaluator::new(&toolchain, ocloc)
    };
    let question = Question {
        evaluator,
        against: against.as_ref(),
    };
    let judge = |Pasted {
                     scenario, unseen, ..
                 }: &Pasted| {
        let [before, after] = question.evaluate_both(scenario)?;
        let mut compared = question
            .compare(&before, &after)
            .and_then(|it| unseen.clone().map_or(Ok(it), Err));
        for change in compared.iter_mut().flat_map(|it| &mut it.changes) {
            let sources = std::mem::take(&mut change.kernels);
            if change.is_partial {
                change.message += &format!(
                    ", for the kernels of {}",
                    fwdcheck_report::names(sources.iter().map(Kernel::mangled), 3)
                );
            }
        }
        Ok(compared)
    };
    let (mut unjudged, config) = (
        Unjudged::default(),
        args.toolchain.execution.config_in_use(),
    );
    for_each_in_order(&scenarios, judge, |Pasted { scenario, .. }, outcome| {
        unjudged.note(scenario, outcome.as_ref().err());
        verdicts.push(outcome.as_ref().ok().map(|it| it.verdict));
        if args.format == Format::Text && args.input.is_batch() {
            writeln!(text, "\n# {}", scenario.id)?;
        }
        match (args.format, &outcome) {
            (Format::Json, outcome) => {
                let comparison = outcome.as_ref().ok();
                let record = Record {
                    id: &scenario.id,
                    verdict: comparison.map_or("not-judged", |it| it.verdict.name()),
                    changes: comparison.map_or(&[], |it| &it.changes),
                    not_judged: outcome.as_ref().err(),
                    old: &old,
                    new: &new,
                    config: config.map(|it| it.display().to_string()),
                };
                output::write_json_line(&mut out, &record)?;
            }
            (Format::Text, Ok(comparison)) => write_diff(&mut text, scenario, comparison)?,
            (Format::Text, Err(why)) => {
                for step in &scenario.steps {
                    writeln!(text, "$ {}", fwdcheck_core::words::join_shell(step))?;
                }
                writeln!(text, "{why}")?;
            }
        }
        Ok(())
    })?;
    let answer = Answer::of_verdicts(&verdicts, "scenario", &question.change_in_words());
    if args.format == Format::Text {
        let heading = args.toolchain.execution.heading(&toolchain, ocloc);
        answer.write(&mut out, &heading)?;
        out.write_all(&text)?;
    }
    let mut counts = BTreeMap::<Verdict, usize>::new();
    verdicts
        .iter()
        .flatten()
        .for_each(|it| *counts.entry(*it).or_default() += 1);
    if args.format == Format::Text && args.input.is_batch() && !counts.is_empty() {
        let counted = counts
            .iter()
            .map(|(verdict, count)| format!("{count} {verdict}"));
        writeln!(out, "\n# {}", counted.collect::<Vec<_>>().join(", "))?;
    }
    if args.input.is_batch() {
        unjudged.write(&mut out, args.format, scenarios.len())?;
    }
    out.flush()?;
    OclocArgs::ensure_all_answered(ocloc)?;
    Ok(Outcome::holds_if(answer.standing == Standing::Sound))
}
