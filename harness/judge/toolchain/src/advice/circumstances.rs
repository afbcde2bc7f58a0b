//! What is known of the build and the run in which a symptom shows.

use std::collections::BTreeSet;

use fwdcheck_core::flags::{Invocation, Meaning, Setting, Switch};
use fwdcheck_core::program::{Aspect, Image, Program};
use fwdcheck_core::{Step, Triple};
use fwdcheck_rules::{Device, Received, kernels_in_words, runs};
use fwdcheck_runtime::{Gpu, Launch, Outcome, Reason};
use serde::Deserialize;

/// Whatever is absent is not known.
#[derive(Default)]
pub struct Circumstances<'a> {
    /// The program or library, as a command can name it.
    pub output: Option<&'a str>,
    /// What was going on, such as "the link of `app`".
    pub step: Option<&'a str>,
    pub steps: &'a [Step],
    /// What its flags make.
    pub programs: &'a [Program],
    /// What the file on disk holds.
    pub file: Option<&'a Program>,
    pub link_has_sycl: Option<bool>,
    /// It takes a shared library in which the build puts device code.
    pub takes_device_library: Option<bool>,
    pub is_at_run_time: bool,
    pub gpu: Option<&'static Gpu>,
    pub is_on_cpu: bool,
    /// The `-device` of the call that ocloc says has failed.
    pub ocloc_device: Option<&'a str>,
}

/// What a cause in the table of symptoms can depend on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Fact {
    AtRunTime,
    OnCpu,
    LinkLacksSycl,
    TakesDeviceLibrary,
    HasJit,
    HasAot,
    /// No image is for Intel GPUs, not even through JIT.
    NoGpuImage,
    /// By the run-time model, the GPU has no code that it can use.
    GpuHasNoCode,
    Debug,
    Fp64Emulation,
    HostCompiler,
    NoRdc,
    /// The link names a target that no compile step does.
    IdleTarget,
    /// The file on disk lists no kernel of the name in the message.
    FileLacksKernel,
    /// The name in the message is one that `_FORTIFY_SOURCE` or the stack protector brings in.
    Hardening,
    /// The name in the message is a function of the device's own library.
    Builtin,
}

