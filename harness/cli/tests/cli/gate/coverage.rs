//! Cases that come from the tables, cases that run programs, and what CHECK lines see.

use predicates::prelude::*;
use predicates::str::contains;
use rstest::rstest;

use crate::run::one_case;
use crate::support::{Json, Printed, Project, icpx, search_path, strings, tool};

#[test]
fn the_tables_leave_no_gpu_or_flag_untouched() {
    let untouched = |filter| {
        let line = format!("requirements --toolchain=upstream-routed --filter {filter}");
        let page = Project::new().fwdcheck(&line).printed();
        let lists = page.lines().filter_map(|it| it.strip_prefix("- In "));
        Vec::from_iter(lists.map(str::to_owned))
    };
    assert_eq!(
        untouched("^tables/"),
        [
            "the old offload model: none",
            "the new offload model: none",
            "cl mode: none"
        ]
    );
    assert!(untouched("^routing/")[0].contains("`intel_gpu_acm_g12`"));
}

#[test]
fn cases_from_the_tables_need_no_snapshot_and_see_a_change() {
    let project = one_case("// Why.\n// TABLES: FLAGS old new\n// RUN: %clangxx %{FLAGS} a.cpp\n");
    project.run("--update").success();
    assert!(!project.path("snapshots").exists());
    project
        .run("--toolchain reference+no-device-lib-dir")
        .code(1)
        .stdout(contains("`--device-lib-dir=` is gone"));
}

#[test]
fn a_change_of_every_case_is_one_line_of_the_baseline() {
    let project = Project::new();
    project.run("--write-baseline known.jsonl").success();
    let before = project.read("known.jsonl");
    project
        .run("--toolchain reference+no-device-lib-dir --write-baseline known.jsonl")
        .success();
    let after = project.read("known.jsonl");
    let added = Vec::from_iter(after.lines().filter(|it| !before.contains(it)));
    assert_eq!(
        added,
        [r#"{"tool":"sycl-post-link","loses":["--device-lib-dir=<install>/lib"]}"#]
    );
    project
        .run("--toolchain reference+no-device-lib-dir --baseline known.jsonl")
        .success();
    project.run("--baseline known.jsonl").code(1);
}

#[test]
fn triage_takes_a_shard() {
    let ids = |shard: &str| {
        let flags = "--toolchain=reference+no-device-lib-dir --filter=cpu-jit/ --build-all";
        let groups = Project::new().records(&format!("triage {flags} {shard}"));
        groups[0]["cases"].items().len()
    };
    assert_eq!(ids("--shard=1/2") + ids("--shard=2/2"), ids("--shard=1/1"));
}

#[test]
fn a_case_that_runs_a_program_is_not_judged_on_a_model() {
    for result in Project::new().results("--filter ^running/kernel") {
        assert_eq!(result["status"], "unsupported");
        assert_eq!(result["reason"], "`%run` needs a real compiler");
    }
}

#[test]
fn export_knows_a_taught_gpu() {
    let gpu = "[[gpu]]\nname = \"jgs\"\nip = \"40.1.0\"\n";
    let project = Project::with(&[("fwdcheck.toml", gpu)]);
    let run =
        project.fwdcheck("export -- -fsycl -fsycl-targets=intel_gpu_jgs -Xs '-options -DA' a.cpp");
    run.success()
        .stdout(contains(r#""-device" "jgs""#).and(contains("invalid").not()));
}

#[test]
fn export_writes_no_test_that_checks_none_of_its_flags() {
    let run = Project::new().fwdcheck("export -- -fsycl -fsycl-max-parallel-link-jobs=4 a.cpp");
    run.code(2).stderr(contains(
        "would check nothing of `-fsycl-max-parallel-link-jobs=4`",
    ));
}

#[rstest]
#[case("-fsycl-max-parallel-link-jobs=4", "CHECK: --jobs=4", true)]
#[case("-fsycl-max-parallel-link-jobs=4", "CHECK: --jobs=5", false)]
#[case(
    "--offload-compress --offload-compression-level=3",
    "CHECK: -offload-compression-level=3",
    true
)]
#[case("-DHOST", "CHECK: HOST", true)]
#[case(
    "-fsycl-max-parallel-link-jobs=4",
    "JOBS: all\n// CHECK-NOT: --jobs=",
    false
)]
#[ignore = "needs DPC++ 2025.3 in FWDCHECK_ICPX"]
fn a_check_line_sees_any_argument_of_any_job(
    #[case] flags: &str,
    #[case] check: &str,
    #[case] passes: bool,
) {
    let project = one_case(&format!(
        "// Why.\n// RUN: %clangxx -fsycl -fsycl-targets=intel_gpu_dg1 {flags} %s | FileCheck %s\n// {check}\n"
    ));
    project
        .run(&format!("--update --toolchain={}", icpx()))
        .code(i32::from(!passes));
}

#[test]
#[ignore = "needs DPC++ 2025.3 in FWDCHECK_ICPX and the GPU driver in FWDCHECK_GPU_DRIVER"]
fn programs_run_on_the_cpu_and_on_each_gpu_that_they_name() {
    let (icpx, driver) = (icpx(), tool("FWDCHECK_GPU_DRIVER"));
    let flags = "--filter=^running/(kernel|registers)@old --format=json";
    let run = Project::new().run(&format!("{flags} --toolchain={icpx} --gpu-driver={driver}"));
    for result in run.success().records() {
        assert_eq!(result["status"], "pass");
        assert_eq!(strings(&result["build"]["ran_on"]), ["cpu", "pvc"]);
    }
}

#[test]
#[ignore = "needs DPC++ 2025.3 in FWDCHECK_ICPX"]
fn an_exported_program_runs_as_a_plain_lit_test() {
    let (project, icpx) = (Project::new(), icpx());
    let export = "export --from-case running/jit-options@old --output lit";
    project.fwdcheck(export).success();
    let root = std::path::Path::new(&icpx).ancestors().nth(2).unwrap();
    project
        .command(&format!("run lit --toolchain={icpx}"))
        .env("LD_LIBRARY_PATH", root.join("lib"))
        .env("OCL_ICD_VENDORS", root.join("etc/OpenCL/vendors"))
        .env("PATH", search_path(&[tool("FWDCHECK_OCLOC")]))
        .assert()
        .success()
        .stdout(contains("1 passed"));
}
