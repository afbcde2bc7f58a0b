//! `fwdcheck run` and `init`, on small suites of which some fail on purpose.

use std::collections::BTreeMap;
use std::fs;

use predicates::prelude::*;
use predicates::str::contains;
use rstest::rstest;

use crate::support::{Json, Printed, Project};

/// Sound on `reference`; 2025.3 splits the value in the new model.
const QUOTED: &str = r#"// A quoted value stays one argument.
// COVERS: R10
// MATRIX: model = old new
// RUN: %clangxx -fsycl -fsycl-targets=intel_gpu_pvc -Xs "-options '-DA -DB'" %s | FileCheck %s
// CHECK: ocloc{{.*}} "-options" "-DA -DB"
"#;
const DG1: &str = "%clangxx -fsycl -fsycl-targets=intel_gpu_dg1";

pub fn one_case(text: &str) -> Project {
    Project::with(&[("cases/t/a.test", text)])
}

#[rstest]
#[case::as_for_lit(
    r#"// RUN: %clangxx -### -fsycl -fsycl-targets=intel_gpu_pvc %s 2>&1 | FileCheck %s
// CHECK: ocloc{{.*}} "-device" "pvc""#
)]
#[case::other_leaders(
    "\u{feff}# Why: it says so.\r\nRUN: DG1 \\\r\nRUN: %s | FileCheck %s\r\n# CHECK: ocloc\r\n"
)]
#[case::bare_carriage_returns("// Why.\r// RUN: DG1 %s | FileCheck %s\r// CHECK: ocloc\r")]
#[case::steps(
    "// RUN: DG1 -c %s -o %t.o && ar rcs %t.a %t.o
// RUN: DG1 -Xs '-options -DA' %t.a 2> %t.log
// RUN: FileCheck %s --input-file %t.log
// CHECK: built: dg1 12.10.0 options \"-DA\""
)]
#[case::refusals_do_not_stop_later_lines(
    "// RUN: not %clangxx -fsycl -fsycl-targets=x %s | FileCheck %s -DT=x
// RUN: DG1 -c %s
// RUN: not %clangxx -fsycl -fsycl-targets=y %s | FileCheck %s -DT=y
// RUN: DG1 a.o | FileCheck %s --check-prefix=Link
// CHECK: error: SYCL target is invalid: '[[T]]'
// Link: ocloc"
)]
#[case::rows_and_prefixes(
    "// MATRIX: T D
// ROW: name: intel_gpu_dg1 dg1
// ROW: intel_gpu_12_60_7 pvc
// MATRIX: model = old new
// RUN: %clangxx -fsycl -fsycl-targets=%{T} %if name %{ -g %} %s | FileCheck %s
// CHECK-OLD-NOT: packager
// CHECK-NEW: packager{{.*}}arch=%{D}
// CHECK: built: [[D]]
// CHECK-NAME-SAME: -g"
)]
#[case::verdict_alone("// VERDICT: changed if oneapi\n// VERDICT: same\n// RUN: DG1 %s")]
#[case::expected_finding(
    "// FINDINGS: ineffective\n// RUN: DG1 -Xsycl-target-backend=spir64 -DA %s"
)]
#[case::our_wrapper(
    "// RUN: not %wrapper --gpu-tool-arg=-q a.o | FileCheck %s\n// CHECK: gpu-tool-arg"
)]
fn a_sound_case_passes(#[case] text: &str) {
    let project = one_case(&text.replace("DG1", DG1));
    project.run("--update").success();
    project.run("").success().stdout(contains("failed").not());
}

