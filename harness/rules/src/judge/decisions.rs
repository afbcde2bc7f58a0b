//! The decisions that follow the device: the register mode, the libraries and post-link's targets.

use std::borrow::Cow;

use fwdcheck_devices::IpVersion;
use fwdcheck_devices::targets::IntelGpu;
use fwdcheck_trace::Triple;

use super::way::{Draft, Source, Stop, Subject};
use super::{Case, Findings};
use crate::call::Call;
use crate::gpu::{self, Build, Selection};
use crate::intent::implied::{AUTO_REGISTERS, RegisterMode, jit_register_option};
use crate::intent::request::Channel;
use crate::tally::Kind;
use crate::{Device, Finding, Hop, Rule};

fn in_words(gpus: impl IntoIterator<Item = IpVersion>) -> String {
    let mut devices: Vec<_> = gpus.into_iter().map(Device::from).collect();
    devices.dedup();
    Device::list_in_words(&devices)
}

/// The register option in ocloc's `-device_options DEVICE OPTION`, or in a JIT image's one word.
fn option_of<'a>(args: &[&'a str]) -> &'a str {
    let last = args[args.len() - 1];
    jit_register_option(last).unwrap_or(last)
}

impl<'c> Case<'c> {
    pub(super) fn judge_decisions(&self, call: &Call, found: &mut Findings) {
        let gpus: Vec<_> = match (&self.outcome, call.devices().last()) {
            (Some(Ok(builds)), _) => builds.iter().map(|build| build.ip).collect(),
            (_, Some(value)) => Selection::of(value, self.context.ocloc).gpus().to_vec(),
            _ => Vec::new(),
        };
        // Of an unknown device nothing can be said.
        if call.triple() == Triple::Gpu && gpus.is_empty() {
            return;
        }
        if call.triple() == Triple::Gpu || call.triple().is_jit() {
            found.extend(self.register_mode(call, &gpus));
        }
        self.libraries(call, &gpus, found);
        found.extend(self.post_link_targets(call, &gpus));
    }

