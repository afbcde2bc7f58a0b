//! A binary's kernels, by the device and the options that they have code for.

use std::collections::BTreeMap;
use std::fmt;

use foldhash::{HashMap, HashSet};
use fwdcheck_core::Triple;
use fwdcheck_core::devices::IpVersion;
use fwdcheck_core::program::{ArchName, Aspect, Format, Image, Kernel, Target};
use fwdcheck_rules::Device;
use fwdcheck_runtime::{Gpu, Lack};

/// How far the code is from running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Stage {
    Ready,
    /// The runtime compiles it at each kernel's first use.
    Jit,
    /// An object's code, which the device link has yet to finish.
    Unlinked,
}

/// Whom an image's code is for.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Receiver {
    /// By its usual version.
    Gpu(IpVersion),
    /// The binary does not say which.
    UnnamedGpu,
    Other(Target, Option<ArchName>),
}

impl Receiver {
    pub fn of_gpu(ip: Option<IpVersion>) -> Self {
        ip.map_or(Self::UnnamedGpu, |ip| Self::Gpu(ip.usual()))
    }

    /// The device of the rules, which know no arch but an Intel GPU's.
    pub fn device(&self) -> Option<Device> {
        match self {
            Self::Gpu(ip) => Some((*ip).into()),
            Self::UnnamedGpu => Some(Triple::Gpu.into()),
            Self::Other(target, _) => target.triple().map(Device::from),
        }
    }

    /// Its name in a sentence.
    pub fn in_words(&self) -> String {
        match (self, self.device()) {
            (Self::UnnamedGpu, _) => "an unnamed GPU".to_owned(),
            (Self::Gpu(_) | Self::Other(_, None), Some(device)) => device.in_words(),
            _ => format!("the {self} image"),
        }
    }
}

impl fmt::Display for Receiver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Gpu(ip) => Device::from(*ip).fmt(f),
            Self::UnnamedGpu => f.pad("unnamed GPU"),
            Self::Other(target, None) => target.fmt(f),
            Self::Other(target, Some(arch)) => f.pad(&format!("{target} {arch}")),
        }
    }
}

/// The kernels that one receiver has, with one set of options.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row<'a> {
    pub stage: Stage,
    pub receiver: Receiver,
    /// What ocloc built with, or what a JIT image or an object stores. Other ready code records none.
    pub options: &'a str,
    pub link_options: &'a str,
    pub kernels: HashSet<&'a Kernel>,
}

#[derive(Clone, Debug, Default)]
pub struct Coverage<'a> {
    /// Ready code first, and GPUs from old to new.
    pub rows: Vec<Row<'a>>,
    /// Every kernel that any image lists, with the last that does.
    images: HashMap<&'a Kernel, &'a Image>,
}

impl<'a> Coverage<'a> {
    pub fn of(images: impl IntoIterator<Item = &'a Image>) -> Self {
        let mut listed = HashMap::default();
        let mut rows = BTreeMap::<_, HashSet<_>>::new();
        for image in images {
            listed.extend(image.kernels.iter().map(|kernel| (kernel, image)));
            for build in &image.builds {
                let gpu = Receiver::of_gpu(build.ip);
                let row = (Stage::Ready, gpu, build.options.trim(), "");
                rows.entry(row).or_default().extend(image.kernels_of(build));
            }
            if let Some(stage) = stage_without_builds(image) {
                let arch = image.arch.clone().filter(|_| stage != Stage::Jit);
                let receiver = Receiver::Other(image.target.clone(), arch);
                let (compile, link) = (image.compile_options.trim(), image.link_options.trim());
                let row = match stage {
                    Stage::Ready => (stage, receiver, "", ""),
                    _ => (stage, receiver, compile, link),
                };
                rows.entry(row).or_default().extend(&image.kernels);
            }
        }
        let mut rows: Vec<_> = (rows.into_iter())
            .map(|((stage, receiver, options, link_options), kernels)| Row {
                stage,
                receiver,
                options,
                link_options,
                kernels,
            })
            .collect();
        // Beside a receiver's kernels, an image without any is a device library.
        let served = rows.iter().filter(|row| !row.kernels.is_empty());
        let served: HashSet<_> = served
            .map(|row| (row.stage, row.receiver.clone()))
            .collect();
        rows.retain(|row| {
            !row.kernels.is_empty() || !served.contains(&(row.stage, row.receiver.clone()))
        });
        Self {
            rows,
            images: listed,
        }
    }

    pub fn kernel_count(&self) -> usize {
        self.images.len()
    }

    pub fn kernels(&self) -> impl Iterator<Item = &'a Kernel> {
        self.images.keys().copied()
    }

    /// The kernels of the rows that `is_wanted` picks.
    pub fn kernels_where(&self, is_wanted: impl Fn(&Row<'_>) -> bool) -> HashSet<&'a Kernel> {
        let rows = self.rows.iter().filter(|row| is_wanted(row));
        rows.flat_map(|row| row.kernels.iter().copied()).collect()
    }

    /// Those of `kernels` that have no code from which a device could yet be served.
    pub(crate) fn unbuildable(&self, kernels: &[&Kernel]) -> Vec<Kernel> {
        let buildable = self.kernels_where(|row| row.stage != Stage::Ready);
        let others = kernels.iter().filter(|it| !buildable.contains(*it));
        others.copied().cloned().collect()
    }

    /// Each named GPU that has a binary, with its kernels.
    pub(crate) fn gpus(&self) -> BTreeMap<IpVersion, HashSet<&'a Kernel>> {
        let mut gpus = BTreeMap::<_, HashSet<_>>::new();
        for row in &self.rows {
            if let Receiver::Gpu(ip) = row.receiver {
                gpus.entry(ip).or_default().extend(&row.kernels);
            }
        }
        gpus
    }

    /// What `kernel` needs and `gpu` is known not to have. The compiler leaves such a kernel out.
    pub fn lack(&self, kernel: &Kernel, gpu: IpVersion) -> Option<Lack> {
        let image = self.images.get(kernel)?;
        match Gpu::of_chip(gpu) {
            Some(gpu) => gpu.lack(image),
            None => (image.needs.aspects.contains(&Aspect::FP64) && !gpu.has_fp64())
                .then_some(Lack::Aspect(Aspect::FP64)),
        }
    }

    /// How many kernels `gpu` has no code for because it could not run them, by what it lacks.
    pub fn left_out_on_purpose(&self, gpu: IpVersion) -> BTreeMap<Lack, usize> {
        let ready = self.kernels_where(|row| row.receiver == Receiver::Gpu(gpu));
        let mut counts = BTreeMap::new();
        for kernel in self.kernels().filter(|kernel| !ready.contains(kernel)) {
            if let Some(lack) = self.lack(kernel, gpu) {
                *counts.entry(lack).or_default() += 1;
            }
        }
        counts
    }
}

/// Nothing for an image of GPU binaries, or for one that holds no code at all.
fn stage_without_builds(image: &Image) -> Option<Stage> {
    let triple = image.target.triple();
    let is_jit_target = !triple.is_some_and(Triple::is_spir_aot);
    match image.format {
        Format::GpuBinary | Format::FatArchive | Format::Empty => None,
        _ if !image.linked => Some(Stage::Unlinked),
        Format::Spirv | Format::Bitcode => is_jit_target.then_some(Stage::Jit),
        Format::Unknown if triple.is_some_and(Triple::is_spir) => None,
        _ => Some(Stage::Ready),
    }
}
