//! One row of the table.

use crate::flags::meaning::Meaning;

/// Where a flag's value stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arity {
    /// `-g`
    Bare,
    /// `-fsycl-targets=spir64`, `-O2`
    Joined,
    /// `-o a.out`
    Separate,
    /// `-Xsycl-target-backend=spir64 -DA`
    JoinedAndSeparate,
    /// `-debug` or `-debug all`: the next argument, unless that is a flag.
    Optional,
}

/// What `audit` does with the flag when it finds it in a build.
///
/// This is a list of what is allowed: none of the flags that reach a real compiler can make it load
/// code, run a program or write elsewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Logged {
    Replayed,
    /// No verdict depends on it.
    Dropped,
    /// A verdict may depend on it, but it is not safe to run.
    Withheld,
}

/// Flags with one meaning and one arity. Each list is separated by white space.
#[derive(Debug)]
pub struct Row {
    pub meaning: Meaning,
    pub arity: Arity,
    pub logged: Logged,
    names: &'static str,
    /// Other spellings of the first name.
    aliases: &'static str,
    /// The first name as `icx-cl` spells it, without `/` or `-`. It shares those in `-f`, `-X` and `--`.
    cl: &'static str,
    /// Values for the first name. A row that takes both kinds has them as `JOINED:SEPARATE`.
    values: &'static str,
}

impl Row {
    pub(crate) const fn new(arity: Arity, meaning: Meaning, names: &'static str) -> Self {
        let logged = match meaning {
            Meaning::NoEffect | Meaning::Unrelated | Meaning::CodeGeneration => Logged::Dropped,
            _ => Logged::Replayed,
        };
        Self {
            meaning,
            arity,
            logged,
            names,
            aliases: "",
            cl: "",
            values: "",
        }
    }

    pub(crate) const fn alias(self, aliases: &'static str) -> Self {
        Self { aliases, ..self }
    }

    pub(crate) const fn cl(self, cl: &'static str) -> Self {
        Self { cl, ..self }
    }

    pub(crate) const fn values(self, values: &'static str) -> Self {
        Self { values, ..self }
    }

    pub(crate) const fn logged(self, logged: Logged) -> Self {
        Self { logged, ..self }
    }

    pub fn name(&self) -> &'static str {
        self.names.split(' ').next().unwrap_or_default()
    }

    /// Each GNU spelling, with the name that it stands for.
    pub fn spellings(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let names = self.names.split_whitespace().map(|name| (name, name));
        names.chain(self.aliases.split_whitespace().map(|it| (it, self.name())))
    }

    pub fn cl_spellings(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.cl.split_whitespace()
    }

    /// The ways to write it that a compiler accepts, each as its arguments.
    pub fn examples(&self) -> Vec<Vec<String>> {
        let name = self.name();
        let with_value = |value: &str| match (self.arity, value.split_once(':')) {
            (Arity::JoinedAndSeparate, Some((joined, next))) => {
                vec![[name, joined].concat(), next.to_owned()]
            }
            (Arity::Joined, _) => vec![[name, value].concat()],
            _ => vec![name.to_owned(), value.to_owned()],
        };
        let bare = self.spellings().filter(|_| self.arity == Arity::Bare);
        (bare.map(|(spelling, _)| vec![spelling.to_owned()]))
            .chain(self.values.split_whitespace().map(with_value))
            .collect()
    }
}

impl PartialEq for Row {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}
