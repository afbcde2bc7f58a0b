//! What a toolchain did with a scenario.

use serde::{Deserialize, Serialize};

use crate::{Failure, Job, OffloadModel, Tool, Triple};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trace {
    /// In the order they run: a linker wrapper's own jobs follow it.
    pub jobs: Vec<Job>,
    #[serde(default)]
    pub warnings: Vec<Warning>,
    /// Set if a step failed; later steps did not run.
    #[serde(default)]
    pub failure: Option<Failure>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Warning {
    pub step: usize,
    /// The driver's words, without `icpx: warning: ` before and `[-Wname]` after them.
    pub message: String,
}

/// The jobs that take one target's device code to its backend.
#[derive(Clone, Copy, Debug)]
pub struct Chain<'a> {
    /// `ocloc`, `opencl-aot`, or the job that embeds the options of any other target.
    pub backend: &'a Job,
    /// The jobs of the same step since the previous backend: `llvm-link`, `sycl-post-link`, …
    pub leading: &'a [Job],
    /// The linker wrapper that ran it, in the new model.
    pub wrapper: Option<&'a Job>,
    pub triple: Triple,
}

impl<'a> Chain<'a> {
    pub fn job(&self, tool: &Tool) -> Option<&'a Job> {
        self.leading.iter().rfind(|job| job.tool == *tool)
    }

    /// The device libraries linked, without folder and extension: `libsycl-native-bfloat16`.
    ///
    /// A released wrapper unpacks them to temporary files, so there its own list has to tell.
    pub fn device_libraries(&self) -> Vec<&'a str> {
        let mut linked = Vec::new();
        for link in self.leading.iter().filter(|job| job.tool == Tool::LlvmLink) {
            link.device_libraries().for_each(|it| linked.push(it));
        }
        match self.wrapper {
            Some(wrapper) if linked.is_empty() => wrapper.device_libraries().collect(),
            _ => linked,
        }
    }
}

impl Trace {
    pub fn of(jobs: Vec<Job>) -> Self {
        Self {
            jobs,
            ..Self::default()
        }
    }

    pub fn is_ok(&self) -> bool {
        self.failure.is_none()
    }

    /// Whether `step` has run to its end.
    pub fn completes(&self, step: usize) -> bool {
        self.failure.as_ref().is_none_or(|it| step < it.step)
    }

    pub fn jobs_of<'a>(&'a self, tool: &'a Tool) -> impl Iterator<Item = &'a Job> {
        self.jobs.iter().filter(move |job| job.tool == *tool)
    }

    pub fn jobs_at(&self, step: usize) -> &[Job] {
        let start = self.jobs.partition_point(|job| job.step < step);
        &self.jobs[start..self.jobs.partition_point(|job| job.step <= step)]
    }

    /// The offload model that a step's jobs belong to, if any of them tells.
    pub fn model_of_step(&self, step: usize) -> Option<OffloadModel> {
        let jobs = self.jobs_at(step).iter();
        let model = |job: &Job| match job.tool {
            Tool::Packager | Tool::LinkerWrapper => Some(OffloadModel::New),
            Tool::Bundler | Tool::OffloadWrapper | Tool::Ocloc | Tool::OpenclAot => {
                Some(OffloadModel::Old)
            }
            _ => None,
        };
        // A linker wrapper runs the old model's tools too.
        jobs.filter_map(model).max()
    }

    pub fn has_backend_job(&self, step: usize) -> bool {
        self.jobs_at(step).iter().any(|job| job.tool.is_backend())
    }

    pub fn runs_a_backend(&self) -> bool {
        self.jobs
            .iter()
            .rev()
            .any(|job| backend_triple(job).is_some())
    }

    /// One chain per backend call, in order.
    pub fn chains(&self) -> Vec<Chain<'_>> {
        let mut chains = Vec::with_capacity(4);
        let (mut start, mut wrapper) = (0, None);
        for (index, job) in self.jobs.iter().enumerate() {
            if self.jobs[start].step != job.step {
                (start, wrapper) = (index, None);
            }
            let so_far = &self.jobs[start..index];
            match job.tool {
                Tool::LinkerWrapper => (start, wrapper) = (index, Some(job)),
                // With `-fsycl-link`, a JIT target's jobs are followed by no backend of their own.
                Tool::LlvmLink if so_far.iter().any(|job| job.tool == Tool::LlvmSpirv) => {
                    start = index
                }
                _ => {}
            }
            if let Some(triple) = backend_triple(job) {
                chains.push(Chain {
                    backend: job,
                    leading: so_far,
                    wrapper,
                    triple,
                });
                start = index;
            }
        }
        chains
    }
}

fn backend_triple(job: &Job) -> Option<Triple> {
    match job.tool {
        Tool::Ocloc => job.is_ocloc_compile().then_some(Triple::Gpu),
        Tool::OpenclAot => Some(Triple::Cpu),
        // After an AOT compiler, the offload wrapper only embeds its output.
        Tool::OffloadWrapper | Tool::JitImage => job
            .values("-target=")
            .filter_map(Triple::parse)
            .find(|triple| !triple.is_spir_aot()),
        _ => None,
    }
}
