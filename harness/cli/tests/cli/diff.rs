//! `fwdcheck diff`.

use serde_json::Value;

use crate::check::scenario;
use crate::support::{Printed, icpx, piped};

/// The verdict on oneAPI 2025.3, and the steps.
const LINES: [(&str, &str); 10] = [
    (
        "same",
        "-fsycl-targets=intel_gpu_pvc -Xs '-options -DA' a.cpp",
    ),
    (
        "same",
        "-fsycl-targets=spir64_gen -c a.cpp && -fsycl-link -fsycl-targets=spir64_gen,spir64 -Xs '-device dg1' a.o -o b.o",
    ),
    (
        "changed",
        "-fsycl-targets=spir64_gen -c a.cpp && -fsycl-targets=spir64_gen -Xs '-device pvc' a.o",
    ),
    (
        "changed",
        "-fsycl-targets=intel_gpu_dg1,spir64_gen -Xsycl-target-backend=spir64_gen '-device pvc' a.cpp",
    ),
    ("changed", "-Xs -DA a.cpp"),
    (
        "changed",
        "-fsycl-targets=intel_gpu_dg1 -fno-sycl-rdc -c a.cpp",
    ),
    (
        "changed",
        "-fsycl-targets=intel_gpu_dg1 -Xspirv-translator=intel_gpu_dg1 -spirv-ext=+SPV_INTEL_split_barrier a.cpp",
    ),
    ("fails", "-fsycl-targets=intel_gpu_dg1 -O0 -g a.cpp"),
    ("old-fails", "--offload-arch=pvc a.cpp"),
    (
        "both-fail",
        "-fsycl-targets=spir64_gen -Xs '-device nope' a.cpp",
    ),
];

fn batch(lines: &[(&str, &str)]) -> String {
    let scenarios = lines
        .iter()
        .map(|(verdict, line)| scenario(verdict, "", line));
    scenarios.collect()
}

fn diff(toolchain: &str, lines: &[(&str, &str)], status: i32) -> Vec<Value> {
    let line = format!("diff --format=json --scenarios=- --toolchain {toolchain}");
    piped(&line, batch(lines)).code(status).records()
}

fn column<'a>(records: &'a [Value], field: &str) -> Vec<&'a Value> {
    records.iter().map(|record| &record[field]).collect()
}

#[test]
fn gives_the_verdicts_of_the_release() {
    let records = diff("oneapi-2025.3", &LINES, 1);
    assert_eq!(
        column(&records, "verdict"),
        LINES.map(|(verdict, _)| verdict)
    );
}

#[test]
fn the_reference_keeps_every_meaning() {
    let records = diff("reference", &LINES[..8], 0);
    assert_eq!(column(&records, "verdict"), ["same"; 8]);
}

#[test]
#[ignore = "needs DPC++ 2025.3 in FWDCHECK_ICPX"]
fn the_real_compiler_changes_what_its_model_changes() {
    let real = diff(&icpx(), &LINES, 1);
    let model = diff("oneapi-2025.3", &LINES, 1);
    for field in ["verdict", "changes"] {
        assert_eq!(column(&real, field), column(&model, field));
    }
}

#[test]
fn says_what_changes() {
    let lines = batch(&[LINES[0], LINES[3], LINES[4], LINES[7]]);
    let run = piped("diff --toolchain=oneapi-2025.3 --scenarios=-", lines);
    insta::assert_snapshot!(run.code(1).printed());
}

#[test]
fn against_runs_the_flags_as_they_are() {
    let line = "diff --toolchain=reference --against=oneapi-2025.3 --format=json --scenarios=-";
    let record = |model| piped(line, scenario("debug", model, LINES[7].1)).record();
    assert_eq!(record("")["verdict"], "same");
    assert_eq!(record("--offload-new-driver")["verdict"], "fails");
}
