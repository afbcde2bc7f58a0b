//! The gate as a team uses it: the manual's walk-through, triage, and bisecting.

mod baselines;
mod cmake;
mod compiler;
mod coverage;
mod files;
mod keeping;
pub mod mutation;
mod not_judged;
mod released;

use std::collections::BTreeSet;

use assert_cmd::assert::Assert;
use fwdcheck_core::{FailureKind, Scenario, Trace};
use fwdcheck_toolchain::{Release, Toolchain};
use predicates::prelude::*;
use predicates::str::contains;
use serde_json::Value;

use crate::support::{Json, PROGRAM, Printed, Project, strings};

#[test]
fn the_manuals_walk_through_reports_exactly_what_changed() {
    let project = Project::new();
    project
        .run("--toolchain oneapi-2025.2 --write-baseline known.jsonl")
        .success();
    assert_gate_agrees_with_the_traces(&project);
}

fn forwarded(release: Release, scenario: &Scenario) -> Trace {
    let mut trace = Toolchain::from(release)
        .trace(scenario)
        .unwrap()
        .forwarding();
    if let Some(failure) = &mut trace.failure {
        failure.message = match failure.kind {
            FailureKind::Crashed => String::new(),
            _ => failure.reason().to_owned(),
        };
    }
    trace
}

fn assert_gate_agrees_with_the_traces(project: &Project) {
    let flags = "--toolchain oneapi-2025.3 --baseline known.jsonl";
    let gate = project.save("gate.jsonl", flags);
    let groups = groups(project, "--results gate.jsonl");
    let cases_of = |kinds: &[&str]| -> BTreeSet<_> {
        let groups = groups
            .iter()
            .filter(|it| kinds.iter().any(|kind| it["kind"] == *kind));
        groups.flat_map(|group| strings(&group["cases"])).collect()
    };
    let (changed, unrecorded) = (
        cases_of(&["delivery", "finding", "check", "unclassified", "spelling"]),
        cases_of(&["unrecorded"]),
    );
    let mut compared = 0;
    for result in gate.records() {
        let id = result["id"].text();
        let scenario = serde_json::from_value::<Scenario>(result["scenario"].clone());
        let is_judged = result["not_judged"].is_null() && !unrecorded.contains(id);
        let Some(scenario) = scenario.ok().filter(|_| is_judged) else {
            continue;
        };
        let old = forwarded(Release::OneApi2025_2, &scenario);
        let new = forwarded(Release::OneApi2025_3, &scenario);
        // A case goes on after a refusal that it expects, and a trace does not.
        let stops_early = old
            .failure
            .as_ref()
            .is_some_and(|it| it.step + 1 < scenario.steps.len());
        if old != new || !stops_early {
            assert_eq!(changed.contains(id), old != new, "{id}");
            compared += 1;
        }
    }
    assert!(compared > 300 && changed.len() > 20);
    let to_read = groups.iter().filter(|it| it["kind"] != "spelling");
    let (of_one_flag, others): (Vec<_>, Vec<_>) = to_read.partition(|group| {
        let cases = group["cases"].items();
        matches!(cases, [only] if only.text().starts_with("flags/"))
    });
    assert!(others.len() <= 10, "{others:#?}");
    // `-fsycl-host-compiler` and `-fsyclbin`, which each change by themselves.
    assert_eq!(of_one_flag.len(), 2, "{of_one_flag:#?}");
}

fn groups(project: &Project, flags: &str) -> Vec<Value> {
    project.records(&format!("triage {flags}"))
}

fn accept(project: &Project, flags: &str, groups: &[Value]) -> Assert {
    let ids: Vec<_> = groups.iter().map(|it| it["id"].text()).collect();
    assert!(!ids.is_empty());
    project.fwdcheck(&format!("triage {flags} --accept {}", ids.join(",")))
}

/// Runs git without the user's settings, and gives what it prints.
fn git(project: &Project, line: &str) -> String {
    let user = "-c user.name=test -c user.email=test@example.com";
    let mut git = project.program("git", &format!("{user} {line}"));
    git.env("GIT_CONFIG_GLOBAL", "/dev/null");
    git.assert().success().printed()
}

fn titles(groups: &[Value]) -> Vec<&str> {
    groups.iter().map(|it| it["title"].text()).collect()
}

const DEVICES: &str = r#"// Each device gets its own options.
// MATRIX: DEVICE = dg1 tgllp
// RUN: %clangxx -fsycl --offload-new-driver -fsycl-targets=spir64,intel_gpu_%{DEVICE} \
// RUN:   -Xsycl-target-backend=intel_gpu_%{DEVICE} "-options '-DA -DB'" %s | FileCheck %s
// CHECK: ocloc
"#;

/// Two cases with snapshots of `reference`.
pub fn recorded() -> Project {
    let project = Project::with(&[("cases/t/a.test", DEVICES)]);
    project.run("--update").success();
    project
}

