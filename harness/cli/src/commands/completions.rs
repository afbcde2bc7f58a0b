//! `fwdcheck completions`.

use std::io::Write;

use crate::output::Outcome;

/// Print a shell completion script
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  fwdcheck completions bash > ~/.local/share/bash-completion/completions/fwdcheck")]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: Args, mut command: clap::Command) -> anyhow::Result<Outcome> {
    // Through a buffer, because the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "fwdcheck", &mut script);
    std::io::stdout().write_all(&script)?;
    Ok(Outcome::HOLDS)
}
