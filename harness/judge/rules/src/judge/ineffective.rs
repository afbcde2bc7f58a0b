//! `ineffective`: warnings about the user's own flags.

use foldhash::HashSet;
use fwdcheck_core::words::glue;
use fwdcheck_core::{OffloadModel, Step, Triple, words};

use super::Context;
use super::way::flag_waypoint;
use crate::intent::flags::{Addressed, Carrier, Flags, Given};
use crate::intent::request::{Channel, Mention, Request};
use crate::intent::{Link, position_of};
use crate::{Detail, Finding, FlagPlace, Hop, Idle, Rule, Waypoint, gpu};

struct Warnings<'a> {
    steps: &'a [Step],
    context: Context<'a>,
    /// The flags that have an effect after all, if in the wrong place.
    leaking: HashSet<FlagPlace>,
    found: Vec<Finding>,
}

pub fn judge(
    steps: &[Step],
    flags: &[Option<Flags>],
    links: &[Link],
    errors: &[Finding],
    context: Context,
) -> Vec<Finding> {
    let mut warnings = Warnings {
        steps,
        context,
        leaking: (errors
            .iter()
            .filter(|it| it.rule == Rule::Leaked || it.rule == Rule::WrongDevice))
        .filter_map(|it| it.flag)
        .collect(),
        found: Vec::new(),
    };
    let mut takers = vec![Vec::new(); flags.len()];
    for link in links {
        (link.compiles.iter()).for_each(|compile| takers[compile.step].push(link));
    }
    for own in flags.iter().flatten() {
        let as_link = position_of(links, own.step).map(|at| &links[at]);
        warnings.of_step(own, as_link, &takers[own.step]);
    }
    for link in links {
        warnings.of_targets(link);
        // With `-fno-sycl-rdc`, each source has a call of its own.
        let is_one_call =
            link.flags.is_community || link.compiles.len() < 2 || !link.builds_per_source();
        for request in link
            .requests
            .iter()
            .filter(|it| it.triple() == Triple::Gpu && is_one_call)
        {
            warnings.of_overridden(request);
        }
        warnings.of_device_options(link);
    }
    warnings.found
}

