//! A judgement as the verdict of one target.

use std::sync::Arc;

use fwdcheck_core::flags::{Meaning, OffloadModel, Setting};
use fwdcheck_rules::{Change, ChangeKind, FlagPlace, Rule, Verdict};
use fwdcheck_toolchain::Question;

use crate::audit::build::Build;
use crate::audit::flags::Flag;
use crate::audit::join::{Joined, Unit};
use crate::audit::judge::Judged;
use crate::audit::plan::Recipe;
use crate::audit::{Judgement, PlacedFlag, Stage, Target};

/// All that targets with equal flags have in common.
pub struct Explained {
    pub judgement: Arc<Judgement>,
    summary: String,
    /// The flags responsible, each with its index in its set.
    responsible: Vec<(String, Stage, usize, FlagPlace)>,
}

impl Explained {
    pub fn of(judged: &Judged, question: &Question) -> Self {
        Self {
            summary: summary(&judged.judgement, question).to_owned(),
            responsible: responsible(&judged.plan, &judged.judgement),
            judgement: Arc::new(judged.judgement.clone()),
        }
    }

    pub fn host_only(question: &Question) -> Self {
        Self {
            judgement: Arc::new(Judgement::of_nothing(question)),
            summary: "it links no device code".to_owned(),
            responsible: Vec::new(),
        }
    }

    pub fn target(&self, joined: &Joined, unit: Option<&Unit>, build: &Build) -> Target {
        let placed = |(text, stage, index, position): &(String, Stage, usize, FlagPlace)| {
            let command = build.command(unit?.command_of_step(position.step)?);
            Some(PlacedFlag {
                text: text.clone(),
                stage: *stage,
                place: command.place_of_flag(*index).clone(),
                position: *position,
            })
        };
        let (verdict, summary) = match (joined.unresolved.first(), self.judgement.verdict) {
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
            id: joined.id.clone(),
            key: joined.key.clone(),
            verdict,
            summary,
            summarised_change: gravest(&self.judgement),
            place: joined.place.clone(),
            judgement: Arc::clone(&self.judgement),
            rewrite: None,
            partial_rewrite: None,
            no_rewrite: None,
            flags: self.responsible.iter().filter_map(placed).collect(),
            unresolved: joined.unresolved.clone(),
            notes: joined.notes.clone(),
        }
    }
}

fn gravest(judgement: &Judgement) -> Option<usize> {
    // A device that is gone says more than the options that moved.
    let gravity = |change: &Change| match change.kind {
        ChangeKind::NewFails | ChangeKind::OldFails => 0,
        ChangeKind::DeviceLost | ChangeKind::GpuFails | ChangeKind::GpuCompiles => 1,
        ChangeKind::DeviceGained => 2,
        // A default that goes is the least loss.
        _ if change.is_of_register_default() => 4,
        _ => 3,
    };
    (0..judgement.changes.len()).min_by_key(|at| gravity(&judgement.changes[*at]))
}

fn summary<'a>(judgement: &'a Judgement, question: &Question) -> &'a str {
    match gravest(judgement) {
        Some(at) => &judgement.changes[at].message,
        None if question.against.is_some() => "each device gets the same from both toolchains",
        None => "each device gets the same in both offload models",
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
    let options = judgement.changes.iter().flat_map(|it| &it.option);
    let changed = Vec::from_iter(options.filter_map(|it| it.split(' ').next_back()));
    let holds_change = |flag: &Flag| {
        let holds = |token: &String| token.split(' ').any(|word| changed.contains(&word));
        flag.tokens().iter().any(holds)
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
