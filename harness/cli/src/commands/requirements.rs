//! `fwdcheck requirements`.

use std::io::Write;

use fwdcheck_runner::{RunOptions, Runner};
use fwdcheck_toolchain::Release;

use crate::options::ExecutionArgs;
use crate::output::{self, Outcome};
use crate::suite::{SuiteArgs, run_cases};

/// Tabulate each requirement against its cases and the toolchains
///
/// Prints a Markdown page. The exit status is that of `fwdcheck run` over all the toolchains.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fwdcheck requirements > docs/requirements.md
  fwdcheck requirements cases/routing --toolchain reference --toolchain icpx")]
pub struct Args {
    #[command(flatten)]
    suite: SuiteArgs,

    /// A toolchain to give a column, built in or real [default: all built-in ones]
    #[arg(long = "toolchain", value_name = "T")]
    toolchains: Vec<String>,

    #[command(flatten)]
    execution: ExecutionArgs,
}

pub fn run(mut args: Args) -> anyhow::Result<Outcome> {
    args.execution.start()?;
    if args.toolchains.is_empty() {
        args.toolchains = Release::ALL.map(|it| it.name().to_owned()).into();
    }
    let toolchains = (args.toolchains.iter())
        .map(|name| args.execution.resolve(name))
        .collect::<Result<Vec<_>, _>>()?;
    let suite = args.suite.open(None)?;
    let cases = args.suite.select(&suite)?;

    let mut runs = Vec::new();
    for toolchain in &toolchains {
        let options = RunOptions {
            timeout: args.execution.settings().timeout,
            ..RunOptions::default()
        };
        runs.push(run_cases(&Runner::new(&suite, toolchain, options)?, &cases));
    }

    let mut out = output::stdout();
    fwdcheck_report::write_requirements(&mut out, &runs)?;
    out.flush()?;
    let fails = runs.iter().flatten().any(|it| it.status.fails_the_run());
    Ok(Outcome::holds_if(!fails))
}
