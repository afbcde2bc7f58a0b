//! Bracket expressions, such as `[^a-z[:digit:]]`. A backslash is an ordinary byte in them.

use crate::problem::{Result, syntax};
use crate::text::{Cursor, is_blank};

#[derive(Clone, Copy)]
pub(super) struct ByteSet([u64; 4]);

impl ByteSet {
    pub(super) const EMPTY: Self = Self([0; 4]);

    pub(super) fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte / 64)] & (1 << (byte % 64)) != 0
    }

    pub(super) fn insert(&mut self, byte: u8) {
        self.0[usize::from(byte / 64)] |= 1 << (byte % 64);
    }

    pub(super) fn extend(&mut self, other: Self) {
        self.0 = std::array::from_fn(|word| self.0[word] | other.0[word]);
    }

    /// Everything else but the newline, which neither `.` nor `[^x]` matches.
    pub(super) fn negated(mut self) -> Self {
        self.insert(b'\n');
        Self(self.0.map(|word| !word))
    }
}

/// Parses what follows the opening `[`.
pub(super) fn parse(rest: &mut Cursor<'_>, ignore_case: bool) -> Result<ByteSet> {
    let mut set = ByteSet::EMPTY;
    let is_negated = rest.eat("^");
    if let Some(first @ (b']' | b'-')) = rest.peek() {
        rest.next();
        set.insert(first);
    }
    while !(rest.is_empty() || rest.sees("]") || rest.sees("-]")) {
        parse_term(rest, &mut set)?;
    }
    if rest.eat("-") {
        set.insert(b'-');
    }
    if !rest.eat("]") {
        return invalid("`[` is not closed");
    }
    if ignore_case {
        for upper in b'A'..=b'Z' {
            if set.contains(upper) {
                set.insert(upper.to_ascii_lowercase());
            }
        }
    }
    Ok(if is_negated { set.negated() } else { set })
}

fn parse_term(rest: &mut Cursor<'_>, set: &mut ByteSet) -> Result<()> {
    if rest.sees("-") {
        return invalid("`-` in brackets must be first, last or in a range");
    }
    if rest.eat("[:") {
        let Some(is_member) = rest.take_until(":]").and_then(class) else {
            return invalid("unknown character class");
        };
        (0..128).filter(is_member).for_each(|byte| set.insert(byte));
    } else if rest.eat("[=") {
        if rest.sees("-") || rest.sees("]") {
            return invalid("unknown collating element");
        }
        set.insert(collating_element(rest, "=]")?);
    } else {
        let first = parse_symbol(rest)?;
        let is_range = !rest.sees("-]") && rest.eat("-");
        let last = if is_range { parse_symbol(rest)? } else { first };
        // LLVM orders the ends of a range as signed chars.
        let range = first.cast_signed()..=last.cast_signed();
        if range.is_empty() {
            return invalid("a range runs backwards");
        }
        range.for_each(|byte| set.insert(byte.cast_unsigned()));
    }
    Ok(())
}

fn parse_symbol(rest: &mut Cursor<'_>) -> Result<u8> {
    if rest.eat("[.") {
        return collating_element(rest, ".]");
    }
    rest.next().map_or_else(|| invalid("`[` is not closed"), Ok)
}

fn collating_element(rest: &mut Cursor<'_>, closer: &str) -> Result<u8> {
    match rest.take_until(closer) {
        Some(&[byte]) => Ok(byte),
        _ => invalid("a collating element must be one character"),
    }
}

fn class(name: &[u8]) -> Option<fn(&u8) -> bool> {
    Some(match name {
        b"alnum" => u8::is_ascii_alphanumeric,
        b"alpha" => u8::is_ascii_alphabetic,
        b"blank" => |&byte| is_blank(byte),
        b"cntrl" => |&byte| byte != 0 && byte.is_ascii_control(),
        b"digit" => u8::is_ascii_digit,
        b"graph" => u8::is_ascii_graphic,
        b"lower" => u8::is_ascii_lowercase,
        b"print" => |byte| matches!(byte, b' '..=b'~'),
        b"punct" => u8::is_ascii_punctuation,
        b"space" => |byte| matches!(byte, b' ' | b'\t'..=b'\r'),
        b"upper" => u8::is_ascii_uppercase,
        b"xdigit" => u8::is_ascii_hexdigit,
        _ => return None,
    })
}

pub(super) fn invalid<T>(reason: &str) -> Result<T> {
    syntax(format!("invalid regex: {reason}"))
}
