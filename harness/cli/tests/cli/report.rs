//! Reports in files, and merging saved results.

use predicates::prelude::*;
use predicates::str::contains;
use quick_xml::events::Event;
use regex::Regex;
use rstest::rstest;

use crate::gate::recorded;
use crate::support::{Printed, Project};

const MARKUP: &str = "</script><b>x</b>]]>|%0A&amp;\u{1}\u{1b}\u{fffe}";
const MARKUP_SHOWN: &str = r"</script><b>x</b>]]>|%0A&amp;\u{1}\u{1b}\u{fffe}";

/// On 2025.3, `plain` passes, and `a,b` fails in the new model with markup in its finding.
pub fn with_markup() -> Project {
    let case = format!(
        "// MATRIX: model = old new\n\
         // RUN: %clangxx -fsycl -fsycl-targets=intel_gpu_dg1 -Xs \"-options '-DX={} -DB'\" %s | FileCheck %s\n\
         // CHECK: ocloc\n",
        MARKUP.replace('%', "%%")
    );
    let plain = "// RUN: %clangxx -fsycl %s | FileCheck %s\n// CHECK: sycl-post-link\n";
    Project::with(&[("cases/t/a,b.test", &case), ("cases/u/plain.test", plain)])
}

const ALL_REPORTS: &str = "--toolchain oneapi-2025.3 --junit j.xml --html r.html --summary s.md";

#[test]
fn flags_stay_text_in_every_report() {
    let project = with_markup();
    project.run(&format!("{ALL_REPORTS} --update")).code(1);

    let xml = project.read("j.xml");
    assert!(!xml.contains(['\u{1}', '\u{1b}', '\u{fffe}']));
    let (mut reader, mut elements) = (quick_xml::Reader::from_str(&xml), Vec::new());
    loop {
        match reader.read_event().unwrap() {
            Event::Start(it) | Event::Empty(it) => {
                elements.push(String::from_utf8_lossy(it.name().as_ref()).into_owned());
            }
            Event::Eof => break,
            _ => {}
        }
    }
    assert_eq!(
        elements.join(" "),
        "testsuites testsuite testcase testcase failure testcase"
    );
    assert!(
        quick_xml::escape::unescape(&xml)
            .unwrap()
            .contains(MARKUP_SHOWN)
    );

    for file in ["r.html", "s.md"] {
        let text = project.read(file);
        assert!(text.contains("-DX=") && !text.contains("<b>x") && !text.contains('\u{1}'));
    }
    assert_eq!(project.read("r.html").matches("</script>").count(), 1);
}

#[test]
fn annotations_are_escaped_and_stay_out_of_json() {
    let project = with_markup();
    project.write("step.md", "earlier\n");
    let mut command =
        project.command("run --toolchain oneapi-2025.3 --update --github --format json");
    command.env("GITHUB_STEP_SUMMARY", "step.md");
    let run = command.assert().code(1);
    assert_eq!(run.records().len(), 3);
    let annotation = r"(?m)^::error file=cases/t/a%2Cb.test,line=2,title=1 case%3A [^,:]*::.*\|%250A.*%0Arepeat: ";
    run.stderr(predicate::str::is_match(annotation).unwrap());
    assert!(
        project
            .read("step.md")
            .starts_with("earlier\n## ❌ fwdcheck: Problem: 1 of 3 cases failed")
    );
}

#[test]
fn an_expected_failure_has_its_cause_and_link_and_a_fixed_one_says_so() {
    let project = recorded();
    project
        .run("--toolchain oneapi-2025.3 --write-baseline known.jsonl")
        .success();
    let linked = r#""link":"https://example.com/7","cause""#;
    project.edit("known.jsonl", "\"cause\"", linked);
    project
        .run(&format!("{ALL_REPORTS} --baseline known.jsonl"))
        .success();
    for text in ["j.xml", "r.html", "s.md"].map(|file| project.read(file)) {
        assert!(text.contains("quotes-lost") && text.contains("https://example.com/7"));
    }
    let fixed = project.run("--baseline known.jsonl --junit j.xml --summary s.md");
    fixed.code(1).stdout(contains("Fixed\n"));
    assert!(project.read("j.xml").contains("fixed: split"));
    assert!(project.read("s.md").contains("### Fixed"));
}

