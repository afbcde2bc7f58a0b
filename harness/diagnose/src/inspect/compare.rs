//! One build's binaries against another's, by kernel and device.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use fwdcheck_binary::{Image, Kernel};
use fwdcheck_rules::{Change, ChangeKind, Delivery, Received, Verdict};
use serde::Serialize;

use crate::inspect::coverage::{Coverage, Receiver, Row, Stage};
use crate::inspect::finding::kernels_in_words;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Comparison {
    /// `same` or `changed`: both were built.
    pub verdict: Verdict,
    /// Worst first.
    pub changes: Vec<KernelChange>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct KernelChange {
    #[serde(flatten)]
    pub change: Change,
    /// Sorted.
    pub kernels: Vec<Kernel>,
}

/// Why no difference is seen, though there may be one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotComparable {
    #[error("neither side holds a SYCL kernel")]
    NoKernels,
    #[error("no difference shows, but the binaries do not name their GPU, as with ocloc 22.43")]
    UnnamedGpu,
    #[error("no difference shows, but images of the target {0} are not compared")]
    UnknownTarget(String),
}

pub fn compare<'a>(
    old: impl IntoIterator<Item = &'a Image>,
    new: impl IntoIterator<Item = &'a Image>,
) -> Result<Comparison, NotComparable> {
    let sides = [Coverage::of(old), Coverage::of(new)];
    let mut rows_of = HashMap::<&Kernel, [Vec<usize>; 2]>::default();
    for (side, coverage) in sides.iter().enumerate() {
        for (index, row) in coverage.rows.iter().enumerate() {
            for kernel in &row.kernels {
                rows_of.entry(kernel).or_default()[side].push(index);
            }
        }
    }
    // Thousands of kernels fall into a few classes that fare alike.
    let mut classes = BTreeMap::<_, Vec<&Kernel>>::new();
    for (kernel, rows) in &rows_of {
        classes.entry(rows).or_default().push(kernel);
    }
    let mut changed = HashMap::<Change, Vec<&Kernel>>::default();
    for (rows, kernels) in classes {
        let [before, after] =
            [0, 1].map(|side| delivery(rows[side].iter().map(|index| &sides[side].rows[*index])));
        for change in before.changes_to(&after) {
            changed.entry(change).or_default().extend(&kernels);
        }
    }

    let describe = |(mut change, mut kernels): (Change, Vec<&Kernel>)| {
        kernels.sort_unstable();
        if kernels.len() < rows_of.len() {
            change.message += &format!(" for {}", kernels_in_words(&kernels));
        }
        let kernels = kernels.into_iter().cloned().collect();
        KernelChange { change, kernels }
    };
    let mut changes: Vec<_> = changed.into_iter().map(describe).collect();
    fn order(it: &KernelChange) -> (ChangeKind, &str) {
        (it.change.kind, &it.change.message)
    }
    changes.sort_by(|a, b| order(a).cmp(&order(b)));
    if !changes.is_empty() {
        let verdict = Verdict::Changed;
        return Ok(Comparison { verdict, changes });
    }

    let mut receivers = sides
        .iter()
        .flat_map(|side| &side.rows)
        .map(|row| &row.receiver);
    match receivers.find(|it| **it == Receiver::UnnamedGpu || it.device().is_none()) {
        _ if rows_of.is_empty() => Err(NotComparable::NoKernels),
        Some(Receiver::UnnamedGpu) => Err(NotComparable::UnnamedGpu),
        Some(other) => Err(NotComparable::UnknownTarget(other.to_string())),
        None => Ok(Comparison {
            verdict: Verdict::Same,
            changes,
        }),
    }
}

/// One kernel's code in the terms of `diff`, whose devices have neither an arch nor a stage. Those
/// are given as the flags that decide them.
fn delivery<'r>(rows: impl Iterator<Item = &'r Row<'r>>) -> Delivery {
    let mut flags = BTreeMap::<_, BTreeSet<String>>::new();
    for row in rows {
        let Some(device) = row.receiver.device() else {
            continue;
        };
        let flags = flags
            .entry((device, row.options, row.link_options))
            .or_default();
        if let Receiver::Other(_, Some(archs)) = &row.receiver {
            flags.extend(
                archs
                    .as_str()
                    .split(',')
                    .map(|arch| format!("--offload-arch={arch}")),
            );
        }
        if row.stage == Stage::Unlinked {
            flags.insert("-c".to_owned());
        }
    }
    let received = flags
        .into_iter()
        .map(|((device, options, link_options), flags)| {
            let mut received = Received::of_image(device, options, link_options);
            received.options.extend(flags);
            received
        });
    Delivery {
        received: received.collect(),
        failures: Vec::new(),
    }
}
