//! `fwdcheck init`.

use crate::output::Outcome;

/// Write the built-in suite into a folder, to extend it
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> anyhow::Result<Outcome> {
    anyhow::bail!("not built yet")
}
