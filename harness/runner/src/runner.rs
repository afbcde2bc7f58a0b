//! Runs one case on one toolchain: plan, judge, compare with the snapshot, excuse by the baseline.

use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use fwdcheck_toolchain::{BuiltIn, Settings, Toolchain};
use fwdcheck_trace::words::quote_shell;

use crate::baseline::{self, Baseline};
use crate::case::{CaseFile, Judgement, Setting};
use crate::foreign::Site;
use crate::suite::{Content, TestFile};
use crate::{
    Case, CaseResult, Error, Problem, Shard, Snapshot, SnapshotPlace, Suite, features, snapshot,
};

#[derive(Clone, Debug, Default)]
pub enum BaselineChoice {
    /// `baseline.jsonl` among the toolchain's snapshots, if there is one.
    #[default]
    Default,
    /// This file, with the snapshots that it names.
    File(PathBuf),
    /// None, to see everything that fails.
    Ignore,
}

#[derive(Clone, Debug)]
pub struct RunOptions {
    pub baseline: BaselineChoice,
    /// For foreign lit tests: names with their `%`, and values.
    pub substitutions: Vec<(String, String)>,
    /// For each program that a foreign lit test starts.
    pub timeout: Duration,
    /// Noted in each result.
    pub shard: Option<Shard>,
    /// What a command that repeats a case needs besides the file, the id and the toolchain.
    pub repeat_flags: Vec<String>,
}

impl Default for RunOptions {
    fn default() -> Self {
        Self {
            baseline: BaselineChoice::Default,
            substitutions: Vec::new(),
            timeout: Settings::default().timeout,
            shard: None,
            repeat_flags: Vec::new(),
        }
    }
}

pub struct Runner<'a> {
    pub(crate) suite: &'a Suite,
    pub(crate) toolchain: &'a Toolchain,
    pub(crate) options: RunOptions,
    pub(crate) features: Vec<&'a str>,
    /// For each home, the baseline, and its path unless it is embedded.
    pub(crate) baselines: Vec<(Baseline, Option<PathBuf>)>,
    /// Looked up for the first plain lit test.
    pub(crate) site: OnceLock<Site>,
    name: String,
    title: String,
    repeat_flags: String,
}

impl<'a> Runner<'a> {
    pub fn new(
        suite: &'a Suite,
        toolchain: &'a Toolchain,
        mut options: RunOptions,
    ) -> Result<Self, Error> {
        let folder = toolchain.snapshot_folder();
        // Naming the toolchain's own baseline must not keep `--update` from its snapshots.
        if let (BaselineChoice::File(named), [home]) = (&options.baseline, &suite.homes[..])
            && let Some(snapshots) = &home.snapshots
            && let Ok(own) = snapshots
                .join(&folder)
                .join(baseline::FILE_NAME)
                .canonicalize()
            && named.canonicalize().is_ok_and(|named| named == own)
        {
            options.baseline = BaselineChoice::Default;
        }
        let baseline = |home: usize| match &options.baseline {
            BaselineChoice::File(path) => Ok((Baseline::read(path)?, Some(path.clone()))),
            BaselineChoice::Ignore => Ok((Baseline::new(folder.clone()), None)),
            BaselineChoice::Default => {
                let (path, text) = suite.stored(home, &folder, baseline::FILE_NAME)?;
                let baseline = text.map(|text| Baseline::parse(&path, &text)).transpose()?;
                let is_on_disk = suite.homes[home].snapshots.is_some();
                let empty = || Baseline::new(folder.clone());
                Ok((baseline.unwrap_or_else(empty), is_on_disk.then_some(path)))
            }
        };
        let baselines: Result<_, Error> = (0..suite.homes.len()).map(baseline).collect();
        let mut features = features::of_toolchain(toolchain);
        features.extend(suite.features.iter().map(String::as_str));
        let name = toolchain.name();
        let flags = ["--toolchain", &name].into_iter();
        let flags = flags.chain(options.repeat_flags.iter().map(String::as_str));
        Ok(Self {
            suite,
            toolchain,
            features,
            baselines: baselines?,
            repeat_flags: flags.map(|it| format!(" {}", quote_shell(it))).collect(),
            title: toolchain.title(),
            site: OnceLock::new(),
            name,
            options,
        })
    }

