//! The driver's errors and warnings, in the real driver's words.

use fwdcheck_backend::implied::{RegisterMode, Switch};
use fwdcheck_trace::{Quirk, Triple};

use crate::Driver;
use crate::routing::{Channel, Forwarded};
use crate::targets::Target;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DriverError {
    #[error("unknown argument: '{0}'")]
    UnknownArgument(String),
    #[error("argument to '{0}' is missing (expected 1 value)")]
    MissingValue(String),
    #[error("no such file or directory: '{0}'")]
    NoSuchFile(String),
    #[error("no input files")]
    NoInput,
    #[error("cannot specify -o when generating multiple output files")]
    OutputOfSeveral,
    #[error("invalid argument '{value}' to {option}")]
    InvalidValue { option: &'static str, value: String },
    #[error("unsupported argument '{0}' to option '-ftarget-register-alloc-mode='")]
    RegisterMode(String),
    #[error(
        "option '{0}' is not supported and has been removed from the compiler. Please see the compiler documentation for more details"
    )]
    Removed(String),
    #[error("'{0}' must be used in conjunction with '-fsycl' to enable offloading")]
    NeedsSycl(&'static str),
    #[error("SYCL target is invalid: '{0}'")]
    InvalidTarget(String),
    #[error("'--offload-arch' is supported when '-fsycl' is set with '--offload-new-driver'")]
    OffloadArchInOldModel,
    #[error("must pass in an explicit cpu or gpu architecture to '--offload-arch'")]
    NoExplicitArch,
    #[error("unsupported {} gpu architecture: {arch}", triple.short_name())]
    ArchOfOtherTriple { triple: Triple, arch: String },
    #[error(
        "missing AMDGPU architecture for SYCL offloading; specify it with '-Xsycl-target-backend=amdgcn-amd-amdhsa --offload-arch=<arch-name>'"
    )]
    NoAmdArch,
    #[error("cannot deduce implicit triple value for '{0}', specify triple using '{0}=<triple>'")]
    AmbiguousTarget(&'static str),
    #[error("unsupported option '-device' for target 'intel_gpu_{0}'")]
    DeviceForAlias(String),
    /// icpx reports this without the usual `error: `.
    #[error(
        "error #10106: Fatal error in <install>/bin/compiler/clang++, terminated by segmentation violation"
    )]
    Crash,
    /// Not the real driver's: it would go on.
    #[error("FPGA targets are not modelled")]
    FpgaNotModelled,
}

impl Driver<'_> {
    pub(crate) fn warn(&self, message: String) {
        let mut warnings = self.warnings.borrow_mut();
        if warnings.last() != Some(&message) {
            warnings.push(message);
        }
    }

    pub(crate) fn warn_of_unused_flags(&self) {
        for flag in self
            .options
            .forwarded
            .iter()
            .filter(|flag| !flag.is_claimed() && !self.is_taken_silently(flag))
        {
            self.warn(format!("argument unused during compilation: '{flag}'"));
        }
    }

    /// The driver reads a frontend flag for each triple, even if it compiles nothing.
    fn is_taken_silently(&self, flag: &Forwarded<'_>) -> bool {
        flag.channel == Channel::Frontend && self.options.files.sources().next().is_none()
    }

    pub(crate) fn warn_of_ignored_emulation(&self, targets: &[Target<'_>]) {
        // A release that sorts targets by name looks for a GPU in `-fsycl-targets` alone.
        let sees_targets =
            !self.quirks.has(Quirk::TargetsSortedByName) || !self.options.target_lists.is_empty();
        let has_gpu = sees_targets && targets.iter().any(|target| target.triple == Triple::Gpu);
        if self.options.implied.has(Switch::Fp64Emulation) && !targets.is_empty() && !has_gpu {
            self.warn(
                "'-fsycl-fp64-conv-emu' option is supported only for AOT compilation of Intel GPUs. \
                 It will be ignored for other targets"
                    .to_owned(),
            );
        }
    }

    /// After `WarnForDeprecatedBackendOpts`, which knows PVC by these two substrings alone.
    pub(crate) fn warn_of_raw_register_flag(&self, value: &str, arch: Option<&str>) {
        if !value.contains("-ze-")
            || !(value.contains("-device pvc") || arch.is_some_and(|arch| arch.contains("pvc")))
        {
            return;
        }
        for mode in RegisterMode::ALL {
            if let Some(flag) = mode.backend_flag().filter(|flag| value.contains(flag)) {
                self.warn(format!(
                    "using '{flag}' to set GRF mode on PVC hardware is deprecated; \
                     use '-ftarget-register-alloc-mode=pvc:{}'",
                    mode.name()
                ));
            }
        }
    }
}
