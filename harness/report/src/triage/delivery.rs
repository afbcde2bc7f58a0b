//! What a change of the command lines does to the devices.

use fwdcheck_ocloc::Release;
use fwdcheck_rules::{Change, ChangeKind, Delivery};
use fwdcheck_runner::Snapshot;

use super::edits::Edit;
use super::shape;

/// Worst first; empty if only the spelling differs.
pub fn changes(old: &Snapshot, new: &Snapshot) -> Vec<Change> {
    let delivery = |snapshot: &Snapshot, index: usize| {
        let trace = snapshot.traces.get(index);
        trace.map_or_else(Delivery::default, |it| Delivery::of(it, Release::default()))
    };
    let of_trace = |index| delivery(old, index).changes_to(&delivery(new, index));
    let traces = 0..old.traces.len().max(new.traces.len());
    let mut changes: Vec<_> = traces.flat_map(of_trace).collect();
    changes.sort_by_key(|change| change.kind);
    // A failing build builds no device: that is no further news.
    if changes.iter().any(|it| it.kind <= ChangeKind::OldFails) {
        changes.retain(|it| it.kind <= ChangeKind::OldFails);
    }
    changes
}

/// The change in words that fit every device and value.
pub fn generalise(change: Change) -> Edit {
    let option = shape::of_argument(change.option.as_deref().unwrap_or_default());
    let option = match option.as_str() {
        "…" => "a bare word".to_owned(),
        _ => format!("`{option}`"),
    };
    let reason = change.message.split_once(": ").unwrap_or_default().1;
    let title = match change.kind {
        ChangeKind::NewFails if reason.is_empty() => "the compiler now crashes".to_owned(),
        ChangeKind::NewFails => format!("the build now fails: {}", shape::of_message(reason)),
        ChangeKind::OldFails => "a build that failed now succeeds".to_owned(),
        ChangeKind::DeviceLost => "a device is no longer built".to_owned(),
        ChangeKind::DeviceGained => "another device is built too".to_owned(),
        ChangeKind::OptionLost => format!("a device loses {option}"),
        ChangeKind::OptionGained => format!("a device gains {option}"),
        ChangeKind::Reordered => "another option comes last, and wins".to_owned(),
        ChangeKind::Library => "a device is linked with other libraries".to_owned(),
        ChangeKind::PostLinkTarget => "sycl-post-link filters for other targets".to_owned(),
    };
    let example = change.message.trim_end_matches([':', ' ']).to_owned();
    Edit { title, example }
}
