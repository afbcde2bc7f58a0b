//! How much a change matters.

use serde::Serialize;

/// The sections of a triage, in the order in which to read them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum GroupKind {
    NotJudged,
    Delivery,
    Finding,
    Check,
    Unclassified,
    Fixed,
    Spelling,
    Unrecorded,
    Broken,
}

impl GroupKind {
    pub fn heading(self) -> &'static str {
        match self {
            Self::NotJudged => "No longer judged",
            Self::Delivery => "Changes in what a device gets",
            Self::Finding => "New findings",
            Self::Check => "Failed checks",
            Self::Unclassified => "Changes of unknown effect",
            Self::Fixed => "Fixed",
            Self::Spelling => "Changes of spelling only",
            Self::Unrecorded => "New or edited cases",
            Self::Broken => "Cases that could not be judged",
        }
    }
}
