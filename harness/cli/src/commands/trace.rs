//! `fwdcheck trace`.

use std::io::{self, Write};

use anyhow::ensure;
use fwdcheck_core::{NotJudged, Obstacle, RealBuild, Scenario, Trace};
use fwdcheck_fuzz::fidelity::Recorded;
use fwdcheck_ocloc::Ocloc;
use fwdcheck_toolchain::Evaluator;
use serde::Serialize;

use crate::options::{ScenarioArgs, ToolchainArgs, for_each_in_order};
use crate::output::{self, Format, Outcome, Unjudged};

/// Show every job that a command line leads to
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  fwdcheck trace -- -fsycl -fsycl-targets=intel_gpu_pvc -Xs '-options -DA' a.cpp
  fwdcheck trace --toolchain icpx --forwarding --format json --scenarios lines.jsonl")]
pub struct Args {
    #[command(flatten)]
    toolchain: ToolchainArgs,

    /// Show only what is about forwarding, as snapshots do
    #[arg(long)]
    forwarding: bool,

    /// Really build it on a real compiler, and show what ran, the flow of files, and the images
    #[arg(long, conflicts_with = "forwarding")]
    build: bool,

    #[arg(long, value_enum, default_value_t)]
    format: Format,

    #[command(flatten)]
    input: ScenarioArgs,
}

#[derive(Serialize)]
struct Record {
    #[serde(flatten)]
    recorded: Recorded,
    #[serde(skip_serializing_if = "Option::is_none")]
    not_judged: Option<NotJudged>,
    #[serde(skip_serializing_if = "Option::is_none")]
    build: Option<RealBuild>,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let scenarios = args.input.load()?;
    let toolchain = args.toolchain.start()?;
    let title = toolchain.title();
    let is_real = toolchain.is_real();
    ensure!(
        is_real || !args.build,
        "--build needs a real compiler, and {title} is simulated"
    );
    let mut out = output::report_stdout(args.format, false);
    if args.format == Format::Text {
        let config = args.toolchain.execution.config_in_heading();
        writeln!(out, "# {title}{config}")?;
    }
    let (mut all_ok, mut unjudged) = (true, Unjudged::default());
    let trace = |scenario: &Scenario| {
        let trace = toolchain.exact_trace(scenario)?;
        let build = args.build.then(|| toolchain.real_build(scenario, &trace));
        // What a real compiler does with such a flag is shown all the same.
        let unmodelled = Evaluator::new(&toolchain, Ocloc::usual()).unmodelled(scenario, &trace);
        let shown = if args.forwarding {
            trace.forwarding()
        } else {
            trace
        };
        Ok((shown, build.transpose()?.flatten(), unmodelled))
    };
    for_each_in_order(&scenarios, trace, |scenario, traced| {
        let (mut trace, build, unmodelled) = traced;
        all_ok &= trace.is_ok() && build.as_ref().is_none_or(|it| it.failure.is_none());
        let gap = not_traced(&trace);
        unjudged.note(scenario, gap.as_ref());
        if args.format == Format::Json {
            let recorded = Recorded::new(scenario.clone(), title.clone(), trace);
            let record = Record {
                recorded,
                not_judged: unmodelled.or(gap),
                build,
            };
            return Ok(output::write_json_line(&mut out, &record)?);
        }
        if args.input.is_batch() {
            writeln!(out, "\n# {}", scenario.id)?;
        }
        if let Some(build) = build {
            trace.jobs = build.in_order();
        }
        write_text(&mut out, scenario, &trace)?;
        if let (Some(why), None) = (unmodelled, gap) {
            writeln!(out, "{why}")?;
        }
        Ok(())
    })?;
    if args.input.is_batch() {
        unjudged.write(&mut out, args.format, scenarios.len())?;
    }
    out.flush()?;
    ensure!(
        !args.input.is_batch() || unjudged.count() == 0,
        "{} of {} scenarios were not traced on {title}",
        unjudged.count(),
        scenarios.len()
    );
    Ok(Outcome::holds_if(all_ok || args.input.is_batch()))
}

/// A refusal, a crash and a hang are what the compiler does, and so are part of a trace.
fn not_traced(trace: &Trace) -> Option<NotJudged> {
    trace
        .inconclusive()
        .filter(|it| it.obstacle == Obstacle::Unsupported)
}

fn write_text(out: &mut impl Write, scenario: &Scenario, trace: &Trace) -> io::Result<()> {
    let mut warnings = trace.warnings.iter().peekable();
    let mut jobs = trace.jobs.iter().peekable();
    for (index, step) in scenario.steps.iter().enumerate() {
        writeln!(out, "$ {}", fwdcheck_core::words::join_shell(step))?;
        while let Some(warning) = warnings.next_if(|warning| warning.step == index) {
            writeln!(out, "warning: {}", warning.message)?;
        }
        while let Some(job) = jobs.next_if(|job| job.step == index) {
            writeln!(out, "{job}")?;
        }
        if let Some(failure) = trace.failure.as_ref().filter(|it| it.step == index) {
            return match not_traced(trace) {
                Some(why) => writeln!(out, "{why}"),
                None => writeln!(out, "{}", failure.message),
            };
        }
    }
    Ok(())
}
