//! The user's options, each with its values.

use std::fmt;
use std::hash::{Hash, Hasher};

use foldhash::{HashMap, HashMapExt};
use fwdcheck_core::words;

use super::flags::Given;
use crate::gpu;
use crate::settings::is_value_of;

/// An option and its values, of which ocloc takes at most two.
#[derive(Clone, Copy, Debug)]
pub struct UserOption<'a> {
    tokens: [&'a str; UserOption::LONGEST],
    len: usize,
}

impl PartialEq for UserOption<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.tokens() == other.tokens()
    }
}

impl Eq for UserOption<'_> {}

impl Hash for UserOption<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.tokens()
            .iter()
            .for_each(|it| state.write(it.as_bytes()));
    }
}

impl<'a> UserOption<'a> {
    pub const LONGEST: usize = 3;

    /// Of as many of the first `tokens` as it can hold.
    pub fn new(tokens: &[&'a str]) -> Self {
        Self {
            tokens: std::array::from_fn(|at| tokens.get(at).copied().unwrap_or_default()),
            len: tokens.len().min(Self::LONGEST),
        }
    }

    pub fn tokens(&self) -> &[&'a str] {
        &self.tokens[..self.len]
    }

    pub fn name(&self) -> &'a str {
        self.tokens[0]
    }

    /// The value of a `-device`.
    pub fn device(&self) -> Option<&'a str> {
        match *self.tokens() {
            ["-device", value] => Some(value),
            _ => None,
        }
    }

    /// The word by which it can be found again inside another argument.
    pub fn first_word_of_value(&self) -> &'a str {
        let value = self.tokens[self.len - 1];
        value.split_whitespace().next().unwrap_or(value)
    }

    pub fn lacks_a_value(&self) -> bool {
        self.len <= gpu::arity(self.name())
    }
}

impl fmt::Display for UserOption<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&words::join_shell(self.tokens()))
    }
}

/// The options in `givens`, each with the flag that it starts in: `-Xs -device -Xs pvc` is one.
pub fn group<'a>(
    givens: impl Iterator<Item = &'a Given<'a>>,
) -> impl Iterator<Item = (UserOption<'a>, &'a Given<'a>)> {
    let rest = givens.flat_map(|given| given.tokens.iter().map(move |token| (token, given)));
    let mut rest = rest.peekable();
    std::iter::from_fn(move || {
        let (name, given) = rest.next()?;
        let (mut option, arity) = (UserOption::new(&[name]), gpu::arity(name));
        // Of an option that ocloc does not know, only the look of the next words tells.
        let is_value = |len: usize, next: &str| match arity {
            0 => is_value_of(if len == 1 { name } else { "" }, next),
            arity => len <= arity,
        };
        while option.len < option.tokens.len()
            && let Some((value, _)) = rest.next_if(|(next, _)| is_value(option.len, next))
        {
            option.tokens[option.len] = value;
            option.len += 1;
        }
        Some((option, given))
    })
}

/// An index into a [`Glossary`].
pub type OptionId = usize;

/// Every distinct option that the steps behind one link give to any target.
#[derive(Debug)]
pub struct Glossary<'a> {
    /// Each with the first flag that gives it.
    pub entries: Vec<(UserOption<'a>, &'a Given<'a>)>,
    ids: HashMap<UserOption<'a>, OptionId>,
}

impl<'a> Glossary<'a> {
    /// With room for the options that so many flags usually have.
    pub fn for_flags(flags: usize) -> Self {
        let room = 2 * flags.min(16);
        Self {
            entries: Vec::with_capacity(room),
            ids: HashMap::with_capacity(room),
        }
    }

    pub fn find(&self, option: &UserOption<'a>) -> Option<OptionId> {
        self.ids.get(option).copied()
    }

    pub fn add(&mut self, option: UserOption<'a>, given: &'a Given<'a>) -> OptionId {
        *self.ids.entry(option).or_insert_with(|| {
            self.entries.push((option, given));
            self.entries.len() - 1
        })
    }
}
