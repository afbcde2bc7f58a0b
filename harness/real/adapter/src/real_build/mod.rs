//! A scenario really built: by the compiler's own driver and tools from first to last, with a marked
//! kernel in each source, and stand-ins only for the backends.

mod flow;
mod images;
pub(crate) mod limits;
mod marks;
mod relevant;
mod runs;

use std::collections::HashMap;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use fwdcheck_core::flags::{Files, InputKind, Syntax};
use fwdcheck_core::{
    Arg, Command, Failure, FailureKind, Job, LinkedFile, LinkedImage, RealBuild, Scenario, Step,
};

use self::flow::Flow;
pub use self::images::stored_options;
pub use self::limits::HOST_COMPILER;
use self::marks::Marks;
use super::RealError;
use super::ending::{EarlyEnd, Ran};
use super::placeholders::Placeholders;
use super::printed::{self, PrintedCall, PrintedPlan};
use super::sandbox::Sandbox;
use crate::shared::Shared;

const RECORDER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/recorder.so"));
pub(crate) const BACKEND: &str = include_str!("backend.sh");
const BACKENDS: [&str; 4] = ["fatbinary", "ocloc", "opencl-aot", "ptxas"];

/// Builds the steps of `scenario`, whose response files are read, up to the first that fails.
pub fn build(compiler: Shared<'_>, scenario: &Scenario) -> Result<RealBuild, RealError> {
    let mut build = Build::new(compiler)?;
    build.sandbox.make_up_inputs(scenario)?;
    let mut args = scenario.steps.iter().flatten();
    build.marks.is_unsplit = args.any(|it| it == "-fsycl-device-code-split=off");
    let archives = scenario.steps.iter().filter_map(|it| it.archive());
    build.archived = archives.flat_map(|it| it.members).cloned().collect();
    for (step, args) in scenario.steps.iter().enumerate() {
        match build.run_step(step, args) {
            Ok(()) => {}
            Err(EarlyEnd::Harness(error)) => return Err(error),
            Err(EarlyEnd::Failed(failure)) => {
                build.real_build.failure = Some(Failure { step, ..failure });
                break;
            }
        }
    }
    Ok(build.finish())
}

/// The images of a program whose sources are not marked.
pub(crate) fn images_of(
    file: &Path,
    scratch: &Path,
) -> Result<Vec<LinkedImage>, fwdcheck_binary::Error> {
    images::read(file, &Marks::default(), scratch)
}

/// A source's kernels in an object, with the flags that chose their targets.
#[derive(Clone)]
struct Compiled {
    source: String,
    targets: Vec<String>,
}

struct Build<'a> {
    compiler: Shared<'a>,
    sandbox: Sandbox,
    /// The recorder's file.
    runs: PathBuf,
    marks: Marks,
    objects: HashMap<String, Compiled>,
    /// The objects that some step puts into an archive.
    archived: Vec<String>,
    real_build: RealBuild,
}

fn not_built(reason: impl Into<String>) -> EarlyEnd {
    EarlyEnd::failed(FailureKind::Unsupported, reason.into())
}

impl<'a> Build<'a> {
    fn new(compiler: Shared<'a>) -> io::Result<Self> {
        let sandbox = Sandbox::new()?;
        fs_err::write(sandbox.root().join("recorder.so"), RECORDER)?;
        for backend in BACKENDS.map(|name| sandbox.backend(name)) {
            // It may be a link to the stand-in of a trace.
            let _ = std::fs::remove_file(&backend);
            fs_err::write(&backend, BACKEND)?;
            fs_err::set_permissions(&backend, PermissionsExt::from_mode(0o755))?;
        }
        // A driver that does not find the runtime names it without a folder.
        fs_err::write(
            sandbox.work.join("libLLVMSYCL.so"),
            "/* An empty linker script. */",
        )?;
        Ok(Self {
            compiler,
            runs: sandbox.root().join("runs"),
            sandbox,
            marks: Marks::new(compiler.installation.is_community()),
            objects: HashMap::new(),
            archived: Vec::new(),
            real_build: RealBuild::default(),
        })
    }

