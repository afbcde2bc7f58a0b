//! One trace against another, by what each device gets.

use std::collections::BTreeMap;

use foldhash::HashSet;
use fwdcheck_core::{Tool, Trace, Triple};
use fwdcheck_ocloc::Release;
use serde::{Deserialize, Serialize};

use crate::finding::named_enum;
use crate::settings::winners;
use crate::{Delivery, Device, Received};

named_enum! {
    /// What becomes of a build.
    Verdict {
        Same "same"
        /// Both build, with other devices or options.
        Changed "changed"
        /// Only the old one builds.
        Fails "fails"
        /// Only the new one builds.
        OldFails "old-fails"
        BothFail "both-fail"
    }
}

named_enum! {
    /// Worst first.
    ChangeKind {
        NewFails "new-fails"
        OldFails "old-fails"
        DeviceLost "device-lost"
        DeviceGained "device-gained"
        OptionLost "option-lost"
        OptionGained "option-gained"
        /// Of two options that override each other, the other one now comes last.
        Reordered "reordered"
        /// Only [`Delivery::changes_to`] gives this kind.
        Library "library"
        /// Only [`Delivery::changes_to`] gives this kind.
        PostLinkTarget "post-link-target"
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Change {
    pub kind: ChangeKind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub device: Option<Device>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub option: Option<String>,
    /// The words of the tool that fails.
    #[serde(skip)]
    pub failure: Option<String>,
    /// A plain sentence, without a full stop: "DG1 is no longer built".
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Comparison {
    pub verdict: Verdict,
    /// Worst first; empty if the verdict is `same`.
    pub changes: Vec<Change>,
}

/// Compares the devices built and their options, the CPU backend, JIT images and translator too.
pub fn compare(old: &Trace, new: &Trace, ocloc: Release) -> Comparison {
    let (mut before, mut after) = (Delivery::of(old, ocloc), Delivery::of(new, ocloc));
    drop_empty_targets(&mut before, old, new);
    drop_empty_targets(&mut after, new, old);
    let mut changes = before.changes_to(&after);
    changes.retain(|change| change.kind < ChangeKind::Library);
    let verdict = match (before.builds(), after.builds()) {
        (true, true) if changes.is_empty() => Verdict::Same,
        (true, true) => Verdict::Changed,
        (true, false) => Verdict::Fails,
        (false, true) => Verdict::OldFails,
        (false, false) => Verdict::BothFail,
    };
    if verdict == Verdict::BothFail {
        changes = failures(&before, &after).collect();
    } else if verdict != Verdict::Changed {
        changes.retain(|change| change.kind <= ChangeKind::OldFails);
    }
    Comparison { verdict, changes }
}

/// The old model runs a backend for each target of a link, even one that no input has code for.
/// Only the new model's images, in `other`, show which triples were compiled.
fn drop_empty_targets(delivery: &mut Delivery, own: &Trace, other: &Trace) {
    let has_images = |trace: &Trace| trace.jobs_of(&Tool::Packager).next().is_some();
    if has_images(own) || !has_images(other) {
        return;
    }
    let images = other.jobs_of(&Tool::Packager).flat_map(|job| &job.args);
    let packaged = images.filter_map(|image| image.split_once("triple=")?.1.split(',').next());
    let compiled = (own.jobs_of(&Tool::Cc1)).filter_map(|job| job.value_after("-triple"));
    let with_code: Vec<_> = packaged.chain(compiled).filter_map(Triple::parse).collect();
    delivery.received.retain(|received| {
        let mut packagers = other.jobs_of(&Tool::Packager);
        with_code.contains(&received.device.triple())
            || packagers.any(|job| job.step == received.step)
    });
}

pub(crate) fn failures<'d>(old: &'d Delivery, new: &'d Delivery) -> impl Iterator<Item = Change> {
    let of = |delivery: &'d Delivery, kind, which: &'static str| {
        delivery.failures.iter().map(move |reason| Change {
            kind,
            device: None,
            option: None,
            failure: Some(reason.clone()),
            message: format!("the {which} build fails: {}", reason.trim_end_matches('.')),
        })
    };
    of(new, ChangeKind::NewFails, "new").chain(of(old, ChangeKind::OldFails, "old"))
}

impl Delivery {
    /// How `new` differs, worst first. The spelling of a device, the order of independent options
    /// and harmless repeats make no change, and neither do the words in which both fail.
    pub fn changes_to(&self, new: &Self) -> Vec<Change> {
        let mut changes = Vec::new();
        if self == new {
            return changes;
        }
        if self.builds() != new.builds() {
            changes.extend(failures(self, new));
        }
        let mut by_device: BTreeMap<&Device, [Vec<&Received>; 2]> = BTreeMap::new();
        for (side, delivery) in [self, new].into_iter().enumerate() {
            for received in &delivery.received {
                by_device.entry(&received.device).or_default()[side].push(received);
            }
        }
        for (device, [before, after]) in by_device {
            changes.extend(device_changes(device, &before, &after));
        }
        let mut seen = HashSet::default();
        changes.retain(|change| seen.insert(change.clone()));
        changes.sort_by_key(|change| change.kind);
        changes
    }
}

/// A device may be built several times. Each build that has no equal is held against the nearest.
fn device_changes(device: &Device, before: &[&Received], after: &[&Received]) -> Vec<Change> {
    let whole = |kind, what: &str| {
        vec![Change {
            kind,
            device: Some(device.clone()),
            option: None,
            failure: None,
            message: format!("{} {what}", device.in_words()),
        }]
    };
    let distance = |(steps_differ, changes): &(bool, Vec<Change>)| (*steps_differ, changes.len());
    let nearest = |pairs: &mut dyn Iterator<Item = (&Received, &Received)>| {
        let compared = pairs.map(|(old, new)| (old.step != new.step, old.changes_to(new)));
        compared.min_by_key(distance).unwrap_or_default().1
    };
    match (before, after) {
        (_, []) => whole(ChangeKind::DeviceLost, "is no longer built"),
        ([], _) => whole(ChangeKind::DeviceGained, "is now built too"),
        ([old], [new]) => old.changes_to(new),
        _ => {
            let from_old =
                (before.iter()).map(|&old| nearest(&mut after.iter().map(|&n| (old, n))));
            let from_new =
                (after.iter()).map(|&new| nearest(&mut before.iter().map(|&o| (o, new))));
            from_old.chain(from_new).flatten().collect()
        }
    }
}

impl Received {
    fn changes_to(&self, new: &Self) -> Vec<Change> {
        let mut changes = Vec::new();
        let mut note = |kind, option: &str, what: String| {
            changes.push(Change {
                kind,
                device: Some(self.device.clone()),
                option: Some(option.to_owned()),
                failure: None,
                message: format!("{} {what}", self.device.in_words()),
            });
        };
        for (noun, before, after) in [
            ("", &self.options, &new.options),
            (
                "the internal option ",
                &self.internal_options,
                &new.internal_options,
            ),
            ("the link option ", &self.link_options, &new.link_options),
            (
                "the translator option ",
                &self.translator_options,
                &new.translator_options,
            ),
        ] {
            if before == after {
                continue;
            }
            let (lost, gained) = (missing(before, after), missing(after, before));
            for option in &lost {
                note(
                    ChangeKind::OptionLost,
                    option,
                    format!("loses {noun}`{option}`"),
                );
            }
            for option in &gained {
                note(
                    ChangeKind::OptionGained,
                    option,
                    format!("gains {noun}`{option}`"),
                );
            }
            let explained: HashSet<_> = lost.into_iter().chain(gained).collect();
            let now = winners(after.iter().map(String::as_str));
            for (subject, was) in winners(before.iter().map(String::as_str)) {
                let is_news = |is: &&&str| {
                    **is != was && !explained.contains(was) && !explained.contains(**is)
                };
                if let Some(is) = now.get(subject).filter(is_news) {
                    let what = format!("now gets {noun}`{is}` last, so that it overrides `{was}`");
                    note(ChangeKind::Reordered, is, what);
                }
            }
        }
        for (kind, verb, before, after) in [
            (
                ChangeKind::Library,
                "linked with",
                &self.libraries,
                &new.libraries,
            ),
            (
                ChangeKind::PostLinkTarget,
                "filtered for",
                &self.post_link_targets,
                &new.post_link_targets,
            ),
        ] {
            for item in missing(before, after) {
                note(kind, item, format!("is no longer {verb} {item}"));
            }
            for item in missing(after, before) {
                note(kind, item, format!("is now {verb} {item}"));
            }
        }
        changes
    }
}

/// The items of `all` that `other` lacks.
fn missing<'s>(all: &'s [String], other: &[String]) -> Vec<&'s str> {
    if all == other {
        return Vec::new();
    }
    let other: HashSet<_> = other.iter().collect();
    let lacking = all.iter().filter(|item| !other.contains(item));
    lacking.map(String::as_str).collect()
}
