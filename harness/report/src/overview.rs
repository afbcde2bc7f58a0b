//! What the reports in files are made from.

use std::collections::BTreeMap;

use fwdcheck_runner::{CaseResult, Status};
use fwdcheck_trace::Quirk;

use crate::text::counted;
use crate::triage::{self, Triage};

/// The results of one or several toolchains, with their triage.
pub struct Overview<'a> {
    pub(crate) results: &'a [CaseResult],
    pub(crate) gaps: &'a [String],
    pub triage: Triage<'a>,
}

/// The expected failures that have one cause and link.
pub(crate) struct KnownCause<'a> {
    pub toolchain: &'a str,
    /// Empty if the baseline names none.
    pub cause: &'a str,
    pub link: Option<&'a str>,
    pub cases: usize,
}

impl KnownCause<'_> {
    pub fn explanation(&self) -> &'static str {
        Quirk::named(self.cause).map_or("", Quirk::summary)
    }
}

impl<'a> Overview<'a> {
    /// `gaps` are sentences on results that are missing.
    pub fn new(results: &'a [CaseResult], gaps: &'a [String]) -> Self {
        let triage = Triage::of(results);
        Self {
            results,
            gaps,
            triage,
        }
    }

    /// The first result of each toolchain.
    pub fn toolchains(&self) -> Vec<&'a CaseResult> {
        triage::toolchains(self.results)
    }

    pub(crate) fn results_of(&self, toolchain: &str) -> impl Iterator<Item = &'a CaseResult> {
        (self.results.iter()).filter(move |result| result.toolchain == toolchain)
    }

    pub(crate) fn failing(&self) -> impl Iterator<Item = &'a CaseResult> + use<'a> {
        (self.results.iter()).filter(|result| result.status.fails_the_run())
    }

    /// Whether the results are complete and none fails the run.
    pub fn holds(&self) -> bool {
        self.gaps.is_empty() && self.failing().next().is_none()
    }

    pub(crate) fn headline(&self) -> String {
        let all = counted(self.results.len(), "case");
        match self.failing().count() {
            _ if !self.gaps.is_empty() => "The results are incomplete".to_owned(),
            0 => format!("Nothing new in {all}"),
            failing => {
                let groups = counted(self.triage.groups().len(), "group");
                format!("{failing} of {all} changed, in {groups}")
            }
        }
    }

    /// The commonest first.
    pub(crate) fn known_causes(&self) -> Vec<KnownCause<'a>> {
        let mut counts = BTreeMap::new();
        for result in self.results {
            let mut keys = Vec::new();
            for failure in result.failures.iter().filter(|failure| failure.known) {
                let causes = failure.cause.iter().map(String::as_str);
                let causes = causes.chain(failure.cause.is_empty().then_some(""));
                keys.extend(causes.map(|cause| (cause, failure.link.as_deref())));
            }
            keys.sort_unstable();
            keys.dedup();
            for key in keys {
                *counts.entry((result.toolchain.as_str(), key)).or_insert(0) += 1;
            }
        }
        let mut known = Vec::new();
        for ((toolchain, (cause, link)), cases) in counts {
            known.push(KnownCause {
                toolchain,
                cause,
                link,
                cases,
            });
        }
        known.sort_by_key(|it| (it.toolchain, std::cmp::Reverse(it.cases)));
        known
    }
}

/// A status in the words of a report.
pub(crate) fn in_words(status: Status) -> &'static str {
    match status {
        Status::Pass => "passed",
        Status::Xfail => "known",
        Status::Unsupported => "skipped",
        Status::Xpass => "fixed",
        Status::Fail => "failed",
    }
}
