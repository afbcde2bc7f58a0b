//! What a run leaves on disk: accepted and pending snapshots, baselines, and the stale ones among them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::Write;
use std::path::{Path, PathBuf};

use fwdcheck_system::output::{write_atomically, write_readable};

use crate::baseline::{self, Baseline};
use crate::{CaseResult, Error, Runner, SnapshotPlace};

/// Takes the wanted command lines of these results as the expected ones, and gives the number of cases that changed.
/// Failed CHECK lines and findings stay failures.
pub fn accept(results: &mut [CaseResult]) -> Result<usize, Error> {
    let is_changed = |it: &CaseResult| it.snapshot_change().is_some() && it.snapshot.is_some();
    let mut baselines = BTreeSet::new();
    for result in results.iter_mut().filter(|it| is_changed(it)) {
        result.ensure_writable()?;
        let change = result.snapshot_change();
        let has_other_build = change.is_some_and(|(_, actual)| !actual.build().is_empty());
        match (&result.snapshot, &mut result.seen) {
            (Some(SnapshotPlace::File(path)), Some(seen)) => {
                write_readable(path, seen.wanted.to_file(&result.id))?;
                remove_pending(path);
                seen.is_as_stored = true;
                baselines.extend(own_baseline(result).filter(|it| has_other_build || it.exists()));
            }
            (Some(SnapshotPlace::Baseline(path)), _) => _ = baselines.insert(path.clone()),
            _ => return Err(Error::BuiltInSuite),
        }
    }
    for path in baselines {
        let is_own = |it: &&CaseResult| own_baseline(it).as_ref() == Some(&path);
        Baseline::update(&path, Baseline::beside_snapshots(&path), |baseline| {
            let is_needed = |it: &&CaseResult| {
                baseline.was_judged(&it.id) == Some(true)
                    || (is_changed(it) && matches!(it.snapshot, Some(SnapshotPlace::Baseline(_))))
            };
            baseline.expect(Vec::from_iter(
                results.iter().filter(is_own).filter(is_needed),
            ));
            Ok(())
        })?;
    }
    let changed = results.iter_mut().filter(|it| is_changed(it));
    Ok(changed.map(CaseResult::forget_snapshot_change).count())
}

/// The baseline that a case ran with.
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

fn pending(snapshot: &Path) -> PathBuf {
    snapshot.with_extension("snap.new")
}

fn remove_pending(snapshot: &Path) {
    // There is seldom one, and one that stays does no harm.
    let _ = std::fs::remove_file(pending(snapshot));
}

/// The ids in the baseline at `path`, which may be missing. Any other content is an error.
pub fn listed_cases(path: &Path) -> Result<Vec<String>, Error> {
    let baseline = Baseline::existing(path)?.unwrap_or_default();
    Ok(baseline.ids().map(str::to_owned).collect())
}

/// What [`Runner::write_baseline`] did.
#[derive(Debug)]
pub struct Written {
    pub path: PathBuf,
    /// How many cases it still lists that a run of the whole suite did not have.
    pub strangers: usize,
}

