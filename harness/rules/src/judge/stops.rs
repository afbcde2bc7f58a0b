//! The lists of arguments that an option passes through on its way to one backend call.

use std::ops::Range;

use foldhash::HashMap;
use fwdcheck_trace::{Tool, Triple};

use super::Case;
use crate::excerpt::{excerpt, shortened};
use crate::intent::flags::Target;
use crate::intent::implied::REGISTER_MODE_FLAG;
use crate::intent::options::{OptionId, UserOption};
use crate::intent::request::Channel;
use crate::route::{Image, renamed_carrier, wrapper_tokens};
use crate::tally::{Kind, Sightings, Tally};
use crate::{Hop, Waypoint};

/// A list of arguments on the way: an image, the wrapper's command line or the backend's.
#[derive(Debug)]
pub struct Stop {
    pub hop: Hop,
    pub step: usize,
    label: String,
    /// The argument that the tokens are taken from: `--gpu-tool-arg`.
    argument: Option<String>,
    /// An image's `arch=`. An image that is missing has none.
    pub arch: Option<String>,
    pub tokens: Vec<String>,
    pub tally: Tally,
    /// The token that holds each word which belongs to no known option.
    unknown_words: HashMap<String, usize>,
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

impl Stop {
    pub fn sightings(&self, id: OptionId) -> Sightings {
        self.tally.sightings[id]
    }

    /// The token in which `option` has ended up, merged with others or behind a stray `=`.
    pub fn swallowing(&self, option: &UserOption) -> Option<usize> {
        let at = *self.unknown_words.get(option.first_word_of_value())?;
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
        let of_kind = |wanted: fn(Kind) -> bool| {
            let mut pieces = self.tally.pieces.iter();
            pieces.find(|it| wanted(it.kind)).map(|it| it.range.clone())
        };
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
            Subject::RegisterMode => of_kind(|kind| kind == Kind::RegisterMode)
                .or_else(|| token(&|token| token.starts_with(REGISTER_MODE_FLAG))),
            Subject::Device => self.device().map(|(at, _)| at..at + 2),
        }
    }

    pub fn waypoint(&self, focus: Option<Range<usize>>) -> Waypoint {
        let lead = self
            .argument
            .as_ref()
            .map(|name| format!("{name}: "))
            .unwrap_or_default();
        let (text, marked) = excerpt(&lead, &self.tokens, focus.clone().unwrap_or(0..0));
        let text = match (self.hop, &self.arch) {
            (Hop::Image, None) => "(none is made for this target)".to_owned(),
            _ if text.is_empty() => "(no options)".to_owned(),
            _ => text,
        };
        Waypoint {
            focus: focus.map(|_| marked),
            ..Waypoint::new(self.hop, &self.label, text)
        }
    }
}

impl Case<'_> {
    pub(super) fn stops(&self, channel: Channel) -> &[Stop] {
        self.stops[channel as usize].get_or_init(|| self.read_stops(channel))
    }

    fn read_stops(&self, channel: Channel) -> Vec<Stop> {
        let (triple, trace) = (self.request.triple(), self.context.trace);
        let stop = |hop, step, label, arch, tokens: Vec<String>| {
            let borrowed: Vec<_> = tokens.iter().map(String::as_str).collect();
            let tally = match (hop, channel) {
                (Hop::Backend, Channel::Backend) => self.tally.clone(),
                _ => self.reader.tally(&borrowed, channel, None),
            };
            let unknown = tally.pieces.iter().filter(|it| it.kind == Kind::Unknown);
            let unknown_words = (unknown.flat_map(|piece| piece.range.clone()))
                .flat_map(|at| tokens[at].split(' ').map(move |word| (word, at)))
                .map(|(word, at)| (word.trim_start_matches('=').to_owned(), at))
                .collect();
            Stop {
                hop,
                step,
                label,
                argument: None,
                arch,
                tokens,
                tally,
                unknown_words,
            }
        };

        let mut stops = Vec::new();
        let hint = match self.call {
            Some(call) => call.devices().next(),
            None => self.request.device(),
        };
        let carries =
            |step| channel != Channel::Translator && self.request.compiled_at.contains(&step);
        for packager in trace
            .jobs_of(&Tool::Packager)
            .filter(|job| carries(job.step))
        {
            if stops.iter().all(|it: &Stop| it.step != packager.step) {
                let image = Image::find(packager, self.request, hint);
                let arch = image.as_ref().map(|image| image.arch().to_owned());
                let label = format!("image {}", arch.as_deref().unwrap_or_default());
                let tokens = image.map(|image| image.tokens(triple, channel));
                let label = shortened(label.trim_end(), 16);
                stops.push(stop(
                    Hop::Image,
                    packager.step,
                    label,
                    arch,
                    tokens.unwrap_or_default(),
                ));
            }
        }
        if let Some(wrapper) =
            (trace.jobs_of(&Tool::LinkerWrapper)).find(|it| it.step == self.step())
        {
            let arch = match (
                stops.iter().find_map(|it| it.arch.as_deref()),
                self.request.listed.target,
            ) {
                (Some(arch), _) => arch,
                (None, Target::Arch(arch)) => arch.name(),
                (None, Target::Triple(_)) => "generic",
            };
            let (argument, tokens) = wrapper_tokens(wrapper, triple, arch, channel);
            let arrived = self.call.filter(|_| argument.is_none());
            let renamed = arrived.and_then(|call| renamed_carrier(wrapper, call.tokens(channel)));
            let (argument, tokens) = renamed.map_or((argument, tokens), |(a, b)| (Some(a), b));
            let argument = argument.map(str::to_owned);
            let stop = stop(
                Hop::Wrapper,
                self.step(),
                "wrapper".to_owned(),
                None,
                tokens,
            );
            stops.push(Stop { argument, ..stop });
        }
        if let Some(call) = self.call {
            let (hop, label) = match (channel, triple) {
                (Channel::Translator, _) => (Hop::Translator, "llvm-spirv argv"),
                (Channel::ImageLink, _) => (Hop::Backend, "embedded link-opts"),
                (_, Triple::Gpu) => (Hop::Backend, "ocloc argv"),
                (_, Triple::Cpu) => (Hop::Backend, "opencl-aot argv"),
                _ => (Hop::Backend, "embedded options"),
            };
            let tokens = call.tokens(channel).iter().map(|it| (*it).to_owned());
            stops.push(stop(
                hop,
                self.step(),
                label.to_owned(),
                None,
                tokens.collect(),
            ));
        }
        stops
    }
}
