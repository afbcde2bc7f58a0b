//! JUnit XML: a suite for each toolchain, a class for each topic.

use std::io;

use fwdcheck_runner::{CaseResult, Status};
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use crate::text::printable;
use crate::{Overview, write_case};

pub fn junit(overview: &Overview<'_>) -> io::Result<String> {
    let mut report = Report::new("fwdcheck");
    for first in overview.toolchains() {
        let mut suite = TestSuite::new(printable(&first.toolchain_title));
        for result in overview.results_of(&first.toolchain) {
            suite.add_test_case(test_case(result)?);
        }
        report.add_test_suite(suite);
    }
    for (suite, claim, objections) in [
        ("merge", "the results are complete", overview.gaps),
        ("run", "a case is judged", &overview.blind_spots()),
    ] {
        if !objections.is_empty() {
            let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
            status.set_message(printable(&objections.join("; ")));
            let mut suite = TestSuite::new(suite);
            suite.add_test_case(TestCase::new(claim, status));
            report.add_test_suite(suite);
        }
    }
    report.to_string().map_err(io::Error::other)
}

fn test_case(result: &CaseResult) -> io::Result<TestCase> {
    let mut status = match result.status {
        Status::Pass => TestCaseStatus::success(),
        Status::Xfail | Status::Unsupported => TestCaseStatus::skipped(),
        Status::Fail if !result.is_judged() => TestCaseStatus::non_success(NonSuccessKind::Error),
        Status::Fail | Status::Xpass => TestCaseStatus::non_success(NonSuccessKind::Failure),
    };
    status.set_type(result.status.name());
    status.set_message(printable(&message(result)));
    if !matches!(result.status, Status::Pass | Status::Unsupported) {
        let mut details = Vec::new();
        write_case(&mut details, result, true)?;
        let details = without_colour(&String::from_utf8_lossy(&details));
        status.set_description(printable(&details));
    }
    let mut case = TestCase::new(printable(&result.id), status);
    let class = [result.toolchain.as_str(), &result.topic].join(".");
    case.set_classname(printable(class.trim_end_matches('.')));
    let file = printable(&result.file.to_string_lossy());
    case.extra.insert("file".into(), file.into());
    (case.extra).insert("line".into(), result.line.to_string().into());
    Ok(case)
}

fn message(result: &CaseResult) -> String {
    let reason = result.reason.as_deref().unwrap_or_default();
    if result.status == Status::Unsupported {
        return format!("not judged: {reason}");
    }
    let (Status::Xfail, Some(failure)) = (result.status, result.failures.first()) else {
        return reason.to_owned();
    };
    let mut message = format!("expected failure: {reason}");
    if !failure.cause.is_empty() {
        message.extend(["; cause: ", &failure.cause.join(", ")]);
    }
    message.extend(failure.link.iter().map(|link| format!("; see {link}")));
    message
}

/// Drops the terminal's styles alone: any other control character is part of a flag.
fn without_colour(text: &str) -> String {
    let mut pieces = text.split("\x1b[");
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let after_numbers = piece.trim_start_matches(|c: char| c.is_ascii_digit());
        match after_numbers.strip_prefix('m') {
            Some(rest) => plain.push_str(rest),
            None => plain.extend(["\x1b[", piece]),
        }
    }
    plain
}
