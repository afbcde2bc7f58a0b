//! Faults to seed into a built-in toolchain, as proof that the checks can fail.
//!
//! No release is known to have them. Each damages the jobs of the reference toolchain, so the
//! driver and the wrapper hold no code for them.

mod backend;
mod edit;
mod transport;

use std::fmt;

use fwdcheck_core::{Arg, Job, Tool};

#[derive(Clone, Copy)]
pub struct SeededFault {
    name: &'static str,
    summary: &'static str,
    damage: Damage,
}

#[derive(Clone, Copy)]
enum Damage {
    /// To the arguments of each job of these tools.
    Each(&'static [Tool], fn(&mut Vec<Arg>)),
    /// Between jobs.
    Across(fn(&mut Vec<Job>)),
}

use Damage::{Across, Each};

const OCLOC: &[Tool] = &[Tool::Ocloc];
const CPU: &[Tool] = &[Tool::OpenclAot];
const JIT: &[Tool] = &[Tool::OffloadWrapper, Tool::JitImage];
const PACKAGER: &[Tool] = &[Tool::Packager];
const WRAPPER: &[Tool] = &[Tool::LinkerWrapper];
const DEVICE_LINK: &[Tool] = &[Tool::LlvmLink];
const POST_LINK: &[Tool] = &[Tool::SyclPostLink];
const TRANSLATOR: &[Tool] = &[Tool::LlvmSpirv];

const fn fault(name: &'static str, damage: Damage, summary: &'static str) -> SeededFault {
    SeededFault {
        name,
        summary,
        damage,
    }
}

impl SeededFault {
    #[rustfmt::skip]
    pub const ALL: &[Self] = &[
        fault("first-device-wins", Each(OCLOC, backend::keep_first_device),
            "Of several `-device` options, ocloc gets only the first."),
        fault("device-list-cut", Each(OCLOC, backend::cut_device_list),
            "A list of devices ends at its first comma."),
        fault("ip-version-respelt", Each(OCLOC, backend::respell_ip_version),
            "An IP version reaches ocloc as the driver spells it, with underscores."),
        fault("arch-options-swapped", Across(backend::swap_devices),
            "Two GPUs get each other's options."),
        fault("first-arch-options-shared", Across(backend::share_first_options),
            "The first GPU's `-options` also reach every other GPU."),
        fault("last-gpu-skipped", Across(backend::skip_last_gpu),
            "Of several GPU targets, the last is not built."),
        fault("gpu-built-twice", Across(backend::repeat_first_gpu),
            "The first GPU target gets two ocloc calls."),
        fault("options-value-split", Each(OCLOC, backend::split_options_value),
            "A value of `-options` falls apart at its spaces."),
        fault("options-value-cut", Each(OCLOC, backend::cut_options_value),
            "A value of `-options` ends at its first comma."),
        fault("options-value-requoted", Each(OCLOC, backend::requote_options_value),
            "A value of `-options` with several words keeps its quotes."),
        fault("last-options-only", Each(OCLOC, backend::keep_last_options),
            "Of several `-options`, ocloc gets only the last."),
        fault("options-repeated", Each(OCLOC, backend::repeat_options),
            "Each `-options` arrives twice."),
        fault("internal-options-renamed", Each(OCLOC, backend::rename_internal_options),
            "`-internal_options` arrives as `-options`."),
        fault("pvc-default-dropped", Each(OCLOC, backend::drop_pvc_default),
            "PVC does not get its default register mode."),
        fault("pvc-default-everywhere", Each(OCLOC, backend::spread_pvc_default),
            "Every GPU gets PVC's default register mode."),
        fault("cpu-options-dropped", Each(CPU, backend::drop_cpu_options),
            "opencl-aot gets none of the user's options."),
        fault("cpu-implied-options-dropped", Each(CPU, backend::drop_cpu_implied_options),
            "`-g` and `-O0` do not reach opencl-aot."),
        fault("gpu-options-reach-cpu", Across(backend::leak_to_cpu),
            "A GPU's `-options` also reach opencl-aot."),
        fault("jit-link-opts-dropped", Each(JIT, backend::drop_jit_link_options),
            "A JIT image has no link options."),
        fault("jit-opts-swapped", Each(JIT, backend::swap_jit_options),
            "A JIT image's compile and link options change places."),
        fault("jit-compile-opts-cut", Each(JIT, backend::cut_jit_compile_options),
            "A JIT image's compile options end at their first space."),
        fault("image-compile-opts-dropped", Each(PACKAGER, transport::drop_compile_opts),
            "An object's images carry no `compile-opts`."),
        fault("image-link-opts-dropped", Each(PACKAGER, transport::drop_link_opts),
            "An object's images carry no `link-opts`."),
        fault("image-implied-opts-dropped", Each(PACKAGER, transport::drop_implied_opts),
            "An object's images carry no `implied-opts`."),
        fault("image-commas-unescaped", Each(PACKAGER, transport::unescape_commas),
            "A comma in an image's options does not repeat the key, so the rest is lost."),
        fault("image-quotes-dropped", Each(PACKAGER, transport::drop_quotes),
            "An image's options are joined without their quotes."),
        fault("device-linker-dropped", Each(WRAPPER, transport::drop_device_linker),
            "The wrapper gets no `--device-linker=`."),
        fault("wrapper-arch-dropped", Each(WRAPPER, transport::drop_architecture),
            "Link-time options name their triple but not their architecture."),
        fault("wrapper-implied-options-dropped", Each(WRAPPER, transport::drop_implied_options),
            "The wrapper gets no `--sycl-implied-option=`."),
        fault("bfloat16-always-native", Each(DEVICE_LINK, transport::link_native_bfloat16),
            "Every device gets the native bfloat16 library."),
        fault("sanitizer-library-swapped", Each(DEVICE_LINK, transport::swap_sanitizer_library),
            "PVC gets DG2's address sanitizer library."),
        fault("post-link-always-pvc", Each(POST_LINK, transport::post_link_for_pvc),
            "sycl-post-link filters every GPU's code for PVC."),
        fault("post-link-first-device-only", Each(POST_LINK, transport::post_link_for_first),
            "Of a list of devices, sycl-post-link is told only the first."),
        fault("translator-options-dropped", Each(TRANSLATOR, transport::drop_translator_options),
            "llvm-spirv gets none of the user's options."),
    ];

    pub fn name(self) -> &'static str {
        self.name
    }

    /// One sentence on what a toolchain with this fault does.
    pub fn summary(self) -> &'static str {
        self.summary
    }

    /// Damages the jobs that one run of the driver, or of the wrapper, has just made. The wrapper
    /// reads the damaged packager and wrapper arguments.
    pub(crate) fn apply(self, jobs: &mut Vec<Job>) {
        match self.damage {
            Across(damage) => damage(jobs),
            Each(tools, damage) => jobs
                .iter_mut()
                .filter(|job| tools.contains(&job.tool))
                .for_each(|job| damage(&mut job.args)),
        }
    }
}

impl PartialEq for SeededFault {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for SeededFault {}

impl fmt::Debug for SeededFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
