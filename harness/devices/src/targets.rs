//! The names that the driver knows: `intel_gpu_*`, `nvidia_gpu_*`, `amd_gpu_*` and `--offload-arch`.
//!
//! Measured on oneAPI 2025.3; the rows from `nvl_s` on are read from intel/llvm's `resolveGenDevice`.

use std::fmt;
use std::sync::LazyLock;

use foldhash::HashMap;
use fwdcheck_trace::Triple;

pub const INTEL_GPU_PREFIX: &str = "intel_gpu_";

/// An Intel GPU, or a family of them, that the driver has a target for.
#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct IntelGpu {
    /// What the image's `arch=`, the table prefix and the macro use; also a name that ocloc knows.
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    /// The IP version as a target spells it (`12_60_7`). A family has none.
    pub numeric: Option<&'static str>,
}

const fn gpu(
    name: &'static str,
    aliases: &'static [&'static str],
    numeric: &'static str,
) -> IntelGpu {
    IntelGpu {
        name,
        aliases,
        numeric: Some(numeric),
    }
}

const fn family(name: &'static str) -> IntelGpu {
    IntelGpu {
        name,
        aliases: &[],
        numeric: None,
    }
}

/// In order of introduction: each release knows the rows up to some point.
pub static INTEL_GPUS: &[IntelGpu] = &[
    gpu("bdw", &[], "8_0_0"),
    gpu("skl", &[], "9_0_9"),
    gpu("kbl", &[], "9_1_9"),
    gpu("cfl", &[], "9_2_9"),
    gpu("apl", &["bxt"], "9_3_0"),
    gpu("glk", &[], "9_4_0"),
    gpu("whl", &[], "9_5_0"),
    gpu("aml", &[], "9_6_0"),
    gpu("cml", &[], "9_7_0"),
    gpu("icllp", &["icl"], "11_0_0"),
    gpu("ehl", &["jsl"], "11_2_0"),
    gpu("tgllp", &["tgl"], "12_0_0"),
    gpu("rkl", &[], "12_1_0"),
    gpu("adl_s", &["rpl_s"], "12_2_0"),
    gpu("adl_p", &[], "12_3_0"),
    gpu("adl_n", &[], "12_4_0"),
    gpu("dg1", &[], "12_10_0"),
    gpu("acm_g10", &["dg2_g10"], "12_55_8"),
    gpu("acm_g11", &["dg2_g11"], "12_56_5"),
    gpu("acm_g12", &["dg2_g12"], "12_57_0"),
    gpu("pvc", &[], "12_60_7"),
    gpu("pvc_vg", &[], "12_61_7"),
    gpu("mtl_u", &["mtl_s", "arl_u", "arl_s"], "12_70_4"),
    gpu("mtl_h", &[], "12_71_4"),
    gpu("arl_h", &[], "12_74_4"),
    gpu("bmg_g21", &[], "20_1_4"),
    gpu("lnl_m", &[], "20_4_4"),
    gpu("ptl_h", &[], "30_0_4"),
    gpu("ptl_u", &[], "30_1_1"),
    gpu("bmg_g31", &[], "20_2_0"),
    gpu("wcl", &[], "30_3_0"),
    gpu("nvl_s", &["nvl_hx", "nvl_ul"], "30_4_0"),
    gpu("nvl_u", &["nvl_h"], "30_5_0"),
    gpu("nvl_p", &[], "35_10_0"),
    gpu("cri", &[], "35_11_0"),
    family("dg2"),
    family("mtl"),
    family("bmg"),
    family("ptl"),
];

static ROW_OF_SPELLING: LazyLock<HashMap<&str, usize>> = LazyLock::new(|| {
    let rows = INTEL_GPUS.iter().enumerate();
    rows.flat_map(|(row, gpu)| gpu.spellings().map(move |spelling| (spelling, row)))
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
        Some(&INTEL_GPUS[*ROW_OF_SPELLING.get(spelling)?])
    }

    /// Everything that may follow `intel_gpu_`.
    pub fn spellings(&self) -> impl Iterator<Item = &'static str> {
        [self.name]
            .into_iter()
            .chain(self.aliases.iter().copied())
            .chain(self.numeric)
    }

    /// Whether it was introduced after the GPU called `name`.
    pub fn is_newer_than(&self, name: &str) -> bool {
        ROW_OF_SPELLING.get(self.name) > ROW_OF_SPELLING.get(name)
    }
}

/// A device that the driver knows by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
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
            .or_else(|| listed(NVIDIA_GPUS, name).map(Self::Nvidia))
            .or_else(|| listed(AMD_GPUS, name).map(Self::Amd))
    }

    /// Reads an item of `-fsycl-targets` that names a device rather than a triple.
    pub fn of_target(target: &str) -> Option<Self> {
        if let Some(name) = target.strip_prefix("nvidia_gpu_") {
            listed(NVIDIA_GPUS, name).map(Self::Nvidia)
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

/// Whether the GPU with this IP version converts bfloat16 in hardware: those with XMX units do.
pub fn has_native_bfloat16(architecture: u32, release: u32) -> bool {
    matches!((architecture, release), (12, 50..=60 | 74) | (20.., _))
}
