//! What a change of the command lines does to the devices.

use fwdcheck_ocloc::Release;
use fwdcheck_rules::{Change, ChangeKind, Delivery, UnknownArguments};

use super::shape;
use crate::Snapshot;

/// Worst first; empty if each device gets the same options, libraries and post-link target.
pub fn changes(old: &Snapshot, new: &Snapshot, ocloc: Release) -> Vec<Change> {
    let delivery = |snapshot: &Snapshot, index: usize| {
        let trace = snapshot.traces.get(index);
        let known = trace.map(|it| UnknownArguments::new(&snapshot.steps, ocloc).set_aside(it));
        known.map_or_else(Delivery::default, |it| Delivery::of(&it, ocloc))
    };
    let of_trace = |index| delivery(old, index).changes_to(&delivery(new, index));
    let traces = 0..old.traces.len().max(new.traces.len());
    let mut changes: Vec<_> = traces.flat_map(of_trace).collect();
    changes.sort_by_key(|change| change.kind);
    // A failing build builds no device: that is no further news.
    if changes.iter().any(|it| it.kind <= ChangeKind::OldFails) {
        changes.retain(|it| it.kind <= ChangeKind::OldFails);
    }
    join_replacements(&mut changes);
    changes
}

/// A library or a post-link target that gives way to another is one change, with both names.
fn join_replacements(changes: &mut Vec<Change>) {
    changes.dedup_by(|gained, lost| {
        let is_pair = gained.kind >= ChangeKind::Library
            && (gained.kind, &gained.device) == (lost.kind, &lost.device)
            && lost.message.contains(" is no longer ")
            && gained.message.contains(" is now ");
        if is_pair {
            let before = lost.option.as_deref().unwrap_or_default();
            lost.message = format!("{} in place of {before}", gained.message);
        }
        is_pair
    });
}

fn is_crash(change: &Change) -> bool {
    change.kind == ChangeKind::NewFails && reason_of(change).is_empty()
}

fn reason_of(change: &Change) -> &str {
    change.message.split_once(": ").unwrap_or_default().1
}

/// The rank of a build that failed and now succeeds.
pub const BUILDS_AGAIN: u8 = u8::MAX;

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
        ChangeKind::OptionLost => format!("a device loses {option}"),
        ChangeKind::OptionGained => format!("a device gains {option}"),
        ChangeKind::Reordered => "another option comes last, and wins".to_owned(),
        ChangeKind::Library => "a device is linked with other libraries".to_owned(),
        ChangeKind::PostLinkTarget => "sycl-post-link filters for other targets".to_owned(),
    };
    let example = change.message.trim_end_matches([':', ' ']).to_owned();
    (title, example)
}
