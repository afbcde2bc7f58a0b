//! Traces a plan, and holds the trace against its CHECK lines, the rules and its verdict.

use std::collections::HashMap;

use fwdcheck_core::{Complaint, FailureKind, Job, NotJudged, Obstacle, RealBuild, Scenario, Trace};
use fwdcheck_rules::{Finding, Rule};
use fwdcheck_toolchain::{BuiltIn, Evaluator, Question, Toolchain};

use super::host::CaseHost;
use super::plan::{CaseCommand, CasePlan};
use super::running::{Running, aborted};
use super::tables;
use crate::lit::execute;
use crate::{Failure, Problem, Snapshot};

#[derive(Default)]
pub struct Judgement {
    pub problems: Vec<Problem>,
    /// Those that fail nothing.
    pub findings: Vec<Finding>,
    /// There is none if no command runs the compiler.
    pub snapshot: Option<Snapshot>,
    /// With the case's own step numbers.
    pub real_build: Option<RealBuild>,
    /// The devices that its programs ran on.
    pub ran_on: Vec<String>,
}

/// The scenario without the steps that were refused before, and its trace.
struct Attempt {
    scenario: Scenario,
    trace: Trace,
}

impl<'a> CasePlan<'a> {
    /// If it `builds`, a real compiler's linked program is judged too.
    pub fn judge(&self, toolchain: &Toolchain, builds: bool) -> Result<Judgement, NotJudged> {
        if self.runs_wrapper && toolchain.is_real() {
            let reason = "`%wrapper` runs only on a built-in toolchain";
            return Err(NotJudged::new(Obstacle::ModelOnly, reason));
        }
        let evaluator = Evaluator {
            builds: builds && !self.runs_programs,
            ..Evaluator::new(toolchain, self.setting.ocloc)
        };
        let (attempts, views) = self.attempts(evaluator)?;
        let mut failures = views.iter().flat_map(|it| &it.failure);
        if self.is_from_tables()
            && tables::names_recent_gpu(&self.scenario)
            && failures.any(|it| it.complaint() == Some(Complaint::InvalidTarget))
        {
            let reason = "the compiler is older than these GPUs";
            return Err(NotJudged::new(Obstacle::Unsupported, reason));
        }
        let mut running = match toolchain.real() {
            Some(real) if self.runs_programs => Some(Running::build(self, real, &views)?),
            _ => None,
        };
        let mut judgement = Judgement {
            problems: self.check(toolchain, &attempts, &views, running.as_mut()),
            ..Judgement::default()
        };
        if let Some(why) = running.as_mut().and_then(|it| it.obstacle.take()) {
            return Err(why);
        }
        // A model has stopped at such a flag. A real compiler goes on, and can still fail a CHECK line.
        let unmodelled = (attempts.iter().filter(|_| toolchain.is_real()))
            .find_map(|it| evaluator.unmodelled(&it.scenario, &it.trace));
        if let Some(why) = unmodelled {
            judgement.snapshot = self.snapshot_of(views);
            return match judgement.problems.is_empty() {
                true => Err(why),
                false => Ok(judgement),
            };
        }
        let last = self
            .verdict
            .and_then(|_| Some(attempts.last()?.scenario.clone()));
        self.apply_rules(evaluator, attempts, &mut judgement)?;
        if let Some(real_build) = &mut judgement.real_build {
            let refused = views.iter().rev().skip(1).flat_map(|view| &view.failure);
            let refused: Vec<_> = refused.map(|failure| failure.step).collect();
            let built = (0..self.scenario.steps.len()).filter(|step| !refused.contains(step));
            let built: Vec<_> = built.collect();
            real_build.renumber(|step| built.get(step).copied());
        }
        if let Some(mut running) = running {
            judgement.ran_on = running.devices();
            Finding::dedup(&mut running.findings);
            let problems = running.findings.into_iter().map(Problem::from);
            judgement.problems.extend(problems);
            judgement.real_build = Some(RealBuild {
                programs: running.files,
                ..RealBuild::default()
            });
        }
        if let Some((claim, scenario)) = self.verdict.zip(last) {
            let question = Question::from(evaluator);
            let [old, new] = question.evaluate_both(&scenario).map_err(aborted)?;
            let comparison = question.compare(&old, &new)?;
            if comparison.verdict != claim.value {
                judgement.problems.push(Problem::Verdict {
                    line: claim.line,
                    expected: claim.value,
                    actual: comparison.verdict,
                    changes: comparison.changes,
                });
            }
        }
        judgement.snapshot = self.snapshot_of(views);
        Ok(judgement)
    }

