//! A compiled regex, and the facts about it that speed up a search.

use std::collections::BTreeSet;
use std::ops::Range;

use super::bracket::ByteSet;
use crate::text::is_name_byte;

/// One instruction. Distances are relative, so that a run of instructions can be copied.
#[derive(Clone, Copy)]
pub(super) enum Op {
    Byte(u8),
    Set(ByteSet),
    Assert(Anchor),
    /// Notes the position as a bound of a group.
    Save(usize),
    /// Goes on with the next instruction, or else this far ahead.
    Fork(usize),
    Jump(usize),
    /// Opens a loop whose `Again` is this far ahead.
    Loop(usize),
    /// Repeats the loop that opens this far back, or else goes on.
    Again(usize),
    /// Followed by a copy of the group, `length` long, which stands in for it in a simulation.
    BackReference {
        group: usize,
        length: usize,
    },
}

#[derive(Clone, Copy)]
pub(super) enum Anchor {
    LineStart,
    LineEnd,
    WordStart,
    WordEnd,
}

impl Anchor {
    pub(super) fn holds(self, text: &[u8], at: usize) -> bool {
        let (before, after) = (text[..at].last().copied(), text.get(at).copied());
        match self {
            Self::LineStart => matches!(before, None | Some(b'\n')),
            Self::LineEnd => matches!(after, None | Some(b'\n')),
            Self::WordStart => !before.is_some_and(is_name_byte) && after.is_some_and(is_name_byte),
            Self::WordEnd => before.is_some_and(is_name_byte) && !after.is_some_and(is_name_byte),
        }
    }
}

impl Op {
    pub(super) fn consumes(&self, byte: u8) -> bool {
        match self {
            Self::Byte(own) => *own == byte,
            Self::Set(set) => set.contains(byte),
            _ => false,
        }
    }
}

/// Where the element at `start` ends: a single instruction, or a whole repeat or alternation.
pub(super) fn element_end(ops: &[Op], start: usize) -> usize {
    let (mut pc, mut end) = (start, start + 1);
    while pc < end {
        end = match ops[pc] {
            Op::Fork(ahead) | Op::Jump(ahead) => end.max(pc + ahead),
            Op::Loop(length) | Op::BackReference { length, .. } => end.max(pc + length + 1),
            _ => end,
        };
        pc += 1;
    }
    end
}

pub(super) struct Automaton {
    pub(super) ops: Vec<Op>,
    pub(super) groups: usize,
    pub(super) has_back_references: bool,
}

/// Text that every match contains.
pub(super) struct RequiredText {
    pub(super) text: Vec<u8>,
    /// Every match starts with it.
    pub(super) is_prefix: bool,
}

impl Automaton {
    pub(super) fn referenced_groups(&self) -> Vec<usize> {
        let referenced = |op: &Op| match *op {
            Op::BackReference { group, .. } => Some(group),
            _ => None,
        };
        let groups: BTreeSet<_> = self.ops.iter().filter_map(referenced).collect();
        groups.into_iter().collect()
    }

    pub(super) fn required_text(&self) -> Option<RequiredText> {
        let mut longest: Option<RequiredText> = None;
        let mut pc = 0;
        while pc < self.ops.len() {
            let is_prefix = pc == 0;
            let mut text = Vec::new();
            while let Some(op @ (Op::Byte(_) | Op::Save(_) | Op::Assert(_))) = self.ops.get(pc) {
                if let Op::Byte(byte) = op {
                    text.push(*byte);
                }
                pc += 1;
            }
            if text.len() > longest.as_ref().map_or(0, |known| known.text.len()) {
                longest = Some(RequiredText { text, is_prefix });
            }
            if pc < self.ops.len() {
                pc = element_end(&self.ops, pc);
            }
        }
        longest
    }

    /// The bytes that a match can start with, or `None` if it can be empty.
    pub(super) fn first_bytes(&self) -> Option<ByteSet> {
        let mut first = ByteSet::EMPTY;
        let mut is_reached = vec![false; self.ops.len() + 1];
        is_reached[0] = true;
        // One pass is enough: a jump back leads only to what has been reached before.
        for (pc, op) in self.ops.iter().enumerate() {
            match *op {
                _ if !is_reached[pc] => {}
                Op::Byte(byte) => first.insert(byte),
                Op::Set(set) => first.extend(set),
                Op::Jump(ahead) => is_reached[pc + ahead] = true,
                Op::Fork(ahead) => (is_reached[pc + 1], is_reached[pc + ahead]) = (true, true),
                _ => is_reached[pc + 1] = true,
            }
        }
        (!is_reached[self.ops.len()]).then_some(first)
    }

    pub(super) fn spans_lines(&self) -> bool {
        self.ops.iter().any(|op| op.consumes(b'\n'))
    }
}

pub(crate) struct Match {
    pub(crate) span: Range<usize>,
    /// Where group `n` opens is at `2 * n`, and where it closes after that.
    pub(super) bounds: Vec<Option<usize>>,
}

impl Match {
    pub(crate) fn without_groups(span: Range<usize>) -> Self {
        Self {
            span,
            bounds: Vec::new(),
        }
    }

    pub(crate) fn group(&self, number: usize) -> Option<Range<usize>> {
        Some((*self.bounds.get(2 * number)?)?..(*self.bounds.get(2 * number + 1)?)?)
    }
}
