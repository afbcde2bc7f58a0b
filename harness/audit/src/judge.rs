//! Running one set of flags on both sides of the comparison.

use fwdcheck_rules::{Finding, FlagPlace, Rule};
use fwdcheck_toolchain::{Toolchain, ToolchainError};
use fwdcheck_trace::{Scenario, Trace};

use crate::plan::Recipe;
use crate::question::{Question, Side};
use crate::{Judgement, Verdict, rewrite};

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

    /// Also gives the reason, if the toolchain cannot run the flags.
    pub(crate) fn judge(
        &self,
        plan: &Recipe,
    ) -> Result<(Judgement, Option<String>), ToolchainError> {
        let written = plan.scenario();
        let (old, new) = (
            self.trace(&written, Side::Old)?,
            self.trace(&written, Side::New)?,
        );
        let mut judgement = Judgement {
            steps: written.steps.clone(),
            ..self.nothing_to_judge()
        };
        let unmodelled = |side, trace| {
            self.toolchain_of(side)
                .unmodelled(&self.scenario(&written, side), trace)
        };
        let unmodelled = unmodelled(Side::Old, &old).or_else(|| unmodelled(Side::New, &new));
        if let Some(why) = unmodelled
            .or_else(|| old.inconclusive())
            .or_else(|| new.inconclusive())
        {
            judgement.verdict = Verdict::Unresolved;
            return Ok((judgement, Some(why.to_string())));
        }
        let comparison = fwdcheck_rules::compare(&old, &new, self.ocloc);
        (judgement.verdict, judgement.changes) = (comparison.verdict.into(), comparison.changes);
        judgement.findings = self.findings(&written, &new, Side::New);
        // A flag that does nothing today is worth a word, even if the new model would take it up.
        for finding in self.findings(&written, &old, Side::Old) {
            if finding.rule == Rule::Ineffective
                && !judgement
                    .findings
                    .iter()
                    .any(|known| known.rule == finding.rule && known.flag == finding.flag)
            {
                judgement.findings.push(finding);
            }
        }
        if matches!(judgement.verdict, Verdict::Changed | Verdict::Fails) {
            match rewrite::search(self, plan, &old)? {
                rewrite::Found::Whole(rewrite) => judgement.rewrite = Some(rewrite),
                rewrite::Found::Nothing { reason, partial } => {
                    (judgement.no_rewrite, judgement.partial_rewrite) = (Some(reason), partial)
                }
            }
        }
        Ok((judgement, None))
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
