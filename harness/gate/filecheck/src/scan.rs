//! Finds the directives and comments of a check file.

use std::cmp::Reverse;

use memchr::{memchr_iter, memchr2, memmem};

use crate::Options;
use crate::problem::{Result, syntax};
use crate::text::{Cursor, is_name_byte};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Plain, or `COUNT-n`.
    Times(u32),
    Next,
    Same,
    Not,
    Dag,
    Label,
    Empty,
    Absent,
}

pub(crate) const SUFFIXES: [(&str, Kind); 7] = [
    ("NEXT", Kind::Next),
    ("SAME", Kind::Same),
    ("NOT", Kind::Not),
    ("DAG", Kind::Dag),
    ("LABEL", Kind::Label),
    ("EMPTY", Kind::Empty),
    ("ABSENT", Kind::Absent),
];

impl Kind {
    pub(crate) fn is_negative(self) -> bool {
        matches!(self, Self::Not | Self::Absent)
    }
}

/// What stands between a prefix and its colon.
#[derive(Clone, Copy)]
pub(crate) struct Marker {
    pub(crate) kind: Kind,
    pub(crate) is_literal: bool,
    pub(crate) is_arguments: bool,
}

impl Marker {
    /// Takes all up to and with the colon. `Ok(None)` means that this is no directive.
    pub(crate) fn take(rest: &mut Cursor<'_>, extensions: bool) -> Result<Option<Self>> {
        let has_underscore = rest.eat("_");
        let kind = if has_underscore || rest.eat("-") {
            take_suffix(rest, extensions)?
        } else {
            Some(Kind::Times(1))
        };
        let marker = kind.and_then(|kind| Self::take_modifiers(kind, rest, extensions));
        if has_underscore && marker.is_some() {
            return syntax("misspelt directive: write `-` after the prefix, not `_`");
        }
        Ok(marker)
    }

    fn take_modifiers(kind: Kind, rest: &mut Cursor<'_>, extensions: bool) -> Option<Self> {
        let mut marker = Self {
            kind,
            is_literal: false,
            is_arguments: false,
        };
        if !rest.eat("{") {
            return rest.eat(":").then_some(marker);
        }
        let is_space = |byte| matches!(byte, b' ' | b'\t'..=b'\r');
        loop {
            rest.take_while(is_space);
            if rest.eat("LITERAL") {
                marker.is_literal = true;
            } else if extensions && rest.eat("ARGS") {
                marker.is_arguments = true;
            } else {
                return None;
            }
            rest.take_while(is_space);
            if !rest.eat(",") {
                return rest.eat("}:").then_some(marker);
            }
        }
    }
}

fn take_suffix(rest: &mut Cursor<'_>, extensions: bool) -> Result<Option<Kind>> {
    if rest.eat("COUNT-") {
        let count = rest
            .take_decimal()
            .filter(|count| (1..1 << 31).contains(count));
        return match count {
            Some(count) if rest.sees(":") || rest.sees("{") => Ok(Some(Kind::Times(count))),
            _ => syntax("`-COUNT-` takes a number from 1 to 2147483647, and then the colon"),
        };
    }
    let take_kind = |rest: &mut Cursor<'_>| {
        let is_known = |kind| extensions || kind != Kind::Absent;
        let mut suffixes = SUFFIXES.into_iter();
        suffixes.find_map(|(name, kind)| (is_known(kind) && rest.eat(name)).then_some(kind))
    };
    let kind = take_kind(rest);
    let mut after = *rest;
    if after.eat("-")
        && let (Some(Kind::Not), Some(other)) | (Some(other), Some(Kind::Not)) =
            (kind, take_kind(&mut after))
        && matches!(other, Kind::Dag | Kind::Next | Kind::Same | Kind::Empty)
        && after.sees(":")
    {
        return syntax("`-NOT` cannot be combined with another suffix");
    }
    Ok(kind)
}

pub(crate) fn is_prefix_byte(byte: u8) -> bool {
    is_name_byte(byte) || byte == b'-'
}

pub(crate) struct Found<'a> {
    /// From 1.
    pub(crate) line: usize,
    pub(crate) prefix: &'a str,
    pub(crate) marker: Result<Marker>,
    /// From the prefix to the end of the line.
    pub(crate) source: &'a [u8],
    /// From the colon to the end of the line.
    pub(crate) pattern: &'a [u8],
}

struct Prefix<'a> {
    name: &'a str,
    is_comment: bool,
    /// Where it next occurs, if at all.
    next: Option<usize>,
}

pub(crate) struct Scanner<'a> {
    text: &'a [u8],
    prefixes: Vec<Prefix<'a>>,
    extensions: bool,
    at: usize,
    /// The line that `counted_to` is on.
    line: usize,
    counted_to: usize,
}

impl<'a> Scanner<'a> {
    pub(crate) fn new(text: &'a [u8], options: &'a Options) -> Self {
        let prefix = |name: &'a str, is_comment| Prefix {
            name,
            is_comment,
            next: memmem::find(text, name.as_bytes()),
        };
        let checks = options.prefixes().map(|name| prefix(name, false));
        let comments = options.comments().map(|name| prefix(name, true));
        Self {
            text,
            prefixes: checks.chain(comments).collect(),
            extensions: options.extensions,
            at: 0,
            line: 1,
            counted_to: 0,
        }
    }

    /// The earliest prefix from here on; of two at one place, the longer.
    fn next_prefix(&mut self) -> Option<(usize, &'a str, bool)> {
        for prefix in &mut self.prefixes {
            if prefix.next.is_some_and(|next| next < self.at) {
                prefix.next = memmem::find(&self.text[self.at..], prefix.name.as_bytes())
                    .map(|offset| self.at + offset);
            }
        }
        let occurrences = self
            .prefixes
            .iter()
            .filter_map(|prefix| Some((prefix.next?, prefix.name, prefix.is_comment)));
        occurrences.min_by_key(|(at, name, _)| (*at, Reverse(name.len())))
    }

    fn skip_line(&mut self, from: usize) {
        self.at = memchr2(b'\n', b'\r', &self.text[from..])
            .map_or(self.text.len(), |offset| from + offset);
    }
}

impl<'a> Iterator for Scanner<'a> {
    type Item = Found<'a>;

    fn next(&mut self) -> Option<Found<'a>> {
        loop {
            let (start, prefix, is_comment) = self.next_prefix()?;
            let after_prefix = start + prefix.len();
            let mut rest = Cursor(&self.text[after_prefix..]);
            self.at = after_prefix + { rest }.take_while(is_prefix_byte).len();
            if start > 0 && is_prefix_byte(self.text[start - 1]) {
                continue;
            }
            if is_comment {
                if rest.sees(":") {
                    self.skip_line(after_prefix);
                }
                continue;
            }
            let Some(marker) = Marker::take(&mut rest, self.extensions).transpose() else {
                continue;
            };
            // If the colon is the file's last byte, LLVM takes all after the prefix for the pattern.
            let is_misread = rest.is_empty() && !self.extensions;
            let pattern_start = if is_misread {
                after_prefix
            } else {
                self.text.len() - rest.0.len()
            };
            self.skip_line(pattern_start);
            self.line += memchr_iter(b'\n', &self.text[self.counted_to..start]).count();
            self.counted_to = start;
            return Some(Found {
                line: self.line,
                prefix,
                marker,
                source: &self.text[start..self.at],
                pattern: &self.text[pattern_start..self.at],
            });
        }
    }
}
