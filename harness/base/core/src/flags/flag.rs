//! One flag of a command line.

use std::borrow::Cow;

use crate::flags::meaning::{Carrier, DebugLevel, Meaning, Setting, Switch};
use crate::flags::row::{Arity, Row};
use crate::flags::table::TABLE;
use crate::flags::words;

#[derive(Clone, Copy, Debug)]
pub struct Flag<'a> {
    pub row: &'static Row,
    /// Its name in GNU spelling, whichever alias was typed: `-fsycl-targets=`.
    pub name: &'static str,
    /// The argument that holds the name.
    pub typed: &'a str,
    /// What follows the name in that argument.
    pub joined: &'a str,
    /// The argument after it, if that is its value.
    pub separate: Option<&'a str>,
    /// The place of [`Self::typed`] in its step.
    pub index: usize,
    /// It is the value of `-Xarch_device`.
    pub is_for_devices_only: bool,
}

impl<'a> Flag<'a> {
    pub fn meaning(&self) -> Meaning {
        self.row.meaning
    }

    pub fn value(&self) -> &'a str {
        self.separate.unwrap_or(self.joined)
    }

    /// The items of a value with commas; clang skips empty ones.
    pub fn items(&self) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
        words::items(self.value(), b',')
    }

    /// Whether the line ends where its value should be.
    pub fn lacks_value(&self) -> bool {
        matches!(self.row.arity, Arity::Separate | Arity::JoinedAndSeparate)
            && self.separate.is_none()
    }

    /// [`Self::typed`] in GNU spelling.
    pub fn gnu(&self) -> Cow<'a, str> {
        if self.joined.is_empty() {
            Cow::Borrowed(self.name)
        } else if self.typed.strip_prefix(self.name) == Some(self.joined) {
            Cow::Borrowed(self.typed)
        } else {
            Cow::Owned([self.name, self.joined].concat())
        }
    }

    /// The target in `-Xsycl-target-backend=T` and its like.
    pub fn addressee(&self) -> Option<&'a str> {
        let is_forwarder = matches!(self.meaning(), Meaning::Forward(_));
        (is_forwarder && self.row.arity == Arity::JoinedAndSeparate).then_some(self.joined)
    }

    /// The arguments that it hands to a later tool. `-Xsfoo` gives the one token `-foo`.
    pub fn tokens(&self) -> Vec<Cow<'a, str>> {
        match (self.meaning(), self.separate) {
            (Meaning::Forward(_), Some(value)) => words::split_gnu_borrowed(value),
            (Meaning::Forward(Carrier::Xs), None) => vec![["-", self.joined].concat().into()],
            _ => Vec::new(),
        }
    }

    /// The switch that it sets when it stands alone, and whether to on.
    pub fn switch(&self) -> Option<(Switch, bool)> {
        Some(match self.meaning() {
            Meaning::Switch(switch, on) => (switch, on),
            Meaning::DebugLevel(level) => (Switch::Debug, level != DebugLevel::Off),
            Meaning::DebugKind => (Switch::Debug, true),
            Meaning::IntelDebug => (Switch::Debug, self.value() != "none"),
            Meaning::Optimisation => (Switch::NoOptimisation, self.name == "-O0"),
            Meaning::SampleProfile => (Switch::NoOptimisation, self.joined == "max-fidelity"),
            _ => return None,
        })
    }

    /// Its arguments, as a person would type them.
    pub fn text(&self) -> String {
        let args: Vec<_> = [self.typed].into_iter().chain(self.separate).collect();
        words::join_shell(&args)
    }

    /// One line that names the flag as the reason why there is no verdict.
    pub fn why_unmodelled(&self) -> String {
        let text = self.text();
        match (self.meaning(), self.suggestion(3)) {
            (_, Some(known)) => format!("`{text}` is not a known flag; did you mean `{known}`?"),
            (Meaning::Unknown, _) => {
                format!("`{text}` is not a known flag, and could bear on offloading")
            }
            (Meaning::Configuration, _) => {
                format!("`{text}` is not read: name the file with its folder")
            }
            (Meaning::AddArches, _) => {
                format!("`{text}` also selects OpenMP offloading, which is not simulated")
            }
            (Meaning::Targets, _) => {
                format!("`{text}` selects OpenMP offloading, or a target that is not simulated")
            }
            (Meaning::Set(Setting::Syclbin, _), _) => {
                format!(
                    "`{text}` is judged only for AOT targets, and not on sources beside objects"
                )
            }
            _ => format!("`{text}` is not simulated"),
        }
    }

    /// For an unknown flag, the known one that is at most `edits` keystrokes away, with the same value.
    pub fn suggestion(&self, edits: usize) -> Option<String> {
        if self.meaning() != Meaning::Unknown {
            return None;
        }
        let typed = self.gnu();
        let name = typed.split_inclusive('=').next()?;
        let known = TABLE.iter().filter(|row| row.meaning != Meaning::Unknown);
        let (distance, nearest) = (known.flat_map(Row::spellings))
            .filter(|(spelling, _)| spelling.len().abs_diff(name.len()) <= edits)
            .map(|(spelling, _)| (strsim::levenshtein(name, spelling), spelling))
            .min()?;
        let value = if nearest.ends_with('=') {
            &typed[name.len()..]
        } else {
            ""
        };
        (distance <= edits).then(|| [nearest, value].concat())
    }
}
