//! From joined links to targets with verdicts. Each distinct set of flags is judged once.

use std::collections::HashMap;
use std::sync::Arc;

use fwdcheck_flags::{Meaning, OffloadModel, Setting};
use fwdcheck_rules::{Change, ChangeKind, FlagPlace, Rule};
use fwdcheck_toolchain::ToolchainError;
use rayon::prelude::*;

use crate::build::Build;
use crate::flags::Flag;
use crate::join::{Joined, Unit};
use crate::plan::Recipe;
use crate::{Cause, Judgement, PlacedFlag, Question, Stage, Target, Unresolved, Verdict};

/// All that targets with equal flags have in common.
struct Judged {
    judgement: Arc<Judgement>,
    summary: String,
    cannot_run: Option<String>,
    /// The flags responsible, each with its index in its set.
    responsible: Vec<(String, Stage, usize, FlagPlace)>,
}

pub fn targets(
    joined: Vec<Joined>,
    build: &Build,
    question: &Question,
) -> Result<Vec<Target>, ToolchainError> {
    let (mut distinct, mut positions) = (Vec::new(), HashMap::new());
    for unit in joined.iter().flat_map(|target| &target.units) {
        positions.entry(unit.key(build)).or_insert_with(|| {
            distinct.push(unit);
            distinct.len() - 1
        });
    }
    let judged: Vec<_> = distinct
        .par_iter()
        .map(|unit| Judged::of(&unit.plan(build), question))
        .collect::<Result<_, _>>()?;
    let host_only = Judged {
        judgement: Arc::new(question.nothing_to_judge()),
        summary: "it links no device code".to_owned(),
        cannot_run: None,
        responsible: Vec::new(),
    };
    let target = |mut joined: Joined| {
        let units = std::mem::take(&mut joined.units);
        let units = units
            .iter()
            .map(|unit| (unit, &judged[positions[&unit.key(build)]]));
        for reason in units
            .clone()
            .filter_map(|(_, judged)| judged.cannot_run.clone())
        {
            joined.unresolved.push(Unresolved {
                cause: Cause::NotJudged,
                message: reason,
                place: joined.place.clone(),
            });
        }
        match units.min_by_key(|(_, judged)| judged.judgement.verdict) {
            Some((unit, worst)) => worst.target(joined, Some(unit), build),
            None => host_only.target(joined, None, build),
        }
    };
    Ok(joined.into_iter().map(target).collect())
}

impl Judged {
    fn of(plan: &Recipe, question: &Question) -> Result<Self, ToolchainError> {
        let (judgement, cannot_run) = question.judge(plan)?;
        Ok(Self {
            summary: summary(&judgement, question),
            responsible: responsible(plan, &judgement),
            judgement: Arc::new(judgement),
            cannot_run,
        })
    }

    fn target(&self, joined: Joined, unit: Option<&Unit>, build: &Build) -> Target {
        let Joined {
            id,
            place,
            unresolved,
            notes,
            ..
        } = joined;
        let placed = |(text, stage, index, position): &(String, Stage, usize, FlagPlace)| {
            let command = build.command(unit?.command_of_step(position.step)?);
            Some(PlacedFlag {
                text: text.clone(),
                stage: *stage,
                place: command.place_of_flag(*index).clone(),
                position: *position,
            })
        };
        let (verdict, summary) = match (unresolved.first(), self.judgement.verdict) {
            (None, verdict) => (verdict, self.summary.clone()),
            (Some(first), Verdict::Same | Verdict::Unresolved) => {
                (Verdict::Unresolved, first.message.clone())
            }
            (Some(_), _) => (
                Verdict::Unresolved,
                format!("as far as the input tells, {}", self.summary),
            ),
        };
        Target {
            id,
            verdict,
            summary,
            place,
            judgement: Arc::clone(&self.judgement),
            flags: self.responsible.iter().filter_map(placed).collect(),
            unresolved,
            notes,
        }
    }
}

fn summary(judgement: &Judgement, question: &Question) -> String {
    // A device that is gone says more than the options that moved.
    let gravity = |change: &&Change| match change.kind {
        ChangeKind::NewFails | ChangeKind::OldFails => 0,
        ChangeKind::DeviceLost => 1,
        ChangeKind::DeviceGained => 2,
        _ => 3,
    };
    match (
        judgement.changes.iter().min_by_key(gravity),
        judgement.changes.len(),
    ) {
        (None, _) if question.against.is_some() => {
            "each device gets the same from both toolchains".to_owned()
        }
        (None, _) => "each device gets the same in both models".to_owned(),
        (Some(only), 1) => only.message.clone(),
        (Some(gravest), count) => format!("{} (and {} more)", gravest.message, count - 1),
    }
}

/// The flags that the findings name or that hold a changed option; failing that, those that could.
fn responsible(plan: &Recipe, judgement: &Judgement) -> Vec<(String, Stage, usize, FlagPlace)> {
    let is_named = |position, by_ineffective: bool| {
        let mut findings = judgement.findings.iter();
        findings.any(|finding| {
            finding.flag == Some(position)
                && (finding.is_error() || (by_ineffective && finding.rule == Rule::Ineffective))
        })
    };
    let changed: Vec<_> = judgement
        .changes
        .iter()
        .filter_map(|change| change.option.as_deref()?.split(' ').next_back())
        .collect();
    let holds_change = |flag: &Flag| {
        flag.tokens()
            .iter()
            .flat_map(|token| token.split(' '))
            .any(|word| changed.contains(&word))
    };
    let is_explained = judgement.verdict == Verdict::Same
        || plan
            .flags()
            .any(|(flag, .., position)| is_named(position, false) || holds_change(flag));
    let is_suspect = |flag: &Flag| {
        use Meaning::{AddArches, DeviceLto, HostCompiler, Model, Set, Targets};
        use Setting::{Compression, DeviceLink, RelocatableDeviceCode};
        flag.is_for_backend()
            || matches!(
                flag.meaning(),
                Targets
                    | AddArches
                    | Model(OffloadModel::New)
                    | HostCompiler
                    | DeviceLto(true)
                    | Set(Compression | DeviceLink, true)
                    | Set(RelocatableDeviceCode, false)
            )
    };
    let has_suspect = plan.flags().any(|(flag, ..)| is_suspect(flag));
    plan.flags()
        .filter(|(flag, .., position)| {
            is_named(*position, true)
                || holds_change(flag)
                || (!is_explained
                    && (is_suspect(flag) || (!has_suspect && flag.sets(Setting::Sycl))))
        })
        .map(|(flag, stage, index, position)| (flag.text(), stage, index, position))
        .collect()
}
