//! What a change of the command lines does to the devices.

use fwdcheck_core::program::Program;
use fwdcheck_ocloc::Ocloc;
use fwdcheck_rules::{Change, ChangeKind, OptionList, UnknownArguments, program};

use super::shape;
use super::topic::Topic;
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

/// The change as it fits every device and value.
pub(super) fn topic(change: &Change) -> Topic {
    let failure = change.failure.as_deref().unwrap_or_default();
    let shape = match change.kind {
        ChangeKind::NewFails => match failure.trim_end_matches('.') {
            "" => return Topic::Crashes,
            reason => shape::of_message(reason),
        },
        ChangeKind::OptionLost if change.list == OptionList::PostLink => {
            return Topic::LacksDefaultConstants;
        }
        ChangeKind::OptionLost | ChangeKind::OptionGained => {
            shape::of_argument(change.option.as_deref().unwrap_or_default())
        }
        _ => String::new(),
    };
    Topic::Delivery(change.kind, shape)
}
