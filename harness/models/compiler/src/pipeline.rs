//! Runs the driver's jobs in memory, so that images travel from the packager through objects and
//! archives to the wrapper as they do on disk.

use std::path::Path;

use foldhash::HashMap;
use fwdcheck_core::flags::{Invocation, library_file};
use fwdcheck_core::response_files::ResponseFileError;
use fwdcheck_core::words::pieces;
use fwdcheck_core::{
    ArchiveStep, Arg, Command, Failure, FailureKind, Job, Quirk, Quirks, Scenario, Step, TEMP_FILE,
    Tool, Trace, Vocabulary, Warning, file_name, response_files,
};

use crate::driver::{DriverError, Objects, Plan};
use crate::faults::SeededFault;
use crate::wrapper::{Image, Input, Link, WrapperError};

pub(crate) const WRAPPER_NAME: &str = "clang-linker-wrapper";

/// The device code in an object or an archive.
#[derive(Clone, Debug, Default)]
pub(crate) struct DeviceCode {
    /// The old model's.
    pub bundles: Vec<String>,
    /// The new model's.
    pub images: Vec<Image>,
    pub is_archive: bool,
}

impl DeviceCode {
    /// Adds the bundles that a bundler's `-targets=` lists.
    pub fn add_bundles(&mut self, list: &str) {
        for bundle in pieces(list, b',') {
            self.images.extend(Image::of_bundle(bundle));
            self.bundles.push(bundle.to_owned());
        }
    }

