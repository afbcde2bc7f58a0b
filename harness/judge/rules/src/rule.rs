//! The kinds of finding.

use fwdcheck_core::named_enum;

named_enum! {
    /// The likelier root cause first.
    Rule {
        /// A tool is missing, broken, or of the wrong age.
        Installation "installation"
        FusedFlag "fused-flag"
        LostQuotes "lost-quotes"
        UnknownTarget "unknown-target"
        DeviceWithoutAot "device-without-aot"
        NoDevice "no-device"
        UnknownDevice "unknown-device"
        OclocRefuses "ocloc-refuses"
        DriverRefuses "driver-refuses"
        HostLink "host-link"
        CodeLeftOut "code-left-out"
        /// The code is too much for a tool or a device, whatever the flags.
        DeviceCode "device-code"
        /// An option arrives at a backend that does not know it.
        IgnoredOption "ignored-option"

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
        /// A GPU that has code of its own is handed another image.
        WrongImage "wrong-image"
        /// A flag of the user's has no effect.
        Ineffective "ineffective"
        /// The compiler gives ocloc an argument that fwdcheck does not know.
        UnknownArgument "unknown-argument"

        /// A kernel fails on a GPU of `--on`.
        GpuFails "gpu-fails"
        /// A device of `--expect-device`, or of a baseline, has no AOT code.
        DeviceMissing "device-missing"
        /// An AOT target holds no code.
        NoCode "no-code"
        /// No constructor hands an image to the run time.
        NotRegistered "not-registered"
        /// A kernel has AOT code for some GPUs only.
        KernelMissing "kernel-missing"
        BuiltTwice "built-twice"
        /// An option of ocloc itself stands among a JIT image's options.
        OclocOptionInJit "ocloc-option-in-jit"
        Garbled "garbled"
        /// A file holds no SYCL code at all.
        NoDeviceCode "no-device-code"
        /// A source is not compiled for a device that others are.
        NoReadyCode "no-ready-code"
        ProgramDiffers "program-differs"
        /// A tool fails, and nothing says why.
        ToolFails "tool-fails"
        /// The program fails at run time, and its build does not say why.
        ProgramFails "program-fails"
        NotJudged "not-judged"
    }
}

impl Rule {
    /// Whether it is about how a compiler forwards flags, and so can stand in a case.
    pub fn is_of_forwarding(self) -> bool {
        (Self::Lost..=Self::UnknownArgument).contains(&self)
    }

    /// What a user of a compiler that breaks it suffers.
    pub fn harm(self) -> &'static str {
        match self {
            Self::Lost => "an option does not reach its device",
            Self::Leaked => "an option reaches a device that it is not meant for",
            Self::Split => "an option falls apart",
            Self::Duplicated => "an option or a kernel arrives twice",
            Self::WrongDevice => "a device is not built, or gets another's code",
            Self::DeviceDisagreement => "a device gets another's defaults or libraries",
            Self::Spelling => "one spelling of a device fares worse than another",
            Self::Rejected => "sound flags do not build",
            Self::Crash => "the compiler crashes",
            Self::WrongImage => "a GPU is handed another's image",
            Self::GpuFails => "a GPU does not start from its own code",
            Self::NoCode => "an image holds no code, so its kernels cannot run",
            Self::NotRegistered => "every kernel fails with \"No kernel named\"",
            Self::Ineffective => "a flag has no effect",
            _ => "a rule is broken",
        }
    }

    /// Whether it holds of a compile step whatever the link's flags are.
    pub fn needs_no_link(self) -> bool {
        self <= Self::DriverRefuses && self != Self::NoDevice
    }
}
