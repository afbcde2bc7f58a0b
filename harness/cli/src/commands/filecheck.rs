//! `fwdcheck filecheck`.

use crate::output::Outcome;

/// FileCheck, with its flags and exit statuses
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> anyhow::Result<Outcome> {
    anyhow::bail!("not built yet")
}