impl Circumstances<'_> {
    /// The file outranks the flags, unless the kernels are elsewhere.
    fn programs(&self) -> &[Program] {
        self.file
            .filter(|it| it.has_kernels())
            .map_or(self.programs, std::slice::from_ref)
    }

    fn has_image(&self, is: impl Fn(Triple) -> bool) -> Option<bool> {
        let mut images = self.programs().iter().flat_map(|it| &it.images).peekable();
        images.peek()?;
        Some(images.any(|it| it.target.triple().is_some_and(&is)))
    }

    fn has_flag(&self, has: impl Fn(&Invocation) -> bool) -> Option<bool> {
        (!self.steps.is_empty()).then(|| self.steps.iter().filter_map(Step::invocation).any(has))
    }

    fn has_idle_target(&self) -> Option<bool> {
        let mut compiles = self.steps.iter().filter_map(Step::invocation);
        let link = compiles
            .next_back()
            .filter(|it| it.files.sources().next().is_none())?;
        let compiled = Vec::from_iter(compiles.flat_map(Invocation::named_targets));
        Some(link.named_targets().any(|it| !compiled.contains(&it)))
    }

    /// "AOT code for the CPU, and a JIT image".
    fn code(&self) -> Option<String> {
        let received = self.programs().iter().flat_map(Received::all);
        let devices = BTreeSet::from_iter(received.map(|it| it.device));
        let (jit, aot): (Vec<_>, Vec<_>) = devices.into_iter().partition(|it| it.triple().is_jit());
        let aot =
            (!aot.is_empty()).then(|| format!("AOT code for {}", Device::list_in_words(&aot)));
        aot.into_iter()
            .chain(jit.first().map(|_| "a JIT image".to_owned()))
            .reduce(|aot, jit| format!("{aot}, and {jit}"))
    }

    fn launches(&self) -> Vec<Launch<'_>> {
        let mut launches = Vec::new();
        if let Some(gpu) = self.gpu {
            for program in self.programs() {
                let groups = program.kernel_groups();
                launches.extend(groups.iter().map(|it| Launch::of(program, it, gpu)));
            }
        }
        launches
    }

    fn launch_without_code(&self) -> Option<Launch<'_>> {
        let mut launches = self.launches().into_iter();
        launches.find(|it| it.outcome() == Outcome::Fails && !matches!(it.reason, Reason::Lacks(_)))
    }

    /// `word` is what the message names.
    pub(super) fn holds(&self, fact: Fact, word: &str) -> Option<bool> {
        let has_switch =
            |switch| self.has_flag(|line| line.switches().iter().any(|(it, _)| *it == switch));
        match fact {
            Fact::AtRunTime => Some(self.is_at_run_time),
            Fact::OnCpu if !self.is_at_run_time => {
                self.has_image(|it| it == Triple::Cpu).filter(|it| !it)
            }
            Fact::IdleTarget => self.has_idle_target(),
            Fact::OnCpu => (self.is_on_cpu || self.gpu.is_some()).then_some(self.is_on_cpu),
            Fact::LinkLacksSycl => self
                .link_has_sycl
                .map(|it| !it)
                .or(self.file.filter(|it| it.has_kernels()).map(|_| false)),
            Fact::TakesDeviceLibrary => self.takes_device_library,
            Fact::HasJit => self.has_image(Triple::is_jit),
            Fact::HasAot => self.has_image(Triple::is_spir_aot),
            Fact::NoGpuImage => self
                .has_image(|it| it.is_jit() || it == Triple::Gpu)
                .map(|it| !it),
            Fact::GpuHasNoCode if !self.launches().is_empty() => {
                Some(self.launch_without_code().is_some())
            }
            // Whichever GPU it is, it can take a JIT image, unless a binary is in the way.
            Fact::GpuHasNoCode => (self.has_image(|it| it == Triple::Gpu) == Some(false)
                && self.has_image(Triple::is_jit)?)
            .then_some(false),
            Fact::Debug => has_switch(Switch::Debug),
            Fact::Fp64Emulation => has_switch(Switch::Fp64Emulation),
            Fact::HostCompiler => self.has_flag(|it| it.has(Meaning::HostCompiler)),
            Fact::NoRdc => self.has_flag(|it| it.disables(Setting::RelocatableDeviceCode)),
            Fact::FileLacksKernel if self.file.is_none() => self.sound_build().map(|_| false),
            Fact::FileLacksKernel => {
                let file = self.file.filter(|_| !word.is_empty())?;
                let mut kernels = file.images.iter().flat_map(|it| &it.kernels);
                Some(!kernels.any(|it| it.mangled() == word))
            }
            Fact::Hardening => Some(word.starts_with("__") && word.contains("_chk")),
            Fact::Builtin => Some(
                (word.starts_with("_Z") && (word.contains("Dv") || word.contains("__spirv_")))
                    || (word.starts_with("__") && word.ends_with("c3")),
            ),
        }
    }

    /// What stands for `{name}` in the table's texts.
    pub(super) fn text(&self, name: &str, word: &str) -> String {
        match name {
            "word" => word.to_owned(),
            "file" => self.output.unwrap_or("PROGRAM").to_owned(),
            "step" => self.step.unwrap_or("the build").to_owned(),
            "gpu" => match (self.gpu, self.ocloc_device) {
                (Some(gpu), _) => gpu.to_string(),
                _ if self.is_on_cpu => "the CPU".to_owned(),
                (_, Some(device)) => format!("`{device}`"),
                _ => "the device".to_owned(),
            },
            "on" => self.gpu.map_or("GPU", |it| it.name).to_owned(),
            "code" => self.code().unwrap_or("code for other devices".to_owned()),
            "why" => match self.launch_without_code() {
                Some(launch) => runs::why(&launch),
                None => "no image fits".to_owned(),
            },
            _ => self.kernels_needing(word).unwrap_or("a kernel".to_owned()),
        }
    }

    /// `need` is an aspect or a sub-group size.
    fn kernels_needing(&self, need: &str) -> Option<String> {
        let (aspect, size) = (Aspect::named(need), need.parse().ok());
        let needs = |Image { needs, .. }: &&Image| {
            aspect.is_some_and(|it| needs.aspects.contains(&it))
                || (size.is_some() && needs.sub_group_size == size)
        };
        let images = self.file?.images.iter().filter(needs);
        let kernels = BTreeSet::from_iter(images.flat_map(|it| &it.kernels));
        (!kernels.is_empty()).then(|| kernels_in_words(kernels))
    }

    /// Whether all that is known of the build says that the kernels are there.
    pub(super) fn sound_build(&self) -> Option<String> {
        let is_whole = |it: &Program| it.builds() && it.lost.is_empty();
        let is_sound = self.holds(Fact::LinkLacksSycl, "") == Some(false)
            && self.programs().iter().all(is_whole);
        self.code()
            .filter(|_| is_sound)
            .map(|it| format!("the build is sound, and makes {it}"))
    }
}
