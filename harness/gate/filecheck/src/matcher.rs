//! Walks the directives and the input together, up to the first failure.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use aho_corasick::AhoCorasick;

use crate::Options;
use crate::pattern::Context;
use crate::problem::Problem;
use crate::scan::Kind;
use crate::script::Directive;
use crate::text::enclosing_lines;

/// From this many plain texts and bytes on, one pass for all of them beats a search for each.
const MANY_TEXTS: usize = 128;
const MANY_BYTES: usize = 1 << 16;

#[derive(Clone, Copy)]
pub(crate) enum Progress {
    NotReached,
    MatchedAt(usize),
    Absent,
}

/// The first directive that did not hold.
pub(crate) struct Miss {
    pub(crate) directive: usize,
    pub(crate) cause: Cause,
}

pub(crate) enum Cause {
    /// After this many matches of a `COUNT`, or matches that other `DAG`s had taken.
    NotFound {
        searched: Range<usize>,
        earlier: usize,
    },
    Forbidden {
        at: usize,
    },
    WrongLine {
        at: usize,
        previous_end: usize,
    },
    Problem(Problem),
}

impl Cause {
    fn of(self, directive: usize) -> Miss {
        Miss {
            directive,
            cause: self,
        }
    }
}

type Step<T> = Result<T, Miss>;

pub(crate) struct Matcher<'s, 'a> {
    pub(crate) directives: &'s [Directive<'a>],
    implicit_count: usize,
    options: &'s Options,
    pub(crate) context: Context<'a>,
    pub(crate) progress: Vec<Progress>,
}

