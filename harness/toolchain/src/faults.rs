//! Faults to seed into a built-in toolchain, as proof that the checks can fail.

use fwdcheck_trace::Job;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SeededFault {}

impl SeededFault {
    pub const ALL: &[Self] = &[];

    pub fn name(self) -> &'static str {
        match self {}
    }

    /// Damages the jobs that one run of the driver, or of the wrapper, has just made. The wrapper
    /// reads the damaged packager and wrapper arguments.
    pub(crate) fn apply(self, _jobs: &mut Vec<Job>) {
        match self {}
    }
}
