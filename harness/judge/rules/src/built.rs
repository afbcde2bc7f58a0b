//! Holds what a compiler really built against what it said, and against the sources that went in.
//!
//! The other rules judge the compiler's words by the user's flags. These judge its product by its
//! words, so that together they judge the product by the flags.

use std::collections::BTreeMap;

use fwdcheck_core::devices::targets::{INTEL_GPU_PREFIX, IntelGpu};
use fwdcheck_core::program::{Making, Program};
use fwdcheck_core::{Job, LinkedFile, LinkedImage, Mark, RealBuild, Trace, Triple, words};
use fwdcheck_ocloc::Ocloc;

use crate::call::{BackendCall, calls, calls_at};
use crate::intent::request::Channel;
use crate::{ChangeKind, Device, Finding, Hop, Rule, Waypoint, changes, gpu, program};

/// `trace` is what the compiler said of the same steps, and `said` are the findings on that.
pub fn check_program(
    trace: &Trace,
    said: &[Finding],
    real_build: &RealBuild,
    ocloc: &Ocloc,
) -> Vec<Finding> {
    let announced = calls(trace, ocloc);
    // Where the words already give one target's code to another, the marks would only say so again.
    let is_routed_as_asked = said.iter().all(|it| it.rule != Rule::WrongDevice);
    let mut findings = Vec::new();
    for program in &real_build.programs {
        let traces: Vec<_> = program.images.iter().map(LinkedImage::trace).collect();
        let made = traces.iter().map(|trace| calls(trace, ocloc).pop());
        let images: Vec<_> = program.images.iter().zip(made).collect();
        let mut judge = Judge {
            program,
            ocloc,
            findings: &mut findings,
        };
        judge.options(&announced, &images);
        for (image, call) in &images {
            judge.image(image, call.as_ref(), is_routed_as_asked);
        }
        if is_routed_as_asked {
            judge.kernels(&announced, &images);
        }
    }
    Finding::dedup(&mut findings);
    findings
}

fn finding(rule: Rule, device: Option<Device>, message: String) -> Finding {
    Finding::error(rule, message)
        .on(device)
        .at_hop(Hop::Backend, Vec::new())
}

/// An image, and the call that made it.
type Made<'a> = (&'a LinkedImage, Option<BackendCall<'a>>);

/// All that a backend is given. `-q` only makes ocloc quiet.
fn given<'a>(call: &BackendCall<'a>) -> (Triple, Vec<&'a str>, Vec<&'a str>) {
    let mut args = call.backend.clone();
    args.retain(|arg| call.triple() != Triple::Gpu || !matches!(*arg, "-q" | "-qq"));
    (
        call.triple(),
        args,
        call.tokens(Channel::ImageLink).to_vec(),
    )
}

struct Judge<'a> {
    program: &'a LinkedFile,
    ocloc: &'a Ocloc,
    findings: &'a mut Vec<Finding>,
}

