//! Sorts all that makes a run red into a few groups, each of one change.

mod accept;
pub(crate) mod delivery;
mod edits;
mod pairing;
mod shape;
mod terminal;

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::str::FromStr;

use fwdcheck_rules::Rule;
use fwdcheck_runner::{CaseResult, KnownFailure, Problem, Snapshot, Status};
use fwdcheck_trace::Quirk;
use serde::{Serialize, Serializer};

pub use accept::{AcceptError, Accepted};
use edits::Edit;
pub use terminal::write_groups;

/// The sections of a triage, in the order in which to read them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum GroupKind {
    NotJudged,
    Delivery,
    Finding,
    Check,
    Fixed,
    Spelling,
    Unrecorded,
    Broken,
}

impl GroupKind {
    pub fn heading(self) -> &'static str {
        match self {
            Self::NotJudged => "No longer judged",
            Self::Delivery => "Changes in what a device gets",
            Self::Finding => "New findings",
            Self::Check => "Failed checks",
            Self::Fixed => "Fixed",
            Self::Spelling => "Changes of spelling only",
            Self::Unrecorded => "New or edited cases",
            Self::Broken => "Cases that could not be judged",
        }
    }
}

/// A hash of a group's title, so the same in every run, shard and build that has the change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GroupId(u32);

impl GroupId {
    fn of(title: &str) -> Self {
        let [a, b, c, ..] = *blake3::hash(title.as_bytes()).as_bytes();
        Self(u32::from_be_bytes([0, a, b, c]))
    }
}

impl fmt::Display for GroupId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:06x}", self.0)
    }
}

impl FromStr for GroupId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = u32::from_str_radix(text, 16).ok();
        (number.filter(|_| text.len() == 6).map(Self)).ok_or("a group's id is six hex digits")
    }
}

impl Serialize for GroupId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The cases of one toolchain that have one change.
#[derive(Clone, Debug, Serialize)]
pub struct Group<'a> {
    pub id: GroupId,
    pub kind: GroupKind,
    pub title: String,
    pub toolchain: &'a str,
    /// The change in the first case, with its values.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub example: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub link: Option<String>,
    /// At least one.
    #[serde(serialize_with = "ids")]
    pub cases: Vec<&'a CaseResult>,
    #[serde(skip)]
    parts: Vec<(usize, Part)>,
}

fn ids<S: Serializer>(cases: &[&CaseResult], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(cases.iter().map(|case| &case.id))
}

/// What a group covers of a case, and so what accepting the group changes.
#[derive(Clone, Debug, PartialEq)]
enum Part {
    /// The edit that has the group's title.
    Edit,
    /// All of the command lines that no group of spelling covers.
    OtherEdits,
    Failure(KnownFailure),
    Fixed(String),
    /// That the case is skipped or gone.
    NotJudged,
    /// Only a change to the case can help.
    Nothing,
}

pub struct Triage<'a> {
    results: &'a [CaseResult],
    groups: Vec<Group<'a>>,
    places: HashMap<(&'a str, String), usize>,
}

impl<'a> Triage<'a> {
    /// Each case that fails the run is in at least one group.
    pub fn of(results: &'a [CaseResult]) -> Self {
        let mut triage = Self {
            results,
            groups: Vec::new(),
            places: HashMap::new(),
        };
        let mut with_effect = Vec::new();
        for (index, result) in results.iter().enumerate() {
            if !result.status.fails_the_run() {
                continue;
            }
            if let Some(why) = result
                .why_not_judged()
                .filter(|_| result.is_no_longer_judged())
            {
                let (title, example) = (shape::of_message(&why.reason), why.reason);
                let example = if example == title {
                    String::new()
                } else {
                    example
                };
                triage.add(
                    GroupKind::NotJudged,
                    Edit { title, example },
                    index,
                    Part::NotJudged,
                );
                continue;
            }
            triage.add_failures(index);
            triage.add_fixed(index);
            let title = match result.snapshot_change() {
                None => continue,
                Some((None, _)) => "there is no snapshot yet",
                Some((Some(old), new)) if old.steps != new.steps => "the case's commands changed",
                Some((Some(old), new)) => {
                    with_effect.extend(triage.add_changes(index, old, new));
                    continue;
                }
            };
            let edit = unexplained(title.to_owned());
            triage.add(GroupKind::Unrecorded, edit, index, Part::OtherEdits);
        }
        for (index, old, new) in with_effect {
            triage.add_harmless_edits(index, old, new);
        }
        let toolchains = toolchains(results);
        triage.groups.sort_by_cached_key(|group| {
            let is_own = |it: &&CaseResult| it.toolchain == group.toolchain;
            let size = std::cmp::Reverse(group.cases.len());
            let toolchain = toolchains.iter().position(is_own);
            (toolchain, group.kind, size, group.title.clone())
        });
        triage.places.clear();
        triage
    }

    /// By toolchain, then by kind, then the largest first.
    pub fn groups(&self) -> &[Group<'a>] {
        &self.groups
    }

