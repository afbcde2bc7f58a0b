//! What the rules have to say about a trace.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::Device;

/// Declares an enum whose variants have one name in JSON, in text and in case files.
macro_rules! named_enum {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident $text:literal)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[derive(serde::Serialize, serde::Deserialize)]
        pub enum $name {
            $($(#[$variant_doc])* #[serde(rename = $text)] $variant,)*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }

            pub fn named(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|variant| variant.name() == name)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }
    };
}
pub(crate) use named_enum;

named_enum! {
    /// A way in which forwarding goes wrong.
    Rule {
        /// An option, given or implied, never reaches its target, or is cut short.
        Lost "lost"
        /// An option reaches a target that it did not address.
        Leaked "leaked"
        /// One argument arrives as several.
        Split "split"
        /// An option arrives more often than it was given.
        Duplicated "duplicated"
        /// The devices built are not the devices asked for.
        WrongDevice "wrong-device"
        /// A default, a device library or the post-link target follows a device that is not built.
        DeviceDisagreement "device-disagreement"
        /// Two spellings of one device are treated differently.
        Spelling "spelling"
        /// A tool refuses what was forwarded, though the user's flags are sound.
        Rejected "rejected"
        /// A tool dies or hangs.
        Crash "crash"
        /// A flag of the user's has no effect.
        Ineffective "ineffective"
        /// The compiler gives ocloc an argument that fwdcheck does not know.
        UnknownArgument "unknown-argument"
    }
}

named_enum! {
    /// Only an error fails a check.
    Severity {
        Warning "warning"
        Error "error"
    }
}

named_enum! {
    /// A place on an option's way, in the order of travel.
    Hop {
        /// The user's command line.
        Flag "flag"
        /// The driver itself, where it fails before it forwards anything.
        Driver "driver"
        /// The packager's `--image=`.
        Image "image"
        /// The linker wrapper's command line, or the wrapper itself.
        Wrapper "wrapper"
        /// The device libraries that are linked in; on community clang, the arguments of `clang-sycl-linker`.
        DeviceLink "device-link"
        /// The targets of `sycl-post-link`.
        PostLink "post-link"
        /// The arguments of `llvm-spirv`.
        Translator "translator"
        /// The arguments of ocloc or opencl-aot, or the options embedded in a JIT image.
        Backend "backend"
        /// What ocloc makes of its arguments.
        Ocloc "ocloc"
    }
}

/// Where a flag stands: `scenario.steps[step][index]`. A separate value follows at `index + 1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FlagPlace {
    pub step: usize,
    pub index: usize,
}

/// What one hop holds of an option.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Waypoint {
    pub hop: Hop,
    /// What to call the hop here: `image dg1`, `ocloc argv`, `opencl-aot`.
    pub label: String,
    /// The arguments, quoted for a shell, or a few words on what the tool does.
    pub text: String,
    /// Set on the one waypoint where things first go wrong.
    pub first_bad: bool,
    /// The bytes of `text` that are the option itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub focus: Option<Range<usize>>,
}

impl Waypoint {
    pub(crate) fn new(hop: Hop, label: &str, text: impl Into<String>) -> Self {
        Self {
            hop,
            label: label.to_owned(),
            text: text.into(),
            first_bad: false,
            focus: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub rule: Rule,
    pub severity: Severity,
    /// The option with its values, quoted for a shell: `-options '-DA -DB'`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub option: Option<String>,
    /// The device that suffers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub device: Option<Device>,
    /// The first bad hop.
    pub hop: Hop,
    /// One sentence on the consequence.
    pub message: String,
    /// The option's way, hop by hop. [`crate::findings`] leaves it empty.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub way: Vec<Waypoint>,
    /// The flag that is responsible.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flag: Option<FlagPlace>,
}

impl Finding {
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Whether both say that the same thing happens to the same option and device, at any hop.
    pub fn is_same_fault(&self, other: &Self) -> bool {
        (self.rule, self.severity, &self.option, &self.device)
            == (other.rule, other.severity, &other.option, &other.device)
    }
}

/// `error[leaked]: the message`.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}[{}]: {}", self.severity, self.rule, self.message)
    }
}

named_enum! {
    /// How an option fares at one backend call.
    Arrival {
        Whole "whole"
        Lost "lost"
        Leaked "leaked"
        Split "split"
        Duplicated "duplicated"
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cell {
    pub option: String,
    pub arrival: Arrival,
    /// It follows from a driver flag such as `-g`, or is a default.
    pub implied: bool,
}

/// One requested target, or one backend call that no target asked for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Row {
    pub step: usize,
    /// The target as the user wrote it.
    pub target: Option<String>,
    pub asked: Vec<Device>,
    pub built: Vec<Device>,
    /// A `wrong-device` finding is about this row.
    pub wrong_device: bool,
    pub options: Vec<Cell>,
    /// Why ocloc builds nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refusal: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    /// Errors first.
    pub findings: Vec<Finding>,
    /// Device against options.
    pub table: Vec<Row>,
}

impl Report {
    pub fn has_errors(&self) -> bool {
        self.findings.iter().any(Finding::is_error)
    }
}
