//! One target of a command line.

use std::borrow::Cow;

use fwdcheck_core::devices::targets::{Arch, IntelGpu, NEWEST_NVIDIA_GPUS, Wave};
use fwdcheck_core::words::copy;
use fwdcheck_core::{Arg, Quirk, Quirks, Triple};

/// What a job or an image is for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Target<'a> {
    /// The name that the user gave it.
    pub typed: &'a str,
    pub triple: Triple,
    /// The triple as the jobs spell it.
    pub triple_name: &'a str,
    pub arch: Option<BoundArch<'a>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum BoundArch<'a> {
    Known(Arch),
    /// Text that the driver passes on without knowing it, such as a `-device` value.
    Typed(Cow<'a, str>),
}

impl<'a> Target<'a> {
    pub fn of_triple(triple: Triple) -> Self {
        Self {
            typed: triple.short_name(),
            triple,
            triple_name: triple.full_name(),
            arch: None,
        }
    }

    pub fn of_arch(typed: &'a str, arch: Arch) -> Self {
        Self {
            typed,
            arch: Some(BoundArch::Known(arch)),
            ..Self::of_triple(arch.triple())
        }
    }

    /// Reads a name in `-fsycl-targets=` or after `-Xsycl-target-backend=`.
    pub fn named(name: &'a str, quirks: Quirks) -> Option<Self> {
        if let Some(arch) = Arch::of_target(name) {
            return knows(quirks, arch).then(|| Target::of_arch(name, arch));
        }
        let triple = if name == "x86_64" {
            Triple::Cpu
        } else {
            Triple::parse(name)?
        };
        let keeps_text = quirks.has(Quirk::TripleTakenAsWritten) && name.contains('-');
        let triple_name = if keeps_text { name } else { triple.full_name() };
        Some(Target {
            typed: name,
            triple,
            triple_name,
            arch: None,
        })
    }

    /// [`Self::triple_name`], which is a constant unless it is taken as written.
    pub fn triple_arg(&self) -> Arg {
        let usual = self.triple.full_name();
        if std::ptr::eq(usual, self.triple_name) {
            usual.into()
        } else {
            copy(self.triple_name)
        }
    }

    pub fn with_arch(&self, arch: Option<BoundArch<'a>>) -> Self {
        Self { arch, ..*self }
    }

    pub fn arch_name(&self) -> Option<&str> {
        self.arch.as_ref().map(|arch| match arch {
            BoundArch::Known(arch) => arch.name(),
            BoundArch::Typed(text) => text,
        })
    }

    pub fn intel_gpu(&self) -> Option<&'static IntelGpu> {
        match self.arch {
            Some(BoundArch::Known(Arch::IntelGpu(gpu))) => Some(gpu),
            _ => None,
        }
    }

    /// Whether it is `spir64_gen` itself, whose devices the user's `-device` names.
    pub fn is_plain_gpu(&self) -> bool {
        self.triple == Triple::Gpu && self.arch.is_none()
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.triple_name == other.triple_name && self.arch_name() == other.arch_name()
    }
}

pub(crate) fn knows(quirks: Quirks, arch: Arch) -> bool {
    let Arch::IntelGpu(gpu) = arch else {
        return quirks.has(Quirk::NewestVendorTargets)
            || !NEWEST_NVIDIA_GPUS.contains(&arch.name());
    };
    match gpu.wave {
        Wave::UpToLnl | Wave::Ptl => true,
        Wave::Wcl => !quirks.has(Quirk::TargetsUpToPtl),
        Wave::Newest => quirks.has(Quirk::NewestTargets),
    }
}

/// Keeps the first of the targets that are the same.
pub(crate) fn distinct(targets: Vec<Target<'_>>) -> Vec<Target<'_>> {
    first_of_each(targets, Target::is_same)
}

pub(crate) fn first_of_each<T>(mut all: Vec<T>, is_same: impl Fn(&T, &T) -> bool) -> Vec<T> {
    let mut kept = 0;
    for at in 0..all.len() {
        if !all[..kept].iter().any(|earlier| is_same(earlier, &all[at])) {
            all.swap(kept, at);
            kept += 1;
        }
    }
    all.truncate(kept);
    all
}