/// Eight cases in `1` to `3`, and in `all`.
fn sharded() -> Project {
    let case = "// MATRIX: N = 1 2 3 4 5 6 7 8\n\
                // RUN: %clangxx -fsycl -DA=%{N} %s | FileCheck %s\n// CHECK: sycl-post-link\n";
    let project = Project::with(&[("cases/a.test", case), ("empty", "")]);
    for shard in ["1", "2", "3"] {
        project.save(shard, &format!("--update --shard {shard}/3"));
    }
    project.save("all", "");
    project
}

#[test]
fn shards_and_toolchains_merge_into_one_report() {
    let project = sharded();
    let merged = project.fwdcheck("merge 3 1 2 --format json");
    merged.success().stdout(project.read("all"));

    project.write(
        "2",
        format!("\u{feff}{}\n", project.read("2").replace('\n', "\r\n")),
    );
    project.save("other", "--toolchain upstream-tokens");
    let both = project.fwdcheck("merge 1 2 3 other --html r.html");
    both.code(1)
        .stdout(contains("8 cases on reference: 8 passed"));
    assert!(
        project
            .read("r.html")
            .contains("upstream-tokens (modelled from source, not verified)")
    );
}

#[test]
fn a_shard_without_cases_is_no_gap() {
    let project = sharded();
    for shard in ["1", "2"] {
        project.save(shard, &format!("--case a@1 --shard {shard}/2"));
    }
    project.fwdcheck("merge 1 2").success();
}

#[rstest]
#[case::missing("1 3", "no results of shard 2/3")]
#[case::crashed("1 empty 3", "no results of shard 2/3")]
#[case::repeated("1 2 3 2", "2 repeats")]
#[case::cut_between_lines("lines", "lines is cut off: it holds 7 of 8")]
#[case::cut_in_a_line("bytes", "the JSON is cut off")]
#[case::nothing("empty", "empty is empty")]
fn incomplete_results_never_pass(#[case] files: &str, #[case] message: &str) {
    let project = sharded();
    let all = project.read("all");
    project.write("lines", all.trim_end().rsplit_once('\n').unwrap().0);
    project.write("bytes", &all[..all.len() - 10]);
    let merged = project.fwdcheck(&format!("merge {files}"));
    merged.code(2).stderr(contains(message));
}

/// What the rows that the filter leaves begin with.
fn visible_rows(dom: &str) -> Vec<String> {
    let row =
        Regex::new(r#"<details class="item"([^>]*)><summary><span class="name">(?:<b>)?([^<]*)"#);
    let row = row.unwrap();
    let rows = row
        .captures_iter(dom)
        .filter(|it| !it[1].contains("hidden="));
    rows.map(|it| it[2].to_owned()).collect()
}

pub fn audited() -> Project {
    let log = "icpx -fsycl -fsycl-targets=intel_gpu_dg1 a.cpp -o fine\n\
               icpx -fsycl -fsycl-targets=intel_gpu_dg1 -Xs \"-options '-DX=<b>x</b> -DB'\" a.cpp -o split\n";
    let project = Project::with(&[("build.log", log)]);
    project.fwdcheck("audit build.log --html a.html").code(1);
    project
}

#[test]
fn an_audits_page_has_the_worst_target_first_with_its_flag_and_place() {
    let page = audited().read("a.html");
    assert_eq!(visible_rows(&page), ["split", "fine"]);
    assert!(
        page.contains("build.log:2") && page.contains("-DX=&lt;b&gt;x") && !page.contains("<b>x")
    );
}
