//! Tries one path after another, as only back-references require.

use std::collections::HashSet;
use std::ops::Range;

use super::Match;
use super::program::{Automaton, Op};
use crate::problem::{Fuel, Result};
use crate::text::Haystack;

/// Past this, rounds are tried again, and the fuel ends the search.
const MAX_REMEMBERED_ROUNDS: usize = 1 << 16;

/// An instruction, and a position in the text.
type Place = (usize, usize);

enum Undo {
    /// A path not yet taken.
    Resume(Place),
    Restore {
        register: usize,
        value: Option<usize>,
    },
}

/// The longest match that starts where `window` does, and ends at one of the sorted `ends` in it.
pub(super) fn longest(
    program: &Automaton,
    haystack: Haystack<'_>,
    window: Range<usize>,
    ends: &[usize],
    fuel: &mut Fuel,
) -> Result<Option<Match>> {
    let bounds = 2 * program.groups + 2;
    fuel.spend(program.ops.len())?;
    let mut search = Backtracker {
        haystack,
        limit: window.end,
        registers: vec![None; bounds + program.ops.len()],
        first_loop_register: bounds,
        referenced: program.referenced_groups(),
        tried: HashSet::new(),
        trail: vec![Undo::Resume((0, window.start))],
    };
    let mut best: Option<Match> = None;
    while let Some(mut place) = search.resume() {
        let end = loop {
            // A step may add to the trail, so it costs more than one of a simulation.
            fuel.spend(2)?;
            let (pc, at) = place;
            let Some(op) = program.ops.get(pc) else {
                break Some(at);
            };
            match search.execute(op, pc, at) {
                Some(next) => place = next,
                None => break None,
            }
        };
        let end = end.filter(|end| ends.binary_search(end).is_ok());
        if let Some(end) = end.filter(|&end| best.as_ref().is_none_or(|best| end > best.span.end)) {
            best = Some(Match {
                span: window.start..end,
                bounds: search.registers[..bounds].to_vec(),
            });
            if end == window.end {
                break;
            }
        }
    }
    Ok(best)
}

struct Backtracker<'a> {
    haystack: Haystack<'a>,
    limit: usize,
    /// The groups' bounds, then for each loop where its current round began.
    registers: Vec<Option<usize>>,
    first_loop_register: usize,
    referenced: Vec<usize>,
    /// All that decides how a path goes on from the start of a loop's round: its place, and the
    /// bounds of the referenced groups.
    tried: HashSet<(Place, Vec<Option<usize>>)>,
    trail: Vec<Undo>,
}

impl Backtracker<'_> {
    fn resume(&mut self) -> Option<Place> {
        loop {
            match self.trail.pop()? {
                Undo::Resume(place) => return Some(place),
                Undo::Restore { register, value } => self.registers[register] = value,
            }
        }
    }

    /// Returns the next place, or `None` if this path fails.
    fn execute(&mut self, op: &Op, pc: usize, at: usize) -> Option<Place> {
        let Haystack { text, folded } = self.haystack;
        match *op {
            Op::Byte(_) | Op::Set(_) => {
                return (at < self.limit && op.consumes(folded[at])).then_some((pc + 1, at + 1));
            }
            Op::Assert(anchor) => return anchor.holds(text, at).then_some((pc + 1, at)),
            Op::Jump(ahead) => return Some((pc + ahead, at)),
            // LLVM compares the letters' case here even under `--ignore-case`.
            Op::BackReference { group, length } => {
                let captured =
                    text.get(self.registers[2 * group]?..self.registers[2 * group + 1]?)?;
                let is_equal = text[at..self.limit].starts_with(captured);
                return is_equal.then_some((pc + length + 1, at + captured.len()));
            }
            Op::Again(back) if self.registers[self.first_loop_register + pc - back] != Some(at) => {
                self.trail.push(Undo::Resume((pc + 1, at)));
                return Some((pc - back, at));
            }
            Op::Again(_) => {}
            Op::Fork(ahead) => self.trail.push(Undo::Resume((pc + ahead, at))),
            Op::Save(bound) => self.set(bound, at),
            Op::Loop(_) if !self.is_new_round(pc, at) => return None,
            Op::Loop(_) => self.set(self.first_loop_register + pc, at),
        }
        Some((pc + 1, at))
    }

    /// Without this, a loop with overlapping alternatives takes exponential time.
    fn is_new_round(&mut self, pc: usize, at: usize) -> bool {
        if self.tried.len() == MAX_REMEMBERED_ROUNDS {
            return true;
        }
        let bounds = |group: &usize| &self.registers[2 * group..2 * group + 2];
        let referenced_bounds = self.referenced.iter().flat_map(bounds).copied().collect();
        self.tried.insert(((pc, at), referenced_bounds))
    }

    fn set(&mut self, register: usize, at: usize) {
        let value = self.registers[register].replace(at);
        self.trail.push(Undo::Restore { register, value });
    }
}
