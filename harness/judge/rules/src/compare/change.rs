//! How one program differs from another.

use std::collections::BTreeSet;

use foldhash::HashMap;
use fwdcheck_core::named_enum;
use fwdcheck_core::program::Kernel;
use serde::{Deserialize, Serialize};

use crate::Device;
use crate::finding::AUTO_REGISTERS;
use crate::intent::implied::jit_register_option;

named_enum! {
    /// What becomes of a build, the worst first.
    Verdict {
        /// Only the old one builds.
        Fails "fails"
        /// Both build, with other devices or options.
        Changed "changed"
        BothFail "both-fail"
        /// Only the new one builds.
        OldFails "old-fails"
        /// The input does not tell all that the build depends on.
        Unresolved "unresolved"
        Same "same"
    }
}

named_enum! {
    /// Worst first.
    ChangeKind {
        NewFails "new-fails"
        OldFails "old-fails"
        DeviceLost "device-lost"
        /// A kernel ran on a GPU, and now fails there.
        GpuFails "gpu-fails"
        /// A GPU had its own code, and now compiles or runs another's.
        GpuCompiles "gpu-compiles"
        DeviceGained "device-gained"
        OptionLost "option-lost"
        OptionGained "option-gained"
        /// Of two options that override each other, the other one now comes last.
        Reordered "reordered"
        /// A kernel has another number of registers, or another SIMD width.
        Resources "resources"
        /// A GPU that was not handed its own code now is.
        GpuMended "gpu-mended"
        /// This and the next change no verdict: each toolchain may choose its own way to them.
        Library "library"
        PostLinkTarget "post-link-target"
    }
}

/// The lists in which a device gets options.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum OptionList {
    #[default]
    Build,
    Internal,
    Link,
    Translator,
    PostLink,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Change {
    pub kind: ChangeKind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub device: Option<Device>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub option: Option<String>,
    #[serde(skip)]
    pub list: OptionList,
    /// The words of the tool that fails.
    #[serde(skip)]
    pub failure: Option<String>,
    /// The GPUs that it befalls alike, where it names no device.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gpus: Vec<Device>,
    /// A plain sentence, without a full stop: "DG1 is no longer built".
    pub message: String,
    /// Those that it befalls, sorted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kernels: Vec<Kernel>,
    /// Other kernels are spared.
    #[serde(skip)]
    pub is_partial: bool,
}

impl Change {
    pub(super) fn new(kind: ChangeKind, device: Option<&Device>, message: String) -> Self {
        Self {
            kind,
            device: device.cloned(),
            option: None,
            list: OptionList::Build,
            failure: None,
            gpus: Vec::new(),
            message,
            kernels: Vec::new(),
            is_partial: false,
        }
    }

    /// `what` is the sentence after the device's name.
    pub(super) fn of_device(kind: ChangeKind, device: &Device, what: &str) -> Self {
        Self::new(kind, Some(device), format!("{} {what}", device.in_words()))
    }

    /// Whether its option is the register mode that a compiler gives PVC by default.
    pub fn is_of_register_default(&self) -> bool {
        self.option
            .as_deref()
            .is_some_and(|it| jit_register_option(it).unwrap_or(it) == AUTO_REGISTERS)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Comparison {
    pub verdict: Verdict,
    /// Worst first; empty if the verdict is `same`.
    pub changes: Vec<Change>,
}

impl From<Vec<Change>> for Comparison {
    fn from(mut changes: Vec<Change>) -> Self {
        changes.sort_by_key(|it| it.kind);
        let kinds = BTreeSet::from_iter(changes.iter().map(|it| it.kind));
        let verdict =
            match [ChangeKind::OldFails, ChangeKind::NewFails].map(|it| kinds.contains(&it)) {
                [true, true] => Verdict::BothFail,
                [true, false] => Verdict::OldFails,
                [false, true] => Verdict::Fails,
                [false, false] if kinds.is_empty() => Verdict::Same,
                [false, false] => Verdict::Changed,
            };
        Self { verdict, changes }
    }
}

/// Each change once, with all the kernels that it befalls.
pub(super) fn merged<'a>(
    changed: impl Iterator<Item = (Change, &'a [&'a Kernel])>,
    kernel_count: usize,
) -> Vec<Change> {
    let (mut changes, mut places) = (Vec::new(), HashMap::default());
    for (change, kernels) in changed {
        let place = *places.entry(change.clone()).or_insert(changes.len());
        changes.extend((place == changes.len()).then_some(change));
        changes[place]
            .kernels
            .extend(kernels.iter().copied().cloned());
    }
    for change in &mut changes {
        change.kernels.sort_unstable();
        change.kernels.dedup();
        change.is_partial = change.kernels.len() < kernel_count;
    }
    changes
}
