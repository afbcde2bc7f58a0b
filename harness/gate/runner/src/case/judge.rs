//! Traces a plan, and holds the trace against its CHECK lines, the rules and its verdict.

use std::collections::HashMap;

use fwdcheck_core::{Complaint, FailureKind, Job, NotJudged, Obstacle, RealBuild, Scenario, Trace};
use fwdcheck_rules::{Finding, Rule};
use fwdcheck_toolchain::{BuiltIn, Evaluator, Question, Toolchain};

use super::host::CaseHost;
use super::plan::{CaseCommand, CasePlan};
use super::running::Running;
use super::tables;
use crate::lit::execute;
use crate::{Failure, Problem, Snapshot};

pub enum Judgement {
    Judged {
        problems: Vec<Problem>,
        /// Those that fail nothing.
        findings: Vec<Finding>,
        /// There is none if no command runs the compiler.
        snapshot: Option<Snapshot>,
        /// With the case's own step numbers.
        real_build: Option<Box<RealBuild>>,
        /// The devices that its programs ran on.
        ran_on: Vec<String>,
    },
    NotJudged(NotJudged),
}

/// The scenario without the steps that were refused before, and its trace.
struct Attempt {
    scenario: Scenario,
    trace: Trace,
}

/// The findings that do not fail a case, and the real build of its last attempt.
type Applied = (Vec<Finding>, Option<Box<RealBuild>>);

impl<'a> CasePlan<'a> {
    pub fn judge(&self, toolchain: &Toolchain) -> Judgement {
        self.try_judge(toolchain, false)
            .unwrap_or_else(|early| *early)
    }

    /// [`Self::judge`], and on a real compiler the linked program too.
    pub fn build_and_judge(&self, toolchain: &Toolchain) -> Judgement {
        self.try_judge(toolchain, true)
            .unwrap_or_else(|early| *early)
    }

    fn try_judge(&self, toolchain: &Toolchain, builds: bool) -> Result<Judgement, Box<Judgement>> {
        if self.runs_wrapper && toolchain.is_real() {
            let reason = "`%wrapper` runs only on a built-in toolchain";
            return Ok(Judgement::NotJudged(NotJudged::new(
                Obstacle::ModelOnly,
                reason,
            )));
        }
        let evaluator = Evaluator {
            builds: builds && !self.runs_programs,
            ..Evaluator::new(toolchain, self.setting.ocloc)
        };
        let (attempts, views) = self.attempts(evaluator)?;
        if self.is_from_tables()
            && tables::names_recent_gpu(&self.scenario)
            && views
                .iter()
                .flat_map(|it| &it.failure)
                .any(|it| it.complaint() == Some(Complaint::InvalidTarget))
        {
            return Ok(Judgement::NotJudged(NotJudged::new(
                Obstacle::Unsupported,
                "the compiler is older than these GPUs",
            )));
        }
        let running = toolchain
            .real()
            .filter(|_| self.runs_programs)
            .map(|it| Running::build(self, it, &views));
        let mut running = running.transpose().map_err(Judgement::NotJudged)?;
        let mut problems = self.check(toolchain, &attempts, &views, running.as_mut());
        if let Some(why) = running.as_mut().and_then(|it| it.obstacle.take()) {
            return Ok(Judgement::NotJudged(why));
        }
        // A model has stopped at such a flag. A real compiler goes on, and can still fail a CHECK line.
        let unmodelled = (attempts.iter().filter(|_| toolchain.is_real()))
            .find_map(|it| evaluator.unmodelled(&it.scenario, &it.trace));
        if let Some(why) = unmodelled {
            return Ok(match problems.is_empty() {
                true => Judgement::NotJudged(why),
                false => Judgement::Judged {
                    problems,
                    findings: Vec::new(),
                    snapshot: self.snapshot_of(views),
                    real_build: None,
                    ran_on: Vec::new(),
                },
            });
        }
        let last = attempts
            .last()
            .filter(|_| self.verdict.is_some())
            .map(|it| it.scenario.clone());
        let (findings, mut real_build) = self.apply_rules(evaluator, attempts, &mut problems)?;
        if let Some(real_build) = &mut real_build {
            let refused = views.iter().rev().skip(1).flat_map(|view| &view.failure);
            let refused: Vec<_> = refused.map(|failure| failure.step).collect();
            let built = (0..self.scenario.steps.len()).filter(|step| !refused.contains(step));
            let built: Vec<_> = built.collect();
            real_build.renumber(|step| built.get(step).copied());
        }
        let ran_on = running.as_ref().map(Running::devices).unwrap_or_default();
        if let Some(Running {
            files,
            mut findings,
            ..
        }) = running
        {
            Finding::dedup(&mut findings);
            problems.extend(
                findings
                    .into_iter()
                    .map(|it| Problem::Finding { finding: it.into() }),
            );
            real_build = Some(Box::new(RealBuild {
                programs: files,
                ..RealBuild::default()
            }));
        }
        if let Some((claim, scenario)) = self.verdict.zip(last) {
            let question = Question::from(evaluator);
            let [old, new] = question.evaluate_both(&scenario).map_err(aborted)?;
            let comparison = question.compare(&old, &new).map_err(Judgement::NotJudged)?;
            if comparison.verdict != claim.value {
                problems.push(Problem::Verdict {
                    line: claim.line,
                    expected: claim.value,
                    actual: comparison.verdict,
                    changes: comparison.changes,
                });
            }
        }
        Ok(Judgement::Judged {
            problems,
            findings,
            snapshot: self.snapshot_of(views),
            real_build,
            ran_on,
        })
    }

