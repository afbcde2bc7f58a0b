//! A case's command lines against its snapshot and the baseline.

use fwdcheck_core::Job;

use super::{BaselineChoice, Runner};
use crate::baseline::Base;
use crate::case::CasePlan;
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
        let (baseline, baseline_path) = &self.baselines[home];
        let name = snapshot::file_name(&result.id);
        let (path, stored) = self.suite.stored(home, &baseline.snapshots, &name)?;
        let has_pin = baseline.has_pin(&result.id);
        // A baseline that was asked for may name the snapshots of another compiler.
        let is_asked_for = matches!(self.options.baseline, BaselineChoice::File(_));
        let pins = has_pin || is_asked_for;
        result.snapshot = Some(match (baseline_path, &self.suite.homes[home].snapshots) {
            (Some(baseline), _) if pins => SnapshotPlace::Baseline(baseline.clone()),
            (_, Some(_)) => SnapshotPlace::File(path.clone()),
            (_, None) => SnapshotPlace::BuiltIn,
        });
        let text = actual.to_text();
        // Where the compiler now refuses every step, nothing is built, and the refusal is the change.
        let mut built = baseline.build_of(&result.id).map(<[Job]>::to_vec);
        // Stored files may still hold a home folder.
        snapshot::hide_home_in(built.iter_mut().flatten(), &actual.steps);
        let builds = built
            .zip(result.build_lines.clone())
            .filter(|(expected, actual)| expected != actual);
        if !has_pin
            && builds.is_none()
            && stored.as_deref().and_then(snapshot::body_of) == Some(&text)
        {
            return Ok(None);
        }
        // A damaged snapshot is as good as none, and `--update` mends it.
        let stored = stored.and_then(|it| Snapshot::parse_file(&it).ok());
        let model = baseline.model.or(self.options.nearest_model);
        let base = match model {
            Some(model) => plan.snapshot_on(model),
            None => stored.clone(),
        };
        let is_hidden_by_snapshot = model.is_some() && stored.is_some();
        let mut expected = baseline.expected(&result.id, stored, base.as_ref());
        expected.iter_mut().for_each(Snapshot::hide_home);
        if builds.is_none() && expected.as_ref().is_some_and(|it| it.to_text() == text) {
            return Ok(None);
        }
        result.base = base.map(|snapshot| {
            Box::new(Base {
                snapshot,
                model,
                is_hidden_by_snapshot,
            })
        });
        Ok(Some(match builds {
            Some((before, now)) => Problem::Snapshot {
                expected: expected.map(|it| it.with_build(&before)),
                actual: actual.with_build(&now),
            },
            None => Problem::Snapshot { expected, actual },
        }))
    }
}
