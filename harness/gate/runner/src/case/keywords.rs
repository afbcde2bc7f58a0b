//! The words that start a directive.

use crate::lit::script;

pub const OWN_KEYWORDS: [&str; 7] = [
    "MATRIX", "ROW", "TABLES", "JOBS", "COVERS", "VERDICT", "FINDINGS",
];

pub fn keywords() -> impl Iterator<Item = &'static str> {
    script::KEYWORDS.into_iter().chain(OWN_KEYWORDS)
}

pub fn is_keyword_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '-' || c == '_'
}

pub const SUFFIXES: [&str; 7] = ["NEXT", "SAME", "NOT", "DAG", "LABEL", "EMPTY", "ABSENT"];

pub const BUILT: &str = "built:";
pub const REJECTED: &str = "rejected:";

/// Whether CHECK lines ask what ocloc makes of its arguments. Other cases do not get those lines,
/// which repeat each option and so would upset a `CHECK-NOT` or `CHECK-NEXT`.
pub fn mentions_builds(check_text: &str) -> bool {
    check_text.contains(BUILT) || check_text.contains(REJECTED)
}
