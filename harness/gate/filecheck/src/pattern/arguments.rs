//! `{ARGS}` patterns, which match consecutive whole arguments of one command.

use std::ops::Range;

use memchr::memmem;

use super::Context;
use super::command::{Argument, Command, is_quoting};
use super::needle::Needle;
use super::template::Template;
use crate::problem::{Fuel, Result, limit, syntax};
use crate::text::{Cursor, Haystack, fold, is_blank};
use crate::variables::{Declarations, Values};

const MAX_GAPS: usize = 200;

pub(super) struct Arguments<'a> {
    words: Vec<Word<'a>>,
    /// The match has to reach the command's last argument.
    ends_command: bool,
}

struct Word<'a> {
    template: Template<'a>,
    /// Any number of other arguments may come before it.
    follows_gap: bool,
}

impl<'a> Arguments<'a> {
    pub(super) fn parse(
        mut rest: Cursor<'a>,
        is_literal: bool,
        is_whole_command: bool,
        declarations: &mut Declarations<'a>,
    ) -> Result<Self> {
        let mut words = Vec::new();
        let mut follows_gap = !is_whole_command;
        rest.skip_blanks();
        while !rest.is_empty() {
            if { rest }.take_while(|byte| !is_blank(byte)) == b"..." && rest.eat("...") {
                follows_gap = true;
            } else {
                words.push(Word {
                    template: take_word(&mut rest, is_literal, declarations)?,
                    follows_gap: std::mem::take(&mut follows_gap),
                });
            }
            rest.skip_blanks();
        }
        if words.is_empty() {
            return syntax("the pattern names no argument");
        }
        if words.iter().filter(|word| word.follows_gap).count() > MAX_GAPS {
            return limit(format!(
                "more than the limit of {MAX_GAPS} `...` in one pattern"
            ));
        }
        Ok(Self {
            words,
            ends_command: is_whole_command && !follows_gap,
        })
    }

    pub(super) fn templates(&self) -> impl Iterator<Item = &Template<'a>> {
        self.words.iter().map(|word| &word.template)
    }

    /// Finds the first match of which every argument lies wholly in `range`.
    pub(super) fn find(
        &self,
        range: Range<usize>,
        context: &mut Context<'a>,
    ) -> Result<Option<Range<usize>>> {
        let (input, ignore_case) = (context.input, context.ignore_case);
        let landmark = fold(self.landmark(), ignore_case);
        let fuel = Fuel::for_text(input.text);
        let mut search = Search::new(self, &mut context.values, ignore_case, fuel)?;
        let mut from = range.start;
        while from < range.end
            && let Some(offset) = memmem::find(&input.folded[from..range.end], &landmark)
        {
            let (hit, command) = (from + offset, &mut context.command);
            command.take_if(|known| !known.line.contains(&hit));
            let Command { line, arguments } =
                command.get_or_insert_with(|| Command::at(input.text, hit));
            let first = arguments.partition_point(|argument| argument.span.start < range.start);
            let end = arguments.partition_point(|argument| argument.span.end <= range.end);
            let is_eligible = (first == 0 || self.words[0].follows_gap)
                && (end == arguments.len() || !self.ends_command);
            if is_eligible && let Some(span) = search.place(0, &arguments[first..end.max(first)])? {
                return Ok(Some(span));
            }
            from = line.end + 1;
        }
        Ok(None)
    }

    /// Text that a matching line has to contain, so that other lines need no splitting.
    fn landmark(&self) -> &[u8] {
        let runs = self
            .templates()
            .filter_map(Template::as_text)
            .flat_map(|text| text.split(|&byte| is_quoting(byte) || is_blank(byte)));
        runs.max_by_key(|run| run.len()).unwrap_or_default()
    }
}

