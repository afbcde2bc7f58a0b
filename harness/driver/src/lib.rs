//! A model of the DPC++ driver: flags in, jobs and diagnostics out.
//!
//! It reads no file and runs nothing. What a release does differently is asked of [`Quirks`].

mod compile;
mod diagnostics;
mod error;
mod images;
mod new_model;
mod old_model;
mod options;
mod released_parsers;
mod routing;
mod targets;
mod wrapper_line;

use std::borrow::Cow;
use std::cell::RefCell;

use fwdcheck_flags::{Carrier, Invocation, Setting, Stop};
use fwdcheck_trace::{Job, OffloadModel, Quirk, Quirks, words};

pub use error::DriverError;
use options::Options;
use routing::Forwarded;

/// What the driver can learn about its input files.
pub trait Objects {
    /// The old model's bundles in an object or archive, as the bundler's `-targets=` named them.
    fn bundles(&self, path: &str) -> Vec<&str>;
}

#[derive(Clone, Debug)]
pub struct Plan {
    /// The jobs, or the first error.
    pub jobs: Result<Vec<Job>, DriverError>,
    pub warnings: Vec<String>,
}

/// Plans one run. Response files must have been expanded.
pub fn plan(args: &[String], quirks: Quirks, objects: &dyn Objects) -> Plan {
    let mut args = Cow::Borrowed(args);
    let drops_a_value = quirks.has(Quirk::EmptyValuesDropped) && args.iter().any(String::is_empty);
    if drops_a_value {
        args.to_mut().retain(|arg| !arg.is_empty());
    }
    if quirks.has(Quirk::BackslashLost) && args.iter().any(|arg| arg.contains('\\')) {
        args.to_mut()
            .iter_mut()
            .for_each(|arg| *arg = words::unescape(arg));
    }
    let line = Invocation::parse(&args);
    let options = match Options::of(&line, quirks) {
        Ok(options) => options,
        Err(error) => {
            return Plan {
                jobs: Err(error),
                warnings: Vec::new(),
            };
        }
    };
    let driver = Driver {
        line: &line,
        forwarded: line.forwarded.iter().map(Forwarded::new).collect(),
        options,
        quirks,
        objects,
        warnings: RefCell::default(),
    };
    let jobs = match driver.jobs() {
        // The only input has become a flag's value, after icpx made sure that there is one.
        Err(DriverError::NoInput) if drops_a_value => {
            if quirks.has(Quirk::DeviceBindsBesideAliases) {
                (driver.flags(Carrier::Backend)).for_each(|flag| flag.claim());
            }
            Ok(Vec::new())
        }
        jobs => jobs,
    };
    if jobs.is_ok() {
        driver.warn_of_unused_flags();
    }
    Plan {
        jobs,
        warnings: driver.warnings.into_inner(),
    }
}

/// One run of the driver. Each module adds the methods of its stage.
struct Driver<'a> {
    line: &'a Invocation<'a>,
    forwarded: Vec<Forwarded<'a>>,
    options: Options<'a>,
    quirks: Quirks,
    objects: &'a dyn Objects,
    warnings: RefCell<Vec<String>>,
}

impl Driver<'_> {
    fn is_device_link(&self) -> bool {
        self.line.enables(Setting::DeviceLink)
    }

    fn has_relocatable_device_code(&self) -> bool {
        !self.line.disables(Setting::RelocatableDeviceCode)
    }

    /// Whether the step goes far enough to have something to put device code in.
    fn makes_code(&self) -> bool {
        self.line.stop != Some(Stop::BeforeCode)
    }

    fn jobs(&self) -> Result<Vec<Job>, DriverError> {
        let targets = self.requested_targets()?;
        options::check_files(self.line)?;
        self.warn_of_ignored_emulation(&targets);
        match self.line.model {
            OffloadModel::Old => self.old_model_jobs(targets),
            OffloadModel::New => self.new_model_jobs(&targets),
        }
    }
}
