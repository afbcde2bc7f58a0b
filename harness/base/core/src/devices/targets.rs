//! The names that the driver knows: `intel_gpu_*`, `nvidia_gpu_*`, `amd_gpu_*` and `--offload-arch`.
//!
//! Measured on oneAPI 2025.3; the rows from `nvl_s` on are read from intel/llvm's `resolveGenDevice`.

use crate::devices::IpVersion;
use std::fmt;
use std::sync::LazyLock;

use foldhash::HashMap;

use crate::Triple;

pub const INTEL_GPU_PREFIX: &str = "intel_gpu_";

/// An Intel GPU, or a family of them, that the driver has a target for.
#[derive(Debug)]
pub struct IntelGpu {
    /// What the image's `arch=`, the table prefix and the macro use; also a name that ocloc knows.
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    /// The IP version as a target spells it (`12_60_7`). A family has none.
    pub numeric: Option<&'static str>,
    pub wave: Wave,
    /// Measured on sycl-post-link 2025.3.
    pub has_fp64: bool,
    /// What the releases' old model tells ocloc, if that is not its name.
    pub other_ocloc_name: Option<&'static str>,
}

/// Each is a row of [`INTEL_GPUS`].
impl PartialEq for IntelGpu {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for IntelGpu {}

/// When the driver gained a target. A release knows the waves up to its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wave {
    UpToLnl,
    /// oneAPI 2025.1 has these, though not for `--offload-arch`.
    Ptl,
    /// oneAPI 2025.2 has these.
    Wcl,
    /// No modelled oneAPI release has these.
    Newest,
}

macro_rules! gpus {
    ($($name:literal, $aliases:expr, $numeric:expr, $wave:ident, $has_fp64:literal, $other:expr;)*) => {
        pub static INTEL_GPUS: &[IntelGpu] = &[$(IntelGpu { name: $name, aliases: &$aliases, numeric: $numeric, wave: Wave::$wave, has_fp64: $has_fp64, other_ocloc_name: $other }),*];
    };
}

// Name, aliases, IP version, wave, fp64, other name for ocloc. The order of the rows means nothing.
gpus! {
    "bdw",     [],                           Some("8_0_0"),   UpToLnl, true,  None;
    "skl",     [],                           Some("9_0_9"),   UpToLnl, true,  None;
    "kbl",     [],                           Some("9_1_9"),   UpToLnl, true,  None;
    "cfl",     [],                           Some("9_2_9"),   UpToLnl, true,  None;
    "apl",     ["bxt"],                      Some("9_3_0"),   UpToLnl, true,  None;
    "glk",     [],                           Some("9_4_0"),   UpToLnl, true,  None;
    "whl",     [],                           Some("9_5_0"),   UpToLnl, true,  None;
    "aml",     [],                           Some("9_6_0"),   UpToLnl, true,  None;
    "cml",     [],                           Some("9_7_0"),   UpToLnl, true,  None;
    "icllp",   ["icl"],                      Some("11_0_0"),  UpToLnl, false, None;
    "ehl",     ["jsl"],                      Some("11_2_0"),  UpToLnl, false, None;
    "tgllp",   ["tgl"],                      Some("12_0_0"),  UpToLnl, false, None;
    "rkl",     [],                           Some("12_1_0"),  UpToLnl, false, None;
    "adl_s",   ["rpl_s"],                    Some("12_2_0"),  UpToLnl, false, None;
    "adl_p",   [],                           Some("12_3_0"),  UpToLnl, false, None;
    "adl_n",   [],                           Some("12_4_0"),  UpToLnl, false, None;
    "dg1",     [],                           Some("12_10_0"), UpToLnl, false, None;
    "acm_g10", ["dg2_g10"],                  Some("12_55_8"), UpToLnl, false, None;
    "acm_g11", ["dg2_g11"],                  Some("12_56_5"), UpToLnl, false, None;
    "acm_g12", ["dg2_g12"],                  Some("12_57_0"), UpToLnl, false, None;
    "pvc",     [],                           Some("12_60_7"), UpToLnl, true,  None;
    "pvc_vg",  [],                           Some("12_61_7"), UpToLnl, true,  Some("pvc_xt_c0_vg");
    "mtl_u",   ["mtl_s", "arl_u", "arl_s"],  Some("12_70_4"), UpToLnl, true,  Some("mtl_s");
    "mtl_h",   [],                           Some("12_71_4"), UpToLnl, true,  Some("mtl_p");
    "arl_h",   [],                           Some("12_74_4"), UpToLnl, true,  Some("xe_lpgplus_b0");
    "bmg_g21", [],                           Some("20_1_4"),  UpToLnl, true,  None;
    "lnl_m",   [],                           Some("20_4_4"),  UpToLnl, true,  None;
    "ptl_h",   [],                           Some("30_0_4"),  Ptl,     true,  None;
    "ptl_u",   [],                           Some("30_1_1"),  Ptl,     true,  None;
    "bmg_g31", [],                           Some("20_2_0"),  Wcl,     true,  None;
    "wcl",     [],                           Some("30_3_0"),  Wcl,     true,  None;
    "nvl_s",   ["nvl_hx", "nvl_ul"],         Some("30_4_0"),  Newest,  true,  None;
    "nvl_u",   ["nvl_h"],                    Some("30_5_0"),  Newest,  true,  None;
    "nvl_p",   [],                           Some("35_10_0"), Newest,  true,  None;
    "cri",     [],                           Some("35_11_0"), Newest,  true,  None;
    "dg2",     [],                           None,            Newest,  true,  None;
    "mtl",     [],                           None,            Newest,  true,  None;
    "bmg",     [],                           None,            Newest,  true,  None;
    "ptl",     [],                           None,            Newest,  true,  None;
}

