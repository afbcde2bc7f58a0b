//! `fwdcheck check`.

use crate::output::Outcome;

/// Apply the forwarding rules, and show where each option goes wrong
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> anyhow::Result<Outcome> {
    anyhow::bail!("not built yet")
}
