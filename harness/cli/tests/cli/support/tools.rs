//! The real tools and the samples that the environment names.

use std::env;
use std::ffi::OsString;
use std::path::Path;

pub fn tool(variable: &str) -> String {
    env::var(variable).unwrap_or_else(|_| panic!("set {variable}"))
}

pub fn icpx() -> String {
    tool("FWDCHECK_ICPX")
}

/// `PATH`, with the folders of `programs` first.
pub fn search_path(programs: &[impl AsRef<Path>]) -> OsString {
    let own = programs
        .iter()
        .map(|it| it.as_ref().parent().unwrap().to_owned());
    env::join_paths(own.chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap()
}

pub fn number_from(variable: &str, default: u64) -> u64 {
    env::var(variable).map_or(default, |text| text.parse().expect(variable))
}
