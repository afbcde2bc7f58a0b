//! Runs one case on one toolchain: plan, judge, compare with the snapshot, excuse by the baseline.

mod compare;

use std::collections::{BTreeSet, HashSet};
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use fwdcheck_core::words::quote_shell;
use fwdcheck_core::{NotJudged, Obstacle, RealBuild, Scenario, portable_word};
use fwdcheck_ocloc::Ocloc;
use fwdcheck_toolchain::real::running::GpuDriver;
use fwdcheck_toolchain::{BuiltIn, RealCompiler, Settings, Toolchain};

use crate::baseline::{Baseline, FILE_NAME};
use crate::case::{CaseFile, CasePlan, Judgement, Setting};
use crate::foreign::Site;
use crate::paths::Paths;
use crate::problem::aborted;
use crate::suite::Content;
use crate::{
    Build, Builds, Case, CaseResult, Error, Problem, Shard, Snapshot, Suite, features, snapshot,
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
    /// None, as the run writes one: what it does not judge is recorded as that.
    Rewrite,
}

#[derive(Clone, Debug)]
pub struct RunOptions<'a> {
    /// Judges what is built.
    pub ocloc: &'a Ocloc,
    /// Programs also run on each GPU that they are built for.
    pub gpu_driver: Option<&'a GpuDriver>,
    /// Which cases a real compiler really builds.
    pub builds: Builds,
    /// The cases of the whole run, in every shard, among which those are chosen; or else the suite's.
    pub selected: Option<&'a [Case]>,
    /// For a compiler of no known release: the built-in toolchain that is most like it. Its quirks
    /// are the causes of failures, and a baseline stores only what differs from it.
    pub nearest_model: Option<BuiltIn>,
    pub baseline: BaselineChoice,
    /// For foreign lit tests: names with their `%`, and values.
    pub substitutions: Vec<(String, String)>,
    /// For each program that a foreign lit test starts.
    pub timeout: Duration,
    /// The run accepts its command lines, or removes stale snapshots, so those fail nothing.
    pub updates: bool,
    /// The `fwdcheck.toml` that takes part, for the title.
    pub config: Option<PathBuf>,
    /// Noted in each result.
    pub shard: Option<Shard>,
    /// What a command that repeats a case needs besides the file, the id and the toolchain.
    pub repeat_flags: Vec<String>,
}

impl Default for RunOptions<'_> {
    fn default() -> Self {
        Self {
            ocloc: Ocloc::usual(),
            builds: Builds::EachPath,
            gpu_driver: None,
            selected: None,
            nearest_model: None,
            baseline: BaselineChoice::Default,
            substitutions: Vec::new(),
            timeout: Settings::default().timeout,
            updates: false,
            config: None,
            shard: None,
            repeat_flags: Vec::new(),
        }
    }
}

pub struct Runner<'a> {
    pub(crate) suite: &'a Suite,
    pub(crate) toolchain: &'a Toolchain,
    pub(crate) options: RunOptions<'a>,
    pub(crate) features: Vec<&'a str>,
    /// One for each home.
    pub(crate) baselines: Vec<Baseline>,
    /// Looked up for the first plain lit test.
    site: OnceLock<Site>,
    /// The ids of the cases that are really built for their paths, once they are chosen.
    on_new_paths: OnceLock<HashSet<String>>,
    name: String,
    fingerprint: Option<String>,
    title: String,
    repeat_flags: String,
}

impl<'a> Runner<'a> {
    pub fn new(
        suite: &'a Suite,
        toolchain: &'a Toolchain,
        mut options: RunOptions<'a>,
    ) -> Result<Self, Error> {
        let folder = toolchain.snapshot_folder();
        // Naming the toolchain's own baseline must not keep `--update` from its snapshots.
        if let (BaselineChoice::File(named), [home]) = (&options.baseline, &suite.homes[..])
            && let Some(snapshots) = &home.snapshots
            && let Ok(own) = snapshots.join(&folder).join(FILE_NAME).canonicalize()
            && named.canonicalize().is_ok_and(|named| named == own)
        {
            options.baseline = BaselineChoice::Default;
        }
        let mut baselines = Vec::new();
        for (index, home) in suite.homes.iter().enumerate() {
            let mut baseline = Baseline::new(folder.clone());
            match &options.baseline {
                BaselineChoice::Ignore | BaselineChoice::Rewrite => {}
                BaselineChoice::File(path) => {
                    baseline = Baseline::read(path)?;
                    baseline.path = Some(path.clone());
                }
                BaselineChoice::Default => {
                    let (path, text) = suite.stored(index, &folder, FILE_NAME)?;
                    if let Some(text) = text {
                        baseline = Baseline::parse(&path, &text)?;
                    }
                    baseline.path = home.snapshots.is_some().then_some(path);
                }
            }
            baselines.push(baseline);
        }
        let mut features = features::of_toolchain(toolchain);
        features.extend(suite.features.iter().map(String::as_str));
        let name = toolchain.name();
        let flags = ["--toolchain", &name].into_iter();
        let flags = flags.chain(options.repeat_flags.iter().map(String::as_str));
        Ok(Self {
            suite,
            toolchain,
            features,
            baselines,
            repeat_flags: flags.map(|it| format!(" {}", portable_word(it))).collect(),
            title: match &options.config {
                Some(file) => format!("{} with {}", toolchain.title(), file.display()),
                None => toolchain.title(),
            },
            site: OnceLock::new(),
            on_new_paths: OnceLock::new(),
            fingerprint: options.shard.and_then(|_| toolchain.real()?.fingerprint()),
            name,
            options,
        })
    }

