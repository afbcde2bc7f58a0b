//! `fwdcheck trace`.

use std::io::{self, Write};

use anyhow::ensure;
use fwdcheck_core::{
    FailureKind, Job, NotJudged, Obstacle, RealBuild, Scenario, Step, Trace, Warning,
};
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
struct Record<'a> {
    id: &'a str,
    toolchain: &'a str,
    steps: &'a [Step],
    ok: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error_kind: Option<FailureKind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error_step: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    not_judged: Option<NotJudged>,
    warnings: &'a [Warning],
    jobs: &'a [Job],
    #[serde(skip_serializing_if = "Option::is_none")]
    build: Option<&'a RealBuild>,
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
        let real_build = if args.build {
            toolchain.real_build(scenario, &trace)?
        } else {
            None
        };
        // What a real compiler does with such a flag is shown all the same.
        let unmodelled = Evaluator::new(&toolchain, Ocloc::usual()).unmodelled(scenario, &trace);
        Ok((
            if args.forwarding {
                trace.forwarding()
            } else {
                trace
            },
            real_build,
            unmodelled,
        ))
    };
    for_each_in_order(
        &scenarios,
        trace,
        |scenario, (mut trace, real_build, unmodelled)| {
            let failure = real_build.as_ref().and_then(|it| it.failure.as_ref());
            all_ok &= failure.is_none();
            all_ok &= trace.is_ok();
            unjudged.note(scenario, not_traced(&trace).as_ref());
            match args.format {
                Format::Json => {
                    let build = real_build.as_ref();
                    output::write_json_line(
                        &mut out,
                        &Record {
                            build,
                            not_judged: unmodelled.or_else(|| not_traced(&trace)),
                            ..record(scenario, &title, &trace)
                        },
                    )?;
                }
                Format::Text => {
                    if args.input.is_batch() {
                        writeln!(out, "\n# {}", scenario.id)?;
                    }
                    if let Some(real_build) = &real_build {
                        trace.jobs = real_build.in_order();
                    }
                    write_text(&mut out, scenario, &trace)?;
                    if let Some(why) = unmodelled.filter(|_| not_traced(&trace).is_none()) {
                        writeln!(out, "{why}")?;
                    }
                }
            }
            Ok(())
        },
    )?;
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

fn record<'a>(scenario: &'a Scenario, toolchain: &'a str, trace: &'a Trace) -> Record<'a> {
    let failure = trace.failure.as_ref();
    Record {
        id: &scenario.id,
        toolchain,
        steps: &scenario.steps,
        ok: trace.is_ok(),
        error: failure.map(|failure| failure.message.as_str()),
        error_kind: failure.map(|failure| failure.kind),
        error_step: failure.map(|failure| failure.step),
        not_judged: None,
        warnings: &trace.warnings,
        jobs: &trace.jobs,
        build: None,
    }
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
        if let Some(failure) = trace
            .failure
            .as_ref()
            .filter(|failure| failure.step == index)
        {
            return match not_traced(trace) {
                Some(why) => writeln!(out, "{why}"),
                None => writeln!(out, "{}", failure.message),
            };
        }
    }
    Ok(())
}
