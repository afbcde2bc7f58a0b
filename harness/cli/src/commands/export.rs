//! `fwdcheck export`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::bail;
use fwdcheck_core::Scenario;
use fwdcheck_runner::export;
use fwdcheck_system::input;
use fwdcheck_system::output::write_atomically;

use crate::options::ScenarioArgs;
use crate::output::{self, Outcome};

const PURPOSE: &str =
    "Each backend option reaches the target that it is meant for, whole, and no other.";

/// Write a command line as a plain lit test, which fails where forwarding is wrong
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  fwdcheck export -- -fsycl --offload-new-driver -fsycl-targets=intel_gpu_dg1 -g -O0 a.cpp > sycl-debug.cpp
  fwdcheck fuzz --toolchain icpx --format json | fwdcheck export --scenarios - --output tests
  fwdcheck export --case --output cases/mine -- -fsycl -Xs '-DA -DB' a.cpp")]
pub struct Args {
    /// Write a case for `fwdcheck run` in place of a plain lit test
    #[arg(long)]
    case: bool,

    /// The sentence that the test opens with
    #[arg(long, value_name = "TEXT", default_value = PURPOSE)]
    purpose: String,

    /// A folder that gets one file a scenario, named after its id [default: standard output]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,

    #[command(flatten)]
    input: ScenarioArgs,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let scenarios = args.input.load()?;
    for scenario in &scenarios {
        if let Some(why) = export::obstacle(scenario)? {
            bail!("cannot export `{}`: {}", scenario.id, why.reason);
        }
    }
    let text = |scenario: &Scenario| match args.case {
        true => export::case_file(scenario, &args.purpose),
        false => export::lit_test(scenario, &args.purpose),
    };
    let mut out = output::stdout();
    match (&args.output, &scenarios[..]) {
        (None, [scenario]) => out.write_all(text(scenario)?.as_bytes())?,
        (None, _) => bail!("give `--output DIR` for the {} tests", scenarios.len()),
        (Some(folder), _) => {
            let extension = if args.case { "test" } else { "cpp" };
            for scenario in &scenarios {
                let text = text(scenario)?;
                let stem = (scenario.id).replace(|c: char| !c.is_alphanumeric() && c != '_', "-");
                let path = free_path(folder, &stem, extension, |old| old == text);
                write_atomically(&path, text)?;
                writeln!(out, "{}", path.display())?;
            }
        }
    }
    out.flush()?;
    Ok(Outcome::HOLDS)
}

/// `stem` with the lowest number, if it needs one, at which there is no file or one that `may_go`.
pub fn free_path(
    folder: &Path,
    stem: &str,
    extension: &str,
    may_go: impl Fn(&str) -> bool,
) -> PathBuf {
    let numbered = (2..).map(|number| format!("{stem}-{number}"));
    let is_free = |path: &PathBuf| {
        !path.exists() || (path.is_file() && input::read_text(path).is_ok_and(|it| may_go(&it)))
    };
    (std::iter::once(stem.to_owned()).chain(numbered))
        .map(|name| folder.join(format!("{name}.{extension}")))
        .find(is_free)
        .expect("the names never run out")
}
