//! Builds the library that records which programs a real build starts.

use std::env;
use std::path::Path;

const SOURCE: &str = "src/witness/recorder.c";

fn main() {
    println!("cargo::rerun-if-changed={SOURCE}");
    let library = Path::new(&env::var_os("OUT_DIR").expect("cargo sets it")).join("recorder.so");
    let mut command = cc::Build::new().debug(false).get_compiler().to_command();
    command
        .args(["-shared", "-fPIC", "-s", SOURCE, "-o"])
        .arg(library);
    let status = command.status().expect("a C compiler runs");
    assert!(status.success(), "{SOURCE} does not compile");
}
