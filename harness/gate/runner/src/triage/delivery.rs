//! What a change of the command lines does to the devices.

use fwdcheck_core::program::Program;
use fwdcheck_ocloc::Ocloc;
use fwdcheck_rules::{Change, ChangeKind, UnknownArguments, program};

use super::shape;
use crate::Snapshot;

/// Worst first; empty if each device gets the same options, libraries and post-link target.
pub fn changes(old: &Snapshot, new: &Snapshot, ocloc: &Ocloc) -> Vec<Change> {
    let delivery = |snapshot: &Snapshot, index: usize| {
        let trace = snapshot.traces.get(index);
        let known = trace.map(|it| UnknownArguments::new(&snapshot.steps, ocloc).set_aside(it));
        known.map_or_else(Program::default, |it| program::of_calls(&it, ocloc))
    };
    let of_trace = |index| fwdcheck_rules::changes(&delivery(old, index), &delivery(new, index));
    let traces = 0..old.traces.len().max(new.traces.len());
    let mut changes: Vec<_> = traces.flat_map(of_trace).collect();
    changes.sort_by_key(|change| change.kind);
    // A failing build builds no device: that is no further news.
    if changes.iter().any(|it| it.kind <= ChangeKind::OldFails) {
        changes.retain(|it| it.kind <= ChangeKind::OldFails);
    }

    changes
}

fn is_crash(change: &Change) -> bool {
    change.kind == ChangeKind::NewFails && reason_of(change).is_empty()
}

fn reason_of(change: &Change) -> &str {
    change
        .failure
        .as_deref()
        .unwrap_or_default()
        .trim_end_matches('.')
}

/// The rank of a build that failed and now succeeds.
pub const BUILDS_AGAIN: u8 = u8::MAX;

/// The rank of a change in what the run time reads of an image. It comes after those that may be its cause.
pub const OF_IMAGE: u8 = 1 + ChangeKind::Resources as u8;

/// The lowest is the worst.
pub fn rank(change: &Change) -> u8 {
    match change.kind {
        _ if is_crash(change) => 0,
        ChangeKind::OldFails => BUILDS_AGAIN,
        kind => 1 + kind as u8,
    }
}

/// The change in words that fit every device and value, and in its own.
pub fn generalise(change: &Change) -> (String, String) {
    let option = shape::of_argument(change.option.as_deref().unwrap_or_default());
    let option = match option.as_str() {
        "…" => "a bare word".to_owned(),
        _ => format!("`{option}`"),
    };
    let title = match change.kind {
        ChangeKind::NewFails if is_crash(change) => "the compiler now crashes".to_owned(),
        ChangeKind::NewFails => format!(
            "the build now fails: {}",
            shape::of_message(reason_of(change))
        ),
        ChangeKind::OldFails => "a build that failed now succeeds".to_owned(),
        ChangeKind::DeviceLost => "a device is no longer built".to_owned(),
        ChangeKind::DeviceGained => "another device is built too".to_owned(),
        ChangeKind::OptionLost if change.list == fwdcheck_rules::OptionList::PostLink => {
            "the program lacks an image with default specialization constants".to_owned()
        }
        ChangeKind::OptionLost => format!("a device loses {option}"),
        ChangeKind::OptionGained => format!("a device gains {option}"),
        ChangeKind::GpuFails => "a GPU no longer runs a kernel".to_owned(),
        ChangeKind::GpuCompiles => "a GPU no longer gets its AOT code".to_owned(),
        ChangeKind::GpuMended => "a GPU now gets its AOT code".to_owned(),
        ChangeKind::Resources => "a kernel has other registers or another SIMD width".to_owned(),
        ChangeKind::Reordered => "another option comes last, and wins".to_owned(),
        ChangeKind::Library => "a device is linked with other libraries".to_owned(),
        ChangeKind::PostLinkTarget => "sycl-post-link filters for other targets".to_owned(),
    };
    let example = change.message.trim_end_matches([':', ' ']).to_owned();
    (title, example)
}