impl Runner<'_> {
    /// Writes a `.snap.new` for `cargo insta review` beside each snapshot that differs, and removes
    /// the one beside a snapshot that no longer does. Gives the number written.
    pub fn leave_pending(&self, results: &[CaseResult]) -> Result<usize, Error> {
        // What a switched quirk or a seeded fault does is no proposal for the release's snapshots.
        if self.toolchain.built_in().is_some_and(|it| it.is_altered()) {
            return Ok(0);
        }
        let mut written = 0;
        let mut folders = HashMap::new();
        let mut may_have_pending = |snapshot| {
            let is_pending =
                |it: std::fs::DirEntry| it.file_name().as_encoded_bytes().ends_with(b".new");
            let folder = Path::parent(snapshot).unwrap_or(snapshot).as_os_str();
            *folders.entry(folder).or_insert_with(|| {
                std::fs::read_dir(folder).is_ok_and(|it| it.flatten().any(is_pending))
            })
        };
        for result in results {
            match (&result.snapshot, result.snapshot_change()) {
                (Some(SnapshotPlace::File(path)), Some((_, actual))) => {
                    write_atomically(&pending(path), actual.to_file(&result.id))?;
                    written += 1;
                }
                (Some(SnapshotPlace::File(path)), None) if may_have_pending(path) => {
                    remove_pending(path)
                }
                _ => {}
            }
        }
        Ok(written)
    }

    /// The file that [`Self::write_baseline`] would write: `path`, or else the toolchain's own baseline.
    /// It is an error if that holds anything else.
    pub fn baseline_to_write(&self, path: Option<&Path>) -> Result<PathBuf, Error> {
        let path = match (path, &self.suite.homes[..]) {
            (Some(path), _) => path.to_owned(),
            (None, [_]) if self.borrows_snapshots(0) => {
                return Err(Error::AlteredToolchain(self.toolchain.name()));
            }
            (None, [home]) => (home.snapshots.as_ref().ok_or(Error::BuiltInSuite)?)
                .join(self.toolchain.snapshot_folder())
                .join(baseline::FILE_NAME),
            (None, _) => return Err(Error::SeveralSuites),
        };
        Baseline::existing(&path)?;
        Ok(path)
    }

    /// Records all that fails in `results`, which ran without a baseline, and excuses them by it.
    ///
    /// Entries of other cases stay. They go only in a run of the whole suite, and only if it `prunes`
    /// or the baseline is surely this suite's: from another folder, every case looks deleted.
    pub fn write_baseline(
        &self,
        path: Option<&Path>,
        prunes: bool,
        results: &mut [CaseResult],
    ) -> Result<Written, Error> {
        let (is_named, path) = (path.is_some(), self.baseline_to_write(path)?);
        let (folder, is_real) = (self.toolchain.snapshot_folder(), self.toolchain.is_real());
        let ran: HashSet<_> = results.iter().map(|result| result.id.as_str()).collect();
        let is_whole = self.suite.homes.iter().all(|home| home.is_complete)
            && self.suite.cases().len() == results.len();
        let is_sound = !results.iter().any(CaseResult::is_broken);
        let mut fresh = Baseline::new(folder.clone());
        fresh.is_of_real_compiler = Some(is_real);
        let mut strangers = 0;
        let baseline = Baseline::update(&path, fresh, |baseline| {
            let (shared, mut others): (Vec<_>, Vec<_>) =
                (baseline.ids().map(str::to_owned)).partition(|id| ran.contains(&**id));
            let is_its_own = match &self.suite.homes[..] {
                [home] if !is_named && !home.is_named => true,
                _ => self.suite.is_of_current_folder() && !shared.is_empty(),
            };
            if is_whole && is_sound && (prunes || is_its_own) {
                others.drain(..).for_each(|id| baseline.remove(&id));
            }
            // The edits of the cases that did not run apply to the snapshots or the model that it has.
            if others.is_empty() {
                baseline.model = self.options.nearest_model;
            } else if baseline.snapshots != folder {
                return Err(Error::OtherSnapshots {
                    path: path.clone(),
                    snapshots: baseline.snapshots.clone(),
                });
            }
            baseline.snapshots.clone_from(&folder);
            if is_whole {
                baseline.is_of_real_compiler = Some(is_real);
                strangers = if is_sound { others.len() } else { 0 };
            }
            results.iter().for_each(|result| baseline.record(result));
            let judged = || results.iter().filter(|it| it.is_judged());
            judged().for_each(|it| baseline.record_build(it, prunes));
            baseline.expect(judged());
            Ok(())
        })?;
        for result in results {
            result.forget_snapshot_change();
            result.excuse(baseline.failures_of(&result.id));
        }
        Ok(Written { path, strangers })
    }

    /// The snapshots of no case. It looks only where every case was read and is valid.
    pub fn stale_snapshots(&self) -> Vec<PathBuf> {
        if self.suite.files.iter().any(|it| it.content.is_broken()) {
            return Vec::new();
        }
        let homes = self.suite.homes.iter().enumerate();
        let complete = homes.filter(|(_, home)| home.is_complete);
        complete
            .flat_map(|(index, _)| self.unused_snapshots(index))
            .collect()
    }
}

/// Tells `cargo insta test --unreferenced` which snapshots these results used, by appending their
/// paths to `list`, the file that `INSTA_SNAPSHOT_REFERENCES_FILE` names.
pub fn record_references(list: &Path, results: &[CaseResult]) -> Result<(), Error> {
    let mut text = String::new();
    for result in results {
        if let Some(SnapshotPlace::File(path)) = &result.snapshot {
            text.extend([&std::path::absolute(path)?.to_string_lossy(), "\n"]);
        }
    }
    let mut options = fs_err::OpenOptions::new();
    let mut file = options.create(true).append(true).open(list)?;
    Ok(file.write_all(text.as_bytes())?)
}
