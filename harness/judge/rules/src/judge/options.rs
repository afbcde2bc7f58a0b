//! `lost`, `leaked`, `split` and `duplicated`, for the user's own options.

use crate::program::image_of_call;
use fwdcheck_core::program::Program;
use std::cell::OnceCell;
use std::collections::BTreeMap;

use fwdcheck_core::Triple;

use super::stop::{Stop, Subject};
use super::way::{Draft, Source};
use super::{Case, Findings};
use crate::call::BackendCall;
use crate::excerpt::quoted;
use crate::intent::options::OptionId;
use crate::intent::request::{Channel, Mention};
use crate::settings::{settings, subject};
use crate::tally::{Kind, Sightings, Tally};
use crate::{ChangeKind, Finding, Hop, Rule, changes, gpu};

/// How the user gave one option to one target.
#[derive(Clone, Copy, Default)]
struct Asked<'w> {
    /// The first mention that binds, or else any.
    mention: Option<&'w Mention<'w>>,
    /// The last mention that binds, unless it is a `-device`.
    last: Option<&'w Mention<'w>>,
    /// The steps that mention it first and last.
    steps: [usize; 2],
    /// It is meant for this target, if in another channel.
    addressed: bool,
}

/// One channel of one call.
struct Arrivals<'a, 'c> {
    case: &'a Case<'c>,
    call: &'a BackendCall<'a>,
    channel: Channel,
    tally: &'a Tally,
    asked: Vec<Asked<'a>>,
    repeats_are_harmless: OnceCell<bool>,
}

impl<'c> Case<'c> {
    /// A call `is_unrequested_call` if it is one too many, and for a device that nobody asked for.
    pub(super) fn judge_options(
        &self,
        call: &BackendCall,
        is_unrequested_call: bool,
        found: &mut Findings,
    ) {
        for channel in Channel::ALL {
            let mentions = &self.request.mentions;
            let tokens = call.tokens(channel);
            if tokens.is_empty() && mentions.iter().all(|it| it.channel != channel) {
                continue;
            }
            let mut asked = vec![Asked::default(); self.link.glossary.entries.len()];
            for mention in mentions {
                let (given, step) = (&mut asked[mention.id], mention.given.place.step);
                given.addressed = true;
                if mention.channel == channel {
                    given.steps = [given.mention.map_or(step, |_| given.steps[0]), step];
                    given.mention = given.mention.filter(|it| it.required).or(Some(mention));
                    if mention.required && mention.option.device().is_none() {
                        given.last = Some(mention);
                    }
                }
            }
            let other =
                (channel != Channel::Backend).then(|| self.reader.tally(tokens, channel, None));
            let arrivals = Arrivals {
                case: self,
                call,
                channel,
                tally: other.as_ref().unwrap_or(&self.tally),
                asked,
                repeats_are_harmless: OnceCell::new(),
            };
            let before = found.len();
            for id in 0..arrivals.asked.len() {
                arrivals.judge(id, is_unrequested_call, found);
            }
            if !found[before..].iter().any(Finding::is_error) {
                arrivals.judge_order(found);
            }
        }
    }
}

