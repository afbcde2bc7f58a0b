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

/// For each symptom, the number of its regression, if it is part of one. `old_causes` are behind
/// failures that were known before, and so tell nothing of what changed.
pub fn numbers(symptoms: &[Symptom], old_causes: &HashSet<&str>) -> Vec<Option<usize>> {
    let affected: BTreeSet<_> = symptoms
        .iter()
        .filter(|it| it.is_effect())
        .map(|it| it.case)
        .collect();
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

    let breaks_something = |number: &usize| {
        let mut failures = symptoms
            .iter()
            .filter(|it| matches!(it.part, Part::Failure(_)));
        failures.any(|it| regressions[*number].cases.contains(&it.case))
    };
    let number = |symptom: &Symptom| {
        let by_topic = || {
            regressions
                .iter()
                .position(|it| it.topics.contains(&symptom.topic))
        };
        let by_case = || {
            regressions
                .iter()
                .position(|it| it.cases.contains(&symptom.case))
        };
        let is_elsewhere_too = || {
            let alike = symptoms.iter().filter(|it| it.topic == symptom.topic);
            { alike }.any(|it| !affected.contains(&it.case))
        };
        match symptom.kind {
            _ if symptom.is_effect() => by_topic().or_else(by_case),
            // A failure also goes away with its device or its option, which is no fix.
            GroupKind::Fixed => by_case().filter(breaks_something).or_else(|| {
                let is_mended = |it: &&Symptom| it.case == symptom.case && it.builds_again();
                // "The command no longer fails" only says the same again.
                let is_command = matches!(&symptom.part, Part::Fixed(it) if it.starts_with("RUN "));
                let mended = symptoms.iter().find(is_mended).filter(|_| is_command)?;
                (regressions.iter()).position(|it| it.topics.contains(&mended.topic))
            }),
            GroupKind::Unclassified | GroupKind::Spelling => {
                by_topic().or_else(|| by_case().filter(|_| !is_elsewhere_too()))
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
    let mut topics = BTreeMap::<&Topic, Regression<'_>>::new();
    let mut note = |symptom: &'s Symptom| {
        let regression = topics.entry(&symptom.topic).or_default();
        regression.topics.insert(&symptom.topic);
        regression.cases.extend(affected.get(&symptom.case));
        regression
            .causes
            .extend(symptom.causes().filter(|it| !old_causes.contains(it)));
    };
    let mut cases_of_edit = BTreeMap::<&Topic, Vec<usize>>::new();
    for symptom in symptoms.iter().filter(|it| it.is_on_the_way) {
        cases_of_edit
            .entry(&symptom.topic)
            .or_default()
            .push(symptom.case);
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
    let told: BTreeSet<_> = symptoms
        .iter()
        .filter(is_telling)
        .map(|it| it.case)
        .collect();
    symptoms.iter().filter(is_telling).for_each(&mut note);
    let untold = symptoms
        .iter()
        .filter(|it| it.is_effect() && !told.contains(&it.case));
    untold.for_each(&mut note);
    topics
}
