//! Recognises the user's options, whole or damaged, in a list of arguments.

use std::cell::OnceCell;
use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::HashMap;
use fwdcheck_core::Triple;
use fwdcheck_core::words::cut;

use crate::gpu;
use crate::intent::implied::{is_register_option, jit_register_option, words_of};
use crate::intent::options::{Glossary, OptionId, UserOption};
use crate::intent::request::{Channel, Request};

/// What has happened to an option.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Damage {
    /// A value has fallen apart at its spaces.
    pub split: bool,
    /// It ends at its first comma.
    pub cut: bool,
}

impl Damage {
    pub fn is_none(self) -> bool {
        self == Self::default()
    }
}

/// One shape in which an option can turn up.
#[derive(Clone, Copy, Debug)]
struct Form {
    id: OptionId,
    damage: Damage,
    len: usize,
}

/// Spares most lookups: by the length of an option, a bit for the length of its first token.
#[derive(Clone, Copy, Debug, Default)]
struct Starts([u64; UserOption::LONGEST]);

impl Starts {
    fn add(&mut self, option: &UserOption) {
        self.0[option.tokens().len() - 1] |= 1 << (option.name().len() % 64);
    }

    /// The options that `tokens` could start with.
    fn of<'a>(self, tokens: &[&'a str]) -> impl Iterator<Item = UserOption<'a>> {
        let may_be = move |last: &usize| self.0[*last] >> (tokens[0].len() % 64) & 1 == 1;
        (0..tokens.len().min(UserOption::LONGEST))
            .filter(may_be)
            .map(|last| UserOption::new(&tokens[..=last]))
    }
}

/// All forms of a glossary's options.
#[derive(Debug)]
pub struct Forms<'a> {
    glossary: &'a Glossary<'a>,
    starts: Starts,
    /// A sound list of arguments needs none.
    damaged: OnceCell<Damaged>,
}

#[derive(Debug, Default)]
struct Damaged {
    /// Each with its tokens, by the hash of the first of those.
    forms: HashMap<u64, Vec<(Form, Vec<String>)>>,
    starts: Starts,
}

impl<'a> Forms<'a> {
    pub fn of(glossary: &'a Glossary<'a>) -> Self {
        let mut starts = Starts::default();
        glossary
            .entries
            .iter()
            .for_each(|(option, _)| starts.add(option));
        Self {
            glossary,
            starts,
            damaged: OnceCell::new(),
        }
    }

    fn whole_at(&self, tokens: &[&'a str]) -> impl Iterator<Item = Form> {
        let form = |start: UserOption<'a>| {
            Some(Form {
                id: self.glossary.find(&start)?,
                damage: Damage::default(),
                len: start.tokens().len(),
            })
        };
        self.starts.of(tokens).filter_map(form)
    }

    fn damaged_at(&self, tokens: &[&'a str]) -> impl Iterator<Item = Form> {
        let damaged = self.damaged.get_or_init(|| Damaged::of(self.glossary));
        let alike = damaged
            .starts
            .of(tokens)
            .filter_map(|start| damaged.forms.get(&damaged.key(start)))
            .flatten();
        alike
            .filter(|(_, own)| tokens.get(..own.len()).is_some_and(|it| it == own))
            .map(|(form, _)| *form)
    }
}

impl Damaged {
    fn key(&self, start: UserOption) -> u64 {
        self.forms.hasher().hash_one(start)
    }

    fn of(glossary: &Glossary) -> Self {
        let mut forms = Self::default();
        for (id, (option, _)) in glossary.entries.iter().enumerate() {
            let whole = option.tokens();
            forms.add_split(id, whole, false);
            let mut tokens = whole.iter().enumerate();
            if let Some((at, (kept, _))) = tokens.find_map(|(at, it)| Some((at, cut(it, b',')?))) {
                let tokens = [&whole[..at], &[kept]].concat();
                forms.add(
                    id,
                    Damage {
                        split: false,
                        cut: true,
                    },
                    tokens.clone(),
                );
                forms.add_split(id, &tokens, true);
            }
        }
        forms
    }

    fn add_split(&mut self, id: OptionId, tokens: &[&str], cut: bool) {
        if tokens
            .iter()
            .any(|token| token.bytes().any(|it| it.is_ascii_whitespace()))
        {
            let words = tokens
                .iter()
                .flat_map(|token| token.split_ascii_whitespace());
            self.add(id, Damage { split: true, cut }, words.collect());
        }
    }

