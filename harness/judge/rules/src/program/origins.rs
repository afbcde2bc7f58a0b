//! Whose code each backend call of a trace builds.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
use fwdcheck_core::address::GENERIC_ARCH;
use fwdcheck_core::devices::targets::{INTEL_GPU_PREFIX, IntelGpu};
use fwdcheck_core::flags::{InputKind, Invocation};
use fwdcheck_core::program::Kernel;
use fwdcheck_core::words::pieces;
use fwdcheck_core::{Command, Job, OffloadModel, Scenario, Tool, Trace, Triple, file_name};

use crate::Omission;
use crate::call::{BackendCall, calls_at};

/// Code that a link leaves out: one source's, for one target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Compiled {
    pub source: String,
    /// The step that compiles it.
    pub step: usize,
    /// As `-fsycl-targets=` would name it.
    pub target: String,
    pub why: Omission,
}

type Target<'a> = (Triple, Option<&'a str>);

#[derive(Clone, Copy)]
struct Code<'a> {
    source: &'a str,
    step: usize,
    target: Target<'a>,
    is_archived: bool,
    /// A backend call has taken it, or none has to.
    is_taken: bool,
}

/// What one step hands to its backends.
#[derive(Default)]
struct Supply<'a> {
    line: Option<&'a Invocation<'a>>,
    /// In the order in which a linker wrapper meets it.
    code: Vec<Code<'a>>,
    is_new_model: bool,
    /// There are fewer calls than targets, so some code is built with another target's, or not at all.
    lacks_calls: bool,
    /// An earlier step has made one of its inputs.
    knows_inputs: bool,
}

/// Names a source's kernel after it, and apart in each further program that links it.
#[derive(Default)]
pub struct KernelNames<'a>(HashMap<&'a str, (Kernel, Option<usize>, usize)>);

impl<'a> KernelNames<'a> {
    /// Links have to come in their order.
    pub fn of(&mut self, source: &'a str, link: Option<usize>) -> Kernel {
        let (kernel, latest, count) = self
            .0
            .entry(source)
            .or_insert_with(|| (Kernel::new(source), link, 1));
        if latest.is_some() && link.is_some() && *latest != link {
            *count += 1;
            *kernel = Kernel::new(format!("{source}#{count}"));
        }
        *latest = link.or(*latest);
        kernel.clone()
    }
}

pub struct Origins<'a> {
    supplies: Vec<Supply<'a>>,
    names: KernelNames<'a>,
}

