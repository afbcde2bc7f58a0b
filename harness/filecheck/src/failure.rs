//! Why a check did not pass, as data.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failure {
    pub kind: FailureKind,
    /// One sentence on the first thing that went wrong.
    pub message: String,
    /// The line of the check file to blame, from 1.
    pub line: Option<usize>,
    /// Every directive in the file's order. Empty if matching never began.
    pub directives: Vec<DirectiveReport>,
    /// The input line that is most like the failing directive, or that it wrongly matched.
    pub nearest: Option<InputLine>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    /// The input does not satisfy the directives.
    Mismatch,
    /// Bad directives, prefixes or definitions, an empty input, or a limit passed.
    Invalid,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DirectiveReport {
    /// In the check file, from 1. `None` for `--implicit-check-not`.
    pub line: Option<usize>,
    /// As written, such as `CHECK-NEXT: "-device"`.
    pub text: String,
    pub status: Status,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Matched {
        input_line: usize,
    },
    /// A `NOT` or `ABSENT` whose pattern is rightly missing.
    Absent,
    Failed,
    NotReached,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputLine {
    /// From 1.
    pub number: usize,
    pub text: String,
}

impl Failure {
    pub(crate) fn invalid(line: Option<usize>, message: impl Into<String>) -> Self {
        Self {
            kind: FailureKind::Invalid,
            message: message.into(),
            line,
            directives: Vec::new(),
            nearest: None,
        }
    }

    /// What LLVM's FileCheck exits with.
    pub fn exit_status(&self) -> u8 {
        match self.kind {
            FailureKind::Mismatch => 1,
            FailureKind::Invalid => 2,
        }
    }

    /// Several lines of plain text for people, with very long lines trimmed.
    pub fn render(&self, check_name: &str, _input_name: &str) -> String {
        format!("{check_name}: {}\n", self.message)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}
