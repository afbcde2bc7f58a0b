//! A group of cases that have one change.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};

use super::GroupKind;
use super::symptom::{Part, Symptom};
use super::topic::Topic;
use crate::CaseResult;

/// A short name for a group's title, so the same in every run, shard and build that has the change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GroupId(u32);

impl GroupId {
    pub(super) fn of(topic: &Topic) -> Self {
        let [a, b, c, ..] = *blake3::hash(topic.to_string().as_bytes()).as_bytes();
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
    /// The other ways in which the same change shows, worst first; in an `unclassified` group of
    /// several changes, each of them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<Aspect>,
    /// Worst first.
    #[serde(skip)]
    pub(super) symptoms: Vec<Symptom>,
}

/// One of the titles that a group holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Aspect {
    pub id: GroupId,
    pub title: String,
    pub example: String,
    /// How many cases have it.
    pub cases: usize,
}

impl<'a> Group<'a> {
    /// `symptoms` are at least one, and index `results`.
    pub(super) fn of(mut symptoms: Vec<Symptom>, results: &'a [CaseResult]) -> Self {
        let mut cases_of = HashMap::<Topic, BTreeSet<usize>>::new();
        for symptom in &symptoms {
            let cases = cases_of.entry(symptom.topic.clone()).or_default();
            cases.insert(symptom.case);
        }
        symptoms.sort_by_cached_key(|it| (it.order(cases_of[&it.topic].len()), it.case));
        let mut seen = HashSet::new();
        let firsts = symptoms.iter().filter(|it| seen.insert(&it.topic));
        let mut also: Vec<_> = firsts
            .map(|first| Aspect {
                id: GroupId::of(&first.topic),
                title: first.topic.to_string(),
                example: first.example.clone(),
                cases: cases_of[&first.topic].len(),
            })
            .collect();
        let worst = &symptoms[0];
        let (topic, example) = match also.len() {
            count @ 2.. if worst.kind == GroupKind::Unclassified => {
                (Topic::Several(count), String::new())
            }
            _ => (worst.topic.clone(), also.remove(0).example),
        };
        let mut others = BTreeSet::from_iter(symptoms.iter().map(|it| it.case));
        others.remove(&worst.case);
        let cases = [worst.case].into_iter().chain(others);
        let link = |symptom: &Symptom| {
            let mut fixed = results[symptom.case].fixed.iter();
            let own = fixed.find(|it| symptom.part == Part::Fixed(it.fails.clone()))?;
            own.link.clone()
        };
        Self {
            id: GroupId::of(&topic),
            kind: worst.kind,
            title: topic.to_string(),
            toolchain: &results[worst.case].toolchain,
            example,
            link: symptoms.iter().find_map(link),
            cases: cases.map(|it| &results[it]).collect(),
            also,
            symptoms,
        }
    }

    /// Whether `id` is its own or that of one of its aspects. Which of those leads can depend on the
    /// cases that ran.
    pub fn has_id(&self, id: GroupId) -> bool {
        self.id == id || self.also.iter().any(|aspect| aspect.id == id)
    }
}

fn ids<S: Serializer>(cases: &[&CaseResult], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(cases.iter().map(|case| &case.id))
}
