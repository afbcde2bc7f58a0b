//! The targets in `-o TARGET,FILE`, for which post-link drops the modules that cannot run.

use std::fmt::{self, Write};

use fwdcheck_core::devices::targets::{INTEL_GPU_PREFIX, IntelGpu};
use fwdcheck_core::{TEMP_FILE, Triple};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TableTarget {
    Gpu(&'static IntelGpu),
    Cpu,
}

impl TableTarget {
    /// Only a GPU's own name counts here, none of its aliases.
    pub fn named(name: &str) -> Option<Self> {
        if name == Triple::Cpu.short_name() {
            return Some(Self::Cpu);
        }
        let arch = name.strip_prefix(INTEL_GPU_PREFIX)?;
        IntelGpu::named(arch)
            .filter(|gpu| gpu.name == arch)
            .map(Self::Gpu)
    }

    pub fn has_fp64(self) -> bool {
        !matches!(self, Self::Gpu(gpu) if !gpu.facts().has_fp64)
    }
}

impl fmt::Display for TableTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Gpu(gpu) => write!(f, "{INTEL_GPU_PREFIX}{}", gpu.name),
            Self::Cpu => f.write_str(Triple::Cpu.short_name()),
        }
    }
}

/// The value of `-o`: each target, then the table.
pub fn output_argument(targets: &[TableTarget]) -> String {
    let mut value = String::with_capacity(32 * targets.len() + TEMP_FILE.len());
    for target in targets {
        write!(value, "{target},").expect("a String takes any text");
    }
    value + TEMP_FILE
}
