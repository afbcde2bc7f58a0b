//! A command line as flags, values and files, for callers that need no flag's meaning.

pub use crate::flags::{Files, Input, InputKind};
use crate::flags::{Flag, Syntax, Token, lex};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arg<'a> {
    /// An option in one argument: `-g`, `-fsycl-targets=spir64`, `-Xsfoo`.
    Flag(&'a str),
    /// An option and the argument after it, which is missing at the end of a line.
    Valued {
        name: &'a str,
        value: Option<&'a str>,
    },
    Input(Input<'a>),
}

/// Whether the argument after `option` is its value, whatever it is.
pub fn takes_separate_value(option: &str) -> bool {
    Flag::alone(option).is_some_and(|flag| flag.lacks_value())
}

/// Reads a command line in GNU spelling; see [`crate::cl::to_gnu`] for the other.
pub fn scan(step: &[String]) -> impl Iterator<Item = Arg<'_>> {
    lex(step, Syntax::Gnu).map(|token| match token {
        Token::Input(input) => Arg::Input(input),
        Token::Flag(flag) if flag.separate.is_none() && !flag.lacks_value() => {
            Arg::Flag(flag.typed)
        }
        Token::Flag(flag) => Arg::Valued {
            name: flag.typed,
            value: flag.separate,
        },
    })
}
