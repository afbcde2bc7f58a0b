//! `fwdcheck fuzz`, and the proof that the case suite can fail.

use fwdcheck_core::Quirk;
use fwdcheck_core::config::Config;
use fwdcheck_runner::{RunOptions, Runner, Suite, SuiteOptions};
use fwdcheck_toolchain::faults::SeededFault;
use fwdcheck_toolchain::{Settings, Toolchain};
use predicates::str::contains;
use rayon::prelude::*;
use rstest::rstest;

use crate::support::{Json, Printed, Project, fwdcheck, piped};

const DAMAGED: &str = "reference+options-value-split";

#[test]
fn the_reference_passes() {
    fwdcheck("fuzz --cases 100")
        .success()
        .stdout(predicates::str::is_match(r"No failure in (9\d|100) cases\.").unwrap());
    fwdcheck("fuzz --cases 100 --format json")
        .success()
        .stdout("");
}

#[test]
fn a_failure_is_shown_as_a_small_shell_line_with_its_cause() {
    fwdcheck("fuzz --toolchain reference+link-quotes-lost --cases 50 --core")
        .code(1)
        .stdout(contains("error[split]: "))
        .stdout(contains(r#" '-options "-DM1 -DM2"' a.cpp"#))
        .stdout(contains("\n  link-quotes-lost: "));
}

#[test]
fn check_repeats_each_failure_from_the_json() {
    let flags = format!("--toolchain {DAMAGED} --format json");
    let found = fwdcheck(&format!("fuzz {flags} --cases 50")).code(1);
    let checked = piped(&format!("check {flags} --scenarios -"), found.printed()).code(1);
    let (failures, reports) = (found.records(), checked.records());
    assert_eq!(failures.len(), reports.len());
    for (failure, report) in failures.iter().zip(&reports) {
        let mut findings = report["findings"].items().iter();
        assert!(
            findings.any(|finding| finding["rule"] == failure["rule"]),
            "{failure}"
        );
    }
}

#[test]
fn a_written_case_fails_with_the_fault_and_passes_without() {
    let project = Project::new();
    let fuzz = format!("fuzz --toolchain {DAMAGED} --cases 50 --out found");
    project.fwdcheck(&fuzz).code(1);
    project.run("found/split-1.test --update").success();
    project
        .run(&format!("found/split-1.test --toolchain {DAMAGED}"))
        .code(1);
    assert!(project.path("found/split-1.cpp").is_file());
}

#[rstest]
#[case("fuzz --cases 0", "--cases")]
#[case(
    "fuzz --toolchain reference+first-device-win",
    "did you mean `first-device-wins`"
)]
#[case(
    "fuzz --toolchain reference+gpu-built-twice --cases 5 --out Cargo.toml",
    "cannot write"
)]
fn bad_usage_names_its_cause(#[case] line: &str, #[case] cause: &str) {
    fwdcheck(line).code(2).stderr(contains(cause));
}

#[test]
fn the_case_suite_catches_every_quirk_and_seeded_fault() {
    let suite = Suite::open(&["cases".into()], &SuiteOptions::default()).unwrap();
    let cases = suite.cases();
    let toolchain =
        |name: &str| Toolchain::resolve(name, &Settings::default(), Config::NONE).unwrap();
    let reference = toolchain("reference");
    let sound = Runner::new(&suite, &reference, RunOptions::default()).unwrap();
    let is_missed = |name: &&str| {
        let damaged = toolchain(&format!("reference+{name}"));
        let damaged = Runner::new(&suite, &damaged, RunOptions::default()).unwrap();
        let is_seeded = Quirk::named(name).is_none();
        let is_caught = |case| {
            let result = damaged.run(case);
            // A snapshot differs at any change. A fault has to break a check or a rule as well.
            let is_explained =
                !is_seeded || result.new_failures().any(|it| it.problem.key().is_some());
            result.status.fails_the_run() && is_explained && !sound.run(case).status.fails_the_run()
        };
        // Neighbouring cases are alike, so strides reach a catch sooner.
        let mut strided = (0..16).flat_map(|first| cases.iter().skip(first).step_by(16));
        !strided.any(is_caught)
    };
    let acts_alone = |quirk: &&Quirk| quirk.narrows().is_none() && quirk.is_traced();
    let quirks = Quirk::ALL
        .iter()
        .filter(acts_alone)
        .map(|quirk| quirk.name());
    let names: Vec<_> = quirks
        .chain(SeededFault::ALL.iter().map(|fault| fault.name()))
        .collect();
    assert_eq!(
        names.into_par_iter().filter(is_missed).collect::<Vec<_>>(),
        [""; 0]
    );
}

#[test]
fn a_baseline_knows_old_faults_under_any_seed_and_hides_no_new_one() {
    let project = Project::new();
    let fuzz = |toolchain: &str, flags: &str| {
        project.fwdcheck(&format!("fuzz --cases 200 --toolchain {toolchain} {flags}"))
    };
    fuzz("oneapi-2025.3", "--seed 1").code(1);
    fuzz("oneapi-2025.3", "--seed 1 --write-baseline known").success();
    let no_failure = contains("No new failure");
    fuzz("oneapi-2025.3", "--seed 2 --baseline known")
        .success()
        .stdout(no_failure);
    fuzz("oneapi-2025.3~pvc-default-to-every-gpu", "--baseline known").success();
    // The release already loses and leaks options in this offload model.
    fuzz(
        "oneapi-2025.3+image-options-swallow-rest",
        "--offload-model new --baseline known",
    )
    .code(1);
    fuzz("oneapi-2025.3+arch-options-swapped", "--baseline known").code(1);
}
