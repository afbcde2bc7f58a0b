//! `fwdcheck audit`.

mod bad_input;
mod baselines;
mod fixes;
mod folders;
mod joining;
mod logs;
mod openmp;
mod own_commands;
mod real_tools;
mod reports;
mod rewrites;
mod today;
mod unseen;

use fwdcheck_fuzz::generate::{Sample, WholeBuild};
use serde_json::Value;

use crate::support::{Json, Printed, Project, strings};

const COMPILE: &str = "icpx -fsycl -fsycl-targets=spir64_gen";
/// Links objects of [`COMPILE`] alike in both models.
const SAME: &str = r#"icpx -fsycl -fsycl-targets=spir64_gen -Xs "-device dg1""#;
/// In the new model, PVC loses its register default.
const CHANGED: &str = r#"icpx -fsycl -fsycl-targets=spir64_gen -Xs "-device pvc""#;
/// In the new model, the quoted value is split and ocloc refuses it.
const FAILS: &str = r#"icpx -fsycl -fsycl-targets=spir64_gen -Xs "-device dg1 -options '-DA -DB'""#;

pub fn whole_builds(seed: u64, count: u64) -> impl Iterator<Item = WholeBuild> {
    let sample = Sample {
        seed,
        ..Sample::default()
    };
    sample.whole_builds(count)
}

fn folder_with(files: &[(&str, &str)]) -> Project {
    Project::spaced().holding(files)
}

/// The JSON of an audit that reaches verdicts, whose exit status has to agree with them.
#[track_caller]
fn audit(folder: &Project, args: &str, input: impl Into<Vec<u8>>) -> Vec<Value> {
    let run = folder.piped(&format!("audit --format json {args}"), input);
    let targets = run.records();
    assert!(!targets.is_empty(), "{run}");
    let is_of_default = |it: &Value| {
        it["option"]
            .as_str()
            .is_some_and(|it| it.ends_with("auto-large-GRF-mode"))
            && it["device"] == "spir64"
            || it["rule"] == "spelling"
    };
    let is_no_error = |it: &Value| it["severity"] != "error";
    let holds = |target: &Value| {
        let mut findings = target["findings"].items().iter();
        ["same", "changed"].contains(&target["verdict"].text())
            && target["changes"].items().iter().all(is_of_default)
            && findings.all(|it| is_no_error(it) || is_of_default(it))
            && target["today"]["findings"].items().iter().all(is_no_error)
    };
    run.code(i32::from(!targets.iter().all(holds)));
    targets
}

#[track_caller]
fn audit_log(log: impl Into<Vec<u8>>) -> Vec<Value> {
    audit(&Project::spaced(), "-", log)
}

/// The findings of all targets, as they are built now.
fn findings_today(targets: &[Value]) -> impl Iterator<Item = &Value> {
    targets
        .iter()
        .flat_map(|it| it["today"]["findings"].items())
}

/// `id=verdict` for each target, sorted.
fn verdicts(targets: &[Value]) -> String {
    let pair = |it: &Value| format!("{}={}", it["id"].text(), it["verdict"].text());
    let mut pairs: Vec<_> = targets.iter().map(pair).collect();
    pairs.sort();
    pairs.join(" ")
}

/// A scenario's steps as the lines of a log.
fn log_of(steps: &Value) -> String {
    let line = |step| {
        let step = strings(step);
        let program = if step[0] == "ar" { "" } else { "icpx " };
        format!("{program}{}\n", fwdcheck_core::words::join_shell(&step))
    };
    steps.items().iter().map(line).collect()
}
