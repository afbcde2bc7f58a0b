//! What happens when a program first runs a kernel on a GPU.

use fwdcheck_core::program::{ArchName, Build, Format, Image, KernelGroup, Program};
use fwdcheck_core::{Triple, named_enum};

use crate::{Gpu, Lack, options};

named_enum! {
    /// The best first.
    Outcome {
        Ready "ready"
        Compiles "compiles"
        NotJudged "not-judged"
        Fails "fails"
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Reason {
    OwnCode,
    /// The binary is for a product whose code it runs.
    CompatibleCode,
    Jit,
    /// It is handed a binary for other GPUs, and compiles the SPIR-V in that.
    OtherBinary,
    /// Likewise, but there is no SPIR-V in it.
    OtherBinaryWithoutIr,
    /// Each image of the kernel is for another architecture, or another kind of device.
    NoImage,
    Unregistered,
    Lacks(Lack),
    /// The image lists the kernel, and its binary has no code for it.
    CodeRemoved,
    NoCode,
    Unlinked,
    /// The binary does not say which GPU it is for.
    UnnamedGpu,
    /// The program is community clang's, which has a run time of its own.
    OtherRuntime,
}

#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    pub gpu: &'static Gpu,
    pub reason: Reason,
    /// What the run time hands to the GPU driver.
    pub image: Option<&'a Image>,
    /// What the driver loads of that.
    pub build: Option<&'a Build>,
}

impl<'a> Launch<'a> {
    /// Of any kernel in `group`, which is one of `program`'s.
    pub fn of(program: &Program, group: &KernelGroup<'a>, gpu: &'static Gpu) -> Self {
        let (image, mut build) = (chosen(&group.images, gpu), None);
        let any = |is: fn(&Image) -> bool| group.images.iter().any(|it| is(it));
        let is_community = program
            .runtime
            .as_ref()
            .is_some_and(|it| it.contains(Program::COMMUNITY_RUNTIME));
        let reason = match image {
            _ if is_community => Reason::OtherRuntime,
            _ if any(|it| !it.linked) && image.is_none() => Reason::Unlinked,
            None if any(|it| it.is_unregistered) && !any(|it| !it.is_unregistered) => {
                Reason::Unregistered
            }
            // sycl-post-link leaves out what a GPU could not run.
            None if let Some(lack) = group.images.first().and_then(|it| gpu.lack(it)) => {
                Reason::Lacks(lack)
            }
            None => Reason::NoImage,
            Some(image) if let Some(lack) = gpu.lack(image) => Reason::Lacks(lack),
            Some(image) => match image.format {
                Format::Spirv => Reason::Jit,
                Format::GpuBinary | Format::FatArchive => {
                    build = gpu.build_in(image);
                    match build {
                        Some(it) if !it.has_code_for(group.kernels[0]) => Reason::CodeRemoved,
                        Some(it) if it.ip.is_some_and(|ip| gpu.is_chip(ip)) => Reason::OwnCode,
                        Some(_) => Reason::CompatibleCode,
                        None if image.builds.iter().any(|it| it.ip.is_none()) => Reason::UnnamedGpu,
                        None if image.ir.is_some() => Reason::OtherBinary,
                        None => Reason::OtherBinaryWithoutIr,
                    }
                }
                _ => Reason::NoCode,
            },
        };
        Self {
            gpu,
            reason,
            image,
            build,
        }
    }

    pub fn outcome(&self) -> Outcome {
        use Reason::*;
        match self.reason {
            OwnCode | CompatibleCode => Outcome::Ready,
            Jit | OtherBinary => Outcome::Compiles,
            Unlinked | UnnamedGpu | OtherRuntime => Outcome::NotJudged,
            OtherBinaryWithoutIr | NoImage | Unregistered | Lacks(_) | CodeRemoved | NoCode => {
                Outcome::Fails
            }
        }
    }

    /// The options that its code is built with, if it runs.
    pub fn options(&self) -> Option<String> {
        match (self.outcome(), self.build) {
            (Outcome::Ready, Some(build)) => Some(build.options.trim().to_owned()),
            (Outcome::Compiles, _) => Some(options::at_run_time(self.image?, self.gpu)),
            _ => None,
        }
    }
}

/// The run time tries one image, and no failure leads it to another.
fn chosen<'a>(images: &[&'a Image], gpu: &Gpu) -> Option<&'a Image> {
    let is_for_it = |arches: &ArchName| arches.items().any(|it| gpu.takes_images_for(it));
    // Of equals it takes the one that was registered last. A copy with default constants stands for its original.
    let last = |is_of: fn(Triple) -> bool| {
        let is_candidate = |it: &&Image| {
            it.linked
                && !it.is_unregistered
                && !it.has_default_constants
                && it.target.triple().is_some_and(is_of)
                && it.arch.as_ref().is_none_or(is_for_it)
        };
        images.iter().copied().rfind(is_candidate)
    };
    last(|it| it == Triple::Gpu).or_else(|| last(Triple::is_jit))
}
