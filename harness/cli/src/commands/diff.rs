//! `fwdcheck diff`.

use crate::output::Outcome;

/// Compare what each device gets: old model against new, or two toolchains
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> anyhow::Result<Outcome> {
    anyhow::bail!("not built yet")
}
