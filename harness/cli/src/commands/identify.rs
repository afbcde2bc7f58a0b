//! `fwdcheck identify`.

use std::io::{self, Write};

use anyhow::bail;
use fwdcheck_fuzz::{Identity, identify};
use fwdcheck_toolchain::Toolchain;
use fwdcheck_trace::Quirk;
use serde_json::json;

use super::fidelity::write_disagreements;
use super::fuzz::program_of;
use crate::options::ToolchainArgs;
use crate::output::{self, Format, Outcome};

/// Find the built-in release and the quirks that a compiler matches
#[derive(clap::Args)]
#[command(after_help = "\
Exits with 1 if no set of quirks explains every probe.

Examples:
  fwdcheck identify --toolchain icpx
  fwdcheck identify --toolchain build/bin/clang++ --format json")]
pub struct Args {
    #[command(flatten)]
    toolchain: ToolchainArgs,

    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let toolchain = args.toolchain.start()?;
    let identity = identify(&toolchain)?;
    if identity.score.equal == 0 {
        bail!(
            "{} answers no probe as any built-in toolchain does, so it is no DPC++",
            toolchain.title()
        );
    }
    let mut out = output::stdout();
    match args.format {
        Format::Text => write_text(&mut out, &toolchain, &identity)?,
        Format::Json => {
            let record = json!({
                "toolchain": toolchain.title(),
                "release": identity.model.release.name(),
                "model": identity.model.name(),
                "beyond": identity.beyond(),
                "lacks": identity.lacks(),
                "undetermined": identity.undetermined,
                "score": identity.score,
                "unexplained": identity.unexplained,
            });
            output::write_json_line(&mut out, &record)?;
        }
    }
    out.flush()?;
    Ok(Outcome::holds_if(identity.unexplained.is_empty()))
}

fn write_text(out: &mut impl Write, toolchain: &Toolchain, identity: &Identity) -> io::Result<()> {
    let Identity { model, score, .. } = identity;
    writeln!(out, "# {}", toolchain.title())?;
    writeln!(
        out,
        "Nearest release: {}",
        Toolchain::from(model.release).title()
    )?;
    write_quirks(out, "Quirks that it has beyond those", &identity.beyond())?;
    write_quirks(out, "Quirks that it lacks", &identity.lacks())?;
    if !identity.undetermined.is_empty() {
        let names: Vec<_> = identity
            .undetermined
            .iter()
            .map(|quirk| quirk.name())
            .collect();
        writeln!(
            out,
            "\nNo probe shows these on such a compiler: {}",
            names.join(", ")
        )?;
    }
    if !identity.unexplained.is_empty() {
        writeln!(out, "\nNo quirk explains these:")?;
        write_disagreements(out, &identity.unexplained, &program_of(toolchain))?;
    }
    writeln!(
        out,
        "\n{} of {} probes equal on --toolchain {}",
        score.equal,
        score.compared,
        model.name()
    )
}

fn write_quirks(out: &mut impl Write, heading: &str, quirks: &[Quirk]) -> io::Result<()> {
    if !quirks.is_empty() {
        writeln!(out, "\n{heading}:")?;
    }
    quirks
        .iter()
        .try_for_each(|quirk| writeln!(out, "  {quirk}: {}", quirk.summary()))
}
