//! `fwdcheck man`.

use std::io;
use std::path::{Path, PathBuf};

use fwdcheck_system::output::{ensure_replaceable, write_atomically};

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
            let mut command = command.disable_help_subcommand(true);
            command.build();
            write_pages(&command, folder)?;
        }
        None => clap_mangen::Man::new(command).render(&mut io::stdout().lock())?,
    }
    Ok(Outcome::HOLDS)
}

fn write_pages(command: &clap::Command, folder: &Path) -> io::Result<()> {
    let page = clap_mangen::Man::new(command.clone());
    let (path, mut text) = (folder.join(page.get_filename()), Vec::new());
    page.render(&mut text)?;
    ensure_replaceable(&path, "man page", |it| it.contains("\n.TH fwdcheck"))?;
    write_atomically(&path, text)?;
    let mut shown = command.get_subcommands().filter(|it| !it.is_hide_set());
    shown.try_for_each(|it| write_pages(it, folder))
}
