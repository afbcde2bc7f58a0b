//! Numeric blocks: `[[#%format, NAME: == expression]]`, in which every part is optional.

mod expression;
mod format;

pub(crate) use expression::Expression;
pub(crate) use format::Format;
use format::Specifier;

use crate::problem::{Result, syntax};
use crate::text::Cursor;
use crate::variables::{Declarations, Name};

pub(crate) struct Block<'a> {
    pub(crate) format: Format,
    pub(crate) defines: Option<Name<'a>>,
    /// Without one, any number matches.
    pub(crate) expression: Option<Expression<'a>>,
}

impl<'a> Block<'a> {
    /// Parses what stands between `[[#` and `]]` on `line` of the check file.
    pub(crate) fn parse(
        text: &'a [u8],
        line: Option<usize>,
        declarations: &mut Declarations<'a>,
    ) -> Result<Self> {
        let mut rest = Cursor(text);
        let specifier = Specifier::take(&mut rest)?;
        let target = rest.take_until(":");
        Self::from_parts(specifier, target, rest, line, declarations)
    }

    /// Parses the two sides of `-D#target=value`.
    pub(crate) fn parse_definition(
        target: &'a [u8],
        value: &'a [u8],
        declarations: &mut Declarations<'a>,
    ) -> Result<Self> {
        let mut target = Cursor(target);
        let specifier = Specifier::take(&mut target)?;
        Self::from_parts(specifier, Some(target.0), Cursor(value), None, declarations)
    }

    fn from_parts(
        specifier: Specifier,
        target: Option<&'a [u8]>,
        mut value: Cursor<'a>,
        line: Option<usize>,
        declarations: &mut Declarations<'a>,
    ) -> Result<Self> {
        value.skip_blanks();
        let expression = if value.eat("==") || !value.is_empty() {
            Some(Expression::parse(value, line, declarations)?)
        } else {
            None
        };
        let format = match specifier {
            Specifier::Explicit(format) => format,
            Specifier::Fallback(fallback) => {
                match expression.as_ref().map_or(&[][..], Expression::formats) {
                    [] => fallback,
                    [format] => *format,
                    _ => {
                        return syntax(
                            "the variables have different formats: give one, as in `[[#%x, …]]`",
                        );
                    }
                }
            }
        };
        let defines = target
            .map(|target| Name::assignable(target.trim_ascii()))
            .transpose()?;
        if let Some(name) = defines {
            declarations.define_number(name, format, line)?;
        }
        Ok(Self {
            format,
            defines,
            expression,
        })
    }
}
