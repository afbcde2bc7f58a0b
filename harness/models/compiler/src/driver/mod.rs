//! A model of the DPC++ driver: flags in, jobs and diagnostics out.
//!
//! It reads no file and runs nothing. What a release does differently is asked of [`Quirks`].

mod community;
mod compile;
mod diagnostics;
mod error;
mod forwarded;
mod images;
mod new_model;
mod old_model;
mod options;
mod released_parsers;
mod routing;
mod state;
mod target;
mod targets;
mod wrapper_line;

use std::borrow::Cow;
use std::cell::RefCell;

pub use error::DriverError;
use forwarded::Forwarded;
use fwdcheck_core::flags::{Carrier, Invocation};
use fwdcheck_core::{Job, OffloadModel, Quirk, Quirks, words};
use options::Options;
use state::Driver;
pub use state::Objects;

use crate::driver::target::Target;

#[derive(Clone, Debug)]
pub struct Plan {
    /// The jobs, or the first error.
    pub jobs: Result<Vec<Job>, DriverError>,
    pub warnings: Vec<String>,
}

/// Plans one run as community clang should.
pub fn plan_as_community(line: &Invocation) -> Plan {
    Plan {
        jobs: community::jobs(line),
        warnings: Vec::new(),
    }
}

/// Plans the run that `args` are, and `line` is the parse of. Response files must have been expanded.
pub fn plan(args: &[String], line: &Invocation, quirks: Quirks, objects: &dyn Objects) -> Plan {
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
    let misread = matches!(args, Cow::Owned(_)).then(|| Invocation::parse(&args));
    let line = misread.as_ref().unwrap_or(line);
    let options = match Options::of(line, quirks) {
        Ok(options) => options,
        Err(error) => {
            return Plan {
                jobs: Err(error),
                warnings: Vec::new(),
            };
        }
    };
    let driver = Driver {
        line,
        forwarded: line
            .forwarded
            .iter()
            .map(|it| Forwarded::new(it, quirks))
            .collect(),
        listed: options
            .listed_targets()
            .map(|name| (name, Target::named(name, quirks)))
            .collect(),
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

impl Driver<'_> {
    fn jobs(&self) -> Result<Vec<Job>, DriverError> {
        let targets = self.requested_targets()?;
        options::check_files(self.line)?;
        self.warn_of_ignored_emulation(&targets);
        let jobs = match self.line.model {
            OffloadModel::Old => self.old_model_jobs(targets.clone()),
            OffloadModel::New => self.new_model_jobs(&targets),
        }?;
        self.warn_of_unused_spirv_reader_flags(&targets);
        Ok(jobs)
    }
}