    fn add(&mut self, kind: GroupKind, edit: Edit, index: usize, part: Part) -> &mut Group<'a> {
        let result = &self.results[index];
        let key = (result.toolchain.as_str(), edit.title.clone());
        let place = *self.places.entry(key).or_insert(self.groups.len());
        if place == self.groups.len() {
            self.groups.push(Group {
                id: GroupId::of(&edit.title),
                kind,
                title: edit.title,
                toolchain: &result.toolchain,
                example: edit.example,
                link: None,
                cases: Vec::new(),
                parts: Vec::new(),
            });
        }
        let group = &mut self.groups[place];
        if group.parts.last().is_none_or(|(last, _)| *last != index) {
            group.cases.push(result);
        }
        group.parts.push((index, part));
        group
    }

    /// Gives the case back if a device gets something else.
    fn add_changes(
        &mut self,
        index: usize,
        old: &'a Snapshot,
        new: &'a Snapshot,
    ) -> Option<(usize, &'a Snapshot, &'a Snapshot)> {
        let changes = delivery::changes(old, new);
        if changes.is_empty() {
            for edit in edits::list(old, new) {
                self.add(GroupKind::Spelling, edit, index, Part::Edit);
            }
            return None;
        }
        for edit in changes.into_iter().map(delivery::generalise) {
            self.add(GroupKind::Delivery, edit, index, Part::OtherEdits);
        }
        Some((index, old, new))
    }

    /// Where a device gets something else, most edits are just how that comes about. One is
    /// independent of it if other cases have it as a change of spelling, and it is harmless here.
    fn add_harmless_edits(&mut self, index: usize, old: &Snapshot, new: &Snapshot) {
        let toolchain = self.results[index].toolchain.as_str();
        for edit in edits::list(old, new) {
            let is_harmless = || {
                let edited = edits::apply(old, new, |title| title == edit.title);
                edited.is_some_and(|edited| delivery::changes(old, &edited).is_empty())
            };
            if self.places.contains_key(&(toolchain, edit.title.clone())) && is_harmless() {
                self.add(GroupKind::Spelling, edit, index, Part::Edit);
            }
        }
    }

    fn add_failures(&mut self, index: usize) {
        let result = &self.results[index];
        let mut entries = Vec::new();
        for failure in result.new_failures() {
            let example = match &failure.problem {
                Problem::Finding { finding } => finding.message.clone(),
                problem => problem.to_string(),
            };
            let title = match (failure.problem.key(), &failure.problem) {
                (Some(fails), _) => {
                    let (cause, link) = (failure.cause.clone(), failure.link.clone());
                    entries.push((KnownFailure { fails, cause, link }, example));
                    continue;
                }
                (None, Problem::Snapshot { .. }) => continue,
                (None, Problem::Invalid(_)) => "the file is no valid case".to_owned(),
                (None, _) => shape::of_message(&example),
            };
            let edit = Edit { title, example };
            self.add(GroupKind::Broken, edit, index, Part::Nothing);
        }
        for (entry, example) in &entries {
            let lead = leading(entry, entries.iter().map(|(entry, _)| entry));
            let (kind, what) = match rule_of(lead) {
                Some(rule) => (GroupKind::Finding, format!("`{rule}`")),
                None => (GroupKind::Check, "a check fails".to_owned()),
            };
            let of_lead = entries.iter().find(|(entry, _)| entry == lead);
            let edit = Edit {
                title: what + &because(lead),
                example: of_lead.map_or(example, |(_, example)| example).clone(),
            };
            self.add(kind, edit, index, Part::Failure(entry.clone()));
        }
    }

    fn add_fixed(&mut self, index: usize) {
        let result = &self.results[index];
        for entry in &result.fixed {
            let lead = leading(entry, &result.fixed);
            let what = match rule_of(lead) {
                Some(rule) => format!("no longer `{rule}`"),
                None => "a check no longer fails".to_owned(),
            };
            let edit = Edit {
                title: what + &because(lead),
                example: format!("was `{}`", lead.fails),
            };
            let part = Part::Fixed(entry.fails.clone());
            let group = self.add(GroupKind::Fixed, edit, index, part);
            group.link = group.link.take().or_else(|| entry.link.clone());
        }
        if result.status == Status::Xpass && result.fixed.is_empty() {
            let edit = unexplained("passes in spite of its `XFAIL:`".to_owned());
            self.add(GroupKind::Fixed, edit, index, Part::Nothing);
        }
    }
}

fn unexplained(title: String) -> Edit {
    let example = String::new();
    Edit { title, example }
}

/// The first result of each toolchain, in order.
pub(crate) fn toolchains(results: &[CaseResult]) -> Vec<&CaseResult> {
    let mut seen = HashSet::new();
    let is_first = |result: &&CaseResult| seen.insert(result.toolchain.clone());
    results.iter().filter(is_first).collect()
}

fn rule_of(entry: &KnownFailure) -> Option<Rule> {
    Rule::named(entry.fails.split(' ').next()?)
}

/// A failed check goes with a finding of the same case and cause, as it tells the same story.
fn leading<'e>(
    entry: &'e KnownFailure,
    of_case: impl IntoIterator<Item = &'e KnownFailure>,
) -> &'e KnownFailure {
    let explains = |other: &&KnownFailure| {
        let shares_cause = other.cause.iter().any(|it| entry.cause.contains(it));
        rule_of(other).is_some() && (shares_cause || other.cause == entry.cause)
    };
    match rule_of(entry) {
        Some(_) => entry,
        None => of_case.into_iter().find(explains).unwrap_or(entry),
    }
}

/// Names a mere convention, such as a dialect, only where no fault is to blame.
fn because(entry: &KnownFailure) -> String {
    let is_fault = |cause: &&str| Quirk::named(cause).is_none_or(Quirk::is_fault);
    let mut causes: Vec<_> = entry.cause.iter().map(String::as_str).collect();
    if causes.iter().any(is_fault) {
        causes.retain(is_fault);
    }
    match causes[..] {
        [] => String::new(),
        _ => format!(", cause: {}", causes.join(", ")),
    }
}
