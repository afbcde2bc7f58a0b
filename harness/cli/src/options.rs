//! Flags that several commands share.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, bail};
use fwdcheck_core::config::Config;
use fwdcheck_core::devices::OclocRelease;
use fwdcheck_core::{Scenario, response_files};
use fwdcheck_diagnose::audit::{Pasted, Version};
use fwdcheck_ocloc::Ocloc;
use fwdcheck_rules::wanted::{Wanted, WantedDevices};
use fwdcheck_system::input;
use fwdcheck_toolchain::real_ocloc::RealOcloc;
use fwdcheck_toolchain::{OclocJudge, Release, Settings, Toolchain};
use rayon::prelude::*;

#[derive(clap::Args)]
pub struct ToolchainArgs {
    /// A simulated compiler (see `fwdcheck toolchains`), or a real one by path or name
    #[arg(long, value_name = "T", default_value = "reference")]
    pub toolchain: String,

    #[command(flatten)]
    pub execution: ExecutionArgs,
}

impl ToolchainArgs {
    /// Starts the workers and finds the toolchain.
    pub fn start(&self) -> anyhow::Result<Toolchain> {
        self.execution.start()?;
        self.execution.resolve(&self.toolchain)
    }
}

/// The toolchain of a command that judges a user's own build.
#[derive(clap::Args)]
pub struct UsersToolchainArgs {
    /// A simulated compiler (see `fwdcheck toolchains`), or a real one by path or name [default: the release that the input names, or else the newest]
    #[arg(long, value_name = "T")]
    pub toolchain: Option<String>,

    #[command(flatten)]
    pub execution: ExecutionArgs,
}

impl UsersToolchainArgs {
    /// Starts the workers, and finds the toolchain if one is given.
    pub fn start(&self) -> anyhow::Result<Option<Toolchain>> {
        self.execution.start()?;
        self.execution.resolve_if_given(self.toolchain.as_deref())
    }

    pub fn start_for(&self, all: &[Pasted]) -> anyhow::Result<Toolchain> {
        if let Some(given) = self.start()? {
            return Ok(given);
        }
        let mut named = all.iter().filter_map(|it| it.version);
        let first = named.next();
        if named.any(|it| Some(it.model()) != first.map(Version::model)) {
            bail!(
                "the command lines name several releases of oneAPI: choose one with `--toolchain`"
            );
        }
        if let Some(note) = first.and_then(Version::caveat) {
            writeln!(io::stderr(), "fwdcheck: note: {note}")?;
        }
        Ok(first.map_or(Release::NEWEST, Version::model).into())
    }
}

#[derive(clap::Args)]
pub struct ExecutionArgs {
    /// Workers [default: one per core]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,

    /// Seconds after which a real tool is ended, with all its child processes
    #[arg(long, value_name = "SECONDS", default_value_t = 120, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    pub timeout: u64,

    /// Ask a real compiler again, whatever the cache holds
    #[arg(long)]
    pub no_cache: bool,

    /// What a real compiler has that fwdcheck does not know [default: fwdcheck.toml, if it is here]
    #[arg(long, value_name = "FILE")]
    pub config_file: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct GpuArgs {
    /// The GPUs that every kernel has to run on: A770,B580, "Max 1550", "Lunar Lake", pvc, 0x56a0
    #[arg(long, value_name = "LIST")]
    on: Vec<String>,
}

impl GpuArgs {
    /// `expected` are the lists of `--expect-device`.
    pub fn wanted(&self, expected: &[String]) -> anyhow::Result<WantedDevices> {
        Ok(WantedDevices {
            on: parse_gpus(&self.on).context("--on")?,
            expected: parse_gpus(expected).context("--expect-device")?,
        })
    }
}

pub fn parse_gpus(lists: &[String]) -> anyhow::Result<Vec<Wanted>> {
    match lists {
        [] => Ok(Vec::new()),
        _ => Ok(Wanted::parse_list(&lists.join(","))?),
    }
}

#[derive(clap::Args)]
pub struct OclocArgs {
    /// The ocloc that decides what is built: a simulated release, or the path of a real one
    #[arg(long, value_name = "RELEASE|PATH", default_value_t = OclocRelease::default().to_string())]
    ocloc: String,
}

impl OclocArgs {
    pub fn resolve(&self, execution: &ExecutionArgs) -> anyhow::Result<Ocloc> {
        let gpus = execution.config()?.gpus;
        match self.ocloc.parse() {
            Ok(release) => Ok(Ocloc::new(release, &gpus, None)),
            Err(error)
                if self.ocloc.starts_with(|c: char| c.is_ascii_digit())
                    && !self.ocloc.contains('/') =>
            {
                bail!("{error}; for any other, give the path of its program")
            }
            Err(_) => {
                let settings = execution.settings();
                let real = RealOcloc::open(&self.ocloc, settings.timeout)?;
                let release = real.release().unwrap_or_default();
                let judge = OclocJudge::new(real, settings.cache)?;
                Ok(Ocloc::new(release, &gpus, Some(Box::new(judge))))
            }
        }
    }

