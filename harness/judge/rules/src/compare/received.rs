//! What one device gets of a kernel, and how that differs.

use fwdcheck_core::program::ArchName;
use std::collections::BTreeMap;

use foldhash::HashSet;
use fwdcheck_core::devices::IpVersion;
use fwdcheck_core::program::{Build, Format, Image, KernelGroup, Making, Program};
use fwdcheck_core::{DEFAULT_CONSTANTS_IMAGE, Triple};

use super::change::{Change, ChangeKind, OptionList};
use crate::Device;
use crate::settings::{settings, winners};

const LOSES: (ChangeKind, &str) = (ChangeKind::OptionLost, "loses");
const GAINS: (ChangeKind, &str) = (ChangeKind::OptionGained, "gains");
const DEFAULTS: &str = "the image with the defaults of its specialization constants";

/// A device, and the options of its code one by one. A repeated option stands where it was last.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Received {
    pub device: Device,
    /// Build options, and a GPU's other ocloc options such as `-revision_id 3`.
    pub options: Vec<String>,
    internal_options: Vec<String>,
    link_options: Vec<String>,
    making: Making,
}

impl Received {
    /// Each device that has code of a kernel, with each set of options once.
    pub fn all(program: &Program) -> Vec<Self> {
        distinct(program.kernel_groups().iter().flat_map(Self::of_group))
    }

    pub fn of_group(group: &KernelGroup) -> Vec<Self> {
        let of_image = |image: &&Image| -> Vec<Self> {
            let builds = image
                .builds
                .iter()
                .filter(|it| it.has_code_for(group.kernels[0]));
            builds
                .map(|it| Self::of_build(image, it))
                .chain(Self::of_other(image))
                .collect()
        };
        distinct(group.images.iter().flat_map(of_image))
    }

    fn of_build(image: &Image, build: &Build) -> Self {
        let device = build
            .ip
            .map(IpVersion::usual)
            .map_or(Triple::Gpu.into(), Device::from);
        let options = [settings(&build.options), build.settings.clone()].concat();
        Self {
            internal_options: without_repeats(settings(&build.internal_options)),
            ..Self::new(device, options, image)
        }
    }

    /// Nothing for an image of GPU binaries, or for one that holds no code at all.
    fn of_other(image: &Image) -> Option<Self> {
        let triple = image.target.triple()?;
        let is_stored = !image.linked
            || (image.making.is_some() && triple != Triple::Cpu)
            || matches!(image.format, Format::Spirv | Format::Bitcode);
        match image.format {
            Format::GpuBinary | Format::FatArchive | Format::Empty => return None,
            Format::Spirv | Format::Bitcode if image.linked && triple.is_spir_aot() => return None,
            Format::Unknown if image.linked && triple.is_spir() => return None,
            _ => {}
        }
        let [mut options, link_options] = [&image.compile_options, &image.link_options]
            .map(|it| settings(if is_stored { it } else { "" }));
        options.extend(image.making.iter().flat_map(|it| it.cpu_options.clone()));
        // A device has neither an arch nor a stage, so those are given as the flags that decide them.
        let arches = image
            .arch
            .iter()
            .filter(|_| !(image.linked && triple.is_jit()))
            .flat_map(ArchName::items);
        options.extend(arches.map(|it| format!("--offload-arch={it}")));
        options.extend((!image.linked).then(|| "-c".to_owned()));
        Some(Self {
            link_options: without_repeats(link_options),
            ..Self::new(triple.into(), options, image)
        })
    }

    fn new(device: Device, options: Vec<String>, image: &Image) -> Self {
        let mut making = image.making.clone().unwrap_or_default();
        making.adds_default_constants |= image.has_default_constants;
        making.translator_options = without_repeats(making.translator_options);
        Self {
            device,
            options: without_repeats(options),
            internal_options: Vec::new(),
            link_options: Vec::new(),
            making,
        }
    }

