//! `fwdcheck requirements`.

use crate::output::Outcome;

/// Tabulate each requirement against its cases and the toolchains
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> anyhow::Result<Outcome> {
    anyhow::bail!("not built yet")
}
