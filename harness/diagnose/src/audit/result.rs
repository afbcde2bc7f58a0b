//! What an audit finds, ready for any renderer. A [`Target`] is one line of the JSON output.

use std::sync::Arc;

use fwdcheck_core::{Quirk, Step, file_name, named_enum};
use fwdcheck_rules::{Change, Finding, FlagPlace, Place, Verdict};
use serde::Serialize;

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
    /// Which of the changes the summary gives. With none, it gives the first thing that is unresolved, if any.
    #[serde(skip)]
    pub summarised_change: Option<usize>,
    /// The link command.
    pub place: Place,
    /// Targets with equal flags share one.
    #[serde(flatten)]
    pub judgement: Arc<Judgement>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rewrite: Option<Rewrite>,
    /// Where there is no rewrite: one that mends a part. Its caveats say what is left.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partial_rewrite: Option<Rewrite>,
    /// Why a verdict of `changed` or `fails` has no rewrite.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub no_rewrite: Option<String>,

    /// The flags behind the changes and findings.
    pub flags: Vec<PlacedFlag>,
    pub unresolved: Vec<Unresolved>,
    /// What was assumed or left out, in sentences without a full stop.
    pub notes: Vec<String>,
}

impl Target {
    /// The rewrite, whole or partial.
    pub fn fix(&self) -> Option<&Rewrite> {
        self.rewrite.as_ref().or(self.partial_rewrite.as_ref())
    }

    /// Whether its id is a file's, and not just a place in the input.
    pub fn has_file(&self) -> bool {
        self.id != name_of(&self.place)
    }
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
    /// What makes a simulated compiler break those rules.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub quirks: Vec<Quirk>,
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

named_enum! {
    Stage {
        Compile "compile"
        /// Also a command that compiles and links at once.
        Link "link"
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

named_enum! {
    Cause {
        CutOff "cut-off"
        Variable "variable"
        ResponseFile "response-file"
        /// A word that is neither a flag nor a file: the mark of lost quotes.
        StrayWord "stray-word"
        /// A backend option that is not safe to hand to a real tool.
        WithheldFlag "withheld-flag"
        MissingCompile "missing-compile"
        /// A static library that the build does not make.
        ForeignArchive "foreign-archive"
        MissingLink "missing-link"
        /// Files of several folders have one name, and the log does not tell which is linked.
        UnknownFolder "unknown-folder"
        /// The flag sets are too many, or the toolchain cannot run them.
        NotJudged "not-judged"
    }
}

impl Cause {
    /// Whether the command may have flags or files that the input does not show.
    pub(crate) fn may_hide_arguments(self) -> bool {
        matches!(self, Self::Variable | Self::ResponseFile | Self::CutOff)
    }
}

/// Whether the commands that `doubts` are about may have flags or files that the input does not show.
pub(crate) fn may_hide_arguments(doubts: &[Unresolved]) -> bool {
    doubts.iter().any(|it| it.cause.may_hide_arguments())
}

/// Other flags, under which the build gives before and after what the original flags meant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Rewrite {
    /// A whole scenario, in place of [`Judgement::steps`].
    pub steps: Vec<Step>,
    /// The build's own commands with these flags, for their own shell.
    pub shell: String,
    /// A word of them is neither a flag nor a file, so they belong on no page.
    #[serde(skip)]
    pub has_stray_word: bool,
    /// The steps' flags for CMake. A variable such as `${target}` stands for a target whose name is not known.
    pub cmake: String,
    /// What to do, in sentences without a full stop.
    pub advice: Vec<String>,
    /// What else it changes, beyond the devices' options.
    pub caveats: Vec<String>,
}

/// What a target without a file of its own is called.
pub(crate) fn name_of(place: &Place) -> String {
    format!("{}:{}", file_name(&place.file), place.line)
}
