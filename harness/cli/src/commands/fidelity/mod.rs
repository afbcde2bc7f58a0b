//! `fwdcheck fidelity`.

mod builds;
pub mod comparison;
mod launches;
mod recording;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use fwdcheck_core::{NotJudged, Scenario, Trace};
use fwdcheck_fuzz::Gaps;
use fwdcheck_fuzz::fidelity::{
    Agreement, Disagreement, OclocCall, Recorded, Score, Sweep, Tally, sweep,
};
use fwdcheck_fuzz::generate::{ProgramBuild, Scope};
use fwdcheck_ocloc::Ocloc;
use fwdcheck_system::input;
use fwdcheck_toolchain::real::running::GpuDriver;
use fwdcheck_toolchain::real_ocloc::RealOcloc;
use fwdcheck_toolchain::{Evaluator, Release, Toolchain};
use rayon::prelude::*;
use serde::Serialize;
use serde_json::json;

use self::comparison::{Comparison, percent, write_json, write_text};
use super::fuzz::{SampleArgs, program_of, progress};
use crate::options::{ExecutionArgs, for_each_in_order, parse_gpus, with_response_files};
use crate::output::{self, Format, Outcome};

/// Hold a simulated tool against the real one, and shrink each disagreement
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("real").required(true).multiple(true),
    after_help = "\
Exits with 1 if too few lines are equal, and else with 2 if the installation cannot run one.

Examples:
  fwdcheck fidelity --toolchain icpx --seed 7 --cases 200 --min 99
  fwdcheck fidelity --toolchain build/bin/clang++ --model upstream-tokens --scenarios lines.jsonl
  fwdcheck fidelity --toolchain icpx --record 2025.3.jsonl --no-shrink
  fwdcheck fidelity --toolchain icpx --sweep --min 98
  fwdcheck fidelity --toolchain icpx --builds --min 98
  fwdcheck fidelity --toolchain icpx --gpu-driver gpu-driver-26.27 --cases 20 --min 99
  fwdcheck fidelity --recording 2025.3.jsonl --model oneapi-2025.3
  fwdcheck fidelity --ocloc /usr/bin/ocloc --cases 300"
)]
pub struct Args {
    /// The real compiler that the simulated one should equal
    #[arg(long, value_name = "T", group = "real")]
    toolchain: Option<String>,

    /// What --record wrote, in place of a compiler
    #[arg(long, value_name = "FILE", group = "real", conflicts_with_all = ["toolchain", "ocloc", "scenarios", "record", "cases", "seed"])]
    recording: Option<PathBuf>,

    /// The ocloc, by path or name, that the simulated one should equal; with --gpu-driver, the one that builds
    #[arg(long, value_name = "PATH", group = "real")]
    ocloc: Option<PathBuf>,

    /// Generate SYCL programs, build them with --toolchain [default: icpx], and run them on this real GPU driver, which needs no GPU
    #[arg(long, value_name = "DIR", group = "real", conflicts_with_all = ["recording", "scenarios", "sweep", "builds", "record"])]
    gpu_driver: Option<PathBuf>,

    /// The GPUs for --gpu-driver to present [default: twelve, of each kind]
    #[arg(long, value_name = "LIST", requires = "gpu_driver")]
    on: Vec<String>,

    /// A built-in toolchain, or a release of ocloc [default: the one of the real tool's version]
    #[arg(long, value_name = "NAME")]
    model: Option<String>,

    /// JSON Lines of {"id", "steps"}, or {"id", "args"} for ocloc, in place of generated ones; `-` is standard input
    #[arg(long, value_name = "FILE", conflicts_with_all = ["cases", "seed"])]
    scenarios: Option<PathBuf>,

    /// Try each flag that the compiler names, and compare on those that change the forwarding; fail if the table of flags lacks one
    #[arg(long, requires = "toolchain", conflicts_with_all = ["scenarios", "cases", "seed", "core", "offload_model", "recording", "ocloc"])]
    sweep: bool,

