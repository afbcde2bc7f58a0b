//! What the user wants, read from the flags alone.

pub mod flags;
pub mod given;
pub mod implied;
pub mod options;
pub mod request;
pub mod target;

use std::borrow::Cow;

use flags::{Addressed, Flags, Listed};
use foldhash::HashMap;
use fwdcheck_core::config::Config;
use fwdcheck_core::flags::{Input, InputKind};
use fwdcheck_core::{ArchiveStep, NotJudged, Obstacle, OffloadModel, Step, Trace, Vocabulary};
use options::{Glossary, group};
use request::{Contribution, Need, Request};

/// A step that is meant to run the backends: a link, or a compile with `-fno-sycl-rdc`.
#[derive(Debug)]
pub struct Link<'a> {
    pub flags: &'a Flags<'a>,
    /// The earlier steps that compiled its inputs.
    pub compiles: Vec<&'a Flags<'a>>,
    pub requests: Vec<Request<'a>>,
    pub glossary: Glossary<'a>,
    /// Some input comes from outside the scenario, and may hold any device code.
    pub has_unknown_inputs: bool,
}

/// Where the device code in a file comes from.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Compiled {
        step: usize,
    },
    /// See [`fwdcheck_core::Scenario::assumed_steps`]: it has the targets of this link.
    Assumed {
        step: usize,
    },
}

/// What each step says, or nothing for one that makes an archive.
pub fn read<'a>(
    steps: &'a [Step],
    vocabulary: Vocabulary,
    config: &'a Config,
) -> Vec<Option<Flags<'a>>> {
    let read = |(step, args)| Flags::read(step, args, vocabulary, config);
    steps.iter().enumerate().map(read).collect()
}

/// Why the rules say nothing of these steps.
pub fn unmodelled(flags: &[Option<Flags<'_>>]) -> Option<NotJudged> {
    let mut steps = flags.iter().flatten();
    let reason = steps.find_map(|it| it.unmodelled.as_ref())?;
    Some(NotJudged::new(Obstacle::Unmodelled, reason))
}

/// Follows the objects from step to step.
pub fn links<'a>(
    steps: &'a [Step],
    flags: &'a [Option<Flags<'a>>],
    trace: &Trace,
) -> Vec<Link<'a>> {
    let mut files: HashMap<Cow<str>, Vec<Origin>> = HashMap::default();
    let mut links = Vec::new();
    let origins_of = |files: &HashMap<Cow<str>, Vec<Origin>>, path: &str| {
        files.get(path).cloned().unwrap_or_default()
    };
    for (step, args) in steps.iter().enumerate() {
        if let Some(ArchiveStep { archive, members }) = args.archive() {
            let origins: Vec<_> = members.iter().flat_map(|m| origins_of(&files, m)).collect();
            files.entry(archive.into()).or_default().extend(origins);
        }
        let Some(own) = &flags[step] else { continue };
        let inputs = &own.files.inputs;
        let mut origins = Vec::new();
        if !own.files.compile_only {
            if let Some(object) = own.files.assumed_object(|path| files.contains_key(path)) {
                files.insert(object.into(), vec![Origin::Assumed { step }]);
            }
            origins.extend(inputs.iter().flat_map(|i| origins_of(&files, i.path)));
        }
        let builds_early = own.makes_objects && own.builds_per_source.is_some();
        if !own.files.compile_only || builds_early {
            let is_unknown =
                |it: &Input| it.kind != InputKind::Source && !files.contains_key(it.path);
            let has_unknown_inputs = inputs.iter().any(is_unknown);
            links.push(Link::new(own, &origins, has_unknown_inputs, flags));
        }
        if step + 1 < steps.len() {
            let made = Vec::from_iter(own.files.compile_only.then_some(Origin::Compiled { step }));
            files.extend(own.files.outputs().into_iter().map(|f| (f, made.clone())));
        }
    }
    defer_unbuilt(&mut links, trace);
    links
}

/// With `-fno-sycl-rdc` the backends may run at the compile step or at the link, but at one of them.
fn defer_unbuilt(links: &mut [Link], trace: &Trace) {
    for later in 0..links.len() {
        for step in Vec::from_iter(links[later].compiles.iter().map(|it| it.step)) {
            let Some(early) = position_of(links, step) else {
                continue;
            };
            let built = trace.has_backend_job(step);
            for request in &mut links[if built { later } else { early }].requests {
                request.need = request.need.max(Need::Possible);
            }
        }
    }
}

