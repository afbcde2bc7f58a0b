//! The crate through its public interface. One test program, so that it is linked once.

mod differential;
mod extensions;
mod failures;
mod lint;
mod llvm_behaviour;
mod strategies;

use fwdcheck_filecheck::{Invocation, Options, UsageError, run};

fn parse<S: AsRef<str>>(flags: &[S]) -> Result<Options, UsageError> {
    let args: Vec<&str> = ["check"]
        .into_iter()
        .chain(flags.iter().map(AsRef::as_ref))
        .collect();
    Ok(Invocation::parse(&args)?.options)
}

fn options<S: AsRef<str>>(flags: &[S]) -> Options {
    parse(flags).unwrap()
}

/// The exit status for a check file, an input and FileCheck's flags.
fn status<S: AsRef<str>>(check: impl AsRef<[u8]>, input: impl AsRef<[u8]>, flags: &[S]) -> u8 {
    match parse(flags) {
        Ok(options) => {
            run(check, input, &options).map_or_else(|failure| failure.exit_status(), |()| 0)
        }
        Err(error) => error.exit_status(),
    }
}
