//! Switching a fault off removes it, whatever else a release has.

use std::sync::LazyLock;

use fwdcheck_core::{Quirk, Quirks, Scenario};
use fwdcheck_fuzz::generate::Sample;
use fwdcheck_ocloc::Ocloc;
use fwdcheck_rules::{Finding, Rule};
use fwdcheck_toolchain::{BuiltIn, Evaluator, Release, Toolchain};
use rstest::rstest;

static LINES: LazyLock<Vec<Scenario>> = LazyLock::new(|| {
    let generated = Sample::default().scenarios(6000);
    fwdcheck_fuzz::written_probes().chain(generated).collect()
});

/// The findings on `line`, and whether the build fails, which the rules may put down to the user.
fn faults(release: Release, quirks: Quirks, line: &Scenario) -> (Vec<Finding>, bool) {
    let model = Toolchain::BuiltIn(BuiltIn {
        quirks,
        ..release.into()
    });
    let evaluation = Evaluator::new(&model, Ocloc::usual())
        .evaluate(line)
        .unwrap();
    let mut found = evaluation.report.findings;
    found.retain(|finding| finding.rule != Rule::Ineffective);
    (found, !evaluation.trace.is_ok())
}

/// Whether on `line` the release does what `quirk` does alone, and no longer when that is switched off.
fn is_mended(release: Release, quirk: Quirk, line: &Scenario) -> bool {
    let (alone, fails_alone) = faults(Release::Reference, Quirks::NONE.with(quirk), line);
    let breaks_build = fails_alone && !faults(Release::Reference, Quirks::NONE, line).1;
    let shows = |quirks| {
        let (found, fails) = faults(release, quirks, line);
        (breaks_build && fails)
            || alone
                .iter()
                .any(|fault| found.iter().any(|it| it.is_same_fault(fault)))
    };
    (breaks_build || !alone.is_empty())
        && shows(release.quirks())
        && !shows(release.quirks().without(quirk))
}

#[rstest]
fn each_fault_of_a_release_can_be_switched_off(#[values(1, 2, 3, 4, 5, 6)] index: usize) {
    const { assert!(Release::ALL.len() == 7, "add the new release's index") };
    let release = Release::ALL[index];
    let stays = |quirk: &Quirk| !LINES.iter().any(|line| is_mended(release, *quirk, line));
    let stuck: Vec<_> = release
        .quirks()
        .iter()
        .filter(|it| it.is_fault() && it.is_traced())
        .filter(stays)
        .collect();
    assert!(stuck.is_empty(), "{}: {stuck:?}", release.name());
}