    fn first_on_each_path(&self, cases: &[Case]) -> HashSet<String> {
        let (mut paths, mut ids) = (Paths::default(), HashSet::new());
        for case in cases {
            if let Some(plan) = self.plan(case, &self.features)
                && plan.skip.is_none()
                && !plan.runs_programs
                && paths.add(&plan.scenario, plan.is_from_tables().then_some(case.file))
            {
                ids.insert(case.id.clone());
            }
        }
        ids
    }

    fn is_really_built(&self, id: &str, home: usize) -> bool {
        let choose = || match self.options.selected {
            Some(cases) => self.first_on_each_path(cases),
            None => self.first_on_each_path(&self.suite.cases()),
        };
        self.toolchain.is_real()
            && (self.options.builds == Builds::All
                || self.baselines[home].build_of(id).is_some()
                || self.on_new_paths.get_or_init(choose).contains(id))
    }

    /// The toolchain's name for a heading.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// Whether the baseline says what this compiler's real builds have to be like.
    pub fn compares_builds(&self) -> bool {
        self.baselines.iter().any(Baseline::has_builds)
    }

    /// Runs a case. It writes no snapshot: see [`crate::accept`] and [`Self::leave_pending`].
    pub fn run(&self, case: &Case) -> CaseResult {
        let file = &self.suite.files[case.file];
        // Outside a `cases` folder, ids and snapshots follow the folder that is given.
        let has_own_id = file.root.ends_with("cases") || !file.id.contains('/');
        let given = if has_own_id { &file.path } else { &file.root };
        let mut result = self.unplaced_result(&case.id, given, file.home);
        result.file.clone_from(&file.path);
        let (baseline, options) = (&self.baselines[file.home], &self.options);
        let known = baseline.failures_of(&case.id);
        let may_be_known = |key: &str| match options.baseline {
            BaselineChoice::Ignore | BaselineChoice::Rewrite => true,
            _ => known.iter().any(|entry| entry.fails == key),
        };
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| match &file.content {
            Content::Own(own) => self.run_own(case, own, &mut result),
            Content::Foreign(test) => {
                let site = self.site.get_or_init(|| {
                    let (substitutions, timeout) = (&options.substitutions, options.timeout);
                    Site::new(self.toolchain, &self.features, substitutions, timeout)
                });
                let outcome = test.run(site, &file.path, &may_be_known, &mut result);
                result.add(outcome.err().map(aborted));
            }
            Content::Unreadable(error) => result.add([aborted(error)]),
        }));
        if let Err(payload) = outcome {
            let message = (payload.downcast_ref::<String>().map(String::as_str))
                .or_else(|| payload.downcast_ref::<&str>().copied());
            let message = message.unwrap_or("no message");
            result.add([aborted(format!("fwdcheck itself panicked: {message}"))]);
        }
        result.excuse(known);
        if self.had_to_be_judged(case, &result) {
            result.fail_as_no_longer_judged(baseline.path.clone());
        }
        result
    }

    /// Why a case's own conditions skip it, which is known without running it.
    pub fn reason_to_skip(&self, case: &Case) -> Option<String> {
        self.plan(case, &self.features)?.skip
    }

    /// A case's commands; and if it runs programs, the lit test that does the same.
    pub fn export(&self, case: &Case) -> Option<(Scenario, Option<std::io::Result<String>>)> {
        let plan = self.plan(case, &self.features)?;
        let test = plan.runs_programs.then(|| plan.to_lit_test());
        Some((plan.scenario, test))
    }

    /// Whether a case can be judged, as far as its conditions and its flags tell.
    pub fn can_judge(&self, case: &Case) -> bool {
        let Some(plan) = self.plan(case, &self.features) else {
            return !matches!(self.suite.files[case.file].content, Content::Own(_));
        };
        let lacks = |real: &RealCompiler| plan.runs_wrapper || real.lacks_a_flag_of(&plan.scenario);
        plan.skip.is_none() && !self.toolchain.real().is_some_and(lacks)
    }

    /// A result without its file. `given` is the path that repeats it.
    pub(crate) fn unplaced_result(&self, id: &str, given: &Path, home: usize) -> CaseResult {
        let mut repeat = "fwdcheck run".to_owned();
        if !self.suite.is_embedded() {
            repeat.extend([" ", &portable_word(&given.to_string_lossy())]);
        }
        repeat.extend([" --case ", &quote_shell(id), &self.repeat_flags]);
        let has_own_file = matches!(self.options.baseline, BaselineChoice::File(_));
        CaseResult {
            id: id.to_owned(),
            toolchain: self.name.clone(),
            toolchain_title: self.title.clone(),
            fingerprint: self.fingerprint.clone(),
            topic: id.split_once('/').unwrap_or_default().0.to_owned(),
            line: 1,
            repeat,
            shard: self.options.shard,
            is_read_only: !has_own_file && self.borrows_snapshots(home),
            ..CaseResult::default()
        }
    }

    /// Whether the toolchain is an altered model, in the snapshot folder of its release.
    pub(crate) fn borrows_snapshots(&self, home: usize) -> bool {
        self.toolchain.built_in().is_some_and(|it| it.is_altered())
            && !self.suite.homes[home].is_named
    }

    fn setting<'s>(&'s self, case: &'s Case, features: &'s [&str]) -> Setting<'s> {
        Setting {
            ocloc: self.options.ocloc,
            gpu_driver: self.options.gpu_driver,
            id: &case.id,
            index: case.index,
            features,
            path: &self.suite.files[case.file].path,
            embedded: self.suite.embedded.as_ref(),
        }
    }

    /// Nothing for a plain lit test or a broken case.
    pub(crate) fn plan<'s>(&'s self, case: &'s Case, features: &'s [&str]) -> Option<CasePlan<'s>> {
        match &self.suite.files[case.file].content {
            Content::Own(own) => own.plan(self.setting(case, features)).ok(),
            Content::Foreign(_) | Content::Unreadable(_) => None,
        }
    }

    fn run_own(&self, case: &Case, own: &CaseFile, result: &mut CaseResult) {
        result.line = own.script.first_line();
        result.purpose.clone_from(&own.purpose);
        result.requirements.clone_from(&own.requirements);
        let mut plan = match own.plan(self.setting(case, &self.features)) {
            Ok(plan) => plan,
            Err(mistakes) => return result.add(mistakes.into_iter().map(Problem::Invalid)),
        };
        (result.model, result.xfail) = (Some(plan.model), plan.xfail.take());
        let home = self.suite.files[case.file].home;
        let judgement = match plan.skip.take() {
            Some(reason) => Err(NotJudged::new(Obstacle::Condition, reason)),
            None => plan.judge(self.toolchain, self.is_really_built(&case.id, home)),
        };
        match judgement {
            Ok(judgement) => self.take_in(judgement, &plan, home, result),
            Err(why) if why.obstacle == Obstacle::Aborted => result.add([aborted(why.reason)]),
            Err(why) => result.skip(why),
        }
        result.scenario = Some(plan.scenario).filter(|it| !it.steps.is_empty());
    }

    /// Adds what was judged to `result`, with its causes and its change of command lines.
    fn take_in(&self, judged: Judgement, plan: &CasePlan, home: usize, result: &mut CaseResult) {
        let (baseline, mut snapshot) = (&self.baselines[home], judged.snapshot);
        if let Some(build) = judged.real_build {
            (result.code, result.build_lines) = (code_of(&build), Some(build.lines()));
            let codes = baseline.code_of(&result.id).zip(result.code.as_deref());
            result.build = Some(Build {
                images: build.image_count(),
                not_built: build.not_built().map(str::to_owned),
                compared: baseline.build_of(&result.id).is_some(),
                same_code: codes.map(|(stored, now)| stored == now),
                ran_on: judged.ran_on,
            });
        }
        if self.toolchain.is_real() {
            let lines = result.build_lines.iter_mut().flatten();
            snapshot.iter_mut().for_each(Snapshot::hide_home);
            snapshot::hide_home_in(lines, &plan.scenario.steps);
        }
        result.findings = judged.findings;
        result.add(judged.problems);
        // The built-in toolchain whose quirks explain this one's failures.
        let model = self.toolchain.model().or(self.options.nearest_model);
        if let Some(model) = model.or(baseline.model) {
            result.excuse(baseline.failures_of(&result.id));
            plan.find_causes(model, result.failures.iter_mut().filter(|it| !it.known));
        }
        let change = snapshot.map(|actual| self.compare(home, plan, actual, result));
        result.add(change.and_then(|it| it.unwrap_or_else(|it| Some(aborted(it)))));
    }
}

/// A hash of all the device code of a build. Nothing if it has none, or if that names its folder.
fn code_of(real_build: &RealBuild) -> Option<String> {
    let images = real_build.programs.iter().flat_map(|it| &it.images);
    let hashes: BTreeSet<_> = images.map(|it| it.code.as_deref()).collect::<Option<_>>()?;
    let hash = blake3::hash(String::from_iter(hashes.iter().copied()).as_bytes());
    (!hashes.is_empty()).then(|| format!("{:.8}", hash.to_hex()))
}