/// Takes one word by the shell's rules of quoting. Blocks keep their meaning in any quotes.
fn take_word<'a>(
    rest: &mut Cursor<'a>,
    is_literal: bool,
    declarations: &mut Declarations<'a>,
) -> Result<Template<'a>> {
    let mut template = Template::default();
    let mut quote = None;
    while let Some(byte) = rest.peek()
        && (quote.is_some() || !is_blank(byte))
    {
        let is_grouped = !rest.sees("{{.*}}");
        if !is_literal && template.push_block(rest, is_grouped, declarations)? {
            continue;
        }
        match (quote, rest.0) {
            (None, [b'"' | b'\'', ..]) => quote = rest.next(),
            (Some(open), _) if open == byte => {
                rest.next();
                quote = None;
            }
            (None, [b'\\', _, ..]) | (Some(b'"'), [b'\\', b'"' | b'\\' | b'$' | b'`', ..]) => {
                template.push_text(&rest.take(2)[1..]);
            }
            (_, all) => {
                let is_plain = |byte: &&u8| {
                    !(is_quoting(**byte) || is_blank(**byte) || matches!(byte, b'{' | b'['))
                };
                template.push_text(rest.take(1 + all[1..].iter().take_while(is_plain).count()));
            }
        }
    }
    match quote {
        Some(open) => syntax(format!("the quote {} is not closed", char::from(open))),
        None => Ok(template),
    }
}

struct Search<'s, 'a> {
    pattern: &'s Arguments<'a>,
    /// `None` for a word that may use what an earlier word defines.
    needles: Vec<Option<Needle<'s>>>,
    /// Where one word is placed can decide whether a later one matches.
    has_dependencies: bool,
    values: &'s mut Values<'a>,
    ignore_case: bool,
    fuel: Fuel,
}

impl<'s, 'a> Search<'s, 'a> {
    fn new(
        pattern: &'s Arguments<'a>,
        values: &'s mut Values<'a>,
        ignore_case: bool,
        fuel: Fuel,
    ) -> Result<Self> {
        let mut needles = Vec::with_capacity(pattern.words.len());
        let mut follows_definition = false;
        for template in pattern.templates() {
            let is_dependent = follows_definition && template.substitutes();
            let needle = (!is_dependent).then(|| template.needle(values, ignore_case));
            needles.push(needle.transpose()?);
            follows_definition |= template.defines();
        }
        Ok(Self {
            pattern,
            has_dependencies: needles.iter().any(Option::is_none),
            needles,
            values,
            ignore_case,
            fuel,
        })
    }

    /// Places the words from `first` on in `arguments`, each run between gaps as early as it can be.
    fn place(&mut self, first: usize, arguments: &[Argument<'_>]) -> Result<Option<Range<usize>>> {
        let words = &self.pattern.words[first..];
        let next_gap = words[1..].iter().position(|word| word.follows_gap);
        let length = next_gap.map_or(words.len(), |at| at + 1);
        let is_last = length == words.len();
        let tries = if words[0].follows_gap { usize::MAX } else { 1 };
        for (skipped, run) in arguments.windows(length).enumerate().take(tries) {
            let later = &arguments[skipped + length..];
            if (is_last && self.pattern.ends_command && !later.is_empty())
                || !self.matches(first, run)?
            {
                continue;
            }
            let start = run[0].span.start;
            if is_last {
                return Ok(Some(start..run[length - 1].span.end));
            }
            let tail = self.place(first + length, later)?;
            if tail.is_some() || !self.has_dependencies {
                return Ok(tail.map(|tail| start..tail.end));
            }
        }
        Ok(None)
    }

    fn matches(&mut self, first: usize, run: &[Argument<'_>]) -> Result<bool> {
        for (index, argument) in (first..).zip(run) {
            let template = &self.pattern.words[index].template;
            let folded = fold(&argument.value, self.ignore_case);
            let haystack = Haystack {
                text: &argument.value,
                folded: &folded,
            };
            self.fuel.spend(if self.has_dependencies {
                16 + folded.len()
            } else {
                1
            })?;
            let found = match &self.needles[index] {
                Some(needle) => needle.match_whole(haystack)?,
                None => template
                    .needle(self.values, self.ignore_case)?
                    .match_whole(haystack)?,
            };
            let Some(found) = found else {
                return Ok(false);
            };
            template.capture(&found, haystack.text, self.values);
        }
        Ok(true)
    }
}
