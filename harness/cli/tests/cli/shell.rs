//! A user's shell, for the examples of the manual and of `explain`.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use crate::inspect::real_tools::tool;

/// Runs `script` with fwdcheck on PATH, and with the real compiler and ocloc if it `needs_compiler`.
pub fn run(folder: &Path, script: &str, needs_compiler: bool) -> Output {
    let mut programs = vec![PathBuf::from(env!("CARGO_BIN_EXE_fwdcheck"))];
    programs.extend(
        ["FWDCHECK_ICPX", "FWDCHECK_OCLOC"]
            .into_iter()
            .filter(|_| needs_compiler)
            .map(tool),
    );
    let own = programs.iter().map(|it| it.parent().unwrap().to_owned());
    let path =
        std::env::join_paths(own.chain(std::env::split_paths(&std::env::var_os("PATH").unwrap())))
            .unwrap();
    let mut shell = Command::new("sh");
    shell
        .args(["-c", script])
        .current_dir(folder)
        .env("PATH", path)
        .env_remove("INSTA_SNAPSHOT_REFERENCES_FILE");
    shell.output().unwrap()
}
