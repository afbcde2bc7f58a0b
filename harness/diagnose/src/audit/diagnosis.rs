//! All that is found of a build. A [`Diagnosed`] is one line of the JSON output.

use fwdcheck_rules::accepted::{Baseline, Entry, HAS_CODE};
use fwdcheck_rules::{Change, Device, Finding, Rule, Verdict};
use fwdcheck_system::home;
use serde::Serialize;

use crate::audit::{Edit, Target, Today};

#[derive(Clone, Debug)]
pub struct Diagnosis {
    /// Which toolchain the answer is of.
    pub subject: String,
    /// What the build is tried with, beside what it has today.
    pub change: String,
    /// In the order of the input.
    pub targets: Vec<Diagnosed>,
    pub notes: Vec<String>,
    /// `--on` or `--expect-device` has named some.
    pub has_wanted_gpus: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Diagnosed {
    #[serde(flatten)]
    pub target: Target,
    pub today: Today,
    /// What its rewrite rests on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub basis: Option<Basis>,
    /// Its part of the one fix for the whole build: the edits that no earlier target has.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<Edit>,
    /// It has faults, and a baseline lists them all.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub accepted: bool,
    /// `--on` or `--expect-device` names PVC.
    #[serde(skip)]
    pub wants_pvc: bool,
}

/// The weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Basis {
    Model,
    /// What a real compiler says that it would do, as it cannot build that here.
    Traced,
    /// The programs that a real compiler has built of it equal the old one.
    Built,
}

impl Diagnosed {
    /// What fails an audit, as a baseline lists it under `place`.
    fn faults(&self, place: &str) -> Vec<Entry> {
        let entry = |rule: &str, device: Option<&Device>, message: &str| {
            let device = device.map(Device::to_string).unwrap_or_default();
            Entry::new(place, rule, &device, message)
        };
        let of_finding = |when: &str, it: &Finding| {
            let rule = format!("{when}[{}]", it.rule);
            entry(&rule, it.device.as_ref(), &it.message)
        };
        let mut all = Vec::new();
        for it in self.today.errors() {
            let option = it.option.clone().or(it.quote.as_deref().map(fingerprint));
            all.push(of_finding("today", it).only_for(option));
        }
        for it in self.changes_to_act_on() {
            // A tool's words count its arguments, which any new flag shifts.
            let without_numbers = |words: &str| words.replace(char::is_numeric, "");
            let failure = it.failure.as_deref().map(without_numbers);
            let (kind, option) = (it.kind.to_string(), it.option.clone().or(failure));
            all.push(entry(&kind, it.device.as_ref(), &it.message).only_for(option));
            all.extend(it.gpus.iter().map(|gpu| entry(&kind, Some(gpu), "")));
        }
        for it in &self.target.unresolved {
            all.push(
                Entry::new(place, Verdict::Unresolved, it.cause.name(), "").only_for(&it.names),
            );
        }
        for it in self.broken_rules() {
            all.push(of_finding("error", it).only_for(&it.option));
        }
        all
    }

    /// No flag keeps a JIT image's register default, and it matters on PVC alone.
    pub fn changes_to_act_on(&self) -> impl Iterator<Item = &Change> {
        let matters =
            |it: &&Change| self.wants_pvc || !(it.is_of_register_default() && is_jit(&it.device));
        self.target.judgement.changes.iter().filter(matters)
    }

    /// The rules that are broken after the change. Beside a change that counts, those are that change again.
    pub fn broken_rules(&self) -> impl Iterator<Item = &Finding> {
        let is_news = self.changes_to_act_on().next().is_none();
        self.target.judgement.findings.iter().filter(move |it| {
            is_news && it.is_error() && (self.wants_pvc || !it.is_of_register_default())
        })
    }

    fn note_lost(&mut self, device: Device) {
        // A build that fails has said why it has no code.
        if self.today.fails() {
            return;
        }
        let message = format!(
            "it had code for {} when the baseline was written, and now has none",
            device.in_words()
        );
        let advice = Finding::error(Rule::DeviceMissing, message)
            .with_fix("if that is on purpose, write the baseline again");
        self.today
            .findings
            .push(advice.on(device).placed(&self.target.place));
    }

    fn entries(&self, place: &str) -> Vec<Entry> {
        let devices = self.today.devices.iter();
        let has_code = devices.map(|it| Entry::new(place, HAS_CODE, &it.device.to_string(), ""));
        has_code.chain(self.faults(place)).collect()
    }

    pub fn holds(&self) -> bool {
        self.accepted
            || (matches!(self.target.verdict, Verdict::Same | Verdict::Changed)
                && self.faults("").is_empty())
    }
}

impl Diagnosis {
    pub fn holds(&self) -> bool {
        self.targets.iter().all(Diagnosed::holds)
    }

    /// Whether any device code got a verdict. Else no baseline can make it hold.
    pub fn has_judged(&self) -> bool {
        let mut targets = self.targets.iter().map(|it| &it.target);
        targets
            .any(|it| it.judgement.verdict != Verdict::Unresolved && !it.judgement.steps.is_empty())
    }

    pub fn baseline(&self) -> Baseline {
        let entries = |it: &Diagnosed| it.entries(&it.target.key);
        self.targets.iter().flat_map(entries).collect()
    }

    pub fn hold_against(&mut self, baseline: &Baseline) {
        let has_judged = self.has_judged();
        let place_of = |it: &Diagnosed| match baseline.has_short_places() {
            true => home::hidden(&it.target.id).into_owned(),
            false => home::hidden(&it.target.key).into_owned(),
        };
        let entries = |it: &Diagnosed| it.entries(&place_of(it));
        let now = self.targets.iter().flat_map(entries).collect();
        let (lost, stale): (Vec<_>, Vec<_>) =
            baseline.stale(&now).partition(|it| it.key.rule == HAS_CODE);
        for target in &mut self.targets {
            let place = place_of(target);
            let own = &lost[lost.partition_point(|it| it.key.place < place)..];
            for entry in own.iter().take_while(|it| it.key.place == place) {
                target.note_lost(Device::from(entry.key.subject.clone()));
            }
            let faults = target.faults(&place);
            target.accepted =
                has_judged && !faults.is_empty() && faults.iter().all(|it| baseline.accepts(it));
        }
        if let stale @ 1.. = stale.len() {
            self.notes.push(format!(
                "{stale} of the baseline's entries no longer apply; `--write-baseline` drops them"
            ));
        }
    }
}

pub(crate) fn is_jit(device: &Option<Device>) -> bool {
    device.as_ref().is_some_and(|it| it.triple().is_jit())
}

/// Tells one error of a log from another, and keeps none of its words. Paths and numbers differ between checkouts.
fn fingerprint(line: &str) -> String {
    let is_path = |word: &str| word.contains(['/', '\\']);
    let words: String = line.split_whitespace().filter(|it| !is_path(it)).collect();
    let hash = blake3::hash(words.replace(char::is_numeric, "").as_bytes());
    hash.to_hex()[..8].to_owned()
}