    /// Each with the words for one of its options.
    fn lists(&self) -> [(OptionList, &'static str, &[String]); 4] {
        use OptionList::{Build, Internal, Link, Translator};
        let translator = &self.making.translator_options;
        [
            (Build, "", &self.options),
            (Internal, "the internal option ", &self.internal_options),
            (Link, "the link option ", &self.link_options),
            (Translator, "the translator option ", translator),
        ]
    }

    fn changes_to(&self, new: &Self) -> Vec<Change> {
        let mut changes = Vec::new();
        let mut note = |kind, list, option: &str, what: String| {
            changes.push(Change {
                option: Some(option.to_owned()),
                list,
                ..Change::of_device(kind, &self.device, &what)
            });
        };
        for ((list, noun, before), (.., after)) in self.lists().into_iter().zip(new.lists()) {
            if before == after {
                continue;
            }
            let (lost, gained) = (missing(before, after), missing(after, before));
            for ((kind, verb), options) in [(LOSES, &lost), (GAINS, &gained)] {
                for option in options {
                    note(kind, list, option, format!("{verb} {noun}`{option}`"));
                }
            }
            let explained: HashSet<_> = lost.into_iter().chain(gained).collect();
            let now = winners(after.iter().map(String::as_str));
            for (subject, was) in winners(before.iter().map(String::as_str)) {
                let is_news = |is: &&&str| {
                    **is != was && !explained.contains(was) && !explained.contains(**is)
                };
                if let Some(is) = now.get(subject).filter(is_news) {
                    let what = format!("now gets {noun}`{is}` last, so that it overrides `{was}`");
                    note(ChangeKind::Reordered, list, is, what);
                }
            }
        }
        let adds_defaults = new.making.adds_default_constants;
        if self.making.adds_default_constants != adds_defaults {
            let (kind, verb) = if adds_defaults { GAINS } else { LOSES };
            let what = format!("{verb} {DEFAULTS}");
            note(kind, OptionList::PostLink, DEFAULT_CONSTANTS_IMAGE, what);
        }
        for (kind, verb, before, after) in [
            (
                ChangeKind::Library,
                "linked with",
                &self.making.libraries,
                &new.making.libraries,
            ),
            (
                ChangeKind::PostLinkTarget,
                "filtered for",
                &self.making.post_link_targets,
                &new.making.post_link_targets,
            ),
        ] {
            let mut gained = missing(after, before).into_iter();
            for item in missing(before, after) {
                let what = gained.next().map_or_else(
                    || format!("is no longer {verb} {item}"),
                    |now| format!("is now {verb} {now} in place of {item}"),
                );
                note(kind, OptionList::Build, item, what);
            }
            for item in gained {
                note(
                    kind,
                    OptionList::Build,
                    item,
                    format!("is now {verb} {item}"),
                );
            }
        }
        changes
    }
}

pub fn changes(before: Option<&KernelGroup>, after: Option<&KernelGroup>) -> Vec<Change> {
    let sides = [before, after].map(|it| it.map(Received::of_group).unwrap_or_default());
    let mut by_device = BTreeMap::<&Device, [Vec<&Received>; 2]>::new();
    for (side, all) in sides.iter().enumerate().filter(|_| sides[0] != sides[1]) {
        all.iter()
            .for_each(|it| by_device.entry(&it.device).or_default()[side].push(it));
    }
    by_device
        .into_iter()
        .flat_map(|(device, [before, after])| of_device(device, &before, &after))
        .collect()
}

/// A device may be built several times. Each build that has no equal is held against the nearest.
fn of_device(device: &Device, before: &[&Received], after: &[&Received]) -> Vec<Change> {
    let whole = |kind, what| vec![Change::of_device(kind, device, what)];
    let nearest = |pairs: &mut dyn Iterator<Item = (&Received, &Received)>| {
        let compared =
            pairs.map(|(old, new)| (old.making.step != new.making.step, old.changes_to(new)));
        compared
            .min_by_key(|(steps_differ, changes)| (*steps_differ, changes.len()))
            .unwrap_or_default()
            .1
    };
    match (before, after) {
        (_, []) => whole(ChangeKind::DeviceLost, "is no longer built"),
        ([], _) => whole(ChangeKind::DeviceGained, "is now built too"),
        ([old], [new]) => old.changes_to(new),
        _ => {
            let from_old = before
                .iter()
                .map(|&old| nearest(&mut after.iter().map(|&new| (old, new))));
            let from_new = after
                .iter()
                .map(|&new| nearest(&mut before.iter().map(|&old| (old, new))));
            from_old.chain(from_new).flatten().collect()
        }
    }
}

/// The items of `all` that `other` lacks.
fn missing<'s>(all: &'s [String], other: &[String]) -> Vec<&'s str> {
    if all == other {
        return Vec::new();
    }
    let other: HashSet<_> = other.iter().collect();
    all.iter()
        .filter(|item| !other.contains(item))
        .map(String::as_str)
        .collect()
}

fn distinct(all: impl Iterator<Item = Received>) -> Vec<Received> {
    without_later(all.collect())
}

fn without_repeats(mut options: Vec<String>) -> Vec<String> {
    options.reverse();
    options = without_later(options);
    options.reverse();
    options
}

fn without_later<T: std::hash::Hash + Eq>(mut all: Vec<T>) -> Vec<T> {
    if all.len() > 1 {
        let mut seen = HashSet::default();
        let mut is_first = Vec::from_iter(all.iter().map(|it| seen.insert(it))).into_iter();
        all.retain(|_| is_first.next() == Some(true));
    }
    all
}
