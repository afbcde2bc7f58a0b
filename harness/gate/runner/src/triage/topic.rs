//! What a change is, free of any case's values. Grouping and accepting go by this, and never by its words.

use std::fmt;

use fwdcheck_rules::{ChangeKind, Rule};

use super::GroupKind;
use crate::line::LineKind;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Topic {
    /// With the shape of the reason.
    NotJudged(String),
    Crashes,
    /// With the shape of the error or of the option, if it has one.
    Delivery(ChangeKind, String),
    LacksDefaultConstants,
    LacksImage,
    /// By its first name in [`PROPERTIES`].
    Property(&'static str),
    /// With the faults that it is put down to.
    Fails(Failing, Vec<String>),
    /// A rule, or else a check.
    Fixed(Option<Rule>, Vec<String>),
    PassesAfterAll,
    Argument(LineKind, Argument),
    ArgumentOrder(LineKind),
    /// The keys that differ.
    ImageFields(Vec<String>),
    // A target brings its image and a whole chain of jobs, which make one change together.
    MoreJobs,
    FewerJobs,
    TargetMacros,
    OtherOrder,
    Warns(When, String),
    Stops(When, String),
    OnlyPrints(When, LineKind),
    OtherFailure,
    RewordedFailure,
    /// So many changes of unknown effect.
    Several(usize),
    NoSnapshot,
    OtherCommands,
    InvalidCase,
    Broken(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Failing {
    /// One that by itself says what a device lacks.
    Delivery(Rule),
    Rule(Rule),
    /// With the shape of its last words.
    Program(String),
    ProgramsCheck,
    Check,
}

/// What becomes of the arguments of one name.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Argument {
    Renamed(String, String),
    Gone(String),
    New(String),
    OtherValue(String),
    Repeated(When, String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum When {
    Now,
    NoLonger,
}

/// The starts of words in an image's line, and what their change does.
#[rustfmt::skip]
const PROPERTIES: [(&[&str], &str); 9] = [
    (&["arch="], "an image no longer tells which GPU it is for, so a GPU can be handed another's"),
    (&["sycl-grf-size=", "sycl-register-alloc-mode="], "a kernel gets another register size"),
    (&["optLevel="], "a JIT image is compiled at another optimisation level"),
    (&["needs="], "an image misstates the needs of its kernels, so they run where they cannot, or the reverse"),
    (&["isEsimdImage="], "ESIMD kernels are taken for plain ones, or the reverse"),
    (&["entry="], "an image lists other kernels, so one can fail with \"No kernel named\""),
    (&["compressed"], "an image is no longer compressed, or now is"),
    (&["syclKernelParamOpt="], "a kernel is passed the wrong arguments"),
    (&["syclSpecializationConstants", "specConstsReplacedWithDefault="], "specialization constants get other values"),
];

fn property(word: &str) -> Option<(&'static [&'static str], &'static str)> {
    PROPERTIES
        .into_iter()
        .find(|(starts, _)| starts.iter().any(|it| word.starts_with(it)))
}

impl Topic {
    /// An edit of the command lines is unclassified until it is shown to be spelling.
    pub fn kind(&self) -> GroupKind {
        match self {
            Self::NotJudged(_) => GroupKind::NotJudged,
            Self::Crashes | Self::Delivery(..) | Self::Property(_) => GroupKind::Delivery,
            Self::LacksDefaultConstants | Self::LacksImage => GroupKind::Delivery,
            Self::Fails(Failing::Delivery(_) | Failing::Program(_), _) => GroupKind::Delivery,
            Self::Fails(Failing::Rule(_), _) => GroupKind::Finding,
            Self::Fails(Failing::ProgramsCheck | Failing::Check, _) => GroupKind::Check,
            Self::Fixed(..) | Self::PassesAfterAll => GroupKind::Fixed,
            Self::NoSnapshot | Self::OtherCommands => GroupKind::Unrecorded,
            Self::InvalidCase | Self::Broken(_) => GroupKind::Broken,
            _ => GroupKind::Unclassified,
        }
    }

    pub fn of_property(word: &str) -> Option<Self> {
        property(word).map(|(starts, _)| Self::Property(starts[0]))
    }
}

impl fmt::Display for When {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Now => "now",
            Self::NoLonger => "no longer",
        })
    }
}

