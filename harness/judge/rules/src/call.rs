//! The backend calls of a trace, without their plumbing.

use crate::Device;
use foldhash::HashSet;
use fwdcheck_core::devices::targets::INTEL_GPU_PREFIX;
use fwdcheck_core::program::ArchName;
use fwdcheck_core::words::items;
use fwdcheck_core::{Arg, Chain, Job, TEMP_FILE, Tool, Trace, Triple};
use fwdcheck_ocloc::{Ocloc, Refusal};
use fwdcheck_runtime::Gpu;

use crate::gpu;
use crate::intent::request::Channel;

/// What one target's code is built with.
#[derive(Debug)]
pub struct BackendCall<'a> {
    pub chain: Chain<'a>,
    /// An AOT compiler's arguments, or the words of an image's compile options.
    pub backend: Vec<&'a str>,
    image_link: Vec<&'a str>,
    translator: Vec<&'a str>,
    pub translator_job: Option<&'a Job>,
    /// The value of each `-device`, in order.
    pub devices: Vec<&'a str>,
    /// What sycl-post-link is told before its table, if it runs.
    post_link_targets: Option<&'a str>,
    /// The distinct device compiles that link libraries themselves, up to this step.
    linking_compiles: Vec<&'a Job>,
    /// What ocloc makes of a GPU call.
    pub outcome: Option<Result<Vec<gpu::Build>, Refusal>>,
}

pub fn calls<'a>(trace: &'a Trace, ocloc: &Ocloc) -> Vec<BackendCall<'a>> {
    let is_combined = |job: &Job| job.values("-target=").nth(1).is_some();
    let chains = trace.chains();
    let mut calls = Vec::with_capacity(chains.len());
    for chain in chains {
        if chain.triple.is_spir_aot() || !is_combined(chain.backend) {
            calls.push(BackendCall::new(chain, &chain.backend.args));
        }
    }
    for (index, job) in trace.jobs.iter().enumerate() {
        if job.tool == Tool::OffloadWrapper && is_combined(job) {
            calls.extend(combined_images(job, &trace.jobs[..index]));
        }
    }
    calls.sort_by_key(BackendCall::step);
    for call in calls.iter_mut().filter(|it| it.triple() == Triple::Gpu) {
        call.outcome = Some(gpu::compile(ocloc, &call.backend));
    }
    let links_libraries = |job: &&Job| job.device_libraries().next().is_some();
    let mut seen = HashSet::default();
    for compile in trace.jobs_of(&Tool::Cc1).filter(links_libraries) {
        let triple = compile.value_after("-triple").and_then(Triple::parse);
        let libraries = Vec::from_iter(compile.device_libraries());
        if !seen.insert((triple, gpu_of(compile), libraries)) {
            continue;
        }
        let is_fed =
            |call: &&mut BackendCall| Some(call.triple()) == triple && call.step() >= compile.step;
        calls
            .iter_mut()
            .filter(is_fed)
            .for_each(|call| call.linking_compiles.push(compile));
    }
    calls
}

/// Those of one step, in `calls` that are sorted by step.
pub fn calls_at<'c, 'a>(calls: &'c [BackendCall<'a>], step: usize) -> &'c [BackendCall<'a>] {
    let start = calls.partition_point(|call| call.step() < step);
    &calls[start..calls.partition_point(|call| call.step() <= step)]
}

fn gpu_of(compile: &Job) -> Option<&str> {
    compile.values("-D__SYCL_TARGET_INTEL_GPU_").next()
}

/// With `-fsycl-link` one offload wrapper embeds all targets, in the order of their post-link jobs.
fn combined_images<'a>(job: &'a Job, earlier: &'a [Job]) -> impl Iterator<Item = BackendCall<'a>> {
    let in_step = earlier.iter().rev().take_while(|e| e.step == job.step);
    let mut rest = &earlier[earlier.len() - in_step.count()..];
    // With `-fno-sycl-rdc`, each target has a run of the tools for each input.
    let post_links = rest.iter().filter(|job| job.tool == Tool::SyclPostLink);
    let runs = (post_links.count() / job.values("-target=").count()).max(1);
    // A run starts with the link of its libraries, before its post-link job.
    let mut chains = std::iter::from_fn(move || {
        let after_post_link = 1 + rest.iter().position(|job| job.tool == Tool::SyclPostLink)?;
        let is_own = |job: &&Job| !matches!(job.tool, Tool::LlvmLink | Tool::SyclPostLink);
        rest.split_off(
            ..after_post_link + rest[after_post_link..].iter().take_while(is_own).count(),
        )
    });
    (job.args.chunk_by(|_, next| !next.starts_with("-target=")))
        .filter_map(|args| Some((args, Triple::parse(args[0].strip_prefix("-target=")?)?)))
        .filter_map(move |(args, triple)| {
            let chain = Chain {
                backend: job,
                leading: chains.nth(runs - 1).unwrap_or_default(),
                wrapper: None,
                triple,
            };
            (!triple.is_spir_aot()).then(|| BackendCall::new(chain, args))
        })
}