    /// Generate whole builds, and hold the verdicts and fixes of `audit` against what is really built
    #[arg(long, requires = "toolchain", conflicts_with_all = ["scenarios", "sweep", "offload_model", "recording", "ocloc", "record"])]
    builds: bool,

    /// Command lines to generate
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u64).range(1..=1_000_000))]
    cases: u64,

    #[command(flatten)]
    sample: SampleArgs,

    /// Fail if fewer than this share of the command lines are equal
    #[arg(long, value_name = "PERCENT", default_value_t = 100.0, value_parser = percentage)]
    min: f64,

    /// Write what the real tool did with each command line
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,

    /// Show each kind of disagreement as it was found
    #[arg(long)]
    no_shrink: bool,

    /// Kinds of disagreement to shrink, the most frequent first
    #[arg(long, value_name = "N", default_value_t = 8)]
    max_shrunk: usize,

    /// Runs of the real tool to spend on shrinking one
    #[arg(long, value_name = "N", default_value_t = 40)]
    shrink_runs: usize,

    #[arg(long, value_enum, default_value_t)]
    format: Format,

    #[command(flatten)]
    execution: ExecutionArgs,
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse().ok();
    number
        .filter(|number| (0.0..=100.0).contains(number))
        .ok_or("expected a number from 0 to 100")
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    args.execution.start()?;
    if let Some(folder) = &args.gpu_driver {
        return args.against_gpu_driver(folder);
    }
    let sample = args.sample.sample();
    ensure!(
        args.ocloc.is_none()
            || (args.toolchain.is_none() && sample.model.is_none() && sample.scope == Scope::Full),
        "`--ocloc` goes with `--toolchain`, `--core` and `--offload-model` only beside `--gpu-driver`"
    );
    match (&args.record, &args.ocloc) {
        (Some(path), None) => recording::ensure_replaceable::<Recorded>(path)?,
        (Some(path), Some(_)) => recording::ensure_replaceable::<recording::OclocLine>(path)?,
        (None, _) => {}
    }
    if let Some(name) = args.toolchain.as_ref().filter(|_| args.builds) {
        let real = args.execution.resolve(name)?;
        let model = args.model_of(&real.title(), real.release())?;
        let builds: Vec<_> = sample.whole_builds(args.cases).collect();
        return builds::run(&builds, [&real, &model], args.min, args.format);
    }
    let comparison = match (&args.toolchain, &args.recording, &args.ocloc) {
        (Some(toolchain), ..) => args.against_compiler(toolchain)?,
        (_, Some(recording), _) => args.against_recording(recording)?,
        (.., Some(ocloc)) => args.against_ocloc(ocloc)?,
        _ => unreachable!("clap requires one of the group"),
    };
    let (equal, compared) = (comparison.score.equal, comparison.score.compared);
    if compared == 0 {
        bail!("{} supports none of the command lines", comparison.real);
    }
    let mut out = output::stdout();
    match args.format {
        Format::Text => write_text(&mut out, &comparison)?,
        Format::Json => write_json(&mut out, &comparison)?,
    }
    out.flush()?;
    let lacks_flags = comparison.sweep.is_some_and(|it| !it.missing.is_empty());
    let holds = percent(equal, compared) >= args.min && !lacks_flags;
    comparison::outcome(holds, &comparison.gaps)
}

impl Args {
    fn against_gpu_driver(&self, folder: &Path) -> anyhow::Result<Outcome> {
        let driver = &GpuDriver::open(folder, self.ocloc.as_deref())?;
        let name = self.toolchain.as_deref().unwrap_or("icpx");
        let real = &self.execution.resolve(name)?;
        let model = &self.model_of(&real.title(), real.release())?;
        let mut gpus = Vec::new();
        for wanted in parse_gpus(&self.on).context("--on")? {
            let lacked = || format!("the GPU driver does not have {wanted}");
            gpus.push(wanted.gpu().with_context(lacked)?);
        }
        let evaluator = Evaluator::new(model, Ocloc::usual());
        let is_sound = |it: &ProgramBuild| {
            (evaluator.evaluate(&it.scenario)).is_ok_and(|it| it.program.builds())
        };
        let drawn = self.sample.sample().programs(100 * self.cases);
        let builds = Vec::from_iter(drawn.filter(is_sound).take(self.cases as usize));
        launches::run(&builds, [real, model], driver, gpus, self.min, self.format)
    }

