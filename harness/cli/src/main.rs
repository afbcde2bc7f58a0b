//! The `fwdcheck` program: the only crate that prints or exits.

mod batch;
mod commands;
mod gate;
mod help;
mod options;
mod output;
mod program;
mod report_file;
mod reports;
mod suite;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};
use fwdcheck_toolchain::process;

use crate::output::Outcome;

const INTERRUPTED: i32 = 130;

/// A trace is hundreds of short strings, so the system allocator would take a third of the time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Checks that DPC++ forwards each SYCL backend option to the right device, whole and once.
#[derive(Parser)]
#[command(
    name = "fwdcheck",
    version,
    after_help = "\
Examples:
  fwdcheck audit build/              what is wrong with this build, and does it survive the new offload model?
  fwdcheck inspect app               which GPUs does this program run on?
  fwdcheck run --toolchain icpx      the suite on a real compiler
  fwdcheck check --toolchain oneapi-2025.3 -- -fsycl --offload-new-driver \\
      -fsycl-targets=intel_gpu_pvc -g -O0 a.cpp

Exit status: 0 if all holds; 1 for a failed case, an error-level finding or a verdict other than
`same`; 2 for bad usage or input. A run that judges nothing fails."
)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    // Without it, an interrupt would only leave tools and scratch folders behind.
    let _ = ctrlc::set_handler(|| process::end_all(|| std::process::exit(INTERRUPTED)));
    let matches = help::grouped(Cli::command()).get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let outcome = cli.command.run(Cli::command);
    let outcome = outcome.unwrap_or_else(|error| {
        if is_closed_pipe(&error) {
            return Outcome::CLOSED_PIPE;
        }
        // Nothing more can be said if standard error is gone too.
        let _ = writeln!(io::stderr(), "fwdcheck: error: {error:#}");
        Outcome::BAD_INPUT
    });
    ExitCode::from(outcome.0)
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}
