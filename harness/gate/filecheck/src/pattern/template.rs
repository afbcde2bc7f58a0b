//! A pattern in pieces, some of which get their text only when it is matched.

use std::borrow::Cow;

use super::needle::Needle;
use crate::format::Format;
use crate::numeric::{Block, Expression};
use crate::problem::{Problem, Result, limit, syntax};
use crate::regex::{self, Match};
use crate::text::{Cursor, fold, show};
use crate::variables::{Declarations, Name, Values};

/// The most that a pattern may grow to when its variables are filled in.
const MAX_BYTES: usize = 64 << 20;

enum Piece<'a> {
    Text(Cow<'a, [u8]>),
    Regex(Cow<'a, [u8]>),
    Variable(Name<'a>),
    Number(Expression<'a>, Format),
}

struct Capture<'a> {
    name: Name<'a>,
    group: usize,
    /// Of a numeric variable.
    format: Option<Format>,
}

#[derive(Default)]
pub(super) struct Template<'a> {
    pieces: Vec<Piece<'a>>,
    captures: Vec<Capture<'a>>,
    groups: usize,
}

impl<'a> Template<'a> {
    pub(super) fn push_text(&mut self, text: &'a [u8]) {
        match self.pieces.last_mut() {
            Some(Piece::Text(before)) => before.to_mut().extend(text),
            _ => self.pieces.push(Piece::Text(text.into())),
        }
    }

    /// Adds regex source of our own, whose groups the caller counts.
    pub(super) fn push_syntax(&mut self, source: &'static str) {
        if !source.is_empty() {
            self.pieces.push(Piece::Regex(source.as_bytes().into()));
        }
    }

    pub(super) fn push_pattern(
        &mut self,
        mut rest: Cursor<'a>,
        declarations: &mut Declarations<'a>,
    ) -> Result<()> {
        // LLVM puts each regex before the pattern's last `|` in a group, and groups are numbered.
        let after_last_bar =
            memchr::memrchr(b'|', rest.0).map_or(usize::MAX, |at| rest.0.len() - at);
        while !rest.is_empty() {
            let is_grouped = rest.0.len() >= after_last_bar;
            if !self.push_block(&mut rest, is_grouped, declarations)? {
                let opens_block = |pair: &[u8]| matches!(pair, b"{{" | b"[[");
                let length = rest.0[1..].windows(2).position(opens_block);
                self.push_text(rest.take(length.map_or(rest.0.len(), |length| length + 1)));
            }
        }
        Ok(())
    }

    /// Adds the `{{…}}` or `[[…]]` that `rest` starts with, and says whether there was one.
    pub(super) fn push_block(
        &mut self,
        rest: &mut Cursor<'a>,
        is_grouped: bool,
        declarations: &mut Declarations<'a>,
    ) -> Result<bool> {
        if rest.eat("{{") {
            let Some(source) = rest.take_until("}}") else {
                return syntax("`{{` is not closed by `}}`");
            };
            if is_grouped {
                self.open_group();
            }
            self.push_regex(source.into())?;
            self.push_syntax(if is_grouped { ")" } else { "" });
        } else if !rest.sees("[[[") && rest.eat("[[") {
            match take_variable_block(rest)? {
                [b'#', block @ ..] => self.push_number(Block::parse(block, declarations)?)?,
                block @ [b'@', ..] => {
                    let line = Expression::parse_line_offset(block)?;
                    self.pieces.push(Piece::Number(line, Format::default()));
                }
                block => self.push_string(Cursor(block), declarations)?,
            }
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn push_regex(&mut self, source: Cow<'a, [u8]>) -> Result<()> {
        if *source != *b".*" {
            self.groups += regex::count_groups(&source)?;
        }
        self.pieces.push(Piece::Regex(source));
        Ok(())
    }

    fn open_group(&mut self) -> usize {
        self.push_syntax("(");
        self.groups += 1;
        self.groups
    }

    fn open_capture(&mut self, name: Name<'a>, format: Option<Format>) {
        let group = self.open_group();
        self.captures.push(Capture {
            name,
            group,
            format,
        });
    }

    fn push_string(
        &mut self,
        mut block: Cursor<'a>,
        declarations: &mut Declarations<'a>,
    ) -> Result<()> {
        let Some(target) = block.take_until(":") else {
            return self.push_use(Name::assignable(block.0)?);
        };
        let name = Name::assignable(target)?;
        declarations.define_string(name)?;
        self.open_capture(name, None);
        if !block.is_empty() {
            self.push_regex(block.0.into())?;
        }
        self.push_syntax(")");
        Ok(())
    }

    fn push_use(&mut self, name: Name<'a>) -> Result<()> {
        let own = self
            .captures
            .iter()
            .rfind(|capture| capture.name == name && capture.format.is_none());
        self.pieces.push(match own.map(|capture| capture.group) {
            None => Piece::Variable(name),
            Some(group @ ..=9) => Piece::Regex(format!("\\{group}").into_bytes().into()),
            Some(_) => {
                return syntax(format!(
                    "`{name}` cannot be used on the line that defines it: more than 8 groups come before it"
                ));
            }
        });
        Ok(())
    }

    fn push_number(&mut self, block: Block<'a>) -> Result<()> {
        let format = block.format;
        if let Some(name) = block.defines {
            self.open_capture(name, Some(format));
        }
        match block.expression {
            Some(expression) => self.pieces.push(Piece::Number(expression, format)),
            None => self.push_regex(format.wildcard().into_bytes().into())?,
        }
        self.push_syntax(if block.defines.is_some() { ")" } else { "" });
        Ok(())
    }

    pub(super) fn substitutes(&self) -> bool {
        self.pieces
            .iter()
            .any(|piece| matches!(piece, Piece::Variable(_) | Piece::Number(..)))
    }

    pub(super) fn defines(&self) -> bool {
        !self.captures.is_empty()
    }

    pub(super) fn defines_strings(&self) -> bool {
        self.captures.iter().any(|capture| capture.format.is_none())
    }

    pub(super) fn as_text(&self) -> Option<&[u8]> {
        match &self.pieces[..] {
            [Piece::Text(text)] => Some(text),
            _ => None,
        }
    }

    /// Fills in the variables, and picks the cheapest way to search.
    pub(super) fn needle(&self, values: &Values<'a>, ignore_case: bool) -> Result<Needle<'_>> {
        if let Some(text) = self.as_text() {
            return Ok(Needle::Text(fold(text, ignore_case)));
        }
        if let Some(parts) = self.gapped_parts(values)? {
            return Ok(Needle::gapped(parts, ignore_case));
        }
        let mut source = Vec::new();
        for piece in &self.pieces {
            match piece {
                Piece::Regex(regex) => source.extend_from_slice(regex),
                _ => regex::push_escaped(&mut source, &piece.text(values)?),
            }
            check_size(source.len())?;
        }
        let last_group = self.captures.last().map_or(0, |capture| capture.group);
        Needle::regex(&source, ignore_case, last_group)
    }

    /// The texts between the `{{.*}}`, if those are the only regexes and a match is on one line.
    fn gapped_parts(&self, values: &Values<'a>) -> Result<Option<Vec<Vec<u8>>>> {
        let needs_regex = |it: &Piece| matches!(it, Piece::Regex(source) if **source != *b".*");
        if self.pieces.iter().any(needs_regex) {
            return Ok(None);
        }
        let mut parts = Vec::new();
        let mut size = 0;
        for run in self.pieces.split(|piece| matches!(piece, Piece::Regex(_))) {
            let mut part = Vec::new();
            for piece in run {
                part.extend_from_slice(&piece.text(values)?);
                check_size(size + part.len())?;
            }
            size += part.len();
            parts.push(part);
        }
        let is_on_one_line = !parts.iter().any(|part| part.contains(&b'\n'));
        Ok(is_on_one_line.then_some(parts))
    }

    /// Sets the variables that it defines from a match in `text`.
    pub(super) fn capture(&self, found: &Match, text: &[u8], values: &mut Values<'a>) {
        for capture in &self.captures {
            let captured = &text[found.group(capture.group).unwrap_or_default()];
            match capture.format {
                Some(format) => values.set_number(capture.name, format.read(captured)),
                None => values.set_string(capture.name, captured),
            }
        }
    }

    pub(super) fn substitutions(&self, values: &Values<'a>) -> Vec<String> {
        let describe = |piece: &Piece<'a>| {
            let value = piece.text(values).ok()?;
            match piece {
                Piece::Variable(name) => Some(format!("{name} is `{}`", show(&value))),
                Piece::Number(..) => Some(format!("the number is `{}`", show(&value))),
                Piece::Text(_) | Piece::Regex(_) => None,
            }
        };
        self.pieces.iter().filter_map(describe).collect()
    }
}

impl<'a> Piece<'a> {
    fn text<'s>(&'s self, values: &'s Values<'a>) -> Result<Cow<'s, [u8]>> {
        Ok(match self {
            Self::Text(text) | Self::Regex(text) => Cow::Borrowed(text),
            Self::Variable(name) => values.string(*name)?.into(),
            Self::Number(expression, format) => format
                .write(expression.evaluate(values)?)?
                .into_bytes()
                .into(),
        })
    }
}

fn check_size(size: usize) -> Result<()> {
    if size > MAX_BYTES {
        return limit(format!(
            "with its variables filled in, the pattern is longer than the limit of {} MiB",
            MAX_BYTES >> 20
        ));
    }
    Ok(())
}

/// Takes what stands before the `]]` that closes a block, minding the brackets of a regex in it.
fn take_variable_block<'a>(rest: &mut Cursor<'a>) -> Result<&'a [u8]> {
    let (mut at, mut depth) = (0, 0_usize);
    while at < rest.0.len() {
        match rest.0[at..] {
            [b']', b']', ..] if depth == 0 => return Ok(&rest.take(at + 2)[..at]),
            [b']', ..] => depth = depth.checked_sub(1).ok_or(Problem::StrayBracket)?,
            [b'[', ..] => depth += 1,
            [b'\\', ..] => at += 1,
            _ => {}
        }
        at += 1;
    }
    syntax("`[[` is not closed by `]]`")
}
