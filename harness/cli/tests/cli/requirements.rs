//! The page of requirements.

use std::fs;

use predicates::str::contains;

use crate::support::{Project, fwdcheck};

/// It also holds every built-in toolchain to its snapshots and its baseline.
#[test]
fn the_page_equals_a_fresh_run_and_every_requirement_has_a_case() {
    let page = fs::read_to_string("docs/requirements.md").unwrap();
    assert!(!page.contains("No case covers it."));
    assert!(page.contains("\n## R22\n"));
    fwdcheck("requirements").success().stdout(page);
}

#[test]
fn a_failing_case_and_a_requirement_without_one_both_show() {
    let case = "// COVERS: R2\n// RUN: %clangxx -fsycl %s | FileCheck %s\n// CHECK: ocloc\n";
    Project::with(&[("cases/[my] case.test", case)])
        .fwdcheck("requirements --toolchain reference")
        .code(1)
        .stdout(contains("| [R1](#r1) | not run |"))
        .stdout(contains("| [R2](#r2) | **fail**: 1 of 1 |"))
        .stdout(contains(r"- [\[my\] case](../cases/%5Bmy%5D%20case.test)"))
        .stdout(contains("No case covers it."));
}
