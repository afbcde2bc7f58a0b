//! What community clang's wrapper and `clang-sycl-linker` should do with one target's images.

use fwdcheck_core::address::Addressed;
use fwdcheck_core::devices::targets::Arch;
use fwdcheck_core::flags::AotBackend;
use fwdcheck_core::{Job, SYCL_LINKER, TEMP_FILE, Tool, Triple};

use crate::backend::implied::{Implied, PvcNames};
use crate::backend::options::split_joined;
use crate::wrapper::image::Image;

/// The linker's job and then its backend's.
pub(crate) fn jobs(wrapper_args: &[String], image: &Image) -> [Job; 2] {
    let linker = linker(wrapper_args, image);
    let backend = backend(&linker);
    [linker, backend]
}

fn linker(wrapper_args: &[String], image: &Image) -> Job {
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
    let mut job = Job::starting(Tool::Other(SYCL_LINKER.to_owned()), [TEMP_FILE]);
    job.args
        .push(["-arch=", image.bound_arch().unwrap_or_default()].concat());
    job.args.extend(
        implied
            .iter()
            .map(|it| [AotBackend::Ocloc.option(), it].concat()),
    );
    job.args
        .extend(values("--device-linker=").map(str::to_owned));
    job
}

fn backend(linker: &Job) -> Job {
    let name = linker.values("-arch=").next().unwrap_or_default();
    let (tool, before, backend, after): (_, &[&str], _, &[&str]) = match Arch::named(name) {
        Some(Arch::IntelGpu(_)) => (
            Tool::Ocloc,
            &["-output_no_suffix", "-spirv_input", "-device", name],
            AotBackend::Ocloc,
            &["-output", TEMP_FILE, "-file", TEMP_FILE],
        ),
        Some(Arch::IntelCpu(_)) => (
            Tool::OpenclAot,
            &["--device=cpu"],
            AotBackend::OpenclAot,
            &["-o", TEMP_FILE, TEMP_FILE],
        ),
        _ => {
            return Job::new(
                Tool::JitImage,
                [["-target=", Triple::Spirv.short_name()].concat()],
            );
        }
    };
    let mut job = Job::starting(tool, before.iter().copied());
    job.args
        .append(&mut split_joined(linker.values(backend.option())));
    job.args.extend(after.iter().map(|arg| (*arg).to_owned()));
    job
}
