//! The crate through its public interface. One test program, so that it is linked once.

mod differential;
mod extensions;
mod failures;
mod lint;
mod llvm_behaviour;
mod strategies;

use fwdcheck_filecheck::{Invocation, Options, UsageError, run};

fn parse(flags: &[&str]) -> Result<Options, UsageError> {
    Ok(Invocation::parse(&[&["check"], flags].concat())?.options)
}

fn options(flags: &[&str]) -> Options {
    parse(flags).unwrap()
}

/// The exit status for a check file, an input and FileCheck's flags.
fn status(check: impl AsRef<[u8]>, input: impl AsRef<[u8]>, flags: &[&str]) -> u8 {
    match parse(flags) {
        Ok(options) => {
            run(check, input, &options).map_or_else(|failure| failure.exit_status(), |()| 0)
        }
        Err(error) => error.exit_status(),
    }
}
