//! `fwdcheck ocloc`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::bail;
use fwdcheck_core::devices::{IpVersion, OclocRelease};
use fwdcheck_core::words;
use fwdcheck_ocloc::{Answer, Build, Ocloc, compile};
use fwdcheck_system::input;
use fwdcheck_toolchain::real_ocloc::RealOcloc;
use serde::{Deserialize, Serialize};

use crate::options::{ExecutionArgs, for_each_in_order};
use crate::output::{self, Format, Outcome};

/// Show what ocloc builds from its arguments
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  fwdcheck ocloc -- -device pvc,dg2 -options -DA -device_options pvc -DB
  fwdcheck ocloc --release 22.43 --format json --scenarios calls.jsonl
  fwdcheck ocloc --real /usr/bin/ocloc -- -device xe-hpg")]
pub struct Args {
    /// The release to simulate: 26.31, 26.27, 26.27+legacy or 22.43
    #[arg(long, value_name = "V", default_value_t)]
    release: OclocRelease,

    /// Ask this ocloc, by path or name, in place of the simulated one
    #[arg(long, value_name = "PATH", conflicts_with = "release")]
    real: Option<PathBuf>,

    #[arg(long, value_enum, default_value_t)]
    format: Format,

    /// JSON Lines of {"id", "args"}; `-` is standard input
    #[arg(long, value_name = "FILE", conflicts_with = "args")]
    scenarios: Option<PathBuf>,

    #[command(flatten)]
    execution: ExecutionArgs,

    /// ocloc's arguments; those for its input and output files may be left out
    #[arg(last = true)]
    args: Vec<String>,
}

#[derive(Deserialize)]
struct OclocLine {
    id: String,
    args: Vec<String>,
}

#[derive(Serialize)]
struct Record<'a> {
    id: &'a str,
    release: &'a str,
    args: &'a [String],
    ok: bool,
    #[serde(flatten)]
    result: &'a CallResult,
}

#[derive(Serialize)]
struct CallResult {
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    builds: Vec<DeviceRecord>,
}

/// Only the model knows the last two.
#[derive(Serialize)]
struct DeviceRecord {
    ip: Option<IpVersion>,
    options: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    internal_options: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    settings: Vec<String>,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let is_batch = args.scenarios.is_some();
    let calls = match &args.scenarios {
        Some(path) => input::read_json_lines(path)?,
        None if args.args.is_empty() => {
            bail!("give ocloc's arguments after `--`, or a file with `--scenarios`")
        }
        None => vec![OclocLine {
            id: "command-line".to_owned(),
            args: args.args,
        }],
    };
    args.execution.start()?;
    let model = &Ocloc::new(args.release, &args.execution.config()?.gpus, None);
    let timeout = args.execution.settings().timeout;
    let real = args
        .real
        .map(|it| RealOcloc::open(it, timeout))
        .transpose()?;
    let release = real
        .as_ref()
        .map_or(args.release.name(), RealOcloc::version);

    let mut out = output::stdout();
    if args.format == Format::Text {
        let kind = if real.is_some() { "real" } else { "simulated" };
        writeln!(out, "# ocloc {release} ({kind})")?;
    }
    let ask = |call: &OclocLine| {
        Ok(match &real {
            Some(real) => observed(real.compile(&call.args)?),
            None => modelled(model, &call.args),
        })
    };
    let mut all_ok = true;
    for_each_in_order(&calls, ask, |OclocLine { id, args: words }, result| {
        let record = Record {
            id,
            release,
            args: words,
            ok: result.error.is_none(),
            result: &result,
        };
        all_ok &= record.ok;
        match args.format {
            Format::Json => output::write_json_line(&mut out, &record)?,
            Format::Text => write_text(&mut out, &record, is_batch)?,
        }
        Ok(())
    })?;
    out.flush()?;
    Ok(Outcome::holds_if(all_ok || is_batch))
}

fn modelled(ocloc: &Ocloc, args: &[String]) -> CallResult {
    let record = |build: Build| DeviceRecord {
        ip: Some(build.ip),
        options: build.options,
        internal_options: build.internal_options,
        settings: build.settings.iter().map(ToString::to_string).collect(),
    };
    let result = compile(ocloc, args);
    CallResult {
        error: result.as_ref().err().map(ToString::to_string),
        builds: result.into_iter().flatten().map(record).collect(),
    }
}

fn observed(answer: Answer) -> CallResult {
    let builds = answer.builds.into_iter().map(|binary| DeviceRecord {
        ip: binary.ip,
        options: binary.options,
        internal_options: String::new(),
        settings: Vec::new(),
    });
    CallResult {
        error: answer.error,
        builds: builds.collect(),
    }
}

fn write_text(out: &mut impl Write, record: &Record, is_batch: bool) -> io::Result<()> {
    if is_batch {
        let line = words::join_shell(record.args);
        writeln!(out, "\n# {}\n$ ocloc {line}", record.id)?;
    }
    if let Some(error) = &record.result.error {
        return writeln!(out, "refused: {error}");
    }
    if record.result.builds.is_empty() {
        return writeln!(out, "nothing is built");
    }
    for build in &record.result.builds {
        let name = build.ip.and_then(IpVersion::name).unwrap_or("-");
        let ip = build
            .ip
            .map_or_else(|| "not told".to_owned(), |ip| ip.to_string());
        let options = if build.options.is_empty() {
            "(no options)"
        } else {
            &build.options
        };
        writeln!(out, "{name:<11} {ip:<8}  {options}")?;
        if !build.internal_options.is_empty() {
            writeln!(out, "{:>20}  {}", "internal:", build.internal_options)?;
        }
        if !build.settings.is_empty() {
            writeln!(out, "{:>20}  {}", "settings:", build.settings.join(" "))?;
        }
    }
    Ok(())
}