    /// Runs a case. It writes no snapshot: see [`crate::accept`] and [`Self::leave_pending`].
    pub fn run(&self, case: &Case) -> CaseResult {
        let file = &self.suite.files[case.file];
        let mut result = self.blank_result(case, file);
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| match &file.content {
            Content::Own(own) => self.run_own(case, own, &mut result),
            Content::Foreign(test) => test.run(self, &file.path, &mut result),
            Content::Unreadable(error) => result.add([aborted(error)]),
        }));
        if let Err(payload) = outcome {
            let message = (payload.downcast_ref::<String>().map(String::as_str))
                .or_else(|| payload.downcast_ref::<&str>().copied());
            let message = message.unwrap_or("no message");
            result.add([aborted(format!("fwdcheck itself panicked: {message}"))]);
        }
        result.excuse(self.baselines[file.home].0.failures_of(&case.id));
        result
    }

    /// Why a case's own conditions skip it, which is known without running it.
    pub fn reason_to_skip(&self, case: &Case) -> Option<String> {
        let Content::Own(own) = &self.suite.files[case.file].content else {
            return None;
        };
        self.in_setting(case, |setting| own.plan(setting).ok()?.skip)
    }

    fn blank_result(&self, case: &Case, file: &TestFile) -> CaseResult {
        let mut repeat = "fwdcheck run".to_owned();
        if !self.suite.is_embedded() {
            // Outside a `cases` folder, ids and snapshots follow the folder that is given.
            let has_own_id = file.root.ends_with("cases") || !file.id.contains('/');
            let path = if has_own_id { &file.path } else { &file.root };
            repeat.extend([" ", &quote_shell(&path.to_string_lossy())]);
        }
        repeat.extend([" --case ", &quote_shell(&case.id), &self.repeat_flags]);
        CaseResult {
            id: case.id.clone(),
            toolchain: self.name.clone(),
            toolchain_title: self.title.clone(),
            topic: file.id.split_once('/').unwrap_or_default().0.to_owned(),
            file: file.path.clone(),
            line: 1,
            repeat,
            shard: self.options.shard,
            ..CaseResult::default()
        }
    }

    fn in_setting<T>(&self, case: &Case, work: impl FnOnce(&Setting<'_>) -> T) -> T {
        let file = &self.suite.files[case.file];
        work(&Setting {
            id: &case.id,
            index: case.index,
            features: &self.features,
            path: &file.path,
            folder: &|| self.suite.folder_of(file),
        })
    }

    fn run_own(&self, case: &Case, own: &CaseFile, result: &mut CaseResult) {
        result.line = own.script.first_line();
        result.purpose.clone_from(&own.purpose);
        result.requirements.clone_from(&own.requirements);
        self.in_setting(case, |setting| {
            let mut plan = match own.plan(setting) {
                Ok(plan) => plan,
                Err(mistakes) => return result.add(mistakes.into_iter().map(Problem::Invalid)),
            };
            (result.model, result.xfail) = (Some(plan.model), plan.xfail.take());
            let skipped = plan.skip.take().map(Judgement::Unsupported);
            match skipped.unwrap_or_else(|| plan.judge(self.toolchain)) {
                Judgement::Unsupported(reason) => result.skip(reason),
                Judgement::Aborted(message) => result.add([aborted(message)]),
                Judgement::Judged {
                    problems,
                    findings,
                    snapshot,
                } => {
                    result.findings = findings;
                    result.add(problems);
                    let home = self.suite.files[case.file].home;
                    if let Some(model) = self.model() {
                        result.excuse(self.baselines[home].0.failures_of(&case.id));
                        let new = result.failures.iter_mut().filter(|it| !it.known);
                        plan.find_causes(model, new);
                    }
                    let change = snapshot.map(|actual| self.compare(home, actual, result));
                    result.add(change.and_then(|it| it.unwrap_or_else(|it| Some(aborted(it)))));
                }
            }
            result.scenario = Some(plan.scenario).filter(|it| !it.steps.is_empty());
        });
    }

    /// The built-in toolchain whose quirks explain this one's failures.
    fn model(&self) -> Option<BuiltIn> {
        match self.toolchain {
            Toolchain::BuiltIn(built_in) => Some(*built_in),
            Toolchain::Real(_) => self.toolchain.release().map(BuiltIn::from),
        }
    }

    /// Holds `actual` against the baseline's pin or else the snapshot, and notes where it belongs.
    fn compare(
        &self,
        home: usize,
        actual: Snapshot,
        result: &mut CaseResult,
    ) -> Result<Option<Problem>, Error> {
        let (baseline, baseline_path) = &self.baselines[home];
        let name = snapshot::file_name(&result.id);
        let (path, stored) = self.suite.stored(home, &baseline.snapshots, &name)?;
        let pinned = baseline.pinned(&result.id);
        // A baseline that was asked for may name the snapshots of another compiler.
        let pins = pinned.is_some() || matches!(self.options.baseline, BaselineChoice::File(_));
        result.snapshot = Some(match (baseline_path, &self.suite.homes[home].snapshots) {
            (Some(baseline), _) if pins => SnapshotPlace::Baseline(baseline.clone()),
            (_, Some(_)) => SnapshotPlace::File(path.clone()),
            (_, None) => SnapshotPlace::BuiltIn,
        });
        let text = actual.to_text();
        let expected = match (pinned, stored) {
            (Some(pinned), _) => Some(pinned.clone()),
            (None, Some(stored)) if snapshot::body_of(&stored) == Some(&text) => return Ok(None),
            // A damaged snapshot is as good as none, and `--update` mends it.
            (None, stored) => stored.and_then(|it| Snapshot::parse_file(&it).ok()),
        };
        let is_same = expected.as_ref().is_some_and(|it| it.to_text() == text);
        Ok((!is_same).then_some(Problem::Snapshot { expected, actual }))
    }
}

pub(crate) fn aborted(message: impl ToString) -> Problem {
    let message = message.to_string();
    Problem::Aborted { message }
}
