//! The groups of a run.

use std::collections::{BTreeMap, HashSet};

use fwdcheck_ocloc::Ocloc;

use crate::CaseResult;
use crate::triage::group::Group;
use crate::triage::symptom::{self, Symptom};
use crate::triage::topic::Topic;
use crate::triage::{GroupKind, regression};

pub struct Triage<'a> {
    pub(crate) results: &'a [CaseResult],
    pub(crate) groups: Vec<Group<'a>>,
    pub(crate) ocloc: &'a Ocloc,
}

/// Where a symptom goes.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Regression(usize),
    /// Nothing tells which of these are one change, and all of them have to be read.
    Unclassified,
    Topic(GroupKind, Topic),
}

impl<'a> Triage<'a> {
    /// Each case that fails the run is in at least one group.
    pub fn of(results: &'a [CaseResult], ocloc: &'a Ocloc) -> Self {
        let of_toolchain = |first: &CaseResult| groups_of(&first.toolchain, results, ocloc);
        let groups = toolchains(results).into_iter().flat_map(of_toolchain);
        Self {
            results,
            groups: groups.collect(),
            ocloc,
        }
    }

    /// By toolchain, then the worst first, then the largest.
    pub fn groups(&self) -> &[Group<'a>] {
        &self.groups
    }
}

fn groups_of<'a>(toolchain: &str, results: &'a [CaseResult], ocloc: &Ocloc) -> Vec<Group<'a>> {
    let own = (0..)
        .zip(results)
        .filter(|(_, it)| it.toolchain == toolchain);
    let failing = own.clone().filter(|(_, it)| it.status.fails_the_run());
    let mut symptoms =
        Vec::from_iter(failing.flat_map(|(case, it)| symptom::of_case(case, it, ocloc)));
    symptom::join_renames(&mut symptoms);
    let known = own.flat_map(|(_, it)| &it.failures).filter(|it| it.known);
    let old_causes = known.flat_map(|it| &it.cause).map(String::as_str).collect();
    let numbers = regression::numbers(&symptoms, &old_causes);

    // What is not known to be harmless in one case is nowhere passed off as spelling.
    let proven = symptoms
        .iter()
        .filter(|it| it.kind == GroupKind::Spelling && !it.needs_proof);
    let proven: HashSet<_> = proven.map(|it| it.topic.clone()).collect();
    let is_doubtful = |(symptom, number): &(&Symptom, &Option<usize>)| {
        let is_unproven = symptom.needs_proof && !proven.contains(&symptom.topic);
        (symptom.kind == GroupKind::Unclassified || is_unproven) && number.is_none()
    };
    let doubtful = symptoms.iter().zip(&numbers).filter(is_doubtful);
    let doubtful: HashSet<_> = doubtful.map(|(symptom, _)| symptom.topic.clone()).collect();
    let mut places = BTreeMap::<Place, Vec<Symptom>>::new();
    for (mut symptom, number) in symptoms.into_iter().zip(numbers) {
        let place = match number {
            Some(number) => Place::Regression(number),
            None if doubtful.contains(&symptom.topic) => {
                symptom.kind = GroupKind::Unclassified;
                Place::Unclassified
            }
            None => Place::Topic(symptom.kind, symptom.topic.clone()),
        };
        places.entry(place).or_default().push(symptom);
    }
    let mut groups = Vec::from_iter(places.into_values().map(|it| Group::of(it, results)));
    groups.sort_by_cached_key(|it| it.symptoms[0].order(it.cases.len()));
    groups
}

/// The first result of each toolchain, in order.
pub fn toolchains(results: &[CaseResult]) -> Vec<&CaseResult> {
    let mut seen = HashSet::new();
    let is_first = |result: &&CaseResult| seen.insert(result.toolchain.clone());
    results.iter().filter(is_first).collect()
}
