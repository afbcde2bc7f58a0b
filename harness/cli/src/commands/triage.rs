//! `fwdcheck triage`.

use crate::output::Outcome;

/// Group changes by cause, accept them, or find the toolchain that brought them
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> anyhow::Result<Outcome> {
    anyhow::bail!("not built yet")
}
