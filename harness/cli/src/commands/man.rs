//! `fwdcheck man`.

use std::path::PathBuf;

use anyhow::Context;

use crate::output::Outcome;

/// Print the man page
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  fwdcheck man | man -l -
  fwdcheck man --out ~/.local/share/man/man1")]
pub struct Args {
    /// Write it into DIR instead, with a page for each command
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn run(args: Args, command: clap::Command) -> anyhow::Result<Outcome> {
    match &args.out {
        Some(folder) => {
            fs_err::create_dir_all(folder)?;
            clap_mangen::generate_to(command, folder)
                .with_context(|| format!("cannot write to {}", folder.display()))?;
        }
        None => clap_mangen::Man::new(command).render(&mut std::io::stdout().lock())?,
    }
    Ok(Outcome::HOLDS)
}