impl<'a> Arrivals<'a, '_> {
    fn judge(&self, id: OptionId, is_unrequested_call: bool, found: &mut Findings) {
        let (given, seen) = (self.asked[id], self.tally.sightings[id]);
        let (option, _) = self.case.link.glossary.entries[id];
        // The devices built tell whether the `-device` that counts has arrived.
        let is_device = option.device().is_some() && self.call.triple() == Triple::Gpu;
        let tells_it =
            |it: &Finding| it.rule == Rule::WrongDevice && it.option == Some(option.to_string());
        let is_told = || found.first().is_some_and(tells_it);
        if seen.count > 0 && (!given.addressed || (is_unrequested_call && !is_device)) && !is_told()
        {
            found.push(self.leaked(id, is_unrequested_call));
        }
        if seen.split.is_some() {
            found.push(self.split(id));
        }
        let Some(mention) = given.mention else { return };
        if let Some(piece) = seen.cut {
            found.push(self.cut(id, piece));
        } else if seen.count == 0 && mention.required && !is_device && !self.is_default(mention) {
            found.push(self.lost(id));
        } else if seen.surplus.is_some() || self.has_swallowed_copy(id) {
            found.push(self.duplicated(id, seen));
        }
    }

    /// Whether the user repeats an argument that the translator gets anyway.
    fn is_default(&self, mention: &Mention) -> bool {
        let job = self.call.translator_job;
        self.channel == Channel::Translator && job.is_some_and(|it| it.has(mention.option.name()))
    }

    /// The argument of the backend in which an option has ended up without being recognised.
    fn swallower(&self, id: OptionId) -> Option<&'a str> {
        let (option, _) = &self.case.link.glossary.entries[id];
        let backend = self.case.stops(self.channel).last()?;
        let at = backend.swallowing(option)?;
        Some(self.call.tokens(self.channel)[at])
    }

    fn has_swallowed_copy(&self, id: OptionId) -> bool {
        self.tally.has_unknown_phrase && self.swallower(id).is_some_and(|arg| arg.contains(' '))
    }

    fn draft(&self, rule: Rule, id: OptionId, consequence: &str) -> Draft<'a> {
        let (option, first) = self.case.link.glossary.entries[id];
        let given = self.asked[id].mention.map_or(first, |it| it.given);
        let message = format!("`{option}` {consequence}");
        Draft {
            channel: self.channel,
            ..Draft::error(rule, Source::Given(given), Subject::User(id), message).about(option)
        }
    }

    fn receiver(&self) -> String {
        let device = self.case.device().in_words();
        match self.channel {
            Channel::Translator => format!("the translator for {device}"),
            _ => device,
        }
    }

    fn leaked(&self, id: OptionId, is_unrequested_call: bool) -> Finding {
        let (_, given) = self.case.link.glossary.entries[id];
        let receiver = self.receiver();
        let consequence = match given.addressee_in_words() {
            _ if is_unrequested_call => "reaches a backend call that no target asks for".to_owned(),
            Some(address) => format!(
                "is addressed to {address}, and leaks to another target: it reaches {receiver}"
            ),
            None => format!("leaks to a target that it is not addressed to: it reaches {receiver}"),
        };
        let draft = self.draft(Rule::Leaked, id, &consequence);
        (self.case).finding(draft, |stop| {
            !is_unrequested_call && stop.sightings(id).count > 0
        })
    }

    fn split(&self, id: OptionId) -> Finding {
        let consequence = format!(
            "falls apart on its way to {}: each later word becomes an argument of its own",
            self.receiver()
        );
        let draft = self.draft(Rule::Split, id, &consequence);
        (self.case).finding(draft, |stop| stop.sightings(id).split.is_some())
    }

    fn cut(&self, id: OptionId, piece: usize) -> Finding {
        let rest = self.call.tokens(self.channel)[self.tally.range(piece)].join(" ");
        let consequence = format!(
            "is cut at its first comma, and only `{rest}` reaches {}",
            self.receiver()
        );
        let draft = self.draft(Rule::Lost, id, &consequence);
        // A release makes the `-device` an image's arch, where it is cut as well.
        let cut_device = rest.strip_prefix("-device ");
        let is_bad = |stop: &Stop| {
            stop.sightings(id).cut.is_some()
                || (cut_device.is_some() && stop.arch.as_deref() == cut_device)
        };
        self.case.finding(draft, is_bad)
    }

    fn lost(&self, id: OptionId) -> Finding {
        let (option, _) = self.case.link.glossary.entries[id];
        let (receiver, name) = (self.receiver(), option.name());
        let consequence = match self.swallower(id) {
            Some(arg) if option.tokens().last() == Some(&arg) => {
                format!("reaches {receiver} without its `{name}`")
            }
            Some(arg) => format!("reaches {receiver} only garbled, as {}", quoted(arg)),
            None => format!("never reaches {receiver}"),
        };
        let draft = self.draft(Rule::Lost, id, &consequence);
        let is_carrier = |stop: &Stop| self.asked[id].steps.contains(&stop.step);
        (self.case).dropped(draft, is_carrier, |stop| stop.sightings(id).count > 0)
    }

    fn duplicated(&self, id: OptionId, seen: Sightings) -> Finding {
        let harmless = *self
            .repeats_are_harmless
            .get_or_init(|| self.is_same_without_repeats());
        let how_often = match seen.count {
            count if count <= seen.allowed => "again, inside another argument".to_owned(),
            2 => "twice".to_owned(),
            count => format!("{count} times"),
        };
        let mut consequence = format!("reaches {} {how_often}", self.receiver());
        if !harmless {
            consequence += ", which changes what is built";
        }
        let draft = self.draft(Rule::Duplicated, id, &consequence);
        let is_bad = |stop: &Stop| stop.sightings(id).surplus.is_some();
        self.case.finding(draft, is_bad).warning_if(harmless)
    }

    /// Whether the backend gets the same with the whole surplus copies of the user's options left out.
    fn is_same_without_repeats(&self) -> bool {
        if self.channel != Channel::Backend {
            return true;
        }
        let args = &self.call.backend;
        let pieces = self.tally.pieces.iter().filter(|piece| match piece.kind {
            Kind::User {
                id,
                damage,
                surplus,
            } => !(surplus && damage.is_none() && self.asked[id].addressed),
            Kind::Unknown => !args[piece.range.clone()]
                .iter()
                .any(|arg| arg.contains(" -options ")),
            _ => true,
        });
        let mut once: Vec<_> = pieces
            .flat_map(|it| &args[it.range.clone()])
            .copied()
            .collect();
        // The copy that goes must not be the `-device` that counts.
        let device = self.call.device();
        once.extend(device.into_iter().flat_map(|device| ["-device", device]));
        let program =
            |args: &[&str], builds: &[_]| Program::of(vec![image_of_call(self.call, args, builds)]);
        let [once, repeated] = [&once, args].map(|args| match self.call.triple() {
            Triple::Gpu => {
                gpu::compile(self.case.ocloc(), args).map(|builds| program(args, &builds))
            }
            _ => Ok(program(args, &[])),
        });
        match (once, repeated) {
            (Ok(once), Ok(repeated)) => changes(&once, &repeated)
                .iter()
                .all(|it| it.kind == ChangeKind::Reordered),
            (once, _) => once.is_err(),
        }
    }

    /// Whether the options arrive in the order in which each was last given, whatever they set.
    fn keeps_the_order(&self) -> bool {
        let is_last = |it: &&Mention| {
            self.asked[it.id]
                .last
                .is_some_and(|last| std::ptr::eq(last, *it))
        };
        let mentions = self.case.request.mentions.iter().filter(is_last);
        mentions.is_sorted_by_key(|it| self.tally.sightings[it.id].last)
    }

    /// Of two options that set one thing, the one given last has to arrive last.
    fn judge_order(&self, found: &mut Findings) {
        if self.keeps_the_order() {
            return;
        }
        let mentions = self.case.request.mentions.iter();
        let mut rivals: BTreeMap<(&str, String), Vec<OptionId>> = BTreeMap::new();
        let binding = mentions.filter(|it| it.channel == self.channel && it.required);
        for mention in binding.filter(|it| it.option.device().is_none()) {
            let (list, text) = match *mention.option.tokens() {
                [list @ ("-options" | "-internal_options"), value] => (list, value.to_owned()),
                ref tokens => ("", tokens.join(" ")),
            };
            for setting in settings(&text) {
                if let Some(subject) = subject(&setting) {
                    rivals
                        .entry((list, subject.to_owned()))
                        .or_default()
                        .push(mention.id);
                }
            }
        }
        for ids in rivals.values() {
            let arrival = |id: &&OptionId| self.tally.sightings[**id].last;
            let (Some(&meant), Some(&actual)) = (ids.last(), ids.iter().max_by_key(arrival)) else {
                continue;
            };
            // Of an option that two steps give, either copy may be the one that is kept.
            let [first_step, last_step] = self.asked[meant].steps;
            if meant != actual && first_step == last_step {
                let (winner, _) = self.case.link.glossary.entries[actual];
                let consequence = format!(
                    "is given last but reaches {} before `{winner}`, which overrides it",
                    self.receiver()
                );
                let draft = self.draft(Rule::Lost, meant, &consequence);
                found.push(self.case.finding(draft, |stop| stop.hop >= Hop::Translator));
            }
        }
    }
}