impl<'s, 'a> Matcher<'s, 'a> {
    pub(crate) fn new(
        directives: &'s [Directive<'a>],
        context: Context<'a>,
        options: &'s Options,
    ) -> Self {
        Self {
            directives,
            implicit_count: options.implicit_check_not.len(),
            options,
            context,
            progress: vec![Progress::NotReached; directives.len()],
        }
    }

    /// Labels are found first. The directives up to a label then see the input up to its end.
    pub(crate) fn run(&mut self) -> Step<()> {
        let (count, input_end) = (self.directives.len(), self.context.input.text.len());
        let (mut first, mut from) = (self.implicit_count, 0);
        loop {
            let label = (first..count).find(|&index| self.directives[index].kind == Kind::Label);
            let end = match label {
                Some(label) => self.expect(label, from..input_end, 0)?.end,
                None => input_end,
            };
            // The first block keeps the variables of the command line.
            if self.options.enable_var_scope && first > self.implicit_count {
                self.context.values.forget_locals();
            }
            let Some(label) = label else {
                let (nots, rest) = self.block(first..count, from..end)?;
                return self.forbid(&nots, rest);
            };
            self.block(first..label + 1, from..end)?;
            (first, from) = (label + 1, end);
        }
    }

    /// Returns the `NOT`s that no directive follows, and what is left of `region`.
    fn block(
        &mut self,
        indices: Range<usize>,
        mut region: Range<usize>,
    ) -> Step<(Vec<usize>, Range<usize>)> {
        let mut nots: Vec<usize> = (0..self.implicit_count).collect();
        let mut index = indices.start;
        while index < indices.end {
            match self.directives[index].kind {
                Kind::Not => nots.push(index),
                // The directive before it has seen to it.
                Kind::Absent => {}
                Kind::Dag => {
                    let is_member = |index: &usize| {
                        matches!(self.directives[*index].kind, Kind::Dag | Kind::Absent)
                    };
                    let members = (index..indices.end).take_while(is_member);
                    let group: Vec<usize> = members
                        .filter(|&index| self.directives[index].kind == Kind::Dag)
                        .collect();
                    let span = self.dag_group(&group, region.clone())?;
                    self.forbid(&nots, region.start..span.start)?;
                    nots.clear();
                    region.start = span.end;
                    index = group.last().copied().unwrap_or(index);
                }
                _ => {
                    let span = self.ordered(index, region.clone())?;
                    self.forbid(&nots, region.start..span.start)?;
                    nots.clear();
                    nots.extend(0..self.implicit_count);
                    region.start = span.end;
                }
            }
            index += 1;
        }
        Ok((nots, region))
    }

    /// Matches a directive that has to come after the one before it.
    fn ordered(&mut self, index: usize, region: Range<usize>) -> Step<Range<usize>> {
        let kind = self.directives[index].kind;
        let mut span = self.expect(index, region.clone(), 0)?;
        let wanted_breaks = match kind {
            Kind::Next | Kind::Empty => Some(1),
            Kind::Same => Some(0),
            _ => None,
        };
        let skipped = &self.context.input.text[region.start..span.start];
        if wanted_breaks.is_some_and(|wanted| line_breaks(skipped) != wanted) {
            let (at, previous_end) = (span.start, region.start);
            return Err(Cause::WrongLine { at, previous_end }.of(index));
        }
        self.progress[index] = Progress::MatchedAt(span.start);
        let mut cleared_to = self.forbid_on_line(index, span.clone())?;
        let Kind::Times(times) = kind else {
            return Ok(span);
        };
        for earlier in 1..times as usize {
            let again = self.expect(index, span.end..region.end, earlier)?;
            if cleared_to.is_some_and(|end| again.end > end) {
                cleared_to = self.forbid_on_line(index, again.clone())?;
            }
            // An empty match would be found again as often as is asked.
            if again.end == span.end {
                break;
            }
            span.end = again.end;
        }
        Ok(span)
    }

    /// Matches directives in any order, and returns the span from the first match to the last.
    fn dag_group(&mut self, group: &[usize], region: Range<usize>) -> Step<Range<usize>> {
        let directives = self.directives;
        // As (end, start).
        let mut taken = BTreeSet::new();
        let mut resume_text_at = self.first_occurrences(group, region.clone());
        let mut previous: Option<(&Directive<'_>, usize)> = None;
        let mut whole = region.end..region.start;
        for &index in group {
            let directive = &directives[index];
            let text = directive.pattern.as_text();
            // An equal directive has already been over the matches that are taken.
            let after_equal = || {
                let (other, from) = previous?;
                (directive.source == other.source && directive.pattern.is_constant())
                    .then_some(from)
            };
            let resume_at = text.and_then(|text| resume_text_at.get(text).copied());
            let mut from = resume_at.or_else(after_equal).unwrap_or(region.start);
            let mut earlier = 0;
            let span = loop {
                let Some(span) = self.find(index, from..region.end)? else {
                    let searched = region;
                    return Err(Cause::NotFound { searched, earlier }.of(index));
                };
                match taken.range((span.start + 1, 0)..).next() {
                    Some(&(end, start)) if start < span.end => from = end,
                    _ => break span,
                }
                earlier += 1;
            };
            if !self.options.allow_dag_overlap {
                taken.insert((span.end, span.start));
            }
            resume_text_at.extend(text.map(|text| (text, from)));
            previous = Some((directive, from));
            whole = whole.start.min(span.start)..whole.end.max(span.end);
            self.progress[index] = Progress::MatchedAt(span.start);
            self.forbid_on_line(index, span)?;
        }
        Ok(whole)
    }

    fn forbid(&mut self, indices: &[usize], region: Range<usize>) -> Step<()> {
        let first_occurrences = self.first_occurrences(indices, region.clone());
        for &index in indices {
            let text = self.directives[index].pattern.as_text();
            let from = text
                .and_then(|text| first_occurrences.get(text).copied())
                .unwrap_or(region.start);
            if let Some(span) = self.find(index, from..region.end)? {
                return Err(Cause::Forbidden { at: span.start }.of(index));
            }
            self.progress[index] = Progress::Absent;
        }
        Ok(())
    }

    /// Applies the `ABSENT`s that follow directive `index`, and says up to where, if there are any.
    fn forbid_on_line(&mut self, index: usize, span: Range<usize>) -> Step<Option<usize>> {
        let kind = |index: &usize| self.directives[*index].kind;
        let negatives =
            (index + 1..self.directives.len()).take_while(|index| kind(index).is_negative());
        let absents: Vec<usize> = negatives
            .filter(|index| kind(index) == Kind::Absent)
            .collect();
        if absents.is_empty() {
            return Ok(None);
        }
        let lines = enclosing_lines(self.context.input.text, span);
        self.forbid(&absents, lines.clone())?;
        Ok(Some(lines.end))
    }

    /// For a large group, where to start looking for each plain text: at its first occurrence, or
    /// at the region's end. Searching for each in turn would take quadratic time.
    fn first_occurrences(&self, group: &[usize], region: Range<usize>) -> HashMap<&'s [u8], usize> {
        if group.len() < MANY_TEXTS || region.len() < MANY_BYTES {
            return HashMap::new();
        }
        let directives = self.directives;
        let texts = group
            .iter()
            .filter_map(|&index| directives[index].pattern.as_text());
        let mut firsts: HashMap<_, _> = texts.map(|text| (text, region.end)).collect();
        let texts: Vec<&[u8]> = firsts.keys().copied().collect();
        let Ok(automaton) = AhoCorasick::builder()
            .ascii_case_insensitive(self.options.ignore_case)
            .build(&texts)
        else {
            return HashMap::new();
        };
        let mut missing: Vec<bool> = vec![true; texts.len()];
        let hits = automaton.find_overlapping_iter(&self.context.input.text[region.clone()]);
        let first_hits = hits.filter(|hit| std::mem::take(&mut missing[hit.pattern()]));
        for hit in first_hits.take(texts.len()) {
            firsts.insert(texts[hit.pattern()], region.start + hit.start());
        }
        firsts
    }

    fn expect(
        &mut self,
        index: usize,
        searched: Range<usize>,
        earlier: usize,
    ) -> Step<Range<usize>> {
        let found = self.find(index, searched.clone())?;
        found.ok_or(Cause::NotFound { searched, earlier }.of(index))
    }

    fn find(&mut self, index: usize, range: Range<usize>) -> Step<Option<Range<usize>>> {
        let Directive { line, pattern, .. } = &self.directives[index];
        if line.is_some() && !pattern.is_constant() {
            self.context.values.line = *line;
        }
        let found = pattern.find(range, &mut self.context);
        found.map_err(|problem| Cause::Problem(problem).of(index))
    }
}

/// Counts up to two line breaks. A lone CR is one, and so is a CR beside an LF.
fn line_breaks(mut text: &[u8]) -> usize {
    let mut count = 0;
    while count < 2
        && let Some(at) = memchr::memchr2(b'\n', b'\r', text)
    {
        let is_pair = matches!(text[at..], [b'\n', b'\r', ..] | [b'\r', b'\n', ..]);
        text = &text[at + 1 + usize::from(is_pair)..];
        count += 1;
    }
    count
}
