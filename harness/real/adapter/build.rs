//! Builds the libraries that are preloaded into a real compiler.

use std::env;
use std::path::Path;

const LIBRARIES: [(&str, &str); 2] = [
    ("src/real_build/recorder.c", "recorder.so"),
    ("src/whole_lines.c", "whole-lines.so"),
];

fn main() {
    let folder = env::var_os("OUT_DIR").expect("cargo sets it");
    for (source, library) in LIBRARIES {
        println!("cargo::rerun-if-changed={source}");
        let mut build = cc::Build::new();
        let mut command = build.debug(false).opt_level(2).get_compiler().to_command();
        command
            .args(["-shared", "-fPIC", "-s", source, "-o"])
            .arg(Path::new(&folder).join(library));
        let status = command.status().expect("a C compiler runs");
        assert!(status.success(), "{source} does not compile");
    }
}
