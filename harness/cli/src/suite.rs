//! The flags that choose cases, and running the chosen ones.

use std::path::{Path, PathBuf};

use anyhow::bail;
use fwdcheck_core::nearest;
use fwdcheck_runner::{
    Case, CaseResult, EmbeddedSuite, Filter, Runner, Suite, SuiteOptions, listed_cases,
};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;

pub fn embedded() -> EmbeddedSuite {
    EmbeddedSuite::new(
        include_str!(concat!(env!("OUT_DIR"), "/suite.index")),
        include_bytes!(concat!(env!("OUT_DIR"), "/suite.blob")),
    )
}

#[derive(clap::Args, Default)]
pub struct SuiteArgs {
    /// Cases, lit tests or folders of them [default: ./cases, or else the built-in suite]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,

    /// Only the cases whose id holds this text or matches this regular expression
    #[arg(long, value_name = "PATTERN")]
    pub filter: Vec<Filter>,

    /// Only the case with exactly this id
    #[arg(long = "case", value_name = "ID")]
    pub ids: Vec<String>,

    /// The folder that has a folder of snapshots for each toolchain [default: beside `cases`]
    #[arg(long, value_name = "DIR")]
    pub snapshots: Option<PathBuf>,

    /// A feature that holds, for REQUIRES, UNSUPPORTED, XFAIL and %if
    #[arg(long = "feature", value_name = "NAME", value_delimiter = ',')]
    pub features: Vec<String>,

    /// Run .test files as plain lit tests too, with no snapshot and no rules
    #[arg(long)]
    pub lit: bool,
}

impl SuiteArgs {
    /// `baseline` is a file that the run is to read or write.
    pub fn open(&self, baseline: Option<&Path>) -> anyhow::Result<Suite> {
        let listed = baseline
            .filter(|_| !self.paths.is_empty())
            .map(listed_cases);
        let options = SuiteOptions {
            listed: listed.transpose()?.unwrap_or_default(),
            snapshots: self.snapshots.clone(),
            all_foreign: self.lit,
            features: self.features.clone(),
        };
        Ok(match self.paths[..] {
            [] if Path::new("cases").is_dir() => Suite::open(&["cases".into()], &options)?,
            [] => Suite::embedded(embedded(), &options),
            _ => Suite::open(&self.paths, &options)?,
        })
    }

    /// The chosen cases, at least one.
    pub fn select(&self, suite: &Suite) -> anyhow::Result<Vec<Case>> {
        let mut cases = suite.cases();
        let total = cases.len();
        if total == 0 {
            bail!("no case found: a case is a .test file, or a .c or .cpp file with RUN lines");
        }
        let ids = || cases.iter().map(|case| case.id.as_str());
        if let Some(id) = self.ids.iter().find(|id| ids().all(|known| known != *id)) {
            match nearest(id, ids()) {
                Some(meant) => bail!("no case has the id `{id}`; did you mean `{meant}`?"),
                None => bail!("no case has the id `{id}`; `--list` shows the ids"),
            }
        }
        cases.retain(|case| self.chooses(&case.id));
        if cases.is_empty() {
            bail!("no case of the {total} matches the filter; `--list` shows the ids");
        }
        Ok(cases)
    }

    fn chooses(&self, id: &String) -> bool {
        (self.ids.is_empty() || self.ids.contains(id))
            && (self.filter.is_empty() || self.filter.iter().any(|it| it.matches(id)))
    }

    /// The results of the chosen cases that were judged, and are gone.
    pub fn gone(&self, runner: &Runner<'_>) -> Vec<CaseResult> {
        let mut gone = runner.gone();
        gone.retain(|result| self.chooses(&result.id));
        gone
    }

    /// The flags that a command needs to read one of the cases in the same way.
    pub fn repeat_flags(&self) -> Vec<String> {
        let snapshots = self.snapshots.iter();
        (snapshots.map(|path| format!("--snapshots={}", path.display())))
            .chain(self.features.iter().map(|it| format!("--feature={it}")))
            .chain(self.lit.then(|| "--lit".to_owned()))
            .collect()
    }
}

/// Runs the cases in parallel, with progress if standard error is a terminal.
pub fn run_cases(runner: &Runner<'_>, cases: &[Case]) -> Vec<CaseResult> {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} cases, {eta} left");
    let progress = ProgressBar::new(cases.len() as u64);
    progress.set_style(style.expect("the template is sound"));
    let run = |case| {
        let result = runner.run(case);
        progress.inc(1);
        result
    };
    // One case a task: on a real compiler their costs differ by far more than a task does.
    let results = cases.par_iter().with_max_len(1).map(run).collect();
    progress.finish_and_clear();
    results
}
