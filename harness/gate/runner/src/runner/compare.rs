//! A case's command lines against its snapshot and the baseline.

use fwdcheck_toolchain::{BuiltIn, Release};

use super::{BaselineChoice, Runner};
use crate::baseline::as_detailed_as;
use crate::case::CasePlan;
use crate::result::Seen;
use crate::{CaseResult, Error, Problem, Snapshot, SnapshotPlace, snapshot};

impl Runner<'_> {
    /// Holds `actual` against the baseline's pin or else the snapshot, and notes where it belongs.
    pub(super) fn compare(
        &self,
        home: usize,
        plan: &CasePlan<'_>,
        actual: Snapshot,
        result: &mut CaseResult,
    ) -> Result<Option<Problem>, Error> {
        let (baseline, id) = (&self.baselines[home], &result.id);
        let name = snapshot::file_name(id);
        let (path, text) = self.suite.stored(home, &baseline.snapshots, &name)?;
        let needs_no_snapshot = !plan.has_snapshot();
        let text = text.filter(|_| !needs_no_snapshot);
        let body = text.as_deref().and_then(snapshot::body_of);
        let is_as_stored = body.is_some_and(|it| it == actual.to_text());
        let release = needs_no_snapshot.then(|| Release::named(&baseline.snapshots));
        let model = (self.options.nearest_model.or(baseline.model))
            .or(release.flatten().map(BuiltIn::from))
            .filter(|_| !is_as_stored || baseline.has_pin(id));
        let is_own_model =
            needs_no_snapshot && model.is_some() && model == self.toolchain.built_in();
        let seen = Seen {
            is_as_stored: is_as_stored || is_own_model,
            // A damaged snapshot is as good as none, and `--update` mends it.
            stored: text
                .filter(|_| !is_as_stored)
                .and_then(|it| Snapshot::parse_file(&it).ok()),
            modelled: model
                .filter(|_| !is_own_model || baseline.has_pin(id))
                .and_then(|it| Some((it, plan.snapshot_on(it)?))),
            needs_no_snapshot,
            wanted: actual,
        };
        // Where the compiler now refuses every step, nothing is built, and the refusal is the change.
        let built = baseline
            .build_of(id)
            .zip(result.build_lines.as_deref())
            .map(|(stored, lines)| as_detailed_as(stored, lines));
        let (mut problem, mut is_held_by_baseline) =
            (None, needs_no_snapshot || baseline.has_pin(id));
        if !seen.is_as_stored || built.is_some() || baseline.may_change(id) {
            let (expected, expected_build) =
                baseline.expected(id, &seen, built.as_deref().unwrap_or_default());
            let differs = |it: Option<&Snapshot>| {
                it.map(Snapshot::to_text) != expected.as_ref().map(Snapshot::to_text)
            };
            is_held_by_baseline |= baseline.may_change(id) && differs(seen.snapshot());
            problem = match built.filter(|it| *it != expected_build) {
                Some(built) => Some(Problem::Snapshot {
                    expected: expected.map(|it| it.with_build(&expected_build)),
                    actual: seen.wanted.clone().with_build(&built),
                }),
                None => differs(Some(&seen.wanted)).then(|| Problem::Snapshot {
                    expected,
                    actual: seen.wanted.clone(),
                }),
            };
        }
        // A baseline that was asked for may name the snapshots of another compiler.
        let is_asked_for = matches!(self.options.baseline, BaselineChoice::File(_));
        result.snapshot = match (&baseline.path, &self.suite.homes[home].snapshots) {
            (Some(baseline), _) if is_held_by_baseline || is_asked_for => {
                Some(SnapshotPlace::Baseline(baseline.clone()))
            }
            (_, Some(_)) => (!needs_no_snapshot).then_some(SnapshotPlace::File(path)),
            (_, None) => Some(SnapshotPlace::BuiltIn),
        };
        result.seen = Some(Box::new(seen));
        Ok(problem)
    }
}
