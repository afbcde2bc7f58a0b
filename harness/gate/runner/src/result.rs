//! What became of one case: all that a report needs, as data that survives JSON.

use std::fmt;
use std::path::PathBuf;

use fwdcheck_core::{Job, NotJudged, Obstacle, OffloadModel, Scenario};
use fwdcheck_rules::{Finding, Rule};
use fwdcheck_system::output::lossy_path;
use fwdcheck_toolchain::BuiltIn;
use serde::{Deserialize, Serialize};

use crate::{Error, Mistake, Problem, Shard, Snapshot};

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Pass,
    Fail,
    /// It fails only as the baseline or its `XFAIL:` says.
    Xfail,
    /// Something that was known to fail no longer does.
    Xpass,
    /// It is not judged, and nothing says that it ever was.
    Unsupported,
}

impl Status {
    pub const ALL: [Self; 5] = [
        Self::Pass,
        Self::Xfail,
        Self::Unsupported,
        Self::Xpass,
        Self::Fail,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Fail => "fail",
            Self::Xfail => "xfail",
            Self::Xpass => "xpass",
            Self::Unsupported => "unsupported",
        }
    }

    pub fn fails_the_run(self) -> bool {
        matches!(self, Self::Fail | Self::Xpass)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// One of the numbered requirements, `R1` to `R22`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Requirement(u8);

impl Requirement {
    const LAST: u8 = 22;

    pub fn all() -> impl Iterator<Item = Self> {
        (1..=Self::LAST).map(Self)
    }
}

impl TryFrom<String> for Requirement {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let number = name.strip_prefix(['R', 'r']).and_then(|it| it.parse().ok());
        let known = number.filter(|number| (1..=Self::LAST).contains(number));
        let last = Self::LAST;
        let unknown = || format!("unknown requirement `{name}`: they are R1 to R{last}");
        known.map(Self).ok_or_else(unknown)
    }
}

impl From<Requirement> for String {
    fn from(requirement: Requirement) -> Self {
        requirement.to_string()
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("R{}", self.0))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    #[serde(flatten)]
    pub problem: Problem,
    /// The baseline or an `XFAIL:` expects it.
    #[serde(default)]
    pub known: bool,
    /// The quirks behind it, or what the baseline says.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cause: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub link: Option<String>,
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self {
            problem,
            known: false,
            cause: Vec::new(),
            link: None,
        }
    }
}

/// An entry of a baseline: one thing that a toolchain gets wrong in one case.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct KnownFailure {
    /// A [`Problem::key`].
    pub fails: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cause: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub link: Option<String>,
}

/// What became of a case's real build.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Build {
    /// How many device images the rules have judged.
    pub images: usize,
    /// Why it cannot be built here, through no fault of the compiler.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub not_built: Option<String>,
    /// Its tools' arguments and its images are held against the baseline's.
    pub compared: bool,
    /// Whether its device code is the baseline's, byte for byte.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub same_code: Option<bool>,
    /// The devices on which its programs ran: `cpu`, and GPUs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ran_on: Vec<String>,
}

