//! Whose code each backend call of a trace builds.

use std::collections::{BTreeMap, HashSet};

use fwdcheck_core::address::GENERIC_ARCH;
use fwdcheck_core::devices::targets::{INTEL_GPU_PREFIX, IntelGpu};
use fwdcheck_core::flags::{InputKind, Invocation, Meaning, Syntax, Token, lex};
use fwdcheck_core::{ArchiveStep, Job, OffloadModel, Scenario, Tool, Trace, Triple};

use crate::call::BackendCall;

/// One source's code for one target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Compiled {
    pub source: String,
    /// The step that compiles it.
    pub step: usize,
    pub triple: Triple,
    pub arch: Option<String>,
    /// A link takes it from an archive, and not whole.
    pub is_archived: bool,
}

impl Compiled {
    /// As `-fsycl-targets=` would name it.
    pub fn target(&self) -> String {
        match self.arch.as_deref().and_then(IntelGpu::named) {
            Some(gpu) => [INTEL_GPU_PREFIX, gpu.name].concat(),
            None => self.triple.short_name().to_owned(),
        }
    }
}

/// What one step hands to its backends.
#[derive(Default)]
struct Supply {
    /// In the order in which a linker wrapper meets it, each with whether a call has taken it.
    code: Vec<(Compiled, bool)>,
    /// The GPUs that the step names as targets of their own.
    gpus: Vec<&'static str>,
    is_new_model: bool,
    /// There are fewer calls than targets, so some code is built with another target's, or not at all.
    lacks_calls: bool,
}

pub struct Origins(Vec<Supply>);

pub fn last_link(scenario: &Scenario) -> Option<usize> {
    let links = |step: &Vec<String>| {
        ArchiveStep::of(step).is_none() && !Invocation::parse(step).files.compile_only
    };
    scenario.steps.iter().rposition(links)
}

impl Origins {
    pub fn of(scenario: &Scenario, trace: &Trace) -> Self {
        let mut files = BTreeMap::<String, Vec<Compiled>>::new();
        let mut supplies = Vec::new();
        for (step, args) in scenario.steps.iter().enumerate() {
            if let Some(ArchiveStep { archive, members }) = ArchiveStep::of(args) {
                let code = members.iter().filter_map(|it| files.get(it)).flatten();
                files.insert(archive.to_owned(), code.cloned().collect());
                supplies.push(Supply::default());
                continue;
            }
            let line = Invocation::parse(args);
            let jobs: Vec<_> = trace.jobs.iter().filter(|job| job.step == step).collect();
            let targets = stored_targets(&jobs);
            let compiled = |source: &str, targets: &[(Triple, Option<String>)]| -> Vec<_> {
                let of_target = |(triple, arch): &(Triple, Option<String>)| Compiled {
                    source: source.to_owned(),
                    step,
                    triple: *triple,
                    arch: arch.clone(),
                    is_archived: false,
                };
                targets.iter().map(of_target).collect()
            };
            let is_new_model = trace.model_of_step(step) == Some(OffloadModel::New);
            let own_targets = if is_new_model {
                targets.clone()
            } else {
                compiled_triples(&jobs)
            };
            let (mut code, mut archived) = (Vec::new(), Vec::new());
            let named = line.files.inputs.iter().map(|it| (it.path, it.kind));
            let found = libraries(args, &files)
                .into_iter()
                .map(|it| (it, InputKind::Archive));
            for (path, kind) in named.chain(found) {
                let held = files.get(path).into_iter().flatten().cloned();
                match kind {
                    InputKind::Source => code.extend(compiled(path, &own_targets)),
                    InputKind::Archive if !line.whole_archives.contains(&path) => {
                        archived.extend(held.map(|it| Compiled {
                            is_archived: true,
                            ..it
                        }));
                    }
                    _ => code.extend(held),
                }
            }
            if line.files.compile_only {
                for source in line.files.sources() {
                    files.insert(line.files.object_of(source), compiled(source, &targets));
                }
            }
            let listed = line
                .with_meaning(Meaning::Targets)
                .flat_map(|it| it.items());
            // What a compile step does not build itself is not left out: it is in the object.
            let is_taken =
                |it: &Compiled| it.step == step && (line.files.compile_only || !is_new_model);
            let held = code.iter().chain(&archived).map(|it| (it.triple, &it.arch));
            let calls = trace
                .chains()
                .into_iter()
                .filter(|it| it.backend.step == step);
            supplies.push(Supply {
                lacks_calls: calls.count() < HashSet::<_>::from_iter(held).len(),
                code: (code.into_iter().chain(archived))
                    .map(|it| (it.clone(), is_taken(&it)))
                    .collect(),
                gpus: listed
                    .filter_map(IntelGpu::of_target)
                    .map(|it| it.name)
                    .collect(),
                is_new_model,
            });
        }
        Self(supplies)
    }

