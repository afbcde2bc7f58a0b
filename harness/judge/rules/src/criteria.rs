//! All that a judgement depends on, besides the flags and the trace.

use fwdcheck_core::config::Config;
use fwdcheck_core::program::Program;
use fwdcheck_core::{NotJudged, Scenario, Trace, Vocabulary};
use fwdcheck_ocloc::Ocloc;

use crate::call::calls;
use crate::judge::{Context, judge};
use crate::program::Compiled;
use crate::{Report, intent, program};

#[derive(Clone, Copy, Debug)]
pub struct Criteria<'a> {
    pub ocloc: &'a Ocloc,
    pub vocabulary: Vocabulary,
    pub config: &'a Config,
    /// Whether ways and the table are wanted.
    pub explain: bool,
    pub warns_of_idle_flags: bool,
}

/// What the rules make of a trace.
pub struct Judged {
    /// Or why the rules say nothing.
    pub report: Result<Report, NotJudged>,
    pub program: Program,
    /// Code that is compiled and goes into a link, and comes out for no device.
    pub left_out: Vec<Compiled>,
}

impl Criteria<'_> {
    /// Applies every rule to the full trace of `scenario`, whose response files are expanded.
    pub fn judge(self, scenario: &Scenario, trace: &Trace) -> Judged {
        let calls = calls(trace, self.ocloc);
        let (mut program, left_out) = program::of_trace(scenario, trace, &calls);
        program.runtime = (self.vocabulary == Vocabulary::Community)
            .then(|| Program::COMMUNITY_RUNTIME.to_owned());
        let report = judge(
            scenario,
            &calls,
            &program,
            Context {
                trace,
                criteria: self,
            },
        );
        Judged {
            report,
            program,
            left_out,
        }
    }

    /// Why the rules say nothing of `scenario`, whatever a compiler does with it: one of its flags
    /// could bear on forwarding in a way that they do not follow.
    pub fn not_judged(self, scenario: &Scenario) -> Option<NotJudged> {
        intent::unmodelled(&intent::read(&scenario.steps, self.vocabulary, self.config))
    }
}
