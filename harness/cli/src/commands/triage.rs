//! `fwdcheck triage`.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};
use fwdcheck_core::{Obstacle, portable_word};
use fwdcheck_ocloc::Ocloc;
use fwdcheck_report::{self as report, Overview};
use fwdcheck_runner::triage::{Accepted, Group, GroupId, GroupKind, Triage};
use fwdcheck_runner::{BaselineChoice, CaseResult, RunOptions, Runner};
use fwdcheck_toolchain::{Toolchain, ToolchainError};

use crate::gate::GateArgs;
use crate::options::{ExecutionArgs, OclocArgs};
use crate::output::{self, Format, Outcome};
use crate::suite::{SuiteArgs, run_cases};

/// Tells `git bisect run` to skip the commit.
const UNTESTABLE: Outcome = Outcome(125);

/// Group changes by cause, accept them, or find the toolchain that brought them
#[derive(clap::Args)]
#[command(after_help = "\
The exit status is 0 if nothing changed, 1 if something did, and 125 if the compiler cannot be run or tested.

Examples:
  fwdcheck triage --toolchain build/bin/clang++ --baseline known.jsonl
  fwdcheck triage --toolchain build/bin/clang++ --baseline known.jsonl --accept 3fa2c1
  fwdcheck triage --results 1.jsonl 2.jsonl --group 3fa2c1
  fwdcheck triage --toolchain oneapi-2025.1 --toolchain oneapi-2025.2 --toolchain oneapi-2025.3
  git bisect run fwdcheck triage --toolchain build/bin/clang++ --baseline ../known.jsonl")]
pub struct Args {
    #[command(flatten)]
    suite: SuiteArgs,

    /// A built-in toolchain or a real compiler; repeat it, oldest first, to find where each case changed
    #[arg(long = "toolchain", value_name = "T", default_value = "reference")]
    toolchains: Vec<String>,

    #[command(flatten)]
    ocloc: OclocArgs,

    #[command(flatten)]
    gate: GateArgs,

    /// What to compare with [default: the toolchain's own baseline; of several, the first toolchain]
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// Read what `fwdcheck run --format json` printed, and run nothing
    #[arg(long, value_name = "FILE", num_args = 1..,
        conflicts_with_all = ["paths", "filter", "ids", "toolchains", "baseline", "accept", "shard", "build_all", "gpu_driver"])]
    results: Vec<PathBuf>,

    /// Only this group, with all its cases and the first in full; it alone decides the exit status
    #[arg(long = "group", value_name = "ID", value_delimiter = ',')]
    groups: Vec<GroupId>,

    /// Take this group's change into the snapshots or the baseline, and nothing else
    #[arg(
        long,
        value_name = "ID",
        value_delimiter = ',',
        conflicts_with = "groups"
    )]
    accept: Vec<GroupId>,

    /// List all cases of each group
    #[arg(short, long)]
    verbose: bool,

    #[arg(long, value_enum, default_value_t)]
    format: Format,

    #[command(flatten)]
    execution: ExecutionArgs,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    if !args.results.is_empty() {
        let merged = report::merge(&args.results)?;
        let gaps = merged.gaps.join("\n  ");
        let outcome = show(&args, &merged.results, Ocloc::usual())?;
        ensure!(gaps.is_empty(), "the results are incomplete:\n  {gaps}");
        return Ok(outcome);
    }
    if args.toolchains.len() > 1 && !args.accept.is_empty() {
        bail!("`--accept` takes the change of one toolchain: give just one");
    }
    args.execution.start()?;
    let config = args.execution.config()?;
    let ocloc = &args.ocloc.resolve(&args.execution)?;
    let resolve = |name: &String| Toolchain::resolve(name, &args.execution.settings(), &config);
    let toolchains: Vec<_> = match args.toolchains.iter().map(resolve).collect() {
        Ok(toolchains) => toolchains,
        Err(error @ ToolchainError::UnknownQuirk { .. }) => bail!(error),
        Err(error) => return untestable(format_args!("{:#}", anyhow::Error::from(error))),
    };
    let mut results = first_changes(&args, &toolchains, ocloc)?;
    OclocArgs::ensure_all_answered(ocloc)?;
    if !args.accept.is_empty() {
        let accepted =
            Triage::of(&results, ocloc).accept(&args.accept, args.baseline.as_deref())?;
        write_accepted(&mut io::stderr(), &accepted)?;
        results = first_changes(&args, &toolchains, ocloc)?;
    }
    show(&args, &results, ocloc)
}

