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
use std::path::Path;

use fwdcheck_binary::Error;
use fwdcheck_core::flags::{Files, InputKind, Syntax};
use fwdcheck_core::{Command, FailureKind, LinkedFile, LinkedImage, RealBuild, Scenario, Step};

use self::flow::Flow;
pub use self::images::{jit_image, stored_options};
pub use self::limits::HOST_COMPILER;
use self::marks::Marks;
use super::RealError;
use super::ending::{EarlyEnd, Ran};
use super::placeholders::Placeholders;
use super::printed::{PrintedCall, PrintedPlan};
use super::sandbox::Sandbox;
use crate::shared::Shared;

const RECORDER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/recorder.so"));
pub(crate) const BACKEND: &str = include_str!("backend.sh");
const BACKENDS: [&str; 4] = ["fatbinary", "ocloc", "opencl-aot", "ptxas"];
const UNSPLIT: &str = "-fsycl-device-code-split=off";

/// Builds the steps of `scenario`, whose response files are read, up to the first that fails.
pub fn build(compiler: &Shared, scenario: &Scenario) -> Result<RealBuild, RealError> {
    let mut build = Build::new(compiler, scenario)?;
    for (step, args) in scenario.steps.iter().enumerate() {
        if let Err(end) = build.run_step(step, args) {
            build.real_build.failure = Some(end.at(step)?);
            break;
        }
    }
    Ok(build.finish())
}

/// The images of a program whose sources are not marked.
pub(crate) fn images_of(file: &Path, scratch: &Path) -> Result<Vec<LinkedImage>, Error> {
    images::read(file, &Marks::default(), scratch)
}

/// A source's kernels in an object, with the flags that chose their targets.
struct Compiled {
    source: String,
    targets: Vec<String>,
}

struct Build<'a> {
    compiler: &'a Shared,
    sandbox: Sandbox,
    marks: Marks,
    objects: HashMap<String, Compiled>,
    /// The objects that some step puts into an archive.
    archived: Vec<String>,
    real_build: RealBuild,
}

impl<'a> Build<'a> {
    fn new(compiler: &'a Shared, scenario: &Scenario) -> io::Result<Self> {
        let mut sandbox = Sandbox::new()?;
        fs_err::write(sandbox.root().join("recorder.so"), RECORDER)?;
        for name in BACKENDS {
            sandbox.set_backend(name, BACKEND)?;
        }
        // A driver that does not find the runtime names it without a folder.
        let runtime = sandbox.work.join("libLLVMSYCL.so");
        fs_err::write(runtime, "/* An empty linker script. */")?;
        sandbox.make_up_inputs(scenario)?;
        let mut marks = Marks::default();
        marks.is_community = compiler.installation.is_community();
        marks.is_unsplit = scenario.steps.iter().flatten().any(|it| it == UNSPLIT);
        let archives = scenario.steps.iter().filter_map(Step::archive);
        Ok(Self {
            compiler,
            sandbox,
            marks,
            objects: HashMap::new(),
            archived: archives.flat_map(|it| it.members).cloned().collect(),
            real_build: RealBuild::default(),
        })
    }