#[test]
fn accepting_a_group_leaves_the_other_changes_of_its_cases() {
    let project = recorded();
    let files = ["dg1", "tgllp"].map(|it| format!("snapshots/reference/t/a@{it}.snap"));
    let right = project.read(&files[0]);
    let other_library = |text: &str| text.replace("\"-symbols\"", "\"-symbols\" \"-old-flag=1\"");
    for file in &files {
        let text = project
            .read(file)
            .replace("--device-compiler=", "--gpu-tool-arg=");
        project.write(file, other_library(&text));
    }
    let before = groups(&project, "");
    let renamed = "linker-wrapper: `--gpu-tool-arg=` became `--device-compiler=`";
    let gone = "sycl-post-link: `-old-flag=` is gone";
    assert_eq!(titles(&before), [gone, renamed]);
    assert_eq!(
        [&before[0]["kind"], &before[1]["kind"]],
        ["unclassified", "spelling"]
    );
    assert_eq!(
        before[1]["cases"],
        serde_json::json!(["t/a@dg1", "t/a@tgllp"])
    );

    let id = before[1]["id"].text();
    assert_eq!(titles(&groups(&project, &format!("--accept {id}"))), [gone]);
    assert_eq!(project.read(&files[0]), other_library(&right));
    let again = accept(&project, "", &before[1..]);
    again.code(2).stderr(contains("no group"));
    accept(&project, "", &before[..1]).success();
    assert_eq!(project.read(&files[0]), right);
}

#[test]
fn accepting_one_regression_leaves_the_other() {
    let project = recorded();
    project.run("--write-baseline known.jsonl").success();
    let fails = || project.read("known.jsonl").matches("\"fails\"").count();
    for (toolchain, kind) in [("oneapi-2025.3", "delivery"), ("reference", "fixed")] {
        let flags = format!("--toolchain {toolchain} --baseline known.jsonl");
        let (mut left, before) = (groups(&project, &flags), fails());
        let chosen = left.remove(left.iter().position(|it| it["kind"] == kind).unwrap());
        let id = chosen["id"].text();
        let after = groups(&project, &format!("{flags} --accept {id}"));
        assert_ne!(fails(), before);
        assert!(!after.is_empty(), "{left:#?}");

        let ids: Vec<_> = after.iter().map(|it| it["id"].text()).collect();
        assert!(groups(&project, &format!("{flags} --accept {}", ids.join(","))).is_empty());
        project.run(&flags).success();
    }
    assert_eq!(fails(), 0);
    project.run("").success();
}

#[test]
fn several_toolchains_name_the_first_that_changed_a_case() {
    let jit = "// RUN: %clangxx -fsycl %s | FileCheck %s\n// CHECK: sycl-post-link\n";
    let project = Project::with(&[("cases/jit.test", jit)]);
    let line = "triage --toolchain oneapi-2025.2 --toolchain oneapi-2025.2 \
                --toolchain oneapi-2025.3 --toolchain reference";
    let first = contains("jit: first changed in oneapi-2025.3").and(contains("reference").not());
    project.fwdcheck(line).code(1).stdout(first);

    let shown = project
        .fwdcheck(&format!("{line} --group 5023fc"))
        .printed();
    let (_, repeat) = shown.split_once("repeat: fwdcheck ").unwrap();
    let again = project.fwdcheck(repeat.lines().next().unwrap());
    again.code(1).stdout(contains("5023fc"));
}

#[test]
fn git_bisect_finds_the_commit_and_skips_a_broken_one() {
    let project = recorded();
    let git = |line: &str| git(&project, line);
    project.run("--write-baseline known.jsonl").success();
    git("init");
    let (good, broken, bad) = ("reference", "./does-not-build", "oneapi-2025.3");
    for (number, compiler) in [good, good, broken, broken, good, bad, bad]
        .iter()
        .enumerate()
    {
        project.write("compiler", compiler);
        git("add compiler");
        git(&format!("commit --allow-empty -m 'commit {number}'"));
    }
    git("bisect start HEAD HEAD~6");
    let script = r#""$0" triage --toolchain "$(cat compiler)" --baseline known.jsonl"#;
    git(&format!("bisect run sh -c '{script}' '{PROGRAM}'"));
    assert_eq!(git("log -1 --format=%s refs/bisect/bad"), "commit 5\n");
    assert!(git("bisect log").contains("git bisect skip"));
}

#[test]
fn a_compiler_that_supports_no_case_cannot_be_tested() {
    let project = Project::with(&[("cases/a.test", &format!("// REQUIRES: real\n{DEVICES}"))]);
    project.fwdcheck("triage").code(125);
}

#[test]
fn a_red_run_ends_with_its_groups_and_does_not_flood() {
    let rows: Vec<_> = (0..30).map(|row| row.to_string()).collect();
    let case = "// RUN: %clangxx -fsycl -DA=%{N} %s | FileCheck %s\n// CHECK: sycl-post-link\n";
    let case = format!("// MATRIX: N = {}\n{case}", rows.join(" "));
    let output = Project::with(&[("cases/a.test", &case)])
        .run("")
        .code(1)
        .printed();
    assert_eq!(output.matches("FAIL ").count(), 3);
    assert!(output.contains("30 cases: there is no snapshot yet"));
}
