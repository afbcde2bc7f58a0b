//! From a regex's source to its instructions, refusing what LLVM refuses.

use super::bracket::{self, ByteSet, invalid};
use super::program::{Anchor, Automaton, Op};
use crate::problem::{Result, check_nesting, limit};
use crate::text::Cursor;

/// POSIX's `RE_DUP_MAX`.
const MAX_COUNT: usize = 255;
const MAX_OPS: usize = 1 << 20;

pub(super) fn compile(source: &[u8], ignore_case: bool) -> Result<Automaton> {
    let mut compiler = Compiler {
        rest: Cursor(source),
        ignore_case,
        ops: Vec::with_capacity(source.len().min(MAX_OPS) + 4),
        groups: 0,
        has_back_references: false,
    };
    compiler.alternation(0)?;
    if !compiler.rest.is_empty() {
        return invalid("`)` without `(`");
    }
    Ok(Automaton {
        ops: compiler.ops,
        groups: compiler.groups,
        has_back_references: compiler.has_back_references,
    })
}

struct Compiler<'a> {
    rest: Cursor<'a>,
    ignore_case: bool,
    ops: Vec<Op>,
    groups: usize,
    has_back_references: bool,
}

#[derive(Clone, Copy)]
struct Repeat {
    min: usize,
    max: Option<usize>,
}

