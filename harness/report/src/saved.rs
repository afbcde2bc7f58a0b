//! Results as `run --format json` saves them, and putting those of several runs together.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use fwdcheck_runner::{CaseResult, Shard};
use fwdcheck_system::input::{self, InputError};
use serde::{Deserialize, Serialize};

use crate::text::counted;

/// One line of saved results.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Saved {
    #[serde(flatten)]
    pub result: CaseResult,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<RunSize>,
}

/// Stands in every line, so that any part of a run tells how much is missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RunSize {
    /// In this run or shard.
    pub cases: usize,
    /// In all shards together.
    pub selected: usize,
}

#[derive(Debug)]
pub struct Merged {
    /// By toolchain in the order of the files, then by id.
    pub results: Vec<CaseResult>,
    /// A sentence on each shard that is missing, repeated, cut off or of another compiler.
    pub gaps: Vec<String>,
}

type Line<'p> = (&'p Path, Saved);

/// Reads saved results. A file may hold several runs, or none if its shard has no case.
pub fn merge(paths: &[PathBuf]) -> Result<Merged, InputError> {
    let (mut lines, mut empty): (Vec<Line<'_>>, _) = (Vec::new(), Vec::new());
    for path in paths {
        match input::read_json_lines(path) {
            Ok(read) => lines.extend(read.into_iter().map(|line| (path.as_path(), line))),
            Err(InputError::Empty { name }) => empty.push(name),
            Err(error) => return Err(error),
        }
    }
    let mut gaps = shortfalls(&lines, &empty);
    gaps.extend(mixed_compilers(&lines));
    let mut toolchains: Vec<String> = Vec::new();
    let (mut results, mut repeats) = (BTreeMap::new(), BTreeMap::new());
    for (path, Saved { result, .. }) in lines {
        if !toolchains.contains(&result.toolchain) {
            toolchains.push(result.toolchain.clone());
        }
        let toolchain = toolchains.iter().position(|it| *it == result.toolchain);
        let key = (toolchain, result.id.clone());
        let Some((first, kept)) = results.get_mut(&key) else {
            results.insert(key, (path, result));
            continue;
        };
        *repeats.entry((*first, path)).or_insert(0) += 1;
        if result.status.fails_the_run() {
            *kept = result;
        }
    }
    gaps.extend(repeats.into_iter().map(|((first, again), count)| {
        let (count, first) = (counted(count, "case"), first.display());
        format!("{} repeats {count} of {first}", again.display())
    }));
    let results = results.into_values().map(|(_, result)| result).collect();
    Ok(Merged { results, gaps })
}

/// Results are matched by what `--toolchain` was given, and one path can hold two compilers.
fn mixed_compilers(lines: &[Line<'_>]) -> BTreeSet<String> {
    let (mut titles, mut builds, mut gaps) = (BTreeMap::new(), BTreeMap::new(), BTreeSet::new());
    for (path, Saved { result, .. }) in lines {
        let (name, title, path) = (&result.toolchain, &result.toolchain_title, path.display());
        let (first, first_title) = titles.entry(name).or_insert((path.to_string(), title));
        if *first_title != title {
            let gap = format!("{first} is of {first_title}, and {path} of {title}");
            gaps.insert(gap);
        } else if let Some(build) = &result.fingerprint {
            let (first, first_build) = builds.entry(name).or_insert((path.to_string(), build));
            if *first_build != build {
                let gap = format!("{first} and {path} are of different builds of {title}");
                gaps.insert(gap);
            }
        }
    }
    gaps
}

/// What the lines promise and the files do not hold.
fn shortfalls(lines: &[Line<'_>], empty_files: &[String]) -> Vec<String> {
    let mut runs: BTreeMap<(&str, Option<Shard>, RunSize), (&Path, usize)> = BTreeMap::new();
    for (path, Saved { result, run }) in lines {
        if let Some(size) = run {
            let key = (result.toolchain.as_str(), result.shard, *size);
            runs.entry(key).or_insert((path, 0)).1 += 1;
        }
    }
    let mut gaps = Vec::new();
    let mut sharded: BTreeMap<_, (BTreeSet<u32>, usize)> = BTreeMap::new();
    for ((toolchain, shard, size), (path, count)) in runs {
        // Two runs of one size count together.
        if let Some(held @ 1..) = count.checked_rem(size.cases) {
            let (path, cases) = (path.display(), size.cases);
            gaps.push(format!(
                "{path} is cut off: it holds {held} of {cases} results"
            ));
        }
        if let Some(shard) = shard {
            let key = (toolchain, shard.count(), size.selected);
            let (seen, cases) = sharded.entry(key).or_default();
            seen.insert(shard.index());
            *cases = cases.saturating_add(size.cases);
        }
    }
    let mut empty_shards = 0;
    for ((toolchain, count, selected), (seen, cases)) in sharded {
        if cases >= selected {
            empty_shards += (count as usize).saturating_sub(seen.len());
            continue;
        }
        let unseen = (1..=count).filter(|index| !seen.contains(index)).take(20);
        let unseen: Vec<_> = unseen.map(|index| format!("{index}/{count}")).collect();
        let why = match unseen.is_empty() {
            true => "the shards ran different suites".to_owned(),
            false => format!("there are no results of shard {}", unseen.join(", ")),
        };
        let missing = selected - cases;
        gaps.push(format!(
            "{toolchain} lacks {missing} of {selected} cases: {why}"
        ));
    }
    if empty_files.len() > empty_shards {
        gaps.extend(empty_files.iter().map(|name| format!("{name} is empty")));
    }
    gaps
}
