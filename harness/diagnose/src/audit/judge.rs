//! Running one set of flags on both sides of the comparison.

use fwdcheck_core::{Quirk, Scenario};
use fwdcheck_rules::{Change, ChangeKind, Finding, FlagPlace, Rule, Verdict};
use fwdcheck_toolchain::{Evaluation, Evaluator, Question, Toolchain, ToolchainError};

use crate::audit::Judgement;
use crate::audit::plan::Recipe;

/// One recipe on both sides.
pub struct Judged {
    pub plan: Recipe,
    pub judgement: Judgement,
    /// Why the toolchain cannot run the flags.
    pub cannot_run: Option<String>,
    pub before: Evaluation,
    /// The flags without today's mistakes, and what was done to them.
    pub repaired: Option<Box<(Judged, Vec<String>)>>,
    /// Of both sides.
    pub warnings: Vec<String>,
}

impl Judgement {
    /// That of a target without device code.
    pub(crate) fn of_nothing(question: &Question) -> Self {
        Self {
            toolchain: question.evaluator.toolchain.title(),
            against: question.against.map(Toolchain::title),
            steps: Vec::new(),
            verdict: Verdict::Same,
            changes: Vec::new(),
            findings: Vec::new(),
            quirks: Vec::new(),
        }
    }
}

impl Judged {
    pub fn of(plan: Recipe, question: &Question) -> Result<Self, ToolchainError> {
        let written = plan.scenario();
        let [before, after] = question.evaluate_both(&written)?;
        let mut judgement = Judgement {
            steps: written.steps.clone(),
            verdict: Verdict::Unresolved,
            ..Judgement::of_nothing(question)
        };
        let comparison = question.compare(&before, &after);
        let cannot_run = comparison.as_ref().err().map(ToString::to_string);
        if let Ok(comparison) = comparison {
            let changes = comparison.changes.into_iter();
            judgement.verdict = comparison.verdict;
            judgement.changes = changes.map(|it| described(it, &plan)).collect();
            judgement.findings = findings(&after, &written).collect();
            judgement.quirks = quirks(&after, question);
            // A flag that does nothing today is worth a word, even if the new model would take it up.
            for finding in findings(&before, &written).filter(|it| it.rule == Rule::Ineffective) {
                let is_same = |it: &Finding| (it.rule, it.flag) == (finding.rule, finding.flag);
                if !judgement.findings.iter().any(is_same) {
                    judgement.findings.push(finding);
                }
            }
        }
        Ok(Self {
            warnings: warnings(&before, &after),
            plan,
            judgement,
            cannot_run,
            before,
            repaired: None,
        })
    }
}

pub fn warnings(before: &Evaluation, after: &Evaluation) -> Vec<String> {
    let all = before.trace.warnings.iter().chain(&after.trace.warnings);
    all.map(|it| it.message.clone()).collect()
}

/// The findings on one side, with their flags' positions in the steps as written.
fn findings(side: &Evaluation, written: &Scenario) -> impl Iterator<Item = Finding> {
    let as_written = |position| written_position(position, &side.scenario, written);
    let all = side.report.findings.iter();
    all.filter(|it| it.rule.is_of_forwarding())
        .map(move |it| it.clone().at(it.flag.and_then(as_written)))
}

/// The two scenarios differ only in the flags that select the offload model.
fn written_position(position: FlagPlace, run: &Scenario, written: &Scenario) -> Option<FlagPlace> {
    let run = run.steps.get(position.step)?;
    let written = written.steps.get(position.step)?;
    let argument = run.get(position.index)?;
    let earlier = run[..position.index].iter().filter(|it| *it == argument);
    let mut alike = (0..written.len()).filter(|at| written[*at] == *argument);
    let index = alike.nth(earlier.count())?;
    Some(FlagPlace { index, ..position })
}

/// Says whose kernels a change befalls, unless it is those of all of the plan's sources alike.
fn described(mut change: Change, plan: &Recipe) -> Change {
    let sources = std::mem::take(&mut change.kernels);
    let is_archived =
        !sources.is_empty() && sources.iter().all(|it| plan.is_archived(it.mangled()));
    if is_archived && (change.is_partial || change.kind == ChangeKind::DeviceLost) {
        change.message += " for the kernels in static libraries";
    } else if change.is_partial {
        change.message += " for some of the objects";
    }
    change
}

/// Those behind the worst finding after the change.
fn quirks(after: &Evaluation, question: &Question) -> Vec<Quirk> {
    let evaluator = Evaluator {
        toolchain: question.against.unwrap_or(question.evaluator.toolchain),
        ..question.evaluator
    };
    let counts = |it: &&Finding| it.is_error() && !it.is_of_register_default();
    let worst = after.report.findings.iter().find(counts).cloned();
    evaluator.causes(&after.scenario, worst.as_slice()).concat()
}