impl<'a> Origins<'a> {
    pub fn of(scenario: &'a Scenario, trace: &'a Trace, calls: &[BackendCall]) -> Self {
        let mut files = HashMap::<Cow<str>, Vec<Code>>::default();
        let (mut supplies, mut archives) =
            (Vec::with_capacity(scenario.steps.len()), HashMap::default());
        for (step, args) in scenario.steps.iter().enumerate() {
            let line = match args.command() {
                Command::Compiler(line) => line,
                Command::Archiver(it) => {
                    let code = it
                        .members
                        .iter()
                        .filter_map(|it| files.get(it.as_str()))
                        .flatten();
                    files.insert(it.archive.into(), code.copied().collect());
                    archives.entry(file_name(it.archive)).or_insert(it.archive);
                    supplies.push(Supply::default());
                    continue;
                }
            };
            let (jobs, is_new_model) = (
                trace.jobs_at(step),
                trace.model_of_step(step) == Some(OffloadModel::New),
            );
            let stored = stored_targets(jobs);
            let own = if is_new_model {
                Cow::Borrowed(&stored)
            } else {
                Cow::Owned(compiled_triples(jobs))
            };
            let compiled = |source, target: &Target<'a>, is_taken| Code {
                source,
                step,
                target: *target,
                is_archived: false,
                is_taken,
            };
            let inputs = &line.files.inputs;
            let found = line
                .library_files()
                .filter_map(|file| Some((*archives.get(&*file)?, InputKind::Archive)));
            let whole = HashSet::from_iter(&line.whole_archives);
            let (mut code, mut archived) = (Vec::new(), Vec::new());
            for (path, kind) in inputs.iter().map(|it| (it.path, it.kind)).chain(found) {
                let held = files.get(path).into_iter().flatten().copied();
                match kind {
                    // What a compile step does not build itself is not left out: it is in the object.
                    InputKind::Source => code
                        .extend(own.iter().map(|it| {
                            compiled(path, it, line.files.compile_only || !is_new_model)
                        })),
                    InputKind::Archive if !whole.contains(&path) => {
                        archived.extend(held.map(|it| Code {
                            is_archived: true,
                            ..it
                        }))
                    }
                    _ => code.extend(held),
                }
            }
            for source in line.files.sources().filter(|_| line.files.compile_only) {
                let code = stored.iter().map(|it| compiled(source, it, false));
                files.insert(line.files.object_of(source), code.collect());
            }
            let lacks_calls = !archived.is_empty()
                && calls_at(calls, step).len()
                    < HashSet::from_iter(code.iter().chain(&archived).map(|it| it.target)).len();
            code.append(&mut archived);
            supplies.push(Supply {
                line: Some(line),
                code,
                is_new_model,
                lacks_calls,
                knows_inputs: inputs.iter().any(|it| files.contains_key(it.path)),
            });
        }
        Self {
            supplies,
            names: KernelNames::default(),
        }
    }

    /// Whether the step has a GPU as a target of its own.
    pub fn names_gpu_targets(&self, step: usize) -> bool {
        let supply = self.supplies.get(step);
        supply.is_some_and(|it| {
            it.code
                .iter()
                .any(|it| it.target.0 == Triple::Gpu && it.target.1.is_some())
                || it.listed_gpus().next().is_some()
        })
    }

    /// The kernels of the next call. Calls have to come in their order.
    pub fn take(&mut self, call: &BackendCall<'_>) -> Vec<Kernel> {
        let (step, triple) = (call.step(), call.triple());
        let supply = self.supplies.get_mut(step);
        let Some((line, supply)) = supply.and_then(|it| Some((it.line?, it))) else {
            return Vec::new();
        };
        let link = (!line.files.compile_only).then_some(step);
        // No step shows what its inputs hold, so the first stands for code of every target.
        if supply.code.is_empty() && !supply.knows_inputs {
            let mut inputs = line.files.inputs.iter();
            let first = inputs.find(|it| matches!(it.kind, InputKind::Source | InputKind::Object));
            return Vec::from_iter(first.map(|it| self.names.of(it.path, link)));
        }
        // Community clang compiles for one triple, whatever the backend.
        let is_community = call.chain.leading.iter().any(Job::is_sycl_linker);
        let is_of_triple = |code: &Code| code.target.0 == triple || is_community;
        let arch = if supply.is_new_model {
            // A wrapper builds each arch once, in the order in which it meets them.
            supply
                .code
                .iter()
                .find(|it| is_of_triple(it) && !it.is_taken)
                .map(|it| it.target.1)
        } else if triple == Triple::Gpu {
            let mut gpus = call.post_link_targets().filter_map(IntelGpu::of_target);
            Some(
                gpus.find(|it| supply.listed_gpus().any(|listed| listed == *it))
                    .map(|it| it.name),
            )
        } else {
            None
        };
        let mut kernels = Vec::new();
        for code in supply.code.iter_mut().filter(|it| is_of_triple(it)) {
            let is_for_every_call = code.step == step && !supply.is_new_model;
            // An archive's member is taken for an arch if either of the two is generic.
            let joins = supply.is_new_model
                && supply.lacks_calls
                && code.is_archived
                && (code.target.1.is_none() || arch == Some(None));
            if is_for_every_call || joins || arch.is_none_or(|it| it == code.target.1) {
                code.is_taken = true;
                kernels.push(self.names.of(code.source, link));
            }
        }
        kernels.dedup();
        kernels
    }

    pub fn left_out(self) -> Vec<Compiled> {
        let mut left_out = Vec::new();
        for supply in &self.supplies {
            for code in supply.code.iter().filter(|it| !it.is_taken) {
                let (triple, arch) = code.target;
                let needs_device = triple == Triple::Gpu && arch.is_none();
                left_out.push(Compiled {
                    source: code.source.to_owned(),
                    step: code.step,
                    target: match arch.and_then(IntelGpu::named) {
                        Some(gpu) => [INTEL_GPU_PREFIX, gpu.name].concat(),
                        None => triple.short_name().to_owned(),
                    },
                    why: match code.is_archived && supply.is_new_model {
                        true => Omission::Archived,
                        false => Omission::Unlisted { needs_device },
                    },
                });
            }
        }
        left_out
    }
}

impl Supply<'_> {
    fn listed_gpus(&self) -> impl Iterator<Item = &'static IntelGpu> {
        let targets = self.line.into_iter().flat_map(Invocation::named_targets);
        targets.filter_map(IntelGpu::of_target)
    }
}

fn compiled_triples(jobs: &[Job]) -> Vec<Target<'_>> {
    let compiles = jobs.iter().filter(|job| job.tool == Tool::Cc1);
    let mut triples: Vec<_> = compiles
        .filter_map(|job| Some((Triple::parse(job.value_after("-triple")?)?, None)))
        .collect();
    triples.sort_unstable();
    triples.dedup();
    triples
}

/// The targets whose unfinished code a step puts into each of its objects.
fn stored_targets<'a>(jobs: &'a [Job]) -> Vec<Target<'a>> {
    let of = |tool: Tool| {
        jobs.iter()
            .find(|job| job.tool == tool && !job.args.iter().any(|it| it.ends_with("-unbundle")))
    };
    let bound = |arch: &'a str| (!matches!(arch, "" | GENERIC_ARCH | "sycldevice")).then_some(arch);
    let embeds = |job: &Job| job.values("-fembed-offload-object=").next().is_some();
    if let Some(packager) =
        of(Tool::Packager).filter(|_| jobs.iter().any(embeds) || of(Tool::LinkerWrapper).is_some())
    {
        let of_image = |image: &'a str| {
            let (mut triple, mut arch) = (None, None);
            for field in pieces(image, b',') {
                (triple, arch) = (
                    triple.or(field.strip_prefix("triple=")),
                    arch.or(field.strip_prefix("arch=")),
                );
                if triple.and(arch).is_some() {
                    break;
                }
            }
            Some((Triple::parse(triple?)?, arch.and_then(bound)))
        };
        return packager.values("--image=").filter_map(of_image).collect();
    }
    let lists = of(Tool::Bundler)
        .into_iter()
        .flat_map(|job| job.values("-targets="));
    let of_bundle = |name: &'a str| {
        let mut parts = name.strip_prefix("sycl-")?.splitn(4, '-');
        Some((Triple::parse(parts.next()?)?, parts.nth(2).and_then(bound)))
    };
    lists
        .flat_map(|list| pieces(list, b','))
        .filter_map(of_bundle)
        .collect()
}