impl Judge<'_> {
    /// Each call of this step must have an image, and each image a call of this step or an earlier one.
    fn options(&mut self, announced: &[BackendCall<'_>], images: &[Made<'_>]) {
        let step = self.program.step;
        let made = || images.iter().filter_map(|(_, call)| call.as_ref());
        let missing: Vec<_> = calls_at(announced, step)
            .iter()
            .filter(|call| made().all(|other| given(other) != given(call)))
            .collect();
        let is_announced = |call: &&BackendCall<'_>| {
            (announced.iter()).any(|other| other.step() <= step && given(other) == given(call))
        };
        let unannounced: Vec<_> = made().filter(|call| !is_announced(call)).collect();
        let [said, done] = [&missing, &unannounced].map(|calls| {
            let image =
                |call: &&BackendCall| program::image_of_call(call, &call.backend, call.builds());
            let mut images = Vec::from_iter(calls.iter().map(image));
            // An image tells nothing of its way before the backend.
            for making in images.iter_mut().flat_map(|it| &mut it.making) {
                *making = Making {
                    cpu_options: std::mem::take(&mut making.cpu_options),
                    ..Making::default()
                };
            }
            Program::of(images)
        });
        let waypoint = |label, call: &BackendCall<'_>| {
            let Job { tool, args, .. } = call.chain.backend;
            Waypoint::new(
                Hop::Backend,
                label,
                format!("{tool} {}", words::join_shell(args)),
            )
        };
        let mut way = Vec::from_iter(missing.first().map(|it| waypoint("announced", it)));
        way.extend(
            unannounced
                .first()
                .map(|it| waypoint("program", it).bad_if(true)),
        );

        let mut found = Vec::new();
        for change in changes(&said, &done) {
            let rule = match change.kind {
                ChangeKind::DeviceLost | ChangeKind::DeviceGained => Rule::WrongDevice,
                ChangeKind::OptionGained => Rule::Leaked,
                _ => Rule::Lost,
            };
            let message = format!(
                "in the linked program, against the compiler's own words, {}",
                change.message
            );
            found.push(Finding {
                option: change.option,
                ..finding(rule, change.device, message)
            });
        }
        if found.is_empty()
            && let Some(call) = missing.first().or(unannounced.first())
        {
            let count =
                |calls: &[&BackendCall<'_>]| calls.first().map_or(0, |call| given(call).1.len());
            let other_arguments = "is not built with the arguments that the compiler announces";
            let (rule, what) = if unannounced.is_empty() {
                (Rule::WrongDevice, "lacks the image that was built for it")
            } else if count(&unannounced) > count(&missing) {
                (Rule::Duplicated, other_arguments)
            } else {
                (Rule::Lost, other_arguments)
            };
            let device = call.receiver(self.ocloc);
            let message = format!("in the linked program, {} {what}", device.in_words());
            found.push(finding(rule, Some(device), message));
        }
        self.findings.extend(found.into_iter().map(|it| Finding {
            way: way.clone(),
            ..it
        }));
    }

    /// One image must hold what it lists, and code that was compiled for its own device.
    fn image(&mut self, image: &LinkedImage, call: Option<&BackendCall<'_>>, judges_gpus: bool) {
        let device = call.map_or(image.triple.into(), |call| call.receiver(self.ocloc));
        let mut report = |rule, subject: &dyn ToString, what: String| {
            let message = format!("in the linked program, {what}");
            self.findings
                .push(finding(rule, Some(device.clone()), message).of(subject.to_string()));
        };
        let name = image.triple.short_name();
        let Some(call) = call.filter(|call| call.triple() == image.triple) else {
            let what = format!("the {name} image does not hold its backend's output");
            return report(Rule::NoCode, &name, what);
        };
        if image.is_unregistered {
            report(
                Rule::NotRegistered,
                &"registration",
                format!(
                    "nothing registers the {name} image with the run time, so its kernels fail with \"No kernel named\""
                ),
            );
        }
        if let Some(mark) = image.listed.iter().find(|it| !image.kernels.contains(it)) {
            let what = format!("an image of {name} lists the kernel {mark}, and holds other code");
            report(Rule::Lost, mark, what);
        }
        if let Some(mark) = image.kernels.iter().find(|it| !image.listed.contains(it)) {
            let what = format!("an image of {name} holds the kernel {mark}, and does not list it");
            report(Rule::Lost, mark, what);
        }
        let built = call.builds();
        let is_for_another_gpu = |mark: &Mark| {
            let meant = mark.target.as_deref().and_then(IntelGpu::of_target);
            let meant = meant.map_or(Vec::new(), |it| gpu::named(it.name, self.ocloc));
            let is_built = |ip: &_| built.iter().any(|build| build.ip.is_same_chip(*ip));
            judges_gpus && !built.is_empty() && !meant.is_empty() && !meant.iter().any(is_built)
        };
        let is_in_wrong_image =
            |mark: &&Mark| mark.triple != image.triple || is_for_another_gpu(mark);
        if let Some(mark) = image.kernels.iter().find(is_in_wrong_image) {
            let target = mark.target.as_deref().unwrap_or(mark.triple.short_name());
            let what = format!(
                "{} gets the code that was compiled for {target}",
                device.in_words()
            );
            report(Rule::WrongDevice, &target, what);
        }
    }

    /// Each call of this step must get each source's kernels, and no more often than it is announced.
    fn kernels(&mut self, announced: &[BackendCall<'_>], images: &[Made<'_>]) {
        let mut alike = BTreeMap::<_, Vec<&BackendCall<'_>>>::new();
        for call in calls_at(announced, self.program.step) {
            alike.entry(given(call)).or_default().push(call);
        }
        for (arguments, calls) in alike {
            let is_own =
                |made: &&Made<'_>| made.1.as_ref().is_some_and(|it| given(it) == arguments);
            let own: Vec<_> = images.iter().filter(is_own).collect();
            let is_filtered = calls[0].post_link_targets().any(|target| {
                let name = target.strip_prefix(INTEL_GPU_PREFIX).unwrap_or_default();
                gpu::named(name, self.ocloc).iter().any(|ip| !ip.has_fp64())
            });
            let device = calls[0].receiver(self.ocloc);
            let sources = self.program.sources.iter();
            let wanted = sources.flat_map(|it| [(it, false), (it, true)]);
            for (source, needs_fp64) in wanted.filter(|_| !own.is_empty()) {
                let marks = own.iter().flat_map(|(image, _)| &image.kernels);
                let count = marks
                    .filter(|it| (&it.source, it.needs_fp64) == (source, needs_fp64))
                    .count();
                let (rule, what) = match count {
                    0 if needs_fp64 && is_filtered => continue,
                    0 => (Rule::WrongDevice, "is not built for"),
                    _ if count > calls.len() => (Rule::Duplicated, "is built twice for"),
                    _ => continue,
                };
                let message = format!(
                    "in the linked program, a kernel of {source} {what} {}",
                    device.in_words()
                );
                self.findings
                    .push(finding(rule, Some(device.clone()), message).of(source));
            }
        }
    }
}