    fn run_step(&mut self, step: usize, typed: &Step) -> Result<(), EarlyEnd> {
        let gnu = typed.in_gnu_spelling();
        let files = match gnu.command() {
            Command::Archiver(it) => return self.compiler.run_archiver(&mut self.sandbox, *it),
            Command::Compiler(line) => &line.files,
        };
        let args = self.sandbox.relocation.step(typed)?;
        let unsafe_flag = limits::in_flags(&args, self.sandbox.root());
        let mut args = args.to_vec();
        if !self.archived.is_empty() && !files.compile_only && !Syntax::of(typed).is_cl() {
            args.extend(self.marks.references());
        }
        let planned = self.plan(step, &args)?;
        let printed = Flow::new(&self.sandbox.temp).jobs(step, &planned);
        self.real_build.only_printed.extend(printed);
        let installation = &self.compiler.installation;
        if let Some(reason) = unsafe_flag.or_else(|| limits::in_jobs(&planned, installation)) {
            return Err(EarlyEnd::unsupported(reason));
        }

        self.marks.learn_macros(&planned);
        let sources = self.write_sources(files, &gnu)?;
        self.run_driver(step, &args, &planned)?;
        let mut images = Vec::new();
        for output in outputs(files, &planned) {
            let file = self.sandbox.place_of(&output)?;
            match images::read(&file, &self.marks, self.sandbox.root()) {
                Ok(read) => images.extend(read),
                // Such as `-E` and `-S` write.
                Err(Error::NotBinary | Error::Io(_)) if files.compile_only => {}
                // An object of `-flto` holds no finished code, unless the step is to finish some.
                Err(Error::Unsupported(_))
                    if files.compile_only && !typed.iter().any(|it| it == "-fno-sycl-rdc") => {}
                Err(error @ (Error::NotBinary | Error::Unsupported(_))) => {
                    return Err(EarlyEnd::unsupported(format!("{output} is {error}")));
                }
                Err(error) => {
                    let message = format!("error: the build leaves no sound {output}: {error}");
                    return Err(EarlyEnd::failed(FailureKind::ToolFailed, message));
                }
            }
        }
        self.real_build.programs.push(LinkedFile {
            step,
            sources,
            images,
        });
        Ok(())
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
                let object = files.object_of(input.path).into_owned();
                let is_archived = self.archived.contains(&object);
                let (source, text) = self.marks.source(input.path, is_archived);
                fs_err::write(self.sandbox.place_of(input.path)?, text)?;
                sources.push(source.clone());
                if files.compile_only {
                    let targets = targets.clone();
                    self.objects.insert(object, Compiled { source, targets });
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
        let installation = &self.compiler.installation;
        let (driver, backends) = (&installation.driver, self.sandbox.backend(""));
        // The recorder's file.
        let record = self.sandbox.root().join("runs");
        fs_err::write(&record, "")?;
        let mut command = self.sandbox.command(driver, &[]);
        command
            .args(args)
            // The loader would split an absolute path at its spaces.
            .env("LD_PRELOAD", "../recorder.so")
            .env("FWDCHECK_RUNS", &record)
            .env("FWDCHECK_BACKENDS", &backends);
        let ran = Ran::run(command, driver, self.compiler.timeout)?;
        if let Err(end) = ran.check_tool() {
            let flags = args.iter().chain(&installation.default_flags);
            let limit = limits::in_failure(&ran.output, installation, flags);
            return Err(limit.map_or(end, EarlyEnd::unsupported));
        }

        let (flow, record) = (Flow::new(&self.sandbox.temp), fs_err::read(record)?);
        let calls = runs::read(&record, planned, &flow, &backends.to_string_lossy());
        let ran = flow.jobs(step, &calls);
        self.real_build.only_printed.retain(|it| !ran.contains(it));
        self.real_build.ran.extend(ran);
        Ok(())
    }

    fn finish(mut self) -> RealBuild {
        let placeholders = Placeholders::new(&self.sandbox, &self.compiler.installation.tools);
        let real_build = &mut self.real_build;
        let images = real_build.programs.iter_mut().flat_map(|it| &mut it.images);
        placeholders.apply_to(images.flat_map(|it| &mut it.backend));
        if let Some(failure) = &mut real_build.failure {
            failure.message = placeholders.apply(&failure.message);
        }
        self.real_build
    }
}

/// A device link names its output itself, unless the user does.
fn outputs(files: &Files<'_>, planned: &[PrintedCall]) -> Vec<String> {
    let last = planned
        .last()
        .and_then(|it| it.output().or(it.value("-o=")));
    match last.filter(|_| files.output.is_none() && !files.compile_only) {
        Some(output) => vec![output.to_owned()],
        None => files.outputs().into_iter().map(String::from).collect(),
    }
}
