//! Text as bytes: neither file has to be UTF-8.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr, memchr_iter, memchr2, memmem, memrchr};

pub(crate) fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

pub(crate) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Turns CRLF into LF and, unless `strict`, each run of blanks into one space.
pub(crate) fn canonicalize(text: &[u8], strict: bool) -> Cow<'_, [u8]> {
    let is_clean = if strict {
        memchr(b'\r', text).is_none()
    } else {
        memchr2(b'\r', b'\t', text).is_none() && memmem::find(text, b"  ").is_none()
    };
    if is_clean {
        return Cow::Borrowed(text);
    }
    let mut clean = vec![0; text.len()];
    let mut length = 0;
    let mut previous = 0;
    for &byte in text {
        let byte = if byte == b'\t' && !strict { b' ' } else { byte };
        let overwrites =
            (previous, byte) == (b'\r', b'\n') || (!strict && (previous, byte) == (b' ', b' '));
        length -= usize::from(overwrites);
        clean[length] = byte;
        length += 1;
        previous = byte;
    }
    clean.truncate(length);
    Cow::Owned(clean)
}

/// The whole lines that `span` touches, without the last one's line end.
pub(crate) fn enclosing_lines(text: &[u8], span: Range<usize>) -> Range<usize> {
    let last = span.end.saturating_sub(1).max(span.start);
    let start = memrchr(b'\n', &text[..span.start]).map_or(0, |newline| newline + 1);
    start..line_end(text, last)
}

pub(crate) fn line_end(text: &[u8], from: usize) -> usize {
    memchr(b'\n', &text[from..]).map_or(text.len(), |offset| from + offset)
}

/// Finds the line of an offset.
pub(crate) struct LineIndex(Vec<usize>);

impl LineIndex {
    pub(crate) fn new(text: &[u8]) -> Self {
        Self(memchr_iter(b'\n', text).collect())
    }

    /// From 1.
    pub(crate) fn line_of(&self, offset: usize) -> usize {
        self.0.partition_point(|&newline| newline < offset) + 1
    }
}

pub(crate) fn show(text: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(text)
}

/// Text to search. Under `--ignore-case`, patterns are lower-cased and held against `folded`,
/// while variables take their values from `text`.
#[derive(Clone, Copy)]
pub(crate) struct Haystack<'a> {
    pub(crate) text: &'a [u8],
    pub(crate) folded: &'a [u8],
}

impl Haystack<'_> {
    pub(crate) fn slice(self, range: Range<usize>) -> Self {
        Self {
            text: &self.text[range.clone()],
            folded: &self.folded[range],
        }
    }
}

pub(crate) fn fold(text: &[u8], ignore_case: bool) -> Cow<'_, [u8]> {
    if ignore_case {
        Cow::Owned(text.to_ascii_lowercase())
    } else {
        Cow::Borrowed(text)
    }
}

/// The unread rest of a text that is being parsed.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a>(pub(crate) &'a [u8]);

impl<'a> Cursor<'a> {
    pub(crate) fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn peek(self) -> Option<u8> {
        self.0.first().copied()
    }

    pub(crate) fn sees(self, prefix: &str) -> bool {
        self.0.starts_with(prefix.as_bytes())
    }

    pub(crate) fn next(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    pub(crate) fn eat(&mut self, prefix: &str) -> bool {
        let seen = self.sees(prefix);
        if seen {
            self.take(prefix.len());
        }
        seen
    }

    pub(crate) fn take(&mut self, length: usize) -> &'a [u8] {
        let (taken, rest) = self.0.split_at(length);
        self.0 = rest;
        taken
    }

    pub(crate) fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        self.take(self.0.iter().take_while(|&&byte| wanted(byte)).count())
    }

    /// Takes what stands before `separator` and drops that too; takes nothing if there is none.
    pub(crate) fn take_until(&mut self, separator: &str) -> Option<&'a [u8]> {
        let taken = self.take(memmem::find(self.0, separator.as_bytes())?);
        self.take(separator.len());
        Some(taken)
    }

    /// `None` without a digit, or if the number does not fit.
    pub(crate) fn take_decimal(&mut self) -> Option<u32> {
        show(self.take_while(|byte| byte.is_ascii_digit()))
            .parse()
            .ok()
    }

    pub(crate) fn skip_blanks(&mut self) {
        self.take_while(is_blank);
    }

    pub(crate) fn trim_end(&mut self) {
        let blanks = self.0.iter().rev().take_while(|&&byte| is_blank(byte));
        self.0 = &self.0[..self.0.len() - blanks.count()];
    }
}
