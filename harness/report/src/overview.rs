//! What the reports in files are made from.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use fwdcheck_core::Quirk;
use fwdcheck_ocloc::Ocloc;
use fwdcheck_runner::triage::{self, Group, Triage};
use fwdcheck_runner::{CaseResult, Status};

use crate::text::counted;
use crate::{Answer, Standing};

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

/// The cases of one toolchain that are not judged for one reason.
pub(crate) struct Unjudged<'a> {
    pub toolchain: &'a str,
    pub reason: String,
    pub fails_the_run: bool,
    /// At least one.
    pub cases: Vec<&'a CaseResult>,
}

impl<'a> Unjudged<'a> {
    /// Those that fail the run first.
    pub fn among(results: &'a [CaseResult]) -> Vec<Self> {
        let mut by_reason: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for result in results {
            if let Some(why) = result.why_not_judged() {
                let is_expected = !result.status.fails_the_run();
                let key = (is_expected, result.toolchain.as_str(), why.reason);
                by_reason.entry(key).or_default().push(result);
            }
        }
        let group = |((is_expected, toolchain, reason), cases): ((bool, _, _), _)| Self {
            toolchain,
            reason,
            fails_the_run: !is_expected,
            cases,
        };
        by_reason.into_iter().map(group).collect()
    }
}

impl KnownCause<'_> {
    pub fn explanation(&self) -> &'static str {
        Quirk::named(self.cause).map_or("", Quirk::summary)
    }
}

impl<'a> Overview<'a> {
    /// `gaps` are sentences on results that are missing.
    pub fn new(results: &'a [CaseResult], gaps: &'a [String], ocloc: &'a Ocloc) -> Self {
        let triage = Triage::of(results, ocloc);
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

    /// A sentence on each toolchain that has results, and no judged one.
    pub fn blind_spots(&self) -> Vec<String> {
        let mut toolchains = self.toolchains();
        toolchains.retain(|it| !self.results_of(&it.toolchain).any(CaseResult::is_judged));
        let sentence = |it: &CaseResult| format!("no case was judged on {}", it.toolchain_title);
        toolchains.into_iter().map(sentence).collect()
    }

    /// Whether the results are complete, each toolchain was judged, and no case fails the run.
    pub fn holds(&self) -> bool {
        self.gaps.is_empty() && self.failing().next().is_none() && self.blind_spots().is_empty()
    }

    /// A case counts once, however many toolchains ran it.
    pub fn answer(&self) -> Answer {
        let count = |is: &dyn Fn(&CaseResult) -> bool| {
            HashSet::<&str>::from_iter(self.results.iter().filter(|it| is(it)).map(|it| &*it.id))
                .len()
        };
        let (all, judged) = (count(&|_| true), count(&CaseResult::is_judged));
        let unjudged = match all - judged {
            0 => String::new(),
            count => format!("; {count} not judged"),
        };
        let [failed, fixed] =
            [Status::Fail, Status::Xpass].map(|status| count(&|it| it.status == status));
        let (all, judged) = (counted(all, "case"), counted(judged, "case"));
        let groups = counted(self.triage.groups().len(), "group");
        let problem = match (failed, fixed) {
            _ if !self.gaps.is_empty() => {
                return Standing::NotJudged.because("the results are incomplete");
            }
            (0, 0) if !self.holds() => {
                return Standing::NotJudged.because(self.blind_spots().join("; "));
            }
            (0, 0) => return Standing::Sound.because(format!("nothing new in {judged}{unjudged}")),
            (0, _) => format!("the baseline is out of date, with {fixed} of {all} fixed"),
            (_, 0) => format!("{failed} of {all} failed, in {groups}"),
            _ => format!("{failed} of {all} failed and {fixed} fixed, in {groups}"),
        };
        Standing::Problem.because(problem + &unjudged)
    }

    /// The commonest first.
    pub(crate) fn known_causes(&self) -> Vec<KnownCause<'a>> {
        let mut counts = BTreeMap::new();
        for result in self.results {
            for key in BTreeSet::from_iter(causes_of(result)) {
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

/// The cause and the link of each expected failure. The cause is empty if the baseline names none.
pub(crate) fn causes_of(result: &CaseResult) -> impl Iterator<Item = (&str, Option<&str>)> {
    let known = result.failures.iter().filter(|failure| failure.known);
    known.flat_map(|failure| {
        let causes = failure.cause.iter().map(String::as_str);
        let causes = causes.chain(failure.cause.is_empty().then_some(""));
        causes.map(|cause| (cause, failure.link.as_deref()))
    })
}

/// The groups under one heading: of one toolchain and kind.
pub(crate) fn sections<'g, 'a>(groups: &'g [Group<'a>]) -> impl Iterator<Item = &'g [Group<'a>]> {
    groups.chunk_by(|a, b| (a.toolchain, a.kind) == (b.toolchain, b.kind))
}

/// A status in the words of a report.
pub(crate) fn in_words(status: Status) -> &'static str {
    match status {
        Status::Pass => "passed",
        Status::Xfail => "expected failure",
        Status::Unsupported => "not judged",
        Status::Xpass => "fixed",
        Status::Fail => "failed",
    }
}
