//! What was judged once has to be judged again: a case that is skipped or gone hides any fault.

use std::collections::HashSet;
use std::path::PathBuf;

use fwdcheck_core::{NotJudged, Obstacle};
use walkdir::WalkDir;

use crate::{BaselineChoice, Case, CaseResult, Runner, SnapshotPlace, features, snapshot};

impl Runner<'_> {
    /// Whether `result` is a skip of a case that the baseline or a snapshot shows as judged.
    pub(crate) fn had_to_be_judged(&self, case: &Case, result: &CaseResult) -> bool {
        let home = self.suite.files[case.file].home;
        let (baseline, _) = &self.baselines[home];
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
                || (self.reason_to_skip_under(case, &features::of_twin(&self.features))).is_some()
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
        let broken = self
            .suite
            .files
            .iter()
            .filter(|file| file.content.is_broken());
        let broken: HashSet<_> = broken.map(|file| file.id.as_str()).collect();
        let mut results = Vec::new();
        for (index, (home, (baseline, path))) in
            self.suite.homes.iter().zip(&self.baselines).enumerate()
        {
            let listed = (baseline.ids())
                .filter(|id| baseline.was_judged(id) == Some(true))
                .map(|id| {
                    (
                        id.to_owned(),
                        "the baseline has this case, and the suite has not",
                    )
                });
            let stored = (self.known_by_snapshot_alone(index).into_iter()).map(|id| {
                (
                    id,
                    "this case has a snapshot, and the suite has not the case",
                )
            });
            for (id, reason) in listed.chain(stored) {
                let file = id.rsplit_once('@').map_or(&*id, |(file, _)| file);
                let scope = home.scopes.iter().find(|scope| scope.holds(file));
                let is_gone =
                    !broken.contains(file) && scope.is_some() && accounted.insert(id.clone());
                let Some(scope) = scope.filter(|_| is_gone) else {
                    continue;
                };
                let mut result = self.unplaced_result(&id, &scope.given, index);
                result.file = path.clone().unwrap_or_default();
                result.snapshot = path.clone().map(SnapshotPlace::Baseline);
                result.skip(NotJudged::new(Obstacle::Gone, reason));
                result.fail_as_no_longer_judged();
                results.push(result);
            }
        }
        results
    }

    /// Where the baseline does not list all that was judged, a snapshot's name stands for an id.
    fn known_by_snapshot_alone(&self, home: usize) -> Vec<String> {
        let (baseline, _) = &self.baselines[home];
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
        self.unused_snapshots(home)
            .into_iter()
            .filter_map(id_of)
            .collect()
    }

    fn snapshot_folder(&self, home: usize) -> Option<PathBuf> {
        let snapshots = self.suite.homes[home].snapshots.as_ref()?;
        Some(snapshots.join(&self.baselines[home].0.snapshots))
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
