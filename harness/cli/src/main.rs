//! The `fwdcheck` program: the only crate that prints or exits.

mod commands;
mod options;
mod output;
mod program;
mod reports;
mod suite;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

use crate::output::Outcome;

/// A trace is hundreds of short strings, so the system allocator would take a third of the time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Checks that DPC++ forwards each SYCL backend option to the right device, whole and once.
#[derive(Parser)]
#[command(name = "fwdcheck", version)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    let outcome = Cli::parse().command.run().unwrap_or_else(|error| {
        if is_closed_pipe(&error) {
            return Outcome::CLOSED_PIPE;
        }
        // Nothing more can be said if standard error is gone too.
        let _ = writeln!(io::stderr(), "fwdcheck: error: {error:#}");
        Outcome::BAD_INPUT
    });
    outcome.into()
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}