impl fmt::Display for Topic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let because = |what: String, causes: &[String]| match causes {
            [] => what,
            _ => format!("{what}, cause: {}", causes.join(", ")),
        };
        let words: &str = match self {
            Self::NotJudged(shape) | Self::Broken(shape) => shape,
            Self::Crashes => "the compiler now crashes",
            Self::Delivery(kind, shape) => &delivery(*kind, shape),
            Self::LacksDefaultConstants => {
                "the program lacks an image with default specialization constants"
            }
            Self::LacksImage => "the program lacks an image",
            Self::Property(name) => property(name).map_or(name, |(_, harm)| harm),
            Self::Fails(failing, causes) => &because(failing.in_words(), causes),
            Self::Fixed(Some(rule), causes) => &because(format!("no longer `{rule}`"), causes),
            Self::Fixed(None, causes) => &because("a check no longer fails".to_owned(), causes),
            Self::PassesAfterAll => "passes in spite of its `XFAIL:`",
            Self::Argument(line, change) => &format!("{line}: {}", change.in_words()),
            Self::ArgumentOrder(line) => &format!("{line}: its arguments come in another order"),
            Self::ImageFields(keys) if keys.is_empty() => {
                "packager: the images are spelt otherwise"
            }
            Self::ImageFields(keys) => &format!(
                "packager: an image has another `{}=`",
                keys.join("=` and `")
            ),
            Self::MoreJobs => "there are more images or jobs",
            Self::FewerJobs => "there are fewer images or jobs",
            Self::TargetMacros => "cc1: other `__SYCL_TARGET_…` macros are defined",
            Self::OtherOrder => "jobs or arguments come in another order",
            Self::Warns(when, shape) => &format!("the driver {when} warns: {shape}"),
            Self::Stops(when, shape) => &format!("the real build {when} stops: {shape}"),
            Self::OnlyPrints(when, line) => {
                &format!("the driver {when} prints a job that it does not run so: {line}")
            }
            Self::OtherFailure => {
                "the build fails with another error, or now fails, or no longer does"
            }
            Self::RewordedFailure => "the build fails in other words",
            Self::Several(count) => {
                &format!("{count} changes to the tools' arguments or to the images")
            }
            Self::NoSnapshot => "there is no snapshot yet",
            Self::OtherCommands => "the case's commands changed",
            Self::InvalidCase => "the file is no valid case",
        };
        f.write_str(words)
    }
}

impl Failing {
    fn in_words(&self) -> String {
        match self {
            Self::Delivery(rule) => rule.harm().to_owned(),
            Self::Rule(rule) => format!("{} (`{rule}`)", rule.harm()),
            Self::Program(shape) => format!("a program fails: {shape}"),
            Self::ProgramsCheck => {
                "a program gives a wrong result, or its image lacks a property".to_owned()
            }
            Self::Check => "a check fails".to_owned(),
        }
    }
}

impl Argument {
    fn in_words(&self) -> String {
        match self {
            Self::Renamed(from, to) => format!("`{from}` became `{to}`"),
            Self::Gone(name) => format!("`{name}` is gone"),
            Self::New(name) => format!("`{name}` is new"),
            Self::OtherValue(name) if name == super::shape::FILE => {
                "it gets another file".to_owned()
            }
            Self::OtherValue(name) => format!("`{name}` has another value"),
            Self::Repeated(when, name) => format!("`{name}` is {when} repeated"),
        }
    }
}

fn delivery(kind: ChangeKind, shape: &str) -> String {
    let option = match shape {
        "…" => "a bare word",
        _ => &format!("`{shape}`"),
    };
    let words: &str = match kind {
        ChangeKind::NewFails => &format!("the build now fails: {shape}"),
        ChangeKind::OptionLost => &format!("a device loses {option}"),
        ChangeKind::OptionGained => &format!("a device gains {option}"),
        ChangeKind::OldFails => "a build that failed now succeeds",
        ChangeKind::DeviceLost => "a device is no longer built",
        ChangeKind::DeviceGained => "another device is built too",
        ChangeKind::GpuFails => "a GPU no longer runs a kernel",
        ChangeKind::GpuCompiles => "a GPU no longer gets its AOT code",
        ChangeKind::GpuMended => "a GPU now gets its AOT code",
        ChangeKind::Resources => "a kernel has other registers or another SIMD width",
        ChangeKind::Reordered => "another option comes last, and wins",
        ChangeKind::Library => "a device is linked with other libraries",
        ChangeKind::PostLinkTarget => "sycl-post-link filters for other targets",
    };
    words.to_owned()
}
