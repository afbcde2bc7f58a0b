//! `fwdcheck fidelity` and `fwdcheck identify`. A damaged built-in toolchain stands for the real one.

use assert_cmd::assert::Assert;
use predicates::str::contains;
use rstest::rstest;

use crate::support::{Printed, Project, fwdcheck, icpx, piped, records, tool};

const DAMAGED: &str = "reference+internal-options-renamed";

fn fidelity(flags: &str) -> Assert {
    fwdcheck(&format!("fidelity {flags}"))
}

#[test]
fn a_model_equals_itself() {
    fidelity("--toolchain oneapi-2025.3 --cases 20")
        .success()
        .stdout(contains(
            "20 of 20 equal (100.0%) in the whole forwarding view",
        ));
}

#[test]
fn a_disagreement_is_shrunk_and_shown_by_argument() {
    fidelity(&format!(
        "--toolchain {DAMAGED} --cases 30 --offload-model old --shrink-runs 200"
    ))
    .code(1)
    .stdout(contains(" '-internal_options -DM1' a.cpp\n"))
    .stdout(contains(r#"[-"-options"-] {+"-internal_options"+} "-DM1""#));
}

#[test]
fn min_sets_the_exit_status() {
    let flags = format!("--toolchain {DAMAGED} --cases 50 --no-shrink --format json --min");
    let records = fidelity(&format!("{flags} 0")).success().records();
    let score = &records.last().unwrap()["score"];
    let percent = score["equal"].as_u64().unwrap() * 2;
    assert_eq!(score["compared"], 50);
    fidelity(&format!("{flags} {percent}")).success();
    fidelity(&format!("{flags} {percent}.5")).code(1);
}

#[test]
fn a_recording_stands_in_for_the_compiler() {
    let project = Project::new();
    let run = |flags| project.fwdcheck(&format!("fidelity {flags}"));
    run("--toolchain oneapi-2025.2 --cases 30 --record r.jsonl").success();
    run("--recording r.jsonl")
        .success()
        .stdout(contains("# oneapi-2025.2 against"));
    run("--recording r.jsonl --model reference").code(1);
    run("--toolchain oneapi-2025.2 --scenarios r.jsonl")
        .success()
        .stdout(contains("30 of 30"));
}

#[test]
fn the_json_of_trace_is_a_recording() {
    let trace = "trace --toolchain oneapi-2025.3 --forwarding --format json -- \
                 -fsycl --offload-new-driver -fsycl-targets=intel_gpu_pvc -Xs -q a.cpp";
    piped("fidelity --recording -", fwdcheck(trace).printed())
        .success()
        .stdout(contains("1 of 1 equal"));
}

#[rstest]
#[case("--cases 5", "--toolchain")]
#[case("--toolchain reference --min 101", "from 0 to 100")]
#[case("--toolchain reference --cases 0", "--cases")]
#[case("--recording missing.jsonl", "cannot read missing.jsonl")]
#[case("--ocloc ./missing", "there is no program")]
fn bad_usage_names_its_cause(#[case] flags: &str, #[case] cause: &str) {
    fidelity(flags).code(2).stderr(contains(cause));
}

#[test]
#[ignore = "needs ocloc 26.27 in FWDCHECK_OCLOC"]
fn the_real_ocloc_equals_its_own_model_and_not_the_other() {
    let against = |flags| fidelity(&format!("{flags} --ocloc {}", tool("FWDCHECK_OCLOC")));
    against("--cases 15").success();
    against("--cases 15 --model 22.43 --max-shrunk 1")
        .code(1)
        .stdout(contains("$ fwdcheck ocloc -- -device"));
}

#[test]
fn identify_says_what_no_quirk_explains() {
    let run = fwdcheck(&format!("identify --format json --toolchain {DAMAGED}"));
    let identity = run.code(1).record();
    assert_eq!(identity["model"], "reference");
    assert_eq!(
        identity["unexplained"][0]["differences"][0]["subject"],
        "ocloc"
    );
}

#[test]
#[ignore = "needs DPC++ 2025.3 in FWDCHECK_ICPX"]
fn identify_recognises_the_real_compiler() {
    let identity = &records(&format!("identify --toolchain {}", icpx()))[0];
    assert_eq!(identity["model"], "oneapi-2025.3", "{identity}");
}

#[rstest]
fn each_model_equals_the_recording_of_its_compiler(
    #[values("2025.1", "2025.2", "2025.3")] release: &str,
) {
    let recording = format!("harness/judge/toolchain/recordings/oneapi-{release}.jsonl");
    let run = fidelity(&format!("--recording {recording} --format json"));
    let summary = run.success().records().pop().unwrap();
    assert_eq!(summary["model"], format!("oneapi-{release}"));
    assert_eq!(summary["score"]["compared"], 300);
    assert_eq!(summary["score"]["equal_arguments"], 300);
}

/// Two sanitizers, `-sycldevice` triples, `-Xspirv-to-ir-wrapper=`, and the order of found bundles.
#[rstest]
fn each_model_equals_its_compiler_where_a_sample_seldom_looks(
    #[values("2025.1", "2025.2", "2025.3")] release: &str,
) {
    let recording = format!("harness/judge/toolchain/recordings/corners-oneapi-{release}.jsonl");
    fidelity(&format!("--recording {recording} --min 100"))
        .success()
        .stdout(contains("10 of 10 equal"));
}

#[test]
fn the_model_follows_most_unusual_flags() {
    let recording = "harness/judge/toolchain/recordings/unusual-flags-oneapi-2025.3.jsonl";
    let run = fidelity(&format!("--recording {recording} --min 0 --format json"));
    let score = &run.success().records().pop().unwrap()["score"];
    assert!(score["equal_arguments"].as_u64().unwrap() >= 71, "{score}");
}
