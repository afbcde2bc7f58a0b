//! The one kind of diagnostic, for flags, builds and files alike.

use std::fmt;
use std::hash::Hash;
use std::ops::Range;
use std::sync::Arc;

use fwdcheck_core::named_enum;
use fwdcheck_core::program::Kernel;
use serde::{Deserialize, Serialize};

use crate::{Device, Rule, SourceFault};

pub const AUTO_REGISTERS: &str = "-ze-intel-enable-auto-large-GRF-mode";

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
        /// The image that the SYCL run time chooses.
        Runtime "runtime"
        /// What the GPU driver makes of that.
        GpuDriver "gpu-driver"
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
    pub fn new(hop: Hop, label: &str, text: impl Into<String>) -> Self {
        Self {
            hop,
            label: label.to_owned(),
            text: text.into(),
            first_bad: false,
            focus: None,
        }
    }

    pub fn bad_if(self, first_bad: bool) -> Self {
        Self { first_bad, ..self }
    }
}

/// A line of a log or of a build file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Place {
    pub file: Arc<str>,
    pub line: usize,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// Logic goes by its data. The message and the fix are for people, and are never read back.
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
    /// The first bad hop, if it is about forwarding.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hop: Option<Hop>,
    /// One sentence on the cause and its consequence, without a full stop.
    pub message: String,
    /// The change to make.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
    /// The line of a log that shows it. It may hold anything, so no page or baseline has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
    /// What may be behind it, where the input does not tell which.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub causes: Vec<PossibleCause>,
    #[serde(skip)]
    pub repair: Option<Repair>,
    /// The option's way, hop by hop, if that was asked for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub way: Vec<Waypoint>,
    /// The flag that is responsible.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flag: Option<FlagPlace>,
    /// The flag, the command or the message in an audit's input.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
    /// The line of CMake that gives the flag.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Place>,
    /// What tells it from others of its rule in one file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    /// Sorted; empty unless it concerns only some of a file's kernels.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kernels: Vec<Kernel>,
    /// A baseline lists it, so it fails nothing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub accepted: bool,
    #[serde(skip)]
    pub detail: Detail,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PossibleCause {
    pub cause: String,
    pub fix: String,
}

/// A finding's fix as a change of flags. It is tried before it is believed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Repair {
    /// Other words in each flag that has these.
    Replace {
        old: String,
        new: String,
    },
    /// The finding's flag is these arguments.
    Split(Vec<String>),
    /// The link gets the finding's flag too.
    GiveToLink,
    /// The link names the targets of every compile step.
    LinkAllTargets,
    /// ocloc's options go to the GPU's target alone.
    AddressToGpu,
    /// `spir64_gen` with this `-device` takes the place of the JIT target.
    BuildAot(String),
    RemoveDevice,
    /// This word leaves the backend's options, and is given to the driver.
    GiveToDriver(String),
    /// Static libraries are named by `-lx`, in place of `-l:libx.a`.
    NameLibraries,
}

impl Repair {
    pub fn replace(old: impl Into<String>, new: impl Into<String>) -> Self {
        Self::Replace {
            old: old.into(),
            new: new.into(),
        }
    }
}

/// The data that only some rules have.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Detail {
    #[default]
    None,
    Idle(Idle),
    /// No catalogue, however new, has the device.
    UnheardOfDevice,
    /// The flags ask for two binaries that no run time could choose between.
    ContraryFlags,
    Source(Box<SourceFault>),
    /// The devices whose options it concerns.
    Receivers(Vec<String>),
    /// The kernels that fail to launch on its device.
    Failing(Vec<Kernel>),
}

/// Why a flag has no effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Idle {
    TargetsReplaced,
    Replaced,
    /// It is addressed to no target of its step.
    NoSuchTarget,
    OnlyAtLink,
    NothingCompiled,
    NotLinked,
    DeviceOverridden,
    /// `-device_options` for a device that is not built.
    DeviceNotBuilt,
}

