//! The linker wrapper's command line, in each dialect.

use fwdcheck_backend::implied::{LIBRARY_COMPILATION, Switch};
use fwdcheck_backend::{GENERIC_ARCH, libraries, tool_prefix};
use fwdcheck_trace::{Job, Quirk, Tool, Triple};

use crate::options::list_items;
use crate::routing::{Channel, Recipient, UserOptions};
use crate::targets::Target;
use crate::{Driver, DriverError};

/// Whom a wrapper argument is for: `sycl:TRIPLE=`, or `sycl:TRIPLE/ARCH=` for one target.
fn address(recipient: Recipient<'_, '_>) -> String {
    match recipient {
        Recipient::One(target) => [
            "sycl:",
            target.triple_name,
            "/",
            target.arch_name().unwrap_or(GENERIC_ARCH),
            "=",
        ]
        .concat(),
        Recipient::WholeTriple(target) => ["sycl:", target.triple_name, "="].concat(),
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
        let mut args = Vec::with_capacity(16);
        for triple in triples {
            self.push_generic_flags(triple, &mut args);
        }
        args.push(["--host-triple=", self.host_triple()].concat());
        self.push_libraries(triples, &mut args)?;
        self.push_tool_options(images, &mut args)?;
        self.push_implying_flags(&mut args)?;
        if options.device_link && !self.quirks.has(Quirk::NoDeviceLink) {
            args.push("--sycl-device-link".to_owned());
        }
        for recipient in self.recipients(triples, images) {
            self.push_backend_options(recipient, &mut args)?;
        }
        args.push("--linker-path=ld".to_owned());
        args.extend_from_slice(&options.wrapper_args);
        if options.compress {
            args.push(
                if self.quirks.has(Quirk::CompressReachesLinker) {
                    "-compress"
                } else {
                    "--compress"
                }
                .to_owned(),
            );
        }
        Ok(Job::new(Tool::LinkerWrapper, args))
    }

    fn push_generic_flags(&self, triple: &Target<'a>, args: &mut Vec<String>) {
        let options = &self.options;
        if self.quirks.has(Quirk::TargetsSortedByName) {
            let added = options.arch_flags.iter().filter(|flag| !flag.removes);
            args.extend(
                added
                    .flat_map(|flag| list_items(flag.list))
                    .map(|arch| ["--should-extract=", arch].concat()),
            );
        }
        let forwards_all = self.quirks.has(Quirk::GenericFlagsForwarded);
        let has_default = self.quirks.has(Quirk::IntelDriver)
            && options.optimisation.is_none()
            && !options.chose_debug_level;
        for flag in options
            .generic_flags
            .iter()
            .chain(&has_default.then_some("-O2"))
        {
            if forwards_all
                || (flag.starts_with("-flto") && self.quirks.has(Quirk::LtoReachesBackend))
            {
                args.push(["--device-compiler=", triple.triple_name, "=", flag].concat());
            }
        }
    }

    /// The libraries that the driver chooses; the reference leaves that to the wrapper.
    fn push_libraries(
        &self,
        triples: &[Target<'a>],
        args: &mut Vec<String>,
    ) -> Result<(), DriverError> {
        let mut files = Vec::new();
        for target in triples {
            if self.quirks.has(Quirk::Bfloat16FromText) {
                let is_native =
                    target.triple == Triple::Gpu && self.bfloat16_is_native_by_text(target)?;
                files.extend(libraries::bfloat16(target.triple, is_native));
            }
            if self.quirks.has(Quirk::SanitizerFromFirstDevice) {
                let flavour = self.sanitizer_flavour_from_first_device();
                files.extend(self.options.sanitizer.and_then(|kind| {
                    libraries::sanitizer(kind, target.triple, flavour, self.quirks)
                }));
            }
        }
        if !files.is_empty() {
            args.push(["-sycl-device-libraries=", &files.join(".new.o,"), ".new.o"].concat());
        }
        Ok(())
    }

    /// The options of sycl-post-link and llvm-spirv.
    fn push_tool_options(
        &self,
        images: &[Target<'a>],
        args: &mut Vec<String>,
    ) -> Result<(), DriverError> {
        let untargeted = |channel| {
            let flags = self.flags(channel).filter(|flag| flag.addressee.is_none());
            flags.inspect(|flag| flag.claim()).map(|flag| flag.value)
        };
        let mut post_link = self.options.post_link_settings(self.quirks).arguments();
        post_link.extend(untargeted(Channel::PostLink).map(str::to_owned));
        args.push(["--sycl-post-link-options=", &post_link.join(" ")].concat());
        for target in images
            .iter()
            .filter(|_| !self.quirks.has(Quirk::PostLinkTargetDropped))
        {
            let address = address(Recipient::One(target));
            let tokens = self.addressed_tokens(Channel::PostLink, target).into_iter();
            args.extend(
                tokens.map(|token| ["--sycl-post-link-options=", &address, &token].concat()),
            );
        }

        if self.quirks.has(Quirk::TranslatorTargetDropped) {
            let values: Vec<_> = untargeted(Channel::Translator).collect();
            args.extend(
                (!values.is_empty()).then(|| ["--llvm-spirv-options=", &values.join(" ")].concat()),
            );
            return Ok(());
        }
        for recipient in images
            .iter()
            .filter(|target| target.triple.is_spir())
            .map(Recipient::One)
        {
            let tokens = self.tokens(Channel::Translator, recipient)?;
            args.extend(
                tokens
                    .iter()
                    .map(|token| ["--llvm-spirv-options=", &address(recipient), token].concat()),
            );
        }
        Ok(())
    }

    fn push_implying_flags(&self, args: &mut Vec<String>) -> Result<(), DriverError> {
        let mut flags = Vec::new();
        if !self.quirks.has(Quirk::ImpliedPerStep) && !self.quirks.has(Quirk::LinkImpliedDropped) {
            self.refuse_bad_register_mode()?;
            flags = self.options.implied.flags();
        }
        if !self.quirks.has(Quirk::SanitizerFromFirstDevice) {
            flags.extend(self.options.sanitizer.map(|kind| kind.flag().to_owned()));
        }
        args.extend(
            flags
                .iter()
                .map(|flag| ["--sycl-implied-option=", flag].concat()),
        );
        Ok(())
    }

    fn recipients<'t>(
        &self,
        triples: &'t [Target<'a>],
        images: &'t [Target<'a>],
    ) -> Vec<Recipient<'t, 'a>> {
        let has = |quirk| self.quirks.has(quirk);
        let is_pooled = has(Quirk::PooledLinkOptions)
            || has(Quirk::ToolArgDialect)
            || has(Quirk::JoinedDialect);
        let mut recipients = Vec::new();
        for triple in triples {
            let arches = || {
                images
                    .iter()
                    .filter(|image| image.triple_name == triple.triple_name)
            };
            let needs_no_arch = has(Quirk::PrefixedDialect)
                && (triple.triple != Triple::Gpu || arches().count() < 2);
            if is_pooled || needs_no_arch {
                recipients.push(Recipient::WholeTriple(triple));
            } else {
                recipients.extend(arches().map(Recipient::One));
            }
        }
        recipients
    }

    fn link_time_options(&self, recipient: Recipient<'_, 'a>) -> Result<UserOptions, DriverError> {
        let (Recipient::One(target) | Recipient::WholeTriple(target)) = recipient;
        let mut user = self.user_options(recipient)?;
        if self.quirks.has(Quirk::ImpliedPerStep) && !self.quirks.has(Quirk::LinkImpliedDropped) {
            let implied = self.implied_options(target, &user.backend)?;
            user.backend.splice(0..0, implied);
        }
        if self.quirks.has(Quirk::ExportSymbolsAtLink)
            && target.triple == Triple::Gpu
            && self.options.implied.has(Switch::ExportSymbols)
        {
            user.linker
                .splice(0..0, ["-options", LIBRARY_COMPILATION].map(str::to_owned));
        }
        Ok(user)
    }

    fn push_backend_options(
        &self,
        recipient: Recipient<'_, 'a>,
        args: &mut Vec<String>,
    ) -> Result<(), DriverError> {
        let (Recipient::One(target) | Recipient::WholeTriple(target)) = recipient;
        let triple = target.triple;
        if self.quirks.has(Quirk::ToolArgDialect) && !triple.is_spir() {
            return Ok(());
        }
        let user = self.link_time_options(recipient)?;
        let mut push_joined = |flag: &str, tokens: Vec<String>| {
            args.extend((!tokens.is_empty()).then(|| [flag, &tokens.join(" ")].concat()));
        };
        if self.quirks.has(Quirk::ToolArgDialect) {
            match triple {
                Triple::Gpu => push_joined("--gpu-tool-arg=", user.into_tokens()),
                Triple::Cpu => push_joined("--cpu-tool-arg=", user.into_tokens()),
                _ => {
                    push_joined("--sycl-backend-compile-options=", user.backend);
                    push_joined("--sycl-target-link-options=", user.linker);
                }
            }
            return Ok(());
        }
        let address = address(recipient);
        if self.quirks.has(Quirk::JoinedDialect) {
            push_joined(&["--device-compiler=", &address].concat(), user.backend);
            push_joined(&["--device-linker=", &address].concat(), user.linker);
            return Ok(());
        }
        let is_prefixed = self.quirks.has(Quirk::PrefixedDialect);
        for (tokens, is_link_option) in [(user.backend, false), (user.linker, true)] {
            let for_linker = is_link_option || (is_prefixed && triple.is_spir_aot());
            let flag = if for_linker {
                "--device-linker="
            } else {
                "--device-compiler="
            };
            let prefix = if is_prefixed {
                tool_prefix(triple, is_link_option)
            } else {
                ""
            };
            args.extend(
                tokens
                    .iter()
                    .map(|token| [flag, &address, prefix, token].concat()),
            );
        }
        Ok(())
    }
}
