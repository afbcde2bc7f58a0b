//! The CMake module, in a project that is laid out as LLVM's is.

use assert_cmd::Command;
use assert_cmd::assert::Assert;
use predicates::str::contains;
use rstest::rstest;

use crate::run::Project;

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
const PROGRAM: &str = env!("CARGO_BIN_EXE_fwdcheck");

struct Build(Project);

impl Build {
    fn configured(generator: &str, fwdcheck: &str) -> Self {
        let build = Self(Project::with(&[("my llvm/CMakeLists.txt", LISTS)]));
        let module = std::path::absolute("scripts/cmake/Fwdcheck.cmake").unwrap();
        let settings = [
            format!("-G{generator}"),
            format!("-DMODULE={}", module.display()),
            format!("-DTOOL={PROGRAM}"),
            format!("-DFWDCHECK_EXECUTABLE={fwdcheck}"),
        ];
        build.configure(&settings.each_ref().map(String::as_str), "reference");
        build
    }

    fn configure(&self, settings: &[&str], release: &str) {
        let folders = [
            "-S",
            "my llvm",
            "-B",
            "my build",
            &format!("-DRELEASE={release}"),
        ];
        self.cmake(&[settings, &folders].concat()).success();
    }

    fn make(&self, target: &str) -> Assert {
        self.cmake(&["--build", "my build", "--target", target])
    }

    fn cmake(&self, args: &[&str]) -> Assert {
        let mut cmake = Command::new("cmake");
        cmake
            .current_dir(self.0.path(""))
            .env("FWDCHECK_CACHE_DIR", self.0.path("cache"));
        cmake.args(args).assert()
    }
}

#[rstest]
#[ignore = "needs CMake, ninja and make"]
fn the_target_builds_the_compiler_and_gates_it(
    #[values("Ninja", "Unix Makefiles")] generator: &str,
) {
    let build = Build::configured(generator, PROGRAM);
    build.make("check-fwdcheck").failure();
    build.make("check-fwdcheck-update").success();
    assert!(build.0.path("my llvm/known faults.jsonl").exists());
    build
        .make("check-fwdcheck")
        .success()
        .stdout(contains("passed"));

    build.configure(&[], "reference+gpu-built-twice");
    build
        .make("check-fwdcheck")
        .failure()
        .stdout(contains("`wrong-device`"));
    assert!(
        build
            .0
            .read("my build/check-fwdcheck-reports/junit.xml")
            .contains("<failure")
    );
}

#[test]
#[ignore = "needs CMake and ninja"]
fn without_the_program_only_the_gate_fails() {
    let build = Build::configured("Ninja", "OFF");
    build.make("sycl-toolchain").success();
    build
        .make("check-fwdcheck")
        .failure()
        .stdout(contains("fwdcheck was not found"));
}