static BY_SPELLING: LazyLock<HashMap<&str, &IntelGpu>> = LazyLock::new(|| {
    let all = INTEL_GPUS.iter();
    all.flat_map(|gpu| gpu.spellings().map(move |spelling| (spelling, gpu)))
        .collect()
});

pub static INTEL_CPUS: &[&str] = &[
    "skylake-avx512",
    "core-avx2",
    "corei7-avx",
    "corei7",
    "westmere",
    "sandybridge",
    "ivybridge",
    "broadwell",
    "coffeelake",
    "alderlake",
    "skylake",
    "skx",
    "cascadelake",
    "icelake-client",
    "icelake-server",
    "sapphirerapids",
    "graniterapids",
];

pub static NVIDIA_GPUS: &[&str] = &[
    "sm_50", "sm_52", "sm_53", "sm_60", "sm_61", "sm_62", "sm_70", "sm_72", "sm_75", "sm_80",
    "sm_86", "sm_87", "sm_89", "sm_90", "sm_90a",
];

/// Only intel/llvm has them.
pub static NEWEST_NVIDIA_GPUS: &[&str] = &[
    "sm_88", "sm_100", "sm_100a", "sm_100f", "sm_101", "sm_101a", "sm_101f", "sm_103", "sm_103a",
    "sm_103f", "sm_110", "sm_110a", "sm_110f", "sm_120", "sm_120a", "sm_120f", "sm_121", "sm_121a",
    "sm_121f",
];

pub static AMD_GPUS: &[&str] = &[
    "gfx700", "gfx701", "gfx702", "gfx703", "gfx704", "gfx705", "gfx801", "gfx802", "gfx803",
    "gfx805", "gfx810", "gfx900", "gfx902", "gfx904", "gfx906", "gfx908", "gfx909", "gfx90a",
    "gfx90c", "gfx942", "gfx1010", "gfx1011", "gfx1012", "gfx1013", "gfx1030", "gfx1031",
    "gfx1032", "gfx1033", "gfx1034", "gfx1035", "gfx1036", "gfx1100", "gfx1101", "gfx1102",
    "gfx1103", "gfx1150", "gfx1151", "gfx1200", "gfx1201",
];

impl IntelGpu {
    /// By name or alias, as `--offload-arch` takes it.
    pub fn named(name: &str) -> Option<&'static Self> {
        Self::spelt(name).filter(|gpu| gpu.numeric != Some(name))
    }

    /// By a whole target: `intel_gpu_pvc`, `intel_gpu_12_60_7`.
    pub fn of_target(target: &str) -> Option<&'static Self> {
        Self::spelt(target.strip_prefix(INTEL_GPU_PREFIX)?)
    }

    fn spelt(spelling: &str) -> Option<&'static Self> {
        BY_SPELLING.get(spelling).copied()
    }

    pub fn ip(&self) -> Option<IpVersion> {
        self.numeric?.replace('_', ".").parse().ok()
    }

    /// Everything that may follow `intel_gpu_`.
    pub fn spellings(&self) -> impl Iterator<Item = &'static str> {
        [self.name]
            .into_iter()
            .chain(self.aliases.iter().copied())
            .chain(self.numeric)
    }
}

/// A device that the driver knows by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arch {
    IntelGpu(&'static IntelGpu),
    IntelCpu(&'static str),
    Nvidia(&'static str),
    Amd(&'static str),
}

fn listed(names: &'static [&'static str], name: &str) -> Option<&'static str> {
    names.iter().copied().find(|known| *known == name)
}

impl Arch {
    /// Reads one item of `--offload-arch`.
    pub fn named(name: &str) -> Option<Self> {
        (IntelGpu::named(name).map(Self::IntelGpu))
            .or_else(|| listed(INTEL_CPUS, name).map(Self::IntelCpu))
            .or_else(|| Self::nvidia(name))
            .or_else(|| listed(AMD_GPUS, name).map(Self::Amd))
    }

    fn nvidia(name: &str) -> Option<Self> {
        listed(NVIDIA_GPUS, name)
            .or_else(|| listed(NEWEST_NVIDIA_GPUS, name))
            .map(Self::Nvidia)
    }

    /// Reads an item of `-fsycl-targets` that names a device rather than a triple.
    pub fn of_target(target: &str) -> Option<Self> {
        if let Some(name) = target.strip_prefix("nvidia_gpu_") {
            Self::nvidia(name)
        } else if let Some(name) = target.strip_prefix("amd_gpu_") {
            listed(AMD_GPUS, name).map(Self::Amd)
        } else {
            IntelGpu::of_target(target).map(Self::IntelGpu)
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::IntelGpu(gpu) => gpu.name,
            Self::IntelCpu(name) | Self::Nvidia(name) | Self::Amd(name) => name,
        }
    }

    pub fn triple(self) -> Triple {
        match self {
            Self::IntelGpu(_) => Triple::Gpu,
            Self::IntelCpu(_) => Triple::Cpu,
            Self::Nvidia(_) => Triple::Nvidia,
            Self::Amd(_) => Triple::Amd,
        }
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
