//! Cases that are not judged, in runs and their reports.

use std::fs;

use predicates::prelude::*;
use predicates::str::contains;
use rstest::rstest;

use super::compiler::{CASE, GATE};
use super::{accept, groups, recorded};
use crate::support::Project;

const REPORTS: &str = "--junit j.xml --summary s.md --html r.html --github";

fn skipped() -> String {
    format!("// REQUIRES: real\n{CASE}")
}

#[test]
fn every_report_counts_and_explains_them() {
    let project = recorded();
    project.write("cases/u/b.test", skipped());
    let said =
        contains("2 passed, 4 not judged").and(contains("::notice title=4 cases not judged::"));
    project.run(REPORTS).success().stdout(said);
    assert!(
        project
            .read("j.xml")
            .contains("not judged: requires `real`")
    );
    for report in ["s.md", "r.html"].map(|file| project.read(file)) {
        assert!(report.contains("No problem: nothing new in 2 cases; 4 not judged"));
        assert!(report.contains("Not judged, by reason") && report.contains("<code>real</code>"));
    }
    assert_eq!(
        project.results("")[2]["not_judged"]["obstacle"],
        "condition"
    );
    project
        .fwdcheck("triage")
        .success()
        .stdout(contains("; 4 not judged"));
}

#[test]
fn judging_nothing_fails_in_every_report() {
    let project = Project::with(&[("cases/a.test", &skipped())]);
    project.save("saved.jsonl", "").code(1);
    for command in ["run", "merge saved.jsonl"] {
        let run = project.fwdcheck(&format!("{command} {REPORTS}"));
        run.code(1)
            .stdout(contains("::error title=Nothing judged::"));
        assert!(project.read("j.xml").contains("errors=\"1\""));
        let [summary, page] = ["s.md", "r.html"].map(|file| project.read(file));
        let blind = "no case was judged on reference";
        assert!(summary.starts_with(&format!("## ❌ fwdcheck: Not judged: {blind}")));
        assert!(page.contains(blind));
    }
    project.run("--write-baseline known.jsonl").code(1);
    assert!(!project.path("known.jsonl").exists());
}

#[test]
fn a_judged_toolchain_does_not_cover_for_another() {
    let project = recorded();
    project.save("judged.jsonl", "");
    project.write("cases/t/a.test", skipped());
    project.save("blind.jsonl", "--toolchain oneapi-2025.3");
    let merged = project.fwdcheck("merge judged.jsonl blind.jsonl");
    merged
        .code(1)
        .stdout(contains("no case was judged on oneapi-2025.3"));
}

#[rstest]
#[case::skipped(|it: &Project| it.write("cases/t/b.test", skipped()), "condition")]
#[case::deleted(|it: &Project| it.remove("cases/t/b.test"), "gone")]
fn a_case_that_passed_for_the_baseline_has_to_be_judged(
    #[case] change: fn(&Project),
    #[case] obstacle: &str,
    #[values("known.jsonl", "snapshots/reference/baseline.jsonl")] baseline: &str,
) {
    let project = Project::with(&[("cases/t/a.test", CASE), ("cases/t/b.test", CASE)]);
    project
        .run(&format!("--update --write-baseline {baseline}"))
        .success();
    change(&project);
    let gate = format!("--baseline {baseline}");
    let counted = contains("4 passed, 4 failed, 4 of them not judged");
    project
        .run(&format!("{gate} cases/t --update"))
        .code(1)
        .stdout(counted);
    assert_eq!(
        project.results(&gate)[4]["not_judged"]["obstacle"],
        obstacle
    );
    project.run(&format!("{gate} cases/t/a.test")).success();
    project.run(&format!("{gate} --filter t/a")).success();

    for shard in ["1", "2"] {
        project.save(shard, &format!("{gate} --shard {shard}/2"));
    }
    project
        .fwdcheck("merge 1 2")
        .code(1)
        .stdout(contains("8 cases on"));

    // Another group could be hidden among these cases.
    project
        .fwdcheck(&format!("triage {gate} --group abcdef"))
        .code(125);
    let groups = groups(&project, &gate);
    assert_eq!(groups.len(), 1);
    assert_eq!(groups[0]["kind"], "not-judged");
    accept(&project, &gate, &groups).success();
    project.run(&gate).success();
}

#[test]
fn a_baseline_does_not_pass_on_another_suite() {
    let project = recorded();
    project.run("--write-baseline known.jsonl").success();
    project.write("other/trivial.c", "// RUN: :");
    project
        .run("other --baseline known.jsonl")
        .code(1)
        .stdout(contains("the suite has not"));
}

#[rstest]
#[case::by_its_snapshots("--update", "")]
#[case::by_the_commands_of_version_1(
    "--write-baseline known.jsonl",
    r#"{"case":"t/a@spir64,new","commands":["$ \"a.cpp\""]}"#
)]
fn older_records_show_what_was_judged(#[case] recording: &str, #[case] entry: &str) {
    let project = Project::with_compiler("reference");
    let chosen = "--case t/a@spir64,new";
    project
        .run(&format!("--toolchain ./cxx {chosen} {recording}"))
        .success();
    let header = r#"{"fwdcheck-baseline":1,"snapshots":"intel-llvm"}"#;
    project.write("known.jsonl", format!("{header}\n{entry}"));
    project.remove("bin/clang-linker-wrapper");
    let statuses = project.statuses(&format!("{GATE} --filter new"));
    assert_eq!(
        statuses,
        ["t/a@intel_gpu_dg1,new unsupported", "t/a@spir64,new fail"]
    );
}

