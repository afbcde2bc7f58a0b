//! FileCheck, in process: LLVM 22's directives, flags and exit statuses, and nothing of SYCL.

mod failure;
mod lint;
mod options;

pub use failure::{DirectiveReport, Failure, FailureKind, InputLine, Status};
pub use lint::{Lint, lint};
pub use options::{DumpInput, Invocation, Options, UsageError};

/// Holds `input` against the directives of the check file `check`.
pub fn run(
    _check: impl AsRef<[u8]>,
    _input: impl AsRef<[u8]>,
    _options: &Options,
) -> Result<(), Box<Failure>> {
    Err(Box::new(Failure::invalid(None, "not built yet")))
}
