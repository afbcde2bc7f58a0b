//! `fwdcheck fuzz`.

use crate::output::Outcome;

/// Generate command lines, and shrink each one that breaks a rule
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> anyhow::Result<Outcome> {
    anyhow::bail!("not built yet")
}
