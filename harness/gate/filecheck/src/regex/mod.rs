//! POSIX extended regular expressions, as LLVM matches them: bytes, by lines, leftmost and longest.
//!
//! The `regex` crate does not fit. It has no back-references, it divides a match among groups by
//! Perl's rule, and its compile time would dwarf the search, since a pattern that uses a variable
//! is a new regex each time. Compiling here is one pass over the pattern.

mod backtrack;
mod bracket;
mod compile;
mod program;
mod simulate;

use bracket::ByteSet;
use memchr::{memmem, memrchr};
use program::{Automaton, RequiredText};
use simulate::Simulation;

pub(crate) use self::program::Match;
use crate::problem::{Fuel, Result};
use crate::text::Haystack;

pub(crate) struct Regex {
    program: Automaton,
    required: Option<RequiredText>,
    first_bytes: Option<ByteSet>,
    spans_lines: bool,
}

/// Checks the syntax of `source`, and counts its groups.
pub(crate) fn count_groups(source: &[u8]) -> Result<usize> {
    Ok(compile::compile(source, false)?.groups)
}

pub(crate) fn push_escaped(source: &mut Vec<u8>, text: &[u8]) {
    for &byte in text {
        if !byte.is_ascii_alphanumeric() {
            source.push(b'\\');
        }
        source.push(byte);
    }
}

impl Regex {
    pub(crate) fn new(source: &[u8], ignore_case: bool) -> Result<Self> {
        let program = compile::compile(source, ignore_case)?;
        Ok(Self {
            required: program.required_text(),
            first_bytes: program.first_bytes(),
            spans_lines: program.spans_lines(),
            program,
        })
    }

    /// The leftmost longest match, with the bounds of the outermost groups up to `last_group`.
    pub(crate) fn find(&self, haystack: Haystack<'_>, last_group: usize) -> Result<Option<Match>> {
        let mut fuel = Fuel::for_text(haystack.text);
        let mut simulation = Simulation::new(&self.program.ops, haystack.folded);
        let mut starts = Starts {
            regex: self,
            text: haystack.folded,
            required_at: None,
        };
        let mut from = 0;
        while let Some(span) = simulation.search(from, |at| starts.next(at), &mut fuel)? {
            if !self.program.has_back_references {
                let bounds = simulation.divide(span.clone(), last_group, &mut fuel)?;
                return Ok(Some(Match { span, bounds }));
            }
            // The simulation took each back-reference for a copy of its group: confirm.
            from = span.start + 1;
            let ends = simulation.ends(0..self.program.ops.len(), span.clone(), &mut fuel)?;
            if let Some(found) =
                backtrack::longest(&self.program, haystack, span, &ends, &mut fuel)?
            {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }
}

/// Skips the text in which no match can start.
struct Starts<'a> {
    regex: &'a Regex,
    text: &'a [u8],
    /// The next occurrence of the required text, once it has been looked for.
    required_at: Option<usize>,
}

impl Starts<'_> {
    fn next(&mut self, mut at: usize) -> Option<usize> {
        let rest = self.text.get(at..)?;
        if let Some(required) = &self.regex.required
            && self.required_at.is_none_or(|known| known < at)
        {
            let offset = memmem::find(rest, &required.text)?;
            self.required_at = Some(at + offset);
            if !self.regex.spans_lines {
                at += memrchr(b'\n', &rest[..offset]).map_or(0, |newline| newline + 1);
            }
        }
        if matches!(&self.regex.required, Some(required) if required.is_prefix) {
            return self.required_at;
        }
        let Some(first) = &self.regex.first_bytes else {
            return Some(at);
        };
        let offset = self.text[at..].iter().position(|&it| first.contains(it))?;
        Some(at + offset)
    }
}
