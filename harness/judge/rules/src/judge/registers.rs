//! PVC's register mode, by default or by `-ftarget-register-alloc-mode`.

use std::borrow::Cow;

use fwdcheck_core::devices::IpVersion;
use fwdcheck_core::words::pieces;

use super::Case;
use super::stop::{Stop, Subject};
use super::way::{Draft, Source};
use crate::call::BackendCall;
use crate::finding::AUTO_REGISTERS;
use crate::gpu::{self, Build, in_words};
use crate::intent::implied::{RegisterMode, is_register_option, jit_register_option};
use crate::intent::request::Channel;
use crate::tally::Kind;
use crate::{Finding, Hop, Rule};

/// The register option in ocloc's `-device_options DEVICE OPTION`, or in a JIT image's one word.
fn option_of<'a>(args: &[&'a str]) -> &'a str {
    let last = args[args.len() - 1];
    jit_register_option(last).unwrap_or(last)
}

impl<'c> Case<'c> {
    pub(super) fn register_options(&self, mode: Option<RegisterMode>) -> Vec<&'static str> {
        match mode {
            Some(mode) => mode.options().collect(),
            None if !self.link.flags.implying.has_register_default => Vec::new(),
            None => vec![AUTO_REGISTERS],
        }
    }

    /// The builds, or if ocloc refuses the call, those that it would make but for the other options.
    fn builds(&self, call: &BackendCall) -> Cow<'_, [Build]> {
        if let Some(Ok(builds)) = &self.outcome {
            return Cow::Borrowed(builds);
        }
        let counts = |it: &&[&str]| matches!(it[0], "-device" | "-device_options" | "-options");
        let args: Vec<_> = gpu::options(&call.backend)
            .filter(counts)
            .flatten()
            .copied()
            .collect();
        Cow::Owned(gpu::compile(self.ocloc(), &args).unwrap_or_default())
    }

    pub(super) fn register_mode(&self, call: &BackendCall, gpus: &[IpVersion]) -> Option<Finding> {
        let is_jit = call.triple().is_jit();
        let added = Vec::from_iter(self.arguments(|kind| kind == Kind::RegisterMode));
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
            let lacks =
                |it: &&Build| it.ip.is_pvc() && !pieces(&it.options, b' ').any(|w| w == option);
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
        // It is passed, but under a name that ocloc does not connect with the device.
        let is_passed = added.iter().any(|it| Some(option_of(it)) == missing);
        let misnamed = missing.filter(|_| is_passed).map(|option| {
            let pvc = gpu::named("pvc", self.ocloc());
            match without(option).iter().any(|ip| pvc.contains(ip)) {
                true => (Rule::Spelling, ", though it would with `-device pvc`"),
                false => (
                    Rule::DeviceDisagreement,
                    ": it is passed for another stepping",
                ),
            }
        });
        let Some(mode) = mode else {
            return Some(self.missing_default(missing?, &receiver, misnamed));
        };
        let (rule, reason) = misnamed.unwrap_or((Rule::Lost, ""));
        let message = match (missing, unwanted) {
            (Some(option), None) => format!(
                "`{}` has no effect: `{option}` never reaches {receiver}{reason}",
                mode.flag
            ),
            (_, other) => format!(
                "`{}` has no effect: {receiver} gets `{}`",
                mode.flag, other?
            ),
        };

        let source = Source::Flag(mode.flag, mode.place);
        let draft = Draft::error(rule, source, Subject::RegisterMode, message).about(mode.flag);
        if is_passed {
            return Some(self.finding_at(draft, Hop::Ocloc));
        }
        let carries_it =
            |token: &Cow<str>| token == mode.flag || missing.is_some_and(|it| token.ends_with(it));
        let is_carrier = |stop: &Stop| stop.step == mode.place.step;
        Some(self.dropped(draft, is_carrier, |stop| stop.tokens.iter().any(carries_it)))
    }

    /// A register option that the user did not give takes effect on a GPU other than PVC.
    pub(super) fn spread_register_mode(&self) -> Option<Finding> {
        let mut others = self.call?.builds().iter().filter(|it| !it.ip.is_pvc());
        let (build, option) = others.find_map(|build| {
            let option = pieces(&build.options, b' ').find(|it| is_register_option(it));
            Some((build, option?))
        })?;
        let users = self.arguments(|kind| matches!(kind, Kind::User { .. }));
        if users.flatten().any(|arg| arg.contains(option)) {
            return None;
        }
        let message = format!(
            "PVC's register option `{option}` takes effect on {}",
            in_words([build.ip])
        );
        let mut draft = self.about_device(Rule::DeviceDisagreement, message);
        draft.subject = Subject::Implied {
            word: option,
            flag: option,
        };
        Some(self.finding_at(draft.about(option), Hop::Backend))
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
    fn missing_default(
        &self,
        option: &str,
        receiver: &str,
        misnamed: Option<(Rule, &str)>,
    ) -> Finding {
        let deciding = self.request.deciding_device();
        let is_late = |step| {
            !self.request.compiled_at.contains(&step)
                && self
                    .stops(Channel::Backend)
                    .iter()
                    .any(|it| it.hop == Hop::Wrapper)
        };
        let mut mentions = self.request.device_mentions();
        let (rule, reason) = misnamed.unwrap_or_else(|| match deciding {
            None => (Rule::Lost, ""),
            Some((_, value)) if mentions.any(|(_, other)| other != value) => (
                Rule::DeviceDisagreement,
                ": the default follows an earlier -device, ocloc the last",
            ),
            Some((mention, _)) if is_late(mention.given.place.step) => {
                (Rule::Lost, ", as the device is named only at the link")
            }
            Some((_, value)) if !value.split(',').any(|item| item == "pvc") => {
                (Rule::Spelling, ", though it would with `-device pvc`")
            }
            Some((mention, _)) if !mention.given.value.contains("-device pvc") => (
                Rule::DeviceDisagreement,
                ": the toolchain misses the -device that ocloc reads",
            ),
            Some(_) => (Rule::Lost, ""),
        });
        let message = format!("PVC's register default `{option}` never reaches {receiver}{reason}");
        let draft = Draft {
            subject: Subject::RegisterMode,
            ..self.about_device(rule, message).about(option)
        };
        // Images and wrapper arguments need not carry a default: it may be decided last.
        self.finding_at(draft, misnamed.map_or(Hop::Backend, |_| Hop::Ocloc))
    }
}
