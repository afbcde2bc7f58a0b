//! `fwdcheck driver`.

use crate::output::Outcome;

/// The Rust driver, with the flags of icpx
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> anyhow::Result<Outcome> {
    anyhow::bail!("not built yet")
}
