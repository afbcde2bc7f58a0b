//! Files that earlier releases wrote or read, in `released/`, still open whole. Never write them again.

use fwdcheck_fuzz::fidelity::Recorded;
use fwdcheck_report::Saved;
use fwdcheck_runner::Snapshot;
use predicates::prelude::*;
use predicates::str::contains;
use serde_json::Value;
use walkdir::WalkDir;

use crate::support::{Project, json_lines};

const SAMPLES: &str = "harness/cli/tests/cli/gate/released";
const GATE: &str = "--toolchain oneapi-2025.3 --baseline baseline.jsonl";

fn samples() -> Project {
    let project = Project::new();
    for entry in WalkDir::new(SAMPLES) {
        let path = entry.unwrap().into_path();
        if path.is_file() {
            let name = path.strip_prefix(SAMPLES).unwrap().to_str().unwrap();
            project.write(name, std::fs::read_to_string(&path).unwrap());
        }
    }
    project
}

/// Fields may be added.
#[track_caller]
fn assert_keeps(now: &Value, stored: &Value) {
    match (now, stored) {
        (_, Value::Object(fields)) => {
            for (name, it) in fields {
                assert_keeps(&now[name], it);
            }
        }
        (Value::Array(now), Value::Array(stored)) if now.len() == stored.len() => {
            for (now, it) in now.iter().zip(stored) {
                assert_keeps(now, it);
            }
        }
        _ => assert_eq!(now, stored),
    }
}

fn without_wording(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(without_wording).collect(),
        Value::Object(fields) => fields
            .iter()
            .filter(|(name, _)| !["message", "reason", "text"].contains(&name.as_str()))
            .map(|(name, it)| (name.clone(), without_wording(it)))
            .collect(),
        _ => value.clone(),
    }
}

#[test]
fn cases_snapshots_and_a_baseline_give_the_results_that_they_gave() {
    let project = samples();
    project.run(GATE).success();
    let now = project.results(GATE);
    let stored = json_lines(&project.read("results.jsonl"));
    assert_eq!(now.len(), 4);
    now.iter()
        .zip(&stored)
        .for_each(|(now, stored)| assert_keeps(now, &without_wording(stored)));
}

#[test]
fn a_snapshot_loses_no_line() {
    let text = samples().read("snapshots/oneapi-2025.3/t/refused.snap");
    let (_, body) = text.split_once("\n---\n").unwrap();
    assert_eq!(Snapshot::parse_file(&text).unwrap().to_text(), body);
}

#[test]
fn a_baseline_keeps_its_entries_and_links_when_written_again() {
    let project = samples();
    let before = project.read("baseline.jsonl");
    project
        .run("--toolchain oneapi-2025.3 --case t/refused --write-baseline baseline.jsonl")
        .success();
    let after = project.read("baseline.jsonl");
    assert!(after.starts_with(r#"{"fwdcheck-baseline":3,"#));
    let failures: Vec<_> = before
        .lines()
        .filter(|line| line.contains(r#""fails""#))
        .collect();
    assert!(failures.len() == 3 && failures.iter().all(|line| after.contains(line)));
    project.run(GATE).success();
}

#[test]
fn results_lose_no_field_and_merge() {
    let project = samples();
    for stored in json_lines(&project.read("results.jsonl")) {
        let read: Saved = serde_json::from_value(stored.clone()).unwrap();
        assert_keeps(&serde_json::to_value(read).unwrap(), &stored);
    }
    let counted =
        contains("4 cases on oneapi-2025.3: 2 passed, 1 failed as expected, 1 not judged");
    project
        .fwdcheck("merge results.jsonl")
        .code(1)
        .stdout(counted);
}

#[test]
fn a_recording_loses_no_field_and_equals_its_model() {
    let project = samples();
    for stored in json_lines(&project.read("recording.jsonl")) {
        let read: Recorded = serde_json::from_value(stored.clone()).unwrap();
        assert_keeps(&serde_json::to_value(read).unwrap(), &stored);
    }
    let line = "fidelity --recording recording.jsonl --model oneapi-2025.3 --min 100";
    project.fwdcheck(line).success();
}

#[test]
fn the_files_of_the_second_release_open() {
    let project = samples();
    project.edit(
        "cases/t/quoted.test",
        "// COVERS",
        "// EDITION: 2\n// COVERS",
    );
    let gate = "--toolchain oneapi-2025.3 --baseline baseline-2.jsonl --config-file taught.toml";
    project
        .run(gate)
        .success()
        .stdout(contains("1 failed as expected").and(contains("taught.toml")));
}
