//! The driver's errors, in the real driver's words.

use fwdcheck_core::Triple;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DriverError {
    #[error("unknown argument: '{0}'")]
    UnknownArgument(String),
    #[error("unknown argument '{typed}'; did you mean '{known}'?")]
    Misspelt { typed: String, known: String },
    #[error("configuration file '{0}' cannot be found")]
    NoConfiguration(String),
    #[error("unsupported argument '{value}' to option '{option}'")]
    UnsupportedValue { option: &'static str, value: String },
    #[error("unsupported option '{option}' for target '{triple}'")]
    UnsupportedForTarget { option: String, triple: String },
    #[error(
        "'-fsycl-device-code-split=off' is not supported when '-foffload-lto=thin' is set with '-fsycl'"
    )]
    ThinLtoWithoutSplit,
    #[error("invalid argument '{0}' not allowed with '{1}'")]
    Incompatible(&'static str, &'static str),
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
    #[error("FPGA targets are not simulated")]
    FpgaNotModelled,
    /// Nor is this one.
    #[error("{0}")]
    Unmodelled(String),
}