impl<'a> BackendCall<'a> {
    fn new(chain: Chain<'a>, args: &'a [Arg]) -> Self {
        let embedded = |prefix: &str| -> Vec<&str> {
            let values = args.iter().filter_map(|arg| arg.strip_prefix(prefix));
            values.flat_map(str::split_ascii_whitespace).collect()
        };
        let (backend, image_link) = if chain.triple.is_spir_aot() {
            (without_plumbing(args), Vec::new())
        } else {
            (embedded("-compile-opts="), embedded("-link-opts="))
        };
        let translator_job = (chain.leading.iter().rev())
            .take_while(|job| job.tool != Tool::SyclPostLink)
            .find(|job| job.tool == Tool::LlvmSpirv);
        let translator = translator_job.into_iter().flat_map(Job::translator_options);
        let mut devices = Vec::new();
        for option in gpu::options(&backend).take_while(|_| chain.triple == Triple::Gpu) {
            if let ["-device", value] = *option {
                devices.push(value);
            }
        }
        let told = |job: &'a Job| {
            let output = job.value_after("-o").unwrap_or_default();
            &output[..output.bytes().rposition(|it| it == b',').unwrap_or(0)]
        };
        Self {
            chain,
            backend,
            devices,
            image_link,
            translator: translator.map(Arg::as_ref).collect(),
            translator_job,
            post_link_targets: chain.job(&Tool::SyclPostLink).map(told),
            linking_compiles: Vec::new(),
            outcome: None,
        }
    }

    pub fn step(&self) -> usize {
        self.chain.backend.step
    }

    pub fn triple(&self) -> Triple {
        self.chain.triple
    }

    pub fn tokens(&self, channel: Channel) -> &[&'a str] {
        match channel {
            Channel::Backend => &self.backend,
            Channel::ImageLink => &self.image_link,
            Channel::Translator => &self.translator,
        }
    }

    /// What ocloc builds of it, unless it refuses.
    pub fn builds(&self) -> &[gpu::Build] {
        match &self.outcome {
            Some(Ok(builds)) => builds,
            _ => &[],
        }
    }

    /// The `-device` that counts.
    pub fn device(&self) -> Option<&'a str> {
        self.devices.last().copied()
    }

    /// The device that a finding on it names.
    pub fn receiver(&self, ocloc: &Ocloc) -> Device {
        gpu::receiver(self.triple(), self.device(), ocloc)
    }

    /// The targets for which `sycl-post-link` filters the kernels.
    pub fn post_link_targets(&self) -> impl Iterator<Item = &'a str> {
        items(self.post_link_targets.unwrap_or_default(), b',')
    }

    /// The GPUs whose name sycl-post-link writes into the image. A trace without that job is taken to name the GPU that is built.
    pub fn compile_target(&self) -> Option<ArchName> {
        let told = self
            .post_link_targets()
            .filter_map(|it| it.strip_prefix(INTEL_GPU_PREFIX));
        let built = self
            .builds()
            .iter()
            .filter(|_| self.post_link_targets.is_none());
        let names = told.chain(built.filter_map(|it| Some(Gpu::of_chip(it.ip)?.arch)));
        ArchName::of_all(names)
    }

    /// Of the linking compiles, those for the GPU of its first `-device`, or else those for no GPU.
    fn own_compiles(&self) -> Vec<&'a Job> {
        let is_for_its_gpu = |job: &&'a Job| {
            gpu_of(job)
                .zip(self.devices.first().copied())
                .is_some_and(|(name, device)| {
                    let name = name.trim_end_matches('_').to_ascii_lowercase();
                    crate::gpu::are_same(&name, device, Ocloc::usual())
                })
        };
        let mut own = self.linking_compiles.clone();
        own.retain(is_for_its_gpu);
        if own.is_empty() {
            own.clone_from(&self.linking_compiles);
            own.retain(|job| gpu_of(job).is_none());
        }
        own
    }

    /// The libraries whose choice follows the device.
    pub fn libraries(&self) -> Vec<&'a str> {
        let mut libraries = self.chain.device_libraries();
        for compile in self.own_compiles() {
            libraries.extend(compile.device_libraries());
        }
        let follows_device =
            |part: &[u8]| matches!(part, b"bfloat16" | b"asan" | b"msan" | b"tsan");
        libraries.retain(|it| {
            it.as_bytes()
                .split(|byte| matches!(byte, b'-' | b'.'))
                .any(follows_device)
        });
        libraries.sort_unstable();
        libraries.dedup();
        libraries
    }
}

/// Leaves out the files and the arguments that every call has.
fn without_plumbing(args: &[Arg]) -> Vec<&str> {
    let (mut kept, mut seen) = (Vec::with_capacity(args.len()), [false; 3]);
    let mut is_first = |which: usize| !std::mem::replace(&mut seen[which], true);
    for arg in args {
        match &**arg {
            "-output_no_suffix" if is_first(0) => {}
            "-spirv_input" if is_first(1) => {}
            "--device=cpu" if is_first(2) => {}
            TEMP_FILE => drop(kept.pop_if(|flag| matches!(*flag, "-output" | "-file" | "-o"))),
            arg if arg.strip_prefix("-o=") == Some(TEMP_FILE) => {}
            arg => kept.push(arg),
        }
    }
    kept
}
