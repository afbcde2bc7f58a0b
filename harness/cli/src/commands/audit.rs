//! `fwdcheck audit`.

use std::io::{self, Write};
use std::path::PathBuf;

use fwdcheck_audit::{Audit, Cause, Question};
use fwdcheck_trace::output::write_atomically;

use crate::options::ExecutionArgs;
use crate::options::OclocArgs;
use crate::output::{self, Format, Outcome};

/// Tell what the new offload model does to each link target of a build
#[derive(clap::Args)]
#[command(after_help = "\
Nothing found in the input is ever run.

Examples:
  fwdcheck audit build/
  ninja -C build -t commands | fwdcheck audit -
  fwdcheck audit --format json --toolchain icpx ci.log
  fwdcheck audit --toolchain oneapi-2025.2 --against oneapi-2025.3 build/")]
pub struct Args {
    /// Build folders, build.ninja, link.txt, compile_commands.json or logs; `-` is standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// A built-in toolchain (see `fwdcheck toolchains`), or a real compiler by path or name
    #[arg(long, value_name = "T", default_value = "oneapi-2025.3")]
    toolchain: String,

    /// Compare with this toolchain, in the build's own offload model, instead of with the new model
    #[arg(long, value_name = "T")]
    against: Option<String>,

    #[command(flatten)]
    ocloc: OclocArgs,

    /// Write the audit as one self-contained page too
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,

    #[arg(long, value_enum, default_value_t)]
    format: Format,

    #[command(flatten)]
    execution: ExecutionArgs,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    args.execution.start()?;
    let toolchain = args.execution.resolve(&args.toolchain)?;
    let ocloc = args.ocloc.resolve(&args.execution)?;
    let against = args
        .against
        .as_deref()
        .map(|name| args.execution.resolve(name));
    let against = against.transpose()?;
    let question = Question {
        toolchain: &toolchain,
        against: against.as_ref(),
        ocloc,
    };
    let audit = fwdcheck_audit::audit(&args.paths, &question)?;
    if let Some(path) = &args.html {
        write_atomically(path, fwdcheck_report::audit_page(&audit))?;
    }

    let mut out = output::report_stdout(args.format, false);
    match args.format {
        Format::Text => fwdcheck_report::write_audit(&mut out, &audit)?,
        Format::Json => write_json(&mut out, &audit)?,
    }
    out.flush()?;
    Ok(Outcome::holds_if(audit.holds()))
}

fn write_json(out: &mut impl Write, audit: &Audit) -> io::Result<()> {
    for note in &audit.notes {
        writeln!(io::stderr(), "fwdcheck: note: {note}")?;
    }
    let doubts = audit.targets.iter().flat_map(|target| &target.unresolved);
    for doubt in doubts.filter(|doubt| doubt.cause == Cause::CutOff) {
        writeln!(
            io::stderr(),
            "fwdcheck: warning: {}: {}",
            doubt.place,
            doubt.message
        )?;
    }
    let mut targets = audit.targets.iter();
    targets.try_for_each(|target| output::write_json_line(out, target))
}
