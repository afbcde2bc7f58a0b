//! The `cc1` jobs, reduced to their triple, their `__SYCL_TARGET_*` macros and the user's options for them.

use fwdcheck_core::devices::targets::Arch;
use fwdcheck_core::flags::{InputKind, NO_WHOLE_ARCHIVE, Setting, WHOLE_ARCHIVE};
use fwdcheck_core::{Job, OffloadModel, Quirk, TEMP_FILE, Tool, Triple};

use crate::backend::libraries::{self, Flavour, Library};
use crate::backend::selection::Selection;
use crate::driver::routing::Recipient;
use crate::driver::targets::Target;
use crate::driver::{Driver, DriverError};

fn target_macro(driver: &Driver<'_>, target: &Target<'_>) -> Option<String> {
    if target.triple == Triple::Cpu {
        return Some("-D__SYCL_TARGET_INTEL_X86_64__".to_owned());
    }
    let name = target.arch_name().filter(|_| !target.triple.is_jit())?;
    let vendor =
        match Arch::named(name).filter(|arch| arch.name() == name && driver.knows(*arch))? {
            Arch::IntelGpu(_) => "INTEL_GPU_",
            Arch::Nvidia(_) => "NVIDIA_GPU_",
            Arch::Amd(_) => "AMD_GPU_",
            Arch::IntelCpu(_) => return None,
        };
    let mut definition = ["-D__SYCL_TARGET_", vendor, name, "__"].concat();
    definition.make_ascii_uppercase();
    Some(definition)
}

impl<'a> Driver<'a> {
    pub(crate) fn device_compile(
        &self,
        target: &Target<'a>,
        source: &str,
    ) -> Result<Job, DriverError> {
        self.options.refuse_two_sanitizers()?;
        let mut job = Job::starting(
            Tool::Cc1,
            ["-cc1", "-triple", target.triple_name, "-fsycl-is-device"],
        );
        job.args.extend(target_macro(self, target));
        job.args.extend(
            self.options
                .device_lto
                .map(|(_, lto)| lto.flag().to_owned()),
        );
        if self.line.model == OffloadModel::New && self.quirks.has(Quirk::LibrariesAtCompile) {
            self.link_libraries_in(&mut job, target)?;
        }
        job.args.append(&mut self.frontend_arguments(target)?);
        job.args
            .extend(["-o", TEMP_FILE, source].map(str::to_owned));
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
            compile
                .args
                .extend([option.to_owned(), libraries::path(library)]);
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
        output: &str,
    ) -> Job {
        if let Some(program) = self.options.host_compiler {
            return Job::new(
                Tool::Other(program.to_owned()),
                [source, "-c", "-o", output],
            );
        }
        let mut job = Job::starting(Tool::Cc1, ["-cc1", "-triple", self.host_triple()]);
        job.args
            .extend(self.line.offloads().then(|| "-fsycl-is-host".to_owned()));
        job.args.extend(
            targets
                .iter()
                .filter_map(|target| target_macro(self, target)),
        );
        job.args
            .extend(embeds.then(|| ["-fembed-offload-object=", TEMP_FILE].concat()));
        job.args.extend(["-o", output, source].map(str::to_owned));
        job
    }

    /// Puts the packager's output into an object that another compiler made.
    pub(crate) fn embedding(&self, output: &str) -> Job {
        let embed = ["-fembed-offload-object=", TEMP_FILE].concat();
        Job::new(
            Tool::Cc1,
            [
                "-cc1",
                "-triple",
                self.host_triple(),
                &embed,
                "-o",
                output,
                "-x",
                "ir",
                TEMP_FILE,
            ],
        )
    }

    /// What sycl-post-link is told for any target.
    pub(crate) fn post_link_arguments(&self) -> Vec<String> {
        let mut args = self.options.post_link_settings(self.quirks).arguments();
        if self.line.disables(Setting::EsimdStatelessMemory) {
            args.push("-lower-esimd-force-stateless-mem=false".to_owned());
        }
        if self.line.enables(Setting::ImageDependencies) {
            args.push("-allow-device-image-dependencies".to_owned());
        }
        args
    }

    /// What llvm-spirv is told for any target.
    pub(crate) fn translator_argument(&self) -> Option<&'static str> {
        (self.line.enables(Setting::NonSemanticMetadata)).then_some("--spirv-preserve-auxdata")
    }

    /// Where the object of `source` goes: to the user's file, or on to the link.
    pub(crate) fn object_of(&self, source: &str) -> String {
        let files = &self.line.files;
        if files.compile_only {
            files.object_of(source).into_owned()
        } else {
            TEMP_FILE.to_owned()
        }
    }

    /// The link's output and inputs, in the order given.
    pub(crate) fn link_files(&self) -> impl Iterator<Item = String> {
        let files = &self.line.files;
        let whole = foldhash::HashSet::from_iter(&self.line.whole_archives);
        let inputs = files.inputs.iter().flat_map(move |input| {
            let mode = (input.kind == InputKind::Archive && !whole.is_empty()).then(|| match whole
                .contains(&input.path)
            {
                true => WHOLE_ARCHIVE,
                false => NO_WHOLE_ARCHIVE,
            });
            let is_source = input.kind == InputKind::Source;
            mode.into_iter()
                .chain([if is_source { TEMP_FILE } else { input.path }])
        });
        ["-o", files.output.unwrap_or("a.out")]
            .into_iter()
            .chain(inputs)
            .map(str::to_owned)
    }
}
