//! What a baseline records of binaries, and what it then accepts.

use std::collections::{BTreeMap, BTreeSet};

use fwdcheck_core::program::Kernel;
use fwdcheck_rules::accepted::{Baseline, Entry, HAS_CODE, LAUNCH_FAILS};
use fwdcheck_rules::{Detail, Finding, Rule};

use crate::inspect::coverage::{Coverage, Stage};
use crate::inspect::inspection::{Inspected, Inspection};

/// The rule of an entry that says that a file had kernels, so that their loss does not pass for sound.
const HAD_KERNELS: &str = "has-kernels";

const IF_ON_PURPOSE: &str = "if that is on purpose, write the baseline again";

impl Inspection {
    /// A baseline that accepts all that is found.
    pub fn baseline(&self) -> Baseline {
        self.baseline_with(&places(&self.files))
    }

    fn baseline_with(&self, places: &[String]) -> Baseline {
        let mut entries = Vec::new();
        for (file, place) in self.files.iter().zip(places) {
            entries.extend((file.findings.iter()).flat_map(|it| entries_of(it, file, place)));
            if file.has_kernels() {
                entries.push(Entry::new(place, HAD_KERNELS, "", ""));
            }
            for row in Coverage::of(&file.binary.images).rows {
                if row.stage != Stage::Unlinked && !row.kernels.is_empty() {
                    entries.push(Entry::new(place, HAS_CODE, &row.receiver.to_string(), ""));
                }
            }
        }
        entries.into_iter().collect()
    }

    /// Marks what `baseline` accepts, and reports the code that it lists and that is gone.
    pub fn hold_against(&mut self, baseline: &Baseline) {
        let places = match baseline.has_short_places() {
            true => self.files.iter().map(|it| it.name.clone()).collect(),
            false => places(&self.files),
        };
        let now = self.baseline_with(&places);
        let mut with_kernels = BTreeMap::new();
        for (index, (file, place)) in self.files.iter_mut().zip(places).enumerate() {
            for at in 0..file.findings.len() {
                let entries = entries_of(&file.findings[at], file, &place);
                file.findings[at].accepted = entries.iter().all(|it| baseline.accepts(it));
            }
            with_kernels.extend(file.has_kernels().then_some((place, index)));
        }
        for entry in baseline.stale(&now) {
            let (place, device) = (&entry.key.place, &entry.key.subject);
            match (&*entry.key.rule, with_kernels.get(place)) {
                (HAD_KERNELS, _) => {
                    let message = "this file had kernels when the baseline was written; now it has none, or is gone";
                    let mut file = Inspected::empty(place.clone(), place.clone());
                    (file.findings)
                        .push(Finding::error(Rule::NoDeviceCode, message).with_fix(IF_ON_PURPOSE));
                    self.files.push(file);
                }
                (HAS_CODE, Some(&index)) => {
                    let message = format!(
                        "this file had code for {device} when the baseline was written, and now has none"
                    );
                    let finding = Finding::error(Rule::DeviceMissing, message)
                        .with_fix(IF_ON_PURPOSE)
                        .of(device);
                    self.files[index].findings.insert(0, finding);
                }
                (HAS_CODE | LAUNCH_FAILS, _) => {}
                _ => self.mended.push(entry.clone()),
            }
        }
    }
}

/// A baseline accepts the finding if it accepts each of them.
fn entries_of(finding: &Finding, file: &Inspected, place: &str) -> Vec<Entry> {
    let names =
        |kernels: &[Kernel]| Vec::from_iter(kernels.iter().map(|it| it.mangled().to_owned()));
    let subject = finding.subject.as_deref().unwrap_or_default();
    let receivers = match &finding.detail {
        Detail::Receivers(all) => all.clone(),
        _ => Vec::new(),
    };
    // With its severity, as accepting a warning must not accept the error that it becomes.
    let rule = format!("{}[{}]", finding.severity, finding.rule);
    let only = names(&finding.kernels).into_iter().chain(receivers);
    let mut entries = vec![Entry::new(place, rule, subject, &finding.message).only_for(only)];
    if let Detail::Failing(failing) = &finding.detail
        && !failing.is_empty()
    {
        let is_all = failing.len() == Coverage::of(&file.binary.images).kernel_count();
        let only = names(if is_all { &[] } else { failing });
        entries.push(Entry::new(place, LAUNCH_FAILS, subject, "").only_for(only));
    }
    entries
}

/// What a baseline calls each file: its name, behind as much of its path as parts it from its namesakes.
fn places(files: &[Inspected]) -> Vec<String> {
    let mut namesakes = BTreeMap::<&str, Vec<usize>>::new();
    for (index, file) in files.iter().enumerate() {
        namesakes.entry(&file.name).or_default().push(index);
    }
    let mut places: Vec<_> = files.iter().map(|file| file.name.clone()).collect();
    for indices in namesakes.into_values().filter(|it| it.len() > 1) {
        let paths: Vec<_> = indices.iter().map(|&it| &*files[it].id).collect();
        let own_parts = files[indices[0]].name.split('/').count();
        for (index, place) in indices.into_iter().zip(distinct_ends(&paths, own_parts)) {
            places[index] = place;
        }
    }
    places
}

/// The shortest ends, of at least `least` parts, that tell `paths` apart. A wheel's version stays
/// out where it can, so that the next one matches.
fn distinct_ends(paths: &[&str], least: usize) -> Vec<String> {
    let distinct = BTreeSet::from_iter(paths).len();
    let most = paths.iter().map(|it| it.split('/').count()).max();
    let ends = |count: usize, part: fn(&str) -> String| -> Vec<String> {
        let end = |path: &&str| {
            let parts = Vec::from_iter(path.split('/').map(part));
            parts[parts.len().saturating_sub(count)..].join("/")
        };
        paths.iter().map(end).collect()
    };
    let lengths = least..=most.unwrap_or(least);
    let mut candidates =
        lengths.flat_map(|it| [ends(it, without_version), ends(it, str::to_owned)]);
    let found = candidates.find(|it| BTreeSet::from_iter(it).len() == distinct);
    found.unwrap_or_else(|| paths.iter().map(|&it| it.to_owned()).collect())
}

fn without_version(part: &str) -> String {
    match part.splitn(3, '-').collect::<Vec<_>>()[..] {
        [name, _, tags] if tags.ends_with(".whl") => format!("{name}-*-{tags}"),
        _ => part.to_owned(),
    }
}
