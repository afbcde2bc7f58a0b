//! How the registers and the SIMD width of kernels differ, which shows whether an option worked.

use foldhash::{HashMap, HashSet};
use fwdcheck_core::devices::IpVersion;
use fwdcheck_core::program::{Kernel, Program, Resources};

use super::change::{Change, ChangeKind, merged};

/// What each kernel takes of each GPU. Of several builds, the run time takes the last.
pub fn by_gpu_and_kernel(program: &Program) -> HashMap<(IpVersion, &Kernel), &Resources> {
    let builds = program
        .images
        .iter()
        .filter(|it| !it.has_default_constants)
        .flat_map(|it| &it.builds);
    let named = builds.filter_map(|build| Some((build.ip?.usual(), &build.resources)));
    named
        .flat_map(|(ip, all)| all.iter().map(move |it| ((ip, &it.kernel), it)))
        .collect()
}

pub fn changes(old: &Program, new: &Program) -> Vec<Change> {
    let (before, after) = (by_gpu_and_kernel(old), by_gpu_and_kernel(new));
    let mut changed = std::collections::BTreeMap::<_, Vec<&Kernel>>::new();
    for (key @ (gpu, kernel), was) in &before {
        let Some(is) = after.get(key) else { continue };
        for (is_width, was, is) in [
            (false, was.registers, is.registers),
            (true, was.simd, is.simd),
        ] {
            if was != is {
                changed
                    .entry((*gpu, is_width, was, is))
                    .or_default()
                    .push(kernel);
            }
        }
    }
    let changes = changed.iter().map(|(&(gpu, is_width, was, is), kernels)| {
        let what = match is_width {
            true => format!("now has SIMD width {is} in place of {was}"),
            false => format!("now has {is} registers in place of {was}"),
        };
        let change = Change::of_device(ChangeKind::Resources, &gpu.into(), &what);
        (change, &kernels[..])
    });
    let kernels = HashSet::from_iter(before.keys().map(|(_, kernel)| kernel));
    merged(changes, kernels.len())
}
