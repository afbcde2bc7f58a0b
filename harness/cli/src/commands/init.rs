//! `fwdcheck init`.

use std::io::Write;
use std::path::PathBuf;

use crate::output::{self, Outcome};
use crate::suite;

/// Write the built-in suite into a folder, to extend it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  fwdcheck init forwarding && cd forwarding && fwdcheck run")]
pub struct Args {
    /// Gets cases/ and snapshots/; no file in it is ever replaced
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let count = suite::embedded().write_to(&args.folder)?;
    let mut out = output::stdout();
    writeln!(
        out,
        "Wrote {count} files to cases/ and snapshots/ in {}. `fwdcheck run` there runs them.",
        args.folder.display()
    )?;
    out.flush()?;
    Ok(Outcome::HOLDS)
}
