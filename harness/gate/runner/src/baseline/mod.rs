//! What a toolchain was seen to do: which cases were judged, what fails, and which command lines
//! are not those of the snapshots.

mod builds;
mod change;
mod derive;
mod expect;
mod file;
mod lines;
mod version_2;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use fwdcheck_core::{Job, Quirk};
use fwdcheck_system::output::{WriteLock, write_readable};
use fwdcheck_system::{home, input};
use fwdcheck_toolchain::BuiltIn;

use self::builds::Templates;
use self::change::Change;
pub use self::expect::as_detailed_as;
use crate::{CaseResult, Error, KnownFailure, Snapshot};

/// Its name in a toolchain's snapshot folder.
pub const FILE_NAME: &str = "baseline.jsonl";

/// Command lines that stand in for a case's snapshot.
#[derive(Debug)]
enum Pin {
    Whole(Snapshot),
    Model,
}

#[derive(Debug, Default)]
struct Expectation {
    /// Set if the case was not judged when the baseline was taken.
    not_judged_because: Option<String>,
    failures: Vec<KnownFailure>,
    pin: Option<Pin>,
    /// The [`fwdcheck_core::RealBuild::lines`] of its real build.
    build: Option<Vec<Job>>,
    /// A hash of that build's device code. It fails nothing, and only shows that a change of arguments is harmless.
    code: Option<String>,
}

#[derive(Debug, Default)]
pub struct Baseline {
    /// Where a run that is held to it can change it. An embedded one has no path.
    pub path: Option<PathBuf>,
    /// The folder of the snapshots that it was taken against.
    pub snapshots: String,
    /// Whether a real compiler was asked. A [partial](Self::is_partial) one does not say.
    pub is_of_real_compiler: Option<bool>,
    /// For a compiler without snapshots: the built-in toolchain whose command lines take their place.
    pub model: Option<BuiltIn>,
    cases: BTreeMap<String, Expectation>,
    changes: Vec<Change>,
    templates: Templates,
}

impl Baseline {
    pub fn new(snapshots: String) -> Self {
        Self {
            snapshots,
            ..Self::default()
        }
    }

    /// An empty one, for the snapshots in the folder of `path`.
    pub fn beside_snapshots(path: &Path) -> Self {
        let folder = path.parent().and_then(Path::file_name).unwrap_or_default();
        Self::new(folder.to_string_lossy().into_owned())
    }

    pub fn read(path: &Path) -> Result<Self, Error> {
        Self::parse(path, &input::read_text(path)?)
    }

    /// Nothing if writing to `path` loses nothing, and an error if it holds anything but a baseline.
    pub fn existing(path: &Path) -> Result<Option<Self>, Error> {
        match path.metadata() {
            Ok(it) if it.is_dir() || (it.is_file() && it.len() > 0) => Self::read(path).map(Some),
            _ => Ok(None),
        }
    }

    /// Whether it lists only failures and changes, so that the snapshots have to tell which other
    /// cases were judged.
    pub fn is_partial(&self) -> bool {
        self.is_of_real_compiler.is_none()
    }

    /// Reads, changes and writes the file while no other run does. One that is missing or empty
    /// starts out as `fresh`.
    pub fn update(
        path: &Path,
        fresh: Self,
        change: impl FnOnce(&mut Self) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        let _lock = WriteLock::on(path)?;
        let mut baseline = Self::existing(path)?.unwrap_or(fresh);
        change(&mut baseline)?;
        write_readable(path, baseline.to_text())?;
        Ok(baseline)
    }

    fn case_mut(&mut self, id: &str) -> &mut Expectation {
        self.cases.entry(id.to_owned()).or_default()
    }

    pub fn failures_of(&self, id: &str) -> &[KnownFailure] {
        self.cases.get(id).map_or(&[], |case| &case.failures)
    }

    /// Nothing if the baseline does not know the case.
    pub fn was_judged(&self, id: &str) -> Option<bool> {
        Some(self.cases.get(id)?.not_judged_because.is_none())
    }

    pub fn build_of(&self, id: &str) -> Option<&[Job]> {
        self.cases.get(id)?.build.as_deref()
    }

    pub fn code_of(&self, id: &str) -> Option<&str> {
        self.cases.get(id)?.code.as_deref()
    }

    pub fn has_builds(&self) -> bool {
        self.cases.values().any(|case| case.build.is_some())
    }

    /// Changes the known failures of a case, which counts as judged from now on.
    pub fn amend(&mut self, id: &str, change: impl FnOnce(&mut Vec<KnownFailure>)) {
        let case = self.case_mut(id);
        case.not_judged_because = None;
        change(&mut case.failures);
        case.failures.sort_by(|a, b| a.fails.cmp(&b.fails));
        case.failures.dedup_by(|a, b| a.fails == b.fails);
    }

    /// Its other entries stay, for a machine that can judge the case.
    pub fn expect_not_judged(&mut self, id: &str, because: &str) {
        self.case_mut(id).not_judged_because = Some(home::hidden(because).into_owned());
    }

    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.cases.keys().map(String::as_str)
    }

    pub fn judged_ids(&self) -> impl Iterator<Item = &str> {
        self.ids().filter(|id| self.was_judged(id) == Some(true))
    }

    pub fn remove(&mut self, id: &str) {
        self.cases.remove(id);
        self.changes.retain_mut(|it| {
            it.except.remove(id);
            !it.drop_case(id)
        });
    }

    /// Replaces a case's known failures by what `result` shows. Links stay, and so do causes in the user's
    /// own words. A broken case keeps its entries.
    pub fn record(&mut self, result: &CaseResult) {
        if result.is_broken() {
            return;
        } else if let Some(not_judged) = &result.not_judged {
            return self.expect_not_judged(&result.id, &not_judged.reason);
        }
        let earlier = self.failures_of(&result.id);
        let mut failures = earlier.to_vec();
        failures.retain(|it| result.could_not_show(it));
        for failure in result.new_failures() {
            let Some(fails) = failure.problem.key() else {
                continue;
            };
            let known = earlier.iter().find(|entry| entry.fails == fails);
            let mut entry = KnownFailure {
                fails,
                ..known.cloned().unwrap_or_default()
            };
            if !failure.cause.is_empty() {
                entry.cause.retain(|it| Quirk::named(it).is_none());
                entry.cause.splice(0..0, failure.cause.iter().cloned());
            }
            failures.push(entry);
        }
        self.amend(&result.id, |known| *known = failures);
    }
}
