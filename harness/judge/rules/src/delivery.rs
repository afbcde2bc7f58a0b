//! What each device really gets.

use foldhash::HashSet;
use fwdcheck_core::{Trace, Triple};
use fwdcheck_ocloc::Release;
use serde::{Deserialize, Serialize};

use crate::call::{BackendCall, calls};
use crate::intent::request::Channel;
use crate::settings::settings;
use crate::{Device, gpu};

/// What each GPU, CPU backend and JIT image of a trace gets, after ocloc's parsing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Delivery {
    /// One entry per device and backend call.
    pub received: Vec<Received>,
    /// Why the build fails, in the words of the driver, the wrapper or ocloc.
    pub failures: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Received {
    pub step: usize,
    pub device: Device,
    /// Build options one by one, and a GPU's other ocloc options such as `-revision_id 3`. A repeated
    /// option stands where it was last.
    pub options: Vec<String>,
    /// Those of ocloc's `-internal_options`.
    pub internal_options: Vec<String>,
    /// An image's link options.
    pub link_options: Vec<String>,
    pub translator_options: Vec<String>,
    /// The bfloat16 and sanitizer libraries.
    pub libraries: Vec<String>,
    pub post_link_targets: Vec<String>,
}

impl Delivery {
    pub fn of(trace: &Trace, ocloc: Release) -> Self {
        let mut delivery = Self::default();
        let failure = trace.failure.as_ref();
        for call in calls(trace) {
            match Received::by_call(&call, &call.backend, ocloc) {
                _ if failure.is_some_and(|failure| failure.step <= call.step()) => {}
                Ok(received) => delivery.received.extend(received),
                Err(refusal) => delivery.failures.push(format!("ocloc: {refusal}")),
            }
        }
        let reason = failure.map(|failure| failure.reason().trim().to_owned());
        delivery.failures.extend(reason);
        delivery.failures.dedup();
        delivery
    }

    /// Whether every tool succeeds, ocloc too.
    pub fn builds(&self) -> bool {
        self.failures.is_empty()
    }
}

impl Received {
    /// What a linked image or a GPU's binary records for `device`.
    pub fn of_image(device: Device, options: &str, link_options: &str) -> Self {
        Self {
            step: 0,
            device,
            options: without_repeats(settings(options)),
            internal_options: Vec::new(),
            link_options: without_repeats(settings(link_options)),
            translator_options: Vec::new(),
            libraries: Vec::new(),
            post_link_targets: Vec::new(),
        }
    }

    /// What `call` delivers if its backend gets `args`, or ocloc's refusal.
    pub(crate) fn by_call(
        call: &BackendCall,
        args: &[&str],
        ocloc: Release,
    ) -> Result<Vec<Self>, String> {
        let owned = |words: &[&str]| words.iter().map(|word| (*word).to_owned()).collect();
        let of_words = |words: &[&str]| without_repeats(settings(&words.join(" ")));
        let received = |device, options, internal_options| Self {
            step: call.step(),
            device,
            options,
            internal_options,
            link_options: of_words(call.tokens(Channel::ImageLink)),
            translator_options: without_repeats(owned(call.tokens(Channel::Translator))),
            libraries: owned(&call.libraries()),
            post_link_targets: call.post_link_targets().map(str::to_owned).collect(),
        };
        let device = || Device::from(call.triple());
        Ok(match call.triple() {
            Triple::Gpu => {
                let builds = gpu::compile(args, ocloc)?.into_iter().map(|build| {
                    let mut options = settings(&build.options);
                    options.extend(build.settings.iter().map(ToString::to_string));
                    let internal = without_repeats(settings(&build.internal_options));
                    received(build.ip.into(), without_repeats(options), internal)
                });
                builds.collect()
            }
            Triple::Cpu => vec![received(device(), without_repeats(owned(args)), Vec::new())],
            _ => vec![received(device(), of_words(args), Vec::new())],
        })
    }
}

fn without_repeats(mut options: Vec<String>) -> Vec<String> {
    if options.len() > 1 {
        let mut seen = HashSet::default();
        let mut is_last: Vec<_> = options.iter().rev().map(|it| seen.insert(it)).collect();
        options.retain(|_| is_last.pop() == Some(true));
    }
    options
}
