//! What a toolchain makes of a scenario: the one answer that every command shows a part of.

use std::borrow::Cow;

use fwdcheck_core::program::{Kernel, Program};
use fwdcheck_core::quirks::Quirk;
use fwdcheck_core::{
    Failure, FailureKind, NotJudged, Obstacle, OffloadModel, RealBuild, Scenario, Trace,
};
use fwdcheck_ocloc::Ocloc;
use fwdcheck_rules::program::Compiled;
use fwdcheck_rules::runs::{self, Run};
use fwdcheck_rules::wanted::WantedDevices;
use fwdcheck_rules::{
    Criteria, Finding, FlagPlace, Hop, Judged, Omission, Report, Rule, UnknownArguments,
};

use crate::{Toolchain, ToolchainError};

#[derive(Clone, Copy, Debug)]
pub struct Evaluator<'a> {
    pub toolchain: &'a Toolchain,
    pub ocloc: &'a Ocloc,
    pub wanted: &'a WantedDevices,
    /// Findings get their ways, and the report its table.
    pub explains: bool,
    /// The user's flags that have no effect are reported, which is no fault of a compiler.
    pub warns_of_idle_flags: bool,
    /// A real compiler builds the scenario too.
    pub builds: bool,
}

#[derive(Clone, Debug)]
pub struct Evaluation {
    pub scenario: Scenario,
    pub trace: Trace,
    /// Empty if the scenario is [unmodelled](Self::unmodelled). A finding whose flag stands in the compiler's `icpx.cfg` has no [`Finding::flag`].
    pub report: Report,
    /// How many of the first findings only the real build shows.
    pub found_by_build: usize,
    /// A flag could bear on forwarding in a way that the rules do not follow.
    pub unmodelled: Option<NotJudged>,
    /// What the jobs make.
    pub program: Program,
    pub left_out: Vec<Compiled>,
    pub build: Option<RealBuild>,
    /// What the real build has made, if it could be made here.
    pub built: Option<Program>,
}

impl Evaluation {
    /// A real build outranks the jobs.
    pub fn program(&self) -> &Program {
        self.built.as_ref().unwrap_or(&self.program)
    }

    /// What the wanted GPUs do with it, or else those that it is built for.
    pub fn runs(&self, wanted: &WantedDevices) -> Vec<Run> {
        let gpus = wanted.all();
        match self.inconclusive() {
            Some(why) => Vec::from_iter(gpus.iter().map(|it| Run::not_judged(it, &why.reason))),
            None => runs::by_flags(self.program(), &gpus),
        }
    }

    /// Why it says nothing of the flags, not even that they are refused.
    pub fn inconclusive(&self) -> Option<NotJudged> {
        self.unmodelled
            .clone()
            .or_else(|| self.trace.inconclusive())
    }
}

impl<'a> Evaluator<'a> {
    /// It neither explains nor builds.
    pub fn new(toolchain: &'a Toolchain, ocloc: &'a Ocloc) -> Self {
        Self {
            toolchain,
            ocloc,
            wanted: WantedDevices::NONE,
            explains: false,
            warns_of_idle_flags: true,
            builds: false,
        }
    }

    pub fn evaluate(self, scenario: &Scenario) -> Result<Evaluation, ToolchainError> {
        self.judge(scenario.clone(), self.toolchain.trace(scenario)?)
    }

    /// With every step asking for `model`.
    pub fn evaluate_in(
        self,
        scenario: &Scenario,
        model: OffloadModel,
    ) -> Result<Evaluation, ToolchainError> {
        let forced = scenario.forced_into(model);
        let trace = self.toolchain.trace_in(&forced, model)?;
        self.judge(forced, trace)
    }

    /// `trace` is this toolchain's, of `scenario`.
    pub fn judge(self, scenario: Scenario, trace: Trace) -> Result<Evaluation, ToolchainError> {
        let configured = self.toolchain.configured(&scenario);
        let known = self.known_part(&scenario, &trace);
        let Judged {
            report,
            program,
            left_out,
        } = self.criteria(&scenario).judge(&configured, &known);
        let (mut report, unmodelled) = match report {
            Ok(report) => (report, None),
            Err(why) => (
                Report::default(),
                self.unless_answered(why, &scenario, &trace),
            ),
        };
        if self.toolchain.is_real() && self.explains {
            let unknown = UnknownArguments::new(&configured.steps, self.ocloc);
            report.findings.extend(unknown.findings(&trace));
        }
        for finding in &mut report.findings {
            finding.flag = finding.flag.and_then(|FlagPlace { step, index }| {
                let index = index.checked_sub(self.toolchain.default_flags().len())?;
                Some(FlagPlace { step, index })
            });
        }
        let mut evaluation = Evaluation {
            scenario,
            trace,
            report,
            found_by_build: 0,
            unmodelled,
            program,
            left_out,
            build: None,
            built: None,
        };
        if evaluation.unmodelled.is_none() {
            let fix = self.add_build_faults(&mut evaluation);
            self.add_build(&mut evaluation, fix)?;
            let on_gpus = self.wanted.findings(evaluation.program());
            evaluation.report.findings.extend(on_gpus);
        }
        Ok(evaluation)
    }

    /// A refusal is an answer all the same if the reference gives it too, as for a misspelt flag.
    fn unless_answered(
        self,
        why: NotJudged,
        scenario: &Scenario,
        trace: &Trace,
    ) -> Option<NotJudged> {
        let is_refused = trace
            .not_judged()
            .is_some_and(|it| it.obstacle == Obstacle::Refused);
        let is_due = || self.toolchain.is_due_to_flags(scenario, Obstacle::Refused);
        let is_answered = is_refused && is_due().unwrap_or(false);
        (!is_answered).then_some(why)
    }

