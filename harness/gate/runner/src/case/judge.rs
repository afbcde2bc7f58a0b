//! Traces a plan, and holds the trace against its CHECK lines, the rules and its verdict.

use std::borrow::Cow;
use std::collections::HashMap;

use fwdcheck_core::{FailureKind, NotJudged, Obstacle, OffloadModel, Scenario, Trace, Witness};
use fwdcheck_rules::{self as rules, Finding, Rule};
use fwdcheck_toolchain::{BuiltIn, Toolchain, ToolchainError};

use super::host::CaseHost;
use super::plan::{CaseCommand, CasePlan};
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
        witness: Option<Box<Witness>>,
    },
    NotJudged(NotJudged),
}

/// The scenario without the steps that were refused before, and its trace.
struct Attempt<'a> {
    scenario: Cow<'a, Scenario>,
    trace: Trace,
}

impl CasePlan<'_> {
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
        let (attempts, views) = self.attempts(toolchain)?;
        let mut problems = self.run_commands(toolchain, &views);
        // A model has stopped at such a flag. A real compiler goes on, and can still fail a CHECK line.
        let unmodelled = (attempts.iter().filter(|_| toolchain.is_real()))
            .find_map(|it| toolchain.unmodelled(&it.scenario, &it.trace));
        if let Some(why) = unmodelled {
            return Ok(match problems.is_empty() {
                true => Judgement::NotJudged(why),
                false => Judgement::Judged {
                    problems,
                    findings: Vec::new(),
                    snapshot: self.snapshot_of(views),
                    witness: None,
                },
            });
        }
        let mut witness = match attempts.last().filter(|_| builds) {
            Some(last) => really_built(toolchain, last)?,
            None => None,
        };
        let findings = self.apply_rules(toolchain, &attempts, witness.as_deref(), &mut problems);
        if let Some(witness) = &mut witness {
            let refused = views.iter().rev().skip(1).flat_map(|view| &view.failure);
            let refused: Vec<_> = refused.map(|failure| failure.step).collect();
            let built = (0..self.scenario.steps.len()).filter(|step| !refused.contains(step));
            let built: Vec<_> = built.collect();
            witness.renumber(|step| built.get(step).copied());
        }
        if let Some((claim, last)) = self.verdict.zip(attempts.last()) {
            let scenario = &last.scenario;
            let in_model = |it| conclusive(toolchain, scenario, toolchain.trace_in(scenario, it));
            let (old, new) = (in_model(OffloadModel::Old)?, in_model(OffloadModel::New)?);
            let [old, new] =
                [&old, &new].map(|it| toolchain.known_part(scenario, it, self.setting.ocloc));
            let comparison = rules::compare(&old, &new, self.setting.ocloc);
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
            witness,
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
    fn attempts(
        &self,
        toolchain: &Toolchain,
    ) -> Result<(Vec<Attempt<'_>>, Vec<Trace>), Box<Judgement>> {
        let (mut attempts, mut views) = (Vec::new(), Vec::new());
        let total = self.scenario.steps.len();
        let mut scenario = Cow::Borrowed(&self.scenario);
        let mut first_new = 0;
        while first_new < total {
            let trace = conclusive(toolchain, &scenario, toolchain.trace(&scenario))?;
            // Every step that was left out stands before the new ones.
            let left_out = attempts.len();
            let mut view = trace.forwarding();
            let renumber = |step: &mut usize| {
                *step += left_out;
                *step >= first_new
            };
            view.jobs.retain_mut(|job| renumber(&mut job.step));
            view.warnings.retain_mut(|it| renumber(&mut it.step));
            view.failure.take_if(|it| !renumber(&mut it.step));
            let failed = view.failure.as_ref().map(|failure| failure.step);
            views.push(view);
            let refused = failed.filter(|step| self.refusals.contains(step));
            let rest = refused.map(|step| {
                let mut rest = Scenario::clone(&scenario);
                rest.steps.remove(step - left_out);
                (step + 1, Cow::Owned(rest))
            });
            attempts.push(Attempt { scenario, trace });
            let Some(rest) = rest else { break };
            (first_new, scenario) = rest;
        }
        Ok((attempts, views))
    }

    fn run_commands(&self, toolchain: &Toolchain, traces: &[Trace]) -> Vec<Problem> {
        let mut host = CaseHost {
            plan: self,
            toolchain,
            traces,
            files: Vec::new(),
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

    /// Adds the findings that fail the case to `problems`, and gives the others.
    fn apply_rules(
        &self,
        toolchain: &Toolchain,
        attempts: &[Attempt<'_>],
        witness: Option<&Witness>,
        problems: &mut Vec<Problem>,
    ) -> Vec<Finding> {
        let expected = self.findings.map(|claim| claim.value.as_slice());
        let fails = |finding: &Finding| match expected {
            Some([]) => finding.rule != Rule::UnknownArgument,
            _ => finding.is_error() && !expected.unwrap_or_default().contains(&finding.rule),
        };
        let mut findings: Vec<Finding> = Vec::new();
        for Attempt { scenario, trace } in attempts {
            // On a model, only a failure is worth the cost of its way, hop by hop.
            let quick = (!toolchain.is_real()).then(|| {
                toolchain
                    .findings(scenario, trace, self.setting.ocloc)
                    .unwrap_or_default()
            });
            let mut found = (quick.filter(|found| !found.iter().any(fails))).unwrap_or_else(|| {
                toolchain
                    .check(scenario, trace, self.setting.ocloc)
                    .findings
            });
            found.retain(|new| !findings.iter().any(|known| known.is_same_fault(new)));
            findings.append(&mut found);
        }
        if let Some((witness, last)) = witness.zip(attempts.last()) {
            let found = toolchain.check_program(
                &last.scenario,
                &last.trace,
                &findings,
                witness,
                self.setting.ocloc,
            );
            findings.extend(found);
        }
        if let Some(claim) = self.findings {
            let missing = |rule: &&_| findings.iter().all(|finding| finding.rule != **rule);
            let line = claim.line;
            let missing = claim.value.iter().filter(missing);
            problems.extend(missing.map(|&rule| Problem::MissingFinding { line, rule }));
        }
        let failing = findings.extract_if(.., |finding| fails(finding));
        problems.extend(failing.map(|it| Problem::Finding { finding: it.into() }));
        findings
    }

    /// The command lines that `model` gives the case.
    pub fn snapshot_on(&self, model: BuiltIn) -> Option<Snapshot> {
        match self.judge(&Toolchain::BuiltIn(model)) {
            Judgement::Judged { snapshot, .. } => snapshot,
            Judgement::NotJudged(_) => None,
        }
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

fn really_built(
    toolchain: &Toolchain,
    attempt: &Attempt<'_>,
) -> Result<Option<Box<Witness>>, Box<Judgement>> {
    let aborted = |reason: String| Judgement::NotJudged(NotJudged::new(Obstacle::Aborted, reason));
    let witness = toolchain.witness(&attempt.scenario, &attempt.trace);
    let witness = witness.map_err(|error| aborted(error.to_string()))?;
    match witness.as_ref().and_then(|it| it.failure.as_ref()) {
        Some(failure) if failure.kind == FailureKind::TimedOut => {
            Err(aborted(format!("timed out: {}", failure.reason())).into())
        }
        _ => Ok(witness.map(Box::new)),
    }
}

/// Fails with the judgement if the trace says nothing of the flags.
fn conclusive(
    toolchain: &Toolchain,
    scenario: &Scenario,
    traced: Result<Trace, ToolchainError>,
) -> Result<Trace, Box<Judgement>> {
    let not_judged = match traced {
        Err(error) => NotJudged::new(Obstacle::Aborted, error.to_string()),
        Ok(trace) => match trace.inconclusive() {
            Some(why) if why.obstacle == Obstacle::Aborted => why,
            Some(why) => toolchain.unmodelled(scenario, &trace).unwrap_or(why),
            None => return Ok(trace),
        },
    };
    Err(Judgement::NotJudged(not_judged).into())
}
