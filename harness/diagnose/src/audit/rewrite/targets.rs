//! Telling the targets of a plan apart, and renaming them.

use fwdcheck_core::Triple;
use fwdcheck_core::devices::targets::{INTEL_GPU_PREFIX, IntelGpu};

use crate::audit::plan::Recipe;

pub const GENERIC_GPU: &str = "spir64_gen";

pub fn is_alias(target: &str) -> bool {
    target.starts_with(INTEL_GPU_PREFIX)
}

pub fn is_generic_gpu(target: &str) -> bool {
    Triple::parse(target) == Some(Triple::Gpu)
}

/// Changes each target that the flags name, in `-fsycl-targets=` and after `-X…=`.
pub fn rename_targets<'n>(plan: &mut Recipe, rename: impl Fn(&str) -> Option<&'n str>) {
    for flag in plan.flags_mut() {
        let names_targets = flag.targets().is_some() || flag.addressee().is_some();
        let Some((stem, list)) = flag.name.split_once('=').filter(|_| names_targets) else {
            continue;
        };
        let mut renamed = Vec::new();
        for target in list.split(',').map(|it| rename(it).unwrap_or(it)) {
            if !renamed.contains(&target) {
                renamed.push(target);
            }
        }
        let name = format!("{stem}={}", renamed.join(","));
        if name != flag.name {
            flag.rename(name);
        }
    }
}

/// The name under which ocloc knows the device of an `intel_gpu_*` target.
pub fn arch(target: &str) -> Option<&'static str> {
    IntelGpu::of_target(target).map(|gpu| gpu.name)
}
