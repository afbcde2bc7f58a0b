//! Asks a real compiler for its flags, and finds those that change the forwarding.
//!
//! Thousands do not, so flags are tried in batches, and a batch that changes anything is halved.

use fwdcheck_core::Trace;
use std::collections::BTreeSet;

use fwdcheck_core::flags::{Flag, Meaning, Syntax, TABLE, words};
use fwdcheck_core::{Job, OffloadModel, Scenario, Tool};
use fwdcheck_toolchain::RealCompiler;
use fwdcheck_toolchain::real::RealError;
use rayon::prelude::*;

const TARGETS: [&str; 2] = ["-fsycl", "-fsycl-targets=intel_gpu_pvc,spir64"];

/// What a flag is tried after: nothing, and flags that it might take back.
const SETTINGS: [(OffloadModel, &[&str]); 2] = [
    (OffloadModel::New, &[]),
    (OffloadModel::Old, &["-g", "-O0", "-ftarget-export-symbols"]),
];

/// Follows each flag of a batch, for one with a separate value to take instead of its neighbour.
const PADDING: &str = "-DPADDING";
const BATCH: usize = 48;
const VALUES_PER_FLAG: usize = 8;

/// A flag's arguments.
type Candidate = Vec<String>;

#[derive(Debug)]
pub struct Sweep {
    /// How many flags the compiler names.
    pub flags: usize,
    /// A line in each offload model for every flag and value that changes the forwarding.
    pub scenarios: Vec<Scenario>,
    /// Those of them that the table has no row for, or calls harmless.
    pub missing: Vec<String>,
}

/// `advance` is called for each run of the compiler.
pub fn sweep(compiler: &RealCompiler, advance: impl Fn() + Sync) -> Result<Sweep, RealError> {
    let names = compiler.completions("-")?.into_iter();
    let names: BTreeSet<_> = names.filter(|name| name.starts_with('-')).collect();
    let written = names.par_iter().map(|name| candidates(compiler, name));
    let mut untried = written.collect::<Result<Vec<_>, _>>()?.concat();
    let (mut scenarios, mut missing) = (Vec::new(), Vec::new());
    for (model, before) in SETTINGS {
        let mut probe = Probe {
            compiler,
            model,
            before,
            plain: Vec::new(),
            advance: &advance,
        };
        let Outcome::Forwards(plain) = probe.run(&[])? else {
            let line = words::join_shell(&probe.line(&[], &[]));
            return Err(RealError::Unsuitable {
                name: compiler.name().to_owned(),
                reason: format!("it does not link with `{line}`"),
            });
        };
        probe.plain = plain;
        // The flags that are known to matter would spoil a batch each.
        let (known, others): (Vec<_>, Vec<_>) =
            untried.iter().partition(|it| !is_called_harmless(it));
        let batches: Vec<_> = known.chunks(1).chain(others.chunks(BATCH)).collect();
        let sorted = batches.par_iter().map(|batch| probe.sort(batch));
        let mut unchanged = Vec::new();
        for (candidate, changes) in sorted.collect::<Result<Vec<_>, _>>()?.concat() {
            if !changes {
                unchanged.push(candidate.clone());
                continue;
            }
            let text = words::join_shell(candidate);
            let scenario = Scenario::new("", vec![probe.line(&[candidate], &[])]);
            for model in OffloadModel::ALL {
                let id = format!("{text} ({model} offload model)");
                scenarios.push(Scenario::new(id, scenario.in_model(model).steps));
            }
            missing.extend(is_missing(candidate).then_some(text));
        }
        untried = unchanged;
    }
    Ok(Sweep {
        flags: names.len(),
        scenarios,
        missing,
    })
}

fn row_of(candidate: &[String]) -> Option<Flag<'_>> {
    Syntax::Gnu.flag(&candidate[0], candidate.get(1).map(String::as_str))
}

fn is_called_harmless(candidate: &Candidate) -> bool {
    row_of(candidate)
        .is_none_or(|it| matches!(it.meaning(), Meaning::Unrelated | Meaning::NoEffect))
}

fn is_missing(candidate: &Candidate) -> bool {
    is_called_harmless(candidate)
        || row_of(candidate).is_some_and(|it| it.meaning() == Meaning::Unknown)
}

