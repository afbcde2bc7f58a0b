//! No output replaces a file of the user's.

use std::fs;

use predicates::str::contains;
use rstest::rstest;

use crate::fwdcheck;

const RUN: &str = "run --filter quoting/";

#[rstest]
#[case(&format!("{RUN} --html"))]
#[case(&format!("{RUN} --junit"))]
#[case(&format!("{RUN} --summary"))]
#[case("inspect /bin/true --html")]
#[case("inspect /bin/true --against /bin/true --html")]
fn a_report_replaces_only_an_earlier_one(#[case] command: &str) {
    let folder = tempfile::tempdir().unwrap();
    let run = || {
        let mut fwdcheck = fwdcheck();
        fwdcheck.current_dir(&folder).args(command.split(' '));
        fwdcheck.arg("out").assert()
    };
    let path = folder.path().join("out");
    for _ in 0..2 {
        run().stderr("");
        assert!(fs::read_to_string(&path).unwrap().contains("fwdcheck"));
    }
    for theirs in [
        "<!DOCTYPE html><title>Ours",
        "<?xml ?><testsuites>",
        "## Notes",
        "PK",
    ] {
        fs::write(&path, theirs).unwrap();
        run()
            .code(2)
            .stderr(contains("cannot write out: it exists"));
        assert_eq!(fs::read_to_string(&path).unwrap(), theirs);
    }
}

#[test]
fn two_reports_do_not_share_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let command = format!("{RUN} --junit out --html out");
    let run = fwdcheck()
        .current_dir(&folder)
        .args(command.split(' '))
        .assert();
    run.code(2).stderr(contains("is no HTML report"));
}

#[rstest]
#[case::program(|path: &_| fs::write(path, "#!/bin/sh\nexec real \"$@\"\n").unwrap())]
#[case::link(|path: &_| std::os::unix::fs::symlink("elsewhere", path).unwrap())]
fn installing_touches_only_what_it_installed(#[case] put: fn(&std::path::Path)) {
    let folder = tempfile::tempdir().unwrap();
    let install = || {
        fwdcheck()
            .args(["driver", "--install"])
            .arg(folder.path())
            .assert()
    };
    let wrapper = folder.path().join("clang-linker-wrapper");
    put(&wrapper);
    install()
        .code(2)
        .stderr(contains("is no script of fwdcheck's"));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    fs::remove_file(wrapper).unwrap();
    install().success();
    install().success();
}

#[test]
fn a_man_page_replaces_only_an_earlier_one() {
    let folder = tempfile::tempdir().unwrap();
    let write = || {
        fwdcheck()
            .args(["man", "--out"])
            .arg(folder.path())
            .assert()
    };
    write().success();
    write().success();
    fs::write(folder.path().join("fwdcheck-run.1"), "notes").unwrap();
    write().code(2).stderr(contains("fwdcheck-run.1"));
}