impl Compiler<'_> {
    fn alternation(&mut self, depth: usize) -> Result<()> {
        check_nesting(depth)?;
        let mut exits = Vec::new();
        loop {
            let start = self.ops.len();
            while !matches!(self.rest.peek(), None | Some(b'|' | b')')) {
                self.repeated_atom(depth)?;
            }
            if self.ops.len() == start {
                return invalid("it is empty, or one of its alternatives is");
            }
            if !self.rest.eat("|") {
                break;
            }
            self.ops.insert(start, Op::Fork(self.ops.len() - start + 2));
            exits.push(self.ops.len());
            self.ops.push(Op::Jump(0));
        }
        for exit in exits {
            self.ops[exit] = Op::Jump(self.ops.len() - exit);
        }
        Ok(())
    }

    fn repeated_atom(&mut self, depth: usize) -> Result<()> {
        if self.repeat()?.is_some() {
            return invalid("a repeat has nothing to repeat");
        }
        self.reserve(1)?;
        let start = self.ops.len();
        if self.rest.eat("^") {
            // It cannot be repeated: the next call refuses that.
            self.ops.push(Op::Assert(Anchor::LineStart));
            return Ok(());
        }
        self.atom(depth)?;
        match self.repeat()? {
            Some(repeat) => self.apply(repeat, start),
            None => Ok(()),
        }
    }

    fn atom(&mut self, depth: usize) -> Result<()> {
        let op = match self.rest.next() {
            Some(b'(') => return self.group(depth),
            Some(b'$') => Op::Assert(Anchor::LineEnd),
            Some(b'.') => Op::Set(ByteSet::EMPTY.negated()),
            Some(b'[') if self.rest.eat("[:<:]]") => Op::Assert(Anchor::WordStart),
            Some(b'[') if self.rest.eat("[:>:]]") => Op::Assert(Anchor::WordEnd),
            Some(b'[') => Op::Set(bracket::parse(&mut self.rest, self.ignore_case)?),
            Some(b'\\') => match self.rest.next() {
                Some(digit @ b'1'..=b'9') => return self.back_reference(usize::from(digit - b'0')),
                Some(byte) => self.byte(byte),
                None => return invalid("it ends in a backslash"),
            },
            Some(byte) => self.byte(byte),
            None => return Ok(()),
        };
        self.ops.push(op);
        Ok(())
    }

    fn byte(&self, byte: u8) -> Op {
        match self.ignore_case {
            true => Op::Byte(byte.to_ascii_lowercase()),
            false => Op::Byte(byte),
        }
    }

    fn group(&mut self, depth: usize) -> Result<()> {
        self.groups += 1;
        let group = self.groups;
        self.ops.push(Op::Save(2 * group));
        if !self.rest.is_empty() && !self.rest.sees(")") {
            self.alternation(depth + 1)?;
        }
        if !self.rest.eat(")") {
            return invalid("`(` is not closed");
        }
        self.ops.push(Op::Save(2 * group + 1));
        Ok(())
    }

    fn back_reference(&mut self, group: usize) -> Result<()> {
        let find = |bound| {
            self.ops
                .iter()
                .position(|op| matches!(op, Op::Save(own) if *own == bound))
        };
        let (Some(open), Some(close)) = (find(2 * group), find(2 * group + 1)) else {
            return invalid("a back-reference names no finished group");
        };
        let length = close - open - 1;
        self.reserve(length)?;
        self.ops.push(Op::BackReference { group, length });
        self.ops.extend_from_within(open + 1..close);
        self.has_back_references = true;
        Ok(())
    }

    /// A `{` that no digit follows is an ordinary byte.
    fn repeat(&mut self) -> Result<Option<Repeat>> {
        let (min, max) = match self.rest.0 {
            [b'*', ..] => (0, None),
            [b'+', ..] => (1, None),
            [b'?', ..] => (0, Some(1)),
            [b'{', b'0'..=b'9', ..] => return self.counted_repeat().map(Some),
            _ => return Ok(None),
        };
        self.rest.next();
        Ok(Some(Repeat { min, max }))
    }

    fn counted_repeat(&mut self) -> Result<Repeat> {
        self.rest.next();
        let min = self.count()?;
        let max = match self.rest.eat(",") {
            false => Some(min),
            true if self.rest.peek().is_some_and(|byte| byte.is_ascii_digit()) => {
                Some(self.count()?)
            }
            true => None,
        };
        if !self.rest.eat("}") {
            return invalid(
                "`{` is not closed (a regex that ends in `}` needs parentheses around it)",
            );
        }
        if max.is_some_and(|max| max < min) {
            return invalid("a repeat's counts run backwards");
        }
        Ok(Repeat { min, max })
    }

    fn count(&mut self) -> Result<usize> {
        match self.rest.take_decimal().map(|count| count as usize) {
            Some(count @ ..=MAX_COUNT) => Ok(count),
            _ => invalid(&format!("a repeat's count is above {MAX_COUNT}")),
        }
    }

    /// Repeats the instructions from `start` on.
    fn apply(&mut self, Repeat { min, max }: Repeat, start: usize) -> Result<()> {
        let body = self.ops.split_off(start);
        self.reserve((body.len() + 3) * max.unwrap_or(min).max(1))?;
        if let Some(max) = max.filter(|_| min > 0 && body.len() > 1) {
            // LLVM divides a match among groups as if `x{2,4}` were written `xx?x?x`.
            for copy in 1..=max {
                if (min..max).contains(&copy) {
                    self.ops.push(Op::Fork(body.len() + 1));
                }
                self.ops.extend(&body);
            }
            return Ok(());
        }
        if let Some(max) = max {
            (0..min).for_each(|_| self.ops.extend(&body));
            for copies_left in (1..=max - min).rev() {
                self.ops.push(Op::Fork(copies_left * (body.len() + 1)));
                self.ops.extend(&body);
            }
            return Ok(());
        }
        // The loop is the last of the copies that have to match.
        (1..min).for_each(|_| self.ops.extend(&body));
        if min == 0 {
            self.ops.push(Op::Fork(body.len() + 3));
        }
        self.ops.push(Op::Loop(body.len() + 1));
        self.ops.extend(&body);
        self.ops.push(Op::Again(body.len() + 1));
        Ok(())
    }

    fn reserve(&self, more: usize) -> Result<()> {
        if self.ops.len() + more > MAX_OPS {
            return limit(format!(
                "with its repeats written out, the regex is longer than the limit of {MAX_OPS} elements"
            ));
        }
        Ok(())
    }
}
