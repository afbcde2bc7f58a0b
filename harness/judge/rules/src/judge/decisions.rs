//! The decisions that follow the device: the register mode, the libraries and post-link's targets.

use fwdcheck_core::Triple;
use fwdcheck_core::devices::IpVersion;
use fwdcheck_core::devices::targets::IntelGpu;

use super::{Case, Findings};
use crate::call::BackendCall;
use crate::gpu::{self, Selection, in_words};
use crate::{Finding, Hop, Rule};

impl<'c> Case<'c> {
    pub(super) fn judge_decisions(&self, call: &BackendCall, found: &mut Findings) {
        let gpus: Vec<_> = match (&self.outcome, call.device()) {
            (Some(Ok(builds)), _) => builds.iter().map(|build| build.ip).collect(),
            (_, Some(value)) => Selection::of(value, self.context.criteria.ocloc)
                .gpus()
                .to_vec(),
            _ => Vec::new(),
        };
        // Of an unknown device nothing can be said.
        if call.triple() == Triple::Gpu && gpus.is_empty() {
            return;
        }
        if call.triple() == Triple::Gpu || call.triple().is_jit() {
            found.extend(
                self.register_mode(call, &gpus)
                    .or_else(|| self.spread_register_mode(call)),
            );
        }
        self.libraries(call, &gpus, found);
        found.extend(self.post_link_targets(call, &gpus));
    }

    /// The GPUs that any `-device` or `intel_gpu_*` target of the link names.
    fn named_gpus(&self) -> Vec<IpVersion> {
        let requests = self
            .link
            .requests
            .iter()
            .filter(|it| !it.listed.by_offload_arch);
        let devices = self
            .link
            .glossary
            .entries
            .iter()
            .filter_map(|(option, _)| option.device());
        (requests
            .filter_map(|request| request.named_gpu())
            .chain(devices))
        .flat_map(|value| {
            Selection::of(value, self.context.criteria.ocloc)
                .gpus()
                .to_vec()
        })
        .collect()
    }

    fn libraries(&self, call: &BackendCall, gpus: &[IpVersion], found: &mut Findings) {
        const NATIVE: &str = "libsycl-native-bfloat16";
        const FALLBACK: &str = "libsycl-fallback-bfloat16";
        let libraries = call.libraries();
        for &library in &libraries {
            let suits: fn(&IpVersion) -> bool = match library {
                // A released wrapper has one list for all targets, and picks from it unseen.
                NATIVE if gpus.is_empty() || libraries.contains(&FALLBACK) => {
                    continue;
                }
                NATIVE => |ip| gpu::converts_bfloat16(*ip),
                _ if library.ends_with("-pvc") => |gpu| gpu.is_pvc(),
                _ if library.ends_with("-dg2") => |ip| gpu::is_dg2(*ip),
                _ if library.ends_with("-cpu") && call.triple() != Triple::Cpu => |_| false,
                _ => continue,
            };
            let unsuited = gpus.iter().copied().filter(|gpu| !suits(gpu));
            if gpus.is_empty() || unsuited.clone().next().is_some() {
                let receiver = match gpus {
                    [] => self.device().in_words(),
                    _ => in_words(unsuited),
                };
                let message = format!(
                    "the code for {receiver} is linked with {library}, which is for other devices"
                );
                // With no such device on the line, the toolchain follows none: it misjudges this one.
                let is_misjudged = library == NATIVE && !self.named_gpus().iter().any(suits);
                let draft = self
                    .about_device(Rule::DeviceDisagreement, message)
                    .warning_if(is_misjudged);
                found.push(self.finding_at(draft.about(library), Hop::DeviceLink));
            }
        }

        let all =
            |suits: fn(IpVersion) -> bool| !gpus.is_empty() && gpus.iter().copied().all(suits);
        for &library in libraries
            .iter()
            .filter(|_| matches!(self.outcome, Some(Ok(_))))
        {
            let better = match library {
                FALLBACK if all(gpu::converts_bfloat16) && !libraries.contains(&NATIVE) => {
                    NATIVE.to_owned()
                }
                "libsycl-asan" | "libsycl-msan" | "libsycl-tsan" if all(IpVersion::is_pvc) => {
                    format!("{library}-pvc")
                }
                "libsycl-asan" if all(gpu::is_dg2) => format!("{library}-dg2"),
                _ => continue,
            };
            let is_alone = self.link.requests.len() == 1
                && self
                    .request
                    .device_mentions()
                    .all(|(_, it)| Some(it) == self.request.device());
            let rule = if is_alone {
                Rule::Spelling
            } else {
                Rule::DeviceDisagreement
            };
            let receiver = in_words(gpus.iter().copied());
            let message = format!(
                "the code for {receiver} gets the generic {library}, though {better} suits it"
            );
            let draft = self.about_device(rule, message).about(library);
            found.push(self.finding_at(draft.warning_if(true), Hop::DeviceLink));
        }
    }

    /// Post-link drops the kernels that its targets cannot run. Without a target it drops nothing.
    fn post_link_targets(&self, call: &BackendCall, gpus: &[IpVersion]) -> Option<Finding> {
        let (mut filtered, mut agrees) = (Vec::new(), true);
        for target in call.post_link_targets() {
            match IntelGpu::of_target(target) {
                Some(gpu) => {
                    filtered.extend(Selection::of(gpu.name, self.context.criteria.ocloc).gpus())
                }
                None => {
                    agrees &=
                        Triple::parse(target) != Some(Triple::Cpu) || call.triple() == Triple::Cpu
                }
            }
        }
        let covers = |all: &[IpVersion], some: &[IpVersion]| {
            some.iter()
                .all(|it| all.iter().any(|ip| gpu::is_same_chip(*ip, *it)))
        };
        if agrees && (filtered.is_empty() || (covers(gpus, &filtered) && covers(&filtered, gpus))) {
            return None;
        }
        let targets = call.post_link_targets().collect::<Vec<_>>().join(",");
        let message = format!(
            "the kernels for {} are filtered for {targets}, so some may be dropped that it can run",
            self.device().in_words()
        );
        let draft = self.about_device(Rule::DeviceDisagreement, message);
        Some(self.finding_at(draft.about(targets), Hop::PostLink))
    }
}