    fn run_step(&mut self, step: usize, typed: &Step) -> Result<(), EarlyEnd> {
        let gnu = typed.in_gnu_spelling();
        let files = match gnu.command() {
            Command::Archiver(archive) => {
                return self.sandbox.run_archiver(
                    *archive,
                    self.compiler.installation.tool("llvm-ar"),
                    self.compiler.timeout,
                );
            }
            Command::Compiler(line) => &line.files,
        };
        let args = self.sandbox.relocation.step(typed)?;
        let scratch = self.sandbox.root().to_string_lossy().into_owned();
        let unsafe_flag = limits::in_flags(&args, &scratch);
        let mut args = args.to_vec();
        if !self.archived.is_empty() && !files.compile_only && !Syntax::of(typed).is_cl() {
            args.extend(self.marks.references());
        }
        let planned = self.plan(step, &args)?;
        let mut flow = self.flow();
        let printed = planned.iter().map(|call| Job {
            step,
            ..flow.job(call)
        });
        self.real_build.only_printed.extend(printed);
        let obstacle =
            unsafe_flag.or_else(|| limits::in_jobs(&planned, self.compiler.installation));
        if let Some(reason) = obstacle {
            return Err(not_built(reason));
        }

        self.marks.learn_macros(&planned);
        let sources = self.write_sources(files, &gnu)?;
        self.run_driver(step, &args, &planned)?;
        let mut program = LinkedFile {
            step,
            sources,
            images: Vec::new(),
        };
        for output in self.outputs(files, &planned) {
            match images::read(
                &self.sandbox.place_of(&output)?,
                &self.marks,
                self.sandbox.root(),
            ) {
                Ok(images) => program.images.extend(images),
                // Such as `-E` and `-S` write.
                Err(fwdcheck_binary::Error::NotBinary) if files.compile_only => {}
                // An object of `-flto` holds no finished code, unless the step is to finish some.
                Err(fwdcheck_binary::Error::Unsupported(_))
                    if files.compile_only && !typed.iter().any(|it| it == "-fno-sycl-rdc") => {}
                Err(fwdcheck_binary::Error::Io(_)) if files.compile_only => {}
                Err(
                    error @ (fwdcheck_binary::Error::NotBinary
                    | fwdcheck_binary::Error::Unsupported(_)),
                ) => {
                    return Err(not_built(format!("{output} is {error}")));
                }
                Err(error) => {
                    let message = format!("error: the build leaves no sound {output}: {error}");
                    return Err(EarlyEnd::failed(FailureKind::ToolFailed, message));
                }
            }
        }
        self.real_build.programs.push(program);
        Ok(())
    }

    fn flow(&self) -> Flow {
        Flow::new(self.sandbox.temp.display().to_string())
    }

    fn plan(&self, step: usize, args: &[String]) -> Result<Vec<PrintedCall>, EarlyEnd> {
        let ran = self.compiler.plan(&self.sandbox, step, args)?;
        let plan = PrintedPlan::parse(&ran.output);
        ran.check(plan.error, FailureKind::Refused)?;
        Ok(plan.calls)
    }

    /// Gives the sources whose kernels every target of the step's output must have.
    fn write_sources(&mut self, files: &Files<'_>, step: &[String]) -> io::Result<Vec<String>> {
        let targets = fwdcheck_core::target_flags(step);
        let mut sources = Vec::new();
        for input in &files.inputs {
            if input.kind == InputKind::Source {
                let (source, text) = self.marks.source(
                    input.path,
                    self.archived
                        .iter()
                        .any(|it| *it == files.object_of(input.path)),
                );
                fs_err::write(self.sandbox.place_of(input.path)?, text)?;
                sources.push(source.clone());
                if files.compile_only {
                    let targets = targets.clone();
                    (self.objects).insert(
                        files.object_of(input.path).into_owned(),
                        Compiled { source, targets },
                    );
                }
            } else if let Some(object) = self.objects.get(input.path) {
                sources.extend((object.targets == targets).then(|| object.source.clone()));
            }
        }
        Ok(sources)
    }

    fn run_driver(
        &mut self,
        step: usize,
        args: &[String],
        planned: &[PrintedCall],
    ) -> Result<(), EarlyEnd> {
        let driver = &self.compiler.installation.driver;
        let backends = self.sandbox.backend("");
        fs_err::write(&self.runs, "")?;
        let mut command = self.sandbox.command(driver, &[]);
        command
            .args(args)
            // The loader would split an absolute path at its spaces.
            .env("LD_PRELOAD", "../recorder.so")
            .env("FWDCHECK_RUNS", &self.runs)
            .env("FWDCHECK_BACKENDS", &backends);
        let ran = Ran::run(command, driver, self.compiler.timeout)?;
        let error = ran.output.lines().find_map(printed::error);
        if let Err(stop) = ran.check(error, FailureKind::ToolFailed) {
            let flags = args
                .iter()
                .chain(self.compiler.installation.default_flags.as_slice());
            return Err(
                limits::in_failure(&ran.output, self.compiler.installation, flags)
                    .map_or(stop, not_built),
            );
        }

        let mut flow = self.flow();
        let record = fs_err::read(&self.runs)?;
        let calls = runs::read(&record, planned, &flow, &backends.to_string_lossy());
        let ran: Vec<_> = calls
            .iter()
            .map(|call| Job {
                step,
                ..flow.job(call)
            })
            .collect();
        self.real_build
            .only_printed
            .retain(|job| !ran.contains(job));
        self.real_build.ran.extend(ran);
        Ok(())
    }

    /// A device link names its output itself, unless the user does.
    fn outputs(&self, files: &Files<'_>, planned: &[PrintedCall]) -> Vec<String> {
        let last = planned
            .last()
            .and_then(|call| call.output().or_else(|| call.value("-o=")));
        match last.filter(|_| files.output.is_none() && !files.compile_only) {
            Some(output) => vec![output.to_owned()],
            None => files.outputs().into_iter().map(String::from).collect(),
        }
    }

    fn finish(mut self) -> RealBuild {
        let placeholders = Placeholders::new(&self.sandbox, &self.compiler.installation.tools);
        let real_build = &mut self.real_build;
        let images = real_build.programs.iter_mut().flat_map(|it| &mut it.images);
        let args = images
            .flat_map(|it| &mut it.backend)
            .flat_map(|job| &mut job.args)
            .map(Arg::to_mut);
        for text in args.chain(real_build.failure.as_mut().map(|it| &mut it.message)) {
            *text = placeholders.apply(text);
        }
        self.real_build
    }
}