    /// What a command that repeats a case needs of these and of `execution`.
    pub fn repeat_flags(&self, execution: &ExecutionArgs) -> Vec<String> {
        let ocloc = (self.ocloc != OclocRelease::default().name())
            .then(|| format!("--ocloc={}", self.ocloc));
        let file = execution.config_file.iter();
        let file = file.map(|it| format!("--config-file={}", it.display()));
        file.chain(ocloc).collect()
    }

    /// Fails if a real ocloc could not be asked, as the rules then took that for a refusal.
    pub fn ensure_all_answered(ocloc: &Ocloc) -> anyhow::Result<()> {
        match ocloc.oracle().and_then(|real| real.trouble()) {
            Some(trouble) => bail!("nothing above is judged: {trouble}"),
            None => Ok(()),
        }
    }
}

impl ExecutionArgs {
    /// Sizes the global rayon pool. Call it once, before any parallel work.
    pub fn start(&self) -> anyhow::Result<()> {
        rayon::ThreadPoolBuilder::new()
            .num_threads(self.jobs.map_or(0, NonZeroUsize::get))
            .build_global()
            .context("cannot start the workers")
    }

    pub fn settings(&self) -> Settings {
        Settings {
            timeout: Duration::from_secs(self.timeout),
            cache: !self.no_cache,
        }
    }

    pub fn resolve(&self, toolchain: &str) -> anyhow::Result<Toolchain> {
        let config = self.config()?;
        Ok(Toolchain::resolve(toolchain, &self.settings(), &config)?)
    }

    pub fn resolve_if_given(&self, toolchain: Option<&str>) -> anyhow::Result<Option<Toolchain>> {
        toolchain.map(|it| self.resolve(it)).transpose()
    }

    /// The `fwdcheck.toml` that takes part, which every result has to name.
    pub fn config_in_use(&self) -> Option<&Path> {
        config_in_use(self.config_file.as_deref())
    }

    pub fn config_name(&self) -> Option<String> {
        Some(self.config_in_use()?.display().to_string())
    }

    /// What a heading ends in: `, with fwdcheck.toml`, or nothing.
    pub fn config_in_heading(&self) -> String {
        let named = |file: &Path| format!(", with {}", file.display());
        self.config_in_use().map(named).unwrap_or_default()
    }

    /// What an answer was judged with.
    pub fn heading(&self, toolchain: &Toolchain, ocloc: &Ocloc) -> String {
        let config = self.config_in_heading();
        format!(
            "judged with {} and ocloc {ocloc}{config}",
            toolchain.in_words()
        )
    }

    pub fn config(&self) -> anyhow::Result<Config> {
        config_in(self.config_file.as_deref())
    }
}

#[derive(clap::Args)]
pub struct ScenarioArgs {
    /// JSON Lines of {"id", "steps"}; `-` is standard input
    #[arg(long, value_name = "FILE", conflicts_with = "command_line")]
    pub scenarios: Option<PathBuf>,

    /// One compiler command line, with or without the compiler's name
    #[arg(last = true, value_name = "FLAGS")]
    pub command_line: Vec<String>,
}

impl ScenarioArgs {
    pub fn is_batch(&self) -> bool {
        self.scenarios.is_some()
    }

    pub fn load(&self) -> anyhow::Result<Vec<Scenario>> {
        Ok(self.pasted()?.into_iter().map(|it| it.scenario).collect())
    }

    /// The scenarios, with their response files read.
    pub fn pasted(&self) -> anyhow::Result<Vec<Pasted>> {
        let scenarios = match &self.scenarios {
            Some(path) => input::read_json_lines(path)?,
            None if self.command_line.is_empty() => {
                bail!("give compiler flags after `--`, or a file with `--scenarios`")
            }
            None => vec![Scenario::new("command-line", [self.command_line.clone()])],
        };
        let read = |scenario: &Scenario| {
            let pasted = Pasted::of(scenario);
            let scenario = with_response_files(&pasted.scenario)?;
            Ok(Pasted { scenario, ..pasted })
        };
        scenarios.iter().map(read).collect()
    }
}

pub fn with_response_files(scenario: &Scenario) -> anyhow::Result<Scenario> {
    response_files::expand_scenario(scenario, Path::new(""))
        .with_context(|| format!("scenario `{}`", scenario.id))
}

/// Works on `items` in parallel and hands over the results in input order, a batch at a time, so
/// that output starts early and memory stays flat.
pub fn for_each_in_order<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> anyhow::Result<R> + Sync,
    mut deliver: impl FnMut(&T, R) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    for batch in items.chunks(64 * rayon::current_num_threads()) {
        let results: Vec<_> = batch.par_iter().map(&work).collect();
        for (item, result) in batch.iter().zip(results) {
            deliver(item, result?)?;
        }
    }
    Ok(())
}

fn config_in_use(given: Option<&Path>) -> Option<&Path> {
    given.or_else(|| Some(Path::new(fwdcheck_core::config::FILE_NAME)).filter(|it| it.exists()))
}

pub fn config_in(given: Option<&Path>) -> anyhow::Result<Config> {
    let config = config_in_use(given).map(Config::read).transpose()?;
    Ok(config.unwrap_or_default())
}
