//! What each GPU's code costs: bytes in the file, and registers that spill to memory.

use std::collections::BTreeMap;

use fwdcheck_core::program::{Image, Kernel, Program, Resources};
use fwdcheck_rules::{Device, by_gpu_and_kernel};
use serde::Serialize;

use super::Receiver;

#[derive(Clone, Debug, Default)]
pub struct Costs<'a> {
    pub by_gpu: BTreeMap<Receiver, Cost<'a>>,
    /// The SPIR-V that GPU binaries carry for other GPUs.
    pub ir_bytes: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Cost<'a> {
    /// Without any compression.
    pub bytes: u64,
    pub kernels: usize,
    /// The worst first.
    pub spilling: Vec<&'a Resources>,
}

/// Kernels that spill on a GPU, and did not before.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct NewSpills {
    pub device: Device,
    pub kernels: Vec<Kernel>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Growth {
    pub device: Device,
    pub bytes_before: u64,
    pub bytes: u64,
}

impl<'a> Costs<'a> {
    pub fn of(images: impl IntoIterator<Item = &'a Image>) -> Self {
        let mut costs = Self::default();
        for image in images {
            costs.ir_bytes += image.ir.as_ref().map_or(0, |it| it.bytes);
            for build in &image.builds {
                let cost = costs.by_gpu.entry(Receiver::of_gpu(build.ip)).or_default();
                cost.bytes += build.bytes;
                if !image.has_default_constants {
                    cost.kernels += build.resources.len();
                    cost.spilling
                        .extend(build.resources.iter().filter(|it| it.spill_bytes > 0));
                }
            }
        }
        for cost in costs.by_gpu.values_mut() {
            cost.spilling
                .sort_by_key(|it| (std::cmp::Reverse(it.spill_bytes), &it.kernel));
        }
        costs
    }
}

pub(super) fn new_spills(old: &Program, new: &Program) -> Vec<NewSpills> {
    let (before, mut by_gpu) = (by_gpu_and_kernel(old), BTreeMap::<_, Vec<Kernel>>::new());
    for (key @ (gpu, kernel), now) in by_gpu_and_kernel(new) {
        if now.spill_bytes > 0 && before.get(&key).is_none_or(|it| it.spill_bytes == 0) {
            by_gpu.entry(gpu).or_default().push(kernel.clone());
        }
    }
    by_gpu.values_mut().for_each(|it| it.sort_unstable());
    let spills = |(device, kernels)| NewSpills {
        device: Device::from(device),
        kernels,
    };
    by_gpu.into_iter().map(spills).collect()
}

/// A rebuild alone moves a size by less than a hundredth.
pub(super) fn growth(old: &Program, new: &Program) -> Vec<Growth> {
    let [before, after] = [old, new].map(|it| Costs::of(&it.images).by_gpu);
    let grown = |(gpu, Cost { bytes, .. }): (Receiver, Cost)| {
        let bytes_before = before.get(&gpu)?.bytes;
        (bytes > bytes_before + bytes_before / 100).then_some(Growth {
            device: gpu.device()?,
            bytes_before,
            bytes,
        })
    };
    after.into_iter().filter_map(grown).collect()
}
