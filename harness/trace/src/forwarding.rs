//! The part of a trace that is about forwarding.
//!
//! A real compiler also runs `file-table-tform`, passes a hundred flags to `cc1` and hands the
//! host's libraries to the linker. Models leave that out, so snapshots, CHECK lines and fidelity
//! figures all look at this view, in which a model must equal its compiler.

use crate::{Job, Tool, Trace};

const WRAPPER_OPTIONS: &[&str] = &[
    "--device-compiler=",
    "--device-linker=",
    "--gpu-tool-arg=",
    "--cpu-tool-arg=",
    "--sycl-backend-compile-options=",
    "--sycl-target-link-options=",
    "--sycl-implied-option=",
    "--sycl-post-link-options=",
    "--llvm-spirv-options=",
    "--should-extract=",
    "--sycl-device-link",
];

/// Whether the choice of this library follows the device.
fn depends_on_device(library: &str) -> bool {
    ["-bfloat16", "-asan", "-msan", "-tsan"]
        .iter()
        .any(|part| library.contains(part))
}

/// Whether the driver passes this to `llvm-spirv` whatever the user says.
fn is_translator_default(arg: &str) -> bool {
    [
        "-spirv-max-version=1.5",
        "-spirv-max-version=1.4",
        "-spirv-debug-info-version=nonsemantic-shader-200",
        "-spirv-debug-info-version=ocl-100",
        "-spirv-allow-extra-diexpressions",
        "-spirv-allow-unknown-intrinsics=llvm.genx.",
        "-o",
        crate::TEMP_FILE,
    ]
    .contains(&arg)
        || arg.starts_with("-spirv-ext=-all,+SPV_EXT_shader_atomic_float_add")
}

impl Job {
    /// The device libraries that this job names, without folder and extension.
    pub fn device_libraries(&self) -> impl Iterator<Item = &str> {
        self.args
            .iter()
            .filter(|arg| arg.contains("libsycl-"))
            .flat_map(|arg| arg.split([',', '=', '/', '\\']))
            .filter(|file| file.starts_with("libsycl-"))
            .filter_map(|file| file.split('.').next())
    }

    /// The arguments of `llvm-spirv` that did not come from the driver itself.
    pub fn translator_options(&self) -> impl Iterator<Item = &String> {
        self.args.iter().filter(|arg| !is_translator_default(arg))
    }

    /// This job with only its forwarding arguments, or nothing if it has no part in forwarding.
    pub fn forwarding(&self) -> Option<Self> {
        let starting_with = |prefixes: &[&str]| -> Vec<String> {
            let matches = |arg: &&String| prefixes.iter().any(|prefix| arg.starts_with(prefix));
            self.args.iter().filter(matches).cloned().collect()
        };
        let mut libraries: Vec<_> = self
            .device_libraries()
            .filter(|name| depends_on_device(name))
            .collect();
        libraries.sort_unstable();
        libraries.dedup();
        let args = match self.tool {
            Tool::Ocloc | Tool::OpenclAot | Tool::JitImage | Tool::SyclPostLink => {
                self.args.clone()
            }
            Tool::Packager => starting_with(&["--image="]),
            Tool::OffloadWrapper => starting_with(&["-compile-opts=", "-link-opts=", "-target="]),
            Tool::LinkerWrapper => {
                let mut args = starting_with(WRAPPER_OPTIONS);
                if !libraries.is_empty() {
                    args.push(format!("-sycl-device-libraries={}", libraries.join(",")));
                }
                args
            }
            Tool::LlvmLink => non_empty(libraries.into_iter().map(str::to_owned).collect())?,
            Tool::LlvmSpirv => non_empty(self.translator_options().cloned().collect())?,
            Tool::Cc1 => {
                let mut args = non_empty(starting_with(&["-D__SYCL_TARGET_"]))?;
                args.splice(0..0, starting_with(&["-fsycl-is-device", "-fsycl-is-host"]));
                args
            }
            Tool::Bundler | Tool::Linker | Tool::Other(_) => return None,
        };
        Some(Self {
            tool: self.tool.clone(),
            args,
            step: self.step,
        })
    }
}

fn non_empty(args: Vec<String>) -> Option<Vec<String>> {
    (!args.is_empty()).then_some(args)
}

impl Trace {
    /// The trace as snapshots show it. A failed step keeps its error and loses its jobs and
    /// warnings, since how far a failing compiler gets is not part of its behaviour.
    pub fn forwarding(&self) -> Self {
        let completed = |step: usize| {
            self.failure
                .as_ref()
                .is_none_or(|failure| step < failure.step)
        };
        let mut warnings = Vec::new();
        for warning in self
            .warnings
            .iter()
            .filter(|warning| completed(warning.step))
        {
            if !warnings.contains(warning) {
                warnings.push(warning.clone());
            }
        }
        let jobs = self.jobs.iter().filter(|job| completed(job.step));
        Self {
            jobs: jobs.filter_map(Job::forwarding).collect(),
            warnings,
            failure: self.failure.clone(),
        }
    }
}