    fn against_compiler(&self, name: &str) -> anyhow::Result<Comparison> {
        let real = self.execution.resolve(name)?;
        let model = self.model_of(&real.title(), real.release())?;
        let sweep = self.sweep.then(|| sweep_of(&real)).transpose()?;
        let scenarios = match &sweep {
            Some(sweep) => sweep.scenarios.clone(),
            None => self.load_scenarios()?,
        };
        let (score, mut disagreements, gaps) = self.tally(&scenarios, |scenario| {
            let trace = real.trace(scenario)?.forwarding();
            let recorded = Recorded::new(scenario.clone(), version_of(&real), trace);
            let (seen, modelled) = (recorded.trace(), model.trace(scenario)?.forwarding());
            let gap = match self.scenarios {
                // The user has asked for this very line.
                Some(_) => seen.inconclusive().or_else(|| modelled.inconclusive()),
                None => gap_in(scenario, &seen, &modelled).filter(|_| real.is_real()),
            };
            Ok((recorded, Agreement::of(&seen, &modelled), gap))
        })?;
        self.shrink(&mut disagreements, |found| {
            Ok(found.shrink(self.shrink_runs, |smaller| {
                Agreement::on(&real, &model, smaller)
            })?)
        })?;
        Ok(Comparison {
            real: real.title(),
            model: model.title(),
            program: program_of(&real),
            has_two_views: true,
            score,
            disagreements,
            sweep,
            gaps,
        })
    }

    fn against_recording(&self, path: &Path) -> anyhow::Result<Comparison> {
        let recording: Vec<Recorded> = input::read_json_lines(path)?;
        let real = format!("the recording {}", path.display());
        let release = recording[0].toolchain.split(' ').next();
        let model = self.model_of(&real, release.and_then(Release::named))?;
        let (mut tally, mut gaps) = (Tally::default(), Gaps::default());
        let compare = |recorded: &Recorded| {
            let modelled = model.trace(&recorded.scenario)?.forwarding();
            let seen = recorded.trace();
            let gap = gap_in(&recorded.scenario, &seen, &modelled);
            Ok((Agreement::of(&seen, &modelled), gap))
        };
        for_each_in_order(&recording, compare, |recorded, (agreement, gap)| {
            gaps.note(gap);
            tally.add(&recorded.scenario, agreement);
            Ok(())
        })?;
        let (score, disagreements) = tally.finish();
        Ok(Comparison {
            real,
            model: model.title(),
            program: program_of(&model),
            has_two_views: true,
            score,
            disagreements,
            sweep: None,
            gaps,
        })
    }

    fn against_ocloc(&self, program: &Path) -> anyhow::Result<Comparison> {
        let real = RealOcloc::open(program, self.execution.settings().timeout)?;
        let release = match (&self.model, real.release()) {
            (Some(name), _) => name.parse()?,
            (None, Some(release)) => release,
            (None, None) => bail!(
                "no simulated ocloc has the version {}: name one with `--model`",
                real.version()
            ),
        };
        let calls = match &self.scenarios {
            Some(path) => input::read_json_lines(path)?,
            None => OclocCall::generated(release, self.sample.sample(), self.cases),
        };
        let scenarios: Vec<_> = calls.iter().map(OclocCall::scenario).collect();
        let (score, mut disagreements, gaps) =
            self.tally(&scenarios, |Scenario { id, steps, .. }| {
                let answer = real.compile(&steps[0])?;
                let agreement = Agreement::of_ocloc(&answer, release, &steps[0]);
                let mut recorded = serde_json::to_value(answer)?;
                (recorded["id"], recorded["args"]) = (json!(id), json!(steps[0]));
                Ok((recorded, agreement, None))
            })?;
        self.shrink(&mut disagreements, |found| {
            found.shrink_ocloc_call(self.shrink_runs, |args| {
                Ok(Agreement::of_ocloc(&real.compile(args)?, release, args))
            })
        })?;
        Ok(Comparison {
            real: format!("ocloc {}", real.version()),
            model: format!("the model of {release}"),
            program: "fwdcheck ocloc --".to_owned(),
            has_two_views: false,
            score,
            disagreements,
            sweep: None,
            gaps,
        })
    }

