//! A pattern that is ready to search with. Only the last kind compiles anything.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memmem, memrchr};

use crate::problem::{Problem, Result};
use crate::regex::{Match, Regex};
use crate::text::{Haystack, line_end};

pub(super) enum Needle<'a> {
    /// Pieces that are valid one by one and not together. LLVM finds no match for them.
    Invalid,
    Text(Cow<'a, [u8]>),
    /// Two or more texts, which may be empty, with `.*` between them.
    Gapped(Vec<Vec<u8>>),
    Regex {
        regex: Regex,
        last_group: usize,
    },
}

impl Needle<'_> {
    pub(super) fn gapped(mut parts: Vec<Vec<u8>>, ignore_case: bool) -> Self {
        if ignore_case {
            parts.iter_mut().for_each(|it| it.make_ascii_lowercase());
        }
        if parts.len() == 1 {
            Self::Text(parts.remove(0).into())
        } else {
            Self::Gapped(parts)
        }
    }

    pub(super) fn regex(source: &[u8], ignore_case: bool, last_group: usize) -> Result<Self> {
        match Regex::new(source, ignore_case) {
            Ok(regex) => Ok(Self::Regex { regex, last_group }),
            Err(Problem::Syntax(_)) => Ok(Self::Invalid),
            Err(limit) => Err(limit),
        }
    }

    pub(super) fn find(&self, haystack: Haystack<'_>) -> Result<Option<Match>> {
        let span = match self {
            Self::Invalid => None,
            // To LLVM, a lone variable without text is an empty regex, which is invalid.
            Self::Text(text) if text.is_empty() => None,
            Self::Text(text) => memmem::find(haystack.folded, text).map(|at| at..at + text.len()),
            Self::Gapped(parts) => find_gapped(parts, haystack.folded),
            Self::Regex { regex, last_group } => return regex.find(haystack, *last_group),
        };
        Ok(span.map(Match::without_groups))
    }

    /// Matches all of `haystack` or nothing.
    pub(super) fn match_whole(&self, haystack: Haystack<'_>) -> Result<Option<Match>> {
        let whole = 0..haystack.text.len();
        match self {
            Self::Text(text) => {
                Ok((**text == *haystack.folded).then(|| Match::without_groups(whole)))
            }
            _ => Ok(self.find(haystack)?.filter(|found| found.span == whole)),
        }
    }
}

fn find_gapped(parts: &[Vec<u8>], text: &[u8]) -> Option<Range<usize>> {
    let longest = memmem::Finder::new(parts.iter().max_by_key(|part| part.len())?);
    let mut from = 0;
    loop {
        let hit = from + longest.find(text.get(from..)?)?;
        let start = memrchr(b'\n', &text[from..hit]).map_or(from, |newline| from + newline + 1);
        let end = line_end(text, hit);
        if let Some(span) = find_in_line(parts, &text[start..end]) {
            return Some(start + span.start..start + span.end);
        }
        from = end + 1;
    }
}

/// The longest match has the last part as late as it can be, and the others as early.
fn find_in_line(parts: &[Vec<u8>], line: &[u8]) -> Option<Range<usize>> {
    let [first, middle @ .., last] = parts else {
        return None;
    };
    let start = memmem::find(line, first)?;
    let mut at = start + first.len();
    for part in middle {
        at += memmem::find(&line[at..], part)? + part.len();
    }
    Some(start..at + memmem::rfind(&line[at..], last)? + last.len())
}
