//! Community clang 23 and 24, as installed.

use fwdcheck_fuzz::generate::Sample;
use fwdcheck_ocloc::Ocloc;
use fwdcheck_toolchain::{Evaluator, Release, Toolchain};
use predicates::prelude::*;
use predicates::str::contains;
use regex::Regex;
use rstest::rstest;

use crate::support::{Json, Project, tool};

/// A fault of the manual, and the test that is exported for it.
struct KnownFault {
    name: String,
    rule: String,
    versions: String,
    flags: String,
}

fn known_faults() -> Vec<KnownFault> {
    let page = include_str!("../../../../../docs/known-faults.md");
    let (_, section) = page.split_once("\n## Community clang").unwrap();
    let entry =
        r"(?s)### `(\S+)`\n\nBreaks `(\S+)`, in clang ([\d and]+)\..+?```sh\nclang\+\+ (.+?)\n```";
    let fault = |found: regex::Captures| KnownFault {
        name: found[1].to_owned(),
        rule: found[2].to_owned(),
        versions: found[3].to_owned(),
        flags: found[4].replace("\\\n", ""),
    };
    let all: Vec<_> = Regex::new(entry)
        .unwrap()
        .captures_iter(section)
        .map(fault)
        .collect();
    assert_eq!(all.len(), section.matches("\n### ").count());
    all
}

#[test]
fn the_reference_breaks_no_rule_on_generated_lines() {
    let reference = Toolchain::from(Release::Reference);
    for scenario in Sample::default().community_scenarios(1000) {
        let evaluation = Evaluator::new(&reference, Ocloc::usual())
            .evaluate(&scenario)
            .unwrap();
        assert_eq!(evaluation.unmodelled, None);
        let findings = evaluation.report.findings;
        assert!(
            !findings.iter().any(|it| it.is_error()),
            "{scenario:?}: {findings:?}"
        );
    }
}

#[test]
fn each_known_fault_has_its_exported_test() {
    for fault in known_faults() {
        let kept = std::fs::read_to_string(format!("docs/exported/{}.cpp", fault.name)).unwrap();
        let exported = Project::new().fwdcheck(&format!("export -- {}", fault.flags));
        exported.success().stdout(kept);
    }
}

#[rstest]
#[case::clang_23("23")]
#[case::clang_24("24")]
#[ignore = "needs community clang"]
fn the_known_faults_show_in_a_real_build(#[case] version: &str) {
    let project = Project::new();
    let clang = tool(&format!("FWDCHECK_CLANG_{version}"));
    for fault in known_faults() {
        let record = &project.records(&format!("check --toolchain {clang} -- {}", fault.flags))[0];
        let findings = record["findings"].items();
        let has_it = fault.versions.contains(version);
        let is_found = findings.iter().any(|it| it["rule"] == *fault.rule);
        assert_eq!(is_found, has_it, "{}", fault.name);
        assert!(record["images"].as_u64() > Some(0), "{record}");

        let test = std::fs::canonicalize(format!("docs/exported/{}.cpp", fault.name)).unwrap();
        let run = project.run(&format!("--toolchain {clang} {}", test.display()));
        run.code(i32::from(has_it));
    }
}

#[rstest]
#[case::clang_23("23", "reaches B580 (bmg-g21) without its `-options`")]
#[case::clang_24("24", "never reaches B580 (bmg-g21)")]
#[ignore = "needs community clang"]
fn fuzzing_finds_faults_that_real_builds_confirm(#[case] version: &str, #[case] own: &str) {
    let clang = tool(&format!("FWDCHECK_CLANG_{version}"));
    let found = Project::new().records(&format!("fuzz --cases 150 --toolchain {clang}"));
    for failure in &found {
        assert_eq!(failure["build"]["result"], "confirmed", "{failure}");
    }
    let said: String = found
        .iter()
        .map(|it| format!("{} {}\n", it["message"], it["shell"]))
        .collect();
    for part in [
        own,
        "`-g` never",
        "`-O0` implies",
        "no backend is called",
        "-Xarch_bmg_g21",
        "linked program",
    ] {
        assert!(said.contains(part), "{part}: {said}");
    }
}

#[rstest]
#[case::clang_23("23")]
#[case::clang_24("24")]
#[ignore = "needs community clang"]
fn a_hundred_cases_reach_ocloc(#[case] version: &str) {
    let project = Project::new();
    let clang = tool(&format!("FWDCHECK_CLANG_{version}"));
    project.fwdcheck("init .").success();
    project.run(&format!(
        "--toolchain {clang} --snapshots fresh --update --filter ^community/"
    ));
    let snapshots = walkdir::WalkDir::new(project.path("fresh"))
        .into_iter()
        .flatten();
    let texts = snapshots.filter_map(|it| std::fs::read_to_string(it.path()).ok());
    assert!(texts.filter(|text| text.contains("\nocloc ")).count() >= 100);
    let said = contains("community clang").and(contains("GPUs that reach ocloc: bmg_g21"));
    project
        .fwdcheck(&format!("identify --toolchain {clang}"))
        .success()
        .stdout(said);
}

#[test]
#[ignore = "needs community clang"]
fn triage_from_clang_23_to_clang_24_shows_the_mended_options() {
    let [old, new] = ["FWDCHECK_CLANG_23", "FWDCHECK_CLANG_24"].map(tool);
    let flags =
        format!("--filter community/option-and-value@linker, --toolchain {old} --toolchain {new}");
    let groups = Project::new().records(&format!("triage {flags}"));
    assert!(groups.iter().any(|it| it["kind"] == "fixed"), "{groups:?}");
    assert!(
        groups.iter().any(|it| it.to_string().contains("-options")),
        "{groups:?}"
    );
}
