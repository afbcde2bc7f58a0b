//! Changing single entries of a baseline.

use std::collections::btree_map::{BTreeMap, Entry};
use std::path::{Path, PathBuf};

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
    let mut baselines = BTreeMap::new();
    for Amendment {
        result,
        add,
        remove,
    } in amendments
    {
        let path = file.map(Path::to_owned).or_else(|| own_baseline(result));
        let baseline = match baselines.entry(path.ok_or(Error::BuiltInSuite)?) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let baseline = read_or_start(entry.key())?;
                entry.insert(baseline)
            }
        };
        baseline.amend(&result.id, add, &remove);
    }
    (baselines.iter()).try_for_each(|(path, baseline)| baseline.write(path))
}

fn own_baseline(result: &CaseResult) -> Option<PathBuf> {
    match result.snapshot.as_ref()? {
        SnapshotPlace::Baseline(path) => Some(path.clone()),
        SnapshotPlace::File(path) => {
            let folder = path.ancestors().nth(result.id.split('/').count())?;
            Some(folder.join(baseline::FILE_NAME))
        }
        SnapshotPlace::BuiltIn => None,
    }
}

fn read_or_start(path: &Path) -> Result<Baseline, Error> {
    match path.parent().and_then(Path::file_name) {
        Some(folder) if !path.exists() => Ok(Baseline::new(folder.to_string_lossy().into())),
        _ => Baseline::read(path),
    }
}
