//! The device libraries whose choice depends on the device.

use fwdcheck_core::words::glue;
use fwdcheck_core::{Arg, INSTALL_DIR, Job, Quirk, Quirks, TEMP_FILE, Tool, Triple};

use crate::backend::selection::Selection;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sanitizer {
    Address,
    Memory,
    Thread,
}

impl Sanitizer {
    pub fn of_flag(flag: &str) -> Option<Self> {
        Self::named(flag.strip_prefix("-fsanitize=")?)
    }

    pub fn named(name: &str) -> Option<Self> {
        let mut all = [Self::Address, Self::Memory, Self::Thread].into_iter();
        all.find(|it| it.flag().strip_prefix("-fsanitize=") == Some(name))
    }

    pub fn flag(self) -> &'static str {
        match self {
            Self::Address => "-fsanitize=address",
            Self::Memory => "-fsanitize=memory",
            Self::Thread => "-fsanitize=thread",
        }
    }
}

/// The device that a sanitizer library is specialised for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavour {
    Generic,
    Cpu,
    Pvc,
    Dg2,
}

impl Flavour {
    pub fn of(triple: Triple, selection: &Selection) -> Self {
        match triple {
            Triple::Cpu => Self::Cpu,
            Triple::Gpu if selection.is_only_pvc() => Self::Pvc,
            Triple::Gpu if selection.is_only_dg2() => Self::Dg2,
            _ => Self::Generic,
        }
    }
}

/// A library's name, without folder and extension.
pub type Library = &'static str;

/// A JIT image gets none: the runtime chooses.
pub fn bfloat16(triple: Triple, gpus_are_native: bool) -> Option<Library> {
    match triple {
        Triple::Gpu if gpus_are_native => Some("libsycl-native-bfloat16"),
        Triple::Gpu | Triple::Cpu => Some("libsycl-fallback-bfloat16"),
        _ => None,
    }
}

pub fn sanitizer(
    sanitizer: Sanitizer,
    triple: Triple,
    flavour: Flavour,
    quirks: Quirks,
) -> Option<Library> {
    use Flavour::{Cpu, Dg2, Pvc};
    use Sanitizer::{Address, Memory, Thread};
    Some(match (sanitizer, flavour) {
        _ if !triple.is_spir() => return None,
        (Address, Cpu) => "libsycl-asan-cpu",
        (Address, Pvc) => "libsycl-asan-pvc",
        (Address, Dg2) => "libsycl-asan-dg2",
        (Address, _) => "libsycl-asan",
        (Memory, _) if quirks.has(Quirk::OneMemorySanitizer) => "libsycl-msan",
        (Memory, Cpu) => "libsycl-msan-cpu",
        (Memory, Pvc) => "libsycl-msan-pvc",
        (Memory, _) => "libsycl-msan",
        (Thread, _) if quirks.has(Quirk::NoThreadSanitizer) => return None,
        (Thread, _) if quirks.has(Quirk::OneThreadSanitizer) => "libsycl-tsan",
        (Thread, Cpu) => "libsycl-tsan-cpu",
        (Thread, Pvc) => "libsycl-tsan-pvc",
        (Thread, _) => "libsycl-tsan",
    })
}

/// The job that links `libraries` into a target's device code.
pub fn link_job<'a>(libraries: impl IntoIterator<Item = &'a str>) -> Job {
    let mut job = Job::starting(Tool::LlvmLink, ["-only-needed", TEMP_FILE]);
    libraries.into_iter().for_each(|it| job.push(path(it)));
    job.extend(["-o", TEMP_FILE]);
    job
}

pub fn path(library: &str) -> Arg {
    glue([INSTALL_DIR, "/lib/", library, ".bc"])
}
