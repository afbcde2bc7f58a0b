//! What one target is meant to get.

use fwdcheck_core::Triple;

use super::flags::{Addressed, Carrier, Flags, Given, Listed, TargetName};
use super::implied::{RegisterMode, Switched};
use super::options::{Glossary, OptionId, UserOption, group};

/// The lists in which options reach a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    /// The arguments of an AOT compiler, or the compile options of an image.
    Backend,
    /// The link options of an image.
    ImageLink,
    Translator,
}

impl Channel {
    pub const ALL: [Self; 3] = [Self::Backend, Self::ImageLink, Self::Translator];

    fn of(carrier: Carrier, triple: Triple) -> Self {
        match carrier {
            Carrier::Translator => Self::Translator,
            Carrier::Linker if !triple.is_spir_aot() => Self::ImageLink,
            _ => Self::Backend,
        }
    }
}

/// One mention of an option for a target.
#[derive(Clone, Copy, Debug)]
pub struct Mention<'a> {
    pub id: OptionId,
    pub option: UserOption<'a>,
    pub given: &'a Given<'a>,
    pub channel: Channel,
    /// Otherwise it merely may arrive.
    pub required: bool,
}

/// A step's part in a request.
#[derive(Clone, Copy)]
pub struct Contribution<'a> {
    pub flags: &'a Flags<'a>,
    pub listed: Listed<'a>,
    /// Whether the step's options have to arrive.
    pub binding: bool,
    /// It is the step that runs the backends.
    pub is_final: bool,
}

/// Whether a target gets a backend call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    Required,
    /// Either the link does not list it, or no input has code for it.
    Possible,
    /// It lacks the one of those two that its offload model goes by.
    Unlikely,
}

#[derive(Debug)]
pub struct Request<'a> {
    pub listed: Listed<'a>,
    pub need: Need,
    /// The steps that compile code for it.
    pub compiled_at: Vec<usize>,
    /// Those of the compile steps first.
    pub mentions: Vec<Mention<'a>>,
    pub switches: Vec<Switched<'a>>,
    /// Switches whose options may arrive, but need not.
    pub tolerated_switches: Vec<Switched<'a>>,
    /// Several, where the steps leave it open. `None` stands for the default.
    pub register_modes: Vec<Option<RegisterMode<'a>>>,
    /// The index of the mention whose `-device` counts.
    deciding: Option<usize>,
    /// By channel.
    allowances: [std::cell::OnceCell<Vec<usize>>; 3],
}

impl<'a> Request<'a> {
    pub fn new(listed: Listed<'a>, need: Need, compiled_at: Vec<usize>) -> Self {
        Self {
            listed,
            need,
            compiled_at,
            mentions: Vec::new(),
            switches: Vec::new(),
            tolerated_switches: Vec::new(),
            register_modes: vec![None],
            deciding: None,
            allowances: Default::default(),
        }
    }

    /// Adds the options of a step. The final step comes last.
    pub fn add(&mut self, from: Contribution<'a>, glossary: &mut Glossary<'a>) {
        let (triple, earlier) = (self.triple(), self.mentions.len());
        let has = |channel| {
            from.flags
                .givens
                .iter()
                .any(|it| Channel::of(it.carrier, triple) == channel)
        };
        for channel in Channel::ALL.into_iter().filter(|it| has(*it)) {
            // The translator runs at link time, and no image has room for its options.
            let binding = from.binding && (from.is_final || channel != Channel::Translator);
            let givens = from.flags.givens.iter().filter(|given| {
                Channel::of(given.carrier, triple) == channel
                    && given.addresses(&from.listed) != Addressed::No
            });
            self.mentions
                .extend(group(givens).map(|(option, given)| Mention {
                    id: glossary.add(option, given),
                    option,
                    given,
                    channel,
                    required: binding && given.addresses(&from.listed) == Addressed::Yes,
                }));
        }
        self.decide_device(earlier);
        let implying = &from.flags.implying;
        self.tolerated_switches.extend(implying.optional_switch);
        if from.binding {
            self.switches.extend(&implying.switches);
        } else {
            self.tolerated_switches.extend(&implying.switches);
        }
        if let Some(mode) = implying.register_mode() {
            if from.binding {
                self.register_modes
                    .retain(|earlier| earlier.is_some() && !from.is_final);
            }
            self.register_modes.push(Some(mode));
        }
    }

