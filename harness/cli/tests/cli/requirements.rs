//! The page of requirements.

use std::fs;
use std::path::Path;

use predicates::str::contains;
use tempfile::tempdir;

use crate::fwdcheck;

/// It also holds every built-in toolchain to its snapshots and its baseline.
#[test]
fn the_page_equals_a_fresh_run_and_every_requirement_has_a_case() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let page = fs::read_to_string(root.join("docs/requirements.md")).unwrap();
    assert!(!page.contains("No case covers it."));
    assert!(page.contains("\n## R22\n"));
    fwdcheck()
        .current_dir(root)
        .arg("requirements")
        .assert()
        .success()
        .stdout(page);
}

#[test]
fn a_failing_case_and_a_requirement_without_one_both_show() {
    let folder = tempdir().unwrap();
    fs::create_dir(folder.path().join("cases")).unwrap();
    let case = "// COVERS: R2\n// RUN: %clangxx -fsycl %s | FileCheck %s\n// CHECK: ocloc\n";
    fs::write(folder.path().join("cases/[my] case.test"), case).unwrap();
    fwdcheck()
        .current_dir(&folder)
        .args(["requirements", "--toolchain", "reference"])
        .assert()
        .code(1)
        .stdout(contains("| [R1](#r1) | not run |"))
        .stdout(contains("| [R2](#r2) | **fail**: 1 of 1 |"))
        .stdout(contains(r"- [\[my\] case](../cases/%5Bmy%5D%20case.test)"))
        .stdout(contains("No case covers it."));
}
