//! An input line as a command that `clang -###` printed.

use std::borrow::Cow;
use std::ops::Range;

use crate::text::enclosing_lines;

pub(super) struct Command<'a> {
    /// In the input, without the line end.
    pub(super) line: Range<usize>,
    pub(super) arguments: Vec<Argument<'a>>,
}

pub(super) struct Argument<'a> {
    /// In the input, with its quotes.
    pub(super) span: Range<usize>,
    pub(super) value: Cow<'a, [u8]>,
}

/// Whether printing may change the byte, or unquoting may drop it.
pub(super) fn is_quoting(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'\\' | b'$')
}

impl<'a> Command<'a> {
    /// Splits the line of `input` that `offset` is on.
    pub(super) fn at(input: &'a [u8], offset: usize) -> Self {
        let line = enclosing_lines(input, offset..offset);
        let mut arguments = Vec::new();
        let mut at = line.start;
        while at < line.end {
            if input[at].is_ascii_whitespace() {
                at += 1;
                continue;
            }
            let (value, length) = first_argument(&input[at..line.end]);
            arguments.push(Argument {
                span: at..at + length,
                value,
            });
            at += length;
        }
        Self { line, arguments }
    }
}

/// The value of the argument that `text` starts with, and its length as printed.
fn first_argument(text: &[u8]) -> (Cow<'_, [u8]>, usize) {
    if let [b'"', inside @ ..] = text
        && let Some(end) = memchr::memchr2(b'"', b'\\', inside)
        && let [b'"'] | [b'"', b' ', ..] = inside[end..]
    {
        return (inside[..end].into(), end + 2);
    }
    let mut value = Vec::new();
    let mut quote = None;
    let mut bytes = text.iter().copied().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\\' => value.push(bytes.next().map_or(byte, |(_, escaped)| escaped)),
            _ if quote == Some(byte) => quote = None,
            _ if quote.is_some() => value.push(byte),
            b'"' | b'\'' => quote = Some(byte),
            _ if byte.is_ascii_whitespace() => return (value.into(), at),
            _ => value.push(byte),
        }
    }
    (value.into(), text.len())
}
