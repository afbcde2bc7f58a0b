//! The decisions that follow the device: the register mode, the libraries and post-link's targets.

use fwdcheck_core::Triple;
use fwdcheck_core::devices::IpVersion;
use fwdcheck_core::devices::targets::IntelGpu;

use super::{Case, Findings};
use crate::call::BackendCall;
use crate::gpu::{self, in_words};
use crate::{Finding, Hop, Rule};

impl<'c> Case<'c> {
    pub(super) fn judge_decisions(&self, call: &BackendCall, found: &mut Findings) {
        let gpus: Vec<_> = match (&self.outcome, call.device()) {
            (Some(Ok(builds)), _) => builds.iter().map(|build| build.ip).collect(),
            (_, Some(value)) => gpu::named(value, self.ocloc()),
            _ => Vec::new(),
        };
        // Of an unknown device nothing can be said.
        if call.triple() == Triple::Gpu && gpus.is_empty() {
            return;
        }
        if call.triple() == Triple::Gpu || call.triple().is_jit() {
            let of_registers = self.register_mode(call, &gpus);
            found.extend(of_registers.or_else(|| self.spread_register_mode()));
        }
        self.libraries(call, &gpus, found);
        found.extend(self.post_link_targets(call, &gpus));
    }

    /// The GPUs that any `-device` or `intel_gpu_*` target of the link names.
    fn named_gpus(&self) -> Vec<IpVersion> {
        let (requests, options) = (self.link.requests.iter(), self.link.glossary.entries.iter());
        let targets = requests.filter(|it| !it.listed.by_offload_arch);
        let values = (targets.filter_map(|it| it.named_gpu()))
            .chain(options.filter_map(|(option, _)| option.device()));
        values.flat_map(|it| gpu::named(it, self.ocloc())).collect()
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
                NATIVE => |ip| ip.has_native_bfloat16(),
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
                let draft = self.about_device(Rule::DeviceDisagreement, message);
                found.push(
                    self.finding_at(draft.about(library), Hop::DeviceLink)
                        .warning_if(is_misjudged),
                );
            }
        }

        if call.builds().is_empty() {
            return;
        }
        let all = |suits: fn(IpVersion) -> bool| gpus.iter().copied().all(suits);
        for &library in &libraries {
            let better = match library {
                FALLBACK if all(IpVersion::has_native_bfloat16) && !libraries.contains(&NATIVE) => {
                    NATIVE.to_owned()
                }
                "libsycl-asan" | "libsycl-msan" | "libsycl-tsan" if all(IpVersion::is_pvc) => {
                    format!("{library}-pvc")
                }
                "libsycl-asan" if all(gpu::is_dg2) => format!("{library}-dg2"),
                _ => continue,
            };
            let mut devices = self.request.device_mentions();
            let is_alone = self.link.requests.len() == 1
                && devices.all(|(_, it)| Some(it) == self.request.device());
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
            found.push(self.finding_at(draft, Hop::DeviceLink).warning_if(true));
        }
    }

    /// Post-link drops the kernels that its targets cannot run. Without a target it drops nothing.
    fn post_link_targets(&self, call: &BackendCall, gpus: &[IpVersion]) -> Option<Finding> {
        let (mut filtered, mut agrees) = (Vec::new(), true);
        for target in call.post_link_targets() {
            match IntelGpu::of_target(target) {
                Some(gpu) => filtered.extend(gpu::named(gpu.name, self.ocloc())),
                None => {
                    agrees &=
                        Triple::parse(target) != Some(Triple::Cpu) || call.triple() == Triple::Cpu
                }
            }
        }
        let covers = |all: &[IpVersion], some: &[IpVersion]| {
            some.iter()
                .all(|it| all.iter().any(|ip| ip.is_same_chip(*it)))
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
