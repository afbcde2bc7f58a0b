//! The plans that combinations of moves lead to.

use std::collections::{HashMap, HashSet};

use super::calls::Original;
use super::moves::{MOVES, Move};
use crate::audit::flags::{Flag, FlagSet};
use crate::audit::plan::Recipe;

/// These bound the search on flags to which nearly every move applies, and on huge ones.
const MAX_CANDIDATES: usize = 2048;
const MAX_SEARCHED_BYTES: usize = 8 << 20;

#[derive(Clone)]
pub struct Candidate {
    pub plan: Recipe,
    pub moves: Vec<&'static Move>,
}

impl Candidate {
    pub fn caveats(&self) -> usize {
        self.moves.iter().filter(|it| it.caveat.is_some()).count()
    }
}

/// For each compile step, the flags that it must have because other links take its objects too.
pub type Pins<'a> = &'a [Option<&'a FlagSet>];

/// The plan with its pins alone, and then each distinct combination of moves, the smallest change first.
pub fn candidates(plan: &Recipe, pins: Pins, original: &Original) -> Vec<Candidate> {
    let settle = |mut moved: Recipe| {
        let added = moved.compiles.len() - plan.compiles.len();
        let own = plan.link.iter().take(added);
        let before = own.chain(&plan.compiles).chain(&plan.link);
        for (set, before) in moved.sets_mut().zip(before) {
            as_patched(set, before);
        }
        for (set, pin) in moved.compiles[added..].iter_mut().zip(pins) {
            pin.iter().for_each(|pin| set.clone_from(pin));
        }
        moved
    };
    let start = settle(plan.clone());
    let mut seen = HashSet::from([start.clone()]);
    let mut candidates = vec![Candidate {
        plan: start,
        moves: Vec::new(),
    }];
    let bytes: usize = plan.flags().map(|(flag, ..)| flag.text().len()).sum();
    let limit = (MAX_SEARCHED_BYTES / (bytes + 1)).clamp(1, MAX_CANDIDATES);
    for step in MOVES {
        for index in 0..candidates.len().min(limit) {
            let mut moved = candidates[index].plan.clone();
            (step.apply)(&mut moved, original);
            if moved == candidates[index].plan {
                continue;
            }
            let moved = settle(moved);
            if seen.insert(moved.clone()) {
                let moves = [&candidates[index].moves[..], &[step]].concat();
                candidates.push(Candidate { plan: moved, moves });
            }
        }
    }
    candidates[1..]
        .sort_by_cached_key(|it| (it.caveats(), distance(plan, &it.plan), it.moves.len()));
    candidates
}

/// The flags of `set` that `other` lacks, as often as it lacks them.
pub fn surplus<'a>(set: &'a [Flag], other: &[Flag]) -> Vec<&'a Flag> {
    let mut counts = HashMap::<_, usize>::new();
    for flag in other {
        *counts.entry(flag).or_default() += 1;
    }
    let is_surplus = |flag: &&Flag| match counts.get_mut(*flag) {
        Some(count @ 1..) => {
            *count -= 1;
            false
        }
        _ => true,
    };
    set.iter().filter(is_surplus).collect()
}

/// Orders the flags as a patch leaves them: those that stay in their places, and new ones after them.
pub fn as_patched(set: &mut FlagSet, before: &FlagSet) {
    let removed = Vec::from_iter(surplus(&before.flags, &set.flags).into_iter().cloned());
    let kept = surplus(&before.flags, &removed);
    let added = surplus(&set.flags, &before.flags);
    set.flags = kept.into_iter().chain(added).cloned().collect();
}

/// How many words one has to add or remove.
fn distance(from: &Recipe, to: &Recipe) -> usize {
    let mut balance: HashMap<_, isize> = HashMap::new();
    for (plan, sign) in [(from, 1), (to, -1)] {
        for (flag, stage, ..) in plan.flags() {
            for word in flag.arguments().flat_map(|it| it.split([' ', ','])) {
                *balance.entry((stage, word)).or_default() += sign;
            }
        }
    }
    let words: usize = balance.values().map(|count| count.unsigned_abs()).sum();
    words + to.whole - from.whole
}