/// The ways to try the flag `name`: with the table's values, with the compiler's own, or with any.
fn candidates(compiler: &RealCompiler, name: &str) -> Result<Vec<Candidate>, RealError> {
    let rows = TABLE.iter().filter(|row| row.name() == name);
    let mut candidates = Vec::from_iter(rows.flat_map(|row| row.examples()));
    candidates.retain(|it| {
        it[0] == name && it.len() == 2 || it[0].starts_with(name) && name.ends_with('=')
    });
    let takes_next = Flag::alone(name).is_some_and(|it| it.lacks_value());
    if name.ends_with('=') && !takes_next {
        let values = compiler.completions(name)?.into_iter();
        let values = values.filter(|it| !it.starts_with('-'));
        for value in values.take(VALUES_PER_FLAG) {
            candidates.push(vec![[name, &value].concat()]);
        }
    }
    if candidates.is_empty() {
        let joined = if name.ends_with('=') { "1" } else { "" };
        let mut args = vec![[name, joined].concat()];
        args.extend(takes_next.then(|| "1".to_owned()));
        candidates.push(args);
    }
    candidates.sort();
    candidates.dedup();
    Ok(candidates)
}

enum Outcome {
    Forwards(Vec<Job>),
    Refused(Vec<String>),
    /// It prints something, or stops before the link.
    NoLink,
}

struct Probe<'a> {
    compiler: &'a RealCompiler,
    model: OffloadModel,
    before: &'a [&'a str],
    /// The forwarding without any candidate.
    plain: Vec<Job>,
    advance: &'a (dyn Fn() + Sync),
}

impl Probe<'_> {
    fn line(&self, batch: &[&Candidate], padding: &[&str]) -> Vec<String> {
        let mut line = TARGETS.to_vec();
        line.extend(self.before);
        for candidate in batch {
            line.extend(candidate.iter().map(String::as_str));
            line.extend(padding);
        }
        line.push("a.cpp");
        line.into_iter().map(str::to_owned).collect()
    }

    fn run(&self, batch: &[&Candidate]) -> Result<Outcome, RealError> {
        (self.advance)();
        let mut line = self.line(batch, &[PADDING]);
        // Last, or the flags that choose a model would be found to change the forwarding.
        line.push(self.model.flag().to_owned());
        let linkers = [Tool::Linker, Tool::LinkerWrapper, Tool::OffloadWrapper];
        Ok(match self.compiler.driver_jobs(&line)? {
            Err(errors) => Outcome::Refused(errors),
            Ok(jobs) if !jobs.iter().any(|it| linkers.contains(&it.tool)) => Outcome::NoLink,
            Ok(jobs) => Outcome::Forwards(Trace::of(jobs).forwarding().jobs),
        })
    }

    /// The candidates with which the compiler links, and whether each changes the forwarding.
    fn sort<'c>(&self, batch: &[&'c Candidate]) -> Result<Vec<(&'c Candidate, bool)>, RealError> {
        if batch.is_empty() {
            return Ok(Vec::new());
        }
        match (self.run(batch)?, batch) {
            (Outcome::Forwards(jobs), _) if jobs == self.plain => {
                return Ok(batch.iter().map(|it| (*it, false)).collect());
            }
            (Outcome::Forwards(_), [only]) => return Ok(vec![(only, true)]),
            (_, [_]) => return Ok(Vec::new()),
            (Outcome::Refused(errors), _) => {
                let is_blamed = |candidate: &Candidate| {
                    let name = candidate[0].split_inclusive('=').next().unwrap_or_default();
                    let quoted =
                        [name, &candidate[0]].map(|it| format!("option '{it}' for target"));
                    let names_it = |error: &String| quoted.iter().any(|it| error.contains(it));
                    errors.iter().any(names_it)
                };
                // Hundreds are for other processors, and say so all at once.
                let rest: Vec<_> = batch.iter().copied().filter(|it| !is_blamed(it)).collect();
                if rest.len() < batch.len() {
                    return self.sort(&rest);
                }
            }
            _ => {}
        }
        let (first, second) = batch.split_at(batch.len() / 2);
        Ok([self.sort(first)?, self.sort(second)?].concat())
    }
}