    fn add(&mut self, id: OptionId, damage: Damage, tokens: Vec<&str>) {
        if !tokens.is_empty() {
            let (start, len) = (UserOption::new(&tokens), tokens.len());
            self.starts.add(&start);
            self.forms.entry(self.key(start)).or_default().push((
                Form { id, damage, len },
                tokens.into_iter().map(str::to_owned).collect(),
            ));
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    User {
        id: OptionId,
        damage: Damage,
        /// It has already arrived as often as it was given to this target, which may be never.
        surplus: bool,
    },
    Implied {
        split: bool,
    },
    /// An option for PVC's register file that the toolchain added.
    RegisterMode,
    /// The `-device` that an `intel_gpu_*` target stands for.
    TargetDevice,
    Unknown,
}

/// An option with its values, as it stands in the list.
#[derive(Clone, Debug)]
pub struct Piece {
    pub range: Range<usize>,
    pub kind: Kind,
}

/// Where one option of the glossary stands in the list, as indices of pieces.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sightings {
    pub allowed: usize,
    pub count: usize,
    pub whole: Option<usize>,
    pub split: Option<usize>,
    pub cut: Option<usize>,
    pub surplus: Option<usize>,
    pub last: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Tally {
    pub pieces: Vec<Piece>,
    /// By [`OptionId`].
    pub sightings: Vec<Sightings>,
    /// Some argument of several words is none of the user's, so it may hide some.
    pub has_unknown_phrase: bool,
}

/// Reads lists of arguments that are meant for one target.
#[derive(Clone, Copy)]
pub struct Reader<'r, 'a> {
    pub forms: &'r Forms<'a>,
    pub glossary: &'r Glossary<'a>,
    pub request: &'r Request<'a>,
}

impl<'a> Reader<'_, 'a> {
    /// `target_device` is the spelling in which the list names the target's own device.
    pub fn tally(self, tokens: &[&'a str], channel: Channel, target_device: Option<&str>) -> Tally {
        let allowances = self
            .request
            .allowances(channel, self.glossary)
            .iter()
            .copied();
        let unseen = |allowed| Sightings {
            allowed,
            ..Sightings::default()
        };
        let mut tally = Tally {
            pieces: Vec::with_capacity(tokens.len()),
            sightings: allowances.map(unseen).collect(),
            has_unknown_phrase: false,
        };
        let mut target_device = target_device;
        let mut at = 0;
        while at < tokens.len() {
            let rest = &tokens[at..];
            let is_target = |device: &mut &str| rest.starts_with(&["-device", device]);
            let (len, kind) = match target_device.take_if(is_target) {
                Some(_) => (2, Kind::TargetDevice),
                None => self.recognise(rest, channel, &tally),
            };
            tally.has_unknown_phrase |= kind == Kind::Unknown && rest[len - 1].contains(' ');
            tally.push(at..at + len, kind);
            at += len;
        }
        tally
    }

    /// The kindest reading goes first, so that a sound list is never misread as a damaged one.
    fn recognise(self, rest: &[&'a str], channel: Channel, tally: &Tally) -> (usize, Kind) {
        let triple = self.request.triple();
        // An image holds one string, so there an option cannot fall apart.
        let keeps_boundaries = triple.is_spir_aot() || channel == Channel::Translator;
        let reading = |form: Form| {
            let Sightings { allowed, count, .. } = tally.sightings[form.id];
            let damage = Damage {
                split: form.damage.split && keeps_boundaries,
                ..form.damage
            };
            let is_due = count < allowed && damage.is_none();
            let rank = (is_due, form.len, allowed > 0, damage.is_none());
            let kind = Kind::User {
                id: form.id,
                damage,
                surplus: count >= allowed,
            };
            (rank, (form.len, kind))
        };
        let whole = self
            .forms
            .whole_at(rest)
            .map(reading)
            .max_by_key(|(rank, _)| *rank);
        let best = || {
            whole
                .into_iter()
                .chain(self.forms.damaged_at(rest).map(reading))
                .max_by_key(|(rank, _)| *rank)
        };
        if let Some(((true, ..), due)) = if keeps_boundaries { whole } else { best() } {
            return due;
        }
        let added = (channel != Channel::Translator).then(|| self.added(rest, tally));
        added
            .flatten()
            .or_else(|| Some(best()?.1))
            .unwrap_or_else(|| {
                let values = if triple == Triple::Gpu {
                    gpu::arity(rest[0])
                } else {
                    0
                };
                (rest.len().min(1 + values), Kind::Unknown)
            })
    }

    /// An option that the toolchain adds by itself.
    fn added(self, rest: &[&str], tally: &Tally) -> Option<(usize, Kind)> {
        let implies = |word: &str| self.request.implies(word);
        let whole = Kind::Implied { split: false };
        if !self.request.triple().is_spir_aot() {
            return match jit_register_option(rest[0]) {
                Some(_) => Some((1, Kind::RegisterMode)),
                None => implies(rest[0]).then_some((1, whole)),
            };
        }
        let follows_implied =
            (tally.pieces.last()).is_some_and(|last| matches!(last.kind, Kind::Implied { .. }));
        match *rest {
            ["-device_options", _, option, ..] if is_register_option(option) => {
                Some((3, Kind::RegisterMode))
            }
            ["-options", value, ..] if words_of(value).all(implies) => Some((2, whole)),
            [arg, ..] if arg.starts_with("--bo=") && words_of(arg).all(implies) => Some((1, whole)),
            [word, ..] if follows_implied && implies(word) => {
                Some((1, Kind::Implied { split: true }))
            }
            _ => None,
        }
    }
}

impl Tally {
    fn push(&mut self, range: Range<usize>, kind: Kind) {
        if let (Kind::Implied { split: true }, Some(start)) = (kind, self.pieces.last_mut()) {
            (start.range.end, start.kind) = (range.end, kind);
            return;
        }
        if let Kind::User {
            id,
            damage,
            surplus,
        } = kind
        {
            let (seen, here) = (&mut self.sightings[id], Some(self.pieces.len()));
            seen.count += 1;
            seen.last = here;
            for (first, applies) in [
                (&mut seen.whole, damage.is_none()),
                (&mut seen.split, damage.split),
                (&mut seen.cut, damage.cut),
                (&mut seen.surplus, surplus),
            ] {
                *first = first.or(here.filter(|_| applies));
            }
        }
        self.pieces.push(Piece { range, kind });
    }

    pub fn ranges(&self, is_wanted: fn(Kind) -> bool) -> impl Iterator<Item = Range<usize>> {
        let pieces = self.pieces.iter().filter(move |it| is_wanted(it.kind));
        pieces.map(|it| it.range.clone())
    }

    pub fn range(&self, piece: usize) -> Range<usize> {
        self.pieces[piece].range.clone()
    }
}
