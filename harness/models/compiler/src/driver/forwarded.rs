//! A flag with options for a later tool, and whether a job has taken it.

use std::cell::Cell;

use fwdcheck_core::Quirks;
use fwdcheck_core::flags::{Carrier, Flag};
use fwdcheck_core::words::Word;

use crate::driver::target::Target;

/// One flag whose value the driver forwards.
#[derive(Debug)]
pub(crate) struct Forwarded<'a> {
    pub carrier: Carrier,
    /// What follows `=` in the flag.
    pub addressee: Option<&'a str>,
    /// The target that this names.
    pub named: Option<Target<'a>>,
    pub value: &'a str,
    pub flag: &'a Flag<'a>,
    tokens: &'a [Word<'a>],
    /// Some job has looked at it, so it draws no "argument unused".
    claimed: Cell<bool>,
}

impl<'a> Forwarded<'a> {
    pub fn new(parsed: &'a fwdcheck_core::flags::Forwarded<'a>, quirks: Quirks) -> Self {
        let addressee = parsed.flag.addressee();
        Self {
            carrier: parsed.carrier,
            addressee,
            named: addressee.and_then(|it| Target::named(it, quirks)),
            value: parsed.flag.value(),
            flag: &parsed.flag,
            tokens: &parsed.tokens,
            claimed: Cell::new(false),
        }
    }

    pub fn claim(&self) {
        self.claimed.set(true);
    }

    pub fn is_claimed(&self) -> bool {
        self.claimed.get()
    }

    pub fn tokens(&self) -> impl Iterator<Item = Word<'a>> + use<'a> {
        self.tokens.iter().map(|token| Word::Borrowed(token))
    }
}