/// Where `step` stands among `links`, if it runs the backends.
pub fn position_of(links: &[Link], step: usize) -> Option<usize> {
    links.binary_search_by_key(&step, |it| it.flags.step).ok()
}

impl<'a> Link<'a> {
    fn new(
        own: &'a Flags<'a>,
        origins: &[Origin],
        has_unknown_inputs: bool,
        all: &'a [Option<Flags<'a>>],
    ) -> Self {
        let steps = |wanted: fn(&Origin) -> Option<usize>| -> Vec<&Flags> {
            let mut steps: Vec<_> = origins.iter().filter_map(wanted).collect();
            steps.sort_unstable();
            steps.dedup();
            steps.iter().flat_map(|&step| &all[step]).collect()
        };
        let compiles = steps(|origin| match origin {
            Origin::Compiled { step } => Some(*step),
            Origin::Assumed { .. } => None,
        });
        let mut with_code =
            steps(|(Origin::Compiled { step } | Origin::Assumed { step })| Some(*step));
        with_code.extend(own.files.sources().next().map(|_| own));

        let most_flags = compiles
            .iter()
            .chain([&own])
            .map(|it| it.givens.len())
            .max();
        let mut link = Self {
            flags: own,
            requests: Vec::with_capacity(own.targets.len()),
            glossary: Glossary::for_flags(most_flags.unwrap_or(0)),
            compiles,
            has_unknown_inputs,
        };
        let targets = own.targets.iter();
        for listed in targets.chain(with_code.iter().flat_map(|flags| &flags.targets)) {
            let is_same = |it: &Request| it.listed.target == listed.target;
            if !link.requests.iter().any(is_same) {
                link.request(*listed, &with_code);
            }
        }
        link.add_unaddressed_options();
        link
    }

    fn request(&mut self, listed: Listed<'a>, with_code: &[&'a Flags<'a>]) {
        let own = self.flags;
        // Community clang builds whatever its inputs hold.
        let is_listed = own.lists(listed.target) || own.is_community;
        // The old model picks device code by triple, the new one by triple and arch.
        let has_code = |flags: &&&Flags| {
            flags.model == own.model
                && flags.targets.iter().any(|other| match own.model {
                    OffloadModel::Old => other.target.triple() == listed.target.triple(),
                    OffloadModel::New => other.target == listed.target,
                })
        };
        let compiled_at: Vec<_> = with_code.iter().filter(has_code).map(|f| f.step).collect();
        let runs_now = !own.files.compile_only || listed.target.triple().is_spir_aot();
        let need = match (is_listed, !compiled_at.is_empty(), own.model) {
            (true, true, _) if runs_now => Need::Required,
            (true, _, OffloadModel::Old) | (_, true, OffloadModel::New) => Need::Possible,
            _ => Need::Unlikely,
        };
        let mut request = Request::new(listed, need, compiled_at);

        for &flags in &self.compiles {
            if flags.model == OffloadModel::New
                && let Some(&listed) = flags.targets.iter().find(|l| l.target == listed.target)
            {
                let contribution = Contribution {
                    flags,
                    listed,
                    binding: own.stores_options(),
                    is_final: false,
                };
                request.add(contribution, &mut self.glossary);
            }
        }
        let contribution = Contribution {
            flags: own,
            listed,
            binding: is_listed,
            is_final: true,
        };
        request.add(contribution, &mut self.glossary);
        self.requests.push(request);
    }

    /// Options for no requested target belong in the glossary too, as they can leak all the same.
    fn add_unaddressed_options(&mut self) {
        for flags in self.compiles.iter().copied().chain([self.flags]) {
            let unaddressed = flags.givens.iter().filter(|given| {
                (flags.targets.iter()).all(|listed| given.addresses(listed) == Addressed::No)
            });
            for (option, given) in group(unaddressed) {
                self.glossary.add(option, given);
            }
        }
    }

    /// Whether a target may get one backend call per input.
    pub fn builds_per_source(&self) -> bool {
        (self.compiles.iter().chain([&self.flags])).any(|flags| flags.builds_per_source.is_some())
            || self.flags.makes_syclbin
            || self.flags.is_community
    }
}
