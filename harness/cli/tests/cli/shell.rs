//! A user's shell, for the examples of the manual and of `explain`.

use std::process::Output;

use crate::support::{PROGRAM, Project, icpx, search_path, tool};

/// Runs `script` with fwdcheck on PATH, and with the real compiler and ocloc if it `needs_compiler`.
pub fn run(project: &Project, script: &str, needs_compiler: bool) -> Output {
    let mut programs = vec![PROGRAM.to_owned()];
    if needs_compiler {
        programs.extend([icpx(), tool("FWDCHECK_OCLOC")]);
    }
    let mut shell = project.program("sh", "-c");
    shell.arg(script).env("PATH", search_path(&programs));
    shell.output().unwrap()
}
