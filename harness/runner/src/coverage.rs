//! What was judged once has to be judged again: a case that is skipped or gone hides any fault.

use std::collections::HashSet;

use fwdcheck_trace::{NotJudged, Obstacle};

use crate::suite::{Content, TestFile};
use crate::{BaselineChoice, CaseResult, Runner, SnapshotPlace, snapshot};

impl Runner<'_> {
    /// Whether `result` is a skip of a case that the baseline or a snapshot shows as judged.
    pub(crate) fn had_to_be_judged(&self, file: &TestFile, result: &CaseResult) -> bool {
        let home = file.home;
        let (baseline, _) = &self.baselines[home];
        let Some(NotJudged { obstacle, .. }) = result.not_judged else {
            return false;
        };
        // A release and its model share a folder, though a case may be written for one of them.
        let is_real = self.toolchain.is_real();
        let is_same_release = baseline.snapshots == self.toolchain.snapshot_folder();
        let has_snapshot = || {
            let name = snapshot::file_name(&result.id);
            let stored = self.suite.stored(home, &baseline.snapshots, &name);
            stored.is_ok_and(|(_, text)| text.is_some())
        };
        match (obstacle, baseline.was_judged(&result.id)) {
            _ if matches!(self.options.baseline, BaselineChoice::Ignore) => false,
            (_, None) if self.is_newer_than_baseline(file, result) => false,
            (Obstacle::Condition, was_judged) if is_same_release => {
                was_judged == Some(true) && baseline.is_of_real_compiler == Some(is_real)
            }
            (Obstacle::Condition | Obstacle::Unsupported, was_judged) => {
                was_judged.unwrap_or_else(has_snapshot)
            }
            _ => false,
        }
    }

    /// Whether a case came with a later edition of the suite than the baseline's, which so cannot know
    /// how it fails.
    pub(crate) fn is_newer_than_baseline(&self, file: &TestFile, result: &CaseResult) -> bool {
        let (baseline, _) = &self.baselines[file.home];
        matches!(self.options.baseline, BaselineChoice::File(_))
            && matches!(&file.content, Content::Own(own) if own.edition > baseline.edition)
            && baseline.was_judged(&result.id).is_none()
            && !result.is_broken()
    }

    /// A failing result for each case that the baseline has as judged, and the suite has no more.
    /// It looks only under the paths that were given.
    pub fn gone(&self) -> Vec<CaseResult> {
        let cases = self.suite.cases();
        let mut accounted: HashSet<_> = cases.iter().map(|case| case.id.as_str()).collect();
        // A broken file has no rows, and fails by itself.
        let broken = self.suite.files.iter().filter(|file| match &file.content {
            Content::Own(own) => !own.mistakes.is_empty(),
            Content::Foreign(_) => false,
            Content::Unreadable(_) => true,
        });
        let broken: HashSet<_> = broken.map(|file| file.id.as_str()).collect();
        let mut results = Vec::new();
        for (index, (home, (baseline, path))) in
            self.suite.homes.iter().zip(&self.baselines).enumerate()
        {
            for id in baseline
                .ids()
                .filter(|id| baseline.was_judged(id) == Some(true))
            {
                let file = id.rsplit_once('@').map_or(id, |(file, _)| file);
                let scope = home.scopes.iter().find(|scope| scope.holds(file));
                let Some(scope) = scope.filter(|_| !broken.contains(file) && accounted.insert(id))
                else {
                    continue;
                };
                let mut result = self.unplaced_result(id, &scope.given, index);
                result.file = path.clone().unwrap_or_default();
                result.snapshot = path.clone().map(SnapshotPlace::Baseline);
                result.skip(NotJudged::new(
                    Obstacle::Gone,
                    "the baseline has this case, and the suite has not",
                ));
                result.fail_as_no_longer_judged();
                results.push(result);
            }
        }
        results
    }
}
