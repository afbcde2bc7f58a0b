//! Looking arguments up in the table, in the spelling of GNU or of `cl`.

use std::sync::LazyLock;

use foldhash::HashMap;

use crate::flags::files::{Input, InputKind};
use crate::flags::flag::Flag;
use crate::flags::meaning::{Meaning, OffloadModel, Switch};
use crate::flags::row::{Arity, Row};
use crate::flags::table::{ANY_OTHER, TABLE};
use crate::flags::words::cut;

/// Selects the spellings of `clang-cl` and `icx-cl` for a step.
pub const CL_MODE: &str = "--driver-mode=cl";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Syntax {
    #[default]
    Gnu,
    Cl,
}

#[derive(Clone, Copy, Debug)]
pub enum Token<'a> {
    Flag(Flag<'a>),
    Input(Input<'a>),
}

/// A row, and the name in it that a spelling stands for.
type Entry = (&'static Row, &'static str);

/// Spellings without their first character.
#[derive(Default)]
struct Index {
    whole: HashMap<&'static str, Entry>,
    /// Those that end in `=`, which most values follow.
    before_equals: HashMap<&'static str, Entry>,
    /// The other prefixes by their first byte, the longest first.
    prefixes: HashMap<u8, Vec<(&'static str, Entry)>>,
}

impl Index {
    fn of(spellings: impl Iterator<Item = (&'static str, Entry)>) -> Self {
        let mut index = Self::default();
        for (spelling, entry) in spellings {
            if !matches!(entry.0.arity, Arity::Joined | Arity::JoinedAndSeparate) {
                index.whole.insert(spelling, entry);
            } else if let Some((name, "")) = cut(spelling, b'=') {
                index.before_equals.insert(name, entry);
            } else {
                let alike = index.prefixes.entry(spelling.as_bytes()[0]).or_default();
                let place = alike.partition_point(|(other, _)| other.len() >= spelling.len());
                alike.insert(place, (spelling, entry));
            }
        }
        index
    }

    /// The entry for `option`, and the text after its name.
    fn find<'a>(&self, option: &'a str) -> Option<(Entry, &'a str)> {
        if let Some(entry) = self.whole.get(option) {
            return Some((*entry, ""));
        }
        if let Some((name, value)) = cut(option, b'=')
            && let Some(entry) = self.before_equals.get(name)
        {
            return Some((*entry, value));
        }
        let mut alike = self.prefixes.get(option.as_bytes().first()?)?.iter();
        alike.find_map(|(prefix, entry)| Some((*entry, option.strip_prefix(prefix)?)))
    }
}

static GNU: LazyLock<Index> = LazyLock::new(|| {
    let of_row = |row: &'static Row| {
        row.spellings()
            .map(move |(it, name)| (&it[1..], (row, name)))
    };
    Index::of(TABLE.iter().flat_map(of_row))
});

static CL: LazyLock<Index> = LazyLock::new(|| {
    let of_row = |row: &'static Row| row.cl_spellings().map(move |it| (it, (row, row.name())));
    Index::of(TABLE.iter().flat_map(of_row))
});

/// `/clang:-g` gives `cl` a flag in GNU spelling.
fn passed_to_clang(arg: &str) -> Option<&str> {
    arg.strip_prefix(['/', '-'])?.strip_prefix("clang:")
}

/// Makes a step in GNU spelling one for a Windows host, whose defaults differ.
pub const WINDOWS_TARGET: &str = "--target=x86_64-pc-windows-msvc";

/// Whether the argument after `option` is its value, whatever it is.
pub fn takes_separate_value(option: &str) -> bool {
    Flag::alone(option).is_some_and(|flag| flag.lacks_value())
}

impl Syntax {
    pub fn is_cl(self) -> bool {
        self == Self::Cl
    }

    pub fn of(step: &[String]) -> Self {
        match step.iter().any(|arg| arg == CL_MODE) {
            true => Self::Cl,
            false => Self::Gnu,
        }
    }

    /// Whether `arg` is an option. A slash also starts a path, on the hosts that cross-compile.
    pub fn is_option(self, arg: &str) -> bool {
        match arg.split_at_checked(1) {
            Some(("-", name)) => !name.is_empty(),
            Some(("/", name)) if self == Self::Cl => {
                name.contains(':')
                    || name.starts_with(['D', 'F', 'I'])
                    || matches!(name.get(..2), Some("Tc" | "Tp"))
                    || InputKind::of(name) == InputKind::Unknown
            }
            _ => false,
        }
    }

    /// Reads an option, with `next` as its value if it takes one. Gives nothing for an option of `cl`
    /// that has no GNU spelling.
    pub fn flag<'a>(self, typed: &'a str, next: Option<&'a str>) -> Option<Flag<'a>> {
        let option = typed.get(1..)?;
        let in_gnu = || GNU.find(option).unwrap_or(((&ANY_OTHER, "-"), option));
        let ((row, name), joined) = match self {
            Self::Gnu => in_gnu(),
            Self::Cl => match (passed_to_clang(typed), CL.find(option)) {
                (Some(gnu), _) => {
                    return Self::Gnu.flag(gnu, next.map(|it| passed_to_clang(it).unwrap_or(it)));
                }
                (None, Some(found)) => found,
                _ if option.starts_with(['f', 'X', '-'])
                    && !option.starts_with("fp:")
                    && !option.starts_with("Xarch_") =>
                {
                    in_gnu()
                }
                _ => return None,
            },
        };
        let separate = match row.arity {
            Arity::Bare | Arity::Joined => None,
            Arity::Separate | Arity::JoinedAndSeparate => next,
            Arity::Optional => next.filter(|it| !it.contains(['.', '/']) && !it.starts_with('-')),
        };
        Some(Flag {
            row,
            name,
            typed,
            joined,
            separate,
            index: 0,
            is_for_devices_only: false,
        })
    }

    /// The source in `cl`'s `/Tpa.txt`.
    pub fn forced_source(self, option: &str) -> Option<&str> {
        let (name, path) = option.get(1..)?.split_at_checked(2)?;
        (self == Self::Cl && matches!(name, "Tc" | "Tp") && !path.is_empty()).then_some(path)
    }

    /// Whether all that follows `option` is the linker's.
    pub fn ends_compiler_options(self, option: &str) -> bool {
        self == Self::Cl
            && option
                .get(1..)
                .is_some_and(|it| it.eq_ignore_ascii_case("link"))
    }
}

impl<'a> Flag<'a> {
    /// The flag that `text` is by itself, as the value of `-Xarch_device` has to be.
    pub fn alone(text: &'a str) -> Option<Self> {
        Syntax::Gnu
            .flag(text, None)
            .filter(|_| Syntax::Gnu.is_option(text))
    }
}

/// The flags and the inputs of a step, in order.
pub fn lex(step: &[String], syntax: Syntax) -> impl Iterator<Item = Token<'_>> {
    let mut args = step.iter().map(String::as_str).enumerate().peekable();
    let mut is_language_forced = false;
    std::iter::from_fn(move || {
        loop {
            // clang skips an empty argument, unless it is a value.
            let (index, arg) = args.find(|(_, arg)| !arg.is_empty())?;
            if !syntax.is_option(arg) {
                let kind = match InputKind::of(arg) {
                    InputKind::Unknown if is_language_forced => InputKind::Source,
                    kind => kind,
                };
                return Some(Token::Input(Input { path: arg, kind }));
            }
            if syntax.ends_compiler_options(arg) {
                return args.by_ref().last().and(None);
            }
            if let Some(path) = syntax.forced_source(arg) {
                let kind = InputKind::Source;
                return Some(Token::Input(Input { path, kind }));
            }
            if let Some(flag) = syntax.flag(arg, args.peek().map(|(_, next)| *next)) {
                args.next_if(|_| flag.separate.is_some());
                if flag.meaning() == Meaning::Language {
                    is_language_forced = flag.value() != "none";
                }
                return Some(Token::Flag(Flag { index, ..flag }));
            }
        }
    })
}

impl OffloadModel {
    /// The model that a step asks for: the last flag counts, and the old model is the default.
    pub fn of_step(step: &[String]) -> Self {
        let last = step.iter().rev().find_map(|arg| Self::of_flag(arg));
        last.unwrap_or(Self::Old)
    }

    pub fn of_flag(arg: &str) -> Option<Self> {
        [Self::Old, Self::New]
            .into_iter()
            .find(|it| it.flag() == arg)
    }
}

impl Switch {
    /// The switch that `flag` turns on.
    pub fn of_flag(flag: &str) -> Option<Self> {
        let (switch, on) = Flag::alone(flag)?.switch()?;
        on.then_some(switch)
    }
}
