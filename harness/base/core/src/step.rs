//! One command of a scenario, parsed once and shared by all who read it.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};

use crate::flags::{CL_MODE, Invocation, Meaning, Syntax, Token, WINDOWS_TARGET, lex};

/// A step `ar rcs libx.a a.o …`, which collects objects of earlier steps in a static archive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ArchiveStep<'a> {
    pub archive: &'a str,
    pub members: &'a [String],
}

#[derive(Debug)]
#[expect(
    clippy::large_enum_variant,
    reason = "nearly every step is the large one, and a box would cost each an allocation"
)]
pub enum Command<'a> {
    Compiler(Invocation<'a>),
    Archiver(ArchiveStep<'a>),
}

self_cell::self_cell!(
    struct Parsed {
        owner: Vec<String>,
        #[covariant]
        dependent: Command,
    }
);

/// The arguments of one compiler run, without the compiler's name; or an [`ArchiveStep`]. A clone shares them.
#[derive(Clone, Deserialize)]
#[serde(from = "Vec<String>")]
pub struct Step(Arc<Parsed>);

impl Step {
    pub fn command(&self) -> &Command<'_> {
        self.0.borrow_dependent()
    }

    /// Nothing if it makes an archive.
    pub fn invocation(&self) -> Option<&Invocation<'_>> {
        match self.command() {
            Command::Compiler(invocation) => Some(invocation),
            Command::Archiver(_) => None,
        }
    }

    pub fn archive(&self) -> Option<ArchiveStep<'_>> {
        match self.command() {
            Command::Archiver(archive) => Some(*archive),
            Command::Compiler(_) => None,
        }
    }

    /// Another step, with the words as `edit` leaves them.
    pub fn edited(&self, edit: impl FnOnce(&mut Vec<String>)) -> Self {
        let mut words = self.to_vec();
        edit(&mut words);
        words.into()
    }

    /// The step in GNU spelling. Flags of `cl` that have no part in offloading are left out.
    pub fn in_gnu_spelling(&self) -> Self {
        if !Syntax::of(self).is_cl() {
            return self.clone();
        }
        let mut gnu = vec![WINDOWS_TARGET.to_owned()];
        for token in lex(self, Syntax::Cl) {
            match token {
                Token::Input(input) => gnu.push(input.path.to_owned()),
                Token::Flag(flag) if flag.typed == CL_MODE => {}
                Token::Flag(flag) if flag.meaning() == Meaning::Output => {
                    gnu.extend([flag.name, flag.value()].map(str::to_owned));
                }
                Token::Flag(flag) => {
                    gnu.push(flag.gnu().into_owned());
                    gnu.extend(flag.separate.map(str::to_owned));
                }
            }
        }
        gnu.into()
    }
}

impl From<Vec<String>> for Step {
    fn from(words: Vec<String>) -> Self {
        Self(Arc::new(Parsed::new(words, |words| match &words[..] {
            [tool, _mode, archive, members @ ..] if tool == "ar" => {
                Command::Archiver(ArchiveStep { archive, members })
            }
            _ => Command::Compiler(Invocation::parse(words)),
        })))
    }
}

impl<S: Into<String>> FromIterator<S> for Step {
    fn from_iter<I: IntoIterator<Item = S>>(words: I) -> Self {
        Vec::from_iter(words.into_iter().map(Into::into)).into()
    }
}

impl Deref for Step {
    type Target = [String];

    fn deref(&self) -> &[String] {
        self.0.borrow_owner()
    }
}

impl<'a> IntoIterator for &'a Step {
    type Item = &'a String;
    type IntoIter = std::slice::Iter<'a, String>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl PartialEq for Step {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Eq for Step {}

impl Hash for Step {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (**self).hash(state);
    }
}

impl fmt::Debug for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl Serialize for Step {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (**self).serialize(serializer)
    }
}