impl Idle {
    pub fn fix(self) -> &'static str {
        match self {
            Self::TargetsReplaced => "list all targets in one flag",
            Self::NoSuchTarget => "address it to one of the step's targets, or remove it",
            Self::OnlyAtLink => {
                "give it to the link too; to keep today's program instead, remove it"
            }
            Self::NothingCompiled => "give each compile the `-fsycl-targets=` of the link",
            Self::NotLinked => "add it to the link's `-fsycl-targets=`, or remove it",
            Self::DeviceOverridden => "list all devices in one `-device`, with commas",
            Self::Replaced | Self::DeviceNotBuilt => "remove it",
        }
    }
}

impl Finding {
    pub fn error(rule: Rule, message: impl Into<String>) -> Self {
        Self {
            rule,
            severity: Severity::Error,
            option: None,
            device: None,
            hop: None,
            message: message.into(),
            fix: None,
            quote: None,
            causes: Vec::new(),
            repair: None,
            way: Vec::new(),
            flag: None,
            place: None,
            source: None,
            subject: None,
            kernels: Vec::new(),
            accepted: false,
            detail: Detail::None,
        }
    }

    pub fn warning(rule: Rule, message: impl Into<String>) -> Self {
        Self::error(rule, message).warning_if(true)
    }

    pub fn warning_if(mut self, is_mild: bool) -> Self {
        if is_mild {
            self.severity = Severity::Warning;
        }
        self
    }

    pub fn with_fix(mut self, fix: impl Into<String>) -> Self {
        self.fix = Some(fix.into());
        self
    }

    pub fn repaired_by(mut self, repair: impl Into<Option<Repair>>) -> Self {
        self.repair = repair.into();
        self
    }

    /// The fix is to write `new` for `old`.
    pub fn replacing(self, old: &str, new: &str) -> Self {
        self.with_fix(format!("write `{new}`"))
            .repaired_by(Repair::replace(old, new))
    }

    pub fn about(mut self, option: impl Into<String>) -> Self {
        self.option = Some(option.into());
        self
    }

    pub fn on(mut self, device: impl Into<Option<Device>>) -> Self {
        self.device = device.into();
        self
    }

    pub fn of(mut self, subject: impl ToString) -> Self {
        self.subject = Some(subject.to_string());
        self
    }

    pub fn at(self, flag: Option<FlagPlace>) -> Self {
        Self { flag, ..self }
    }

    pub fn placed(mut self, place: &Place) -> Self {
        self.place = Some(place.clone());
        self
    }

    pub fn at_hop(mut self, hop: Hop, way: Vec<Waypoint>) -> Self {
        (self.hop, self.way) = (Some(hop), way);
        self
    }

    pub fn with(self, detail: Detail) -> Self {
        Self { detail, ..self }
    }

    pub fn only_for(mut self, kernels: &[&Kernel]) -> Self {
        self.kernels = kernels.iter().copied().cloned().collect();
        self.kernels.sort_unstable();
        self
    }

    /// Sorts errors first; then what a log shows; then the likelier root cause.
    pub fn rank(&self) -> (bool, bool, Rule) {
        (!self.is_error(), self.quote.is_none(), self.rule)
    }

    /// Equal for findings that say the same, in whatever words and places.
    pub fn identity(&self) -> impl Hash + Eq + use<> {
        (
            self.rule,
            self.severity,
            self.option.clone(),
            self.device.clone(),
            self.subject.clone(),
            self.detail.clone(),
        )
    }

    /// Keeps the first of those that say the same of one flag.
    pub fn dedup(all: &mut Vec<Self>) {
        if all.len() > 1 {
            let mut seen = foldhash::HashSet::default();
            all.retain(|it| seen.insert((it.identity(), it.flag)));
        }
    }

    /// Whether it only says that a JIT image, or another name of PVC, lacks the register mode that a compiler gives PVC unasked.
    pub fn is_of_register_default(&self) -> bool {
        let is_minor = self.rule == Rule::Spelling
            || self.device.as_ref().is_some_and(|it| it.triple().is_jit());
        self.rule.is_of_forwarding() && is_minor && self.option.as_deref() == Some(AUTO_REGISTERS)
    }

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
