//! `fwdcheck run`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::bail;
use fwdcheck_ocloc::Ocloc;
use fwdcheck_report::{Overview, RunSize, Saved};
use fwdcheck_runner::{
    BaselineChoice, Case, CaseResult, RunOptions, Runner, Status, Suite, Written, accept,
    record_references,
};
use fwdcheck_system::home;
use fwdcheck_toolchain::{BuiltIn, Toolchain};

use crate::gate::GateArgs;
use crate::options::{OclocArgs, ToolchainArgs};
use crate::output::{self, Format, Outcome};
use crate::reports::{ReportArgs, write_answer, write_blind_spots};
use crate::suite::{SuiteArgs, run_cases};

/// Run cases against their CHECK lines, snapshots and the rules
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  fwdcheck run
  fwdcheck run cases/routing --filter new --update
  fwdcheck run --toolchain build/bin/clang++ --write-baseline known.jsonl
  fwdcheck run --toolchain build/bin/clang++ --baseline known.jsonl --shard 1/4
  fwdcheck run --toolchain oneapi-2025.3 --html report.html --junit junit.xml
  fwdcheck run --toolchain build/bin/clang++ clang/test/Driver/sycl-offload-aot.cpp")]
pub struct Args {
    #[command(flatten)]
    suite: SuiteArgs,

    #[command(flatten)]
    toolchain: ToolchainArgs,

    #[command(flatten)]
    ocloc: OclocArgs,

    #[command(flatten)]
    gate: GateArgs,

    /// Print the ids of the cases and run nothing
    #[arg(long, conflicts_with_all = ["update", "prune", "write_baseline"])]
    list: bool,

    /// Accept the command lines as the snapshots; CHECK lines and rules still have to hold
    #[arg(long)]
    update: bool,

    /// Remove the snapshots that belong to no case, and with --write-baseline such entries too; accepted changes are then folded in
    #[arg(long)]
    prune: bool,

    /// What the toolchain is known to get wrong [default: baseline.jsonl among its snapshots]
    #[arg(long, value_name = "FILE", conflicts_with_all = ["write_baseline", "no_baseline"])]
    baseline: Option<PathBuf>,

    /// Let expected failures fail
    #[arg(long)]
    no_baseline: bool,

    /// Record all that fails as expected [default: the toolchain's own baseline]
    #[arg(long, value_name = "FILE")]
    write_baseline: Option<Option<PathBuf>>,

    /// A substitution for plain lit tests, such as '%clang_cc1=clang -cc1'
    #[arg(long = "substitute", value_name = "NAME=VALUE", value_parser = substitution)]
    substitutions: Vec<(String, String)>,

    #[command(flatten)]
    reports: ReportArgs,

    /// Show every case, and every failure in full
    #[arg(short, long)]
    verbose: bool,

    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

fn substitution(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=') {
        Some((name, value)) if name.len() > 1 && name.starts_with('%') => {
            Ok((name.to_owned(), value.to_owned()))
        }
        _ => Err("write %NAME=VALUE"),
    }
}

impl Args {
    fn baseline_file(&self) -> Option<&Path> {
        (self.baseline.as_deref()).or_else(|| self.write_baseline.as_ref()?.as_deref())
    }

    fn run_options<'a>(&self, ocloc: &'a Ocloc, selected: &'a [Case]) -> RunOptions<'a> {
        let mut repeat_flags = self.suite.repeat_flags();
        repeat_flags.extend(self.ocloc.repeat_flags(&self.toolchain.execution));
        let substitutions = self.substitutions.iter();
        repeat_flags.extend(substitutions.map(|(name, to)| format!("--substitute={name}={to}")));
        repeat_flags.extend(self.gate.repeat_flags());
        let file = self.baseline_file();
        repeat_flags.extend(file.map(|path| format!("--baseline={}", path.display())));
        repeat_flags.extend(self.no_baseline.then(|| "--no-baseline".to_owned()));
        RunOptions {
            ocloc,
            builds: self.gate.builds(),
            gpu_driver: None,
            selected: Some(selected),
            nearest_model: None,
            baseline: match &self.baseline {
                Some(path) => BaselineChoice::File(path.clone()),
                None if self.write_baseline.is_some() => BaselineChoice::Rewrite,
                None if self.no_baseline => BaselineChoice::Ignore,
                None => BaselineChoice::Default,
            },
            substitutions: self.substitutions.clone(),
            timeout: self.toolchain.execution.settings().timeout,
            updates: self.update || self.prune,
            config: self.toolchain.execution.config_in_use().map(Path::to_owned),
            shard: self.gate.shard,
            repeat_flags,
        }
    }
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let start = Instant::now();
    let toolchain = args.toolchain.start()?;
    let suite = args.suite.open(args.baseline_file())?;
    let mut cases = args.suite.select(&suite)?;
    let mut selected = cases.len();
    if args.list {
        cases.retain(|case| args.gate.has(&case.id));
        return list(&cases, args.format);
    }
    let has_no_store = args.suite.snapshots.is_none() && args.baseline.is_none();
    let prunes_snapshots = args.prune && args.write_baseline.is_none();
    if (args.update || prunes_snapshots) && suite.is_embedded() && has_no_store {
        bail!(fwdcheck_runner::Error::BuiltInSuite);
    }
    let ocloc = args.ocloc.resolve(&args.toolchain.execution)?;
    let in_all_shards = cases.clone();
    let gpu_driver = args.gate.gpu_driver()?;
    let mut options = RunOptions {
        gpu_driver: gpu_driver.as_ref(),
        ..args.run_options(&ocloc, &in_all_shards)
    };
    if let Some(path) = &args.write_baseline {
        Runner::new(&suite, &toolchain, options.clone())?.baseline_to_write(path.as_deref())?;
        options.nearest_model = nearest_model(&toolchain, &suite)?;
    }
    let runner = Runner::new(&suite, &toolchain, options)?;
    // One shard may well be empty, as long as the selection is not.
    cases.retain(|case| args.gate.has(&case.id));
    let mut results = run_cases(&runner, &cases);
    OclocArgs::ensure_all_answered(&ocloc)?;
    let mut notes = update_stored_files(&args, &runner, &mut results)?;
    let has_images = |it: &CaseResult| it.build.as_ref().is_some_and(|it| it.images > 0);
    if args.baseline.is_some() && !runner.compares_builds() && results.iter().any(has_images) {
        notes.push(
            "NOT JUDGED: changes in the tools' arguments, as the baseline has no real builds; write it again"
                .to_owned(),
        );
    }
    let gone = args.suite.gone(&runner);
    selected += gone.len();
    results.extend(gone.into_iter().filter(|it| args.gate.has(&it.id)));

