//! The search for the smallest change of flags that keeps their old meaning on both sides.

mod calls;
mod gpu_options;
mod moves;
mod targets;
mod text;

use std::collections::{HashMap, HashSet};

use fwdcheck_rules::{Change, ChangeKind, Delivery};
use fwdcheck_toolchain::{Toolchain, ToolchainError};
use fwdcheck_trace::{Trace, Triple};

use self::calls::Original;
use self::moves::{MOVES, Move};
use crate::plan::Recipe;
use crate::question::Side;
use crate::{Question, Rewrite};

/// These bound the search on flags to which nearly every move applies, and on huge ones.
const MAX_CANDIDATES: usize = 2048;
const MAX_SEARCHED_BYTES: usize = 8 << 20;
/// How many candidates a real compiler is asked about, at a few seconds each.
const MAX_REAL_TRIES: usize = 24;

pub enum Found {
    Whole(Rewrite),
    Nothing {
        reason: String,
        partial: Option<Rewrite>,
    },
}

struct Candidate {
    plan: Recipe,
    moves: Vec<&'static Move>,
}

pub fn search(question: &Question, plan: &Recipe, old: &Trace) -> Result<Found, ToolchainError> {
    let original = Original {
        calls: calls::of(old),
        ocloc: question.ocloc,
    };
    let goal = Goal {
        question: *question,
        delivery: Delivery::of(old, question.ocloc),
    };
    // A real release's model sifts the candidates first, in a thousandth of the time.
    let has_real = question.toolchain.is_real() || question.against.is_some_and(Toolchain::is_real);
    let model_of = |toolchain: &Toolchain| toolchain.release().map(Toolchain::from);
    let (model, against_model) = (
        model_of(question.toolchain),
        question.against.and_then(model_of),
    );
    let sieve = match model
        .as_ref()
        .filter(|_| has_real && against_model.is_some() == question.against.is_some())
    {
        Some(toolchain) => Some(Goal::of(
            plan,
            Question {
                toolchain,
                against: against_model.as_ref(),
                ..*question
            },
        )?),
        None => None,
    };

    let mut tries = if has_real { MAX_REAL_TRIES } else { usize::MAX };
    let mut partial = None;
    let mut is_only_jit = false;
    for (index, candidate) in candidates(plan, &original).iter().enumerate() {
        let is_worth_trying = |left: Option<Vec<Change>>| {
            left.is_some_and(|left| left.is_empty() || (partial.is_none() && !is_only_jit))
        };
        if let Some(sieve) = &sieve
            && !is_worth_trying(sieve.jit_changes_left(&candidate.plan)?)
        {
            continue;
        }
        match goal.jit_changes_left(&candidate.plan)? {
            Some(left) if left.is_empty() && index > 0 => {
                return Ok(Found::Whole(candidate.rewrite(&left)));
            }
            Some(_) if index == 0 => is_only_jit = true,
            Some(left) if partial.is_none() && !is_only_jit => {
                partial = Some(candidate.rewrite(&left))
            }
            _ => {}
        }
        tries -= 1;
        if tries == 0 {
            break;
        }
    }
    let reason = if is_only_jit || partial.is_some() {
        "no flags are known that give a JIT image its old options on the new side"
    } else {
        "none of the known changes of flags keeps the old meaning on both sides"
    };
    Ok(Found::Nothing {
        reason: reason.to_owned(),
        partial,
    })
}

/// The original's delivery on the old side.
struct Goal<'a> {
    question: Question<'a>,
    delivery: Delivery,
}

impl<'a> Goal<'a> {
    fn of(original: &Recipe, question: Question<'a>) -> Result<Self, ToolchainError> {
        let delivery = question.delivery(&original.scenario(), Side::Old)?;
        Ok(Self { question, delivery })
    }

    /// What still changes for JIT images on the new side, if `plan` meets the goal in all else.
    fn jit_changes_left(&self, plan: &Recipe) -> Result<Option<Vec<Change>>, ToolchainError> {
        let scenario = plan.scenario();
        let changes = |side| -> Result<_, ToolchainError> {
            let delivery = self.question.delivery(&scenario, side)?;
            let mut changes = self.delivery.changes_to(&delivery);
            // These two are no part of a verdict either; a move that affects them says so.
            changes.retain(|change| {
                !matches!(
                    change.kind,
                    ChangeKind::Library | ChangeKind::PostLinkTarget
                )
            });
            Ok(delivery.builds().then_some(changes))
        };
        let is_of_jit = |change: &Change| {
            let triple = change.device.as_ref().map(|device| device.triple());
            triple.is_some_and(Triple::is_jit)
                && !matches!(
                    change.kind,
                    ChangeKind::DeviceLost | ChangeKind::DeviceGained
                )
        };
        let Some(left) = changes(Side::New)?.filter(|left| left.iter().all(is_of_jit)) else {
            return Ok(None);
        };
        Ok(changes(Side::Old)?
            .is_some_and(|changes| changes.is_empty())
            .then_some(left))
    }
}

/// The plan itself, and then each distinct combination of moves, the smallest change first.
fn candidates(plan: &Recipe, original: &Original) -> Vec<Candidate> {
    let mut seen = HashSet::from([plan.clone()]);
    let mut candidates = vec![Candidate {
        plan: plan.clone(),
        moves: Vec::new(),
    }];
    let bytes: usize = plan.flags().map(|(flag, ..)| flag.text().len()).sum();
    let limit = (MAX_SEARCHED_BYTES / (bytes + 1)).clamp(1, MAX_CANDIDATES);
    for step in MOVES {
        for index in 0..candidates.len().min(limit) {
            let mut moved = candidates[index].plan.clone();
            (step.apply)(&mut moved, original);
            if moved != candidates[index].plan && seen.insert(moved.clone()) {
                let moves = [&candidates[index].moves[..], &[step]].concat();
                candidates.push(Candidate { plan: moved, moves });
            }
        }
    }
    candidates.sort_by_cached_key(|candidate| {
        (
            candidate.caveats().count(),
            distance(plan, &candidate.plan),
            candidate.moves.len(),
        )
    });
    candidates
}

/// How many words one has to add or remove.
fn distance(from: &Recipe, to: &Recipe) -> usize {
    let mut balance: HashMap<_, isize> = HashMap::new();
    for (plan, sign) in [(from, 1), (to, -1)] {
        for (flag, stage, ..) in plan.flags() {
            for word in flag
                .arguments()
                .flat_map(|argument| argument.split([' ', ',']))
            {
                *balance.entry((stage, word)).or_default() += sign;
            }
        }
    }
    balance.values().map(|count| count.unsigned_abs()).sum()
}

impl Candidate {
    fn caveats(&self) -> impl Iterator<Item = &'static str> {
        self.moves.iter().filter_map(|step| step.caveat)
    }

    fn rewrite(&self, left: &[Change]) -> Rewrite {
        let left = left.iter().map(|change| change.message.clone());
        Rewrite {
            steps: self.plan.scenario().steps,
            shell: text::shell(&self.plan),
            cmake: text::cmake(&self.plan),
            advice: self
                .moves
                .iter()
                .map(|step| step.advice.to_owned())
                .collect(),
            caveats: self.caveats().map(str::to_owned).chain(left).collect(),
        }
    }
}
