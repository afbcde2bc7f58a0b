//! Telling which symptoms are of one regression.
//!
//! One change to a compiler shows as several: an argument is gone, a device loses an option, a rule
//! breaks, and elsewhere a build fails. They belong together if they have one new cause, or if they
//! mostly turn up in the same cases.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::GroupKind;
use super::symptom::{Part, Symptom};
use super::topic::Topic;

/// The symptoms of one regression.
#[derive(Default)]
struct Regression<'s> {
    topics: BTreeSet<&'s Topic>,
    cases: BTreeSet<usize>,
    /// Those that no known failure has.
    causes: BTreeSet<&'s str>,
}

impl Regression<'_> {
    fn is_same_as(&self, other: &Self) -> bool {
        if !self.causes.is_empty() && !other.causes.is_empty() {
            return !self.causes.is_disjoint(&other.causes);
        }
        let shared = self.cases.intersection(&other.cases).count();
        2 * shared >= self.cases.len().min(other.cases.len())
    }

    fn absorb(&mut self, other: Self) {
        self.topics.extend(other.topics);
        self.cases.extend(other.cases);
        self.causes.extend(other.causes);
    }
}

fn cases_of<'s>(symptoms: impl Iterator<Item = &'s Symptom>) -> BTreeSet<usize> {
    symptoms.map(|it| it.case).collect()
}

/// For each symptom, the number of its regression, if it is part of one. `old_causes` are behind
/// failures that were known before, and so tell nothing of what changed.
pub fn numbers<'s>(symptoms: &'s [Symptom], old_causes: &HashSet<&str>) -> Vec<Option<usize>> {
    let affected = cases_of(symptoms.iter().filter(|it| it.is_effect()));
    let telling = telling_topics(symptoms, &affected, old_causes);
    let mut regressions: Vec<Regression<'_>> = Vec::new();
    let mut largest_first = Vec::from_iter(telling.into_values());
    largest_first.sort_by_key(|it| (it.causes.is_empty(), std::cmp::Reverse(it.cases.len())));
    for mut next in largest_first {
        while let Some(same) = regressions.iter().position(|known| known.is_same_as(&next)) {
            next.absorb(regressions.remove(same));
        }
        regressions.push(next);
    }

    let is_failure = |it: &&Symptom| matches!(it.part, Part::Failure(_));
    let failing = cases_of(symptoms.iter().filter(is_failure));
    let breaks_something = |number: &usize| !regressions[*number].cases.is_disjoint(&failing);
    let with_topic = |topic| regressions.iter().position(|it| it.topics.contains(topic));
    let with_case = |case| regressions.iter().position(|it| it.cases.contains(&case));
    let number = |symptom: &'s Symptom| {
        let (by_topic, by_case) = (with_topic(&symptom.topic), with_case(symptom.case));
        let is_elsewhere_too = || {
            let mut alike = symptoms.iter().filter(|it| it.topic == symptom.topic);
            alike.any(|it| !affected.contains(&it.case))
        };
        match symptom.kind {
            _ if symptom.is_effect() => by_topic.or(by_case),
            // A failure also goes away with its device or its option, which is no fix.
            GroupKind::Fixed => by_case.filter(breaks_something).or_else(|| {
                let is_mended = |it: &&Symptom| it.case == symptom.case && it.builds_again();
                // "The command no longer fails" only says the same again.
                let is_command = matches!(&symptom.part, Part::Fixed(it) if it.starts_with("RUN "));
                let mended = symptoms.iter().find(is_mended).filter(|_| is_command)?;
                with_topic(&mended.topic)
            }),
            GroupKind::Unclassified | GroupKind::Spelling => {
                by_topic.or_else(|| by_case.filter(|_| !is_elsewhere_too()))
            }
            _ => None,
        }
    };
    symptoms.iter().map(number).collect()
}

/// The topics that say something of what changed, each as a regression of its own. "A check fails"
/// says nothing, and counts only for a case that has no better one.
fn telling_topics<'s>(
    symptoms: &'s [Symptom],
    affected: &BTreeSet<usize>,
    old_causes: &HashSet<&str>,
) -> BTreeMap<&'s Topic, Regression<'s>> {
    let mut cases_of_edit = BTreeMap::<&Topic, Vec<usize>>::new();
    for it in symptoms.iter().filter(|it| it.is_on_the_way) {
        cases_of_edit.entry(&it.topic).or_default().push(it.case);
    }
    // An edit that is all over the suite, and seldom beside an effect, is there by chance.
    cases_of_edit.retain(|_, cases| {
        3 * cases.iter().filter(|it| affected.contains(it)).count() >= cases.len()
    });
    let is_telling = |it: &&Symptom| match it.kind {
        GroupKind::Delivery => true,
        GroupKind::Unclassified => it.is_on_the_way && cases_of_edit.contains_key(&it.topic),
        _ => it.causes().any(|cause| !old_causes.contains(cause)),
    };
    let told = cases_of(symptoms.iter().filter(is_telling));
    let counts = |it: &&Symptom| is_telling(it) || (it.is_effect() && !told.contains(&it.case));
    let mut topics = BTreeMap::<&Topic, Regression<'_>>::new();
    for symptom in symptoms.iter().filter(counts) {
        let regression = topics.entry(&symptom.topic).or_default();
        regression.topics.insert(&symptom.topic);
        regression.cases.extend(affected.get(&symptom.case));
        let new_causes = symptom.causes().filter(|it| !old_causes.contains(it));
        regression.causes.extend(new_causes);
    }
    topics
}