#[rstest]
#[case::check("// RUN: DG1 %s | FileCheck %s\n// CHECK: ocloc{{.*}}\"pvc\"", "check")]
#[case::refused("// RUN: DG1,x %s | FileCheck %s\n// CHECK: error", "command")]
#[case::not_refused("// RUN: not DG1 %s | FileCheck %s\n// CHECK: ocloc", "command")]
#[case::verdict("// VERDICT: changed\n// RUN: DG1 %s", "verdict")]
#[case::finding(
    "// FINDINGS: none\n// RUN: DG1 -Xsycl-target-backend=spir64 -DA %s",
    "finding"
)]
#[case::no_finding("// FINDINGS: leaked\n// RUN: DG1 %s", "missing-finding")]
#[case::nothing_checked("// RUN: DG1 %s", "invalid")]
#[case::nothing_applies("// RUN: DG1 %s | FileCheck %s\n// CHECK-REAL: ocloc", "invalid")]
#[case::no_file_check("// RUN: DG1 %s\n// CHECK: ocloc", "invalid")]
#[case::recursive(
    "// DEFINE: %{a} = %{a}%{a}\n// RUN: DG1 %{a}\n// VERDICT: same",
    "invalid"
)]
#[case::bad_pattern("// RUN: DG1 %s | FileCheck %s\n// CHECK: {{(}}", "invalid")]
#[case::empty("", "invalid")]
#[case::binary("\0", "aborted")]
fn update_hides_no_failure(#[case] text: &str, #[case] kind: &str) {
    let project = one_case(&text.replace("DG1", DG1));
    project.run("--update").code(1);
    let result = &project.results("")[0];
    assert_eq!(result["status"], "fail");
    assert_eq!(result["failures"][0]["kind"], kind, "{result}");
}

