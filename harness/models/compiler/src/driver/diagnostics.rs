//! The driver's warnings, in the real driver's words.

use fwdcheck_core::flags::{Carrier, Flag, Meaning, OffloadModel, Setting};
use fwdcheck_core::words::glue;
use fwdcheck_core::{Quirk, Triple};

use crate::backend::implied::{RegisterMode, Switch};
use crate::driver::Driver;
use crate::driver::forwarded::Forwarded;
use crate::driver::routing::Recipient;
use crate::driver::target::Target;

impl<'a> Driver<'a> {
    pub(crate) fn warn(&self, message: String) {
        let mut warnings = self.warnings.borrow_mut();
        if warnings.last() != Some(&message) {
            warnings.push(message);
        }
    }

    fn warn_of_unused(&self, flag: &Flag<'_>) {
        let (gap, value) = flag.separate.map_or(("", ""), |value| (" ", value));
        let unused = "argument unused during compilation: '";
        self.warn(glue([unused, &flag.gnu(), gap, value, "'"]).into_owned());
    }

    pub(crate) fn warn_of_unused_flags(&self) {
        for flag in &self.forwarded {
            if !flag.is_claimed() && !self.is_taken_silently(flag) {
                self.warn_of_unused(flag.flag);
            }
        }
        let line = self.line;
        if !line.files.compile_only {
            return;
        }
        let warn = |flag| {
            if !self.is_silenced(flag) {
                self.warn_of_unused(flag)
            }
        };
        if line.model == OffloadModel::Old && self.has_relocatable_device_code() {
            let is_for_backend =
                |it: &&Flag| it.name.starts_with("-ftarget-") && !it.is_for_devices_only;
            line.flags.iter().filter(is_for_backend).for_each(warn);
        } else if line.model == OffloadModel::New
            && let Some((flag, true)) = line.set_by(Setting::Compression)
        {
            warn(flag);
        }
    }

    /// Only the old model reads SPIR-V back from objects, and only for the targets that it links.
    pub(crate) fn warn_of_unused_spirv_reader_flags(&self, targets: &[Target<'a>]) {
        let files = &self.line.files;
        let reads_objects = self.line.model == OffloadModel::Old
            && !files.compile_only
            && files.sources().count() < files.inputs.len();
        for flag in self.line.with_meaning(Meaning::ForSpirvReader) {
            let is_addressed = |target| {
                flag.joined.is_empty()
                    || self.addresses(
                        Target::named(flag.joined, self.quirks).as_ref(),
                        Recipient::One(target),
                    )
            };
            if !(reads_objects && targets.iter().any(is_addressed)) {
                self.warn_of_unused(flag);
            }
        }
    }

    fn is_silenced(&self, flag: &Flag<'_>) -> bool {
        let mut earlier = self.line.flags.iter().filter(|it| it.index < flag.index);
        let warns = earlier
            .rfind(|it| matches!(it.meaning(), Meaning::Set(Setting::UnusedFlagWarnings, _)));
        warns.is_some_and(|it| it.meaning() == Meaning::Set(Setting::UnusedFlagWarnings, false))
    }

    /// The driver reads a frontend flag at a link, even if it compiles nothing.
    fn is_taken_silently(&self, flag: &Forwarded<'_>) -> bool {
        let files = &self.line.files;
        self.is_silenced(flag.flag)
            || (flag.carrier == Carrier::Frontend
                && (!files.compile_only || files.sources().next().is_none()))
    }

    pub(crate) fn warn_of_ignored_emulation(&self, targets: &[Target<'_>]) {
        let sees_targets = !self.quirks.has(Quirk::EmulationWarningIgnoresArches)
            || !self.options.target_lists.is_empty();
        let has_gpu = sees_targets && targets.iter().any(|target| target.triple == Triple::Gpu);
        if self.options.implied.has(Switch::Fp64Emulation) && !targets.is_empty() && !has_gpu {
            self.warn(
                "'-fsycl-fp64-conv-emu' option is supported only for AOT compilation of Intel GPUs. \
                 It will be ignored for other targets"
                    .to_owned(),
            );
        }
    }

    /// After `WarnForDeprecatedBackendOpts`, which knows PVC by these two substrings alone.
    pub(crate) fn warn_of_raw_register_flag(&self, value: &str, arch: Option<&str>) {
        if !value.contains("-ze-")
            || !(value.contains("-device pvc") || arch.is_some_and(|arch| arch.contains("pvc")))
        {
            return;
        }
        for mode in RegisterMode::ALL {
            if let Some(flag) = mode.backend_flag().filter(|flag| value.contains(flag)) {
                self.warn(format!(
                    "using '{flag}' to set GRF mode on PVC hardware is deprecated; \
                     use '-ftarget-register-alloc-mode=pvc:{}'",
                    mode.name()
                ));
            }
        }
    }
}
