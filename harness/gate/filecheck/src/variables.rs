//! Variables: their names, what parsing knows of them, and their values while matching.

use foldhash::{HashMap, HashSet};

use crate::format::Format;
use crate::problem::{Problem, Result, syntax, too_large};
use crate::text::{Cursor, is_name_byte, show};

/// With its sigil, if any: `$` marks a global variable and `@` a built-in one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Name<'a>(&'a [u8]);

impl<'a> Name<'a> {
    pub(crate) const LINE: Self = Self(b"@LINE");

    /// Takes nothing if no name stands here.
    pub(crate) fn take(rest: &mut Cursor<'a>) -> Option<Self> {
        let sigil = usize::from(matches!(rest.peek()?, b'$' | b'@'));
        let word = Cursor(&rest.0[sigil..]).take_while(is_name_byte);
        let is_valid = word.first().is_some_and(|first| !first.is_ascii_digit());
        is_valid.then(|| Self(rest.take(sigil + word.len())))
    }

    /// The whole of `text` as a name that can be given a value.
    pub(crate) fn assignable(text: &'a [u8]) -> Result<Self> {
        let mut rest = Cursor(text);
        match Self::take(&mut rest) {
            Some(name) if rest.is_empty() && !name.is_built_in() => Ok(name),
            _ => syntax(format!("`{}` is not a valid variable name", show(text))),
        }
    }

    pub(crate) fn is_built_in(self) -> bool {
        self.0.starts_with(b"@")
    }

    fn is_global(self) -> bool {
        self.0.starts_with(b"$")
    }
}

impl std::fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&show(self.0))
    }
}

/// The variables that parsing has met so far.
#[derive(Default)]
pub(crate) struct Declarations<'a> {
    /// The check file's line that is being parsed. `None` on the command line.
    pub(crate) line: Option<usize>,
    strings: HashSet<Name<'a>>,
    /// Each one's format, and the check file's line that first defines it.
    numbers: HashMap<Name<'a>, (Format, Option<usize>)>,
}

impl<'a> Declarations<'a> {
    pub(crate) fn define_string(&mut self, name: Name<'a>) -> Result<()> {
        if self.numbers.contains_key(&name) {
            return syntax(format!("`{name}` is a numeric variable already"));
        }
        self.strings.insert(name);
        Ok(())
    }

    pub(crate) fn define_number(&mut self, name: Name<'a>, format: Format) -> Result<()> {
        if self.strings.contains(&name) {
            return syntax(format!("`{name}` is a string variable already"));
        }
        if self.numbers.entry(name).or_insert((format, self.line)).0 != format {
            return syntax(format!("`{name}` had another format before"));
        }
        Ok(())
    }

    /// Returns the variable's format. One that nothing has defined yet counts as unsigned.
    pub(crate) fn use_number(&mut self, name: Name<'a>) -> Result<Format> {
        if name.is_built_in() && name != Name::LINE {
            return syntax(format!(
                "`{name}` is not a built-in variable: only `@LINE` is"
            ));
        }
        let (format, defined_on) = *self.numbers.entry(name).or_default();
        if self.line.is_some() && defined_on == self.line {
            return syntax(format!(
                "numeric variable `{name}` is used in the directive that defines it"
            ));
        }
        Ok(format)
    }
}

#[derive(Default)]
struct Scope<'a> {
    strings: HashMap<Name<'a>, Vec<u8>>,
    /// `None` is a captured number that is too large to compute with.
    numbers: HashMap<Name<'a>, Option<i128>>,
}

#[derive(Default)]
pub(crate) struct Values<'a> {
    local: Scope<'a>,
    global: Scope<'a>,
    /// The value of `@LINE`.
    pub(crate) line: Option<usize>,
}

impl<'a> Values<'a> {
    pub(crate) fn string(&self, name: Name<'a>) -> Result<&[u8]> {
        let value = self.scope(name).strings.get(&name);
        value.map(Vec::as_slice).ok_or_else(|| undefined(name))
    }

    pub(crate) fn number(&self, name: Name<'a>) -> Result<i128> {
        let value = match name {
            Name::LINE => self.line.map(|line| Some(line as i128)),
            _ => self.scope(name).numbers.get(&name).copied(),
        };
        value.ok_or_else(|| undefined(name))?.ok_or_else(too_large)
    }

    pub(crate) fn set_string(&mut self, name: Name<'a>, value: &[u8]) {
        self.scope_mut(name).strings.insert(name, value.to_vec());
    }

    pub(crate) fn set_number(&mut self, name: Name<'a>, value: Option<i128>) {
        self.scope_mut(name).numbers.insert(name, value);
    }

    pub(crate) fn forget_locals(&mut self) {
        self.local = Scope::default();
    }

    fn scope(&self, name: Name<'_>) -> &Scope<'a> {
        if name.is_global() {
            &self.global
        } else {
            &self.local
        }
    }

    fn scope_mut(&mut self, name: Name<'_>) -> &mut Scope<'a> {
        if name.is_global() {
            &mut self.global
        } else {
            &mut self.local
        }
    }
}

fn undefined(name: Name<'_>) -> Problem {
    Problem::NoValue(format!("variable `{name}` is not defined"))
}
