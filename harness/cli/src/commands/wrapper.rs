//! `fwdcheck wrapper`.

use crate::output::Outcome;

/// The Rust linker wrapper, with the flags of clang-linker-wrapper
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> anyhow::Result<Outcome> {
    anyhow::bail!("not built yet")
}
