//! Runs all paths through a regex in step, in time linear in the text.

use std::mem;
use std::ops::Range;

use super::program::{Op, element_end};
use crate::problem::{Fuel, Result};

/// A path that waits for a byte at instruction `pc`.
#[derive(Clone, Copy)]
struct Thread {
    pc: usize,
    origin: usize,
}

/// Where two threads meet, the one that was added first survives.
#[derive(Default)]
pub(super) struct Simulation<'a> {
    ops: &'a [Op],
    text: &'a [u8],
    at: usize,
    /// The instruction at which a thread has matched.
    goal: usize,
    /// The origin of the thread that has reached the goal at this position.
    arrived: Option<usize>,
    live: Vec<Thread>,
    previous: Vec<Thread>,
    /// For each instruction, the last `round` in which a thread was there.
    visited: Vec<usize>,
    round: usize,
    pending: Vec<usize>,
    /// Instructions visited and not yet paid for.
    steps: usize,
}

impl<'a> Simulation<'a> {
    pub(super) fn new(ops: &'a [Op], text: &'a [u8]) -> Self {
        Self {
            ops,
            text,
            visited: vec![0; ops.len() + 1],
            ..Self::default()
        }
    }

    /// The leftmost longest match from `from` on. `next_start` skips to where one may start.
    pub(super) fn search(
        &mut self,
        from: usize,
        mut next_start: impl FnMut(usize) -> Option<usize>,
        fuel: &mut Fuel,
    ) -> Result<Option<Range<usize>>> {
        let mut best: Option<Range<usize>> = None;
        self.restart(from, self.ops.len());
        loop {
            if best.is_none() {
                if self.live.is_empty() && self.arrived.is_none() {
                    let Some(start) = next_start(self.at) else {
                        return Ok(None);
                    };
                    self.restart(start, self.ops.len());
                }
                self.spawn(0, self.at);
            }
            if let Some(origin) = self.arrived {
                best = Some(origin..self.at);
                self.live.retain(|thread| thread.origin <= origin);
            }
            if self.at == self.text.len() || (best.is_some() && self.live.is_empty()) {
                return Ok(best);
            }
            self.step(None, fuel)?;
        }
    }

    /// Finds the groups' bounds in a match by POSIX's rule: from left to right, each element takes
    /// the most that still lets the others match.
    pub(super) fn divide(
        &mut self,
        span: Range<usize>,
        last_group: usize,
        fuel: &mut Fuel,
    ) -> Result<Vec<Option<usize>>> {
        if last_group == 0 {
            return Ok(Vec::new());
        }
        let last_bound = 2 * last_group + 1;
        let mut bounds = vec![None; last_bound + 1];
        let (mut pc, mut at) = (0, span.start);
        while pc < self.ops.len() && bounds[last_bound].is_none() {
            let next = element_end(self.ops, pc);
            match self.ops[pc] {
                Op::Save(bound) if bound <= last_bound => bounds[bound] = Some(at),
                Op::Save(_) | Op::Assert(_) => {}
                Op::Byte(_) | Op::Set(_) => at += 1,
                _ => at = self.longest_share(pc..next, at..span.end, fuel)?,
            }
            pc = next;
        }
        Ok(bounds)
    }

    /// Where `element` ends, if it and all that follows it are to match exactly `span`.
    fn longest_share(
        &mut self,
        element: Range<usize>,
        span: Range<usize>,
        fuel: &mut Fuel,
    ) -> Result<usize> {
        let mut ends = self.ends(element.clone(), span.clone(), fuel)?;
        let [first, _, ..] = ends[..] else {
            return Ok(ends.pop().unwrap_or(span.start));
        };
        let mut later_ends = ends.into_iter().skip(1).peekable();
        self.restart(first, self.ops.len());
        self.spawn(element.end, first);
        while self.at < span.end {
            let newcomer = later_ends.next_if_eq(&(self.at + 1)).map(|_| element.end);
            self.step(newcomer, fuel)?;
        }
        Ok(self.arrived.unwrap_or(first))
    }

    /// Where, in ascending order, `element` can end if it starts where `span` does and stays in it.
    pub(super) fn ends(
        &mut self,
        element: Range<usize>,
        span: Range<usize>,
        fuel: &mut Fuel,
    ) -> Result<Vec<usize>> {
        let mut ends = Vec::new();
        self.restart(span.start, element.end);
        self.spawn(element.start, span.start);
        loop {
            ends.extend(self.arrived.map(|_| self.at));
            if self.at == span.end || self.live.is_empty() {
                break;
            }
            self.step(None, fuel)?;
        }
        Ok(ends)
    }

    fn restart(&mut self, at: usize, goal: usize) {
        (self.at, self.goal, self.arrived) = (at, goal, None);
        self.live.clear();
        self.round += 1;
    }

    /// Consumes a byte. A `newcomer` starts after it, ahead of all other threads.
    fn step(&mut self, newcomer: Option<usize>, fuel: &mut Fuel) -> Result<()> {
        let byte = self.text[self.at];
        mem::swap(&mut self.live, &mut self.previous);
        self.restart(self.at + 1, self.goal);
        if let Some(pc) = newcomer {
            self.spawn(pc, self.at);
        }
        for index in 0..self.previous.len() {
            let Thread { pc, origin } = self.previous[index];
            if self.ops[pc].consumes(byte) {
                self.spawn(pc + 1, origin);
            }
        }
        fuel.spend(mem::take(&mut self.steps))
    }

    /// Follows every path from `pc` up to where it needs a byte.
    #[inline]
    fn spawn(&mut self, mut pc: usize, origin: usize) {
        while let Some(next) = self.visit(pc, origin).or_else(|| self.pending.pop()) {
            pc = next;
        }
    }

    /// Returns the instruction with which this path goes on.
    #[inline]
    fn visit(&mut self, pc: usize, origin: usize) -> Option<usize> {
        if mem::replace(&mut self.visited[pc], self.round) == self.round {
            return None;
        }
        self.steps += 1;
        if pc == self.goal {
            self.arrived = Some(origin);
            return None;
        }
        match self.ops[pc] {
            Op::Byte(_) | Op::Set(_) => {
                self.live.push(Thread { pc, origin });
                return None;
            }
            Op::Assert(anchor) if !anchor.holds(self.text, self.at) => return None,
            Op::Jump(ahead) => return Some(pc + ahead),
            Op::Fork(ahead) => self.pending.push(pc + ahead),
            Op::Again(back) => self.pending.push(pc - back + 1),
            Op::Assert(_) | Op::Save(_) | Op::Loop(_) | Op::BackReference { .. } => {}
        }
        Some(pc + 1)
    }
}
