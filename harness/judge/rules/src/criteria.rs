//! All that a judgement depends on, besides the flags and the trace.

use fwdcheck_core::lessons::Lessons;
use fwdcheck_core::{NotJudged, Scenario, Trace, Vocabulary};
use fwdcheck_ocloc::Release;

use crate::judge::{Context, judge};
use crate::{Finding, Report, intent};

#[derive(Clone, Copy, Debug)]
pub struct Criteria<'a> {
    pub ocloc: Release,
    pub vocabulary: Vocabulary,
    pub lessons: &'a Lessons,
}

impl<'a> Criteria<'a> {
    pub fn new(ocloc: Release, vocabulary: Vocabulary, lessons: &'a Lessons) -> Self {
        Self {
            ocloc,
            vocabulary,
            lessons,
        }
    }

    pub(crate) fn of(scenario: &Scenario, ocloc: Release) -> Self {
        Self::new(ocloc, Vocabulary::of(&scenario.steps), Lessons::NONE)
    }

    /// Why the rules say nothing of `scenario`, whatever a compiler does with it: one of its flags
    /// could bear on forwarding in a way that they do not follow.
    pub fn not_judged(self, scenario: &Scenario) -> Option<NotJudged> {
        intent::unmodelled(&intent::read(
            &scenario.steps,
            self.vocabulary,
            self.lessons,
        ))
    }

    /// Applies every rule to the full trace of `scenario`, whose response files are expanded. The
    /// report is empty if the scenario is [`Self::not_judged`].
    pub fn check(self, scenario: &Scenario, trace: &Trace) -> Report {
        judge(scenario, self.context(trace, true)).unwrap_or_default()
    }

    /// The findings of [`Self::check`] without their ways, or [`Self::not_judged`].
    pub fn findings(self, scenario: &Scenario, trace: &Trace) -> Result<Vec<Finding>, NotJudged> {
        Ok(judge(scenario, self.context(trace, false))?.findings)
    }

    fn context(self, trace: &'a Trace, explain: bool) -> Context<'a> {
        let Self {
            ocloc,
            vocabulary,
            lessons,
        } = self;
        Context {
            trace,
            ocloc,
            vocabulary,
            lessons,
            explain,
        }
    }
}
