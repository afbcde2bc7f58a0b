//! What a build leaves in its program: whose kernels, for which device, with which options.

mod origins;

use std::collections::{BTreeMap, BTreeSet};

use fwdcheck_core::{FailureKind, Scenario, Trace, Witness};
use fwdcheck_ocloc::Release;

pub use self::origins::Compiled;
use self::origins::Origins;
use crate::call::calls;
use crate::{Change, ChangeKind, Delivery, Device, Received, Verdict};

/// A [`Delivery`] tells what each backend is given, even one that no code reaches. This follows the code.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Product {
    /// What the kernels of each source are built for.
    pub code: BTreeMap<String, Vec<Received>>,
    /// Why the build fails.
    pub failures: Vec<String>,
    /// Code that is compiled and goes into a link, and comes out for no device.
    pub left_out: Vec<Compiled>,
    /// The devices that a backend is run for, with code or without.
    pub devices: BTreeSet<Device>,
}

/// A change, and the sources whose kernels it befalls.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceChange {
    pub change: Change,
    pub sources: Vec<String>,
}

impl Product {
    /// By what the compiler says.
    pub fn of_trace(scenario: &Scenario, trace: &Trace, ocloc: Release) -> Self {
        let mut product = Self::default();
        let mut origins = Origins::of(scenario, trace);
        let failure = trace.failure.as_ref();
        let is_completed = |step| failure.is_none_or(|it| step < it.step);
        for call in calls(trace).iter().filter(|call| is_completed(call.step())) {
            product.add(
                Received::by_call(call, &call.backend, ocloc),
                origins.take(call),
            );
        }
        product
            .failures
            .extend(failure.map(|it| it.reason().trim().to_owned()));
        product.failures.dedup();
        if product.builds() {
            product.left_out = origins.left_out();
        }
        product
    }

    /// By what a real build has made. Nothing if it could not be built here.
    pub fn of_witness(scenario: &Scenario, witness: &Witness, ocloc: Release) -> Option<Self> {
        let failure = witness.failure.as_ref();
        if failure.is_some_and(|it| it.kind == FailureKind::Unsupported) {
            return None;
        }
        let mut product = Self::default();
        let last_link = origins::last_link(scenario);
        for program in &witness.programs {
            for image in &program.images {
                let made = Trace {
                    jobs: Vec::from_iter(image.backend.clone()),
                    ..Trace::default()
                };
                // A GPU may rightly go without the kernel that needs fp64.
                let marks = image.kernels.iter().filter(|mark| !mark.needs_fp64);
                let marks = marks.filter(|_| last_link.is_none_or(|step| step == program.step));
                for call in calls(&made) {
                    let sources = marks.clone().map(|mark| mark.source.clone()).collect();
                    product.add(Received::by_call(&call, &call.backend, ocloc), sources);
                }
            }
        }
        product
            .failures
            .extend(failure.map(|it| it.reason().trim().to_owned()));
        product.failures.dedup();
        Some(product)
    }

    fn add(&mut self, received: Result<Vec<Received>, String>, sources: Vec<String>) {
        let received = match received {
            Ok(received) => received,
            Err(refusal) => return self.failures.push(format!("ocloc: {refusal}")),
        };
        for one in received {
            let one = Received {
                step: 0,
                libraries: Vec::new(),
                post_link_targets: Vec::new(),
                ..one
            };
            for source in &sources {
                let known = self.code.entry(source.clone()).or_default();
                if !known.contains(&one) {
                    known.push(one.clone());
                }
            }
            self.devices.insert(one.device);
        }
    }

    pub fn builds(&self) -> bool {
        self.failures.is_empty()
    }

    /// Each device with each set of options, once.
    pub fn received(&self) -> Vec<&Received> {
        let mut all = Vec::new();
        for received in self.code.values().flatten() {
            if !all.contains(&received) {
                all.push(received);
            }
        }
        all
    }

    /// How `new` differs, worst first. If either fails, that is all.
    pub fn changes_to(&self, new: &Self) -> Vec<SourceChange> {
        let failing = [self, new].map(|it| Delivery {
            received: Vec::new(),
            failures: it.failures.clone(),
        });
        let mut changes: Vec<_> = crate::compare::failures(&failing[0], &failing[1])
            .map(|change| SourceChange {
                change,
                sources: Vec::new(),
            })
            .collect();
        if !changes.is_empty() {
            return changes;
        }
        let mut places = foldhash::HashMap::default();
        for source in BTreeSet::from_iter(self.code.keys().chain(new.code.keys())) {
            let [before, after] = [self, new].map(|it| Delivery {
                received: it.code.get(source).cloned().unwrap_or_default(),
                failures: Vec::new(),
            });
            for change in before.changes_to(&after) {
                let place = *places.entry(change.clone()).or_insert_with(|| {
                    let sources = Vec::new();
                    changes.push(SourceChange { change, sources });
                    changes.len() - 1
                });
                changes[place].sources.push(source.clone());
            }
        }
        changes.sort_by_key(|it| it.change.kind);
        changes
    }
}

impl Verdict {
    pub fn of_changes<'a>(changes: impl Iterator<Item = &'a Change>) -> Self {
        let kinds = BTreeSet::from_iter(changes.map(|it| it.kind));
        match [ChangeKind::OldFails, ChangeKind::NewFails].map(|it| kinds.contains(&it)) {
            [true, true] => Self::BothFail,
            [true, false] => Self::OldFails,
            [false, true] => Self::Fails,
            [false, false] if kinds.is_empty() => Self::Same,
            [false, false] => Self::Changed,
        }
    }
}