    /// The last `-device` counts, and one that a step has to pass on replaces those of earlier steps.
    /// The step's own mentions come after the `earlier` ones.
    fn decide_device(&mut self, earlier: usize) {
        let is_device =
            |it: &Mention| it.channel == Channel::Backend && it.option.device().is_some();
        let (before, own) = self.mentions.split_at_mut(earlier);
        let last = own.iter().rposition(is_device).map(|at| earlier + at);
        let binding = own.iter().rposition(|it| is_device(it) && it.required);
        let binding = binding.map(|at| earlier + at);
        if self.listed.target == TargetName::Triple(Triple::Gpu) {
            let bound = self.deciding.filter(|&at| before[at].required);
            self.deciding = binding.or(bound).or(last).or(self.deciding);
        } else if binding.is_some() {
            let replaced = before.iter_mut().filter(|it| is_device(it));
            replaced.for_each(|it| it.required = false);
        }
    }

    pub fn triple(&self) -> Triple {
        self.listed.target.triple()
    }

    /// The device that the target itself names.
    pub fn named_gpu(&self) -> Option<&'a str> {
        self.listed.target.intel_gpu()
    }

    /// The user's `-device` options for ocloc, in order, with their values.
    pub fn device_mentions(&self) -> impl Iterator<Item = (&Mention<'a>, &'a str)> {
        let for_ocloc = |mention: &&Mention| {
            self.triple() == Triple::Gpu && mention.channel == Channel::Backend
        };
        (self.mentions.iter().filter(for_ocloc))
            .filter_map(|mention| Some((mention, mention.option.device()?)))
    }

    /// The user's `-device` that counts.
    pub fn deciding_device(&self) -> Option<(&Mention<'a>, &'a str)> {
        let mention = &self.mentions[self.deciding?];
        Some((mention, mention.option.device()?))
    }

    /// The `-device` value that ocloc is meant to act on.
    pub fn device(&self) -> Option<&'a str> {
        self.named_gpu()
            .or_else(|| self.deciding_device().map(|(_, value)| value))
    }

    /// The ocloc arguments that the user wrote, with no toolchain in between. Those that merely
    /// may arrive count if `with_optional`.
    pub fn as_written(&self, with_optional: bool) -> Vec<&'a str> {
        let deciding_step = self.deciding_device().map(|(m, _)| m.given.place.step);
        let counts = |mention: &&Mention| {
            let is_replaced = mention.option.device().is_some()
                && deciding_step.is_some_and(|step| step != mention.given.place.step);
            mention.channel == Channel::Backend
                && !is_replaced
                && (mention.required || with_optional)
        };
        let mut args = self.named_gpu().map_or(vec![], |gpu| vec!["-device", gpu]);
        for mention in self.mentions.iter().filter(counts) {
            args.extend(mention.option.tokens());
        }
        args
    }

    /// How often each option of the glossary may arrive: given at two steps, it counts once.
    pub fn allowances(&self, channel: Channel, glossary: &Glossary) -> &[usize] {
        self.allowances[channel as usize].get_or_init(|| self.count_mentions(channel, glossary))
    }

    fn count_mentions(&self, channel: Channel, glossary: &Glossary) -> Vec<usize> {
        #[derive(Clone, Copy, Default)]
        struct Count {
            step: usize,
            in_step: usize,
            most: usize,
        }
        let mut counts = vec![[Count::default(); 2]; glossary.entries.len()];
        for mention in self.mentions.iter().filter(|m| m.channel == channel) {
            let as_linker_option = mention.given.carrier == Carrier::Linker;
            let count = &mut counts[mention.id][usize::from(as_linker_option)];
            if count.step != mention.given.place.step {
                (count.step, count.in_step) = (mention.given.place.step, 0);
            }
            count.in_step += 1;
            count.most = count.most.max(count.in_step);
        }
        counts.iter().map(|[a, b]| a.most + b.most).collect()
    }

    /// Whether `word`, or what a comma leaves of it, is an implied option that may arrive.
    pub fn implies(&self, word: &str) -> bool {
        // An image's text is read with its quotes taken off.
        let word = word.trim_matches('\'');
        (self.switches.iter().chain(&self.tolerated_switches)).any(|switch| {
            switch.words(self.triple()).iter().any(|implied| {
                let rest = implied.trim_matches('\'').strip_prefix(word);
                rest.is_some_and(|rest| {
                    rest.is_empty() || (rest.starts_with(',') && !word.contains(','))
                })
            })
        })
    }
}
