//! `fwdcheck ocloc`.

use crate::output::Outcome;

/// Show what ocloc builds from its arguments
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> anyhow::Result<Outcome> {
    anyhow::bail!("not built yet")
}
