//! One list of arguments on an option's way.

use fwdcheck_core::words::Word;
use std::cell::OnceCell;
use std::ops::Range;

use foldhash::HashMap;

use crate::excerpt::{excerpt, shortened};
use crate::intent::implied::REGISTER_MODE_FLAG;
use crate::intent::options::{OptionId, UserOption};
use crate::tally::{Kind, Sightings, Tally};
use crate::{Hop, Waypoint};

/// A list of arguments on the way: an image, the wrapper's command line or the backend's.
#[derive(Debug)]
pub struct Stop<'a> {
    pub hop: Hop,
    pub step: usize,
    pub label: &'static str,
    /// The argument that the tokens are taken from: `--gpu-tool-arg`.
    pub argument: Option<&'a str>,
    /// An image's `arch=`. An image that is missing has none.
    pub arch: Option<Word<'a>>,
    pub tokens: Vec<Word<'a>>,
    pub tally: Tally,
    /// The token that holds each word which belongs to no known option.
    pub unknown_words: OnceCell<HashMap<String, usize>>,
}

/// What a finding is about.
#[derive(Clone, Copy)]
pub enum Subject<'s> {
    User(OptionId),
    /// By a word of the option, and by the driver flag as which it may travel.
    Implied {
        word: &'s str,
        flag: &'s str,
    },
    RegisterMode,
    Device,
}

impl Stop<'_> {
    pub fn sightings(&self, id: OptionId) -> Sightings {
        self.tally.sightings[id]
    }

    /// The token in which `option` has ended up, merged with others or behind a stray `=`.
    pub fn swallowing(&self, option: &UserOption) -> Option<usize> {
        let words = self.unknown_words.get_or_init(|| {
            let unknown = self.tally.ranges(|kind| kind == Kind::Unknown).flatten();
            let words =
                unknown.flat_map(|at| self.tokens[at].split(' ').map(move |word| (word, at)));
            words
                .map(|(word, at)| (word.trim_start_matches('=').to_owned(), at))
                .collect()
        });
        let at = *words.get(option.first_word_of_value())?;
        let has_stray_sign = |at: &usize| self.tokens[*at].strip_prefix('=') == Some(option.name());
        let name = at
            .checked_sub(option.tokens().len() - 1)
            .filter(has_stray_sign);
        Some(name.unwrap_or(at))
    }

    /// The last `-device`, with its place.
    pub fn device(&self) -> Option<(usize, &str)> {
        let at = self.tokens.windows(2).rposition(|it| it[0] == "-device")?;
        Some((at, &self.tokens[at + 1]))
    }

    pub fn find(&self, subject: Subject) -> Option<Range<usize>> {
        let token = |wanted: &dyn Fn(&str) -> bool| {
            let at = self.tokens.iter().position(|token| wanted(token))?;
            Some(at..at + 1)
        };
        match subject {
            Subject::User(id) => {
                let seen = self.sightings(id);
                let piece = seen.split.or(seen.cut).or(seen.surplus).or(seen.whole);
                piece.map(|piece| self.tally.range(piece))
            }
            Subject::Implied { word, flag } => {
                // An image's text is read with its quotes taken off.
                let word = word.trim_matches('\'');
                let found = token(&|token| token == flag || token.contains(word))?;
                let mut pieces = self.tally.pieces.iter().map(|piece| &piece.range);
                pieces.find(|range| range.contains(&found.start)).cloned()
            }
            Subject::RegisterMode => (self.tally.ranges(|kind| kind == Kind::RegisterMode).next())
                .or_else(|| token(&|token| token.starts_with(REGISTER_MODE_FLAG))),
            Subject::Device => self.device().map(|(at, _)| at..at + 2),
        }
    }

    pub fn waypoint(&self, focus: Option<Range<usize>>) -> Waypoint {
        let label = match &self.arch {
            Some(arch) => shortened(format!("{} {arch}", self.label).trim_end(), 16),
            None => self.label.to_owned(),
        };
        let lead = self.argument.map(|name| format!("{name}: "));
        let lead = lead.unwrap_or_default();
        let mut waypoint = excerpt(self.hop, &label, &lead, &self.tokens, focus);
        if self.hop == Hop::Image && self.arch.is_none() {
            waypoint.text = "(none is made for this target)".to_owned();
        } else if waypoint.text.is_empty() {
            waypoint.text = "(no options)".to_owned();
        }
        waypoint
    }
}
