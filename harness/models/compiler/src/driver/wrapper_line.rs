//! The linker wrapper's command line.

use fwdcheck_core::dialect::{self, Dialect, IMPLIED_OPTION, TargetOptions};
use fwdcheck_core::flags::{Carrier, Flag, Meaning, Setting};
use fwdcheck_core::words::{Word, copy, glue};
use fwdcheck_core::{Arg, DEFAULT_CONSTANTS_IMAGE, Job, Quirk, Tool, Triple};

use crate::backend::implied::{LIBRARY_COMPILATION, Switch};
use crate::backend::{GENERIC_ARCH, libraries};
use crate::driver::options::Lto;
use crate::driver::routing::Recipient;
use crate::driver::target::Target;
use crate::driver::{Driver, DriverError};

const POST_LINK: &str = "--sycl-post-link-options=";
const TRANSLATOR: &str = "--llvm-spirv-options=";

fn on_the_line<'t>(recipient: Recipient<'t, '_>) -> dialect::Recipient<'t> {
    let (Recipient::One(target) | Recipient::WholeTriple(target)) = recipient;
    let is_one = matches!(recipient, Recipient::One(_));
    dialect::Recipient {
        triple: target.triple,
        triple_name: target.triple_name,
        arch: is_one.then(|| target.arch_name().unwrap_or(GENERIC_ARCH)),
    }
}

