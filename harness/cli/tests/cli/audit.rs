//! `fwdcheck audit`.

mod bad_input;
mod baselines;
mod fixes;
mod folders;
mod joining;
mod logs;
mod openmp;
mod own_commands;
pub mod real_tools;
mod reports;
mod rewrites;
mod today;
mod unseen;

use std::path::Path;

use serde_json::Value;
use tempfile::TempDir;

use crate::{fwdcheck, json_lines};

const COMPILE: &str = "icpx -fsycl -fsycl-targets=spir64_gen";
/// Links objects of [`COMPILE`] alike in both models.
const SAME: &str = r#"icpx -fsycl -fsycl-targets=spir64_gen -Xs "-device dg1""#;
/// In the new model, PVC loses its register default.
const CHANGED: &str = r#"icpx -fsycl -fsycl-targets=spir64_gen -Xs "-device pvc""#;
/// In the new model, the quoted value is split and ocloc refuses it.
const FAILS: &str = r#"icpx -fsycl -fsycl-targets=spir64_gen -Xs "-device dg1 -options '-DA -DB'""#;

fn folder_with(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::Builder::new()
        .prefix("my build ")
        .tempdir()
        .unwrap();
    for (name, content) in files {
        fwdcheck_system::output::write_atomically(&folder.path().join(name), content.as_bytes())
            .unwrap();
    }
    folder
}

/// The JSON of an audit that reaches verdicts, whose exit status has to agree with them.
#[track_caller]
fn audit(folder: &Path, args: &[&str], input: impl Into<Vec<u8>>) -> Vec<Value> {
    let mut command = fwdcheck();
    command
        .current_dir(folder)
        .args(["audit", "--format", "json"])
        .args(args);
    let output = command.write_stdin(input).output().unwrap();
    let targets = json_lines(&output.stdout);
    assert!(
        !targets.is_empty(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let is_of_default = |it: &Value| {
        it["option"]
            .as_str()
            .is_some_and(|it| it.ends_with("auto-large-GRF-mode"))
            && it["device"] == "spir64"
            || it["rule"] == "spelling"
    };
    let holds = |target: &Value| {
        let all = |list: &Value, holds: &dyn Fn(&Value) -> bool| {
            list.as_array().unwrap().iter().all(holds)
        };
        ["same", "changed"].contains(&target["verdict"].as_str().unwrap())
            && all(&target["changes"], &is_of_default)
            && all(&target["findings"], &|it| {
                it["severity"] != "error" || is_of_default(it)
            })
            && all(&target["today"]["findings"], &|it| {
                it["severity"] != "error"
            })
    };
    assert_eq!(
        output.status.code(),
        Some(i32::from(!targets.iter().all(holds)))
    );
    targets
}

#[track_caller]
fn audit_log(log: impl Into<Vec<u8>>) -> Vec<Value> {
    audit(folder_with(&[]).path(), &["-"], log)
}

/// `id=verdict` for each target, sorted.
fn verdicts(targets: &[Value]) -> String {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let mut pairs: Vec<_> = targets
        .iter()
        .map(|target| format!("{}={}", text(&target["id"]), text(&target["verdict"])))
        .collect();
    pairs.sort();
    pairs.join(" ")
}

fn strings(list: &Value) -> Vec<&str> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|text| text.as_str().unwrap())
        .collect()
}

/// A scenario's steps as the lines of a log.
fn log_of(steps: &Value) -> String {
    let line = |step| {
        let step = strings(step);
        let program = if step[0] == "ar" { "" } else { "icpx " };
        format!("{program}{}\n", fwdcheck_core::words::join_shell(&step))
    };
    steps.as_array().unwrap().iter().map(line).collect()
}
