//! The Rust driver, wrapper and post-link as commands of a `RUN:` line.

use std::path::Path;

use fwdcheck_toolchain::BuiltIn;

use crate::lit::execute::{Exit, Output};

/// Runs `program` in process, if it is one of the three. Response files are read from `folder`.
pub fn run(_built_in: &BuiltIn, program: &str, _args: &[String], _folder: &Path) -> Option<Output> {
    ["clang", "clang++", "clang-linker-wrapper", "sycl-post-link"]
        .contains(&program)
        .then(|| Output::failing(Exit::Abort, "the built-in tools are not built yet"))
}