    fn snapshot_of(&self, views: Vec<Trace>) -> Option<Snapshot> {
        (!views.is_empty()).then(|| Snapshot::new(self.scenario.steps.clone(), views))
    }

    /// A trace ends at the first failure. After one that `not` expects, the rest is traced again
    /// without that step. Each forwarding view holds only the steps that are new in it.
    fn attempts(&self, evaluator: Evaluator) -> Result<(Vec<Attempt>, Vec<Trace>), NotJudged> {
        let (mut attempts, mut views) = (Vec::new(), Vec::new());
        let total = self.scenario.steps.len();
        let mut scenario = self.scenario.clone();
        let mut first_new = 0;
        while first_new < total {
            let trace = conclusive_trace(evaluator, &scenario)?;
            let left_out = attempts.len();
            let view = renumbered(trace.forwarding(), left_out, &views);
            let failed = view.failure.as_ref().map(|failure| failure.step);
            views.push(view);
            let refused = failed.filter(|step| self.refusals.contains(step));
            let rest = refused.map(|step| {
                let mut rest = scenario.clone();
                rest.steps.remove(step - left_out);
                (step + 1, rest)
            });
            attempts.push(Attempt { scenario, trace });
            let Some(rest) = rest else { break };
            (first_new, scenario) = rest;
        }
        Ok((attempts, views))
    }

    /// CHECK lines see the jobs' forwarding view; or the whole jobs, if the case says so or a line asks for what only those have.
    fn check(
        &self,
        toolchain: &Toolchain,
        attempts: &[Attempt],
        views: &[Trace],
        mut running: Option<&mut Running<'a>>,
    ) -> Vec<Problem> {
        let whole = || {
            let of_attempt = |n: usize| renumbered(attempts[n].trace.clone(), n, &views[..n]);
            Vec::from_iter((0..attempts.len()).map(of_attempt))
        };
        if self.file.shows_all_jobs {
            return self.run_commands(toolchain, &whole(), running);
        }
        let problems = self.run_commands(toolchain, views, running.as_deref_mut());
        let is_hidden = |problem: &Problem| matches!(problem, Problem::Check { directive: Some(text), .. } if names_hidden_argument(text, attempts, views));
        if problems.iter().any(is_hidden) {
            let others = self.run_commands(toolchain, &whole(), running);
            if others.len() < problems.len() {
                return others;
            }
        }
        problems
    }

    fn run_commands(
        &self,
        toolchain: &Toolchain,
        traces: &[Trace],
        running: Option<&mut Running<'a>>,
    ) -> Vec<Problem> {
        let mut host = CaseHost {
            plan: self,
            toolchain,
            traces,
            files: Vec::new(),
            running,
        };
        let last_failure = traces.last().and_then(|trace| trace.failure.as_ref());
        let stopped_at = (last_failure.map(|it| it.step)).filter(|it| !self.refusals.contains(it));
        let mut problems = Vec::new();
        for (number, (line, list)) in (1..).zip(&self.lines) {
            let Some(mut problem) = execute::run(&mut host, list, number, *line) else {
                continue;
            };
            if let Problem::Command { crashed, .. } = &mut problem {
                *crashed = false;
            }
            problems.push(problem);
            // The steps after an unexpected failure were never traced.
            let is_last =
                |it: &CaseCommand| matches!(*it, CaseCommand::Step(n) if Some(n) == stopped_at);
            if list.programs().any(is_last) {
                break;
            }
        }
        problems
    }

    /// Adds the findings, as problems if they fail the case, and the real build of the last attempt.
    fn apply_rules(
        &self,
        evaluator: Evaluator,
        attempts: Vec<Attempt>,
        judgement: &mut Judgement,
    ) -> Result<(), NotJudged> {
        let expected = self.findings.map(|claim| claim.value.as_slice());
        let fails = |finding: &Finding| match expected {
            Some([]) => finding.rule != Rule::UnknownArgument,
            _ => finding.is_error() && !expected.unwrap_or_default().contains(&finding.rule),
        };
        let (findings, problems) = (&mut judgement.findings, &mut judgement.problems);
        let count = attempts.len();
        for (number, Attempt { scenario, trace }) in (1..).zip(attempts) {
            let mut evaluator = Evaluator {
                builds: evaluator.builds && number == count,
                explains: evaluator.toolchain.is_real(),
                ..evaluator
            };
            let mut evaluation = evaluator.judge(scenario, trace).map_err(aborted)?;
            // On a model, only a failure is worth the cost of its way, hop by hop.
            if !evaluator.explains && evaluation.report.findings.iter().any(fails) {
                evaluator.explains = true;
                let explained = evaluator.judge(evaluation.scenario, evaluation.trace);
                evaluation = explained.map_err(aborted)?;
            }
            let mut found = evaluation.report.findings;
            found.rotate_left(evaluation.found_by_build);
            found.retain(|new| !findings.iter().any(|known| known.is_same_fault(new)));
            findings.append(&mut found);
            judgement.real_build = evaluation.build;
        }
        let mut failures = judgement.real_build.iter().flat_map(|it| &it.failure);
        if let Some(failure) = failures.find(|it| it.kind == FailureKind::TimedOut) {
            return Err(aborted(format!("timed out: {}", failure.reason())));
        }
        if let Some(claim) = self.findings {
            let missing = |rule: &&_| findings.iter().all(|finding| finding.rule != **rule);
            let line = claim.line;
            let missing = claim.value.iter().filter(missing);
            problems.extend(missing.map(|&rule| Problem::MissingFinding { line, rule }));
        }
        let failing = findings.extract_if(.., |finding| fails(finding));
        problems.extend(failing.map(Problem::from));
        Ok(())
    }

