//! Finishes a finding: its first bad hop, and the option's way from its flag to the backend.

use fwdcheck_core::words::Word;
use fwdcheck_ocloc::Refusal;

use super::Case;
use super::stop::{Stop, Subject};
use crate::excerpt::{excerpt, quoted};
use crate::intent::flags::Given;
use crate::intent::request::Channel;
use crate::{Device, Finding, FlagPlace, Hop, Rule, Waypoint, gpu};

/// The flag at which a way starts.
#[derive(Clone, Copy)]
pub enum Source<'s> {
    Given(&'s Given<'s>),
    Flag(&'s str, FlagPlace),
    /// Nothing but the choice of the target.
    TargetName,
}

/// A finding that still lacks its hop and its way.
pub struct Draft<'d> {
    pub rule: Rule,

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

            option: None,
            message,
            source,
            subject,
            channel: Channel::Backend,
        }
    }

    pub fn about(mut self, option: impl ToString) -> Self {
        self.option = Some(option.to_string());
        self
    }
}

pub fn flag_waypoint(given: &Given) -> Waypoint {
    let text = format!("{} {}", given.flag, quoted(given.value));
    Waypoint::new(Hop::Flag, "flag", text)
}

impl<'c> Case<'c> {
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
        // There the way is a chain, with no image beside it.
        if self.link.flags.is_community {
            return self.finding(draft, |stop| !carries_it(stop));
        }
        let mut stops = self.stops(draft.channel).iter();
        let was_carried = stops.any(|stop| is_carrier(stop) && carries_it(stop));
        self.finding(draft, |stop| !was_carried && is_carrier(stop))
    }

    /// Finishes a finding whose first bad hop is known.
    pub(super) fn finding_at(&self, draft: Draft, hop: Hop) -> Finding {
        self.finish(draft, hop, None)
    }

    fn finish(&self, draft: Draft, hop: Hop, bad_step: Option<usize>) -> Finding {
        let explains = self.context.criteria.explain;
        let way = explains.then(|| self.way(&draft, hop, bad_step));
        Finding {
            option: draft.option,
            device: Some(self.device()),
            hop: Some(hop),
            way: way.unwrap_or_default(),
            flag: match draft.source {
                Source::Given(given) => Some(given.place),
                Source::Flag(_, place) => Some(place),
                Source::TargetName => self.request.listed.place,
            },
            ..Finding::error(draft.rule, draft.message)
        }
    }

    fn way(&self, draft: &Draft, bad_hop: Hop, bad_step: Option<usize>) -> Vec<Waypoint> {
        let mut way = vec![match draft.source {
            Source::Given(given) => flag_waypoint(given),
            Source::Flag(flag, _) => Waypoint::new(Hop::Flag, "flag", quoted(flag)),
            Source::TargetName => Waypoint::new(Hop::Flag, "target", self.request.listed.spelling),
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
                way.push(stop.waypoint(focus).bad_if(first_bad));
            }
        }
        let outcome = self.outcome.filter(|_| draft.channel == Channel::Backend);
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
        let call = self.call.filter(|_| !self.link.flags.is_community)?;
        let (label, items) = match hop {
            Hop::DeviceLink => ("device libraries", call.libraries()),
            Hop::PostLink => ("post-link targets", call.post_link_targets().collect()),
            _ => return None,
        };
        Some(Waypoint::new(hop, label, items.join(" ")))
    }
}

/// What ocloc builds, and its options around `word`.
fn ocloc_waypoint(outcome: &Result<Vec<gpu::Build>, Refusal>, word: &str) -> Waypoint {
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
            .map(Word::from)
            .collect(),
        _ => Vec::new(),
    };
    if options.is_empty() || options.len() > SEARCHED {
        return Waypoint::new(Hop::Ocloc, "ocloc", built);
    }
    let at = options.iter().position(|option| option == word);
    let focus = at.map(|at| at..at + 1);
    excerpt(
        Hop::Ocloc,
        "ocloc",
        &format!("{built} with "),
        &options,
        focus,
    )
}
