//! Offload targets as the tools name them.

use serde::{Deserialize, Serialize};

/// The architecture of a device triple.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Triple {
    /// `spir64`: SPIR-V for the runtime to compile.
    Jit,
    /// `spir`, for 32-bit hosts.
    Jit32,
    /// `spirv64`, the community's default.
    Spirv,
    /// `spir64_gen`: Intel GPUs ahead of time, through ocloc.
    Gpu,
    /// `spir64_x86_64`: CPUs ahead of time, through opencl-aot.
    Cpu,
    Nvidia,
    Amd,
    NativeCpu,
}

impl Triple {
    pub const ALL: [Self; 8] = [
        Self::Jit,
        Self::Jit32,
        Self::Spirv,
        Self::Gpu,
        Self::Cpu,
        Self::Nvidia,
        Self::Amd,
        Self::NativeCpu,
    ];

    /// Reads a short or a long triple, whatever its vendor, system and environment.
    pub fn parse(text: &str) -> Option<Self> {
        // intel/llvm gives each AMD GPU a triple of its own: `amdgpu9.00-amd-amdhsa`.
        if text.starts_with("amdgpu") && text.ends_with("-amd-amdhsa") {
            return Some(Self::Amd);
        }
        Self::ALL.into_iter().find(|triple| {
            let rest = text.strip_prefix(triple.short_name());
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
        })
    }

    pub fn short_name(self) -> &'static str {
        match self {
            Self::Jit => "spir64",
            Self::Jit32 => "spir",
            Self::Spirv => "spirv64",
            Self::Gpu => "spir64_gen",
            Self::Cpu => "spir64_x86_64",
            Self::Nvidia => "nvptx64",
            Self::Amd => "amdgcn",
            Self::NativeCpu => "native_cpu",
        }
    }

    pub fn full_name(self) -> &'static str {
        match self {
            Self::Jit => "spir64-unknown-unknown",
            Self::Jit32 => "spir-unknown-unknown",
            Self::Spirv => "spirv64-unknown-unknown",
            Self::Gpu => "spir64_gen-unknown-unknown",
            Self::Cpu => "spir64_x86_64-unknown-unknown",
            Self::Nvidia => "nvptx64-nvidia-cuda",
            Self::Amd => "amdgcn-amd-amdhsa",
            Self::NativeCpu => "native_cpu",
        }
    }

    pub fn is_jit(self) -> bool {
        matches!(self, Self::Jit | Self::Jit32 | Self::Spirv)
    }

    /// Whether ocloc or opencl-aot compiles it.
    pub fn is_spir_aot(self) -> bool {
        matches!(self, Self::Gpu | Self::Cpu)
    }

    pub fn is_spir(self) -> bool {
        self.is_jit() || self.is_spir_aot()
    }
}
