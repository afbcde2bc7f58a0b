//! `fwdcheck audit`.

use crate::output::Outcome;

/// Tell what the new offload model does to each link target of a build
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> anyhow::Result<Outcome> {
    anyhow::bail!("not built yet")
}