    fn snapshot_of(&self, views: Vec<Trace>) -> Option<Snapshot> {
        (!views.is_empty()).then(|| {
            let mut snapshot = Snapshot {
                steps: self.scenario.steps.clone(),
                traces: Vec::new(),
            };
            views.into_iter().for_each(|view| snapshot.push(view));
            snapshot
        })
    }

    /// A trace ends at the first failure. After one that `not` expects, the rest is traced again
    /// without that step. Each forwarding view holds only the steps that are new in it.
    fn attempts(&self, evaluator: Evaluator) -> Result<(Vec<Attempt>, Vec<Trace>), Box<Judgement>> {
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
        let whole =
            || {
                Vec::from_iter(attempts.iter().enumerate().map(|(left_out, it)| {
                    renumbered(it.trace.clone(), left_out, &views[..left_out])
                }))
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
            let mut commands = list.pipelines.iter().flat_map(|(_, commands)| commands);
            if commands
                .any(|it| matches!(it.program, CaseCommand::Step(n) if Some(n) == stopped_at))
            {
                break;
            }
        }
        problems
    }

    /// Adds the findings that fail the case to `problems`.
    fn apply_rules(
        &self,
        evaluator: Evaluator,
        attempts: Vec<Attempt>,
        problems: &mut Vec<Problem>,
    ) -> Result<Applied, Box<Judgement>> {
        let expected = self.findings.map(|claim| claim.value.as_slice());
        let fails = |finding: &Finding| match expected {
            Some([]) => finding.rule != Rule::UnknownArgument,
            _ => finding.is_error() && !expected.unwrap_or_default().contains(&finding.rule),
        };
        let (mut findings, mut build, count) = (Vec::<Finding>::new(), None, attempts.len());
        for (number, Attempt { scenario, trace }) in (1..).zip(attempts) {
            let evaluator = Evaluator {
                builds: evaluator.builds && number == count,
                explains: evaluator.toolchain.is_real(),
                ..evaluator
            };
            let mut evaluation = evaluator.judge(scenario, trace).map_err(aborted)?;
            // On a model, only a failure is worth the cost of its way, hop by hop.
            if !evaluator.explains && evaluation.report.findings.iter().any(fails) {
                evaluation = Evaluator {
                    explains: true,
                    ..evaluator
                }
                .judge(evaluation.scenario, evaluation.trace)
                .map_err(aborted)?;
            }
            let mut found = evaluation.report.findings;
            found.rotate_left(evaluation.found_by_build);
            found.retain(|new| !findings.iter().any(|known| known.is_same_fault(new)));
            findings.append(&mut found);
            build = evaluation.build;
        }
        if let Some(failure) = build
            .iter()
            .flat_map(|it| &it.failure)
            .find(|it| it.kind == FailureKind::TimedOut)
        {
            return Err(aborted(format!("timed out: {}", failure.reason())));
        }
        if let Some(claim) = self.findings {
            let missing = |rule: &&_| findings.iter().all(|finding| finding.rule != **rule);
            let line = claim.line;
            let missing = claim.value.iter().filter(missing);
            problems.extend(missing.map(|&rule| Problem::MissingFinding { line, rule }));
        }
        let failing = findings.extract_if(.., |finding| fails(finding));
        problems.extend(failing.map(|it| Problem::Finding { finding: it.into() }));
        Ok((findings, build.map(Box::new)))
    }

    /// The command lines that `model` gives the case.
    pub fn snapshot_on(&self, model: BuiltIn) -> Option<Snapshot> {
        let (_, views) = self
            .attempts(Evaluator::new(
                &Toolchain::BuiltIn(model),
                self.setting.ocloc,
            ))
            .ok()?;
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
                    match self.judge(&Toolchain::BuiltIn(*model)) {
                        Judgement::Judged { problems, .. } => {
                            problems.iter().filter_map(Problem::key).collect()
                        }
                        Judgement::NotJudged(_) => Vec::new(),
                    }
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
    let first_new = earlier
        .last()
        .and_then(|it| it.failure.as_ref())
        .map_or(0, |it| it.step + 1);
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
    let words = Vec::from_iter(
        directive
            .split(|c: char| c.is_whitespace() || "\"'{}[]".contains(c))
            .skip(1)
            .filter(|it| it.len() > 2),
    );
    let jobs = || attempts.iter().flat_map(|it| &it.trace.jobs);
    let names_tool = jobs().any(|job| words.contains(&job.tool.name()));
    let has = |job: &Job, word: &str| {
        job.tool.name() == word || job.args.iter().any(|it| it.contains(word))
    };
    let is_given = |word: &str| {
        attempts
            .iter()
            .flat_map(|it| it.scenario.steps.iter().flatten())
            .flat_map(|it| it.split([' ', '\'']))
            .any(|it| it == word)
    };
    let is_shown = |word: &str| {
        views
            .iter()
            .flat_map(|it| &it.jobs)
            .any(|job| has(job, word))
    };
    words.iter().any(|word| {
        jobs().any(|job| has(job, word)) && !is_shown(word) && (names_tool || !is_given(word))
    })
}

fn aborted(reason: impl ToString) -> Box<Judgement> {
    Judgement::NotJudged(NotJudged::new(Obstacle::Aborted, reason.to_string())).into()
}

/// Fails with the judgement if the trace says nothing of the flags.
fn conclusive_trace(evaluator: Evaluator, scenario: &Scenario) -> Result<Trace, Box<Judgement>> {
    let trace = evaluator.toolchain.trace(scenario).map_err(aborted)?;
    let why = match trace.inconclusive() {
        Some(why) if why.obstacle == Obstacle::Aborted => why,
        Some(why) => evaluator.unmodelled(scenario, &trace).unwrap_or(why),
        None => return Ok(trace),
    };
    Err(Judgement::NotJudged(why).into())
}
