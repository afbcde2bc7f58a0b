//! Holds a trace against the intent of its flags.

mod assign;
mod case;
mod decisions;
mod devices;
mod failure;
mod implied;
mod ineffective;
mod last_hop;
mod options;
mod registers;
mod stop;
mod stops;
mod table;
mod tool_options;
mod way;

use std::cmp::Reverse;

use fwdcheck_core::program::Program;
use fwdcheck_core::{NotJudged, Scenario, Trace, Triple, Vocabulary};

use self::assign::{Pairing, assign};
use self::case::{Case, Context, Findings};
use crate::call::{BackendCall, calls, calls_at};

use crate::intent::request::{Channel, Need};
use crate::intent::{self, Link};
use crate::program::{self, Compiled};
use crate::tally::{Forms, Reader};
use crate::{Criteria, Finding, Report, Rule};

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
        let report = self.apply_rules(scenario, trace, &calls, &program);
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

    fn apply_rules(
        self,
        scenario: &Scenario,
        trace: &Trace,
        calls: &[BackendCall],
        program: &Program,
    ) -> Result<Report, NotJudged> {
        let context = Context {
            trace,
            criteria: self,
        };
        let flags = intent::read(&scenario.steps, self.vocabulary, self.config);
        if let Some(why) = intent::unmodelled(&flags) {
            return Err(why);
        }
        let links = intent::links(&scenario.steps, &flags, trace);

        let mut report = Report::default();
        for link in &links {
            let step = link.flags.step;
            if trace.completes(step) {
                let mut own: Vec<_> = calls_at(calls, step).iter().collect();
                // Each input then gets the same ocloc call, and one tells all.
                if link.builds_per_source() {
                    own.dedup_by(|a, b| {
                        a.triple() == Triple::Gpu
                            && a.chain.backend == b.chain.backend
                            && a.translator_job == b.translator_job
                    });
                }
                judge_link(link, &own, context, &mut report);
            }
        }
        let findings = &mut report.findings;
        for flags in flags.iter().flatten().filter(|it| trace.completes(it.step)) {
            let (jobs, calls) = (trace.jobs_at(flags.step), calls_at(calls, flags.step));
            findings.extend(tool_options::judge(flags, jobs, calls));
        }
        findings.extend(failure::judge(&flags, &links, context));
        // Where another GPU is built than was asked for, that is the cause.
        if program.builds() && findings.iter().all(|it| it.rule != Rule::WrongDevice) {
            findings.extend(last_hop::judge(program, &links, context));
        }
        if trace.is_ok() && self.warns_of_idle_flags {
            let warnings = ineffective::judge(&scenario.steps, &flags, &links, findings, context);
            findings.extend(warnings);
        }
        Finding::dedup(findings);
        findings.sort_by_key(|finding| Reverse(finding.severity));
        Ok(report)
    }
}

fn judge_link(link: &Link, calls: &[&BackendCall], context: Context, report: &mut Report) {
    let forms = Forms::of(&link.glossary);
    let pairs = assign(&link.requests, calls, context.criteria.ocloc);
    for (index, request) in link.requests.iter().enumerate() {
        let reader = Reader {
            forms: &forms,
            glossary: &link.glossary,
            request,
        };
        let mut own = pairs.iter().filter(|pair| pair.request == index).peekable();
        if own.peek().is_none() && request.need == Need::Required {
            Case::new(link, reader, None, context).judge(Pairing::Own, report);
        }
        for pair in own {
            Case::new(link, reader, Some(calls[pair.call]), context).judge(pair.pairing, report);
        }
    }
    for (index, call) in calls.iter().enumerate() {
        if pairs.iter().all(|pair| pair.call != index) {
            devices::unrequested(call, context, report);
        }
    }
}

impl<'c> Case<'c> {
    fn judge(&self, pairing: Pairing, report: &mut Report) {
        let mut found = Vec::new();
        // With a value missing, each later argument changes its meaning.
        let is_readable = self.request.triple() != Triple::Gpu
            || !(self.request.mentions.iter())
                .any(|it| it.channel == Channel::Backend && it.option.lacks_a_value());
        match self.call {
            None => found.extend(self.never_built()),
            Some(call) if is_readable => {
                let wrong_device = self.wrong_device(call, pairing);
                let on_target = wrong_device.is_none();
                found.extend(wrong_device);
                if pairing == Pairing::Extra && on_target {
                    found.extend(self.built_again());
                }
                let is_unrequested_call = pairing == Pairing::Extra && !on_target;
                self.judge_options(call, is_unrequested_call, &mut found);
                self.judge_implied(call, &mut found);
                if on_target {
                    self.judge_decisions(call, &mut found);
                }
                found.extend(self.rejected());
                if !found.iter().any(Finding::is_error) {
                    self.judge_unasked(&mut found);
                }
            }
            Some(_) => {}
        }
        if self.context.criteria.explain {
            report.table.push(self.row(&found));
        }
        report.findings.append(&mut found);
    }
}
