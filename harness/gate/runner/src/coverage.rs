//! What was judged once has to be judged again: a case that is skipped or gone hides any fault.

use std::collections::HashSet;
use std::path::PathBuf;

use fwdcheck_core::{NotJudged, Obstacle};
use walkdir::WalkDir;

use crate::selection::split_id;
use crate::{BaselineChoice, Case, CaseResult, Runner, features, snapshot};

const ONLY_IN_BASELINE: &str = "the baseline has this case, and the suite has not";
const ONLY_A_SNAPSHOT: &str = "this case has a snapshot, and the suite has not the case";

impl Runner<'_> {
    /// Whether `result` is a skip of a case that the baseline or a snapshot shows as judged.
    pub(crate) fn had_to_be_judged(&self, case: &Case, result: &CaseResult) -> bool {
        let home = self.suite.files[case.file].home;
        let baseline = &self.baselines[home];
        let Some(NotJudged { obstacle, .. }) = result.not_judged else {
            return false;
        };
        let is_same_release = baseline.snapshots == self.toolchain.snapshot_folder();
        let has_snapshot = || {
            let name = snapshot::file_name(&result.id);
            let stored = self.suite.stored(home, &baseline.snapshots, &name);
            stored.is_ok_and(|(_, text)| text.is_some())
        };
        // A release and its model share a folder, though a case may be written for one of them.
        let is_skipped_where_it_was_judged = || {
            baseline.is_of_real_compiler == Some(self.toolchain.is_real())
                || self
                    .plan(case, &features::of_twin(&self.features))
                    .is_some_and(|it| it.skip.is_some())
        };
        match (obstacle, baseline.was_judged(&result.id)) {
            _ if matches!(self.options.baseline, BaselineChoice::Rewrite) => false,
            (Obstacle::Condition, was_judged) if is_same_release => {
                was_judged.unwrap_or_else(|| baseline.is_partial() && has_snapshot())
                    && is_skipped_where_it_was_judged()
            }
            (Obstacle::Condition | Obstacle::Unsupported | Obstacle::Unmodelled, was_judged) => {
                was_judged.unwrap_or_else(has_snapshot)
            }
            _ => false,
        }
    }

    /// A failing result for each case that was judged, and that the suite has no more. It looks only
    /// under the paths that were given.
    pub fn gone(&self) -> Vec<CaseResult> {
        let cases = self.suite.cases();
        let mut accounted: HashSet<_> = cases.into_iter().map(|case| case.id).collect();
        // A broken file has no rows, and fails by itself.
        let broken = self.suite.files.iter().filter(|it| it.content.is_broken());
        let broken: HashSet<_> = broken.map(|file| file.id.as_str()).collect();
        let mut results = Vec::new();
        for (home, baseline) in self.baselines.iter().enumerate() {
            let stored = self.known_by_snapshot_alone(home);
            let listed = baseline.judged_ids().map(|id| (id, ONLY_IN_BASELINE));
            for (id, reason) in listed.chain(stored.iter().map(|id| (&**id, ONLY_A_SNAPSHOT))) {
                let (file, scopes) = (split_id(id).0, &self.suite.homes[home].scopes);
                if let Some(scope) = scopes.iter().find(|scope| scope.holds(file))
                    && !broken.contains(file)
                    && accounted.insert(id.to_owned())
                {
                    let mut result = self.unplaced_result(id, &scope.given, home);
                    result.file = baseline.path.clone().unwrap_or_default();
                    result.skip(NotJudged::new(Obstacle::Gone, reason));
                    result.fail_as_no_longer_judged(baseline.path.clone());
                    results.push(result);
                }
            }
        }
        results
    }

    /// Where the baseline does not list all that was judged, a snapshot's name stands for an id.
    fn known_by_snapshot_alone(&self, home: usize) -> Vec<String> {
        let baseline = &self.baselines[home];
        let is_accepted =
            self.options.updates || matches!(self.options.baseline, BaselineChoice::Rewrite);
        let folder = self.snapshot_folder(home);
        let Some(folder) = folder.filter(|_| baseline.is_partial() && !is_accepted) else {
            return Vec::new();
        };
        let listed: HashSet<_> = baseline.ids().map(snapshot::file_name).collect();
        let id_of = |path: PathBuf| {
            let name = path.strip_prefix(&folder).ok()?.to_str()?;
            let id = name.strip_suffix(".snap")?;
            (!listed.contains(name) && baseline.was_judged(id).is_none()).then(|| id.to_owned())
        };
        let unused = self.unused_snapshots(home);
        unused.into_iter().filter_map(id_of).collect()
    }

    fn snapshot_folder(&self, home: usize) -> Option<PathBuf> {
        let snapshots = self.suite.homes[home].snapshots.as_ref()?;
        Some(snapshots.join(&self.baselines[home].snapshots))
    }

    /// The snapshots that belong to none of the cases that were read.
    pub(crate) fn unused_snapshots(&self, home: usize) -> Vec<PathBuf> {
        let Some(folder) = self.snapshot_folder(home) else {
            return Vec::new();
        };
        let cases = self.suite.cases().into_iter();
        let used: HashSet<_> = cases.map(|it| snapshot::file_name(&it.id)).collect();
        let walk = WalkDir::new(&folder).into_iter();
        let paths = walk.flatten().map(walkdir::DirEntry::into_path);
        let start = folder.join("").to_string_lossy().len();
        let is_unused = |path: &PathBuf| {
            let path = path.to_string_lossy();
            path.ends_with(".snap") && !used.contains(&path[start..])
        };
        let mut unused = Vec::from_iter(paths.filter(is_unused));
        unused.sort();
        unused
    }
}
