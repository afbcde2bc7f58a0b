//! What a flag can mean.

use crate::named_enum;

/// The driver, the rules and the generator each match it whole, so none can miss a new one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Set(Setting, bool),
    Model(OffloadModel),
    /// A list of targets, which replaces any earlier one.
    Targets,
    AddArches,
    RemoveArches,
    /// Lets a compiler build for NVIDIA and AMD where neither's toolkit is installed.
    WithoutVendorLibraries,
    Fpga,
    HostTarget,
    /// Another compiler builds the host code.
    HostCompiler,

    Stop(Stop),
    Output,
    /// The language of the inputs after it.
    Language,
    Library,
    LibraryFolder,

    /// Its value holds options for a later tool.
    Forward(Carrier),
    /// Its value is a flag that counts for the device compiles alone.
    ForDevices,
    /// Its value is a flag that counts for one arch alone.
    ForOneArch,
    /// Its value is a flag that counts for the host compile alone.
    ForHost,
    /// Its value is for the linker, and so in the new model for the linker wrapper.
    ForLinker,
    ForDeviceLinker,
    /// Its value is for the `clang` that links the device code.
    ForDeviceCompiler,
    /// Its value is for the tool that reads the SPIR-V in an object of the old model.
    ForSpirvReader,
    /// `-mllvm`.
    ForLlvm,

    Switch(Switch, bool),
    RegisterMode,
    DebugLevel(DebugLevel),
    /// Says what kind of debug information to make, and so asks for some.
    DebugKind,
    /// Intel's `-debug`. It stands for `-g`, unless a later debug flag or its own `none` says otherwise.
    IntelDebug,
    Optimisation,
    /// Its level `max-fidelity` stands for a last `-O0`.
    SampleProfile,
    Sanitize(bool),
    CodeSplit,
    /// Link-time optimisation of the device code.
    DeviceLto(bool),
    /// Steers code generation without implying a backend option. A driver may repeat it to the wrapper.
    CodeGeneration,
    Macro,
    /// A configuration file that only the compiler can find, as it is named without a folder.
    Configuration,

    /// An offloading flag that has no part in forwarding.
    NoEffect,
    /// Nothing to do with offloading. So is a flag that has no row, unless it is [`Self::Unknown`].
    Unrelated,
    /// What is left of a backend's value that lost its quotes.
    BackendOption,
    /// It bears on forwarding in a way that fwdcheck does not follow.
    Unmodelled,
    /// It is named like an offloading flag, and has no row of its own.
    Unknown,
}

impl Meaning {
    /// Whether it has a say in the offload model or the targets.
    pub fn selects_targets(self) -> bool {
        matches!(
            self,
            Self::Set(Setting::Sycl, _)
                | Self::Model(_)
                | Self::Targets
                | Self::AddArches
                | Self::RemoveArches
                | Self::WithoutVendorLibraries
        )
    }
}

/// Something that flags turn on or off. The last one counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    Sycl,
    /// The output is a file of device code alone. It implies [`Self::Sycl`].
    Syclbin,
    OpenMp,
    /// The link ends in an object with the finished device code.
    DeviceLink,
    RelocatableDeviceCode,
    Compression,
    DefaultSpecConstants,
    EsimdSplit,
    EsimdStatelessMemory,
    UnusedFunctionRemoval,
    ImageDependencies,
    NonSemanticMetadata,
    DeviceLibraries,
    StaticCxxLibrary,
    /// For the flags that follow.
    UnusedFlagWarnings,
}

named_enum! {
    /// A flag that implies a backend option by its presence, under its usual spelling.
    Switch {
        Fp64Emulation "-fsycl-fp64-conv-emu"
        Debug "-g"
        NoOptimisation "-O0"
        CompileFast "-ftarget-compile-fast"
        ExportSymbols "-ftarget-export-symbols"
        PreciseDivision "-foffload-fp32-prec-div"
        PreciseSquareRoot "-foffload-fp32-prec-sqrt"
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DebugLevel {
    Off,
    LineTables,
    More,
}

/// Where a step stops short of linking. The earliest one counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stop {
    BeforeCode,
    Assembly,
    Object,
}

/// The flags that carry options, in the order in which their options reach a backend.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Carrier {
    /// For the backend of every target.
    Xs,
    Backend,
    Linker,
    /// Community clang's three: `-Xarch_…`, `-Xoffload-linker` and `-Xoffload-compiler`.
    ArchLinker,
    DeviceLinker,
    DeviceCompiler,
    Translator,
    /// These two never reach a backend.
    Frontend,
    PostLink,
}

named_enum! {
    #[derive(Default)]
    OffloadModel {
        /// The driver calls the backends.
        #[default]
        Old "old"
        /// `clang-linker-wrapper` calls them.
        New "new"
    }
}

impl OffloadModel {
    pub const fn flag(self) -> &'static str {
        match self {
            Self::Old => "--no-offload-new-driver",
            Self::New => "--offload-new-driver",
        }
    }
}
