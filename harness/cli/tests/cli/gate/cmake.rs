//! The CMake module, in a project that is laid out as LLVM's is.

use assert_cmd::assert::Assert;
use predicates::str::contains;
use rstest::rstest;

use crate::support::{PROGRAM, Project};

/// Building `sycl-toolchain` installs the built-in toolchain that `RELEASE` names.
const LISTS: &str = r#"cmake_minimum_required(VERSION 3.20)
project(LLVM NONE)
set(LLVM_RUNTIME_OUTPUT_INTDIR "${CMAKE_BINARY_DIR}/bin")
include("${MODULE}")
add_fwdcheck_target(check-fwdcheck BASELINE "known faults.jsonl" ARGS --filter "routing/xs-reaches|none")
add_custom_target(sycl-toolchain
  COMMAND "${CMAKE_COMMAND}" -E rm -rf "${LLVM_RUNTIME_OUTPUT_INTDIR}"
  COMMAND "${TOOL}" driver --toolchain ${RELEASE} --install "${LLVM_RUNTIME_OUTPUT_INTDIR}" VERBATIM)
"#;

fn configured(generator: &str, fwdcheck: &str) -> Project {
    let project = Project::with(&[("my llvm/CMakeLists.txt", LISTS)]);
    let module = std::path::absolute("scripts/cmake/Fwdcheck.cmake").unwrap();
    let files =
        format!("-DMODULE={module:?} -DTOOL={PROGRAM:?} -DFWDCHECK_EXECUTABLE={fwdcheck:?}");
    configure(&project, &format!("'-G{generator}' {files}"), "reference");
    project
}

fn configure(project: &Project, settings: &str, release: &str) {
    let line = format!("{settings} -S 'my llvm' -B 'my build' -DRELEASE={release}");
    project.execute("cmake", &line);
}

fn make(project: &Project, target: &str) -> Assert {
    let line = format!("--build 'my build' --target {target}");
    project.program("cmake", &line).assert()
}

#[rstest]
#[ignore = "needs CMake, ninja and make"]
fn the_target_builds_the_compiler_and_gates_it(
    #[values("Ninja", "Unix Makefiles")] generator: &str,
) {
    let project = configured(generator, PROGRAM);
    make(&project, "check-fwdcheck").failure();
    make(&project, "check-fwdcheck-update").success();
    assert!(project.path("my llvm/known faults.jsonl").exists());
    make(&project, "check-fwdcheck")
        .success()
        .stdout(contains("passed"));

    configure(&project, "", "reference+gpu-built-twice");
    make(&project, "check-fwdcheck")
        .failure()
        .stdout(contains("`wrong-device`"));
    assert!(
        project
            .read("my build/check-fwdcheck-reports/junit.xml")
            .contains("<failure")
    );
}

#[test]
#[ignore = "needs CMake and ninja"]
fn without_the_program_only_the_gate_fails() {
    let project = configured("Ninja", "OFF");
    make(&project, "sycl-toolchain").success();
    make(&project, "check-fwdcheck")
        .failure()
        .stdout(contains("fwdcheck was not found"));
}
