//! All that is found of a build. A [`Diagnosed`] is one line of the JSON output.

use fwdcheck_accepted::{Baseline, Entry, Key};
use fwdcheck_rules::ChangeKind;
use serde::Serialize;

use crate::{Audit, Edit, Target, Today, Verdict};

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Diagnosis {
    /// What was compared, for a heading.
    pub subject: String,
    /// In the order of the input.
    pub targets: Vec<Diagnosed>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Diagnosed {
    #[serde(flatten)]
    pub target: Target,
    pub today: Today,
    /// What its rewrite rests on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub basis: Option<Basis>,
    /// Its part of the one fix for the whole build: the edits that no earlier target has.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<Edit>,
    /// It has faults, and a baseline lists them all.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub accepted: bool,
}

/// The weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Basis {
    Model,
    /// What a real compiler says that it would do, as it cannot build that here.
    Traced,
    /// The programs that a real compiler has built of it equal the old one.
    Built,
}

impl Diagnosed {
    /// What fails an audit, as a baseline lists it.
    fn faults(&self) -> Vec<Entry> {
        let Target {
            id,
            judgement,
            unresolved,
            ..
        } = &self.target;
        let entry = |rule: String, subject: &str, message: &str| Entry {
            key: Key {
                place: id.clone(),
                rule,
                subject: subject.to_owned(),
            },
            message: if subject == message {
                String::new()
            } else {
                message.to_owned()
            },
            only: Default::default(),
        };
        let mut all = Vec::new();
        for advice in self
            .today
            .findings
            .iter()
            .map(|it| &it.advice)
            .filter(|it| it.is_error())
        {
            all.push(entry(
                format!("today[{}]", advice.topic),
                &advice.message,
                &advice.message,
            ));
        }
        for change in &judgement.changes {
            // A tool's words count its arguments, which any new flag shifts.
            let subject = if change.kind <= ChangeKind::OldFails {
                ""
            } else {
                &change.message
            };
            all.push(entry(change.kind.to_string(), subject, &change.message));
        }
        all.extend(
            unresolved
                .iter()
                .map(|it| entry(Verdict::Unresolved.to_string(), &it.message, &it.message)),
        );
        // Beside a change, a broken rule is that change again.
        for finding in judgement
            .findings
            .iter()
            .filter(|it| it.is_error() && judgement.changes.is_empty())
        {
            all.push(entry(
                format!("error[{}]", finding.rule),
                &finding.message,
                &finding.message,
            ));
        }
        all
    }

    pub fn holds(&self) -> bool {
        self.accepted || (self.target.verdict == Verdict::Same && self.faults().is_empty())
    }
}

impl Diagnosis {
    pub fn holds(&self) -> bool {
        self.targets.iter().all(Diagnosed::holds)
    }

    /// Whether any device code got a verdict. Else no baseline can make it hold.
    pub fn has_judged(&self) -> bool {
        let mut targets = self.targets.iter().map(|it| &it.target);
        targets
            .any(|it| it.judgement.verdict != Verdict::Unresolved && !it.judgement.steps.is_empty())
    }

    pub fn baseline(&self) -> Baseline {
        self.targets.iter().flat_map(Diagnosed::faults).collect()
    }

    pub fn hold_against(&mut self, baseline: &Baseline) {
        let has_judged = self.has_judged();
        for target in &mut self.targets {
            let faults = target.faults();
            target.accepted =
                has_judged && !faults.is_empty() && faults.iter().all(|it| baseline.accepts(it));
        }
        if let stale @ 1.. = baseline.stale(&self.baseline()).count() {
            self.notes.push(format!(
                "{stale} of the baseline's entries no longer apply; `--write-baseline` drops them"
            ));
        }
    }
}

impl From<Diagnosis> for Audit {
    fn from(diagnosis: Diagnosis) -> Self {
        Self {
            subject: diagnosis.subject,
            targets: diagnosis.targets.into_iter().map(|it| it.target).collect(),
            notes: diagnosis.notes,
        }
    }
}

/// With nothing known of today.
impl From<&Audit> for Diagnosis {
    fn from(audit: &Audit) -> Self {
        let bare = |target: &Target| Diagnosed {
            target: target.clone(),
            today: Today::default(),
            basis: None,
            edits: Vec::new(),
            accepted: false,
        };
        Self {
            subject: audit.subject.clone(),
            targets: audit.targets.iter().map(bare).collect(),
            notes: audit.notes.clone(),
        }
    }
}
