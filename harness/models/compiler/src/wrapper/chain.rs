//! One target's way from its images to its backend.

use fwdcheck_core::address::Addressed;
use fwdcheck_core::devices::targets::IntelGpu;
use fwdcheck_core::words::{Word, copy, split_spaces};
use fwdcheck_core::{Arg, Job, Quirk, Quirks, TEMP_FILE, Tool, Triple};

use crate::backend::embedding_args;
use crate::backend::implied::Implied;
use crate::backend::libraries::{self, Flavour};
use crate::backend::selection::Selection;
use crate::post_link::{TableTarget, output_argument, triple_arguments};
use crate::wrapper::arguments::Arguments;
use crate::wrapper::{Image, WrapperError};

/// One (triple, arch) of a link.
pub(crate) struct LinkTarget<'a> {
    pub triple: Triple,
    /// At least one.
    pub images: &'a [&'a Image],
    pub arguments: &'a Arguments<'a>,
    pub quirks: Quirks,
}

pub(crate) fn run(target: &LinkTarget<'_>, jobs: &mut Vec<Job>) -> Result<(), WrapperError> {
    let triple = target.triple;
    let user = target.user_options()?;
    if triple.is_spir()
        && target.images[0].triple != triple.full_name()
        && target.quirks.has(Quirk::TripleTakenAsWritten)
    {
        return Err(WrapperError::NoDeviceLibraries);
    }
    if target.quirks.has(Quirk::DeviceLtoFails) && target.images.iter().any(|it| it.is_for_full_lto)
    {
        return Err(WrapperError::DeviceLinkFailed);
    }
    let arch = target.images[0].bound_arch();
    let selection = Selection::of_call(triple, arch, &user.compile);

    jobs.push(target.link_libraries(&selection));
    jobs.push(target.post_link(&selection, &user.compile));
    jobs.extend(triple.is_spir().then(|| target.translate()));

    let implied = target.implied_options(&selection);
    if triple.is_spir_aot() {
        jobs.push(aot_job(triple, arch, implied, user.compile));
    } else if !target.arguments.makes_syclbin {
        jobs.push(Job::new(
            Tool::JitImage,
            embedding_args(triple, &[&implied, &user.compile], &user.link),
        ));
    }
    Ok(())
}

/// The call of ocloc or opencl-aot, as linker wrappers write it.
pub(super) fn aot_job(
    triple: Triple,
    arch: Option<&str>,
    implied: Vec<Arg>,
    user: Vec<impl Into<String>>,
) -> Job {
    let mut job = match triple {
        Triple::Gpu => Job::starting(Tool::Ocloc, ["-output_no_suffix", "-spirv_input"]),
        _ => Job::starting(Tool::OpenclAot, ["--device=cpu"]),
    };
    if let (Triple::Gpu, Some(arch)) = (triple, arch) {
        job.extend(["-device".into(), copy(arch)]);
    }
    job.extend(implied);
    job.extend_with_copies(user);
    match triple {
        Triple::Gpu => job.extend(["-output", TEMP_FILE, "-file", TEMP_FILE]),
        _ => job.extend(["-o", TEMP_FILE, TEMP_FILE]),
    }
    job
}

