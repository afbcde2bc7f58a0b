//! `fwdcheck run`.

use crate::output::Outcome;

/// Run cases against their CHECK lines, snapshots and the rules
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> anyhow::Result<Outcome> {
    anyhow::bail!("not built yet")
}
