//! No output replaces a file of the user's.

use std::fs;

use predicates::str::contains;
use rstest::rstest;

use crate::support::{Project, command};

const RUN: &str = "run --filter quoting/";

#[rstest]
#[case(&format!("{RUN} --html"))]
#[case(&format!("{RUN} --junit"))]
#[case(&format!("{RUN} --summary"))]
#[case("inspect /bin/true --html")]
#[case("inspect /bin/true --against /bin/true --html")]
fn a_report_replaces_only_an_earlier_one(#[case] command: &str) {
    let project = Project::new();
    let run = || project.fwdcheck(&format!("{command} out"));
    for _ in 0..2 {
        run().stderr("");
        assert!(project.read("out").contains("fwdcheck"));
    }
    for theirs in [
        "<!DOCTYPE html><title>Ours",
        "<?xml ?><testsuites>",
        "## Notes",
        "PK",
    ] {
        project.write("out", theirs);
        run()
            .code(2)
            .stderr(contains("cannot write out: it exists"));
        assert_eq!(project.read("out"), theirs);
    }
}

#[test]
fn two_reports_do_not_share_a_file() {
    let run = Project::new().fwdcheck(&format!("{RUN} --junit out --html out"));
    run.code(2).stderr(contains("is no HTML report"));
}

#[rstest]
#[case::program(|path: &_| fs::write(path, "#!/bin/sh\nexec real \"$@\"\n").unwrap())]
#[case::link(|path: &_| std::os::unix::fs::symlink("elsewhere", path).unwrap())]
fn installing_touches_only_what_it_installed(#[case] put: fn(&std::path::Path)) {
    let project = Project::new();
    let install = || command("driver --install").arg(project.root()).assert();
    put(&project.path("clang-linker-wrapper"));
    install()
        .code(2)
        .stderr(contains("is no script of fwdcheck's"));
    assert_eq!(fs::read_dir(project.root()).unwrap().count(), 1);
    project.remove("clang-linker-wrapper");
    install().success();
    install().success();
}

#[test]
fn a_man_page_replaces_only_an_earlier_one() {
    let project = Project::new();
    let write = || command("man --out").arg(project.root()).assert();
    write().success();
    write().success();
    project.write("fwdcheck-run.1", "notes");
    write().code(2).stderr(contains("fwdcheck-run.1"));
}
