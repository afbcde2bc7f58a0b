//! Numeric blocks: `[[#%format, NAME: == expression]]`, in which every part is optional.

mod expression;

pub(crate) use expression::Expression;

use crate::format::{Format, Specifier};
use crate::problem::Result;
use crate::text::Cursor;
use crate::variables::{Declarations, Name};

pub(crate) struct Block<'a> {
    pub(crate) format: Format,
    pub(crate) defines: Option<Name<'a>>,
    /// Without one, any number matches.
    pub(crate) expression: Option<Expression<'a>>,
}

impl<'a> Block<'a> {
    /// Parses what stands between `[[#` and `]]`.
    pub(crate) fn parse(text: &'a [u8], declarations: &mut Declarations<'a>) -> Result<Self> {
        let mut rest = Cursor(text);
        let specifier = Specifier::take(&mut rest)?;
        let target = rest.take_until(":");
        Self::from_parts(specifier, target, rest, declarations)
    }

    /// Parses the two sides of `-D#target=value`.
    pub(crate) fn parse_definition(
        target: &'a [u8],
        value: &'a [u8],
        declarations: &mut Declarations<'a>,
    ) -> Result<Self> {
        let mut target = Cursor(target);
        let specifier = Specifier::take(&mut target)?;
        Self::from_parts(specifier, Some(target.0), Cursor(value), declarations)
    }

    fn from_parts(
        specifier: Specifier,
        target: Option<&'a [u8]>,
        mut value: Cursor<'a>,
        declarations: &mut Declarations<'a>,
    ) -> Result<Self> {
        value.skip_blanks();
        let expression = if value.eat("==") || !value.is_empty() {
            Some(Expression::parse(value, declarations)?)
        } else {
            None
        };
        let format = specifier.format(expression.as_ref().map_or(&[], |it| &it.formats))?;
        let defines = target
            .map(<[u8]>::trim_ascii)
            .map(Name::assignable)
            .transpose()?;
        if let Some(name) = defines {
            declarations.define_number(name, format)?;
        }
        Ok(Self {
            format,
            defines,
            expression,
        })
    }
}
