//! What a pattern is read in.

use super::command::Command;
use crate::Options;
use crate::text::Haystack;
use crate::variables::Values;

/// The input, and the state that matching changes.
pub(crate) struct Context<'a> {
    pub(crate) input: Haystack<'a>,
    pub(crate) values: Values<'a>,
    pub(super) ignore_case: bool,
    /// The last line that was split into arguments: the next directive often wants it again.
    pub(super) command: Option<Command<'a>>,
}

impl<'a> Context<'a> {
    pub(crate) fn new(input: Haystack<'a>, values: Values<'a>, options: &Options) -> Self {
        Self {
            input,
            values,
            ignore_case: options.ignore_case,
            command: None,
        }
    }
}