/// Runs each case on one toolchain after the other, up to the first on which it changed.
fn first_changes(
    args: &Args,
    toolchains: &[Toolchain],
    ocloc: &Ocloc,
) -> anyhow::Result<Vec<CaseResult>> {
    let suite = args.suite.open(args.baseline.as_deref())?;
    let mut cases = args.suite.select(&suite)?;
    let mut repeat_flags = args.suite.repeat_flags();
    repeat_flags.extend((args.baseline.iter()).map(|it| format!("--baseline={}", it.display())));
    repeat_flags.extend(args.ocloc.repeat_flags(&args.execution));
    repeat_flags.extend(args.gate.repeat_flags());
    let (selected, gpu_driver) = (cases.clone(), args.gate.gpu_driver()?);
    cases.retain(|it| args.gate.has(&it.id));
    let runner = |toolchain, baseline| {
        let options = RunOptions {
            ocloc,
            selected: Some(&selected),
            builds: args.gate.builds(),
            gpu_driver: gpu_driver.as_ref(),
            baseline,
            timeout: args.execution.settings().timeout,
            config: args.execution.config_in_use().map(Path::to_owned),
            repeat_flags: repeat_flags.clone(),
            ..RunOptions::default()
        };
        Runner::new(&suite, toolchain, options)
    };
    let scratch;
    let (baseline, toolchains) = match (&args.baseline, toolchains) {
        (Some(path), _) => (BaselineChoice::File(path.clone()), toolchains),
        (None, [first, later @ ..]) if !later.is_empty() => {
            scratch = tempfile::tempdir()?;
            let path = scratch.path().join("first.jsonl");
            let first = runner(first, BaselineChoice::Rewrite)?;
            first.write_baseline(Some(&path), false, &mut run_cases(&first, &cases))?;
            (BaselineChoice::File(path), later)
        }
        (None, _) => (BaselineChoice::Default, toolchains),
    };
    let (mut changed, mut unchanged) = (Vec::new(), Vec::new());
    for (index, toolchain) in toolchains.iter().enumerate() {
        let runner = runner(toolchain, baseline.clone())?;
        let mut results = run_cases(&runner, &cases);
        if index == 0 {
            let gone = args.suite.gone(&runner);
            results.extend(gone.into_iter().filter(|it| args.gate.has(&it.id)));
        }

        let mut is_changed = results.iter().map(|result| result.status.fails_the_run());
        cases.retain(|_| is_changed.next() == Some(false));
        changed.extend(results.extract_if(.., |it| it.status.fails_the_run()));
        unchanged = results;
    }
    if args.baseline.is_none() && args.toolchains.len() > 1 {
        // Their baseline is gone with this process, so only a triage can show them again.
        let first = portable_word(&args.toolchains[0]);
        let triage = format!("fwdcheck triage --toolchain {first}");
        for result in &mut changed {
            result.repeat = result.repeat.replacen("fwdcheck run", &triage, 1);
        }
    }
    changed.append(&mut unchanged);
    Ok(changed)
}

fn show(args: &Args, results: &[CaseResult], ocloc: &Ocloc) -> anyhow::Result<Outcome> {
    let overview = Overview::new(results, &[], ocloc);
    let triage = &overview.triage;
    let mut groups = triage.groups().to_vec();
    groups.retain(|group| args.groups.is_empty() || args.groups.iter().any(|id| group.has_id(*id)));
    let mut out = output::report_stdout(args.format, false);
    match args.format {
        Format::Text => {
            if args.groups.is_empty() {
                overview.answer().write(&mut out, "")?;
            }
            write_text(&mut out, args, &groups, results)?
        }
        Format::Json => (groups.iter()).try_for_each(|it| output::write_json_line(&mut out, it))?,
    }
    out.flush()?;

    let mut broken = results.iter().filter_map(CaseResult::why_not_judged);
    let is_lost = |group: &&Group<'_>| group.kind == GroupKind::NotJudged;
    let is_hidden = !args.groups.is_empty() && groups.is_empty();
    if groups.iter().any(|group| group.kind != GroupKind::Broken) {
        Ok(Outcome::FAILS)
    } else if let Some(it) = broken.find(|it| it.obstacle == Obstacle::Aborted) {
        untestable(it.reason)
    } else if let Some(lost) = triage.groups().iter().find(is_lost).filter(|_| is_hidden) {
        untestable(format_args!(
            "the group may be among cases that are no longer judged: {}",
            lost.title
        ))
    } else if let Some(it) = overview.blind_spots().first().filter(|_| groups.is_empty()) {
        untestable(it)
    } else {
        Ok(Outcome::holds_if(groups.is_empty()))
    }
}

fn untestable(why: impl std::fmt::Display) -> anyhow::Result<Outcome> {
    writeln!(
        io::stderr(),
        "fwdcheck: error: the compiler cannot be tested: {why}"
    )?;
    Ok(UNTESTABLE)
}

fn write_text(
    out: &mut impl Write,
    args: &Args,
    groups: &[Group<'_>],
    results: &[CaseResult],
) -> io::Result<()> {
    let is_chosen = !args.groups.is_empty();
    for group in groups.iter().filter(|_| is_chosen) {
        report::write_case(out, group.cases[0], false)?;
    }
    let mut seen = HashSet::new();
    let mut changed: Vec<_> = groups.iter().flat_map(|group| &group.cases).collect();
    changed.retain(|case| seen.insert((&case.toolchain, &case.id)));

    // Of two, it is always the second.
    if args.toolchains.len() > 2 && !changed.is_empty() {
        changed.sort_by_key(|case| &case.id);
        for case in &changed {
            writeln!(out, "{}: first changed in {}", case.id, case.toolchain)?;
        }
        writeln!(out)?;
    }
    let is_other = |it: &CaseResult| it.toolchain != results[0].toolchain;
    let has_several = args.toolchains.len() > 1 || results.iter().any(is_other);
    report::write_groups(out, groups, has_several, args.verbose || is_chosen)?;
    write!(out, "{} of {} cases changed", changed.len(), results.len())?;
    if let Some(only) = results.first().filter(|_| !has_several) {
        write!(out, " on {}", only.toolchain_title)?;
    }
    match results.iter().filter(|it| !it.is_judged()).count() {
        0 => writeln!(out),
        count => writeln!(out, "; {count} not judged"),
    }
}

fn write_accepted(out: &mut impl Write, accepted: &Accepted) -> io::Result<()> {
    let (lines, entries) = (accepted.command_lines, accepted.baseline_entries);
    writeln!(out, "cases with new command lines: {lines}")?;
    writeln!(out, "cases with other expected failures: {entries}")?;
    for (groups, cases) in &accepted.held_back {
        let groups: Vec<_> = groups.iter().map(ToString::to_string).collect();
        let (groups, cases) = (groups.join(","), cases.join(" "));
        writeln!(
            out,
            "held back, until accepted together with {groups}: {cases}"
        )?;
    }
    Ok(())
}
