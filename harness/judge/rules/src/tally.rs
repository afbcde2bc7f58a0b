//! Recognises the user's options, whole or damaged, in a list of arguments.

use std::ops::Range;

use foldhash::{HashMap, HashMapExt};
use fwdcheck_core::Triple;

use crate::gpu;
use crate::intent::implied::{is_register_option, jit_register_option, words_of};
use crate::intent::options::{Glossary, OptionId};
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
#[derive(Debug)]
struct Form<'a> {
    id: OptionId,
    damage: Damage,
    tokens: Vec<&'a str>,
}

/// All forms of a glossary's options, by their first tokens.
#[derive(Debug, Default)]
pub struct Forms<'a> {
    by_start: HashMap<[&'a str; Forms::KEY], Vec<Form<'a>>>,
    has_start_of: [bool; Forms::KEY + 1],
}

impl<'a> Forms<'a> {
    const KEY: usize = 3;

    pub fn of(glossary: &Glossary<'a>) -> Self {
        let mut forms = Self {
            by_start: HashMap::with_capacity(2 * glossary.entries.len()),
            ..Self::default()
        };
        for (id, (option, _)) in glossary.entries.iter().enumerate() {
            let whole = option.tokens();
            let mut add = |tokens: &[&'a str], cut| {
                forms.add(id, Damage { split: false, cut }, tokens.to_vec());
                if tokens
                    .iter()
                    .any(|token| token.contains(char::is_whitespace))
                {
                    let words = tokens.iter().flat_map(|token| token.split_whitespace());
                    forms.add(id, Damage { split: true, cut }, words.collect());
                }
            };
            add(whole, false);
            let mut tokens = whole.iter().enumerate();
            if let Some((at, (kept, _))) = tokens.find_map(|(at, t)| Some((at, t.split_once(',')?)))
            {
                add(&[&whole[..at], &[kept]].concat(), true);
            }
        }
        forms
    }

    fn key(tokens: &[&'a str]) -> [&'a str; Forms::KEY] {
        std::array::from_fn(|at| tokens.get(at).copied().unwrap_or_default())
    }

    fn add(&mut self, id: OptionId, damage: Damage, tokens: Vec<&'a str>) {
        if !tokens.is_empty() {
            self.has_start_of[tokens.len().min(Self::KEY)] = true;
            let same_start = self.by_start.entry(Self::key(&tokens)).or_default();
            same_start.push(Form { id, damage, tokens });
        }
    }

    fn at_start_of(&self, tokens: &[&'a str]) -> impl Iterator<Item = &Form<'a>> {
        (1..=tokens.len().min(Self::KEY))
            .filter(|len| self.has_start_of[*len])
            .filter_map(|len| self.by_start.get(&Self::key(&tokens[..len])))
            .flatten()
            .filter(|form| tokens.starts_with(&form.tokens))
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
        let candidates = self.forms.at_start_of(rest).map(|form| {
            let Sightings { allowed, count, .. } = tally.sightings[form.id];
            let damage = Damage {
                split: form.damage.split && keeps_boundaries,
                ..form.damage
            };
            let is_due = count < allowed && damage.is_none();
            let rank = (is_due, form.tokens.len(), allowed > 0, damage.is_none());
            let kind = Kind::User {
                id: form.id,
                damage,
                surplus: count >= allowed,
            };
            (rank, (form.tokens.len(), kind))
        });
        match candidates.max_by_key(|(rank, _)| *rank) {
            Some(((true, ..), due)) => due,
            other => {
                let added = (channel != Channel::Translator).then(|| self.added(rest, tally));
                let values = if triple == Triple::Gpu {
                    gpu::arity(rest[0])
                } else {
                    0
                };
                (added.flatten().or(other.map(|(_, found)| found)))
                    .unwrap_or((rest.len().min(1 + values), Kind::Unknown))
            }
        }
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

    pub fn range(&self, piece: usize) -> Range<usize> {
        self.pieces[piece].range.clone()
    }
}
