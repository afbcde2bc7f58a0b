//! The part of a trace that is about forwarding.
//!
//! A real compiler also runs `file-table-tform`, passes a hundred flags to `cc1` and hands the
//! host's libraries to the linker. Models leave that out, so snapshots, CHECK lines and fidelity
//! figures all look at this view, in which a model must equal its compiler.

use crate::dialect::Dialect;
use crate::words::{copy, cut, glue, pieces};
use crate::{Arg, Job, Tool, Trace, Warning};

/// Besides those of the dialects.
const WRAPPER_OPTIONS: &[&str] = &[
    crate::dialect::IMPLIED_OPTION,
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
    /// The driver lists about sixty, and a user a few.
    const MANY_EXTENSIONS: usize = 20;
    [
        "-spirv-max-version=1.5",
        "-spirv-max-version=1.4",
        "-spirv-debug-info-version=nonsemantic-shader-200",
        "-spirv-debug-info-version=ocl-100",
        "-spirv-allow-extra-diexpressions",
        "-spirv-allow-unknown-intrinsics=llvm.genx.",
        "-spirv-allow-unknown-intrinsics=llvm.genx.,llvm.fpbuiltin",
        "-o",
        crate::TEMP_FILE,
    ]
    .contains(&arg)
        || (arg.starts_with("-spirv-ext=-all,") && arg.matches(',').nth(MANY_EXTENSIONS).is_some())
        || is_split_module(arg)
}

/// Post-link as a library writes its modules to `_0.bc`, `_1.bc`, … instead of temporary files.
fn is_split_module(arg: &str) -> bool {
    let number = arg.strip_prefix('_').and_then(|it| it.strip_suffix(".bc"));
    number.is_some_and(|number| number.parse::<usize>().is_ok())
}

impl Job {
    /// The device libraries that this job names, without folder and extension.
    pub fn device_libraries(&self) -> impl Iterator<Item = &str> {
        const PREFIX: &str = "libsycl-";
        // Only the wrapper takes them as the value of an option, and in lists.
        let is_wrapper = self.tool == Tool::LinkerWrapper;
        let is_list = move |arg: &&Arg| is_wrapper && arg.contains(PREFIX);
        let is_input =
            move |arg: &&Arg| !is_wrapper && arg.len() > PREFIX.len() && !arg.starts_with('-');
        let lists = self.args.iter().filter(is_list);
        let inputs = self.args.iter().filter(is_input).map(Arg::as_ref);
        let paths = inputs.chain(lists.flat_map(|list| pieces(list, b',')));
        paths.filter_map(|path| {
            let start = memchr::memrchr3(b'=', b'/', b'\\', path.as_bytes());
            let file = &path[start.map_or(0, |at| at + 1)..];
            file.starts_with(PREFIX)
                .then(|| cut(file, b'.').map_or(file, |(stem, _)| stem))
        })
    }

    /// The arguments of `llvm-spirv` that did not come from the driver itself.
    pub fn translator_options(&self) -> impl Iterator<Item = &Arg> {
        self.args.iter().filter(|arg| !is_translator_default(arg))
    }

    /// This job with only its forwarding arguments, or nothing if it has no part in forwarding.
    pub fn forwarding(&self) -> Option<Self> {
        let starting_with = |prefixes: &[&str]| -> Vec<Arg> {
            let matches = |arg: &&Arg| prefixes.iter().any(|prefix| arg.starts_with(prefix));
            self.args.iter().filter(matches).cloned().collect()
        };
        let mut libraries = Vec::new();
        if matches!(self.tool, Tool::LinkerWrapper | Tool::LlvmLink | Tool::Cc1) {
            libraries.extend(self.device_libraries().filter(|it| depends_on_device(it)));
            libraries.sort_unstable();
            libraries.dedup();
        }
        let args = match self.tool {
            Tool::Ocloc | Tool::OpenclAot | Tool::JitImage => self.args.clone(),
            Tool::SyclPostLink => self.args.iter().map(without_library_folder).collect(),
            Tool::Packager => starting_with(&["--image="]),
            Tool::OffloadWrapper => starting_with(&["-compile-opts=", "-link-opts=", "-target="]),
            Tool::LinkerWrapper => {
                let mut args = starting_with(&[Dialect::options(), WRAPPER_OPTIONS].concat());
                if !libraries.is_empty() {
                    args.push(glue(["-sycl-device-libraries=", &libraries.join(",")]));
                }
                args
            }
            Tool::LlvmLink => non_empty(libraries.into_iter().map(copy).collect())?,
            Tool::LlvmSpirv => non_empty(self.translator_options().cloned().collect())?,
            Tool::Cc1 if self.value_after("-x") == Some("ir") => return None,
            Tool::Cc1 => {
                let mut args = starting_with(&["-D__SYCL_TARGET_"]);
                args.sort_unstable();
                args.dedup();
                // Where the compile links the libraries, its triple says whose they are.
                if let Some(triple) = self
                    .value_after("-triple")
                    .filter(|_| !libraries.is_empty())
                {
                    args.extend(["-triple", triple].into_iter().chain(libraries).map(copy));
                }
                let mut args = non_empty(args)?;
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

/// Where the libraries are depends on how the compiler was installed.
fn without_library_folder(arg: &Arg) -> Arg {
    const FLAG: &str = "--device-lib-dir=";
    if arg.starts_with(FLAG) {
        glue([FLAG, crate::INSTALL_DIR, "/lib"])
    } else {
        arg.clone()
    }
}

fn non_empty(args: Vec<Arg>) -> Option<Vec<Arg>> {
    (!args.is_empty()).then_some(args)
}

/// Whether a warning is about targets or forwarded options, rather than the host or the installation.
fn is_about_forwarding(warning: &Warning) -> bool {
    [
        "argument unused during compilation: '-Xs",
        "SYCL offloading target",
        "linked binaries do not contain",
        "using '-ze-",
        "'-fsycl-fp64-conv-emu'",
    ]
    .iter()
    .any(|start| warning.message.starts_with(start))
}

impl Trace {
    /// The trace as snapshots show it.
    ///
    /// A failed step keeps its error and loses its jobs and warnings, since how far a failing
    /// compiler gets is not part of its behaviour. Nor is the order of a step's warnings or of its
    /// `cc1` jobs: they are sorted, and `cc1` comes first.
    pub fn forwarding(&self) -> Self {
        let kept = |it: &&Warning| self.completes(it.step) && is_about_forwarding(it);
        let mut warnings: Vec<_> = self.warnings.iter().filter(kept).cloned().collect();
        warnings.sort_by(|a, b| (a.step, &a.message).cmp(&(b.step, &b.message)));
        warnings.dedup();

        let jobs = self.jobs.iter().filter(|job| self.completes(job.step));
        let mut jobs: Vec<_> = jobs.filter_map(Job::forwarding).collect();
        fn place(job: &Job) -> (usize, bool, &[Arg]) {
            let is_cc1 = job.tool == Tool::Cc1;
            (job.step, !is_cc1, if is_cc1 { &job.args } else { &[] })
        }
        jobs.sort_by(|a, b| place(a).cmp(&place(b)));
        jobs.dedup_by(|a, b| a.tool == Tool::Cc1 && a == b);
        Self {
            jobs,
            warnings,
            failure: self.failure.clone(),
        }
    }
}
