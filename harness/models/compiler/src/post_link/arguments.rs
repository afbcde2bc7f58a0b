//! The arguments of `sycl-post-link`, after upstream's `getTripleBasedSYCLPostLinkOpts`.

use fwdcheck_core::{INSTALL_DIR, Quirk, Quirks, Triple};

/// How device code is divided into modules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SplitMode {
    Auto,
    Kernel,
    Source,
    None,
}

impl SplitMode {
    pub fn named(name: &str) -> Option<Self> {
        [Self::Auto, Self::Kernel, Self::Source, Self::None]
            .into_iter()
            .find(|mode| mode.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Kernel => "kernel",
            Self::Source => "source",
            Self::None => "none",
        }
    }
}

/// What the user's flags say about post-link, whatever the target.
#[derive(Clone, Copy, Debug)]
pub struct Settings<'a> {
    pub split: Option<SplitMode>,
    /// `-O2`, or another level.
    pub optimisation: &'a str,
}

impl Settings<'_> {
    pub fn arguments(&self) -> Vec<String> {
        let split = self.split.filter(|mode| *mode != SplitMode::None);
        let mut args = Vec::with_capacity(20);
        args.extend(split.map(|mode| ["-split=", mode.name()].concat()));
        args.extend([self.optimisation, "-device-globals"].map(str::to_owned));
        args
    }
}

pub fn library_folder_argument() -> String {
    ["--device-lib-dir=", INSTALL_DIR, "/lib"].concat()
}

/// The arguments that follow from the triple, in the driver's order.
pub fn triple_arguments(
    triple: Triple,
    split_by_default: bool,
    quirks: Quirks,
) -> impl Iterator<Item = String> {
    let is_vendor_gpu = matches!(triple, Triple::Nvidia | Triple::Amd);
    let has_library_dir = triple.is_jit() && !quirks.has(Quirk::NoDeviceLibDir);
    let library_dir = has_library_dir.then(library_folder_argument);
    let rows = [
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
    let flags = rows
        .into_iter()
        .filter(|(_, applies)| *applies)
        .map(|(flag, _)| flag.to_owned());
    library_dir.into_iter().chain(flags)
}
