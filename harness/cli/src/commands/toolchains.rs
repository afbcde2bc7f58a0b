//! `fwdcheck toolchains`.

use std::io::Write;

use fwdcheck_core::Quirk;
use fwdcheck_toolchain::{Release, Toolchain};
use serde::Serialize;

use crate::output::{self, Format, Outcome};

/// List the simulated compilers, and the faults and conventions (quirks) of each
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  fwdcheck toolchains
  fwdcheck toolchains oneapi-2025.3

--toolchain switches a quirk on with + and off with ~:
  fwdcheck check --toolchain reference+pooled-link-options -- FLAGS")]
pub struct Args {
    /// Explain the quirks of these
    #[arg(value_name = "TOOLCHAIN", value_parser = release_named)]
    releases: Vec<Release>,

    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

fn release_named(name: &str) -> Result<Release, String> {
    Release::named(&name.to_ascii_lowercase()).ok_or_else(|| {
        format!(
            "the built-in toolchains are {}",
            Release::ALL.map(Release::name).join(", ")
        )
    })
}

#[derive(Serialize)]
struct Record {
    id: &'static str,
    modelled_from_source: bool,
    faults: Vec<Quirk>,
    conventions: Vec<Quirk>,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let explains = !args.releases.is_empty();
    let mut out = output::stdout();
    let releases = if explains {
        &args.releases[..]
    } else {
        &Release::ALL
    };
    for release in releases {
        let (faults, conventions): (Vec<_>, Vec<_>) =
            release.quirks().iter().partition(|quirk| quirk.is_fault());
        if args.format == Format::Json {
            let record = Record {
                id: release.name(),
                modelled_from_source: release.is_modelled_from_source(),
                faults,
                conventions,
            };
            output::write_json_line(&mut out, &record)?;
            continue;
        }
        let title = Toolchain::from(*release).title();
        writeln!(
            out,
            "{title}: {} faults, {} conventions",
            faults.len(),
            conventions.len()
        )?;
        if explains {
            for quirk in faults.iter().chain(&conventions) {
                let kind = if quirk.is_fault() {
                    "fault"
                } else {
                    "convention"
                };
                writeln!(out, "  {kind} {quirk}\n      {}", quirk.summary())?;
            }
        }
    }
    out.flush()?;
    Ok(Outcome::HOLDS)
}
