//! What a run leaves on disk: accepted and pending snapshots, baselines, and the stale ones among them.

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use fwdcheck_trace::output::{write_atomically, write_readable};
use walkdir::WalkDir;

use crate::amend::change_baselines;
use crate::baseline::{self, Baseline};
use crate::suite::Content;
use crate::{CaseResult, Error, Runner, SnapshotPlace, snapshot};

/// Takes the actual command lines of these results as the expected ones, and gives the number of
/// cases that changed. Failed CHECK lines and findings stay failures.
pub fn accept<'a>(results: impl IntoIterator<Item = &'a mut CaseResult>) -> Result<usize, Error> {
    let changed = results
        .into_iter()
        .filter(|it| it.snapshot_change().is_some());
    let mut changed: Vec<_> = changed.collect();
    let (mut pins, mut builds) = (Vec::new(), Vec::new());
    for result in &changed {
        result.ensure_writable()?;
        match (&result.snapshot, result.snapshot_change()) {
            (Some(SnapshotPlace::File(path)), Some((_, actual))) => {
                write_readable(path, actual.to_file(&result.id))?;
                remove_pending(path);
                builds.extend((!actual.build().is_empty()).then_some((&**result, ())));
            }
            (Some(SnapshotPlace::Baseline(_)), _) => pins.push((&**result, ())),
            _ => return Err(Error::BuiltInSuite),
        }
    }
    change_baselines(pins, None, |baseline, result, ()| baseline.pin(result))?;
    change_baselines(builds, None, |baseline, result, ()| {
        baseline.pin_build(result)
    })?;
    changed
        .iter_mut()
        .for_each(|it| it.forget_snapshot_change());
    Ok(changed.len())
}

fn pending(snapshot: &Path) -> PathBuf {
    snapshot.with_extension("snap.new")
}

fn remove_pending(snapshot: &Path) {
    // There is seldom one, and one that stays does no harm.
    let _ = std::fs::remove_file(pending(snapshot));
}

/// What belongs to no case any more.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Stale {
    pub snapshots: Vec<PathBuf>,
    /// The ids of the cases.
    pub baseline_entries: Vec<String>,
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
        for result in results {
            match (&result.snapshot, result.snapshot_change()) {
                (Some(SnapshotPlace::File(path)), Some((_, actual))) => {
                    write_atomically(&pending(path), actual.to_file(&result.id))?;
                    written += 1;
                }
                (Some(SnapshotPlace::File(path)), None) => remove_pending(path),
                _ => {}
            }
        }
        Ok(written)
    }

    /// Records all that fails in `results`, which ran without a baseline, and excuses them by it.
    /// Entries of other cases stay. Gives the path, by default the toolchain's own baseline.
    pub fn write_baseline(
        &self,
        path: Option<&Path>,
        results: &mut [CaseResult],
    ) -> Result<PathBuf, Error> {
        let folder = self.toolchain.snapshot_folder();
        let path = match (path, &self.suite.homes[..]) {
            (Some(path), _) => path.to_owned(),
            (None, [_]) if self.borrows_snapshots(0) => {
                return Err(Error::AlteredToolchain(self.toolchain.name()));
            }
            (None, [home]) => (home.snapshots.as_ref().ok_or(Error::BuiltInSuite)?)
                .join(&folder)
                .join(baseline::FILE_NAME),
            (None, _) => return Err(Error::SeveralSuites),
        };
        let ran: HashSet<_> = results.iter().map(|result| result.id.as_str()).collect();
        let is_whole = self.suite.homes.iter().all(|home| home.is_complete)
            && self.suite.cases().len() == results.len();
        let baseline = Baseline::update(&path, &folder, |baseline| {
            if is_whole && !results.iter().any(CaseResult::is_broken) {
                let gone = baseline.ids().filter(|id| !ran.contains(id));
                for id in gone.map(str::to_owned).collect::<Vec<_>>() {
                    baseline.remove(&id);
                }
            } else if !is_whole && baseline.snapshots != folder {
                return Err(Error::OtherSnapshots {
                    path: path.clone(),
                    snapshots: baseline.snapshots.clone(),
                });
            }
            // The edits of the cases that did not run apply to the model that it has.
            if is_whole || baseline.ids().all(|id| ran.contains(id)) {
                baseline.model = self.nearest_model;
            }
            baseline.snapshots.clone_from(&folder);
            baseline.edition = baseline.edition.max(self.suite.edition());
            baseline.is_of_real_compiler = Some(self.toolchain.is_real());
            results.iter().for_each(|result| baseline.record(result));
            Ok(())
        })?;
        for result in results {
            result.forget_snapshot_change();
            result.excuse(baseline.failures_of(&result.id));
        }
        Ok(path)
    }

    /// Looks only where every case was read and is valid.
    pub fn stale(&self) -> Stale {
        let mut stale = Stale::default();
        let cases = self.suite.cases();
        let ids: HashSet<_> = cases.iter().map(|case| case.id.as_str()).collect();
        let is_broken = |content: &Content| match content {
            Content::Own(own) => !own.mistakes.is_empty(),
            Content::Foreign(_) => false,
            Content::Unreadable(_) => true,
        };
        if self.suite.files.iter().any(|it| is_broken(&it.content)) {
            return stale;
        }
        stale
            .baseline_entries
            .extend(self.gone().into_iter().map(|result| result.id));
        let homes = self.suite.homes.iter().zip(&self.baselines);
        for (home, (baseline, _)) in homes.filter(|(home, _)| home.is_complete) {
            let Some(snapshots) = &home.snapshots else {
                continue;
            };
            let folder = snapshots.join(&baseline.snapshots);
            let used = ids.iter().map(|id| folder.join(snapshot::file_name(id)));
            let used: HashSet<_> = used.collect();
            let walk = WalkDir::new(&folder).sort_by_file_name().into_iter();
            let paths = walk.flatten().map(walkdir::DirEntry::into_path);
            stale.snapshots.extend(paths.filter(|path| {
                path.extension().is_some_and(|it| it == "snap") && !used.contains(path)
            }));
        }
        stale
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
