//! The adapter on a script that is written from intel/llvm's sources. No real build has verified it.

use assert_cmd::assert::Assert;
use predicates::prelude::*;
use predicates::str::contains;
use rstest::rstest;

use crate::support::{Json, Project};

const SCRIPT: &str = include_str!("intel-llvm.bash");
const ON_IT: &str = "--toolchain bin/dpclang++";
const NEW: &str = "-fsycl --offload-new-driver";

fn installed(script: &str) -> Project {
    let project = Project::with(&[("lib/dpcpp-7/sycl/libsycl-native-bfloat16.bc", "1")]);
    for name in [
        "dpclang++",
        "clang-23",
        "llvm-offload-binary",
        "clang-linker-wrapper",
    ] {
        project.write_program(&format!("bin/{name}"), script);
    }
    project
}

fn check(project: &Project, flags: &str) -> Assert {
    project.fwdcheck(&format!("check --no-build {ON_IT} -- {NEW} {flags}"))
}

#[rstest]
#[case("--offload-targets=intel_gpu_pvc,intel_gpu_dg1 a.cpp", "dg1")]
#[case("-fsycl-targets=intel_gpu_bmg_g21,spir64 a.cpp", "spir64")]
#[case(
    "--offload-targets=intel_gpu_dg1 -Xs '-options -DA' -fno-sycl-rdc -c a.cpp",
    "-DA"
)]
#[case(
    "--offload-targets=spir64,intel_gpu_dg1 -Xsycl-target-backend=spir64 -DJ a.cpp",
    "-DJ"
)]
fn sound_lines_are_judged_and_hold(#[case] flags: &str, #[case] shown: &str) {
    let title = contains("(pre-release) build based on clang version 23.0.0git");
    check(&installed(SCRIPT), flags)
        .success()
        .stdout(title.and(contains(shown)).and(contains("not judged").not()));
}

#[test]
fn a_library_that_cc1_links_is_judged() {
    let project = installed(&SCRIPT.replace("bfloat16=fallback", "bfloat16=native"));
    check(
        &project,
        "--offload-targets=intel_gpu_pvc,intel_gpu_dg1 a.cpp",
    )
    .code(1)
    .stdout(
        contains("Iris Xe Max (dg1) is linked with libsycl-native-bfloat16")
            .and(contains("1 error")),
    );
}

#[test]
fn the_cases_on_bfloat16_pass() {
    let filter = "--filter 'libraries/bfloat16-(native|after-pvc)@(acm_g10|bmg_g21),new'";
    let results = installed(SCRIPT).records(&format!("run {ON_IT} {filter}"));
    let cases: Vec<_> = results.iter().filter(|it| it["id"].is_string()).collect();
    assert!(cases.len() >= 2);
    for case in cases {
        // No snapshots are built in for intel/llvm.
        assert_eq!(case["reason"], "the snapshot is missing");
        assert_eq!(case["failures"].items().len(), 1, "{case}");
    }
}

#[test]
fn an_amd_triple_is_amds() {
    let flags = "--offload-targets=amd_gpu_gfx900 -nogpulib -fno-sycl-libspirv a.cpp";
    installed(SCRIPT)
        .fwdcheck(&format!("trace {ON_IT} -- {NEW} {flags}"))
        .success()
        .stdout(contains("-target=amdgcn"));
}

#[rstest]
#[case("dpclang++")]
#[case("/opt/dpcpp/bin/dpclang")]
fn audit_reads_its_names_and_flags(#[case] compiler: &str) {
    let log = format!("{compiler} -fsycl --offload-targets=intel_gpu_pvc -g -O0 a.cpp -o app");
    let project = Project::with(&[("build.log", &log)]);
    let records = project.records("audit --toolchain upstream-joined build.log");
    assert_eq!(records[0]["verdict"], "fails", "{records:?}");
}