    let folder = std::env::current_dir()
        .ok()
        .map(|it| home::hidden(&it.to_string_lossy()).into_owned());
    results
        .iter_mut()
        .filter(|it| !matches!(it.status, Status::Pass | Status::Unsupported))
        .for_each(|it| it.folder.clone_from(&folder));

    let overview = Overview::new(&results, &[], &ocloc);
    args.reports.write(&overview, args.format)?;
    let outcome = Outcome::holds_if(overview.holds());

    let mut out = output::report_stdout(args.format, args.reports.github);
    let summarize = |out: &mut dyn Write| -> io::Result<()> {
        let mut out = out;
        notes.iter().try_for_each(|note| writeln!(out, "{note}"))?;
        fwdcheck_report::write_builds(&mut out, &results)?;
        write_blind_spots(&mut out, &overview)?;
        fwdcheck_report::write_counts(&mut out, runner.title(), &results)?;
        writeln!(out, " ({:.2} s)", start.elapsed().as_secs_f64())
    };
    match args.format {
        Format::Text => {
            write_answer(&mut out, &overview)?;
            fwdcheck_report::write_results(&mut out, &results, args.verbose)?;
            summarize(&mut out)?;
            out.flush()?;
        }
        Format::Json => {
            let cases = results.len();
            let run = Some(RunSize { cases, selected });
            let mut summary = Vec::new();
            summarize(&mut summary)?;
            for result in results.drain(..) {
                let saved = Saved { result, run };
                output::write_json_line(&mut out, &saved)?;
                std::mem::forget(saved);
            }
            out.flush()?;
            output::report_stderr(args.reports.github).write_all(&summary)?;
        }
    }

    // The process ends here, and freeing what other threads allocated is slow.
    std::mem::forget(results);
    Ok(outcome)
}

/// For a DPC++ of no known release: the built-in toolchain that is most like it.
fn nearest_model(toolchain: &Toolchain, suite: &Suite) -> anyhow::Result<Option<BuiltIn>> {
    let is_unknown = toolchain.is_dpcpp() && toolchain.model().is_none();
    if !is_unknown || !suite.has_own_cases() {
        return Ok(None);
    }
    Ok(Some(fwdcheck_fuzz::identify(toolchain)?.model))
}

fn list(cases: &[Case], format: Format) -> anyhow::Result<Outcome> {
    let mut out = output::stdout();
    for Case { id, .. } in cases {
        match format {
            Format::Text => writeln!(out, "{id}")?,
            Format::Json => output::write_json_line(&mut out, &serde_json::json!({ "id": id }))?,
        }
    }
    out.flush()?;
    Ok(Outcome::HOLDS)
}

/// Writes the snapshots and the baseline as asked, and gives a line on each thing done or stale.
fn update_stored_files(
    args: &Args,
    runner: &Runner<'_>,
    results: &mut [CaseResult],
) -> anyhow::Result<Vec<String>> {
    let mut notes = Vec::new();
    if args.update {
        let count = accept(results)?;
        notes.push(format!("snapshots updated: {count}"));
    }
    // A shard's skips are part of a baseline in which other shards judge.
    let is_blind = args.gate.shard.is_none() && !results.iter().any(CaseResult::is_judged);
    if args.write_baseline.is_some() && is_blind {
        notes.push("no baseline written".to_owned());
    } else if let Some(path) = &args.write_baseline {
        let Written { path, strangers } =
            runner.write_baseline(path.as_deref(), args.prune, results)?;
        if strangers > 0 {
            notes.push(format!(
                "kept cases that this suite has not (`--prune` removes them): {strangers}"
            ));
        }
        notes.push(format!("baseline written: {}", path.display()));
    }
    match runner.leave_pending(results) {
        Ok(0) => {}
        Ok(count) => notes.push(format!(
            "snapshots pending for `cargo insta review` or `--update`: {count}"
        )),
        // A read-only checkout still gets its verdict.
        Err(error) => notes.push(format!("no snapshots left pending: {error}")),
    }
    if let Some(list) = std::env::var_os("INSTA_SNAPSHOT_REFERENCES_FILE") {
        record_references(Path::new(&list), results)?;
    }
    for path in runner.stale_snapshots() {
        if args.prune {
            fs_err::remove_file(&path)?;
            notes.push(format!("stale snapshot removed: {}", path.display()));
        } else {
            let path = path.display();
            notes.push(format!("stale snapshot (`--prune` removes it): {path}"));
        }
    }
    Ok(notes)
}
