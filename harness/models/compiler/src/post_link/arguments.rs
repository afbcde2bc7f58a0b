//! The arguments of `sycl-post-link`, after upstream's `getTripleBasedSYCLPostLinkOpts`.

use fwdcheck_core::words::glue;
use fwdcheck_core::{Arg, Quirk, Quirks, Triple, named_enum};

named_enum! {
    /// How device code is divided into modules.
    SplitMode {
        Auto "auto"
        Kernel "kernel"
        Source "source"
        None "none"
    }
}

/// What the user's flags say about post-link, whatever the target.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub split: Option<SplitMode>,
    /// `-O2`, or another level.
    pub optimisation: &'static str,
}

impl Settings {
    pub fn arguments(&self) -> Vec<Arg> {
        let split = self.split.filter(|mode| *mode != SplitMode::None);
        let mut args = Vec::with_capacity(20);
        args.extend(split.map(|mode| glue(["-split=", mode.name()])));
        args.extend([self.optimisation, "-device-globals"].map(Arg::from));
        args
    }
}

pub const LIBRARY_FOLDER_ARGUMENT: &str = "--device-lib-dir=<install>/lib";

/// The arguments that follow from the triple, in the driver's order.
pub fn triple_arguments(
    triple: Triple,
    split_by_default: bool,
    quirks: Quirks,
) -> impl Iterator<Item = Arg> {
    let is_vendor_gpu = matches!(triple, Triple::Nvidia | Triple::Amd);
    let has_library_dir = triple.is_jit() && !quirks.has(Quirk::NoDeviceLibDir);
    let rows = [
        (LIBRARY_FOLDER_ARGUMENT, has_library_dir),
        ("-properties", true),
        ("-spec-const=native", triple.is_jit()),
        ("-spec-const=emulation", !triple.is_jit()),
        ("-split=auto", split_by_default),
        ("-emit-only-kernels-as-entry-points", !is_vendor_gpu),
        ("-emit-param-info", triple != Triple::Amd),
        ("-emit-program-metadata", !triple.is_spir()),
        ("-symbols", true),
        ("-emit-exported-symbols", true),
        ("-emit-imported-symbols", true),
        ("-split-esimd", triple.is_spir()),
        ("-lower-esimd", true),
    ];
    rows.into_iter()
        .filter(|(_, applies)| *applies)
        .map(|(flag, _)| flag.into())
}
