//! Why a check did not pass, as data.

use crate::problem::Problem;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub kind: FailureKind,
    /// One sentence on the first thing that went wrong.
    pub message: String,
    /// The line of the check file to blame, from 1.
    pub line: Option<usize>,
    /// Every directive in the file's order. If one does not parse, that one alone.
    pub directives: Vec<DirectiveReport>,
    /// The input line that is most like the failing directive, or that it wrongly matched.
    pub nearest: Option<InputLine>,
    exit_status: u8,
    /// The character of the nearest line that trimming must keep.
    pub(crate) focus: usize,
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
    pub(crate) fn new(exit_status: u8, message: String) -> Box<Self> {
        Box::new(Self {
            kind: match exit_status {
                1 => FailureKind::Mismatch,
                _ => FailureKind::Invalid,
            },
            message,
            line: None,
            directives: Vec::new(),
            nearest: None,
            exit_status,
            focus: 0,
        })
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Box<Self> {
        Self::new(2, message.into())
    }

    /// For a directive that does not parse.
    pub(crate) fn refusal(problem: &Problem, line: Option<usize>, text: String) -> Box<Self> {
        let mut failure = Self::new(problem.exit_status(), problem.to_string());
        failure.kind = FailureKind::Invalid;
        failure.line = line;
        failure.directives.push(DirectiveReport {
            line,
            text,
            status: Status::Failed,
        });
        failure
    }

    /// What LLVM's FileCheck exits with: 1 for a mismatch and, with one exception, 2 otherwise.
    pub fn exit_status(&self) -> u8 {
        self.exit_status
    }
}
