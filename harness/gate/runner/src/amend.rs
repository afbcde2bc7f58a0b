//! Changing single entries of a baseline.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use fwdcheck_core::Obstacle;

use crate::baseline::{self, Baseline};
use crate::{CaseResult, Error, KnownFailure, SnapshotPlace};

/// A change to what one case is known to get wrong.
#[derive(Debug)]
pub struct Amendment<'a> {
    pub result: &'a CaseResult,
    pub add: Vec<KnownFailure>,
    /// The `fails` of entries.
    pub remove: Vec<String>,
}

/// Amends `file`, or else the baseline that each case ran with. All other entries stay.
pub fn amend_baselines(amendments: Vec<Amendment<'_>>, file: Option<&Path>) -> Result<(), Error> {
    let changes = amendments
        .into_iter()
        .map(|it| (it.result, (it.add, it.remove)));
    change_baselines(changes, file, |baseline, result, (add, remove)| {
        baseline.amend(&result.id, add, &remove);
    })
}

/// Takes it as expected that these cases are not judged, or are gone. `file` is as for
/// [`amend_baselines`].
pub fn accept_not_judged(results: &[&CaseResult], file: Option<&Path>) -> Result<(), Error> {
    let changes = results
        .iter()
        .filter_map(|it| Some((*it, it.why_not_judged()?)));
    change_baselines(changes, file, |baseline, result, why| match why.obstacle {
        // Under a partial baseline its snapshot would still speak for it.
        Obstacle::Gone if !baseline.is_partial() => baseline.remove(&result.id),
        _ => baseline.expect_not_judged(&result.id, &why.reason),
    })
}

/// Makes each change in `file`, or else in the baseline that its case ran with.
fn change_baselines<'a, T>(
    changes: impl IntoIterator<Item = (&'a CaseResult, T)>,
    file: Option<&Path>,
    make: impl Fn(&mut Baseline, &CaseResult, T),
) -> Result<(), Error> {
    let mut by_file: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (result, change) in changes {
        result.ensure_writable()?;
        let path = file.map(Path::to_owned).or_else(|| own_baseline(result));
        by_file
            .entry(path.ok_or(Error::BuiltInSuite)?)
            .or_default()
            .push((result, change));
    }
    for (path, changes) in by_file {
        Baseline::update(&path, Baseline::beside_snapshots(&path), |baseline| {
            for (result, change) in changes {
                make(baseline, result, change);
            }
            Ok(())
        })?;
    }
    Ok(())
}

pub(crate) fn own_baseline(result: &CaseResult) -> Option<PathBuf> {
    match result.snapshot.as_ref()? {
        SnapshotPlace::Baseline(path) => Some(path.clone()),
        SnapshotPlace::File(path) => {
            let folder = path.ancestors().nth(result.id.split('/').count())?;
            Some(folder.join(baseline::FILE_NAME))
        }
        SnapshotPlace::BuiltIn => None,
    }
}