    pub(super) fn register_options(&self, mode: Option<RegisterMode>) -> Vec<&'static str> {
        match mode {
            Some(mode) => mode.options().collect(),
            None if self.link.flags.implying.windows_host => Vec::new(),
            None => vec![AUTO_REGISTERS],
        }
    }

    /// The builds, or if ocloc refuses the call, those that it would make but for the other options.
    fn builds(&self, call: &Call) -> Cow<'_, [Build]> {
        if let Some(Ok(builds)) = &self.outcome {
            return Cow::Borrowed(builds);
        }
        let counts = |it: &&[&str]| matches!(it[0], "-device" | "-device_options" | "-options");
        let args: Vec<_> = gpu::options(&call.backend)
            .filter(counts)
            .flatten()
            .copied()
            .collect();
        Cow::Owned(gpu::compile(&args, self.context.ocloc).unwrap_or_default())
    }

    fn register_mode(&self, call: &Call, gpus: &[IpVersion]) -> Option<Finding> {
        let is_jit = call.triple().is_jit();
        let added = self
            .tally
            .pieces
            .iter()
            .filter(|it| it.kind == Kind::RegisterMode);
        let added: Vec<_> = added
            .map(|piece| &call.backend[piece.range.clone()])
            .collect();
        let modes = &self.request.register_modes;
        if !is_jit && !gpus.iter().any(|gpu| gpu.is_pvc()) {
            let misplaced = added
                .first()
                .filter(|_| modes.iter().all(Option::is_none))?;
            return Some(self.misplaced_default(misplaced, gpus));
        }

        let builds = if is_jit {
            Cow::default()
        } else {
            self.builds(call)
        };
        let without = |option: &str| -> Vec<IpVersion> {
            let lacks = |it: &&Build| it.ip.is_pvc() && !it.options.split(' ').any(|w| w == option);
            builds.iter().filter(lacks).map(|build| build.ip).collect()
        };
        let is_missing = |option: &&str| match is_jit {
            true => !call
                .backend
                .iter()
                .any(|word| jit_register_option(word) == Some(option)),
            false => !without(option).is_empty(),
        };
        let faults = |mode: Option<RegisterMode>| {
            let wanted = self.register_options(mode);
            let unwanted = added
                .iter()
                .map(|it| option_of(it))
                .find(|it| !wanted.contains(it));
            (wanted.into_iter().find(is_missing), unwanted)
        };
        if modes.iter().any(|mode| faults(*mode) == (None, None)) {
            return None;
        }

        let mode = *modes.last()?;
        let (missing, unwanted) = faults(mode);
        let receiver = match missing {
            Some(option) if !is_jit => in_words(without(option)),
            _ => self.device().in_words(),
        };
        let is_passed = added.iter().any(|it| Some(option_of(it)) == missing);
        let Some(mode) = mode else {
            return Some(self.missing_default(missing?, &receiver, is_passed));
        };
        let message = match (missing, unwanted) {
            (Some(option), None) => format!(
                "`{}` has no effect: `{option}` never reaches {receiver}",
                mode.flag
            ),
            (_, other) => format!(
                "`{}` has no effect: {receiver} gets `{}`",
                mode.flag, other?
            ),
        };
        let rule = if is_passed {
            Rule::Spelling
        } else {
            Rule::Lost
        };
        let source = Source::Flag(mode.flag, mode.place);
        let draft = Draft::error(rule, source, Subject::RegisterMode, message).about(mode.flag);
        if is_passed {
            return Some(self.finding_at(draft, Hop::Ocloc));
        }
        let carries_it =
            |token: &String| token == mode.flag || missing.is_some_and(|it| token.ends_with(it));
        let is_carrier = |stop: &Stop| stop.step == mode.place.step;
        Some(self.dropped(draft, is_carrier, |stop| stop.tokens.iter().any(carries_it)))
    }

    fn misplaced_default(&self, args: &[&str], gpus: &[IpVersion]) -> Finding {
        let message = format!(
            "PVC's register default is passed to the call that builds {}: the toolchain reads another device than ocloc",
            in_words(gpus.iter().copied())
        );
        let draft = Draft {
            subject: Subject::RegisterMode,
            ..self.about_device(Rule::DeviceDisagreement, message)
        };
        let has_it = |stop: &Stop| stop.find(Subject::RegisterMode).is_some();
        self.finding(draft.about(args.join(" ")), has_it)
    }

    /// The rule depends on why the toolchain does not see that PVC is built.
    fn missing_default(&self, option: &str, receiver: &str, is_passed: bool) -> Finding {
        let deciding = self.request.deciding_device();
        let is_late = |step| {
            !self.request.compiled_at.contains(&step)
                && self
                    .stops(Channel::Backend)
                    .iter()
                    .any(|it| it.hop == Hop::Wrapper)
        };
        let (rule, reason) = match deciding {
            None => (Rule::Lost, ""),
            Some((_, value))
                if self
                    .request
                    .device_mentions()
                    .any(|(_, other)| other != value) =>
            {
                (
                    Rule::DeviceDisagreement,
                    ": the default follows an earlier -device, ocloc the last",
                )
            }
            Some((mention, _)) if is_late(mention.given.place.step) && !is_passed => {
                (Rule::Lost, ", as the device is named only at the link")
            }
            Some((_, value)) if is_passed || !value.split(',').any(|item| item == "pvc") => {
                (Rule::Spelling, ", though it would with `-device pvc`")
            }
            Some((mention, _)) if !mention.given.value.contains("-device pvc") => (
                Rule::DeviceDisagreement,
                ": the toolchain misses the -device that ocloc reads",
            ),
            Some(_) => (Rule::Lost, ""),
        };
        let message = format!("PVC's register default `{option}` never reaches {receiver}{reason}");
        let draft = Draft {
            subject: Subject::RegisterMode,
            ..self.about_device(rule, message).about(option)
        };
        if is_passed {
            return self.finding_at(draft, Hop::Ocloc);
        }
        // Images and wrapper arguments need not carry a default: it may be decided last.
        self.finding_at(draft, Hop::Backend)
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
        .flat_map(|value| Selection::of(value, self.context.ocloc).gpus().to_vec())
        .collect()
    }

    fn libraries(&self, call: &Call, gpus: &[IpVersion], found: &mut Findings) {
        const NATIVE: &str = "libsycl-native-bfloat16";
        const FALLBACK: &str = "libsycl-fallback-bfloat16";
        let libraries = call.libraries();
        for &library in &libraries {
            let suits: fn(&IpVersion) -> bool = match library.rsplit('-').next() {
                // A released wrapper has one list for all targets, and picks from it unseen.
                _ if library == NATIVE && (gpus.is_empty() || libraries.contains(&FALLBACK)) => {
                    continue;
                }
                _ if library == NATIVE => |ip| gpu::converts_bfloat16(*ip),
                Some("pvc") => |gpu| gpu.is_pvc(),
                Some("dg2") => |ip| gpu::is_dg2(*ip),
                Some("cpu") if call.triple() != Triple::Cpu => |_| false,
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
    fn post_link_targets(&self, call: &Call, gpus: &[IpVersion]) -> Option<Finding> {
        let (mut filtered, mut agrees) = (Vec::new(), true);
        for target in call.post_link_targets() {
            match IntelGpu::of_target(target) {
                Some(gpu) => filtered.extend(Selection::of(gpu.name, self.context.ocloc).gpus()),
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
