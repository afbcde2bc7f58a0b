//! What a failure says, and the refusals at the limits.

use fwdcheck_filecheck::{Failure, FailureKind, Options, Status, run};
use rstest::rstest;

fn passes(check: &str, input: &str) -> bool {
    run(check, input, &Options::default()).is_ok()
}

fn failure(check: &str, input: &str) -> Box<Failure> {
    run(check, input, &Options::default()).unwrap_err()
}

#[test]
fn shows_each_status_and_the_nearest_line() {
    let check =
        "CHECK-NOT: error\nCHECK: cc1 [[DEV:.*]]\nCHECK: ocloc -device [[DEV]] -g\nCHECK: link\n";
    let failure = failure(
        check,
        "cc1 pvc\nocloc -device dg1\nocloc -device pvc\nlink\n",
    );
    assert_eq!(failure.kind, FailureKind::Mismatch);
    assert_eq!(
        failure.render("a.test", "jobs"),
        "\
a.test:3: error: no match after the match on input line 1 (DEV is `pvc`)
  absent              1 | CHECK-NOT: error
  matched line 1      2 | CHECK: cc1 [[DEV:.*]]
  FAILED              3 | CHECK: ocloc -device [[DEV]] -g
  not reached         4 | CHECK: link
nearest, line 3 of jobs:
  ocloc -device pvc
"
    );
}

#[rustfmt::skip]
#[rstest]
#[case("CHECK: a\nCHECK-NEXT: c\n", "the first match is on input line 3, and should be on line 2")]
#[case("CHECK: a\nCHECK-NOT: b\n", "the forbidden pattern is on input line 2")]
#[case("CHECK-COUNT-2: b\n", "only 1 of 2 matches: no other after the match on input line 2")]
#[case("CHECK: c\nCHECK-LABEL: b\n", "no match from the start of the input up to the label on line 2")]
#[case("CHECK: [[V]]\n", "variable `V` is not defined")]
#[case("CHECK: {{(}}\n", "invalid regex: `(` is not closed")]
fn names_the_cause(#[case] check: &str, #[case] expected: &str) {
    assert_eq!(failure(check, "a\nb\nc\n").message, expected);
}

#[test]
fn trims_a_long_line_around_the_match() {
    let padding = "é".repeat(5000);
    let text =
        failure("CHECK-NOT: -DB\n", &format!("{padding} -DB {padding}")).render("check", "input");
    assert!(text.contains("é -DB é") && text.len() < 1000, "{text}");
}

#[rustfmt::skip]
#[rstest]
#[case::repeats("{{(((a{255}){255}){255})}}".into(), "longer than the limit")]
#[case::regex_nesting(format!("{{{{{}a}}}}", "(".repeat(100_000)), "nest deeper")]
#[case::expression_nesting(format!("[[#{}1]]", "(".repeat(100_000)), "nest deeper")]
#[case::precision("[[#%.4000000000u,1]]".into(), "precision is above")]
#[case::number(format!("[[#mul({0},{0})]]", u64::MAX), "128 bits")]
#[case::backtracking("[[A:a*]][[B:a*]][[C:a*]][[D:a*]][[E:a*]][[F:a*]]b[[A]][[B]][[C]][[D]][[E]][[F]]x".into(), "takes too long")]
fn refuses_past_a_limit(#[case] pattern: String, #[case] expected: &str) {
    let input = format!("{}b{}x", "a".repeat(50), "a".repeat(51));
    let failure = failure(&format!("CHECK: {pattern}\n"), &input);
    assert_eq!(failure.exit_status(), 2);
    assert!(failure.message.contains(expected), "{failure}");
}

#[test]
fn nested_repeats_and_huge_counts_end() {
    let input = "a".repeat(10_000);
    assert_eq!(failure("CHECK: {{(a*)*[bc]}}\n", &input).exit_status(), 1);
    assert!(passes("CHECK-COUNT-2147483647: {{.*}}\n", &input));
}

#[rstest]
#[case::dag("DAG", "item")]
#[case::not("NOT", "none")]
fn a_large_group_fails_at_the_right_directive(#[case] suffix: &str, #[case] word: &str) {
    let input: String = (0..10_000).map(|n| format!("item {n};\n")).collect();
    let mut check: String = (0..200)
        .rev()
        .map(|n| format!("CHECK-{suffix}: {word} {n};\n"))
        .collect();
    assert!(passes(&check, &input));
    check += &format!("CHECK-{suffix}: item 7;\n");
    let failure = failure(&check, &input);
    assert_eq!(failure.line, Some(201));
    assert_eq!(failure.directives[200].status, Status::Failed);
}

/// LLVM fails each of these. See docs/cases.md.
#[rstest]
#[case::copied_anchor("CHECK: [[V:^]][[V]]a\n", "a")]
#[case::leftmost_match("CHECK: [[V:(b*|a)]]b\nCHECK: <[[V]]>\n", "ab <a>")]
fn matches_as_posix_says(#[case] check: &str, #[case] input: &str) {
    assert!(passes(check, input));
}
