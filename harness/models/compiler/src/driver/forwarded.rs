//! A flag with options for a later tool, and whether a job has taken it.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt;

use fwdcheck_core::flags::{Carrier, Flag};

/// One flag whose value the driver forwards.
#[derive(Debug)]
pub(crate) struct Forwarded<'a> {
    pub carrier: Carrier,
    /// What follows `=` in the flag.
    pub addressee: Option<&'a str>,
    pub value: &'a str,
    pub flag: &'a Flag<'a>,
    tokens: &'a [Cow<'a, str>],
    /// Some job has looked at it, so it draws no "argument unused".
    claimed: Cell<bool>,
}

impl<'a> Forwarded<'a> {
    pub fn new(parsed: &'a fwdcheck_core::flags::Forwarded<'a>) -> Self {
        Self {
            carrier: parsed.carrier,
            addressee: parsed.flag.addressee(),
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

    pub fn tokens(&self) -> impl Iterator<Item = String> + use<'a> {
        self.tokens.iter().map(|token| String::from(&**token))
    }
}

impl fmt::Display for Forwarded<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.flag.gnu())?;
        (self.flag.separate).map_or(Ok(()), |value| write!(f, " {value}"))
    }
}
