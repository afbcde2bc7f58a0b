//! `fwdcheck fidelity`.

use crate::output::Outcome;

/// Hold a model against the real tool, and shrink each disagreement
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> anyhow::Result<Outcome> {
    anyhow::bail!("not built yet")
}