impl<'a> Driver<'a> {
    /// The wrapper's job, up to its output and inputs.
    pub(crate) fn wrapper_job(
        &self,
        triples: &[Target<'a>],
        images: &[Target<'a>],
    ) -> Result<Job, DriverError> {
        let options = &self.options;
        let mut args = Vec::with_capacity(24);
        for triple in triples {
            self.push_generic_flags(triple, &mut args);
        }
        args.push(glue(["--host-triple=", self.host_triple()]));
        if !self.quirks.has(Quirk::LibrariesAtCompile) {
            self.push_libraries(triples, &mut args)?;
        }
        self.push_tool_options(images, &mut args)?;
        self.push_implying_flags(&mut args)?;
        if self.is_device_link() && !self.quirks.has(Quirk::NoDeviceLink) {
            args.push("--sycl-device-link".into());
        }
        if let Some((flag, _)) = self.line.set_by(Setting::Syclbin) {
            let state = Some(flag.joined).filter(|it| !it.is_empty());
            args.push(glue(["--syclbin=", state.unwrap_or("executable")]));
        }
        if let Some((_, Lto::Thin)) = options.device_lto {
            args.push("-sycl-thin-lto".into());
        }
        let allowing = Meaning::Set(Setting::ImageDependencies, true);
        if (self.line.with_meaning(allowing)).any(|it| it.name.contains("-image-")) {
            args.push("-sycl-allow-device-image-dependencies".into());
        }
        let dialect = Dialect::of(self.quirks);
        for recipient in self.recipients(dialect, triples, images) {
            let options = self.link_time_options(recipient)?;
            dialect.encode(on_the_line(recipient), options, self.quirks, &mut args);
        }
        args.push("--linker-path=ld".into());
        args.extend(options.wrapper_args.iter().map(|it| copy(it)));
        if self.line.enables(Setting::Compression) {
            let has_one_dash = self.quirks.has(Quirk::CompressReachesLinker);
            args.push(
                if has_one_dash {
                    "-compress"
                } else {
                    "--compress"
                }
                .into(),
            );
        }
        Ok(Job::new(Tool::LinkerWrapper, args))
    }

    fn push_generic_flags(&self, triple: &Target<'a>, args: &mut Vec<Arg>) {
        let options = &self.options;
        let repeats = triple.triple == Triple::Amd && self.quirks.has(Quirk::AmdFlagsRepeated);
        let repeat_from = |start: usize, args: &mut Vec<Arg>| {
            if repeats {
                args.extend_from_within(start..);
            }
        };
        let start = args.len();
        if self.quirks.has(Quirk::ArchesNamedForExtraction) {
            let added = self
                .line
                .with_meaning(Meaning::AddArches)
                .flat_map(Flag::items);
            args.extend(added.map(|arch| glue(["--should-extract=", arch])));
        }
        repeat_from(start, args);
        let start = args.len();
        let for_compiler = |flag| glue(["--device-compiler=", triple.triple_name, "=", flag]);
        let forwards_all = self.quirks.has(Quirk::GenericFlagsForwarded);
        for flag in &options.generic_flags {
            if forwards_all
                || (flag.starts_with("-flto") && self.quirks.has(Quirk::LtoReachesBackend))
            {
                args.push(for_compiler(flag));
            }
        }
        repeat_from(start, args);
        args.extend(repeats.then(|| for_compiler("-flto-partitions=8")));
        let for_llvm = self.line.with_meaning(Meaning::ForLlvm);
        for flag in for_llvm.filter(|_| forwards_all) {
            let repeated = [flag.name.trim_end_matches('='), flag.value()];
            args.extend(
                repeated.map(|arg| glue(["--device-linker=", triple.triple_name, "=", arg])),
            );
        }
    }

    /// The libraries that the driver chooses; the reference leaves that to the wrapper.
    fn push_libraries(
        &self,
        triples: &[Target<'a>],
        args: &mut Vec<Arg>,
    ) -> Result<(), DriverError> {
        let mut files = Vec::new();
        for target in triples {
            if self.quirks.has(Quirk::Bfloat16FromText)
                && !self.line.disables(Setting::DeviceLibraries)
            {
                let is_native =
                    target.triple == Triple::Gpu && self.bfloat16_is_native_by_text(target)?;
                files.extend(libraries::bfloat16(target.triple, is_native));
            }
            if self.quirks.has(Quirk::SanitizerFromFirstDevice) {
                let flavour = self.sanitizer_flavour_from_first_device();
                files.extend(self.options.sanitizer().and_then(|kind| {
                    libraries::sanitizer(kind, target.triple, flavour, self.quirks)
                }));
            }
        }
        if !files.is_empty() {
            args.push(glue([
                "-sycl-device-libraries=",
                &files.join(".new.o,"),
                ".new.o",
            ]));
        }
        Ok(())
    }

    /// A JIT compiler can fold the constants itself.
    pub(crate) fn adds_default_constants(&self, target: &Target<'a>) -> bool {
        self.line.enables(Setting::DefaultSpecConstants)
            && !target.triple.is_jit()
            && target.triple != Triple::NativeCpu
    }

    /// The options of sycl-post-link and llvm-spirv.
    fn push_tool_options(
        &self,
        images: &[Target<'a>],
        args: &mut Vec<Arg>,
    ) -> Result<(), DriverError> {
        let untargeted = |carrier| {
            let flags = self.flags(carrier).filter(|flag| flag.addressee.is_none());
            flags.inspect(|flag| flag.claim()).map(|flag| flag.value)
        };
        let mut post_link = self.post_link_arguments();
        post_link.extend(untargeted(Carrier::PostLink).map(copy));
        args.push(glue([POST_LINK, &post_link.join(" ")]));
        let addressed = |option, target, token: &str| {
            glue([
                option,
                &on_the_line(Recipient::One(target)).address(),
                token,
            ])
        };
        if !self.quirks.has(Quirk::PostLinkTargetDropped) {
            for target in images {
                let tokens = self.addressed_tokens(Carrier::PostLink, target);
                args.extend(tokens.iter().map(|it| addressed(POST_LINK, target, it)));
            }
        }
        if !self.quirks.has(Quirk::DefaultConstantsDropped) {
            let targets = images.iter().filter(|it| self.adds_default_constants(it));
            args.extend(targets.map(|it| addressed(POST_LINK, it, DEFAULT_CONSTANTS_IMAGE)));
        }

        args.extend(self.translator_argument().map(|it| glue([TRANSLATOR, it])));
        if self.quirks.has(Quirk::TranslatorTargetDropped) {
            let values: Vec<_> = untargeted(Carrier::Translator).collect();
            args.extend((!values.is_empty()).then(|| glue([TRANSLATOR, &values.join(" ")])));
            return Ok(());
        }
        for target in images.iter().filter(|it| it.triple.is_spir()) {
            let tokens = self.tokens(&[Carrier::Translator], Recipient::One(target))?;
            args.extend(tokens.iter().map(|it| addressed(TRANSLATOR, target, it)));
        }
        Ok(())
    }

    fn push_implying_flags(&self, args: &mut Vec<Arg>) -> Result<(), DriverError> {
        let mut flags = Vec::new();
        if !self.quirks.has(Quirk::ImpliedPerStep) && !self.quirks.has(Quirk::LinkImpliedDropped) {
            self.refuse_bad_register_mode()?;
            flags = self.options.implied.flags();
        }
        if !self.quirks.has(Quirk::SanitizerFromFirstDevice) {
            flags.extend(self.options.sanitizer().map(|kind| kind.flag().into()));
        }
        args.extend(flags.iter().map(|flag| glue([IMPLIED_OPTION, flag])));
        Ok(())
    }

    fn recipients<'t>(
        &self,
        dialect: &Dialect,
        triples: &'t [Target<'a>],
        images: &'t [Target<'a>],
    ) -> Vec<Recipient<'t, 'a>> {
        let mut recipients = Vec::new();
        for triple in triples.iter().filter(|it| dialect.carries(it.triple)) {
            let arches = || {
                images
                    .iter()
                    .filter(|image| image.triple_name == triple.triple_name)
            };
            let has_named_gpu = arches().any(|it| it.intel_gpu().is_some());
            if self.quirks.has(Quirk::PooledLinkOptions)
                || !dialect.names_arch(triple.triple, arches().count(), has_named_gpu)
            {
                recipients.push(Recipient::WholeTriple(triple));
            } else {
                recipients.extend(arches().map(Recipient::One));
            }
        }
        recipients
    }

    fn link_time_options(
        &self,
        recipient: Recipient<'_, 'a>,
    ) -> Result<TargetOptions<'a>, DriverError> {
        let (Recipient::One(target) | Recipient::WholeTriple(target)) = recipient;
        let mut user = self.user_options(recipient)?;
        if self.quirks.has(Quirk::ImpliedPerStep) && !self.quirks.has(Quirk::LinkImpliedDropped) {
            self.prepend_implied(target, &mut user.compile)?;
        }
        if self.quirks.has(Quirk::ExportSymbolsAtLink)
            && target.triple == Triple::Gpu
            && self.options.implied.has(Switch::ExportSymbols)
        {
            user.link
                .splice(0..0, ["-options", LIBRARY_COMPILATION].map(Word::from));
        }
        Ok(user)
    }
}
