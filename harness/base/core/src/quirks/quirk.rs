//! The ways in which a release differs from the reference toolchain.

use crate::named_enum;

/// Whether a quirk changes what a device gets, or only how the tools say it.
#[derive(Clone, Copy, PartialEq)]
enum Effect {
    Fault,
    /// A fault in a tool that no trace follows.
    BuildFault,
    Convention,
}

macro_rules! quirks {
    ($($effect:ident $variant:ident $name:literal $summary:literal)*) => {
        named_enum! { Quirk { $(#[doc = $summary] $variant $name)* } }

        const ROWS: &[(Effect, &str)] = &[$((Effect::$effect, $summary)),*];
    };
}

// When a finding has several possible causes, the later row is named.
quirks! {
    // The command line
    Fault BackslashLost "backslash-lost"
        "icpx removes one level of backslashes before the driver reads a value."
    Fault OptionValueCrashes "option-value-crashes"
        "The driver crashes if a backend value for a CPU or JIT target is a clang option that lacks its own value."

    Fault DefaultLevelOverridesDevice "default-level-overrides-device"
        "Without an `-O` or `-g` flag for the host, the default `-O2` overrides `-Xarch_device -O0`."

    // Targets
    Fault VendorArchOnEveryTriple "vendor-arch-on-every-triple"
        "In the new offload model, an `nvidia_gpu_*` or `amd_gpu_*` target's arch becomes an arch of the other triples too."
    Fault EarlierTargetsKept "earlier-targets-kept"
        "In the new offload model, the GPUs of an overridden `-fsycl-targets` are built too."
    Fault RecentGpusLoseArch "recent-gpus-lose-arch"
        "In the new offload model, `intel_gpu_ptl_h`, `ptl_u`, `bmg_g31` and `wcl` get no image of their own."
    Fault TripleTakenAsWritten "triple-taken-as-written"
        "A triple such as `spir64_gen-unknown-unknown-sycldevice` is kept as written, and the wrapper has no libraries for it."
    Fault AliasTakesDevice "alias-takes-device"
        "`-device` for an `intel_gpu_*` target is refused only in the old offload model, and only at the start of a value."
    Fault DeviceOptionsRefused "device-options-refused"
        "In the old offload model, a value that starts with `-device_options` is refused beside any `intel_gpu_*` target."
    Fault DeviceBindsBesideAliases "device-binds-beside-aliases"
        "With any `-Xsycl-target-backend`, the last `-device` adds an image, even if `spir64_gen` is no target."
    Fault DeviceBindsArch "device-binds-arch"
        "The last `-device` becomes the image's arch, and the image then lacks the `=spir64_gen` options."
    Fault PlainGpuTargetDropped "plain-gpu-target-dropped"
        "In the new offload model, `spir64_gen` gets no image beside an `intel_gpu_*` target, unless `-device` binds one."
    Fault ChainPerAlias "chain-per-alias"
        "In the old offload model, a GPU that is listed twice is built twice."
    Fault OclocNamesDiffer "ocloc-names-differ"
        "In the old offload model, `pvc_vg`, `mtl_u`, `mtl_h` and `arl_h` reach ocloc under other names."

    // Routing
    Fault VendorAliasOptionsDropped "vendor-alias-options-dropped"
        "Options for an `nvidia_gpu_*` or `amd_gpu_*` target do not reach it."
    Fault AmdArchToEveryTarget "amd-arch-to-every-target"
        "A leading `amd_gpu_*` target adds its `--offload-arch=` to the options of every target."
    Fault AliasOptionsReachPlainTarget "alias-options-reach-plain-target"
        "Options for any `intel_gpu_*` target also reach `spir64_gen`."
    Fault TranslatorTargetDropped "translator-target-dropped"
        "In the new offload model, `-Xspirv-translator=<target>` is dropped."
    Fault PostLinkTargetDropped "post-link-target-dropped"
        "In the new offload model, `-Xdevice-post-link=<target>` is dropped."
    BuildFault ExactLibraryNameUnread "exact-library-name-unread"
        "In the old offload model, an archive that is given as `-l:libx.a` brings no device code."
    Fault DefaultConstantsDropped "default-constants-dropped"
        "In the new offload model, `-fsycl-add-default-spec-consts-image` adds no image."
    Fault FrontendOptionsPerTriple "frontend-options-per-triple"
        "`-Xsycl-target-frontend=` knows only triples, so an option for an `intel_gpu_*` or other named GPU is dropped."
    Fault LtoReachesBackend "lto-reaches-backend"
        "`-flto` reaches the backend as `-flto=full`."

    // Decisions that follow the device
    Fault SanitizerFromFirstDevice "sanitizer-from-first-device"
        "The sanitizer library follows the first `-device`, in a few spellings."
    Fault Bfloat16FromText "bfloat16-from-text"
        "One bfloat16 library serves all GPUs, chosen by prefixes of the text after the first `-device`."
    Fault PvcDefaultToEveryGpu "pvc-default-to-every-gpu"
        "When `spir64_gen` is given PVC, every other GPU target gets PVC's register default too."
    Fault PvcDefaultFromFirstDevice "pvc-default-from-first-device"
        "PVC's register default follows the first `-device`, in a few spellings, while ocloc builds the last."
    Fault ImpliedPerStep "implied-per-step"
        "The driver spells out implied options at each step, without knowing what the other steps say."
    Fault LineTablesForHostOnly "line-tables-for-host-only"
        "In the old offload model, `-gline-tables-only` and `-g1` are ignored for AOT targets, with a warning."
    Fault LinkImpliedDropped "link-implied-dropped"
        "In the new offload model, options implied by the flags of the link step are dropped."

    // Images
    Fault ArchiveImagesSkipped "archive-images-skipped"
        "The images in a static archive are linked only for targets that an object has an image for too."
    Fault FirstImageWins "first-image-wins"
        "Of several objects' images for one target, only the first one's options count."
    Fault ImagesMustBeIdentical "images-must-be-identical"
        "Images of one target must have identical options, even one that the link step compiles itself."
    Fault ImageLinkOptionsDropped "image-link-options-dropped"
        "An image's `link-opts` do not reach ocloc or opencl-aot."
    Fault ImageOptionsSwallowRest "image-options-swallow-rest"
        "Everything after the first `-options` in an image becomes its one value."
    Fault ImageCutAtComma "image-cut-at-comma"
        "Commas are not escaped for the packager, which cuts `arch`, `compile-opts` and `link-opts` at the first."
    Fault ImageQuotesLost "image-quotes-lost"
        "An image holds its options joined by spaces, so a quoted value falls apart."
    Fault HostCompilerDropsImages "host-compiler-drops-images"
        "In the new offload model, the images are not put into an object that `-fsycl-host-compiler` makes."
    Fault HostCompilerBundles "host-compiler-bundles"
        "In the new offload model, `-fsycl-host-compiler` gives an object of the old offload model, which has no room for options."

    // The wrapper
    Fault JitOptionsGainEquals "jit-options-gain-equals"
        "Link-time options of a JIT image are stored with `=` in front."
    Fault JitImageOptionsLost "jit-image-options-lost"
        "A linked JIT image loses the options of its compile step, and all implied ones."
    Fault OptionsArriveTwice "options-arrive-twice"
        "The options of the image and of the wrapper's command line are both passed on, even if they are the same."
    Fault LinkQuotesLost "link-quotes-lost"
        "The wrapper splits link-time options at every space, so a quoted value falls apart."
    Fault PooledLinkOptions "pooled-link-options"
        "Link-time options reach the wrapper per triple, so every GPU gets those of all the others."
    Fault NoRdcIgnored "no-rdc-ignored"
        "In the new offload model, `-fno-sycl-rdc -c` runs no backend."
    Fault DeviceLinkRepeatsFirstGpu "device-link-repeats-first-gpu"
        "In the old offload model, `-fsycl-link` builds the first GPU target in place of every other."
    Fault DeviceLinkOfOneTarget "device-link-of-one-target"
        "In the new offload model, `-fsycl-link` fails with more than one target."
    Fault CompressReachesLinker "compress-reaches-linker"
        "In the new offload model, `--offload-compress` sends `-compress` to the host linker, which fails."
    Fault DeviceLtoFails "device-lto-fails"
        "In the new offload model, the link fails with `-foffload-lto`."

    // The run time
    Fault PostLinkToldAliasesOnly "post-link-told-aliases-only"
        "sycl-post-link is not told a GPU that `-device` names, so its image has no `compile_target`, and an `intel_gpu_*` target's GPU may be handed it."
    Fault WrapperTellsPostLinkNothing "wrapper-tells-post-link-nothing"
        "In the new offload model, sycl-post-link is told no target, so no image has a `compile_target`, and every GPU is handed the last one."

    // In tools that no trace follows
    BuildFault HostCompilerRefusesLto "host-compiler-refuses-lto"
        "`-flto` fails beside `-fsycl-host-compiler`."
    BuildFault HostCompilerRefusesSpirv "host-compiler-refuses-spirv"
        "In the new offload model, `-fsycl-device-obj=spirv` fails beside `-fsycl-host-compiler`."
    BuildFault NoRdcRefusesSpirv "no-rdc-refuses-spirv"
        "In the old offload model, `-fno-sycl-rdc -c` fails with `-fsycl-device-obj=spirv`."
    BuildFault DeviceLinkRefusesArchives "device-link-refuses-archives"
        "In the old offload model, `-fsycl-link` fails on a static library of kernels."
    BuildFault NoRdcRefusesArchives "no-rdc-refuses-archives"
        "In the old offload model, a link with `-fno-sycl-rdc` fails on a static library whose code is finished."
    BuildFault LtoArchiveUnindexed "lto-archive-unindexed"
        "In the old offload model, a static library of `-flto` objects has no index, and its link fails."
    BuildFault LtoArchiveNeedsLtoLink "lto-archive-needs-lto-link"
        "A link without `-flto` fails on a static library of `-flto` objects."
    BuildFault SpirvArchiveDropped "spirv-archive-dropped"
        "A link drops the kernels of a static library that is compiled with `-fsycl-device-obj=spirv`."

    // Dialects; the first that is set counts
    Convention ToolArgDialect "tool-arg-dialect"
        "Link-time options travel as one string per tool, in `--gpu-tool-arg=` and its like."
    Convention JoinedDialect "joined-dialect"
        "Link-time options travel as one string per triple, in `--device-compiler=` and `--device-linker=`."
    Convention PrefixedDialect "prefixed-dialect"
        "Link-time options travel one per argument, behind `--ocloc-options=` and its like."

    // Other conventions
    Convention IntelDriver "intel-driver"
        "The driver is `icpx`, which optimises at `-O2` unless it is given `-g`, and takes `--offload-targets=` for OpenMP's."
    Convention OffloadTargetsAlias "offload-targets-alias"
        "`--offload-targets=spirv64` is DPC++'s JIT target, not the start of community clang's path."
    Convention LibrariesAtCompile "libraries-at-compile"
        "In the new offload model, the device compile links the device libraries, so the compile step's flags choose them."
    Convention NewestVendorTargets "newest-vendor-targets"
        "NVIDIA has `sm_88` and `sm_100` to `sm_121f`, with `sm_75` the default; an AMD image has a triple for its arch."
    Convention UnlinkedSyclbinExports "unlinked-syclbin-exports"
        "`-fsyclbin=input` and `=object` imply `-ftarget-export-symbols`."
    Convention EmptyValuesDropped "empty-values-dropped"
        "An empty argument is dropped even where it is a value, so its flag takes the next one."
    Convention GenericFlagsForwarded "generic-flags-forwarded"
        "`-g` and `-O` flags stand on the wrapper's command line, where they have no effect."
    Convention AmdFlagsRepeated "amd-flags-repeated"
        "For an AMD target, the wrapper gets `--should-extract` and the `-g` and `-O` flags twice, and `-flto-partitions=8`."
    Convention ExportSymbolsAtLink "export-symbols-at-link"
        "`-library-compilation` is a link option, with its own `-options`."
    Convention TargetsSortedByName "targets-sorted-by-name"
        "Targets are taken in the order of their names as typed."
    Convention ArchesNamedForExtraction "arches-named-for-extraction"
        "The wrapper gets `--should-extract` for each name in `--offload-arch`."
    Convention SimilarTargetsUnreported "similar-targets-unreported"
        "In the new offload model, a target that repeats another is reported only if it is the first name of its triple."
    Convention EmulationWarningIgnoresArches "emulation-warning-ignores-arches"
        "`-fsycl-fp64-conv-emu` is said to be ignored if only `--offload-arch` names a GPU."
    Convention TargetsSortedByKind "targets-sorted-by-kind"
        "Images come in the order GPU, CPU, JIT."
    Convention CpuArchKeepsList "cpu-arch-keeps-list"
        "A CPU's arch keeps the rest of its `--offload-arch` list."
    Convention OldModelSeeksNoArch "old-model-seeks-no-arch"
        "Only the new offload model looks for `--offload-arch` in backend values."
    Convention HostSeesLastTarget "host-sees-last-target"
        "In the old offload model, a step that also links gives the host compile the macro of the last target only."
    Convention NoDeviceLibDir "no-device-lib-dir"
        "sycl-post-link gets no `--device-lib-dir`."
    Convention LibDirForOtherVendors "lib-dir-for-other-vendors"
        "In the new offload model, sycl-post-link gets `--device-lib-dir` for NVIDIA and AMD targets too."
    Convention EmptyGenericArch "empty-generic-arch"
        "An image without an arch says `arch=`, not `arch=generic`."
    Convention OffloadArchUpToLnl "offload-arch-up-to-lnl"
        "`--offload-arch` knows no GPU newer than `lnl_m`."
    Convention TargetsUpToPtl "targets-up-to-ptl"
        "There is no `intel_gpu_bmg_g31` or `intel_gpu_wcl`."
    Convention NewestTargets "newest-targets"
        "There are targets for `nvl_*`, `cri`, and the families `dg2`, `mtl`, `bmg` and `ptl`."
    Convention NativeBfloat16UpToPvc "native-bfloat16-up-to-pvc"
        "Only PVC and ATS get the native bfloat16 library."
    Convention NoPrecisionFlags "no-precision-flags"
        "There is no `-foffload-fp32-prec-div` or `-foffload-fp32-prec-sqrt`."
    Convention NoSyclbin "no-syclbin"
        "There is no `-fsyclbin`."
    Convention NoThreadSanitizer "no-thread-sanitizer"
        "There is no thread sanitizer library."
    Convention OneMemorySanitizer "one-memory-sanitizer"
        "One memory sanitizer library serves all devices."
    Convention OneThreadSanitizer "one-thread-sanitizer"
        "One thread sanitizer library serves all devices."
    Convention NoDeviceLink "no-device-link"
        "In the new offload model, `-fsycl-link` is an ordinary link."
    Convention FpgaTargets "fpga-targets"
        "FPGA targets are accepted; fwdcheck does not follow them."
}

impl Quirk {
    /// One sentence on what a toolchain with this quirk does.
    pub fn summary(self) -> &'static str {
        ROWS[self as usize].1
    }

    /// Whether it breaks a rule. The others are conventions, which only snapshots show.
    pub fn is_fault(self) -> bool {
        ROWS[self as usize].0 != Effect::Convention
    }

    /// Whether a trace shows it. On a real compiler, the others take a build.
    pub fn is_traced(self) -> bool {
        ROWS[self as usize].0 != Effect::BuildFault
    }

    /// The quirk that it only sets a limit to, so that alone it shows nothing.
    pub fn narrows(self) -> Option<Self> {
        (self == Self::OldModelSeeksNoArch).then_some(Self::OptionValueCrashes)
    }
}

/// A set of quirks. The empty set is the reference toolchain.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Quirks(u128);

impl Quirks {
    pub const NONE: Self = Self(0);

    pub const fn has(self, quirk: Quirk) -> bool {
        self.0 & (1 << quirk as u32) != 0
    }

    pub const fn with(self, quirk: Quirk) -> Self {
        Self(self.0 | (1 << quirk as u32))
    }

    pub const fn without(self, quirk: Quirk) -> Self {
        Self(self.0 & !(1 << quirk as u32))
    }

    pub const fn with_all(mut self, quirks: &[Quirk]) -> Self {
        let mut index = 0;
        while index < quirks.len() {
            self = self.with(quirks[index]);
            index += 1;
        }
        self
    }

    pub fn iter(self) -> impl Iterator<Item = Quirk> {
        Quirk::ALL.into_iter().filter(move |it| self.has(*it))
    }
}

impl FromIterator<Quirk> for Quirks {
    fn from_iter<I: IntoIterator<Item = Quirk>>(quirks: I) -> Self {
        quirks.into_iter().fold(Self::NONE, Self::with)
    }
}
