//! What a directive looks for: text with `{{regex}}` and `[[variable]]` blocks, or whole arguments.

mod arguments;
mod command;
mod context;
mod needle;
mod template;

use std::ops::Range;

use arguments::Arguments;
use template::Template;

pub(crate) use self::context::Context;
use crate::Options;
use crate::problem::{Result, syntax};
use crate::scan::{Kind, Marker};
use crate::text::Cursor;
use crate::variables::{Declarations, Values};

pub(crate) struct Pattern<'a>(Body<'a>);

enum Body<'a> {
    Text(Template<'a>),
    Arguments(Arguments<'a>),
    /// The line end before an empty line.
    EmptyLine(Template<'a>),
}

impl<'a> Pattern<'a> {
    /// Parses the `text` that follows a directive's colon.
    pub(crate) fn parse(
        marker: Marker,
        text: &'a [u8],
        options: &Options,
        declarations: &mut Declarations<'a>,
    ) -> Result<Self> {
        let mut text = Cursor(text);
        if !options.keeps_outer_blanks() {
            text.skip_blanks();
            text.trim_end();
        }
        let full_line = options.match_full_lines && !marker.kind.is_negative();
        let mut template = Template::default();
        let body = match (marker.kind, text.is_empty()) {
            (Kind::Empty, true) => {
                template.push_syntax("\n$");
                Body::EmptyLine(template)
            }
            (Kind::Empty, false) => return syntax("this directive takes no pattern"),
            (_, true) => return syntax("the pattern is empty"),
            _ if marker.is_arguments => Body::Arguments(Arguments::parse(
                text,
                marker.is_literal,
                full_line,
                declarations,
            )?),
            _ if marker.is_literal => {
                template.push_text(text.0);
                Body::Text(template)
            }
            _ => {
                let (opening, closing) = match (full_line, options.strict_whitespace) {
                    (false, _) => ("", ""),
                    (true, false) => ("^ *", " *$"),
                    (true, true) => ("^", "$"),
                };
                template.push_syntax(opening);
                template.push_pattern(text, declarations)?;
                template.push_syntax(closing);
                Body::Text(template)
            }
        };
        Ok(Self(body))
    }

    /// Parses a value of `--implicit-check-not`. After an error LLVM goes on with the part before
    /// it, so that part is returned too.
    pub(crate) fn parse_implicit(
        text: &'a [u8],
        declarations: &mut Declarations<'a>,
    ) -> (Self, Result<()>) {
        let mut text = Cursor(text);
        text.trim_end();
        let mut template = Template::default();
        let outcome = if text.is_empty() {
            syntax("the pattern is empty")
        } else {
            template.push_pattern(text, declarations)
        };
        (Self(Body::Text(template)), outcome)
    }

    fn templates(&self) -> impl Iterator<Item = &Template<'a>> {
        let (single, arguments) = match &self.0 {
            Body::Text(template) | Body::EmptyLine(template) => (Some(template), None),
            Body::Arguments(arguments) => (None, Some(arguments.templates())),
        };
        single.into_iter().chain(arguments.into_iter().flatten())
    }

    /// Whether it uses any variable, or defines a string variable.
    pub(crate) fn has_variables(&self) -> bool {
        self.templates()
            .any(|template| template.substitutes() || template.defines_strings())
    }

    /// Whether searching the same text again finds the same.
    pub(crate) fn is_constant(&self) -> bool {
        !self.templates().any(Template::substitutes)
    }

    /// The pattern, if it is plain text.
    pub(crate) fn as_text(&self) -> Option<&[u8]> {
        match &self.0 {
            Body::Text(template) => template.as_text(),
            _ => None,
        }
    }

    /// Finds the first match in `range` of the input, and sets the variables that it defines.
    pub(crate) fn find(
        &self,
        range: Range<usize>,
        context: &mut Context<'a>,
    ) -> Result<Option<Range<usize>>> {
        let (template, skip) = match &self.0 {
            Body::Text(template) => (template, 0),
            Body::EmptyLine(template) => (template, 1),
            Body::Arguments(arguments) => return arguments.find(range, context),
        };
        let haystack = context.input.slice(range.clone());
        let needle = template.needle(&context.values, context.ignore_case)?;
        let Some(found) = needle.find(haystack)? else {
            return Ok(None);
        };
        template.capture(&found, haystack.text, &mut context.values);
        let Range { start, end } = found.span;
        Ok(Some(range.start + start + skip..range.start + end))
    }

    /// What its variables and expressions stand for now.
    pub(crate) fn substitutions(&self, values: &Values<'a>) -> Vec<String> {
        self.templates()
            .flat_map(|template| template.substitutions(values))
            .collect()
    }
}
