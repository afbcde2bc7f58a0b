//! Follows an option from its flag to the backend, to find the first bad hop.

use std::collections::HashMap;
use std::ops::Range;

use fwdcheck_trace::{Tool, Triple};

use super::Case;
use crate::excerpt::{excerpt, quoted, shortened};
use crate::intent::flags::{Given, Target};
use crate::intent::implied::REGISTER_MODE_FLAG;
use crate::intent::options::{OptionId, UserOption};
use crate::intent::request::Channel;
use crate::route::{Image, wrapper_tokens};
use crate::tally::{Kind, Sightings, Tally};
use crate::{Device, Finding, FlagPlace, Hop, Rule, Severity, Waypoint, gpu};

/// A list of arguments on the way: an image, the wrapper's command line or the backend's.
#[derive(Debug)]
pub struct Stop {
    pub hop: Hop,
    pub step: usize,
    label: String,
    /// The argument that the tokens are taken from: `--gpu-tool-arg`.
    argument: Option<&'static str>,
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

    fn waypoint(&self, focus: Option<Range<usize>>) -> Waypoint {
        let lead = self
            .argument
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

/// The flag at which a way starts.
#[derive(Clone, Copy)]
pub enum Source<'s> {
    Given(&'s Given<'s>),
    Flag(&'s str, FlagPlace),
    /// Nothing but the choice of the target.
    Target,
}

/// A finding that still lacks its hop and its way.
pub struct Draft<'d> {
    pub rule: Rule,
    pub severity: Severity,
    pub option: Option<String>,
    pub message: String,
    pub source: Source<'d>,
    pub subject: Subject<'d>,
    pub channel: Channel,
}

impl<'d> Draft<'d> {
    pub fn error(rule: Rule, source: Source<'d>, subject: Subject<'d>, message: String) -> Self {
        Self {
            rule,
            severity: Severity::Error,
            option: None,
            message,
            source,
            subject,
            channel: Channel::Backend,
        }
    }

    pub fn about(self, option: impl ToString) -> Self {
        Self {
            option: Some(option.to_string()),
            ..self
        }
    }

    pub fn warning_if(self, harmless: bool) -> Self {
        let severity = if harmless {
            Severity::Warning
        } else {
            self.severity
        };
        Self { severity, ..self }
    }
}

pub fn flag_waypoint(given: &Given) -> Waypoint {
    let text = format!("{} {}", given.flag, quoted(given.value));
    Waypoint::new(Hop::Flag, "flag", text)
}

impl<'c> Case<'c> {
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

    /// Finishes a finding whose first bad hop is the first stop that `is_bad`, or else the backend.
    pub(super) fn finding(&self, draft: Draft, is_bad: impl Fn(&Stop) -> bool) -> Finding {
        let stops = self.stops(draft.channel);
        let bad = stops.iter().position(is_bad);
        let hop = (bad.map(|at| &stops[at]))
            .or(stops.last().filter(|_| self.call.is_some()))
            .map_or(Hop::Backend, |stop| stop.hop);
        self.finish(draft, hop, bad.map(|at| stops[at].step))
    }

    /// Finishes a finding on something that does not arrive. If a stop that should carry it does,
    /// the tool that reads that stop has dropped it.
    pub(super) fn dropped(
        &self,
        draft: Draft,
        is_carrier: impl Fn(&Stop) -> bool,
        carries_it: impl Fn(&Stop) -> bool,
    ) -> Finding {
        let mut stops = self.stops(draft.channel).iter();
        let was_carried = stops.any(|stop| is_carrier(stop) && carries_it(stop));
        self.finding(draft, |stop| !was_carried && is_carrier(stop))
    }

    /// Finishes a finding whose first bad hop is known.
    pub(super) fn finding_at(&self, draft: Draft, hop: Hop) -> Finding {
        self.finish(draft, hop, None)
    }

    fn finish(&self, draft: Draft, hop: Hop, bad_step: Option<usize>) -> Finding {
        let way = self
            .context
            .explain
            .then(|| self.way(&draft, hop, bad_step));
        Finding {
            rule: draft.rule,
            severity: draft.severity,
            option: draft.option,
            device: Some(self.device()),
            hop,
            message: draft.message,
            way: way.unwrap_or_default(),
            flag: match draft.source {
                Source::Given(given) => Some(given.place),
                Source::Flag(_, place) => Some(place),
                Source::Target => self.request.listed.place,
            },
        }
    }

