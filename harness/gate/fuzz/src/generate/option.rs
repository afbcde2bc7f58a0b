//! The options inside an `-Xs` or `-Xsycl-target-backend` value.

use std::fmt::Write;

use proptest::prelude::*;

use super::device::DeviceList;
use super::odds::{Odds, Scope};

/// How the marks of one option are written. Each mark, `-DM<n>`, occurs once in a build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// `-DM1`
    Word,
    /// `'-DM1 -DM2'`
    TwoWords,
    /// `-DM1=1,2`
    Comma,
    /// `"-DM1 -DM2=1,2"`
    TwoWordsAndComma,
    /// `-DM1\ -DM2`
    EscapedSpace,
    /// `' -DM1'`
    LeadingSpace,
    /// `"-DM1='a b'"`
    NestedQuotes,
    /// `-DM1=a:b=c`
    Separators,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Marks {
    pub shape: Shape,
    /// The number of the first mark. The next number is kept for a second one.
    pub first: u16,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BackendOption {
    Device(DeviceList),
    /// Marks after the words that introduce them, such as `-options`; after none for a CPU or JIT.
    Marked(&'static [&'static str], Marks),
    Fixed(&'static [&'static str]),
}

#[derive(Clone, Copy, Debug)]
enum Kind {
    Marked(&'static [&'static str]),
    Fixed(&'static [&'static str]),
}

/// An option before it is known which backend it is for.
#[derive(Clone, Copy, Debug)]
pub(super) struct OptionDraft {
    for_gpu: Kind,
    shape: Shape,
}

const GPU_OPTIONS: Odds<Kind> = Odds {
    core: &[
        (50, Kind::Marked(&["-options"])),
        (14, Kind::Marked(&["-internal_options"])),
        (5, Kind::Marked(&["-device_options", "pvc"])),
        (4, Kind::Marked(&["-device_options", "dg1"])),
        (3, Kind::Marked(&["-device_options", "12.60.7"])),
        (8, Kind::Fixed(&["-revision_id", "3"])),
        (2, Kind::Marked(&[])),
    ],
    rest: &[
        (1, Kind::Marked(&["-device_options", "pvc,dg1"])),
        (2, Kind::Fixed(&["-options", "-ze-opt-large-register-file"])),
        (1, Kind::Fixed(&["-options", "-g"])),
        (3, Kind::Fixed(&["-q"])),
        (1, Kind::Fixed(&["--format", "zebin"])),
    ],
};

const SHAPES: Odds<Shape> = Odds {
    core: &[
        (40, Shape::Word),
        (9, Shape::TwoWords),
        (3, Shape::Comma),
        (5, Shape::TwoWordsAndComma),
    ],
    rest: &[
        (1, Shape::EscapedSpace),
        (1, Shape::LeadingSpace),
        (1, Shape::NestedQuotes),
        (1, Shape::Separators),
    ],
};

pub(super) fn option_draft(scope: Scope) -> impl Strategy<Value = OptionDraft> {
    (GPU_OPTIONS.strategy(scope), SHAPES.strategy(scope))
        .prop_map(|(for_gpu, shape)| OptionDraft { for_gpu, shape })
}

/// The tool that an option is written for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reader {
    Ocloc,
    OpenclAot,
    Runtime,
}

impl OptionDraft {
    pub fn written_for(self, reader: Reader, first: u16) -> BackendOption {
        let marks = Marks {
            shape: self.shape,
            first,
        };
        match (reader, self.for_gpu) {
            (Reader::Ocloc, Kind::Marked(words)) => BackendOption::Marked(words, marks),
            (Reader::Ocloc, Kind::Fixed(words)) => BackendOption::Fixed(words),
            // To clang, which has no business reading it, this is an option that lacks its value.
            (_, Kind::Fixed(["-q" | "--format", ..])) => BackendOption::Fixed(&["-I"]),
            (Reader::OpenclAot, Kind::Fixed(_)) => BackendOption::Fixed(&["-march=avx2"]),
            _ => BackendOption::Marked(&[], marks),
        }
    }
}

impl BackendOption {
    /// The arguments that introduce its value.
    pub(crate) fn leading(&self) -> &'static [&'static str] {
        match self {
            Self::Device(_) => &["-device"],
            Self::Marked(words, _) | Self::Fixed(words) => words,
        }
    }

    /// Appends its value as it is typed, quotes included. False if it has none.
    pub(super) fn push_value(&self, text: &mut String) -> bool {
        match self {
            Self::Device(devices) => write!(text, "{devices}").expect("a String takes any text"),
            Self::Marked(_, marks) => marks.push_to(text),
            Self::Fixed(_) => return false,
        }
        true
    }
}

impl Marks {
    fn push_to(self, text: &mut String) {
        // Each number, with what follows it.
        let (start, rest): (_, &[&str]) = match self.shape {
            Shape::Word => ("-DM", &[""]),
            Shape::TwoWords => ("'-DM", &[" -DM", "'"]),
            Shape::Comma => ("-DM", &["=1,2"]),
            Shape::TwoWordsAndComma => ("\"-DM", &[" -DM", "=1,2\""]),
            Shape::EscapedSpace => ("-DM", &["\\ -DM", ""]),
            Shape::LeadingSpace => ("' -DM", &["'"]),
            Shape::NestedQuotes => ("\"-DM", &["='a b'\""]),
            Shape::Separators => ("-DM", &["=a:b=c"]),
        };
        text.push_str(start);
        for (number, after) in (self.first..).zip(rest) {
            text.extend([itoa::Buffer::new().format(number), after]);
        }
    }
}
