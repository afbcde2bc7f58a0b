//! `fwdcheck merge`.

use crate::output::Outcome;

/// Merge the results of shards or toolchains into one report
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> anyhow::Result<Outcome> {
    anyhow::bail!("not built yet")
}