    fn criteria(self, scenario: &Scenario) -> Criteria<'a> {
        Criteria {
            ocloc: self.ocloc,
            vocabulary: self.toolchain.vocabulary(scenario),
            config: self.toolchain.config(),
            explain: self.explains,
            warns_of_idle_flags: self.warns_of_idle_flags,
        }
    }

    /// [`Evaluation::unmodelled`] alone.
    pub fn unmodelled(self, scenario: &Scenario, trace: &Trace) -> Option<NotJudged> {
        let configured = self.toolchain.configured(scenario);
        let why = self.criteria(scenario).not_judged(&configured)?;
        self.unless_answered(why, scenario, trace)
    }

    /// `trace` without the arguments of ocloc that only a newer compiler has, for the model of ocloc to judge.
    pub fn known_part<'t>(self, scenario: &Scenario, trace: &'t Trace) -> Cow<'t, Trace> {
        match self.toolchain.is_real() {
            true => UnknownArguments::new(&self.toolchain.configured(scenario).steps, self.ocloc)
                .set_aside(trace),
            false => Cow::Borrowed(trace),
        }
    }

    /// What the release's model knows of tools that no trace follows. It gives a failure, with its fix.
    fn add_build_faults(self, evaluation: &mut Evaluation) -> Option<(Failure, &'static str)> {
        let (scenario, trace) = (&evaluation.scenario, &evaluation.trace);
        let program = &mut evaluation.program;
        let pipeline = self.toolchain.model()?.pipeline();
        if let Some(refusal) = trace.failure.as_ref().filter(|_| self.toolchain.is_real()) {
            // A real driver refuses some of these at once.
            let faults = pipeline.build_faults(scenario, &pipeline.trace(scenario).ok()?);
            return faults
                .failure
                .filter(|(it, _)| refusal.message.contains(&it.message));
        }
        let faults = program
            .builds()
            .then(|| pipeline.build_faults(scenario, trace))?;
        for (step, source, quirk) in faults.dropped {
            let why = match quirk {
                Quirk::ExactLibraryNameUnread => Omission::ExactName,
                _ => Omission::SpirvInArchive,
            };
            let is_dropped = |it: &mut Kernel| it.mangled().split('#').next() == Some(source);
            for image in &mut program.images {
                if image.kernels.extract_if(.., is_dropped).count() > 0 {
                    evaluation.left_out.push(Compiled {
                        source: source.to_owned(),
                        step,
                        target: image.target.to_string(),
                        why,
                    });
                }
            }
            program.expect([Kernel::new(source)].into_iter());
        }
        program
            .failures
            .extend(faults.failure.iter().map(|(it, _)| it.reason().to_owned()));
        faults.failure
    }

    fn add_build(
        self,
        evaluation: &mut Evaluation,
        modelled: Option<(Failure, &'static str)>,
    ) -> Result<(), ToolchainError> {
        let (scenario, trace) = (&evaluation.scenario, &evaluation.trace);
        let (report, program) = (&mut evaluation.report, &evaluation.program);
        let build = match self.builds {
            true => self.toolchain.real_build(scenario, trace)?,
            false => None,
        };
        let mut found = Vec::new();
        let mut failure = modelled.as_ref().map(|(it, _)| it);
        if let Some(build) = &build {
            let known = self.known_build(scenario, trace, build);
            let announced = self.known_part(scenario, trace);
            found = fwdcheck_rules::check_program(&announced, &report.findings, &known, self.ocloc);
            evaluation.built = fwdcheck_rules::program::of_build(scenario, &known, self.ocloc)
                .filter(|_| trace.is_ok());
            if let Some(built) = &mut evaluation.built {
                built.runtime.clone_from(&program.runtime);
                let kernels = program.images.iter().flat_map(|it| &it.kernels);
                built.expect(kernels.chain(&program.lost).cloned());
            }
            if build.not_built().is_none() {
                // With no job announced, the other rules have already said that nothing is built.
                failure = build
                    .failure
                    .as_ref()
                    .filter(|it| !trace.jobs_at(it.step).is_empty())
                    .or(failure.filter(|_| !trace.is_ok()));
            }
        }
        found.extend(failure.map(|failure| {
            let rule = match failure.kind {
                FailureKind::Crashed => Rule::Crash,
                _ => Rule::Rejected,
            };
            let reason = failure.reason();
            let message = format!("the build fails, though its flags are sound: {reason}");
            Finding {
                fix: modelled.as_ref().map(|(_, fix)| (*fix).to_owned()),
                ..Finding::error(rule, message).at_hop(Hop::Backend, Vec::new())
            }
        }));
        evaluation.found_by_build = if build.is_some() { found.len() } else { 0 };
        report.findings.splice(0..0, found);
        evaluation.build = build;
        Ok(())
    }

    /// [`Self::known_part`] of a build. An argument that the compiler does not announce stays, as it is a difference between the two.
    fn known_build<'b>(
        self,
        scenario: &Scenario,
        trace: &Trace,
        build: &'b RealBuild,
    ) -> Cow<'b, RealBuild> {
        let (configured, mut build) = (self.toolchain.configured(scenario), Cow::Borrowed(build));
        let unknown = UnknownArguments::new(&configured.steps, self.ocloc);
        if !unknown.list(trace).is_empty() {
            let programs = build.to_mut().programs.iter_mut();
            let images = programs.flat_map(|it| &mut it.images);
            for job in images.flat_map(|it| &mut it.backend) {
                *job = unknown.set_aside_in(job).into_owned();
            }
        }
        build
    }
}