    pub fn as_input(&self) -> Input<'_> {
        let is_unreadable =
            |name: &String| name.starts_with("sycl-") && Image::of_bundle(name).is_none();
        match (self.bundles.iter().any(is_unreadable), self.is_archive) {
            (true, false) => Input::Bundled,
            (true, true) => Input::BundledArchive(&self.images),
            (false, true) => Input::Archive(&self.images),
            (false, false) => Input::Object(&self.images),
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Files {
    code: HashMap<String, DeviceCode>,
    /// The path of each archive, by its file name.
    archives: HashMap<String, String>,
}

impl Objects for Files {
    fn bundles(&self, path: &str) -> &[String] {
        self.code.get(path).map_or(&[], |code| &code.bundles)
    }
}

/// What ends a scenario early.
enum EarlyEnd {
    Driver(DriverError),
    Wrapper(WrapperError),
    DuplicateBundle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pipeline {
    pub quirks: Quirks,
    pub fault: Option<SeededFault>,
}

impl Pipeline {
    /// The name that the driver's diagnostics start with.
    pub fn driver_name(&self) -> &'static str {
        if self.quirks.has(Quirk::IntelDriver) {
            "icpx"
        } else {
            "clang++"
        }
    }

    /// A release speaks its own. The reference speaks that of the flags.
    pub fn vocabulary(&self, scenario: &Scenario) -> Vocabulary {
        if self.quirks.has(Quirk::IntelDriver) {
            Vocabulary::OneApi
        } else if self.quirks.has(Quirk::OffloadTargetsAlias) {
            Vocabulary::IntelLlvm
        } else {
            scenario.vocabulary()
        }
    }

    pub fn trace(&self, scenario: &Scenario) -> Result<Trace, ResponseFileError> {
        let mut trace = Trace::of(Vec::with_capacity(24));
        let mut files = Files::default();
        let is_community = self.vocabulary(scenario) == Vocabulary::Community;
        for (step, args) in scenario.steps.iter().enumerate() {
            let args = files.with_libraries_found(with_files_read(args)?);
            let line = match args.command() {
                Command::Compiler(line) => line,
                Command::Archiver(archive) => {
                    files.archive(*archive);
                    continue;
                }
            };
            let Plan { jobs, warnings } = match is_community {
                true => self.damaged(crate::driver::plan_as_community(line)),
                false => self.plan(&args, line, &files),
            };
            for message in warnings {
                trace.warnings.push(Warning { step, message });
            }
            let first_job = trace.jobs.len();
            let stop = match jobs {
                Ok(jobs) => self
                    .execute(jobs, is_community, &mut files, &mut trace.jobs)
                    .err(),
                Err(error) => Some(EarlyEnd::Driver(error)),
            };
            trace.jobs[first_job..]
                .iter_mut()
                .for_each(|job| job.step = step);
            if let Some(stop) = stop {
                trace.failure = Some(self.failure(step, &stop));
                break;
            }
        }
        Ok(trace)
    }

    fn failure(&self, step: usize, stop: &EarlyEnd) -> Failure {
        let driver = self.driver_name();
        let (kind, message) = match stop {
            EarlyEnd::Driver(error @ DriverError::Crash) => {
                (FailureKind::Crashed, format!("{driver}: {error}"))
            }
            EarlyEnd::Driver(
                error @ (DriverError::FpgaNotModelled | DriverError::Unmodelled(_)),
            ) => (FailureKind::Unsupported, error.to_string()),
            EarlyEnd::Driver(error) => (FailureKind::Refused, format!("{driver}: error: {error}")),
            EarlyEnd::Wrapper(error) => (
                FailureKind::ToolFailed,
                format!("{WRAPPER_NAME}: error: {error}"),
            ),
            EarlyEnd::DuplicateBundle => (
                FailureKind::ToolFailed,
                "clang-offload-bundler: error: Duplicate targets are not allowed".to_owned(),
            ),
        };
        let message = message.lines().next().unwrap_or_default().to_owned();
        Failure::new(step, kind, message)
    }

    pub(crate) fn plan(&self, args: &[String], line: &Invocation, objects: &dyn Objects) -> Plan {
        self.damaged(crate::driver::plan(args, line, self.quirks, objects))
    }

    fn damaged(&self, mut plan: Plan) -> Plan {
        if let (Some(fault), Ok(jobs)) = (self.fault, &mut plan.jobs) {
            fault.apply(jobs);
        }
        plan
    }

    pub(crate) fn link(&self, args: &[Arg], inputs: &[Input<'_>]) -> Link {
        self.damaged_link(crate::wrapper::link(args, inputs, self.quirks))
    }

    fn damaged_link(&self, mut link: Link) -> Link {
        if let Some(fault) = self.fault {
            fault.apply(&mut link.jobs);
        }
        link
    }

    /// Carries out one step's jobs on `files`, and adds them and the wrapper's own to `done`.
    fn execute(
        &self,
        jobs: Vec<Job>,
        is_community: bool,
        files: &mut Files,
        done: &mut Vec<Job>,
    ) -> Result<(), EarlyEnd> {
        // Temporary files have no names: a package is read by the next job that takes one, and the
        // objects made of packages are read in the order in which they were made.
        let mut package = DeviceCode::default();
        let mut temporary_objects = Vec::new();
        let mut is_for_full_lto = false;
        for job in jobs {
            let mut link = None;
            let mut write = |path: Option<&str>, code| match path {
                Some(TEMP_FILE) | None => temporary_objects.push(code),
                Some(path) => files.write(path, code),
            };
            match job.tool {
                Tool::Packager => {
                    let images = job.values(Image::FLAG).map(Image::parse);
                    package.images = images
                        .collect::<Result<_, _>>()
                        .map_err(EarlyEnd::Wrapper)?;
                    for image in &mut package.images {
                        image.is_for_full_lto = is_for_full_lto;
                    }
                }
                Tool::Cc1 if job.has("-fsycl-is-device") => is_for_full_lto = job.has("-flto=full"),
                Tool::Cc1 => write(job.value_after("-o"), std::mem::take(&mut package)),
                // Another host compiler knows of no package.
                Tool::Other(_)
                    if job.has("-c") && self.quirks.has(Quirk::HostCompilerDropsImages) =>
                {
                    package.images.clear();
                    write(job.value_after("-o"), DeviceCode::default());
                }
                Tool::Bundler => {
                    let mut code = DeviceCode::default();
                    job.values("-targets=")
                        .for_each(|list| code.add_bundles(list));
                    let bundles = &code.bundles;
                    if (1..bundles.len()).any(|index| bundles[..index].contains(&bundles[index])) {
                        return Err(EarlyEnd::DuplicateBundle);
                    }
                    write(job.values("-output=").next(), code);
                }
                Tool::LinkerWrapper => {
                    // A link reads the objects, and a step that has none its package.
                    let mut temporaries = temporary_objects.iter().chain([&package]);
                    let read = |path| match path {
                        TEMP_FILE => temporaries.next().map(DeviceCode::as_input),
                        _ => files.code.get(path).map(DeviceCode::as_input),
                    };
                    let paths = crate::wrapper::input_files(&job.args);
                    let inputs = paths.into_iter().map(read);
                    let inputs: Vec<_> =
                        inputs.map(|it| it.unwrap_or(Input::Object(&[]))).collect();
                    link = Some(match is_community {
                        true => {
                            self.damaged_link(crate::wrapper::link_as_community(&job.args, &inputs))
                        }
                        false => self.link(&job.args, &inputs),
                    });
                }
                _ => {}
            }
            done.push(job);
            if let Some(Link { mut jobs, error }) = link {
                done.append(&mut jobs);
                error.map_or(Ok(()), |it| Err(EarlyEnd::Wrapper(it)))?;
            }
        }
        Ok(())
    }
}

impl Files {
    pub fn write(&mut self, path: &str, code: DeviceCode) {
        self.code.insert(path.to_owned(), code);
    }

    /// Replaces each `-lx` by the archive `libx.a`, if an earlier step made one.
    fn with_libraries_found(&self, step: Step) -> Step {
        let found = |name: &str| self.archives.get(&*library_file(name));
        match step
            .invocation()
            .is_some_and(|it| it.libraries.iter().any(|name| found(name).is_some()))
        {
            true => step
                .iter()
                .map(|arg| arg.strip_prefix("-l").and_then(found).unwrap_or(arg))
                .collect(),
            false => step,
        }
    }

    fn archive(&mut self, step: ArchiveStep<'_>) {
        let mut archive = DeviceCode {
            is_archive: true,
            ..DeviceCode::default()
        };
        for member in step.members.iter().filter_map(|it| self.code.get(it)) {
            archive.bundles.extend_from_slice(&member.bundles);
            archive.images.extend_from_slice(&member.images);
        }
        let name = file_name(step.archive);
        self.archives
            .entry(name.to_owned())
            .or_insert_with(|| step.archive.to_owned());
        self.write(step.archive, archive);
    }
}

fn with_files_read(args: &Step) -> Result<Step, ResponseFileError> {
    if args
        .iter()
        .any(|arg| arg.starts_with('@') || arg.starts_with("--config"))
    {
        Ok(response_files::expand(args, Path::new(""))?.into())
    } else {
        Ok(args.clone())
    }
}
