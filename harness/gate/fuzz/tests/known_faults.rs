//! Keeps docs/known-faults.md true.

use fwdcheck_core::config::Config;
use fwdcheck_core::{Quirk, Scenario, words};
use fwdcheck_ocloc::Ocloc;
use fwdcheck_rules::{Finding, Rule};
use fwdcheck_toolchain::{BuiltIn, Evaluator, Release, Settings, Toolchain};
use rayon::prelude::*;
use regex::Regex;

struct KnownFault {
    quirk: Quirk,
    rule: Rule,
    releases: String,
    scenario: Scenario,
}

fn known_faults() -> Vec<KnownFault> {
    let page = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../docs/known-faults.md");
    let page = std::fs::read_to_string(page).unwrap();
    let entry =
        Regex::new(r"(?s)^`(\S+)`\n\nBreaks `(\S+)`, in (.+?)\. .+```sh\n(.+?)\n```").unwrap();
    let parse = |section: &str| {
        let found = entry
            .captures(section)
            .unwrap_or_else(|| panic!("malformed: {section}"));
        let (_, [quirk, rule, releases, commands]) = found.extract();
        let step = |line: &str| words::split_gnu(line.trim_start_matches("icpx "));
        KnownFault {
            quirk: Quirk::named(quirk).unwrap_or_else(|| panic!("no quirk {quirk}")),
            rule: Rule::named(rule).unwrap_or_else(|| panic!("no rule {rule}")),
            releases: releases.to_owned(),
            scenario: Scenario::new(quirk, commands.replace("\\\n", "").lines().map(step)),
        }
    };
    let (modelled, _) = page.split_once("\n## In the linked program").unwrap();
    modelled.split("\n### ").skip(1).map(parse).collect()
}

impl KnownFault {
    fn findings_on(&self, toolchain: &Toolchain) -> Vec<Finding> {
        let evaluator = Evaluator {
            builds: true,
            ..Evaluator::new(toolchain, Ocloc::usual())
        };
        let evaluation = evaluator.evaluate(&self.scenario).unwrap();
        let mut found = if self.rule.is_of_forwarding() {
            evaluation.report.findings
        } else {
            evaluator.advise(&evaluation).unwrap()
        };
        found.retain(|finding| finding.rule == self.rule);
        found
    }

    /// The model's findings that this fault's quirk is behind.
    fn own_findings(&self) -> Vec<Finding> {
        let model = Toolchain::from(Release::OneApi2025_3);
        // Where the release's dialect forces the fault, `causes` may name only the dialect.
        let alone = BuiltIn::from(Release::Reference).with_quirk(self.quirk, true);
        let alone = self.findings_on(&Toolchain::BuiltIn(alone));
        let evaluator = Evaluator::new(&model, Ocloc::usual());
        let mut found = self.findings_on(&model);
        found.retain(|finding| {
            let causes = evaluator.causes(&self.scenario, std::slice::from_ref(finding));
            causes[0].contains(&self.quirk) || alone.iter().any(|it| it.is_same_fault(finding))
        });
        found
    }
}

#[test]
fn every_fault_of_2025_3_is_listed_once() {
    let mut listed: Vec<_> = known_faults().iter().map(|fault| fault.quirk).collect();
    listed.sort();
    let quirks = Release::OneApi2025_3.quirks().iter();
    assert_eq!(listed, Vec::from_iter(quirks.filter(|it| it.is_fault())));
}

#[test]
fn each_line_breaks_its_rule_because_of_its_quirk() {
    let mut wrong = known_faults();
    wrong.retain(|fault| {
        fault.own_findings().is_empty() || !fault.findings_on(&Release::Reference.into()).is_empty()
    });
    let names = Vec::from_iter(wrong.iter().map(|fault| fault.quirk.name()));
    assert_eq!(names, [""; 0]);
}

#[test]
fn the_releases_are_those_that_have_the_quirk() {
    for fault in known_faults() {
        let releases = Release::ALL
            .into_iter()
            .filter(|release| release.quirks().has(fault.quirk));
        let names: Vec<_> = releases
            .filter_map(|release| release.name().split_once('-'))
            .map(|(_, name)| name)
            .collect();
        let listed = if names.len() == Release::ALL.len() - 1 {
            "all".to_owned()
        } else {
            names.join(", ")
        };
        assert_eq!(fault.releases, listed, "{}", fault.quirk);
    }
}

#[test]
#[ignore = "needs DPC++ 2025.3 in FWDCHECK_ICPX"]
fn each_line_fails_alike_on_the_real_compiler() {
    let icpx = std::env::var("FWDCHECK_ICPX").unwrap();
    let real = Toolchain::resolve(&icpx, &Settings::default(), Config::NONE).unwrap();
    let fails_otherwise = |fault: &KnownFault| {
        let (expected, found) = (fault.own_findings(), fault.findings_on(&real));
        !expected
            .iter()
            .any(|own| found.iter().any(|other| other.is_same_fault(own)))
    };
    let wrong = known_faults().into_par_iter().filter(fails_otherwise);
    let names: Vec<_> = wrong.map(|fault| fault.quirk.name()).collect();
    assert_eq!(names, [""; 0]);
}
