//! How a number is written: `%u`, `%d`, `%x` or `%X`, with `#` for `0x` and `.N` for zero padding.

use memchr::memchr2;

use crate::problem::{Problem, Result, limit, syntax};
use crate::text::{Cursor, show};

const MAX_PRECISION: usize = 4096;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Notation {
    #[default]
    Unsigned,
    Signed,
    LowerHex,
    UpperHex,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Format {
    notation: Notation,
    has_prefix: bool,
    /// The least number of digits.
    precision: usize,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Specifier {
    format: Format,
    has_notation: bool,
}

impl Specifier {
    /// Takes `%…,` if the block starts with it. A comma after a `(` belongs to a call.
    pub(crate) fn take(block: &mut Cursor<'_>) -> Result<Self> {
        let Some(comma) = memchr2(b',', b'(', block.0).filter(|&at| block.0[at] == b',') else {
            return Ok(Self::default());
        };
        let text = block.take(comma).trim_ascii();
        block.next();
        match Self::parse(Cursor(text)) {
            Some(specifier) if specifier.format.precision > MAX_PRECISION => limit(format!(
                "the precision is above the limit of {MAX_PRECISION}"
            )),
            Some(specifier) => Ok(specifier),
            None => syntax(format!(
                "`{}` is not a format like `%u`, `%d`, `%x` or `%#.8X`",
                show(text)
            )),
        }
    }

    fn parse(mut rest: Cursor<'_>) -> Option<Self> {
        rest.eat("%").then_some(())?;
        let has_prefix = rest.eat("#");
        let precision = match rest.eat(".") {
            true => rest.take_decimal()? as usize,
            false => 0,
        };
        let notation = match rest.0 {
            b"x" => Notation::LowerHex,
            b"X" => Notation::UpperHex,
            b"u" | b"" if !has_prefix => Notation::Unsigned,
            b"d" if !has_prefix => Notation::Signed,
            _ => return None,
        };
        Some(Self {
            format: Format {
                notation,
                has_prefix,
                precision,
            },
            has_notation: !rest.is_empty(),
        })
    }

    /// Without a notation of its own, the formats that the expression's variables have come first.
    pub(crate) fn format(self, of_variables: &[Format]) -> Result<Format> {
        match of_variables {
            _ if self.has_notation => Ok(self.format),
            [] => Ok(self.format),
            [format] => Ok(*format),
            _ => syntax("the variables have different formats: give one, as in `[[#%x, …]]`"),
        }
    }
}

impl Format {
    fn prefix(self) -> &'static str {
        if self.has_prefix { "0x" } else { "" }
    }

    /// The regex for any number in this format.
    pub(crate) fn wildcard(self) -> String {
        let (lead, letters) = match self.notation {
            Notation::Unsigned => ("", ""),
            Notation::Signed => ("-?", ""),
            Notation::LowerHex => (self.prefix(), "a-f"),
            Notation::UpperHex => (self.prefix(), "A-F"),
        };
        match self.precision {
            0 => format!("{lead}[0-9{letters}]+"),
            digits => format!("{lead}([1-9{letters}][0-9{letters}]*)?[0-9{letters}]{{{digits}}}"),
        }
    }

    pub(crate) fn write(self, value: i128) -> Result<String> {
        if value < 0 && self.notation != Notation::Signed {
            return Err(Problem::NoValue(format!(
                "the value is {value}, which only `%d` can match"
            )));
        }
        let lead = if value < 0 { "-" } else { self.prefix() };
        let (magnitude, width) = (value.unsigned_abs(), self.precision);
        Ok(match self.notation {
            Notation::Unsigned | Notation::Signed => format!("{lead}{magnitude:0width$}"),
            Notation::LowerHex => format!("{lead}{magnitude:0width$x}"),
            Notation::UpperHex => format!("{lead}{magnitude:0width$X}"),
        })
    }

    /// The value of text that matched in this format, unless it is too large.
    pub(crate) fn read(self, text: &[u8]) -> Option<i128> {
        let radix = match self.notation {
            Notation::Unsigned | Notation::Signed => 10,
            Notation::LowerHex | Notation::UpperHex => 16,
        };
        i128::from_str_radix(&show(text.get(self.prefix().len()..)?), radix).ok()
    }
}
