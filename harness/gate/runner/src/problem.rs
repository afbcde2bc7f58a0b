//! Every way in which a case can fail, as data.

use std::fmt;

use fwdcheck_core::nearest;
use fwdcheck_rules::{Change, Finding, Rule, Verdict};
use serde::{Deserialize, Serialize};

use crate::Snapshot;

/// A slip in a test file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Mistake {
    pub line: usize,
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suggestion: Option<String>,
}

impl Mistake {
    pub(crate) fn new(line: usize, message: impl Into<String>) -> Self {
        Self {
            line,
            message: message.into(),
            suggestion: None,
        }
    }

    /// `name` is none of the `known` ones of its `kind`.
    pub(crate) fn unknown<'a>(
        line: usize,
        kind: &str,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        Self::new(line, format!("unknown {kind} `{name}`")).suggesting(nearest(name, known))
    }

    pub(crate) fn suggesting(self, suggestion: Option<impl Into<String>>) -> Self {
        let suggestion = suggestion.map(Into::into);
        Self { suggestion, ..self }
    }
}

impl From<fwdcheck_filecheck::Lint> for Mistake {
    fn from(lint: fwdcheck_filecheck::Lint) -> Self {
        Self::new(lint.line, lint.message).suggesting(lint.suggestion)
    }
}

/// The message and the suggestion, without the line.
impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        match &self.suggestion {
            Some(suggestion) => write!(f, "; did you mean `{suggestion}`?"),
            None => Ok(()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Problem {
    /// The file is no valid test.
    Invalid(Mistake),
    /// FileCheck does not accept the output of the `RUN:` at `run_line`.
    Check {
        line: usize,
        run_line: usize,
        /// The directive that fails, as written.
        directive: Option<String>,
        message: String,
        /// The line of output that is most like it.
        nearest: Option<String>,
        /// Several lines for people, with each directive's status.
        report: String,
    },
    /// A command of the `number`th `RUN:` fails, or has `succeeded` under `not`.
    Command {
        line: usize,
        number: usize,
        command: String,
        succeeded: bool,
        /// It died of a signal, in a plain lit test. In a case, that is a finding.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        crashed: bool,
        output: String,
    },
    /// A rule is broken.
    Finding { finding: Box<Finding> },
    /// `FINDINGS:` names a rule that nothing breaks.
    MissingFinding { line: usize, rule: Rule },
    /// Old against new is not what `VERDICT:` says.
    Verdict {
        line: usize,
        expected: Verdict,
        actual: Verdict,
        changes: Vec<Change>,
    },
    /// The command lines differ from the snapshot, or there is none.
    Snapshot {
        expected: Option<Snapshot>,
        actual: Snapshot,
    },
    /// The case could not be judged: a time-out, a panic, an unreadable file.
    Aborted { message: String },
}

impl Problem {
    /// What a baseline calls it, free of line numbers and wording. A broken case has no such name,
    /// and command lines are pinned, not excused.
    pub fn key(&self) -> Option<String> {
        match self {
            Self::Check { directive, .. } => {
                Some(directive.clone().unwrap_or_else(|| "FileCheck".to_owned()))
            }
            Self::Command {
                number,
                succeeded,
                crashed,
                ..
            } => Some(match (crashed, succeeded) {
                (true, _) => format!("RUN {number} crashes"),
                (_, true) => format!("RUN {number} is not refused"),
                _ => format!("RUN {number} fails"),
            }),
            Self::Finding { finding } => {
                let mut key = finding.rule.name().to_owned();
                key.extend(finding.option.iter().map(|option| format!(" {option}")));
                key.extend(finding.device.iter().map(|device| format!(" on {device}")));
                Some(key)
            }
            Self::MissingFinding { rule, .. } => Some(format!("no {rule} finding")),
            Self::Verdict { actual, .. } => Some(format!("verdict {actual}")),
            Self::Invalid(_) | Self::Snapshot { .. } | Self::Aborted { .. } => None,
        }
    }

    /// Whether the compiler refuses or dies where the case expects a build.
    pub(crate) fn ends_the_build(&self) -> bool {
        match self {
            Self::Command { succeeded, .. } => !succeeded,
            Self::Finding { finding } => matches!(finding.rule, Rule::Rejected | Rule::Crash),
            _ => false,
        }
    }

    /// The line of the file to blame, if one stands out.
    pub fn line(&self) -> Option<usize> {
        match self {
            Self::Invalid(Mistake { line, .. })
            | Self::Check { line, .. }
            | Self::Command { line, .. }
            | Self::MissingFinding { line, .. }
            | Self::Verdict { line, .. } => Some(*line),
            Self::Finding { .. } | Self::Snapshot { .. } | Self::Aborted { .. } => None,
        }
    }
}

impl From<Finding> for Problem {
    fn from(finding: Finding) -> Self {
        let finding = Box::new(finding);
        Self::Finding { finding }
    }
}

/// One line.
impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid(mistake) => mistake.fmt(f),
            Self::Check { message, .. } | Self::Aborted { message } => f.write_str(message),
            Self::Command {
                succeeded: true, ..
            } => f.write_str("the command succeeds, though `not` says that it must fail"),
            Self::Command { output, .. } => {
                let error = output.lines().find(|line| line.contains("error: "));
                match error.or(output.lines().rfind(|it| !it.trim().is_empty())) {
                    Some(line) => write!(f, "the command fails: {line:.300}"),
                    None => f.write_str("the command fails"),
                }
            }
            Self::Finding { finding } => finding.fmt(f),
            Self::MissingFinding { rule, .. } => write!(f, "expected a `{rule}` finding"),
            Self::Verdict {
                expected, actual, ..
            } => write!(f, "old against new is `{actual}`, not `{expected}`"),
            Self::Snapshot { expected: None, .. } => f.write_str("the snapshot is missing"),
            Self::Snapshot { .. } => f.write_str("the command lines differ from the snapshot"),
        }
    }
}

pub(crate) fn aborted(message: impl ToString) -> Problem {
    let message = message.to_string();
    Problem::Aborted { message }
}
