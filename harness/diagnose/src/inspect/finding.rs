//! What a binary alone shows to be wrong.

use std::fmt;

use fwdcheck_binary::Kernel;
use fwdcheck_rules::Severity;
use serde::Serialize;

use crate::inspect::coverage::{Coverage, Receiver, Stage};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    /// A device of `--expect-device` lacks ready code.
    DeviceMissing,
    /// An AOT target holds no code.
    NoCode,
    /// Code that was prepared for one GPU is built for another.
    WrongDevice,
    /// A kernel has ready code for some GPUs only.
    KernelMissing,
    BuiltTwice,
    /// An option of ocloc itself stands among a JIT image's options.
    OclocOptionInJit,
    Garbled,
    Duplicated,
    /// An AOT image stores options for the runtime.
    Leaked,
    /// A file holds no SYCL code at all.
    NoDeviceCode,
    /// The file does not tell.
    NotJudged,
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub rule: Rule,
    pub severity: Severity,
    /// What is wrong, and what follows from it.
    pub message: String,
    /// The flag that mends it.
    pub fix: String,
    /// The device or option concerned, by which a baseline knows the finding.
    pub subject: String,
    /// Sorted; empty unless it concerns only some of the file's kernels.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub kernels: Vec<Kernel>,
    /// The devices whose options it concerns.
    #[serde(skip)]
    pub(crate) receivers: Vec<Receiver>,
    /// The kernels that it leaves without any code for its device, so that a launch fails.
    #[serde(skip)]
    pub(crate) failing: Vec<Kernel>,
    /// A baseline lists it, so it fails nothing.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub accepted: bool,
}

impl Finding {
    pub(crate) fn error(
        rule: Rule,
        subject: impl fmt::Display,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        Self {
            rule,
            severity: Severity::Error,
            message: message.into(),
            fix: fix.into(),
            subject: subject.to_string(),
            kernels: Vec::new(),
            receivers: Vec::new(),
            failing: Vec::new(),
            accepted: false,
        }
    }

    pub(crate) fn warning_if(mut self, is_mild: bool) -> Self {
        if is_mild {
            self.severity = Severity::Warning;
        }
        self
    }

    pub(crate) fn only_for(mut self, kernels: &[&Kernel]) -> Self {
        self.kernels = kernels.iter().copied().cloned().collect();
        self.kernels.sort_unstable();
        self
    }

    /// Notes what becomes of `kernels`, which have no ready code for its device.
    pub(crate) fn lacking(mut self, kernels: &[&Kernel], coverage: &Coverage<'_>) -> Self {
        let buildable = coverage.kernels_where(|row| row.stage != Stage::Ready);
        let failing = kernels.iter().filter(|it| !buildable.contains(*it));
        self.failing = failing.copied().cloned().collect();
        self
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// "`Saxpy`", or "3 kernels, such as `Saxpy`".
pub(crate) fn kernels_in_words(kernels: &[&Kernel]) -> String {
    let shortest = kernels.iter().min_by_key(|it| (it.mangled().len(), **it));
    let name = quoted(&shortest.map(ToString::to_string).unwrap_or_default());
    match kernels.len() {
        1 => format!("the kernel {name}"),
        count => format!("{count} kernels (such as {name})"),
    }
}

/// Between backticks, and cut to a length that suits a sentence.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("`{}…`", &text[..end]),
        None => format!("`{text}`"),
    }
}
