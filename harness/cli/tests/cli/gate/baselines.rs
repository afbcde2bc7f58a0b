//! What is written to a baseline, and what must not be.

use std::thread;

use assert_cmd::assert::Assert;
use predicates::str::contains;
use rstest::rstest;

use super::compiler::{CASE, GATE};
use super::{accept, groups, recorded};
use crate::support::{Json, Project, json_lines};

#[track_caller]
fn accept_all(project: &Project, flags: &str) -> Assert {
    accept(project, flags, &groups(project, flags))
}

#[test]
fn a_compiler_of_no_release_is_recorded_as_its_difference_from_a_model() {
    let project = Project::with_compiler("upstream-tokens");
    let debug = "// RUN: %clangxx -fsycl --offload-new-driver -fsycl-targets=intel_gpu_pvc,intel_gpu_dg1 \\
// RUN:   -Xsycl-target-backend=intel_gpu_pvc \"-options -DA\" %s\n// FINDINGS: none\n";
    project.write("cases/t/b.test", debug);
    project.reword("cxx", r#"s/"-symbols"/& "-novel"/"#);
    project
        .run("--toolchain ./cxx --write-baseline known.jsonl")
        .success();
    let baseline = project.read("known.jsonl");
    let lines = json_lines(&baseline);
    assert!(lines[0]["model"].text().starts_with("upstream-tokens"));
    assert_eq!(
        baseline.matches(r#""gains":["-novel"]"#).count(),
        1,
        "{baseline}"
    );
    assert!(baseline.lines().all(|line| line.len() < 700), "{baseline}");
    let failures: Vec<_> = lines.iter().filter(|it| it["fails"].is_string()).collect();
    assert!(
        !failures.is_empty() && failures.iter().all(|it| it["cause"].is_array()),
        "{baseline}"
    );
    project.run(GATE).success();

    project.edit("cxx", "-novel", "-other");
    accept_all(&project, GATE).success();
    let accepted = project.read("known.jsonl");
    assert!(accepted.contains("-other") && !accepted.contains(r#""gains":["-novel"]"#));
    project.run(GATE).success();

    project.write("cases/t/new.test", CASE);
    project
        .run(GATE)
        .code(1)
        .stdout(contains("4 cases: there is no snapshot yet"));
}

#[test]
fn shards_that_write_at_once_lose_nothing() {
    let rows = "// MATRIX: N = 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16\n";
    let project = Project::with(&[("cases/a.test", &format!("{rows}{CASE}"))]);
    project.run("--write-baseline whole.jsonl").success();
    for round in 0..3 {
        thread::scope(|scope| {
            for shard in 1..=8 {
                let flags = format!("--shard {shard}/8 --write-baseline {round}.jsonl");
                let project = &project;
                scope.spawn(move || project.run(&flags).success());
            }
        });
        assert_eq!(
            project.read(&format!("{round}.jsonl")),
            project.read("whole.jsonl")
        );
    }
}

#[rstest]
fn an_altered_model_leaves_its_releases_records_alone(
    #[values("reference+gpu-built-twice", "reference+link-quotes-lost")] altered: &str,
    #[values("--update", "--write-baseline")] flag: &str,
) {
    let project = recorded();
    let snapshot = project.read("snapshots/reference/t/a@dg1.snap");
    let run = project.run(&format!("--toolchain {altered} {flag}"));
    run.code(2).stderr(contains("nothing was written"));
    accept_all(&project, &format!("--toolchain {altered}")).code(2);
    assert_eq!(project.read("snapshots/reference/t/a@dg1.snap"), snapshot);
    assert!(!project.path("snapshots/reference/baseline.jsonl").exists());
    project
        .run(&format!(
            "--toolchain {altered} --write-baseline known.jsonl"
        ))
        .success();
}

#[rstest]
#[case(
    r#"{"case":"a","edits":["12345678"],"judged":true}"#,
    "known.jsonl:2: no line above has the edit"
)]
#[case(
    r#"{"edit":"1","line":"ocloc","from":[]}"#,
    "known.jsonl:2: an edit has"
)]
#[case(
    r#"{"case":"a","judged":true,"fails":"x"}"#,
    "known.jsonl:2: give one of"
)]
fn a_damaged_line_is_named(#[case] line: &str, #[case] said: &str) {
    let project = recorded();
    project.write(
        "known.jsonl",
        format!("{{\"fwdcheck-baseline\":2,\"snapshots\":\"reference\"}}\n{line}"),
    );
    project
        .run("--baseline known.jsonl")
        .code(2)
        .stderr(contains(said));
}

#[test]
fn an_old_baseline_excuses_no_new_case() {
    let project = recorded();
    project.run("--write-baseline known.jsonl").success();
    project.edit("known.jsonl", "false}", r#"false,"edition":1}"#);
    let later = "// EDITION: 2\n// RUN: %clangxx -fsycl %s | FileCheck %s\n// CHECK: never\n";
    project.write("cases/later.test", later);
    let gate = "--baseline known.jsonl";
    project.run(gate).code(1).stdout(contains("never"));
    project.run("--write-baseline known.jsonl").success();
    assert_eq!(project.statuses(gate)[0], "later xfail");
}

#[test]
fn a_known_failure_of_a_lit_test_does_not_excuse_a_crash() {
    let project = Project::with(&[("t/a.cpp", "// RUN: sh %S/tool"), ("t/tool", "exit 1")]);
    project.run("t --write-baseline known.jsonl").success();
    project.run("t --baseline known.jsonl").success();
    project.write("t/tool", "kill -SEGV $$");
    project.run("t --baseline known.jsonl").code(1);
}
