//! The `cc1` jobs, reduced to their triple, their `__SYCL_TARGET_*` macros and the user's options for them.

use fwdcheck_core::devices::targets::Arch;
use fwdcheck_core::flags::{Files, Input, InputKind, NO_WHOLE_ARCHIVE, Setting, WHOLE_ARCHIVE};
use fwdcheck_core::words::{copy, glue};
use fwdcheck_core::{Arg, Job, OffloadModel, Quirk, TEMP_FILE, Tool, Triple};

use crate::backend::libraries::{self, Flavour, Library};
use crate::backend::selection::Selection;
use crate::driver::routing::Recipient;
use crate::driver::target::{BoundArch, Target, knows};
use crate::driver::{Driver, DriverError};

const EMBED_PACKAGE: &str = "-fembed-offload-object=<tmp>";

fn target_macro(driver: &Driver<'_>, target: &Target<'_>) -> Option<Arg> {
    if target.triple == Triple::Cpu {
        return Some("-D__SYCL_TARGET_INTEL_X86_64__".into());
    }
    let arch = match target.arch.as_ref().filter(|_| !target.triple.is_jit())? {
        BoundArch::Known(arch) => *arch,
        BoundArch::Typed(name) => Arch::named(name).filter(|arch| arch.name() == name)?,
    };
    let vendor = match Some(arch).filter(|arch| knows(driver.quirks, *arch))? {
        Arch::IntelGpu(_) => "INTEL_GPU_",
        Arch::Nvidia(_) => "NVIDIA_GPU_",
        Arch::Amd(_) => "AMD_GPU_",
        Arch::IntelCpu(_) => return None,
    };
    let mut definition = glue(["-D__SYCL_TARGET_", vendor, arch.name(), "__"]);
    definition.to_mut().make_ascii_uppercase();
    Some(definition)
}

/// Where the object of `source` goes: to the user's file, or on to the link.
pub(crate) fn object_of(files: &Files<'_>, source: &str) -> Arg {
    match files.compile_only {
        true => copy(&files.object_of(source)),
        false => TEMP_FILE.into(),
    }
}

pub(crate) fn link_input(input: &Input<'_>) -> Arg {
    match input.kind {
        InputKind::Source => TEMP_FILE.into(),
        _ => copy(input.path),
    }
}

impl<'a> Driver<'a> {
    pub(crate) fn device_compile(
        &self,
        target: &Target<'a>,
        source: &str,
    ) -> Result<Job, DriverError> {
        self.options.refuse_two_sanitizers()?;
        let mut job = Job::starting(Tool::Cc1, ["-cc1", "-triple"]);
        job.extend([target.triple_arg(), "-fsycl-is-device".into()]);
        job.extend(target_macro(self, target));
        job.extend(self.options.device_lto.map(|(_, lto)| lto.flag()));
        if self.line.model == OffloadModel::New && self.quirks.has(Quirk::LibrariesAtCompile) {
            self.link_libraries_in(&mut job, target)?;
        }
        job.extend_with_copies(self.frontend_arguments(target)?);
        job.extend(["-o", TEMP_FILE]);
        job.push(copy(source));
        Ok(job)
    }

    pub(crate) fn libraries(
        &self,
        target: &Target<'a>,
        selection: &Selection,
    ) -> Result<Vec<Library>, DriverError> {
        let is_native = if target.triple == Triple::Gpu && self.quirks.has(Quirk::Bfloat16FromText)
        {
            self.bfloat16_is_native_by_text(target)?
        } else {
            selection.has_native_bfloat16(self.quirks)
        };
        let flavour = if self.quirks.has(Quirk::SanitizerFromFirstDevice) {
            self.sanitizer_flavour_from_first_device()
        } else {
            Flavour::of(target.triple, selection)
        };
        let sanitizer = self
            .options
            .sanitizer()
            .and_then(|kind| libraries::sanitizer(kind, target.triple, flavour, self.quirks));
        Ok(libraries::bfloat16(target.triple, is_native)
            .filter(|_| !self.line.disables(Setting::DeviceLibraries))
            .into_iter()
            .chain(sanitizer)
            .collect())
    }

    fn link_libraries_in(&self, compile: &mut Job, target: &Target<'a>) -> Result<(), DriverError> {
        let tokens = self
            .user_options(Recipient::One(target))?
            .for_backend_of(target.triple)
            .compile;
        for library in self.libraries(target, &Selection::of(target.arch_name(), &tokens))? {
            let option = if library.ends_with("-bfloat16") {
                "-mlink-builtin-bitcode"
            } else {
                "-mlink-bitcode-file"
            };
            compile.extend([option.into(), libraries::path(library)]);
        }
        Ok(())
    }

    pub(crate) fn host_triple(&self) -> &'static str {
        if self.line.windows_host {
            "x86_64-pc-windows-msvc"
        } else {
            "x86_64-unknown-linux-gnu"
        }
    }

    /// `embeds` says that the packager's output goes into the object.
    pub(crate) fn host_compile(
        &self,
        targets: &[Target<'_>],
        source: &str,
        embeds: bool,
        output: Arg,
    ) -> Job {
        if let Some(program) = self.options.host_compiler {
            return Job::new(
                Tool::Other(program.into()),
                [copy(source), "-c".into(), "-o".into(), output],
            );
        }
        let mut job = Job::starting(Tool::Cc1, ["-cc1", "-triple", self.host_triple()]);
        job.extend(self.line.offloads().then_some("-fsycl-is-host"));
        job.extend(targets.iter().filter_map(|it| target_macro(self, it)));
        job.extend(embeds.then_some(EMBED_PACKAGE));
        job.extend(["-o".into(), output, copy(source)]);
        job
    }

    /// Puts the packager's output into an object that another compiler made.
    pub(crate) fn embedding(&self, output: Arg) -> Job {
        let mut job = Job::starting(
            Tool::Cc1,
            ["-cc1", "-triple", self.host_triple(), EMBED_PACKAGE, "-o"],
        );
        job.push(output);
        job.extend(["-x", "ir", TEMP_FILE]);
        job
    }

    /// What sycl-post-link is told for any target.
    pub(crate) fn post_link_arguments(&self) -> Vec<Arg> {
        let mut args = self.options.post_link_settings(self.quirks).arguments();
        if self.line.disables(Setting::EsimdStatelessMemory) {
            args.push("-lower-esimd-force-stateless-mem=false".into());
        }
        if self.line.enables(Setting::ImageDependencies) {
            args.push("-allow-device-image-dependencies".into());
        }
        args
    }

    /// What llvm-spirv is told for any target.
    pub(crate) fn translator_argument(&self) -> Option<&'static str> {
        (self.line.enables(Setting::NonSemanticMetadata)).then_some("--spirv-preserve-auxdata")
    }

    /// Adds the link's output and inputs, in the order given.
    pub(crate) fn add_link_files(&self, job: &mut Job) {
        let files = &self.line.files;
        let whole = foldhash::HashSet::from_iter(&self.line.whole_archives);
        job.extend(["-o".into(), files.output.map_or("a.out".into(), copy)]);
        for input in &files.inputs {
            if input.kind == InputKind::Archive && !whole.is_empty() {
                job.push(if whole.contains(&input.path) {
                    WHOLE_ARCHIVE
                } else {
                    NO_WHOLE_ARCHIVE
                });
            }
            job.push(link_input(input));
        }
    }
}
