//! Cases that come from the tables, cases that run programs, and what CHECK lines see.

use predicates::prelude::*;
use predicates::str::contains;
use rstest::rstest;

use crate::run::Project;

fn icpx() -> String {
    format!("--toolchain={}", std::env::var("FWDCHECK_ICPX").unwrap())
}

fn with_case(text: &str) -> Project {
    Project::with(&[("cases/t/a.test", text)])
}

#[test]
fn the_tables_leave_no_gpu_or_flag_untouched() {
    let untouched = |filter| {
        let run = Project::with(&[]).fwdcheck(&[
            "requirements",
            "--toolchain=upstream-routed",
            "--filter",
            filter,
        ]);
        let page = String::from_utf8(run.get_output().stdout.clone()).unwrap();
        Vec::from_iter(
            page.lines()
                .filter_map(|it| it.strip_prefix("- In "))
                .map(str::to_owned),
        )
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
    let project = with_case("// Why.\n// TABLES: FLAGS old new\n// RUN: %clangxx %{FLAGS} a.cpp\n");
    project.run("--update").success();
    assert!(!project.path("snapshots").exists());
    project
        .run("--toolchain reference+no-device-lib-dir")
        .code(1)
        .stdout(contains("`--device-lib-dir=` is gone"));
}

#[test]
fn a_change_of_every_case_is_one_line_of_the_baseline() {
    let project = Project::with(&[]);
    project.run("--write-baseline known.jsonl").success();
    let before = project.read("known.jsonl");
    project
        .run("--toolchain reference+no-device-lib-dir --write-baseline known.jsonl")
        .success();
    let added = Vec::from_iter(
        project
            .read("known.jsonl")
            .lines()
            .filter(|it| !before.contains(it))
            .map(str::to_owned),
    );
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
        let run = Project::with(&[]).fwdcheck(&[
            "triage",
            "--toolchain=reference+no-device-lib-dir",
            "--filter=cpu-jit/",
            "--format=json",
            "--build-all",
            shard,
        ]);
        crate::json_lines(&run.get_output().stdout)[0]["cases"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(ids("--shard=1/2") + ids("--shard=2/2"), ids("--shard=1/1"));
}

#[test]
fn a_case_that_runs_a_program_is_not_judged_on_a_model() {
    let results = Project::with(&[]).results("--filter ^running/kernel");
    assert!(
        results
            .iter()
            .all(|it| it["status"] == "unsupported"
                && it["reason"] == "`%run` needs a real compiler")
    );
}

#[test]
fn export_knows_a_taught_gpu() {
    let project = Project::with(&[(
        "fwdcheck.toml",
        "[[gpu]]\nname = \"jgs\"\nip = \"40.1.0\"\n",
    )]);
    let run = project.fwdcheck(&[
        "export",
        "--",
        "-fsycl",
        "-fsycl-targets=intel_gpu_jgs",
        "-Xs",
        "-options -DA",
        "a.cpp",
    ]);
    run.success()
        .stdout(contains(r#""-device" "jgs""#).and(contains("invalid").not()));
}

#[test]
fn export_writes_no_test_that_checks_none_of_its_flags() {
    let run = Project::with(&[]).fwdcheck(&[
        "export",
        "--",
        "-fsycl",
        "-fsycl-max-parallel-link-jobs=4",
        "a.cpp",
    ]);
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
    let project = with_case(&format!(
        "// Why.\n// RUN: %clangxx -fsycl -fsycl-targets=intel_gpu_dg1 {flags} %s | FileCheck %s\n// {check}\n"
    ));
    project
        .fwdcheck(&["run", "--update", &icpx()])
        .code(i32::from(!passes));
}

#[test]
#[ignore = "needs DPC++ 2025.3 in FWDCHECK_ICPX and the GPU driver in FWDCHECK_GPU_DRIVER"]
fn programs_run_on_the_cpu_and_on_each_gpu_that_they_name() {
    let driver = format!(
        "--gpu-driver={}",
        std::env::var("FWDCHECK_GPU_DRIVER").unwrap()
    );
    let run = Project::with(&[])
        .fwdcheck(&[
            "run",
            "--filter=^running/(kernel|registers)@old",
            "--format=json",
            &icpx(),
            &driver,
        ])
        .success();
    for result in crate::json_lines(&run.get_output().stdout) {
        assert_eq!(
            (&result["status"], &result["build"]["ran_on"]),
            (&"pass".into(), &serde_json::json!(["cpu", "pvc"]))
        );
    }
}

#[test]
#[ignore = "needs DPC++ 2025.3 in FWDCHECK_ICPX"]
fn an_exported_program_runs_as_a_plain_lit_test() {
    let (project, icpx_path) = (
        Project::with(&[]),
        std::path::PathBuf::from(std::env::var("FWDCHECK_ICPX").unwrap()),
    );
    project
        .fwdcheck(&[
            "export",
            "--from-case",
            "running/jit-options@old",
            "--output",
            "lit",
        ])
        .success();
    let root = icpx_path.ancestors().nth(2).unwrap();
    let mut run = crate::fwdcheck();
    run.current_dir(project.path(""))
        .args(["run", "lit", &icpx()])
        .env("LD_LIBRARY_PATH", root.join("lib"))
        .env("OCL_ICD_VENDORS", root.join("etc/OpenCL/vendors"));
    let ocloc = std::path::PathBuf::from(std::env::var("FWDCHECK_OCLOC").unwrap());
    run.env(
        "PATH",
        format!(
            "{}:{}",
            ocloc.parent().unwrap().display(),
            std::env::var("PATH").unwrap()
        ),
    )
    .assert()
    .success()
    .stdout(contains("1 passed"));
}
