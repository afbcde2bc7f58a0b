//! Running one set of flags on both sides of the comparison.

use fwdcheck_core::{Scenario, Trace};
use fwdcheck_rules::{Change, ChangeKind, Finding, FlagPlace, Product, Rule, SourceChange};
use fwdcheck_toolchain::{Toolchain, ToolchainError};

use crate::audit::plan::Recipe;
use crate::audit::question::{Outcome, Question, Side};
use crate::audit::{Judgement, Verdict};

/// One recipe on both sides.
pub struct Judged {
    pub plan: Recipe,
    /// With no rewrite yet.
    pub judgement: Judgement,
    /// Why the toolchain cannot run the flags.
    pub cannot_run: Option<String>,
    pub old: Outcome,
    /// What the old side really builds.
    pub built: Option<Product>,
    /// Of both sides.
    pub warnings: Vec<String>,
}

impl Question<'_> {
    /// The judgement of a target without device code.
    pub(crate) fn nothing_to_judge(&self) -> Judgement {
        Judgement {
            toolchain: self.toolchain.title(),
            against: self.against.map(Toolchain::title),
            steps: Vec::new(),
            verdict: Verdict::Same,
            changes: Vec::new(),
            findings: Vec::new(),
            rewrite: None,
            partial_rewrite: None,
            no_rewrite: None,
        }
    }

    pub(crate) fn judge(&self, plan: Recipe) -> Result<Judged, ToolchainError> {
        let written = plan.scenario();
        let [old, new] = [
            self.outcome(&written, Side::Old)?,
            self.outcome(&written, Side::New)?,
        ];
        let mut judgement = Judgement {
            steps: written.steps.clone(),
            ..self.nothing_to_judge()
        };
        let unmodelled = |side, trace| {
            self.toolchain_of(side)
                .unmodelled(&self.scenario(&written, side), trace)
        };
        let cannot_run = unmodelled(Side::Old, &old.trace)
            .or_else(|| unmodelled(Side::New, &new.trace))
            .or_else(|| old.trace.inconclusive())
            .or_else(|| new.trace.inconclusive());
        let mut built = None;
        if cannot_run.is_some() {
            judgement.verdict = Verdict::Unresolved;
        } else {
            let mut changes = old.product.changes_to(&new.product);
            if old.product.builds() {
                built = self.built(&written, Side::Old)?;
            }
            if let Some(before) = built.as_ref().filter(|_| new.product.builds())
                && let Some(after) = self.built(&written, Side::New)?
            {
                changes = with_witnessed(changes, before.changes_to(&after));
            }
            let sources = old.product.code.len().max(new.product.code.len());
            judgement.changes = changes
                .into_iter()
                .map(|it| described(it, sources, &plan))
                .collect();
            judgement.verdict =
                fwdcheck_rules::Verdict::of_changes(judgement.changes.iter()).into();
            judgement.findings = self.findings(&written, &new.trace, Side::New);
            // A flag that does nothing today is worth a word, even if the new model would take it up.
            for finding in self.findings(&written, &old.trace, Side::Old) {
                let is_same = |it: &Finding| it.rule == finding.rule && it.flag == finding.flag;
                if finding.rule == Rule::Ineffective && !judgement.findings.iter().any(is_same) {
                    judgement.findings.push(finding);
                }
            }
        }
        let warnings = [&old, &new].into_iter().flat_map(|it| &it.trace.warnings);
        Ok(Judged {
            warnings: warnings.map(|it| it.message.clone()).collect(),
            plan,
            judgement,
            cannot_run: cannot_run.map(|why| why.to_string()),
            old,
            built,
        })
    }

    /// The findings on one side, with their flags' positions in the steps as written.
    fn findings(&self, written: &Scenario, trace: &Trace, side: Side) -> Vec<Finding> {
        let run = self.scenario(written, side);
        let mut findings = self
            .toolchain_of(side)
            .check(&run, trace, self.ocloc)
            .findings;
        for finding in &mut findings {
            finding.flag = finding
                .flag
                .and_then(|position| written_position(position, &run, written));
        }
        findings
    }
}

/// The two scenarios differ only in the flags that select the offload model.
fn written_position(position: FlagPlace, run: &Scenario, written: &Scenario) -> Option<FlagPlace> {
    let (run, written) = (
        run.steps.get(position.step)?,
        written.steps.get(position.step)?,
    );
    let argument = run.get(position.index)?;
    let earlier = run[..position.index]
        .iter()
        .filter(|other| *other == argument)
        .count();
    let (index, _) = written
        .iter()
        .enumerate()
        .filter(|(_, other)| *other == argument)
        .nth(earlier)?;
    Some(FlagPlace { index, ..position })
}

/// The programs decide. Only the translator's options show in the compiler's words alone.
fn with_witnessed(said: Vec<SourceChange>, mut seen: Vec<SourceChange>) -> Vec<SourceChange> {
    if seen.iter().all(|it| it.change.kind > ChangeKind::OldFails) {
        seen.extend(
            said.into_iter()
                .filter(|it| it.change.message.contains("the translator option")),
        );
    }
    seen
}

/// Says whose kernels a change befalls, unless it is those of all of the plan's sources alike.
fn described(changed: SourceChange, all: usize, plan: &Recipe) -> Change {
    let SourceChange {
        mut change,
        sources,
        ..
    } = changed;
    let is_partial = !sources.is_empty() && sources.len() < all;
    let is_archived = !sources.is_empty() && sources.iter().all(|it| plan.is_archived(it));
    if is_archived && (is_partial || change.kind == ChangeKind::DeviceLost) {
        change.message += " for the kernels in static libraries";
    } else if is_partial {
        change.message += " for some of the objects";
    }
    change
}