impl Warnings<'_> {
    fn warn(
        &mut self,
        option: String,
        place: FlagPlace,
        idle: Idle,
        why: &str,
        start: impl Fn() -> Waypoint,
    ) {
        let message = glue(["`", &option, "` has no effect: ", why]);
        let way = self.context.criteria.explain.then(|| start().bad_if(true));
        let finding = Finding::warning(Rule::Ineffective, message)
            .about(option)
            .with_fix(idle.fix())
            .with(Detail::Idle(idle))
            .at(Some(place));
        self.found
            .push(finding.at_hop(Hop::Flag, Vec::from_iter(way)));
    }

    fn flag(&mut self, place: FlagPlace, idle: Idle, why: &str) {
        self.part_of_flag(&self.steps[place.step][place.index], place, idle, why);
    }

    fn given(&mut self, given: &Given, idle: Idle, why: &str) {
        let option = words::join_shell(&given.tokens);
        self.warn(option, given.place, idle, why, || flag_waypoint(given));
    }

    fn mention(&mut self, mention: &Mention, idle: Idle, why: &str) {
        let (option, given) = (mention.option.to_string(), mention.given);
        self.warn(option, given.place, idle, why, || flag_waypoint(given));
    }

    /// `takers` are the links that take its objects.
    fn of_step(&mut self, own: &Flags, as_link: Option<&Link>, takers: &[&Link]) {
        for &place in &own.replaced_targets {
            let why = "a later -fsycl-targets replaces it";
            self.flag(place, Idle::TargetsReplaced, why);
        }
        if let [earlier @ .., last] = &own.implying.register_modes[..] {
            for mode in earlier.iter().filter(|mode| mode.items != last.items) {
                self.flag(mode.place, Idle::Replaced, "a later one replaces it");
            }
        }

        // Build systems give the same flags to every step, which does no harm.
        let later = || takers.iter();
        let mut repeated = None;
        let mut is_repeated = |given: &Given| {
            let repeated = repeated.get_or_insert_with(|| -> HashSet<_> {
                let givens = later().flat_map(|link| &link.flags.givens);
                givens.flat_map(|given| &given.tokens).collect()
            });
            given.tokens.iter().all(|token| repeated.contains(token))
        };
        let runs_backends = as_link.is_some();
        let stores_options = runs_backends || own.stores_options();
        let only_at_link = match own.is_community {
            true => "clang heeds it only at the link",
            false => Self::ONLY_AT_LINK,
        };
        let of_inputs = as_link.iter().filter(|_| own.is_community);
        let of_inputs = of_inputs
            .flat_map(|link| &link.requests)
            .map(|it| &it.listed);
        let targets = own.targets.iter().chain(of_inputs);
        for given in own.givens.iter().filter(|given| !given.tokens.is_empty()) {
            if self.leaking.contains(&given.place) {
                continue;
            }
            let is_translator = given.carrier == Carrier::Translator;
            if targets
                .clone()
                .all(|it| given.addresses(it) == Addressed::No)
            {
                let addressee = given.addressee_in_words().unwrap_or("SYCL offloading");
                let why = format!("it is for {addressee}, which is no requested target");
                self.given(given, Idle::NoSuchTarget, &why);
            } else if !runs_backends && is_translator && !is_repeated(given) {
                let why = "the translator runs at the link, so give it there";
                self.given(given, Idle::OnlyAtLink, why);
            } else if !stores_options && !is_repeated(given) {
                self.given(given, Idle::OnlyAtLink, only_at_link);
            }
        }
        if !stores_options {
            let implying = &own.implying;
            for switch in implying
                .switches
                .iter()
                .filter(|it| it.is_for_backend_only())
            {
                let mut at_links = later().flat_map(|link| &link.flags.implying.switches);
                if !at_links.any(|it| it.switch == switch.switch) {
                    self.flag(switch.place, Idle::OnlyAtLink, Self::ONLY_AT_LINK);
                }
            }
            if let Some(mode) = implying.register_mode() {
                let mut at_links = later().filter_map(|link| link.flags.implying.register_mode());
                if !at_links.any(|it| it.items == mode.items) {
                    self.flag(mode.place, Idle::OnlyAtLink, Self::ONLY_AT_LINK);
                }
            }
        }
    }

    const ONLY_AT_LINK: &'static str = "the old offload model heeds it only at the link";

    fn of_targets(&mut self, link: &Link) {
        for request in &link.requests {
            let (Some(place), spelling) = (request.listed.place, request.listed.spelling) else {
                continue;
            };
            // On community clang, the triple at the link says nothing of the inputs' arches.
            let is_listed = link.flags.lists(request.listed.target)
                && (request.listed.by_offload_arch || !link.flags.is_community);
            let is_finished = link.builds_per_source() && request.triple().is_spir_aot();
            if request.compiled_at.is_empty() && is_listed && !link.has_unknown_inputs {
                let why = "no input is compiled for this target";
                self.part_of_flag(spelling, place, Idle::NothingCompiled, why);
            } else if !is_listed
                && link.flags.model == OffloadModel::Old
                && !request.triple().is_jit()
                && !is_finished
            {
                let why = "the link does not list this target, so it is not built";
                self.part_of_flag(spelling, place, Idle::NotLinked, why);
            }
        }
    }

    fn part_of_flag(&mut self, part: &str, place: FlagPlace, idle: Idle, why: &str) {
        let flag = &self.steps[place.step][place.index];
        let start = || Waypoint::new(Hop::Flag, "flag", flag);
        self.warn(part.to_owned(), place, idle, why, start);
    }

    fn of_overridden(&mut self, request: &Request) {
        let ocloc = self.context.criteria.ocloc;
        if let Some((_, last)) = request.deciding_device() {
            for (mention, value) in request.device_mentions() {
                if mention.required && !gpu::are_same(value, last, ocloc) {
                    let why = format!("`-device {last}` overrides it");
                    self.mention(mention, Idle::DeviceOverridden, &why);
                }
            }
        }
        let mut later: Vec<&Mention> = Vec::new();
        for mention in request.mentions.iter().rev() {
            let name = mention.option.name();
            let keeps_last =
                gpu::keeps_last(name) || (name == "-options" && !gpu::joins_options(ocloc));
            if !keeps_last || !mention.required || mention.channel != Channel::Backend {
                continue;
            }
            match later.iter().find(|it| it.option.name() == name) {
                Some(last) if last.id == mention.id => {}
                Some(last) => self.mention(
                    mention,
                    Idle::Replaced,
                    &format!("`{}` overrides it", last.option),
                ),
                None => later.push(mention),
            }
        }
    }

    /// A `-device_options` counts only if some target that it is given to builds its device.
    fn of_device_options(&mut self, link: &Link) {
        let (mut idle, mut effective) = (Vec::new(), HashSet::default());
        for request in &link.requests {
            for mention in &request.mentions {
                if let (&["-device_options", addressee, _], Some(device)) =
                    (mention.option.tokens(), request.device())
                {
                    match gpu::device_options_apply(addressee, device, self.context.criteria.ocloc)
                    {
                        Some(false) => idle.push((mention, addressee)),
                        _ => drop(effective.insert(mention.id)),
                    }
                }
            }
        }
        for (mention, addressee) in idle {
            if mention.required && effective.insert(mention.id) {
                let why = format!("its ocloc call does not build {addressee}");
                self.mention(mention, Idle::DeviceNotBuilt, &why);
            }
        }
    }
}
