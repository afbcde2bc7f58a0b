//! `fwdcheck export`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use fwdcheck_core::Scenario;
use fwdcheck_runner::{RunOptions, Runner, export};
use fwdcheck_system::input;
use fwdcheck_system::output::write_atomically;
use fwdcheck_toolchain::Release;

use crate::options::{self, ScenarioArgs};
use crate::output::{self, Outcome};
use crate::suite::SuiteArgs;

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

    /// A case of ./cases, or else of the built-in suite, in place of a command line
    #[arg(long, value_name = "ID", conflicts_with_all = ["scenarios", "command_line", "case"])]
    from_case: Option<String>,

    /// What a real compiler has that fwdcheck does not know [default: fwdcheck.toml, if it is here]
    #[arg(long, value_name = "FILE")]
    config_file: Option<PathBuf>,

    #[command(flatten)]
    input: ScenarioArgs,
}

impl Args {
    fn test_of(&self, given: &Scenario) -> anyhow::Result<String> {
        let (id, config) = (&given.id, options::config_in(self.config_file.as_deref())?);
        let taught = export::Taught::new(given, &config).with_context(|| {
            format!("cannot export `{id}`: it names more than two GPUs of fwdcheck.toml")
        })?;
        if let Some(why) = export::obstacle(&taught.scenario)? {
            bail!("cannot export `{id}`: {}", why.reason);
        }
        let write = |scenario: &Scenario| {
            if self.case {
                export::case_file(scenario, &self.purpose)
            } else {
                export::lit_test(scenario, &self.purpose)
            }
        };
        // A case has its snapshot and the rules too.
        if !self.case {
            let unchecked = export::unchecked_flags(&taught.scenario, write)?;
            ensure!(
                unchecked.is_empty(),
                "cannot export `{id}`: a plain lit test would check nothing of `{}`; `--case` writes a case, whose snapshot does",
                unchecked.join(" ")
            );
        }
        Ok(taught.restored(write(&taught.scenario)?))
    }

    /// Each with its id.
    fn tests(&self) -> anyhow::Result<Vec<(String, String)>> {
        let Some(id) = &self.from_case else {
            let test = |it: &Scenario| Ok((it.id.clone(), self.test_of(it)?));
            return self.input.load()?.iter().map(test).collect();
        };
        let chosen = SuiteArgs {
            ids: vec![id.clone()],
            ..SuiteArgs::default()
        };
        let reference = Release::Reference.into();
        let suite = chosen.open(None)?;
        let exported = Runner::new(&suite, &reference, RunOptions::default())?
            .export(&chosen.select(&suite)?[0]);
        let (scenario, test) =
            exported.with_context(|| format!("`{id}` is a lit test already, or no valid case"))?;
        let test = test.map_or_else(|| self.test_of(&scenario), |it| Ok(it?))?;
        Ok(vec![(id.clone(), test)])
    }
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let (tests, mut out) = (args.tests()?, output::stdout());
    match (&args.output, &tests[..]) {
        (None, [(_, text)]) => out.write_all(text.as_bytes())?,
        (None, _) => bail!("give `--output DIR` for the {} tests", tests.len()),
        (Some(folder), _) => {
            for (id, text) in &tests {
                let stem = id.replace(|c: char| !c.is_alphanumeric() && c != '_', "-");
                let extension = if args.case { "test" } else { "cpp" };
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
