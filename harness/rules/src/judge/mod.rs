//! Holds a trace against the intent of its flags.

mod assign;
mod decisions;
mod devices;
mod failure;
mod implied;
mod ineffective;
mod options;
mod registers;
mod stops;
mod table;
mod tool_options;
mod way;

use std::cell::OnceCell;
use std::cmp::Reverse;

use foldhash::HashSet;
use fwdcheck_ocloc::Release;
use fwdcheck_trace::{Scenario, Trace, Triple};

use self::assign::{Standing, assign};
use self::stops::Stop;
use crate::call::{Call, calls};
use crate::intent::flags::Flags;
use crate::intent::request::{Channel, Need, Request};
use crate::intent::{self, Link};
use crate::tally::{Forms, Reader, Tally};
use crate::{Device, Finding, Report, gpu};

/// What holds for a whole scenario.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub trace: &'a Trace,
    pub ocloc: Release,
    /// Whether ways and the table are wanted.
    pub explain: bool,
}

pub fn judge(scenario: &Scenario, context: Context) -> Report {
    let flags = intent::read(&scenario.steps);
    if flags.iter().flatten().any(|it| it.unmodelled.is_some()) {
        return Report::default();
    }
    let links = intent::links(&scenario.steps, &flags, context.trace);
    let calls = calls(context.trace);
    let failed_step = context.trace.failure.as_ref().map(|failure| failure.step);

    let mut report = Report::default();
    for link in &links {
        let step = link.flags.step;
        if failed_step.is_none_or(|failed| step < failed) {
            let start = calls.partition_point(|call| call.step() < step);
            let end = calls.partition_point(|call| call.step() <= step);
            let mut own: Vec<_> = calls[start..end].iter().collect();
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
    let completed = |it: &&Flags| failed_step.is_none_or(|failed| it.step < failed);
    for flags in flags.iter().flatten().filter(completed) {
        (report.findings).extend(tool_options::judge(flags, context.trace, &calls));
    }
    report
        .findings
        .extend(failure::judge(&flags, &links, context));
    if failed_step.is_none() {
        let warnings =
            ineffective::judge(&scenario.steps, &flags, &links, &report.findings, context);
        report.findings.extend(warnings);
    }

    if report.findings.len() > 1 {
        let mut seen = HashSet::default();
        (report.findings).retain(|it| seen.insert((it.rule, it.message.clone(), it.flag)));
        (report.findings).sort_by_key(|finding| Reverse(finding.severity));
    }
    report
}

fn judge_link(link: &Link, calls: &[&Call], context: Context, report: &mut Report) {
    let forms = Forms::of(&link.glossary);
    let pairs = assign(&link.requests, calls, context.ocloc);
    for (index, request) in link.requests.iter().enumerate() {
        let reader = Reader {
            forms: &forms,
            glossary: &link.glossary,
            request,
        };
        let mut own = pairs.iter().filter(|pair| pair.request == index).peekable();
        if own.peek().is_none() && request.need == Need::Required {
            Case::new(link, reader, None, context).judge(Standing::Own, report);
        }
        for pair in own {
            Case::new(link, reader, Some(calls[pair.call]), context).judge(pair.standing, report);
        }
    }
    for (index, call) in calls.iter().enumerate() {
        if pairs.iter().all(|pair| pair.call != index) {
            devices::unrequested(call, context, report);
        }
    }
}

/// One target, and the backend call that serves it if there is one.
struct Case<'c> {
    link: &'c Link<'c>,
    request: &'c Request<'c>,
    reader: Reader<'c, 'c>,
    call: Option<&'c Call<'c>>,
    context: Context<'c>,
    /// What ocloc makes of a GPU call.
    outcome: Option<Result<Vec<gpu::Build>, String>>,
    /// Of the backend's own arguments.
    tally: Tally,
    /// By channel. Only a finding needs them.
    stops: [OnceCell<Vec<Stop>>; 3],
}

impl<'c> Case<'c> {
    fn new(
        link: &'c Link<'c>,
        reader: Reader<'c, 'c>,
        call: Option<&'c Call<'c>>,
        context: Context<'c>,
    ) -> Self {
        let request = reader.request;
        let is_target = |device: &&str| {
            (request.named_gpu()).is_some_and(|name| gpu::are_same(name, device, context.ocloc))
        };
        let target_device = call.and_then(|call| call.devices().find(is_target));
        let args = call.map_or(&[][..], |call| &call.backend);
        Self {
            link,
            request,
            reader,
            call,
            context,
            outcome: (call.filter(|call| call.triple() == Triple::Gpu))
                .map(|call| gpu::compile(&call.backend, context.ocloc)),
            tally: reader.tally(args, Channel::Backend, target_device),
            stops: Default::default(),
        }
    }

    fn judge(&self, standing: Standing, report: &mut Report) {
        let mut found = Vec::new();
        // With a value missing, each later argument changes its meaning.
        let is_readable = self.request.triple() != Triple::Gpu
            || !(self.request.mentions.iter())
                .any(|it| it.channel == Channel::Backend && it.option.lacks_a_value());
        match self.call {
            None => found.extend(self.never_built()),
            Some(call) if is_readable => {
                let wrong_device = self.wrong_device(call, standing);
                let on_target = wrong_device.is_none();
                found.extend(wrong_device);
                if standing == Standing::Extra && on_target {
                    found.extend(self.built_again());
                }
                let is_astray = standing == Standing::Extra && !on_target;
                self.judge_options(call, is_astray, &mut found);
                self.judge_implied(call, &mut found);
                if on_target {
                    self.judge_decisions(call, &mut found);
                }
                found.extend(self.rejected());
                if !found.iter().any(Finding::is_error) {
                    self.judge_unasked(call, &mut found);
                }
            }
            Some(_) => {}
        }
        if self.context.explain {
            report.table.push(self.row(&found));
        }
        report.findings.append(&mut found);
    }

    /// The device that findings name: a list of several stays as the user wrote it.
    fn device(&self) -> Device {
        match self.request.device() {
            Some(value) => gpu::Selection::of(value, self.context.ocloc).as_one_device(value),
            None => self.request.triple().into(),
        }
    }

    fn step(&self) -> usize {
        self.link.flags.step
    }
}

type Findings = Vec<Finding>;