impl LinkTarget<'_> {
    /// The flags of every step count; only here are the devices known that are really built.
    fn implied_options(&self, selection: &Selection) -> Vec<Arg> {
        let is_lost = !self.triple.is_spir_aot() && self.quirks.has(Quirk::JitImageOptionsLost);
        if is_lost || self.quirks.has(Quirk::ImpliedPerStep) {
            return Vec::new();
        }
        let mut implied = Implied::default();
        let of_images = self
            .images
            .iter()
            .flat_map(|image| split_spaces(&image.implying_flags));
        for flag in of_images.chain(self.arguments.implying_flags.iter().copied()) {
            implied.add_flag(flag);
        }
        let pvc = selection.pvc_names();
        implied.options(self.triple, self.arguments.windows_host, &pvc)
    }

    fn link_libraries(&self, selection: &Selection) -> Job {
        let (triple, quirks, mut chosen) = (self.triple, self.quirks, Vec::new());
        if !quirks.has(Quirk::Bfloat16FromText) {
            let is_native = selection.has_native_bfloat16(quirks);
            chosen.extend(libraries::bfloat16(triple, is_native));
        }
        if let Some(kind) = self.arguments.sanitizer {
            let flavour = Flavour::of(triple, selection);
            chosen.extend(libraries::sanitizer(kind, triple, flavour, quirks));
        }
        if quirks.has(Quirk::LibrariesAtCompile) {
            chosen.clear();
        }
        // The driver's libraries are unpacked to temporary files, so alone they show no name.
        if !chosen.is_empty() {
            chosen.extend(&self.arguments.libraries);
        }
        libraries::link_job(chosen)
    }

    fn post_link(&self, selection: &Selection, tokens: &[Word<'_>]) -> Job {
        if let Some(mode) = self.arguments.post_link_library {
            return crate::post_link::library_call(mode);
        }
        let table = output_argument(&self.table_targets(selection, tokens));
        let mut args = Vec::<Arg>::with_capacity(24);
        // For a Windows host the wrapper names no folder of libraries.
        let quirks = if self.arguments.windows_host {
            self.quirks.with(Quirk::NoDeviceLibDir)
        } else {
            self.quirks
        };
        args.extend(triple_arguments(self.triple, true, quirks));
        // The wrapper's order differs from the driver's in this one place.
        if let Some(properties) = args.iter().position(|arg| arg == "-properties") {
            args.swap(properties, properties + 1);
        }
        if !self.triple.is_spir() && self.quirks.has(Quirk::LibDirForOtherVendors) {
            args.insert(0, crate::post_link::LIBRARY_FOLDER_ARGUMENT.into());
        }
        if self.arguments.allows_image_dependencies {
            args.retain(|arg| arg != "-emit-only-kernels-as-entry-points");
        }
        if self.arguments.makes_syclbin
            && let Some(symbols) = args.iter().position(|arg| arg == "-symbols")
        {
            args.insert(symbols + 1, "-emit-kernel-names".into());
        }
        self.add_own_tokens(&self.arguments.post_link, &mut args);
        args.extend(["-o".into(), table, TEMP_FILE.into()]);
        Job::new(Tool::SyclPostLink, args)
    }

    fn table_targets(&self, selection: &Selection, tokens: &[Word<'_>]) -> Vec<TableTarget> {
        let names_device = || {
            tokens
                .iter()
                .flat_map(|token| split_spaces(token))
                .any(|word| word == "-device")
        };
        let gpus = match self.triple {
            _ if self.quirks.has(Quirk::WrapperTellsPostLinkNothing) => Vec::new(),
            Triple::Cpu => return vec![TableTarget::Cpu],
            Triple::Gpu if !names_device() => self.images[0]
                .bound_arch()
                .and_then(IntelGpu::named)
                .into_iter()
                .collect(),
            Triple::Gpu if !self.quirks.has(Quirk::PostLinkToldAliasesOnly) => selection.targets(),
            _ => Vec::new(),
        };
        gpus.into_iter().map(TableTarget::Gpu).collect()
    }

    /// An option with an address is one token; one without is split at its spaces.
    fn add_own_tokens(&self, options: &[Addressed<'_>], args: &mut Vec<Arg>) {
        for option in options
            .iter()
            .filter(|it| it.applies_to(&self.images[0].triple, self.images[0].arch()))
        {
            if option.has_address() {
                args.push(copy(option.value));
            } else {
                args.extend(split_spaces(option.value).map(copy));
            }
        }
    }

    fn translate(&self) -> Job {
        let mut job = Job::starting(Tool::LlvmSpirv, []);
        self.add_own_tokens(&self.arguments.translator, &mut job.args);
        job.extend(["-o", TEMP_FILE, TEMP_FILE]);
        job
    }
}
