//! The targets in `-o TARGET,FILE`, for which post-link drops the modules that cannot run.

use std::fmt;

use fwdcheck_core::devices::targets::{INTEL_GPU_PREFIX, IntelGpu};
use fwdcheck_core::{Arg, TEMP_FILE, Triple};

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

    fn parts(self) -> [&'static str; 2] {
        match self {
            Self::Gpu(gpu) => [INTEL_GPU_PREFIX, gpu.name],
            Self::Cpu => [Triple::Cpu.short_name(), ""],
        }
    }

    pub fn has_fp64(self) -> bool {
        !matches!(self, Self::Gpu(gpu) if !gpu.has_fp64)
    }
}

impl fmt::Display for TableTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.parts().into_iter().try_for_each(|it| f.write_str(it))
    }
}

/// The value of `-o`: each target, then the table.
pub fn output_argument(targets: &[TableTarget]) -> Arg {
    if targets.is_empty() {
        return TEMP_FILE.into();
    }
    let start = String::with_capacity(32 * targets.len() + TEMP_FILE.len());
    let list = targets
        .iter()
        .map(|it| it.parts())
        .fold(start, |list, [prefix, name]| list + prefix + name + ",");
    (list + TEMP_FILE).into()
}
