//! Running one set of flags on both sides of the comparison.

use fwdcheck_rules::{Delivery, Finding, FlagPlace, Rule};
use fwdcheck_toolchain::{Toolchain, ToolchainError};
use fwdcheck_trace::{OffloadModel, Scenario, Trace};

use crate::plan::Plan;
use crate::{Judgement, Verdict, rewrite};

/// What a build is audited for.
#[derive(Clone, Copy, Debug)]
pub struct Question<'a> {
    pub toolchain: &'a Toolchain,
    /// The toolchain that would replace `toolchain`. Without it, the new offload model replaces the old.
    pub against: Option<&'a Toolchain>,
    pub ocloc: fwdcheck_ocloc::Release,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Old,
    New,
}

impl Question<'_> {
    pub(crate) fn subject(&self) -> String {
        match self.against {
            None => format!("old and new offload model on {}", self.toolchain.title()),
            Some(against) => format!(
                "{} (old) and {} (new)",
                self.toolchain.title(),
                against.title()
            ),
        }
    }

    fn toolchain_of(&self, side: Side) -> &Toolchain {
        self.against
            .filter(|_| side == Side::New)
            .unwrap_or(self.toolchain)
    }

    /// Two toolchains are compared in the build's own model.
    fn model_of(&self, side: Side) -> Option<OffloadModel> {
        self.against.is_none().then_some(match side {
            Side::Old => OffloadModel::Old,
            Side::New => OffloadModel::New,
        })
    }

    fn scenario(&self, written: &Scenario, side: Side) -> Scenario {
        (self.model_of(side)).map_or_else(|| written.clone(), |model| written.forced_into(model))
    }

    pub(crate) fn trace(&self, written: &Scenario, side: Side) -> Result<Trace, ToolchainError> {
        match self.model_of(side) {
            Some(model) => self.toolchain.trace_in(written, model),
            None => self.toolchain_of(side).trace(written),
        }
    }

    pub(crate) fn delivery(
        &self,
        written: &Scenario,
        side: Side,
    ) -> Result<Delivery, ToolchainError> {
        Ok(Delivery::of(&self.trace(written, side)?, self.ocloc))
    }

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
    pub(crate) fn judge(&self, plan: &Plan) -> Result<(Judgement, Option<String>), ToolchainError> {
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
