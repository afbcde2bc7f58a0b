//! The Rust driver, wrapper and their siblings as commands of a `RUN:` line.

use std::path::Path;
use std::time::Duration;

use fwdcheck_toolchain::{BuiltIn, Executable, Surroundings};

use crate::lit::execute::{Exit, Output};

/// The built-in program that a bare name stands for.
pub fn named(name: &str, args: &[String]) -> Option<Executable> {
    match Executable::named(name).filter(|_| !name.contains('/'))? {
        Executable::Frontend if args.first().is_none_or(|arg| arg != "-cc1") => {
            Some(Executable::Driver)
        }
        program => Some(program),
    }
}

/// Runs `program` in process. `timeout` is for each backend that it starts.
pub fn run(
    built_in: &BuiltIn,
    program: Executable,
    args: &[String],
    directory: &Path,
    timeout: Duration,
) -> Output {
    let surroundings = Surroundings {
        directory,
        install_dir: None,
        timeout,
    };
    let output = built_in.run_program(program, args, surroundings);
    let exit = match output.status {
        0 => Exit::Success,
        _ => Exit::Failure,
    };
    Output::new(exit, output.stdout.into_bytes(), output.stderr.into_bytes())
}
