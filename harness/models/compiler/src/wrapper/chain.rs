//! One target's way from its images to its backend.

use fwdcheck_core::address::Addressed;
use fwdcheck_core::devices::targets::IntelGpu;
use fwdcheck_core::words::split_spaces;
use fwdcheck_core::{Job, Quirk, Quirks, TEMP_FILE, Tool, Triple};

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
    let mut user = target.user_options()?;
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
    let selection = if triple == Triple::Gpu {
        Selection::of(arch, &user.compile)
    } else {
        Selection::default()
    };

    jobs.push(target.link_libraries(&selection));
    jobs.push(target.post_link(&selection, &user.compile));
    jobs.extend(triple.is_spir().then(|| target.translate()));

    let mut options = target.implied_options(&selection);
    options.append(&mut user.compile);
    let (tool, before, after): (_, &[&str], &[&str]) = match (triple, arch) {
        (Triple::Gpu, Some(arch)) => (
            Tool::Ocloc,
            &["-output_no_suffix", "-spirv_input", "-device", arch],
            OCLOC_FILES,
        ),
        (Triple::Gpu, None) => (
            Tool::Ocloc,
            &["-output_no_suffix", "-spirv_input"],
            OCLOC_FILES,
        ),
        (Triple::Cpu, _) => (
            Tool::OpenclAot,
            &["--device=cpu"],
            &["-o", TEMP_FILE, TEMP_FILE],
        ),
        _ if target.arguments.makes_syclbin => return Ok(()),
        _ => {
            jobs.push(Job::new(
                Tool::JitImage,
                embedding_args(triple, &options.join(" "), &user.link.join(" ")),
            ));
            return Ok(());
        }
    };
    let mut backend = Job::starting(tool, before.iter().copied());
    backend.args.append(&mut options);
    backend
        .args
        .extend(after.iter().map(|arg| (*arg).to_owned()));
    jobs.push(backend);
    Ok(())
}

const OCLOC_FILES: &[&str] = &["-output", TEMP_FILE, "-file", TEMP_FILE];

impl LinkTarget<'_> {
    /// The flags of every step count; only here are the devices known that are really built.
    fn implied_options(&self, selection: &Selection) -> Vec<String> {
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
        implied.options(
            self.triple,
            self.arguments.windows_host,
            &selection.pvc_names(),
        )
    }

    fn link_libraries(&self, selection: &Selection) -> Job {
        let mut chosen = Vec::new();
        if !self.quirks.has(Quirk::Bfloat16FromText) {
            chosen.extend(libraries::bfloat16(
                self.triple,
                selection.has_native_bfloat16(self.quirks),
            ));
        }
        let flavour = Flavour::of(self.triple, selection);
        chosen.extend(
            self.arguments
                .sanitizer
                .and_then(|kind| libraries::sanitizer(kind, self.triple, flavour, self.quirks)),
        );
        if self.quirks.has(Quirk::LibrariesAtCompile) {
            chosen.clear();
        }
        // The driver's libraries are unpacked to temporary files, so alone they show no name.
        let of_driver = self
            .arguments
            .libraries
            .iter()
            .copied()
            .filter(|_| !chosen.is_empty());
        libraries::link_job(chosen.iter().copied().chain(of_driver))
    }

    fn post_link(&self, selection: &Selection, tokens: &[String]) -> Job {
        if let Some(mode) = self.arguments.post_link_library {
            return crate::post_link::library_call(mode);
        }
        let given = self.own_tokens(&self.arguments.post_link);
        let table = output_argument(&self.table_targets(selection, tokens));
        let mut args = Vec::with_capacity(20);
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
            args.insert(0, crate::post_link::library_folder_argument());
        }
        if self.arguments.allows_image_dependencies {
            args.retain(|arg| arg != "-emit-only-kernels-as-entry-points");
        }
        if self.arguments.makes_syclbin
            && let Some(symbols) = args.iter().position(|arg| arg == "-symbols")
        {
            args.insert(symbols + 1, "-emit-kernel-names".to_owned());
        }
        args.extend(given.into_iter().map(str::to_owned));
        args.extend(["-o".to_owned(), table, TEMP_FILE.to_owned()]);
        Job::new(Tool::SyclPostLink, args)
    }

    fn table_targets(&self, selection: &Selection, tokens: &[String]) -> Vec<TableTarget> {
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
    fn own_tokens<'o>(&self, options: &[Addressed<'o>]) -> Vec<&'o str> {
        let mut tokens = Vec::new();
        for option in options
            .iter()
            .filter(|it| it.applies_to(&self.images[0].triple, self.images[0].arch()))
        {
            if option.has_address() {
                tokens.push(option.value);
            } else {
                tokens.extend(split_spaces(option.value));
            }
        }
        tokens
    }

    fn translate(&self) -> Job {
        let args = self.own_tokens(&self.arguments.translator);
        Job::new(
            Tool::LlvmSpirv,
            args.into_iter().chain(["-o", TEMP_FILE, TEMP_FILE]),
        )
    }
}
