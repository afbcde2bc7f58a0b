//! What any real compiler supports, and what it has that fwdcheck does not know.

use fwdcheck_core::devices::IpVersion;
use fwdcheck_core::devices::targets::{INTEL_GPU_PREFIX, INTEL_GPUS, IntelGpu};
use fwdcheck_core::flags::{Flag, Meaning, OffloadModel};
use fwdcheck_core::{Arg, Job, Scenario, Tool, Trace, Triple, words};
use fwdcheck_ocloc::Ocloc;
use fwdcheck_rules::UnknownArguments;
use fwdcheck_toolchain::{Evaluator, RealCompiler, Toolchain, ToolchainError};
use rayon::prelude::*;
use serde::Serialize;

use crate::Gaps;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Survey {
    pub models: Vec<OffloadModel>,
    /// Those for which it calls ocloc.
    pub gpus: Vec<String>,
    /// Whether it calls opencl-aot.
    pub cpu: bool,
    /// Lines for `fwdcheck.toml`, beyond what that already says.
    pub lessons: String,
    /// The offload models that the installation could not show.
    #[serde(skip)]
    pub gaps: Gaps,
}

struct Surveyor<'a> {
    toolchain: &'a Toolchain,
    real: &'a RealCompiler,
}

/// Nothing for a built-in toolchain.
pub fn survey(toolchain: &Toolchain) -> Result<Option<Survey>, ToolchainError> {
    let surveyor = toolchain.real().map(|real| Surveyor { toolchain, real });
    surveyor.map(|it| it.survey()).transpose()
}

impl Surveyor<'_> {
    fn survey(&self) -> Result<Survey, ToolchainError> {
        let mentioned = self.real.mentioned_gpu_targets();
        let unknown = mentioned
            .iter()
            .filter(|it| IntelGpu::of_target(it).is_none());
        let unknown = unknown.filter_map(|it| it.strip_prefix(INTEL_GPU_PREFIX));
        let (versions, new): (Vec<_>, Vec<_>) = unknown.partition(|it| ip_of(it).is_some());
        let mut names = Vec::from_iter(INTEL_GPUS.iter().map(|gpu| gpu.name));
        names.extend(&new);
        let devices = names.par_iter().map(|name| self.device_for(name));
        let devices: Vec<_> = devices.collect::<Result<_, _>>()?;

        let mut survey = Survey::default();
        for (name, device) in names.into_iter().zip(devices).filter(|it| it.1.is_some()) {
            survey.gpus.push(name.to_owned());
            if new.contains(&name) && !self.toolchain.config().has_gpu(name) {
                let is_its =
                    |version: &&&str| self.device_for(version).is_ok_and(|it| it == device);
                survey.lessons +=
                    &gpu_lesson(name, versions.iter().find(is_its).and_then(|it| ip_of(it)));
            }
        }
        let line = self.line_for(survey.gpus.last().map(String::as_str), "");
        let (evaluator, mut jobs) = (Evaluator::new(self.toolchain, Ocloc::usual()), Vec::new());
        for model in OffloadModel::ALL {
            let trace = evaluator.evaluate_in(&line, model)?.trace;
            if self.real.is_dpcpp() || model == OffloadModel::New {
                survey.gaps.note(Gaps::in_trace(&line, &trace));
            }
            if trace.not_judged().is_none() {
                survey.models.push(model);
                jobs.extend(trace.jobs);
            }
        }
        let cpu = if self.real.is_dpcpp() {
            "-fsycl-targets=spir64_x86_64"
        } else {
            "--offload-targets=spirv64 --offload-arch=graniterapids"
        };
        let trace = self.toolchain.trace(&scenario(cpu))?;
        survey.cpu = trace.chains().iter().any(|it| it.triple == Triple::Cpu);
        if let Some(gpu) = survey.gpus.last().filter(|_| self.real.is_dpcpp()) {
            survey.lessons += &self.flag_entries(gpu)?;
        }
        survey.lessons += &argument_entries(&line, &Trace::of(jobs));
        Ok(survey)
    }

    fn line_for(&self, gpu: Option<&str>, flag: &str) -> Scenario {
        scenario(&match gpu {
            None => flag.to_owned(),
            Some(gpu) if self.real.is_dpcpp() => {
                format!("-fsycl-targets={INTEL_GPU_PREFIX}{gpu} {flag}")
            }
            Some(gpu) => format!("--offload-targets=spirv64 --offload-arch={gpu} {flag}"),
        })
    }

    fn ocloc_call(&self, gpu: &str, flag: &str) -> Result<Option<Job>, ToolchainError> {
        let trace = self.toolchain.trace(&self.line_for(Some(gpu), flag))?;
        let is_ok = trace.is_ok();
        let call = trace.jobs.into_iter().find(Job::is_ocloc_compile);
        Ok(call.filter(|_| is_ok))
    }

    fn device_for(&self, gpu: &str) -> Result<Option<String>, ToolchainError> {
        let call = self.ocloc_call(gpu, "")?;
        Ok(call.and_then(|job| job.value_after("-device").map(str::to_owned)))
    }

    /// One for each flag that is named like an offloading flag and has no row.
    fn flag_entries(&self, gpu: &str) -> Result<String, ToolchainError> {
        let is_new = |name: &&String| {
            let is_unknown = Flag::alone(name).is_some_and(|it| it.meaning() == Meaning::Unknown);
            is_unknown
                && !name.ends_with('=')
                && self.toolchain.config().implying_flag(name).is_none()
        };
        let implied = |flag: &str| -> Result<_, ToolchainError> {
            let words = |job: Job| -> Vec<String> {
                let values = job.args.windows(2).filter(|it| it[0] == "-options");
                let words = values.flat_map(|it| words::split_spaces(&it[1]));
                words.map(str::to_owned).collect()
            };
            Ok(self.ocloc_call(gpu, flag)?.map(words))
        };
        let (usual, mut entries) = (implied("")?.unwrap_or_default(), String::new());
        for flag in self.real.completions("-")?.iter().filter(is_new) {
            if let Some(mut words) = implied(flag)? {
                words.retain(|word| !usual.contains(word));
                let gpu = words.join(" ");
                entries += &format!("\n[[implying-flag]]\nname = {flag:?}\ngpu = {gpu:?}\n");
            }
        }
        Ok(entries)
    }
}

fn scenario(flags: &str) -> Scenario {
    let step = words::split_gnu(&format!("-fsycl {flags} a.cpp"));
    Scenario::new("survey", [step])
}

fn ip_of(spelling: &str) -> Option<IpVersion> {
    spelling.replace('_', ".").parse().ok()
}

fn gpu_lesson(name: &str, ip: Option<IpVersion>) -> String {
    match ip {
        Some(ip) => format!("\n[[gpu]]\nname = {name:?}\nip = \"{ip}\"\n"),
        None => format!("\n[[gpu]]\nname = {name:?}\nip = \"\"  # `ocloc ids {name}` prints it\n"),
    }
}

fn argument_entries(line: &Scenario, trace: &Trace) -> String {
    let lesson = |args: Vec<Arg>| {
        let name = args[0].split_inclusive('=').next().unwrap_or_default();
        let (tool, values) = (Tool::Ocloc, args.len() - 1);
        format!("\n[[expected-argument]]\ntool = \"{tool}\"\nname = {name:?}\nvalues = {values}\n")
    };
    let unknown = UnknownArguments::new(&line.steps, Ocloc::usual()).list(trace);
    unknown.into_iter().map(lesson).collect()
}
