//! What community clang's wrapper and `clang-sycl-linker` should do with one target's images.

use fwdcheck_core::address::Addressed;
use fwdcheck_core::devices::targets::Arch;
use fwdcheck_core::flags::AotBackend;
use fwdcheck_core::words::glue;
use fwdcheck_core::{Arg, Job, SYCL_LINKER, TEMP_FILE, Tool, Triple};

use crate::backend::embedding_args;
use crate::backend::implied::{Implied, PvcNames};
use crate::backend::options::split_joined;
use crate::wrapper::chain::aot_job;
use crate::wrapper::image::Image;

/// The linker's job and then its backend's.
pub(crate) fn jobs(wrapper_args: &[Arg], image: &Image) -> [Job; 2] {
    let linker = linker(wrapper_args, image);
    let backend = backend(&linker);
    [linker, backend]
}

fn linker(wrapper_args: &[Arg], image: &Image) -> Job {
    let values = |option: &'static str| {
        let all = wrapper_args
            .iter()
            .filter_map(move |arg| arg.strip_prefix(option));
        let own = all
            .map(Addressed::parse)
            .filter(|it| it.applies_to(&image.triple, image.arch()));
        own.map(|it| it.value)
    };
    let mut implied = Implied::default();
    for flag in values("--device-compiler=") {
        implied.add_flag(flag);
    }
    // With no register default, as on a Windows host.
    let implied = implied.options(Triple::Gpu, true, &PvcNames::default());
    let mut job = Job::starting(Tool::Other(SYCL_LINKER.into()), [TEMP_FILE]);
    job.push(glue(["-arch=", image.bound_arch().unwrap_or_default()]));
    job.extend(
        implied
            .iter()
            .map(|it| glue([AotBackend::Ocloc.option(), it])),
    );
    job.extend_with_copies(values("--device-linker="));
    job
}

fn backend(linker: &Job) -> Job {
    let name = linker.values("-arch=").next().unwrap_or_default();
    let backend = match Arch::named(name) {
        Some(Arch::IntelGpu(_)) => AotBackend::Ocloc,
        Some(Arch::IntelCpu(_)) => AotBackend::OpenclAot,
        _ => return Job::new(Tool::JitImage, embedding_args(Triple::Spirv, &[], &[])),
    };
    let options = split_joined(linker.values(backend.option()));
    aot_job(backend.triple(), Some(name), Vec::new(), options)
}