    fn way(&self, draft: &Draft, bad_hop: Hop, bad_step: Option<usize>) -> Vec<Waypoint> {
        let mut way = vec![match draft.source {
            Source::Given(given) => flag_waypoint(given),
            Source::Flag(flag, _) => Waypoint::new(Hop::Flag, "flag", quoted(flag)),
            Source::Target => Waypoint::new(Hop::Flag, "target", self.request.listed.spelling),
        }];
        let is_bad = |hop, step| hop == bad_hop && bad_step.is_none_or(|bad| bad == step);
        let aside = self.aside(bad_hop);
        for stop in self.stops(draft.channel) {
            let swallowed = || match draft.subject {
                Subject::User(id) => {
                    let (option, _) = &self.link.glossary.entries[id];
                    let at = stop.swallowing(option)?;
                    Some(at..at + 1)
                }
                _ => None,
            };
            let focus = stop.find(draft.subject).or_else(swallowed);
            let first_bad = is_bad(stop.hop, stop.step);
            // An image or a wrapper that has no part in the story only lengthens it.
            let has_a_part = focus.is_some() && aside.is_none();
            if first_bad || has_a_part || stop.hop >= Hop::Translator {
                way.push(Waypoint {
                    first_bad,
                    ..stop.waypoint(focus)
                });
            }
        }
        let outcome = self
            .outcome
            .as_ref()
            .filter(|_| draft.channel == Channel::Backend);
        let no_call = (self.call.is_none())
            .then(|| Waypoint::new(Hop::Backend, "backend", "(not called for this target)"));
        let word = match draft.subject {
            Subject::User(id) => self.link.glossary.entries[id].0.first_word_of_value(),
            Subject::Implied { word, .. } => word,
            Subject::RegisterMode | Subject::Device => "",
        };
        let ends = [
            aside,
            no_call,
            outcome.map(|outcome| ocloc_waypoint(outcome, word)),
        ];
        way.extend(ends.into_iter().flatten().map(|waypoint| Waypoint {
            first_bad: waypoint.hop == bad_hop,
            ..waypoint
        }));
        way.sort_by_key(|waypoint| waypoint.hop);
        way
    }

    /// A hop that carries no options, but follows the device.
    fn aside(&self, hop: Hop) -> Option<Waypoint> {
        let call = self.call?;
        let (label, items) = match hop {
            Hop::DeviceLink => ("device libraries", call.libraries()),
            Hop::PostLink => ("post-link targets", call.post_link_targets().collect()),
            _ => return None,
        };
        Some(Waypoint::new(hop, label, items.join(" ")))
    }
}

/// What ocloc builds, and its options around `word`.
fn ocloc_waypoint(outcome: &Result<Vec<gpu::Build>, String>, word: &str) -> Waypoint {
    /// Each of a line's findings looks at this many options only.
    const SEARCHED: usize = 64;
    let builds = match outcome {
        Ok(builds) => builds,
        Err(refusal) => return Waypoint::new(Hop::Ocloc, "ocloc", format!("refuses: {refusal}")),
    };
    let devices: Vec<_> = builds.iter().map(|build| build.ip.into()).collect();
    let built = format!("builds {}", Device::list_in_words(&devices));
    let options: Vec<_> = match &builds[..] {
        [build] => build
            .options
            .split_whitespace()
            .take(SEARCHED + 1)
            .map(str::to_owned)
            .collect(),
        _ => Vec::new(),
    };
    if options.is_empty() || options.len() > SEARCHED {
        return Waypoint::new(Hop::Ocloc, "ocloc", built);
    }
    let focus = options
        .iter()
        .position(|option| option == word)
        .map(|at| at..at + 1);
    let (text, marked) = excerpt(
        &format!("{built} with "),
        &options,
        focus.clone().unwrap_or(0..0),
    );
    Waypoint {
        focus: focus.map(|_| marked),
        ..Waypoint::new(Hop::Ocloc, "ocloc", text)
    }
}
