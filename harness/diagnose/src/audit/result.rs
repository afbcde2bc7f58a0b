//! What an audit finds, ready for any renderer. A [`Target`] is one line of the JSON output.

use std::fmt;
use std::sync::Arc;

use fwdcheck_core::Step;
use fwdcheck_rules::{Change, Finding, FlagPlace};
use serde::{Serialize, Serializer};

#[derive(Clone, Debug)]
pub struct Audit {
    /// What was compared, for a heading: "old and new offload model on oneapi-2025.3".
    pub subject: String,
    /// In the order of the input.
    pub targets: Vec<Target>,
    /// Remarks on the input as a whole.
    pub notes: Vec<String>,
}

impl Audit {
    /// Whether every target keeps its meaning, and breaks no rule.
    pub fn holds(&self) -> bool {
        self.targets.iter().all(|target| {
            target.verdict == Verdict::Same
                && !target.judgement.findings.iter().any(Finding::is_error)
        })
    }

    pub fn worst_first(&self) -> Vec<&Target> {
        let mut targets: Vec<_> = self.targets.iter().collect();
        targets.sort_by_key(|target| (target.verdict, target.judgement.verdict));
        targets
    }
}

/// A line of the input.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Place {
    #[serde(serialize_with = "shared")]
    pub file: Arc<str>,
    pub line: usize,
}

impl Place {
    /// What a target without a file of its own is called.
    pub(crate) fn as_name(&self) -> String {
        format!(
            "{}:{}",
            crate::audit::paths::file_name(&self.file),
            self.line
        )
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

fn shared<T: Serialize + ?Sized, S: Serializer>(
    value: &Arc<T>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    T::serialize(value, serializer)
}

/// Worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Verdict {
    Fails,
    Changed,
    BothFail,
    OldFails,
    /// The input does not tell all that the link depends on.
    Unresolved,
    Same,
}

impl Verdict {
    pub const ALL: [Self; 6] = [
        Self::Fails,
        Self::Changed,
        Self::BothFail,
        Self::OldFails,
        Self::Unresolved,
        Self::Same,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Fails => "fails",
            Self::Changed => "changed",
            Self::BothFail => "both-fail",
            Self::OldFails => "old-fails",
            Self::Unresolved => "unresolved",
            Self::Same => "same",
        }
    }
}

impl From<fwdcheck_rules::Verdict> for Verdict {
    fn from(verdict: fwdcheck_rules::Verdict) -> Self {
        use fwdcheck_rules::Verdict as Compared;
        match verdict {
            Compared::Same => Self::Same,
            Compared::Changed => Self::Changed,
            Compared::Fails => Self::Fails,
            Compared::OldFails => Self::OldFails,
            Compared::BothFail => Self::BothFail,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Serialize for Verdict {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// A program, a shared library or a device object; or device code that nothing in the input links.
#[derive(Clone, Debug, Serialize)]
pub struct Target {
    /// The link's output, as written there.
    pub id: String,
    /// What a baseline calls it: its path from the build's top folder.
    #[serde(skip)]
    pub key: String,
    /// The judgement's verdict, unless something is [unresolved](Self::unresolved).
    pub verdict: Verdict,
    /// The verdict in plain words, without a full stop: "DG1 is no longer built".
    pub summary: String,
    /// The link command.
    pub place: Place,
    /// Targets with equal flags share one.
    #[serde(flatten, serialize_with = "shared")]
    pub judgement: Arc<Judgement>,
    /// The flags behind the changes and findings.
    pub flags: Vec<PlacedFlag>,
    pub unresolved: Vec<Unresolved>,
    /// What was assumed or left out, in sentences without a full stop.
    pub notes: Vec<String>,
}

/// What becomes of one set of compile and link flags.
#[derive(Clone, Debug, Serialize)]
pub struct Judgement {
    pub toolchain: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub against: Option<String>,
    /// The scenario that was run: offloading flags only, one compile step for each distinct set of
    /// them. Empty for a target without device code.
    pub steps: Vec<Step>,
    /// Of the steps alone, whatever is unresolved.
    #[serde(rename = "verdict_of_steps")]
    pub verdict: Verdict,
    pub changes: Vec<Change>,
    pub findings: Vec<Finding>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rewrite: Option<Rewrite>,
    /// Where there is no rewrite: one that mends all but the JIT images. Its caveats say what is left.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partial_rewrite: Option<Rewrite>,
    /// Why a verdict of `changed` or `fails` has no rewrite.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub no_rewrite: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct PlacedFlag {
    /// Quoted for a shell, with its value.
    pub text: String,
    pub stage: Stage,
    /// Where it stands in the input.
    pub place: Place,
    /// Where it stands in [`Judgement::steps`], as [`Finding::flag`] says it.
    #[serde(flatten)]
    pub position: FlagPlace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    Compile,
    /// Also a command that compiles and links at once.
    Link,
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Compile => "compile",
            Self::Link => "link",
        })
    }
}

/// Something that a verdict depends on and that the input does not tell.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Unresolved {
    #[serde(flatten)]
    pub doubt: Doubt,
    pub place: Place,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Doubt {
    pub cause: Cause,
    pub message: String,
    /// The files, flags or variables, by which a baseline knows it.
    #[serde(skip)]
    pub names: Vec<String>,
}

impl Doubt {
    /// `name` is empty if it is about nothing in particular.
    pub(crate) fn new(cause: Cause, name: &str, message: impl Into<String>) -> Self {
        Self {
            cause,
            message: message.into(),
            names: Vec::from_iter((!name.is_empty()).then(|| name.to_owned())),
        }
    }

    pub(crate) fn at(self, place: &Place) -> Unresolved {
        Unresolved {
            doubt: self,
            place: place.clone(),
        }
    }
}

impl std::ops::Deref for Unresolved {
    type Target = Doubt;

    fn deref(&self) -> &Doubt {
        &self.doubt
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    CutOff,
    Variable,
    ResponseFile,
    /// A word that is neither a flag nor a file: the mark of lost quotes.
    StrayWord,
    /// A backend option that is not safe to hand to a real tool.
    WithheldFlag,
    MissingCompile,
    /// A static library that the build does not make.
    ForeignArchive,
    MissingLink,
    /// Files of several folders have one name, and the log does not tell which is linked.
    UnknownFolder,
    /// The flag sets are too many, or the toolchain cannot run them.
    NotJudged,
}

impl Cause {
    /// Whether the command may have flags or files that the input does not show.
    pub(crate) fn may_hide_arguments(self) -> bool {
        matches!(self, Self::Variable | Self::ResponseFile | Self::CutOff)
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Other flags, under which both sides deliver what the original flags did on the old side.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Rewrite {
    /// A whole scenario, in place of [`Judgement::steps`].
    pub steps: Vec<Step>,
    /// The steps as lines for a shell.
    pub shell: String,
    /// The steps' flags for the CMake target `${target}`.
    pub cmake: String,
    /// What to do, in sentences without a full stop.
    pub advice: Vec<String>,
    /// What else it changes, beyond the devices' options.
    pub caveats: Vec<String>,
}
