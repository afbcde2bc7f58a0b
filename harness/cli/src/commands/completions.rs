//! `fwdcheck completions`.

use crate::output::Outcome;

/// Print a shell completion script
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> anyhow::Result<Outcome> {
    anyhow::bail!("not built yet")
}