#[test]
fn every_mistake_of_a_file_shows_at_once() {
    let project = one_case(
        "// Slips of every kind.
// REQUIRES: oneapi-2025.4
// COVER: R10
// COVERS: R23
// VERDICT: chnaged
// MATRIX: SPELLING = pvc PVC
// RUN: %clangx -fsycl %{SPELING} %s | FileCheck %s
// RUN %clangxx -fsycl %s
// RUN: grep x %s
// RUN: %clangxx %if nwe %{ -g %} 'open
// CHECK-NXT: ocloc
// CHECK ocloc
// CHECK-NOT: %{SPELING}
// Then CHECK: ocloc
",
    );
    let stdout = project.run("").code(1).printed();
    let mistakes: Vec<_> = stdout
        .lines()
        .filter_map(|it| it.split_once(".test:"))
        .collect();
    let mistakes: Vec<_> = mistakes[1..].iter().map(|(_, mistake)| *mistake).collect();
    insta::assert_snapshot!(mistakes.join("\n"), @"
    2: unknown feature `oneapi-2025.4`; did you mean `oneapi-2025.3`?
    3: `COVER:` is no directive, and no `RUN:` line has it as a check prefix; did you mean `COVERS:`?
    4: unknown requirement `R23`: they are R1 to R22
    5: unknown verdict `chnaged`; did you mean `changed`?
    7: unknown substitution `%clangx`; did you mean `%clangxx`?
    7: unknown substitution `%{SPELING}`; did you mean `%{SPELLING}`?
    8: this line is never read: `RUN` here is not the directive; did you mean `RUN:`?
    9: a case cannot run `grep`, only %clangxx, %wrapper, %run, ar, FileCheck; `--lit` runs a file as a plain lit test
    10: unknown feature `nwe`
    11: `CHECK-NXT:` is no directive, and no `RUN:` line has it as a check prefix; did you mean `CHECK-NEXT:`?
    12: `CHECK` lacks its colon; did you mean `CHECK:`?
    13: `%{SPELING}` is no variable of the matrix
    14: `CHECK:` is never read here: a directive must start its line
    ");
}

#[test]
fn a_matrix_past_the_limit_is_refused() {
    let axes = ('a'..='z').map(|name| format!("// MATRIX: {name} = 0 1 2 3 4 5 6 7 8 9\n"));
    let project = one_case(&(axes.collect::<String>() + QUOTED));
    let message = "a.test:5: the matrix grows past the limit of 10000";
    project.run("").code(1).stdout(contains(message));
}

#[test]
fn a_snapshot_goes_from_missing_to_accepted_to_changed_to_stale() {
    let project = one_case(QUOTED);
    let snapshot = "snapshots/reference/t/a@old.snap";
    let pending = format!("{snapshot}.new");
    let missing = contains("the snapshot is missing");
    project.run("").code(1).stdout(missing);
    let proposed = project.read(&pending);
    project.run("--update").success();
    assert_eq!(project.read(snapshot), proposed);
    assert!(!project.path(&pending).exists());

    project.edit(snapshot, "\n", "\r\n");
    project.run("").success();
    project.edit(snapshot, r#""-DA -DB""#, r#""-DA" "-DB""#);
    project.run("").code(1).stdout(
        contains("-   \"-DA\" \"-DB\"\n    +   \"-DA -DB\"\n")
            .and(contains("cases/t/a.test:4"))
            .and(contains(
                "repeat: fwdcheck run cases/t/a.test --case t/a@old",
            )),
    );
    project.run("cases/t/a.test --case t/a@old").code(1);

    project.edit("cases/t/a.test", "old new", "new");
    let listed = contains(format!("(`--prune` removes it): {snapshot}"));
    project.run("--update").success().stdout(listed);
    project.run("cases/t/a.test --prune").success();
    assert!(project.path(snapshot).exists());
    project.run("--prune").success();
    assert!(!project.path(snapshot).exists());
}

#[test]
fn snapshots_stand_beside_cases_or_inside_any_other_folder() {
    let project = Project::with(&[("x/cases/t/a.test", QUOTED), ("mine/sub/b.test", QUOTED)]);
    project.run("x/cases/t mine --update").success();
    assert!(project.path("x/snapshots/reference/t/a@new.snap").exists());
    assert!(
        project
            .path("mine/snapshots/reference/sub/b@new.snap")
            .exists()
    );
    project.run("x").success();
    project.run("x --snapshots other").code(1);
}

#[test]
fn response_files_are_read_beside_the_case() {
    let case = format!("// RUN: {DG1} @%S/Inputs/a.rsp %s | FileCheck %s\n// CHECK: \"-DA\"");
    let rsp = "-Xs '-options -DA'";
    let project = Project::with(&[("cases/t/a.test", &case), ("cases/t/Inputs/a.rsp", rsp)]);
    project.run("--update").success();
}

#[test]
fn conditions_skip_with_a_reason_and_expect_failure() {
    let skipped = format!("// REQUIRES: real || new\n{QUOTED}");
    let failing = format!("// XFAIL: *\n{QUOTED}// CHECK-NEW: no");
    let project = Project::with(&[("cases/a.test", &skipped), ("cases/b.test", &failing)]);
    let expected = [
        "a@old unsupported",
        "a@new pass",
        "b@old xpass",
        "b@new xfail",
    ];
    assert_eq!(project.statuses("--update"), expected);
    let reason = contains("a@old: requires `real || new` (line 1)");
    project.run("").code(1).stdout(reason);
}

#[test]
fn a_baseline_excuses_what_it_lists_and_nothing_else() {
    let project = one_case(QUOTED);
    let baseline = "snapshots/oneapi-2025.3/baseline.jsonl";
    let release = "--toolchain oneapi-2025.3";
    project.run(&format!("{release} --update")).code(1);
    project
        .run(&format!("{release} --write-baseline"))
        .success();
    assert_eq!(project.statuses(release), ["t/a@old pass", "t/a@new xfail"]);

    project.edit(baseline, "]}\n", "],\"link\":\"https://example.com/1\"}\n");
    let written = project.read(baseline);
    project
        .run(&format!("{release} --write-baseline"))
        .success();
    assert_eq!(project.read(baseline), written);
    let failure = &project.results(release)[1]["failures"][0];
    assert_eq!(failure["link"], "https://example.com/1");
    let quirk = failure["cause"][0].text();

    let mended = format!("{release}~{quirk} --snapshots snapshots");
    let fixed = &project.results(&mended)[1]["fixed"];
    assert_eq!(fixed[0]["link"], "https://example.com/1");

    project.edit("cases/t/a.test", "// CHECK:", "// VERDICT: same\n// CHECK:");
    assert_eq!(project.statuses(release), ["t/a@old fail", "t/a@new fail"]);
}

#[test]
fn an_entry_that_no_longer_fails_fails_the_run() {
    let project = one_case(QUOTED);
    project
        .run("--update --write-baseline known.jsonl")
        .success();
    let entry = r#"{"case":"t/a@new","fails":"lost -g on pvc"}"#;
    project.write("known.jsonl", &(project.read("known.jsonl") + entry));
    let said = contains("XPASS t/a@new").and(contains("fixed: lost -g on pvc"));
    project.run("--baseline known.jsonl").code(1).stdout(said);
}

#[test]
fn a_baseline_pins_the_command_lines_of_a_compiler_without_snapshots() {
    let project = one_case(QUOTED);
    let (release, gate) = ("--toolchain oneapi-2025.3", "--baseline known.jsonl");
    project
        .run(&format!("{release} --write-baseline known.jsonl"))
        .success();
    project.run(&format!("{release} {gate}")).success();
    let results = project.results(gate);
    let change = &results[1]["failures"][0];
    assert_eq!(change["kind"], "snapshot");
    assert!(change["expected"].to_string().contains("--gpu-tool-arg="));

    let expected = ["t/a@old pass", "t/a@new xpass"];
    assert_eq!(project.statuses(&format!("{gate} --update")), expected);
    assert_eq!(project.statuses(gate), expected);
    assert!(!project.path("snapshots").exists());
}

#[test]
fn update_writes_snapshots_when_the_toolchains_own_baseline_is_named() {
    let project = one_case(QUOTED);
    project.run("--update --write-baseline").success();
    project.edit("cases/t/a.test", "-DB", "-DC");
    project
        .run("--update --baseline snapshots/reference/baseline.jsonl")
        .success();
    assert!(
        project
            .read("snapshots/reference/t/a@new.snap")
            .contains("-DC")
    );
}

#[test]
fn results_survive_json() {
    let project = one_case(QUOTED);
    for result in project.results("--toolchain oneapi-2025.3 --shard 1/1") {
        let typed: fwdcheck_report::Saved = serde_json::from_value(result.clone()).unwrap();
        assert!(typed.result.snapshot_change().is_some());
        assert_eq!(serde_json::to_value(typed).unwrap(), result);
    }
}

#[test]
fn shards_are_complete_and_new_cases_move_no_others() {
    let project = one_case(&format!("// MATRIX: N = 1 2 3 4 5 6 7 8 9\n{QUOTED}"));
    let shards = || {
        let mut shard_of = BTreeMap::new();
        for shard in 1..=3 {
            for case in project.results(&format!("--list --shard {shard}/3")) {
                assert_eq!(shard_of.insert(case["id"].to_string(), shard), None);
            }
        }
        shard_of
    };
    let before = shards();
    assert_eq!(before.len(), 18);
    project.write("cases/first.test", QUOTED);
    let mut after = shards();
    after.retain(|id, _| !id.contains("first"));
    assert_eq!(after, before);
}

#[rstest]
#[case("--filter nothing", "no case of the 2 matches")]
#[case("--case t/a@odl", "did you mean `t/a@old`?")]
#[case("--shard 4/3", "K from 1 to N")]
#[case("missing", "missing")]
#[case("--baseline none.jsonl", "cannot read none.jsonl")]
#[case("--write-baseline cases/t/a.test", "a.test:1: not a baseline")]
fn bad_usage_is_status_2(#[case] flags: &str, #[case] message: &str) {
    one_case(QUOTED)
        .run(flags)
        .code(2)
        .stderr(contains(message));
}

#[test]
fn the_built_in_suite_runs_anywhere_and_can_be_written_out() {
    let project = Project::new();
    project.run("--update").code(2).stderr(contains("init"));
    let embedded = project.statuses("--shard 1/4");
    assert_eq!(fs::read_dir(project.root()).unwrap().count(), 0);
    project.fwdcheck("init .").success();
    assert_eq!(project.statuses("--shard 1/4"), embedded);
    assert!(embedded.iter().any(|case| case.ends_with(" pass")));

    let case = format!(
        "cases/{}.test",
        embedded[0].split(['@', ' ']).next().unwrap()
    );
    project.write(&case, "mine");
    project.fwdcheck("init .").code(2);
    assert_eq!(project.read(&case), "mine");
}