    /// The sources of the next call. Calls have to come in their order.
    pub fn take(&mut self, call: &BackendCall<'_>) -> Vec<String> {
        let (step, triple) = (call.step(), call.triple());
        let Some(supply) = self.0.get_mut(step) else {
            return Vec::new();
        };
        let of_triple = supply.code.iter().filter(|(it, _)| it.triple == triple);
        let arch = if supply.is_new_model {
            // A wrapper builds each arch once, in the order in which it meets them.
            let mut untaken = of_triple.filter(|(_, is_taken)| !is_taken);
            untaken.next().map(|(it, _)| it.arch.clone())
        } else if triple == Triple::Gpu {
            let gpus = call.post_link_targets().filter_map(IntelGpu::of_target);
            let own = gpus.map(|it| it.name).find(|it| supply.gpus.contains(it));
            Some(own.map(str::to_owned))
        } else {
            None
        };
        let mut sources = Vec::new();
        for (code, is_taken) in &mut supply.code {
            let is_for_every_call = code.step == step && !supply.is_new_model;
            // An archive's member is taken for an arch if either of the two is generic.
            let joins = supply.is_new_model
                && supply.lacks_calls
                && code.is_archived
                && (code.arch.is_none() || arch == Some(None));
            if code.triple == triple
                && (is_for_every_call || joins || arch.as_ref().is_none_or(|it| *it == code.arch))
            {
                *is_taken = true;
                sources.push(code.source.clone());
            }
        }
        sources
    }

    pub fn left_out(self) -> Vec<Compiled> {
        let all = self.0.into_iter().flat_map(|it| it.code);
        all.filter_map(|(code, is_taken)| (!is_taken).then_some(code))
            .collect()
    }
}

/// The archives of earlier steps that `-l` finds.
fn libraries<'f>(step: &[String], files: &'f BTreeMap<String, Vec<Compiled>>) -> Vec<&'f str> {
    let found = |token| match token {
        Token::Flag(flag) if flag.meaning() == Meaning::Library => {
            let name = flag
                .value()
                .strip_prefix(':')
                .map_or_else(|| format!("lib{}.a", flag.value()), str::to_owned);
            files.keys().find(|it| it.rsplit('/').next() == Some(&name))
        }
        _ => None,
    };
    lex(step, Syntax::of(step))
        .filter_map(found)
        .map(String::as_str)
        .collect()
}

fn compiled_triples(jobs: &[&Job]) -> Vec<(Triple, Option<String>)> {
    let compiles = jobs.iter().filter(|job| job.tool == Tool::Cc1);
    let mut triples: Vec<_> = compiles
        .filter_map(|job| Triple::parse(job.value_after("-triple")?))
        .collect();
    triples.sort_unstable();
    triples.dedup();
    triples.into_iter().map(|triple| (triple, None)).collect()
}

/// The targets whose unfinished code a step puts into each of its objects.
fn stored_targets(jobs: &[&Job]) -> Vec<(Triple, Option<String>)> {
    let of = |tool: Tool| {
        jobs.iter()
            .find(|job| job.tool == tool && !job.args.iter().any(|it| it.contains("unbundle")))
    };
    let bound =
        |arch: &str| (!matches!(arch, "" | GENERIC_ARCH | "sycldevice")).then(|| arch.to_owned());
    let embeds = |job: &&Job| job.values("-fembed-offload-object=").next().is_some();
    if let Some(packager) =
        of(Tool::Packager).filter(|_| jobs.iter().any(embeds) || of(Tool::LinkerWrapper).is_some())
    {
        let of_image = |image: &str| {
            let field = |key| image.split(',').find_map(|it| it.strip_prefix(key));
            Some((
                Triple::parse(field("triple=")?)?,
                field("arch=").and_then(bound),
            ))
        };
        return packager.values("--image=").filter_map(of_image).collect();
    }
    let lists = of(Tool::Bundler)
        .into_iter()
        .flat_map(|job| job.values("-targets="));
    let of_bundle = |name: &str| {
        let mut parts = name.strip_prefix("sycl-")?.splitn(4, '-');
        Some((Triple::parse(parts.next()?)?, parts.nth(2).and_then(bound)))
    };
    lists
        .flat_map(|list| list.split(','))
        .filter_map(of_bundle)
        .collect()
}