    /// The command lines that `model` gives the case.
    pub fn snapshot_on(&self, model: BuiltIn) -> Option<Snapshot> {
        let model = Toolchain::BuiltIn(model);
        let evaluator = Evaluator::new(&model, self.setting.ocloc);
        let (_, views) = self.attempts(evaluator).ok()?;
        self.snapshot_of(views)
    }

    /// Names the quirks behind each failure that `model` has too.
    pub fn find_causes<'f>(&self, model: BuiltIn, failures: impl Iterator<Item = &'f mut Failure>) {
        let mut seen = HashMap::new();
        for failure in failures {
            let Some(key) = failure.problem.key() else {
                continue;
            };
            let mut fails_on = |model: &BuiltIn| {
                let keys = seen.entry(model.quirks).or_insert_with(|| {
                    let judgement = self.judge(&Toolchain::BuiltIn(*model), false);
                    let problems = judgement.unwrap_or_default().problems;
                    Vec::from_iter(problems.iter().filter_map(Problem::key))
                });
                keys.contains(&key)
            };
            if fails_on(&model) {
                let quirks = model.quirks_behind(fails_on);
                failure.cause = quirks.iter().map(ToString::to_string).collect();
            }
        }
    }
}

/// With the case's own step numbers, and only the steps after those of the `earlier` views. Every step that was left out stands before them.
fn renumbered(mut trace: Trace, left_out: usize, earlier: &[Trace]) -> Trace {
    let last_failure = earlier.last().and_then(|it| it.failure.as_ref());
    let first_new = last_failure.map_or(0, |it| it.step + 1);
    let renumber = |step: &mut usize| {
        *step += left_out;
        *step >= first_new
    };
    trace.jobs.retain_mut(|job| renumber(&mut job.step));
    trace.warnings.retain_mut(|it| renumber(&mut it.step));
    trace.failure.take_if(|it| !renumber(&mut it.step));
    trace
}

/// Whether a directive has a word that only the whole jobs have. An option that the case itself gives is also passed to
/// tools that it is not meant for, so that counts only beside a tool's name.
fn names_hidden_argument(directive: &str, attempts: &[Attempt], views: &[Trace]) -> bool {
    let words = directive.split(|c: char| c.is_whitespace() || "\"'{}[]".contains(c));
    let words = Vec::from_iter(words.skip(1).filter(|it| it.len() > 2));
    let jobs = || attempts.iter().flat_map(|it| &it.trace.jobs);
    let names_tool = jobs().any(|job| words.contains(&job.tool.name()));
    let has = |job: &Job, word: &str| {
        job.tool.name() == word || job.args.iter().any(|it| it.contains(word))
    };
    let args = attempts.iter().flat_map(|it| &it.scenario.steps).flatten();
    let given = args.flat_map(|it| it.split([' ', '\'']));
    let shown = || views.iter().flat_map(|it| &it.jobs);
    words.iter().any(|word| {
        let is_hidden = jobs().any(|job| has(job, word)) && !shown().any(|job| has(job, word));
        is_hidden && (names_tool || given.clone().all(|it| it != *word))
    })
}

/// Fails if the trace says nothing of the flags.
fn conclusive_trace(evaluator: Evaluator, scenario: &Scenario) -> Result<Trace, NotJudged> {
    let trace = evaluator.toolchain.trace(scenario).map_err(aborted)?;
    match trace.inconclusive() {
        Some(why) if why.obstacle == Obstacle::Aborted => Err(why),
        Some(why) => Err(evaluator.unmodelled(scenario, &trace).unwrap_or(why)),
        None => Ok(trace),
    }
}
