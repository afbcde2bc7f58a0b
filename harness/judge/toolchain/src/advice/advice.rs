//! One piece of advice.

use std::fmt;

use fwdcheck_rules::{Device, FlagPlace, Rule, Severity};
use serde::{Serialize, Serializer};

/// The likelier root cause first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Topic {
    /// A tool is missing, broken, or of the wrong age.
    Installation,
    FusedFlag,
    LostQuotes,
    UnknownTarget,
    DeviceWithoutAot,
    NoDevice,
    UnknownDevice,
    OclocRefuses,
    DriverRefuses,
    HostLink,
    CodeLeftOut,
    /// The code is too much for a tool or a device, whatever the flags.
    DeviceCode,
    /// The compiler breaks a rule.
    Forwarding(Rule),
    NoReadyCode,
    ProgramDiffers,
    /// A baseline has a device that the target has lost.
    DeviceMissing,
    /// A tool fails, and nothing says why.
    ToolFails,
    NotJudged,
}

impl Topic {
    pub fn name(self) -> &'static str {
        match self {
            Self::Installation => "installation",
            Self::FusedFlag => "fused-flag",
            Self::LostQuotes => "lost-quotes",
            Self::UnknownTarget => "unknown-target",
            Self::DeviceWithoutAot => "device-without-aot",
            Self::NoDevice => "no-device",
            Self::UnknownDevice => "unknown-device",
            Self::OclocRefuses => "ocloc-refuses",
            Self::DriverRefuses => "driver-refuses",
            Self::HostLink => "host-link",
            Self::CodeLeftOut => "code-left-out",
            Self::DeviceCode => "device-code",
            Self::Forwarding(rule) => rule.name(),
            Self::NoReadyCode => "no-ready-code",
            Self::ProgramDiffers => "program-differs",
            Self::DeviceMissing => "device-missing",
            Self::ToolFails => "tool-fails",
            Self::NotJudged => "not-judged",
        }
    }

    /// Whether it holds of a compile step whatever the link's flags are.
    pub fn needs_no_link(self) -> bool {
        self <= Self::DriverRefuses && self != Self::NoDevice
    }
}

impl fmt::Display for Topic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Serialize for Topic {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Advice {
    #[serde(rename = "rule")]
    pub topic: Topic,
    pub severity: Severity,
    /// The cause and its consequence, without a full stop.
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
    /// The flag that is responsible.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flag: Option<FlagPlace>,
    /// The flag, option or name that it is about.
    #[serde(skip)]
    pub option: Option<String>,
    #[serde(skip)]
    pub device: Option<Device>,
    /// The source whose name stands in the message and the fix, in backticks.
    #[serde(skip)]
    pub source: Option<(usize, String)>,
}

impl Advice {
    pub fn error(topic: Topic, message: impl Into<String>) -> Self {
        Self {
            topic,
            severity: Severity::Error,
            message: message.into(),
            fix: None,
            flag: None,
            option: None,
            device: None,
            source: None,
        }
    }

    pub fn warning(topic: Topic, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Warning,
            ..Self::error(topic, message)
        }
    }

    pub fn with_fix(self, fix: impl Into<String>) -> Self {
        let fix = Some(fix.into());
        Self { fix, ..self }
    }

    pub fn about(self, option: impl Into<String>) -> Self {
        let option = Some(option.into());
        Self { option, ..self }
    }

    pub(crate) fn at(self, flag: Option<FlagPlace>) -> Self {
        Self { flag, ..self }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Sorts errors first, and among them the likelier root cause.
    pub fn rank(&self) -> (bool, Topic) {
        (!self.is_error(), self.topic)
    }
}
