//! The flags of DPC++ and of community clang, after clang's `Options.td`. `fwdcheck fidelity --sweep` finds the missing ones.

use crate::flags::meaning::Meaning::*;
use crate::flags::meaning::Setting::*;
use crate::flags::meaning::Switch::*;
use crate::flags::meaning::{self, Carrier, Meaning, OffloadModel};
use crate::flags::row::Logged::{Dropped, Replayed, Withheld};
use crate::flags::row::{Arity, Row};

pub const OFFLOAD_TARGETS: &str = "--offload-targets=";

const fn bare(meaning: Meaning, names: &'static str) -> Row {
    Row::new(Arity::Bare, meaning, names)
}

const fn joined(meaning: Meaning, names: &'static str) -> Row {
    Row::new(Arity::Joined, meaning, names)
}

const fn separate(meaning: Meaning, names: &'static str) -> Row {
    Row::new(Arity::Separate, meaning, names)
}

const fn both(meaning: Meaning, names: &'static str) -> Row {
    Row::new(Arity::JoinedAndSeparate, meaning, names)
}

/// A whole name wins over a prefix, and a longer prefix over a shorter.
#[rustfmt::skip]
pub static TABLE: &[Row] = &[
    // What is built, and for which targets
    bare(Set(Sycl, true), "-fsycl"),
    bare(Set(Sycl, false), "-fno-sycl"),
    bare(Set(Syclbin, true), "-fsyclbin"),
    joined(Set(Syclbin, true), "-fsyclbin=").values("input object executable"),
    bare(Model(OffloadModel::New), OffloadModel::New.flag()),
    bare(Model(OffloadModel::Old), OffloadModel::Old.flag()),
    joined(Targets, "-fsycl-targets=").values("spir64_gen"),
    joined(Targets, OFFLOAD_TARGETS).values("spirv64-unknown-unknown"),
    joined(AddArches, "--offload-arch=").values("pvc"),
    joined(RemoveArches, "--no-offload-arch=").values("pvc"),
    bare(WithoutVendorLibraries, "-nogpulib -fno-sycl-libspirv").alias("--no-offloadlib -nocudalib").cl("nogpulib"),
    bare(Fpga, "-fintelfpga -fsycl-link=early -fsycl-link=image"),
    joined(HostTarget, "--target=").values("x86_64-unknown-linux-gnu").logged(Dropped),
    separate(HostTarget, "-target").cl("target").values("x86_64-unknown-linux-gnu").logged(Dropped),
    joined(HostCompiler, "-fsycl-host-compiler=").cl("fsycl-host-compiler:").values("g++"),
    bare(Set(DeviceLink, true), "-fsycl-link"),
    bare(Set(RelocatableDeviceCode, true), "-fsycl-rdc -fgpu-rdc"),
    bare(Set(RelocatableDeviceCode, false), "-fno-sycl-rdc -fno-gpu-rdc"),
    bare(Set(Compression, true), "--offload-compress"),
    bare(Set(Compression, false), "--no-offload-compress"),
    bare(DeviceLto(true), "-foffload-lto"),
    joined(DeviceLto(true), "-foffload-lto=").values("full"),
    bare(DeviceLto(false), "-fno-offload-lto"),
    bare(Set(StaticCxxLibrary, true), "-static-libstdc++"),
    bare(Set(OpenMp, true), "-fiopenmp -fopenmp -qopenmp").cl("Qiopenmp Qopenmp openmp"),
    bare(Set(OpenMp, false), "-fno-iopenmp -fno-openmp -qno-openmp"),

    // Files
    bare(Stop(meaning::Stop::Object), "-c").alias("--compile").cl("c"),
    bare(Stop(meaning::Stop::Assembly), "-S").alias("--assemble"),
    bare(Stop(meaning::Stop::BeforeCode), "-E -M -MM -fsyntax-only -fsycl-device-only --offload-device-only --precompile -emit-ast --analyze")
        .alias("--preprocess").cl("E EP P Zs"),
    separate(Output, "-o").alias("--output").cl("o Fo Fo: Fe Fe:").values("a.out"),
    joined(Output, "-o").alias("--output=").cl("Fo Fo: Fe Fe:").values("a.out"),
    separate(Language, "-x").values("c++"),
    bare(Language, "-xc++ -xc"),
    separate(Library, "-l").values("m"),
    joined(Library, "-l").values("m"),
    separate(LibraryFolder, "-L").values("lib"),
    joined(LibraryFolder, "-L").values("lib"),

    // Options for later tools
    separate(Forward(Carrier::Xs), "-Xs").values("-DA"),
    joined(Forward(Carrier::Xs), "-Xs").values("DA"),
    separate(Forward(Carrier::Backend), "-Xsycl-target-backend").values("-DA"),
    both(Forward(Carrier::Backend), "-Xsycl-target-backend=").values("spir64:-DA"),
    separate(Forward(Carrier::Linker), "-Xsycl-target-linker").values("-DA"),
    both(Forward(Carrier::Linker), "-Xsycl-target-linker=").values("spir64:-DA"),
    separate(Forward(Carrier::Translator), "-Xspirv-translator").values("-spirv-ext=+SPV_INTEL_split_barrier"),
    both(Forward(Carrier::Translator), "-Xspirv-translator=").values("spir64:-spirv-ext=+SPV_INTEL_split_barrier"),
    separate(Forward(Carrier::Frontend), "-Xsycl-target-frontend").values("-DFRONTEND"),
    both(Forward(Carrier::Frontend), "-Xsycl-target-frontend=").values("spir64:-DFRONTEND"),
    separate(Forward(Carrier::PostLink), "-Xdevice-post-link").values("-generate-device-image-default-spec-consts"),
    both(Forward(Carrier::PostLink), "-Xdevice-post-link=").values("spir64:-generate-device-image-default-spec-consts"),
    separate(ForDevices, "-Xarch_device").values("-g -O0 -fsanitize=address -ftarget-compile-fast"),
    separate(ForHost, "-Xarch_host").values("-g -O0"),
    both(ForOneArch, "-Xarch_").values("pvc:-DARCH"),
    separate(ForLinker, "-Xlinker").values("--as-needed").logged(Dropped),
    joined(ForLinker, "-Wl,").values("--as-needed").logged(Dropped),
    both(ForDeviceLinker, "-Xoffload-linker").values(":-DLINKER").logged(Withheld),
    both(ForDeviceCompiler, "-Xoffload-compiler").values(":-DCOMPILER").logged(Withheld),
    separate(ForSpirvReader, "-Xspirv-to-ir-wrapper").values("-DA").logged(Dropped),
    both(ForSpirvReader, "-Xspirv-to-ir-wrapper=").values("spir64:-DA").logged(Dropped),
    separate(ForLlvm, "-mllvm -mllvm-lto").cl("mllvm").values("-inline-threshold=100").logged(Dropped),
    joined(ForLlvm, "-mllvm=").values("-inline-threshold=100").logged(Dropped),

    // Flags that imply backend options
    bare(Switch(Fp64Emulation, true), "-fsycl-fp64-conv-emu"),
    bare(Switch(CompileFast, true), "-ftarget-compile-fast"),
    bare(Switch(ExportSymbols, true), "-ftarget-export-symbols"),
    bare(Switch(ExportSymbols, false), "-fno-target-export-symbols"),
    bare(Switch(PreciseDivision, true), "-foffload-fp32-prec-div"),
    bare(Switch(PreciseSquareRoot, true), "-foffload-fp32-prec-sqrt -fsycl-fp32-prec-sqrt"),
    // These steer the device compile, and do not take the backend's option back.
    bare(NoEffect, "-fno-offload-fp32-prec-div -fno-offload-fp32-prec-sqrt").logged(Replayed),
    joined(RegisterMode, "-ftarget-register-alloc-mode=").cl("Qtarget-register-alloc-mode: Qtarget-register-alloc-mode=")
        .values("pvc:large pvc:small,pvc:large"),
    bare(DebugKind, "-g -gdwarf -gdwarf-2 -gdwarf-3 -gdwarf-4 -gdwarf-5 -gdwarf32 -gdwarf64 -gfull -gused \
        -ginline-line-tables -gno-inline-line-tables -gkey-instructions -gno-key-instructions \
        -gomit-unreferenced-methods -gno-omit-unreferenced-methods")
        .alias("--debug").cl("g Z7 Zi"),
    bare(DebugLevel(meaning::DebugLevel::Off), "-g0"),
    bare(DebugLevel(meaning::DebugLevel::LineTables), "-gline-tables-only").alias("-g1 -gmlt").cl("gline-tables-only"),
    // The driver takes `-ggdb0` for one of these.
    bare(DebugLevel(meaning::DebugLevel::More), "-g2 -g3 -gdbx -glldb -gsce -ggdb -ggdb0 -ggdb1 -ggdb2 -ggdb3 -gline-directives-only -gmodules"),
    Row::new(Arity::Optional, IntelDebug, "-debug").values("all none minimal"),
    joined(IntelDebug, "-debug=").cl("debug:").values("full none"),
    bare(Optimisation, "-O0").cl("Od"),
    bare(Optimisation, "-O2").alias("-O").cl("O2 Ot Ox"),
    bare(Optimisation, "-O3").cl("O3"),
    bare(Optimisation, "-Os").cl("O1"),
    bare(Optimisation, "-Ofast").alias("-fast"),
    joined(Optimisation, "-O").alias("--optimize=").values("1 g z"),
    joined(SampleProfile, "-fprofile-sample-generate=").values("max-fidelity none"),

    // The way to the backend
    bare(Set(DeviceLibraries, false), "-fno-sycl-device-lib=all"),
    bare(Set(DeviceLibraries, true), "-fsycl-device-lib=all"),
    joined(Sanitize(true), "-fsanitize=").values("address"),
    joined(Sanitize(false), "-fno-sanitize=").values("address"),
    bare(CodeSplit, "-fsycl-device-code-split"),
    joined(CodeSplit, "-fsycl-device-code-split=").cl("fsycl-device-code-split:").values("auto off per_kernel per_source"),
    bare(Set(DefaultSpecConstants, true), "-fsycl-add-default-spec-consts-image"),
    bare(Set(DefaultSpecConstants, false), "-fno-sycl-add-default-spec-consts-image"),
    bare(Set(EsimdSplit, true), "-fsycl-device-code-split-esimd"),
    bare(Set(EsimdSplit, false), "-fno-sycl-device-code-split-esimd"),
    bare(Set(EsimdStatelessMemory, true), "-fsycl-esimd-force-stateless-mem"),
    bare(Set(EsimdStatelessMemory, false), "-fno-sycl-esimd-force-stateless-mem"),
    bare(Set(UnusedFunctionRemoval, true), "-fsycl-remove-unused-external-funcs"),
    bare(Set(UnusedFunctionRemoval, false), "-fno-sycl-remove-unused-external-funcs"),
    bare(Set(ImageDependencies, true), "-fsycl-allow-device-image-dependencies -fsycl-allow-device-dependencies"),
    bare(Set(ImageDependencies, false), "-fno-sycl-allow-device-image-dependencies -fno-sycl-allow-device-dependencies"),
    bare(Set(NonSemanticMetadata, true), "-fsycl-preserve-device-nonsemantic-metadata"),
    bare(CodeGeneration, "-flto=full -flto=thin").alias("-flto -flto=auto -flto=jobserver -ipo").logged(Replayed),
    bare(CodeGeneration, "-fno-lto").alias("-no-ipo").logged(Replayed),
    bare(CodeGeneration, "-save-temps=cwd").alias("-save-temps --save-temps"),
    joined(CodeGeneration, "-save-temps= --save-temps=").values("obj"),
    separate(CodeGeneration, "-Xcuda-ptxas").values("-v"),
    bare(CodeGeneration, "-gz=zlib").alias("-gz"),
    bare(CodeGeneration, "-v -ftime-report -ftime-trace -ftime-trace-verbose -fsave-optimization-record -fno-save-optimization-record \
        -gcolumn-info -gdwarf-aranges -gno-column-info -gno-embed-source -ggnu-pubnames -gno-gnu-pubnames -gno-modules -gpubnames -gno-pubnames \
        -grecord-command-line -gno-record-command-line -gsimple-template-names -gno-simple-template-names -gsplit-dwarf \
        -gno-split-dwarf -gstrict-dwarf -gno-strict-dwarf -gtemplate-alias -gno-template-alias"),
    joined(CodeGeneration, "-R --cuda-path= --rocm-path= -flto-partitions= -foptimization-record-file= -foptimization-record-passes= \
        -fsave-optimization-record= -ftime-trace= -ftime-trace-granularity= -gembed-source -gsplit-dwarf= -gz= -mcode-object-version=")
        .values("no-debug-disables-optimization"),
    bare(Set(UnusedFlagWarnings, false), "--start-no-unused-arguments").logged(Dropped),
    bare(Set(UnusedFlagWarnings, true), "--end-no-unused-arguments").logged(Dropped),
    separate(Macro, "-D -U").cl("D").values("MACRO").logged(Dropped),
    joined(Macro, "-D -U").cl("D").values("MACRO").logged(Dropped),

    // Offloading flags that leave forwarding alone
    bare(NoEffect, "-flink-huge-device-code").logged(Replayed),
    joined(NoEffect, "-ffp-model= -fp-model= -fsycl-force-target=").values("precise").logged(Replayed),
    joined(NoEffect, "-fsycl-device-obj=").values("spirv llvmir").logged(Replayed),
    bare(NoEffect, "-fsycl-unnamed-lambda -fno-sycl-unnamed-lambda -fsycl-dead-args-optimization -fno-sycl-dead-args-optimization \
        -fsycl-decompose-functor -fno-sycl-decompose-functor -fsycl-early-optimizations -fno-sycl-early-optimizations \
        -fsycl-force-inline-kernel-lambda -fno-sycl-force-inline-kernel-lambda -fsycl-id-queries-fit-in-int -fno-sycl-id-queries-fit-in-int \
        -fsycl-instrument-device-code -fno-sycl-instrument-device-code -fsycl-device-lib-jit-link -fno-sycl-device-lib-jit-link \
        -fsycl-disable-range-rounding -fsycl-exp-range-rounding -fsycl-embed-ir -fsycl-enable-function-pointers -fsycl-target-loopopt \
        -fno-sycl-esimd-build-host-code -fno-sycl-link-spirv -fno-sycl-pstl-offload -fno-sycl-use-footer -fsycl-use-bitcode"),
    joined(NoEffect, "-fsycl-max-parallel-link-jobs= -fsycl-default-sub-group-size= -fsycl-device-lib= -fno-sycl-device-lib= \
        -fsycl-dump-device-code= -fsycl-footer-path= -fsycl-host-compiler-options= -fsycl-libspirv-path= \
        -fsycl-pstl-offload -fsycl-range-rounding= -fsycl-help -fsycl-optimize-non-user-code -fsycl-rtc-mode -fno-sycl-rtc-mode \
        -fsycl-cuda-compatibility -fno-sycl-cuda-compatibility -fsycl-explicit-simd -fno-sycl-explicit-simd -fno-sycl-use-bitcode \
        -foffload-static-lib= -foffload-whole-static-lib= -foffload-uniform-block -fno-offload-uniform-block -fno-offload-via-llvm \
        -foffload-implicit-host-device-templates -fno-offload-implicit-host-device-templates --offload-add-rpath --no-offload-add-rpath \
        --offload-arch-tool= --offload-compression-level= --offload-host-device --offloadlib --offload-inc --no-offload-inc --offload-jobs=")
        .values("2"),
    separate(NoEffect, "-fsycl-default-sub-group-size").values("16"),

    // Other flags that could be mistaken for a file, or for one of the above
    separate(Unrelated, "-I --analyzer-output --imacros --include --param --serialize-diagnostics --sysroot --vfsoverlay -A -B -F -J -MF -MJ -MQ -MT -T \
        -Xanalyzer -Xassembler -Xclang -Xclangas -Xcuda-fatbinary -Xpreprocessor -arch -ccc-gcc-name -cxx-isystem \
        -darwin-target-variant -darwin-target-variant-triple -dependency-dot -dependency-file -diag-disable -diag-enable -diag-error \
        -dsym-dir -dumpdir -e -fdebug-compilation-dir -fexperimental-openacc-macro-override -filelist -ftrapv-handler \
        -fmodules-user-build-path -fp-model -framework -gcc-toolchain -gen-cdb-fragment-path \
        -hlsl-entry -iapinotes-modules -iframeworkwithsysroot -imultilib -ivfsoverlay-lib -undefined -validator-version \
        -idirafter -iexternal -iframework -imacros -imsvc -include -include-pch -iprefix -iquote -isysroot -isystem -isystem-after \
        -ivfsoverlay -iwithprefix -iwithprefixbefore -iwithsysroot -m -meabi -mmlir -module -module-dependency-dir -mthread-model \
        -pch-use -resource-dir -rpath -serialize-diagnostics -soname -stdlib++-isystem -u -vfsoverlay -working-directory -z")
        .cl("I U FI imsvc external:I vfsoverlay diag-disable").values("include"),
    bare(Unrelated, "-###").cl("###"),
    joined(Unrelated, "-object-file-name= -objcmt- -ObjC").values("a.o"),
    bare(BackendOption, "-internal_options -revision_id -q").logged(Dropped),
    joined(BackendOption, "-ze-").values("opt-large-register-file").logged(Dropped),

    // Not judged
    joined(Unmodelled, "-fopenmp-targets= --offload= -fiopenmp-offload -fopenmp-target-jit").cl("Qopenmp-targets: Qopenmp-targets="),
    both(Unmodelled, "-Xopenmp-target"),
    bare(Unmodelled, "--offload-link --sycl-link -foffload-via-llvm -fsycl-use-spirv-backend-for-spirv-gen \
        -fsycl-host-only --offload-host-only --cuda-host-only --cuda-device-only -fopenmp-stable-file-id -# -#x -dryrun"),
    joined(Configuration, "--config="),
    separate(Configuration, "--config"),
    separate(Unmodelled, "-ccc-install-dir"),
    joined(Unknown, "-fsycl -fno-sycl -foffload -fno-offload --offload --no-offload -ftarget- -fno-target- -Xsycl -Xspirv -Xoffload -Xdevice"),
];

/// Stands for every flag that has no row.
pub(crate) static ANY_OTHER: Row = joined(Unrelated, "-");