#[test]
fn a_known_failure_of_a_lit_test_hides_no_later_line() {
    let test = "// RUN: echo a | FileCheck %s\n// RUN: cat %S/later | FileCheck %s\n// CHECK: b\n";
    let project = Project::with(&[("t/a.cpp", test), ("t/later", "b")]);
    project.run("t --write-baseline known.jsonl").success();
    project.run("t --baseline known.jsonl").success();
    project.write("t/later", "c");
    project.run("t --baseline known.jsonl").code(1);
    project.remove("t/later");
    project.run("t --baseline known.jsonl").code(1);
}

#[rstest]
fn the_snapshots_show_what_a_partial_baseline_does_not_list(
    #[values(
        |it: &Project| it.write("cases/u/b.test", format!("// REQUIRES: oneapi\n{CASE}")),
        |it: &Project| fs::remove_dir_all(it.path("cases/u")).unwrap()
    )]
    change: fn(&Project),
    #[values("", "--baseline first.jsonl")] gate: &str,
) {
    let version_1 = r#"{"fwdcheck-baseline":1,"snapshots":"reference"}"#;
    let project = Project::with(&[("cases/t/a.test", CASE), ("cases/u/b.test", CASE)]);
    project.write("first.jsonl", version_1);
    project.run("--update").success();
    project
        .run("cases/t --write-baseline first.jsonl")
        .success();
    change(&project);
    project
        .run(gate)
        .code(1)
        .stdout(contains("4 failed, 4 of them not judged"));
    project.run(&format!("{gate} cases/t")).success();
    accept(&project, gate, &groups(&project, gate)[..1]).success();
    project.run(gate).success();
}

#[test]
fn the_shipped_baseline_of_the_reference_misses_a_deleted_topic() {
    let project = Project::new();
    project.fwdcheck("init").success();
    for folder in ["cases/quoting", "snapshots/reference/quoting"] {
        fs::remove_dir_all(project.path(folder)).unwrap();
    }
    project
        .run("--filter quoting|implied")
        .code(1)
        .stdout(contains("the suite has not"));
}

#[test]
fn a_flag_that_is_not_modelled_hides_no_case_that_was_judged() {
    let project = Project::with_compiler("reference");
    project
        .run("--toolchain ./cxx --write-baseline known.jsonl")
        .success();
    project.launch_with(r#"set -- "${@/-fsycl-novel/-w}""#);
    project.write("fwdcheck.toml", r#"flags = ["-fsycl-novel"]"#);
    let results = project.results(GATE);
    assert_eq!(results[0]["not_judged"]["obstacle"], "unmodelled");
    assert!(results.iter().all(|it| it["status"] == "fail"));
}

#[rstest]
#[case("run --no-baseline", 1)]
#[case("fidelity --model reference --core --cases 12 --min 50", 2)]
#[case("identify", 2)]
fn a_lost_wrapper_is_never_green(#[case] command: &str, #[case] status: i32) {
    let project = Project::with_compiler("reference");
    project.run("--toolchain ./cxx --update").success();
    let line = format!("{command} --toolchain ./cxx");
    project.fwdcheck(&line).success();
    project.remove("bin/clang-linker-wrapper");
    project.fwdcheck(&line).code(status);
}

#[rstest]
#[case::a_missing_tool("unable to execute command: Executable x does not exist")]
#[case::a_lost_gpu("SYCL target is invalid")]
fn fuzzing_fails_if_the_compiler_keeps_some_lines_from_it(#[case] error: &str) {
    let project = Project::with_compiler("reference");
    project.launch_with(&format!(
        "case $* in *intel_gpu_*) echo 'clang++: error: {error}' >&2; exit 1;; esac"
    ));
    let fuzz = "fuzz --toolchain ./cxx --core --cases 20 --offload-model old";
    project
        .fwdcheck(fuzz)
        .code(2)
        .stderr(contains("not judged").and(contains(error)));
}

#[test]
fn only_a_generated_line_may_need_an_sdk_that_is_missing() {
    let project = Project::with_compiler("reference");
    let missing = "echo 'clang++: error: cannot find libdevice' >&2; exit 1";
    project.launch_with(&format!("case $* in *nvptx*|*nvidia*) {missing};; esac"));
    let fidelity = |flags: &str| {
        let line = format!("fidelity --toolchain ./cxx --model reference --min 50 {flags}");
        project.fwdcheck(&line)
    };
    fidelity("--offload-model old --cases 60 --no-shrink --record r.jsonl").success();
    assert!(project.read("r.jsonl").contains("libdevice"));
    fidelity("--scenarios r.jsonl --no-shrink")
        .code(2)
        .stderr(contains("not judged"));
}
