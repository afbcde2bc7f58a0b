//! Generated cases, held against LLVM's FileCheck.
//!
//! `FWDCHECK_SEED` and `FWDCHECK_CASES` (per test) make a run other or longer.

use std::env;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use rstest::rstest;
use wait_timeout::ChildExt;

use crate::status;
use crate::strategies::{self, Case};

/// `None` if it crashes or hangs, as it does on some back-references.
pub fn llvm_status(check: &str, input: &str, flags: &[&str], seconds: u64) -> Option<u8> {
    let bin =
        env::var_os("FWDCHECK_LLVM_BIN").expect("FWDCHECK_LLVM_BIN names LLVM 22's bin folder");
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("check"), check).unwrap();
    std::fs::write(folder.path().join("input"), input).unwrap();
    let mut child = Command::new(Path::new(&bin).join("FileCheck"))
        .current_dir(&folder)
        .env_remove("FILECHECK_OPTS")
        .args(["check", "--input-file=input", "--dump-input=never"])
        .args(flags)
        .stderr(Stdio::null())
        .spawn()
        .expect("FileCheck starts");
    let ended = child.wait_timeout(Duration::from_secs(seconds)).unwrap();
    if ended.is_none() {
        child.kill().unwrap();
    }
    child.wait().unwrap().code().map(|code| code as u8)
}

fn runner(default_cases: u32) -> TestRunner {
    let setting = |name| Some(env::var(name).ok()?.parse::<u32>().expect("a number"));
    TestRunner::new(Config {
        cases: setting("FWDCHECK_CASES").unwrap_or(default_cases),
        rng_seed: RngSeed::Fixed(setting("FWDCHECK_SEED").unwrap_or(1).into()),
        failure_persistence: None,
        max_shrink_iters: 300,
        ..Config::default()
    })
}

#[rstest]
#[case::directives(strategies::directives())]
#[case::regexes(strategies::regexes())]
#[case::numbers(strategies::numbers())]
#[case::broken_syntax(strategies::broken_syntax())]
#[ignore = "needs LLVM 22's FileCheck"]
fn exits_as_llvm_does(#[case] cases: BoxedStrategy<Case>) {
    let seen = std::cell::Cell::new([0_u32; 3]);
    let outcome = runner(400).run(&cases, |case| {
        let Some(expected) = llvm_status(&case.check, &case.input, &case.flags, 5) else {
            return Err(TestCaseError::reject("LLVM's FileCheck gave no status"));
        };
        prop_assert_eq!(status(&case.check, &case.input, &case.flags), expected);
        let mut counts = seen.get();
        counts[usize::from(expected)] += 1;
        seen.set(counts);
        Ok(())
    });
    outcome.unwrap_or_else(|error| panic!("{error}"));
    println!("cases by exit status: {:?}", seen.get());
    assert!(
        !seen.get().contains(&0),
        "the cases should reach every exit status"
    );
}

#[test]
fn no_case_panics_with_extensions_or_in_a_report() {
    let cases = prop_oneof![strategies::directives(), strategies::broken_syntax()];
    let outcome = runner(1000).run(&cases, |case| {
        let mut options = crate::options(&case.flags);
        options.extensions = true;
        let check = case
            .check
            .replace("-LABEL:", "-ABSENT:")
            .replace("{LITERAL}", "{ARGS}");
        let lines = check.lines().count();
        let lints = fwdcheck_filecheck::lint(&check, [&options]);
        prop_assert!(lints.iter().all(|lint| lint.line <= lines));
        if let Err(failure) = fwdcheck_filecheck::run(&check, &case.input, &options) {
            prop_assert!(failure.line.is_none_or(|line| line <= lines));
            prop_assert!(failure.render("check", "input").starts_with("check"));
        }
        Ok(())
    });
    outcome.unwrap_or_else(|error| panic!("{error}"));
}
