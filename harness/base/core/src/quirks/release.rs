//! The built-in releases, each a list of quirks.

use crate::named_enum;
use crate::quirks::Quirk::*;
use crate::quirks::Quirks;

named_enum! {
    Release {
        Reference "reference"
        OneApi2025_1 "oneapi-2025.1"
        OneApi2025_2 "oneapi-2025.2"
        OneApi2025_3 "oneapi-2025.3"
        UpstreamJoined "upstream-joined"
        UpstreamTokens "upstream-tokens"
        UpstreamRouted "upstream-routed"
    }
}

impl Release {
    /// The newest that has been released, and so the one that a user most likely has.
    pub const NEWEST: Self = Self::OneApi2025_3;

    /// No build of it was at hand to hold the model against.
    pub fn is_modelled_from_source(self) -> bool {
        matches!(
            self,
            Self::UpstreamJoined | Self::UpstreamTokens | Self::UpstreamRouted
        )
    }

    pub fn quirks(self) -> Quirks {
        match self {
            Self::Reference => Quirks::NONE,
            Self::OneApi2025_1 => ONEAPI_2025_1,
            Self::OneApi2025_2 => ONEAPI_2025_2,
            Self::OneApi2025_3 => ONEAPI_2025_3,
            Self::UpstreamJoined => UPSTREAM_JOINED,
            Self::UpstreamTokens => UPSTREAM_TOKENS,
            Self::UpstreamRouted => UPSTREAM_ROUTED,
        }
    }
}

/// What every DPC++ so far has.
const DPCPP: Quirks = Quirks::NONE.with_all(&[
    AliasTakesDevice,
    DeviceOptionsRefused,
    PlainGpuTargetDropped,
    VendorAliasOptionsDropped,
    AmdArchToEveryTarget,
    AliasOptionsReachPlainTarget,
    TranslatorTargetDropped,
    PostLinkTargetDropped,
    FrontendOptionsPerTriple,
    DefaultConstantsDropped,
    SanitizerFromFirstDevice,
    Bfloat16FromText,
    PvcDefaultToEveryGpu,
    PvcDefaultFromFirstDevice,
    ImpliedPerStep,
    ImageQuotesLost,
    OptionsArriveTwice,
    ArchiveImagesSkipped,
    NoRdcIgnored,
    ChainPerAlias,
    HostSeesLastTarget,
    OclocNamesDiffer,
    PostLinkToldAliasesOnly,
]);

const ONEAPI: Quirks = DPCPP.with_all(&[
    IntelDriver,
    EmptyValuesDropped,
    ToolArgDialect,
    PooledLinkOptions,
    LinkQuotesLost,
    LinkImpliedDropped,
    ImageCutAtComma,
    FirstImageWins,
    JitImageOptionsLost,
    JitOptionsGainEquals,
    TripleTakenAsWritten,
    CompressReachesLinker,
    OptionValueCrashes,
    WrapperTellsPostLinkNothing,
    OffloadArchUpToLnl,
    DefaultLevelOverridesDevice,
    DeviceLtoFails,
    HostCompilerRefusesLto,
    HostCompilerRefusesSpirv,
    NoRdcRefusesSpirv,
    DeviceLinkRefusesArchives,
    NoRdcRefusesArchives,
    LtoArchiveUnindexed,
    LtoArchiveNeedsLtoLink,
    SpirvArchiveDropped,
]);

const BEFORE_2025_3: Quirks = ONEAPI.with_all(&[
    DeviceBindsArch,
    TargetsSortedByKind,
    CpuArchKeepsList,
    OldModelSeeksNoArch,
    NoDeviceLibDir,
    NoDeviceLink,
    DeviceLinkRepeatsFirstGpu,
    HostCompilerDropsImages,
    NoSyclbin,
]);

const ONEAPI_2025_1: Quirks = BEFORE_2025_3.with_all(&[
    EmptyGenericArch,
    TargetsUpToPtl,
    NativeBfloat16UpToPvc,
    NoPrecisionFlags,
    NoThreadSanitizer,
    OneMemorySanitizer,
    FpgaTargets,
    ExactLibraryNameUnread,
    BackslashLost,
]);

const ONEAPI_2025_2: Quirks = BEFORE_2025_3.with_all(&[GenericFlagsForwarded, OneThreadSanitizer]);

const ONEAPI_2025_3: Quirks = ONEAPI.with_all(&[
    DeviceBindsBesideAliases,
    DeviceLinkOfOneTarget,
    TargetsSortedByName,
    ArchesNamedForExtraction,
    SimilarTargetsUnreported,
    EmulationWarningIgnoresArches,
    GenericFlagsForwarded,
    EarlierTargetsKept,
    RecentGpusLoseArch,
    VendorArchOnEveryTriple,
    LineTablesForHostOnly,
    HostCompilerBundles,
    AmdFlagsRepeated,
    LibDirForOtherVendors,
]);

const UPSTREAM: Quirks = DPCPP.with_all(&[
    DeviceBindsBesideAliases,
    DeviceLinkOfOneTarget,
    TargetsSortedByName,
    ArchesNamedForExtraction,
    SimilarTargetsUnreported,
    EmulationWarningIgnoresArches,
    EarlierTargetsKept,
    ImagesMustBeIdentical,
    ImageOptionsSwallowRest,
    OffloadTargetsAlias,
]);

/// After intel/llvm #20691 and #21055.
const UPSTREAM_JOINED: Quirks = UPSTREAM.with_all(&[
    JoinedDialect,
    PooledLinkOptions,
    LinkQuotesLost,
    ImageLinkOptionsDropped,
    WrapperTellsPostLinkNothing,
]);

/// After intel/llvm #22645, with the fault that #23202 reports.
const UPSTREAM_TOKENS: Quirks = UPSTREAM.with_all(&[
    PooledLinkOptions,
    LtoReachesBackend,
    NewestTargets,
    WrapperTellsPostLinkNothing,
]);

/// The sources of late 2026, which have `SYCLBackendOptions.h`.
const UPSTREAM_ROUTED: Quirks = UPSTREAM
    .with_all(&[
        PrefixedDialect,
        LinkImpliedDropped,
        ExportSymbolsAtLink,
        NewestTargets,
        NewestVendorTargets,
        LibrariesAtCompile,
        UnlinkedSyclbinExports,
    ])
    .without(TranslatorTargetDropped)
    .without(PostLinkTargetDropped)
    .without(NoRdcIgnored);
