//! A model of the DPC++ driver: flags in, jobs and diagnostics out.
//!
//! It reads no file and runs nothing. What a release does differently is asked of [`Quirks`].

mod compile;
mod diagnostics;
mod images;
mod new_model;
mod old_model;
mod options;
mod released_parsers;
mod routing;
mod targets;
mod wrapper_line;

use std::cell::RefCell;

use fwdcheck_trace::{Job, OffloadModel, Quirk, Quirks, cl, words};

pub use diagnostics::DriverError;
use options::Options;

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
    let mut args = cl::to_gnu(args);
    // icpx drops an empty argument even where it is a value.
    let drops_a_value = quirks.has(Quirk::IntelDriver) && args.iter().any(String::is_empty);
    if drops_a_value {
        args.to_mut().retain(|arg| !arg.is_empty());
    }
    if quirks.has(Quirk::BackslashLost) && args.iter().any(|arg| arg.contains('\\')) {
        args.to_mut()
            .iter_mut()
            .for_each(|arg| *arg = words::unescape(arg));
    }
    let options = match Options::parse(&args, quirks) {
        Ok(options) => options,
        Err(error) => {
            return Plan {
                jobs: Err(error),
                warnings: Vec::new(),
            };
        }
    };
    let driver = Driver {
        options,
        quirks,
        objects,
        warnings: RefCell::default(),
    };
    let jobs = match driver.jobs() {
        // The only input has become a flag's value, after icpx made sure that there is one.
        Err(DriverError::NoInput) if drops_a_value => {
            if quirks.has(Quirk::DeviceBindsBesideAliases) {
                (driver.flags(routing::Channel::Backend)).for_each(|flag| flag.claim());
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
    options: Options<'a>,
    quirks: Quirks,
    objects: &'a dyn Objects,
    warnings: RefCell<Vec<String>>,
}

impl Driver<'_> {
    fn jobs(&self) -> Result<Vec<Job>, DriverError> {
        let targets = self.requested_targets()?;
        self.options.check_files()?;
        self.warn_of_ignored_emulation(&targets);
        match self.options.model {
            OffloadModel::Old => self.old_model_jobs(targets),
            OffloadModel::New => self.new_model_jobs(&targets),
        }
    }
}
