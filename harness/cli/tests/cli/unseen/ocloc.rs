//! A real ocloc as the judge, and the models of later ones.

use predicates::str::contains;
use rstest::rstest;

use crate::support::{Project, tool};

#[test]
#[ignore = "needs ocloc 24.35"]
fn ocloc_24_35_builds_its_own_devices_only() {
    let (project, ocloc) = (Project::new(), tool("FWDCHECK_OCLOC_24"));
    let check = |gpu| {
        let flags = format!("-fsycl -fsycl-targets=intel_gpu_{gpu} -Xs '-options -DA' a.cpp");
        project.fwdcheck(&format!("check --ocloc {ocloc} -- {flags}"))
    };
    check("skl")
        .success()
        .stdout(predicates::str::is_match(r"intel_gpu_skl +skl +yes +-options -DA").unwrap());
    check("bmg_g31").stdout(contains("Could not determine device target: bmg_g31"));
}

#[rstest]
#[case("26.27", "skl", false)]
#[case("26.27+legacy", "skl", true)]
#[case("26.27", "acm_g10,pvc", false)]
#[case("26.31", "acm_g10,pvc", true)]
fn a_release_has_its_devices(#[case] release: &str, #[case] device: &str, #[case] builds: bool) {
    Project::new()
        .fwdcheck(&format!("ocloc --release {release} -- -device {device}"))
        .code(i32::from(!builds));
}

#[test]
fn a_path_that_is_no_ocloc_is_refused() {
    let project = Project::new();
    project.script("not ocloc", "echo hello");
    project
        .fwdcheck("check --ocloc './not ocloc' -- -fsycl -fsycl-targets=intel_gpu_dg1 a.cpp")
        .code(2)
        .stderr(contains("not ocloc"));
}
