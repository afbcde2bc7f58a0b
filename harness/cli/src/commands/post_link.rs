//! `fwdcheck post-link`.

use crate::output::Outcome;

/// The Rust post-link tool, with the flags of sycl-post-link
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> anyhow::Result<Outcome> {
    anyhow::bail!("not built yet")
}
