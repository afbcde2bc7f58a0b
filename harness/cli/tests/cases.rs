//! Each case under `cases/` as a test of its own, for `cargo test` and nextest.
//!
//! `FWDCHECK_TOOLCHAIN` lists the toolchains, separated by commas. Without it, each case is a test
//! on `reference` and on `oneapi-2025.3`, and each other release is one test of the whole suite.

use std::env;
use std::error::Error;
use std::path::Path;

use fwdcheck_core::config::Config;
use fwdcheck_runner::{Case, RunOptions, Runner, Suite, SuiteOptions, record_references};
use fwdcheck_toolchain::{Release, Settings, Toolchain};
use libtest_mimic::{Arguments, Failed, Trial};

const CASE_BY_CASE: [Release; 2] = [Release::Reference, Release::OneApi2025_3];

fn main() -> Result<std::process::ExitCode, Box<dyn Error>> {
    let arguments = Arguments::from_args();
    let suite = leak(Suite::open(&["cases".into()], &SuiteOptions::default())?);
    let cases: &[Case] = suite.cases().leak();
    let runner = |name: &str| -> Result<_, Box<dyn Error>> {
        let toolchain = leak(Toolchain::resolve(
            name,
            &Settings::default(),
            Config::NONE,
        )?);
        Ok(leak(Runner::new(suite, toolchain, RunOptions::default())?))
    };
    let chosen = env::var("FWDCHECK_TOOLCHAIN").ok();
    let names: Vec<_> = match &chosen {
        Some(names) => names.split(',').collect(),
        None => CASE_BY_CASE.map(Release::name).into(),
    };
    // nextest starts this program once for each test, which should not pay for all the others.
    let exact = arguments.filter.as_ref().filter(|_| arguments.exact);
    let is_wanted = |name: &String| exact.is_none_or(|exact| exact == name);

    let mut trials = Vec::new();
    for toolchain in names {
        let runner = runner(toolchain)?;
        for case in cases {
            let name = format!("{toolchain}::{}", case.id);
            if is_wanted(&name) {
                let trial = Trial::test(name, || run(runner, std::slice::from_ref(case)));
                trials.push(trial.with_ignored_flag(runner.reason_to_skip(case).is_some()));
            }
        }
    }
    for release in Release::ALL {
        let name = format!("{}::all", release.name());
        if chosen.is_none() && !CASE_BY_CASE.contains(&release) && is_wanted(&name) {
            let runner = runner(release.name())?;
            trials.push(Trial::test(name, || run(runner, cases)));
        }
    }
    Ok(libtest_mimic::run(&arguments, trials).exit_code())
}

/// Trials have to own all that they use.
fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

fn run(runner: &Runner<'_>, cases: &[Case]) -> Result<(), Failed> {
    let results: Vec<_> = cases.iter().map(|case| runner.run(case)).collect();
    runner.leave_pending(&results)?;
    if let Some(list) = env::var_os("INSTA_SNAPSHOT_REFERENCES_FILE") {
        record_references(Path::new(&list), &results)?;
    }
    if !results.iter().any(|result| result.status.fails_the_run()) {
        return Ok(());
    }
    let mut report = anstream::StripStream::new(Vec::new());
    fwdcheck_report::write_results(&mut report, &results, false)?;
    Err(String::from_utf8_lossy(&report.into_inner()).into())
}
