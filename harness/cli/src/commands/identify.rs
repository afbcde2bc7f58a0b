//! `fwdcheck identify`.

use crate::output::Outcome;

/// Find the built-in release and the quirks that a compiler matches
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> anyhow::Result<Outcome> {
    anyhow::bail!("not built yet")
}
