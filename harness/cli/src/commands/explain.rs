//! `fwdcheck explain`.

use std::io::Write;

use anyhow::bail;
use fwdcheck_core::quirks::Quirk;
use fwdcheck_report::Kind;

use crate::output::{self, Format, Outcome};

/// Explain a kind of diagnostic, with an example; or a quirk of a compiler
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  fwdcheck explain
  fwdcheck explain wrong-image
  fwdcheck explain pooled-link-options")]
pub struct Args {
    /// What stands in the brackets of `error[…]` [default: list all kinds]
    #[arg(value_name = "KIND")]
    name: Option<String>,

    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let typed = args.name.map(|it| it.to_lowercase());
    // It may be pasted as `error[lost]:`.
    let name = typed
        .as_deref()
        .map(|it| it.split(['[', ']']).nth(1).unwrap_or(it).trim());
    let mut out = output::stdout();
    let kinds = Vec::from_iter(Kind::all().filter(|it| name.is_none_or(|name| it.name() == name)));
    if let Some(name) = name.filter(|_| kinds.is_empty()) {
        let Some(quirk) = Quirk::named(name) else {
            bail!(
                "`{name}` is no kind of diagnostic and no quirk: `fwdcheck explain` lists the kinds, and `fwdcheck toolchains NAME` the quirks"
            );
        };
        match args.format {
            Format::Text => fwdcheck_report::explain_quirk(&mut out, quirk)?,
            Format::Json => output::write_json_line(
                &mut out,
                &serde_json::json!({ "id": name, "what": quirk.summary() }),
            )?,
        }
    }
    for kind in kinds {
        match (args.format, name) {
            (Format::Text, Some(_)) => kind.explain(&mut out)?,
            (Format::Text, None) => writeln!(out, "{kind:20} {}", kind.explanation().what)?,
            (Format::Json, _) => {
                let mut record = serde_json::to_value(kind.explanation())?;
                record["id"] = kind.name().into();
                output::write_json_line(&mut out, &record)?;
            }
        }
    }
    out.flush()?;
    Ok(Outcome::HOLDS)
}
