//! A run among the files that people really have.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::process::Command;

use predicates::prelude::*;
use predicates::str::contains;

use super::compiler::CASE;
use super::recorded;
use crate::support::{PROGRAM, Printed, Project};

#[test]
fn only_a_build_tools_own_folder_is_left_out() {
    let project = Project::with(&[
        ("cases/target/a.test", CASE),
        ("cases/built/a.test", CASE),
        ("cases/built/CACHEDIR.TAG", ""),
    ]);
    project
        .run("--list")
        .success()
        .stdout(contains("target/a").and(contains("built").not()));
}

#[test]
fn a_link_to_nowhere_stops_the_run_only_if_it_could_be_a_case() {
    let project = recorded();
    symlink("me@host.1", project.path("cases/t/.#a.test")).unwrap();
    symlink("moved", project.path("cases/notes.txt")).unwrap();
    project.run("").success();
    symlink("moved", project.path("cases/b.test")).unwrap();
    project.run("").code(2).stderr(contains("b.test"));
}

#[test]
fn a_name_that_is_not_utf8_survives_json() {
    let project = recorded();
    let name = OsStr::from_bytes(b"cases/caf\xe9.test");
    fs::write(project.root().join(name), CASE).unwrap();
    let results = project.results("--update");
    assert_eq!(results.len(), 6);
    assert_eq!(results[0]["file"], "cases/caf\u{fffd}.test");
}

#[test]
fn a_report_through_a_link_to_standard_output_keeps_the_rest() {
    let project = recorded();
    symlink("/proc/self/fd/1", project.path("out")).unwrap();
    let mut run = Command::new(PROGRAM);
    run.current_dir(project.root())
        .args(["run", "--junit", "out"]);
    run.stdout(fs::File::create(project.path("log")).unwrap());
    assert!(run.status().unwrap().success() && project.path("out").is_symlink());
    let log = project.read("log");
    assert!(log.starts_with("<?xml") && log.contains("</testsuites>") && log.contains("2 passed"));
}

#[test]
fn a_flag_starts_no_workflow_command() {
    let flag = "-fsycl-targets=\"x%{newline}::warning::mine ##[warning]mine\"";
    let case = format!("// RUN: %clangxx -fsycl {flag} %s | FileCheck %s\n// CHECK: y\n");
    let project = Project::with(&[("cases/a.test", &case)]);
    let output = project.run("--github").code(1).printed();
    let plain = output.lines().filter(|line| !line.starts_with("::error "));
    let mine: Vec<_> = plain.filter(|line| line.contains("mine")).collect();
    let is_inert = |line: &&str| !line.trim_start().starts_with("::") && !line.contains("##[");
    assert!(!mine.is_empty() && mine.iter().all(is_inert), "{output}");
}