    /// Compares on every command line, and writes the recording if one is asked for.
    fn tally<R: Serialize + Send>(
        &self,
        scenarios: &[Scenario],
        compare: impl Fn(&Scenario) -> anyhow::Result<(R, Agreement, Option<NotJudged>)> + Sync,
    ) -> anyhow::Result<(Score, Vec<Disagreement>, Gaps)> {
        let (mut tally, mut gaps, mut lines) = (Tally::default(), Gaps::default(), Vec::new());
        let bar = progress(scenarios.len() as u64);
        let compare = |scenario: &Scenario| compare(scenario).inspect(|_| bar.inc(1));
        for_each_in_order(scenarios, compare, |scenario, compared| {
            let (recorded, agreement, gap) = compared;
            gaps.note(gap);
            tally.add(scenario, agreement);
            if self.record.is_some() {
                output::write_json_line(&mut lines, &recorded)?;
            }
            Ok(())
        })?;
        if let Some(path) = &self.record {
            recording::write(path, &lines)?;
        }
        let (score, disagreements) = tally.finish();
        Ok((score, disagreements, gaps))
    }

    fn model_of(&self, real: &str, release: Option<Release>) -> anyhow::Result<Toolchain> {
        match (&self.model, release) {
            (Some(name), _) => self.execution.resolve(name),
            (None, Some(release)) => Ok(release.into()),
            (None, None) => bail!(
                "no built-in toolchain has the version of {real}: name one with `--model`; \
                 `fwdcheck identify` finds the nearest"
            ),
        }
    }

    fn load_scenarios(&self) -> anyhow::Result<Vec<Scenario>> {
        let Some(path) = &self.scenarios else {
            return Ok(self.sample.sample().scenarios(self.cases).collect());
        };
        let scenarios = input::read_json_lines(path)?;
        scenarios.iter().map(with_response_files).collect()
    }

    fn shrink(
        &self,
        disagreements: &mut [Disagreement],
        shrink: impl Fn(&mut Disagreement) -> anyhow::Result<()> + Sync + Send,
    ) -> anyhow::Result<()> {
        let count = if self.no_shrink { 0 } else { self.max_shrunk };
        disagreements
            .par_iter_mut()
            .take(count)
            .try_for_each(shrink)
    }
}

/// A line that the model declines would be left out on any installation.
fn gap_in(scenario: &Scenario, real: &Trace, model: &Trace) -> Option<NotJudged> {
    Gaps::in_trace(scenario, real).filter(|_| model.inconclusive().is_none())
}

fn sweep_of(toolchain: &Toolchain) -> anyhow::Result<Sweep> {
    let Some(real) = toolchain.real() else {
        bail!("`--sweep` needs a real compiler, as a simulated one has no flags but the table's");
    };
    let bar =
        indicatif::ProgressBar::new_spinner().with_finish(indicatif::ProgressFinish::AndClear);
    let sweep = sweep(real, || bar.inc(1))?;
    ensure!(
        !sweep.scenarios.is_empty(),
        "{} names no flag that changes the forwarding",
        toolchain.title()
    );
    Ok(sweep)
}

/// Names a compiler in a recording: its release first, and nothing of the machine.
fn version_of(toolchain: &Toolchain) -> String {
    match (toolchain.real(), toolchain.release()) {
        (Some(real), Some(release)) => format!("{} ({})", release.name(), real.version()),
        (Some(real), None) => real.version().to_owned(),
        (None, _) => toolchain.title(),
    }
}
