//! `fwdcheck export`.

use crate::output::Outcome;

/// Write a command line as a plain lit test
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> anyhow::Result<Outcome> {
    anyhow::bail!("not built yet")
}