/// Where a case's command lines go when they are accepted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SnapshotPlace {
    /// An insta file.
    File(#[serde(serialize_with = "lossy_path")] PathBuf),
    /// A baseline, which pins them.
    Baseline(#[serde(serialize_with = "lossy_path")] PathBuf),
    /// The suite inside the program, which cannot change.
    BuiltIn,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CaseResult {
    pub id: String,
    pub status: Status,
    /// One line on why it is not a pass.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Set if it is not judged. Its status is then `unsupported`, or `fail` if it had to be.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub not_judged: Option<NotJudged>,
    /// What `--toolchain` takes.
    pub toolchain: String,
    /// The toolchain's name for a heading, with its version or what was not verified.
    pub toolchain_title: String,
    /// In a shard on a real compiler: a hash of its programs and libraries.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<String>,
    /// The first folder of the id; empty if it has none.
    pub topic: String,
    #[serde(serialize_with = "lossy_path")]
    pub file: PathBuf,
    /// The line of the first `RUN:`.
    pub line: usize,
    /// The sentence on why that the file opens with.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub purpose: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requirements: Vec<Requirement>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<OffloadModel>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scenario: Option<Scenario>,
    /// Known ones too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failures: Vec<Failure>,
    /// The baseline's entries that no longer fail.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fixed: Vec<KnownFailure>,
    /// The `XFAIL:` that applies.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub xfail: Option<String>,
    /// The findings that fail nothing: warnings, and those that the case expects.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
    /// Dead lines of a foreign lit test.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Mistake>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub snapshot: Option<SnapshotPlace>,
    /// A shell line that runs this case alone.
    pub repeat: String,
    /// Where to run that line, if the case did not pass.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// Set if a real compiler was asked to really build it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub build: Option<Build>,
    /// What a baseline keeps of that build.
    #[serde(skip)]
    pub(crate) build_lines: Option<Vec<Job>>,
    /// A hash of its device code, if that does not depend on the folder.
    #[serde(skip)]
    pub(crate) code: Option<String>,
    #[serde(skip)]
    pub(crate) seen: Option<Box<Seen>>,
    /// The toolchain is an altered model, and the snapshots and the baseline are its release's.
    #[serde(skip)]
    pub(crate) is_read_only: bool,
}

impl CaseResult {
    /// The failures that nothing expects.
    pub fn new_failures(&self) -> impl Iterator<Item = &Failure> {
        self.failures.iter().filter(|failure| !failure.known)
    }

    /// The expected and the actual command lines, if they differ.
    pub fn snapshot_change(&self) -> Option<(Option<&Snapshot>, &Snapshot)> {
        self.failures
            .iter()
            .find_map(|failure| match &failure.problem {
                Problem::Snapshot { expected, actual } => Some((expected.as_ref(), actual)),
                _ => None,
            })
    }

    /// [`Self::not_judged`](#structfield.not_judged), also for results saved before it existed.
    pub fn why_not_judged(&self) -> Option<NotJudged> {
        let broken = |failure: &Failure| match &failure.problem {
            problem @ Problem::Invalid(_) => Some((Obstacle::Invalid, problem.to_string())),
            Problem::Aborted { message } => Some((Obstacle::Aborted, message.clone())),
            _ => None,
        };
        let skipped = || {
            let reason = self.reason.clone().unwrap_or_default();
            (self.status == Status::Unsupported).then_some((Obstacle::Unsupported, reason))
        };
        self.not_judged.clone().or_else(|| {
            let (obstacle, reason) = self.failures.iter().find_map(broken).or_else(skipped)?;
            Some(NotJudged { obstacle, reason })
        })
    }

    pub fn is_judged(&self) -> bool {
        self.why_not_judged().is_none()
    }

    /// Whether it fails for having been judged before, and not now.
    pub fn is_no_longer_judged(&self) -> bool {
        self.status == Status::Fail && !self.is_judged() && !self.is_broken()
    }

    /// Whether no baseline can hold it: it is invalid, or did not run to its end.
    pub(crate) fn is_broken(&self) -> bool {
        let obstacle = self.why_not_judged().map(|it| it.obstacle);
        matches!(obstacle, Some(Obstacle::Invalid | Obstacle::Aborted))
    }

    /// Whether it takes a GPU driver to see this failure, and the run had none.
    pub(crate) fn could_not_show(&self, entry: &KnownFailure) -> bool {
        entry.fails.starts_with(Rule::GpuFails.name())
            && self.build.as_ref().is_none_or(|it| it.ran_on.len() < 2)
    }

    /// Leaves what the case is held to as it is, whatever it did.
    pub(crate) fn keep_expected(&mut self) {
        if let Some((expected, _)) = self.snapshot_change() {
            let expected = expected.cloned();
            self.want(expected);
            self.forget_snapshot_change();
        }
    }

    /// `lines` has a build only if that is another than the actual one.
    pub(crate) fn want(&mut self, lines: Option<Snapshot>) {
        let Some((seen, lines)) = self.seen.as_mut().zip(lines) else {
            self.seen = None;
            return;
        };
        let actual = std::mem::replace(&mut seen.wanted, lines.without_build());
        if std::mem::take(&mut seen.is_as_stored) {
            seen.stored = Some(actual);
        }
        self.build_lines = Some(lines.build())
            .filter(|it| !it.is_empty())
            .or(self.build_lines.take());
    }

    pub(crate) fn ensure_writable(&self) -> Result<(), Error> {
        match self.is_read_only {
            true => Err(Error::AlteredToolchain(self.toolchain.clone())),
            false => Ok(()),
        }
    }

    pub(crate) fn add(&mut self, problems: impl IntoIterator<Item = Problem>) {
        (self.failures).extend(problems.into_iter().map(Failure::from));
    }

    pub(crate) fn skip(&mut self, not_judged: NotJudged) {
        self.failures.clear();
        (self.status, self.reason) = (Status::Unsupported, Some(not_judged.reason.clone()));
        self.not_judged = Some(not_judged);
    }

    /// Turns a skip into a failure, which can be accepted in `baseline`.
    pub(crate) fn fail_as_no_longer_judged(&mut self, baseline: Option<PathBuf>) {
        self.snapshot = baseline.map(SnapshotPlace::Baseline);
        let reason = self.reason.as_deref().unwrap_or_default();
        let message = format!("no longer judged: {reason}");
        self.add([Problem::Aborted { message }]);
        self.status = Status::Fail;
        self.settle();
    }

    /// Marks the failures that the `XFAIL:` or a baseline's `entries` expect.
    pub(crate) fn excuse(&mut self, entries: &[KnownFailure]) {
        let shown = entries.iter().filter(|it| !self.could_not_show(it));
        self.fixed = shown.cloned().collect();
        for failure in &mut self.failures {
            let Some(key) = failure.problem.key() else {
                continue;
            };
            self.fixed.retain(|entry| entry.fails != key);
            let entry = entries.iter().find(|entry| entry.fails == key);
            failure.known = entry.is_some() || self.xfail.is_some();
            if let Some(entry) = entry {
                (failure.cause, failure.link) = (entry.cause.clone(), entry.link.clone());
            }
        }
        // What did not run, or died on the way, says nothing of a fix.
        self.not_judged = self.why_not_judged();
        // A backend that has long refused one call still shows all that it is given.
        let hides_the_rest = |it: &Failure| {
            let is_of_one_call =
                matches!(&it.problem, Problem::Finding { finding } if finding.device.is_some());
            it.problem.ends_the_build() && !(it.known && is_of_one_call)
        };
        if self.not_judged.is_some() || self.failures.iter().any(hides_the_rest) {
            self.fixed.clear();
        }
        self.settle();
    }

    /// Takes the actual command lines as the expected ones.
    pub(crate) fn forget_snapshot_change(&mut self) {
        (self.failures).retain(|failure| !matches!(failure.problem, Problem::Snapshot { .. }));
        self.settle();
    }

    /// Derives the status and its reason from the failures.
    fn settle(&mut self) {
        let (status, reason) = if self.status == Status::Unsupported {
            return;
        } else if let Some(failure) = self.new_failures().next() {
            (Status::Fail, Some(failure.problem.to_string()))
        } else if let Some(entry) = self.fixed.first() {
            let reason = format!("fixed: `{}` no longer happens", entry.fails);
            (Status::Xpass, Some(reason))
        } else if let Some(failure) = self.failures.first() {
            (Status::Xfail, Some(failure.problem.to_string()))
        } else if let Some(xfail) = &self.xfail {
            (Status::Xpass, Some(format!("passes in spite of {xfail}")))
        } else {
            (Status::Pass, None)
        };
        (self.status, self.reason) = (status, reason);
    }
}

/// The command lines of a case, from which a baseline tells what to store.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Seen {
    /// At first the actual ones.
    pub wanted: Snapshot,
    /// Its snapshot is the same, and was not parsed.
    pub is_as_stored: bool,
    pub stored: Option<Snapshot>,
    pub modelled: Option<(BuiltIn, Snapshot)>,
    /// It has no snapshot by design, and is held to a model.
    pub needs_no_snapshot: bool,
}

impl Seen {
    /// What the case's snapshot holds.
    pub fn snapshot(&self) -> Option<&Snapshot> {
        self.is_as_stored
            .then_some(&self.wanted)
            .or(self.stored.as_ref())
    }
}
