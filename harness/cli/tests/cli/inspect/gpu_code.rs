//! What a binary says of each GPU's code: registers, spills, sizes and needs.

use predicates::prelude::*;
use predicates::str::contains;
use rstest::rstest;
use serde_json::json;

use super::fixture::{DG1, Image, PVC, archive, jit};
use super::real_tools::{
    COMMUNITY_SOURCE, ESIMD_SOURCE, SOURCE, build, build_with, images, workshop,
};
use super::{findings, inspect, records};
use crate::support::{Json, Project, tool};

fn with_resources(folder: &Project, name: &str, registers: u32, more: &str) {
    let info = format!(
        "version: '1.50'\nkernels:\n  - name:            _ZTS1A\n    execution_env:\n      grf_count:       {registers}\n      simd_size:       16\n{more}"
    );
    let code = folder.zebin_with(PVC, "", &["A"], &info);
    let image = folder.aot(&[(PVC, "")], &["A"]);
    folder.library(name, &[Image { code, ..image }]);
}

#[test]
fn other_registers_are_a_change_and_new_spills_a_note() {
    let folder = Project::spaced();
    with_resources(&folder, "old", 256, "");
    with_resources(&folder, "new", 128, "      spill_size:      640\n");
    let resources = json!([{"kernel": "_ZTS1A", "registers": 128, "simd": 16, "spill_bytes": 640}]);
    assert_eq!(
        images(&folder, "new")[0]["builds"][0]["resources"],
        resources
    );
    inspect(&folder, "new")
        .success()
        .stdout(contains("`A` (640 bytes)"));
    inspect(&folder, "old --against new")
        .code(1)
        .stdout(contains("256").and(contains("now spills")));
}

#[test]
fn a_kernel_whose_code_was_removed_is_an_error() {
    let folder = Project::spaced();
    with_resources(
        &folder,
        "app",
        128,
        "      invalid_kernel:  uses-fp64-math\n",
    );
    assert_eq!(
        findings(&folder, "app --expect-device pvc"),
        ["error[no-code] pvc", "error[kernel-missing] pvc removed"]
    );
}

#[rstest]
#[case::the_binary_of_one_gpu(&[([20, 1, 0], "")], true)]
#[case::a_list(&[([20, 1, 0], ""), (DG1, "")], false)]
fn compatible_code_meets_an_expected_device(
    #[case] builds: &[([u32; 3], &str)],
    #[case] passes: bool,
) {
    let folder = Project::spaced();
    folder.library("app", &[folder.aot(builds, &["A"])]);
    inspect(&folder, "app --expect-device lnl-m").code(i32::from(!passes));
}

#[test]
fn each_outcome_of_a_gpu_has_its_kernels() {
    let folder = Project::spaced();
    let double = Image {
        needs_fp64: true,
        ..jit("", &["B"])
    };
    folder.library("app", &[jit("", &["A"]), double]);
    let runs = records(&folder, "app --on A770")[0]["runs"].clone();
    let rows = runs
        .items()
        .iter()
        .map(|it| json!([it["gpu"], it["outcome"], it["kernels"]]));
    assert_eq!(
        Vec::from_iter(rows),
        [
            json!(["A770", "compiles", ["_ZTS1A"]]),
            json!(["A770", "fails", ["_ZTS1B"]])
        ]
    );
}

#[test]
fn a_bare_archive_of_gpu_binaries_has_their_kernels() {
    let folder = Project::spaced();
    let [pvc, dg1] = [PVC, DG1].map(|it| folder.zebin(it, "", &["A"]));
    folder.write(
        "both.ar",
        archive(&[("pad_0", b"    "), ("12.60.7", &pvc), ("12.10.0", &dg1)]),
    );
    let image = &images(&folder, "both.ar")[0];
    assert_eq!(image["kernels"], json!(["_ZTS1A"]));
    assert_eq!(image["builds"].items().len(), 2);
}

#[test]
#[ignore = "needs DPC++ 2025.3 in FWDCHECK_ICPX and ocloc in FWDCHECK_OCLOC"]
fn an_internal_option_shows_in_the_registers() {
    let folder = workshop(SOURCE);
    for (name, option) in [
        ("old", "-internal_options -cl-intel-256-GRF-per-thread"),
        ("new", ""),
    ] {
        build(
            &folder,
            &format!("-fsycl -fsycl-targets=spir64_gen -Xs '-device dg2 {option}' a.cpp -o {name}"),
        );
    }
    assert_eq!(
        records(&folder, "old --against new")[0]["changes"][0]["kind"],
        "resources"
    );
}

#[test]
#[ignore = "needs DPC++ 2025.3 in FWDCHECK_ICPX and ocloc in FWDCHECK_OCLOC"]
fn an_esimd_kernel_that_lacks_a_target_is_missing() {
    let folder = workshop(SOURCE);
    folder.write("esimd.cpp", ESIMD_SOURCE);
    build(
        &folder,
        "-fsycl -fsycl-targets=intel_gpu_acm_g10 -c esimd.cpp",
    );
    build(
        &folder,
        "-fsycl -fsycl-targets=intel_gpu_acm_g10,intel_gpu_pvc a.cpp esimd.o -o app",
    );
    assert_eq!(findings(&folder, "app"), ["error[kernel-missing] pvc"]);
}

#[test]
#[ignore = "needs DPC++ 2025.3 in FWDCHECK_ICPX and ocloc in FWDCHECK_OCLOC"]
fn the_fix_for_a_gpu_without_fp64_builds() {
    let folder = workshop(SOURCE);
    build(&folder, "-fsycl -DDOUBLE a.cpp -o app");
    let record = records(&folder, "app --expect-device adl-p").remove(0);
    let fix = record["findings"][0]["fix"].text();
    let flags = fix.split('`').nth(1).unwrap();
    build(&folder, &format!("-fsycl -DDOUBLE {flags} a.cpp -o app"));
    assert_eq!(
        records(&folder, "app --on adl-p")[0]["runs"][0]["outcome"],
        "ready"
    );
}

#[test]
#[ignore = "needs clang 24 in FWDCHECK_CLANG_24 and ocloc in FWDCHECK_OCLOC"]
fn clang_24_without_rdc_has_its_code_in_the_object() {
    let folder = workshop(COMMUNITY_SOURCE);
    let flags = "-fsycl -fno-gpu-rdc --no-offloadlib -c a.cpp -o out";
    build_with(&folder, &tool("FWDCHECK_CLANG_24"), flags);
    assert_eq!(images(&folder, "out")[0]["kernels"], json!(["_ZTS1A"]));
}
