//! How a step fails.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub step: usize,
    pub kind: FailureKind,
    /// The first error line, whole: `icpx: error: SYCL target is invalid: 'nope'`.
    pub message: String,
    /// The program or flag that the installation lacks, where the message is not a tool's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lacks: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FailureKind {
    /// The driver refused the flags.
    Refused,
    /// The driver accepted the flags, and a tool that it ran failed.
    ToolFailed,
    /// A tool died or flooded its output.
    Crashed,
    TimedOut,
    /// This installation cannot run the scenario, say for want of CUDA: it says nothing of the flags.
    Unsupported,
}

impl Failure {
    pub fn new(step: usize, kind: FailureKind, message: impl Into<String>) -> Self {
        Self {
            step,
            kind,
            message: message.into(),
            lacks: None,
        }
    }

    pub fn for_lack_of(what: &str, step: usize, message: impl Into<String>) -> Self {
        Self {
            lacks: Some(what.to_owned()),
            ..Self::new(step, FailureKind::Unsupported, message)
        }
    }

    pub fn complaint(&self) -> Option<Complaint> {
        let mut known = COMPLAINTS.into_iter();
        known.find_map(|(words, complaint)| self.message.contains(words).then_some(complaint))
    }

    pub fn is_from_wrapper(&self) -> bool {
        self.message.contains("linker-wrapper")
    }

    /// Whether the message names `argument` in quotes.
    pub fn quotes(&self, argument: &str) -> bool {
        self.message.contains(&format!("'{argument}'"))
    }

    /// The message without the program's name, which differs between compilers.
    pub fn reason(&self) -> &str {
        self.message
            .split_once("error: ")
            .map_or(&self.message, |(_, reason)| reason)
    }
}

/// An error whose meaning matters to the rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Complaint {
    DeviceBesideGpuTarget,
    UnequalImages,
    MissingLibrary,
    MissingFile,
    InvalidTarget,
}

/// The tools say what is wrong in words alone.
const COMPLAINTS: [(&str, Complaint); 5] = [
    ("SYCL target is invalid", Complaint::InvalidTarget),
    (
        "unsupported option '-device'",
        Complaint::DeviceBesideGpuTarget,
    ),
    ("must be identical", Complaint::UnequalImages),
    ("cannot find -l", Complaint::MissingLibrary),
    ("no such file or directory", Complaint::MissingFile),
];
