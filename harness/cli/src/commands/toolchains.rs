//! `fwdcheck toolchains`.

use crate::output::Outcome;

/// List the built-in toolchains and their quirks
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> anyhow::Result<Outcome> {
    anyhow::bail!("not built yet")
}
