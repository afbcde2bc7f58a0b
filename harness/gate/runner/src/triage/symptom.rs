//! All that is different about one case, each thing under a topic that is free of the case's values.

use std::collections::HashMap;

use fwdcheck_core::Quirk;
use fwdcheck_ocloc::Ocloc;
use fwdcheck_rules::{ChangeKind, Rule};

use super::edits::{self, Edit};
use super::topic::{Argument, Failing, Topic};
use super::{GroupKind, delivery, shape};
use crate::{CaseResult, KnownFailure, Problem, Snapshot, Status};

/// What accepting a symptom changes.
#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    /// The edits of this topic, which may say less than the symptom's.
    Edit(Topic),
    /// All of the command lines that no other group's edit covers.
    OtherEdits,
    Failure(KnownFailure),
    Fixed(String),
    /// That the case is skipped or gone.
    NotJudged,
    /// Only a change to the case can help.
    Nothing,
}

#[derive(Clone, Debug)]
pub struct Symptom {
    /// The index of its case's result.
    pub case: usize,
    pub kind: GroupKind,
    pub topic: Topic,
    /// The same with this case's values.
    pub example: String,
    pub part: Part,
    /// See [`Edit::is_on_the_way`].
    pub is_on_the_way: bool,
    /// It is spelling only if another case shows that its edit leaves the code as it was.
    pub needs_proof: bool,
}

impl Symptom {
    fn new(case: usize, kind: GroupKind, topic: Topic, example: String, part: Part) -> Self {
        Self {
            case,
            kind,
            topic,
            example,
            part,
            is_on_the_way: false,
            needs_proof: false,
        }
    }

    /// The faults that a failure is put down to.
    pub fn causes(&self) -> impl Iterator<Item = &str> {
        let causes = if let Topic::Fails(_, causes) = &self.topic {
            &causes[..]
        } else {
            &[]
        };
        causes.iter().map(String::as_str)
    }

    /// Whether it says that a build which failed now succeeds.
    pub fn builds_again(&self) -> bool {
        matches!(self.topic, Topic::Delivery(ChangeKind::OldFails, _))
    }

    /// Among those of its kind, the lowest is the worst.
    pub fn rank(&self) -> u8 {
        match (&self.topic, &self.part) {
            _ if self.builds_again() => u8::MAX,
            (Topic::Delivery(kind, _), _) => 1 + *kind as u8,
            (Topic::LacksDefaultConstants, _) => 1 + ChangeKind::OptionLost as u8,
            // What the run time reads of an image comes after those that may be its cause.
            (Topic::LacksImage | Topic::Property(_), _) => 1 + ChangeKind::Resources as u8,
            (
                Topic::Fails(
                    Failing::Rule(Rule::Crash) | Failing::Delivery(_) | Failing::Program(_),
                    _,
                ),
                _,
            ) => 0,
            (Topic::Fails(Failing::Rule(Rule::Rejected), _), _) => 1,
            (Topic::Fails(Failing::Rule(Rule::WrongDevice), _), _) => 2,
            (Topic::Fails(..), _) => 3,
            (topic, Part::Edit(own)) => u8::from(topic != own),
            _ => 0,
        }
    }

    /// Whether it shows that a build does something else, and not only that a command line differs.
    pub fn is_effect(&self) -> bool {
        matches!(
            self.kind,
            GroupKind::Delivery | GroupKind::Finding | GroupKind::Check
        )
    }
}

/// A snapshot shows only the wrapper's known options, so there a renamed one is simply gone. A real
/// build shows its new name, for all cases.
pub fn join_renames(symptoms: &mut [Symptom]) {
    let renames = HashMap::<_, _>::from_iter(symptoms.iter().filter_map(|it| match &it.part {
        Part::Edit(Topic::Argument(line, Argument::Renamed(from, _))) => Some((
            Topic::Argument(line.clone(), Argument::Gone(from.clone())),
            it.topic.clone(),
        )),
        _ => None,
    }));
    for symptom in symptoms {
        if let Some(renamed) = renames.get(&symptom.topic) {
            symptom.topic = renamed.clone();
        }
    }
}

/// At least one, if the case fails the run.
pub fn of_case(case: usize, result: &CaseResult, ocloc: &Ocloc) -> Vec<Symptom> {
    if let Some(why) = result
        .why_not_judged()
        .filter(|_| result.is_no_longer_judged())
    {
        let shape = shape::of_message(&why.reason);
        let example = Some(why.reason)
            .filter(|it| *it != shape)
            .unwrap_or_default();
        return vec![Symptom::new(
            case,
            GroupKind::NotJudged,
            Topic::NotJudged(shape),
            example,
            Part::NotJudged,
        )];
    }
    let mut symptoms = failures(case, result);
    symptoms.extend(fixes(case, result));
    let unrecorded = |topic| {
        Symptom::new(
            case,
            GroupKind::Unrecorded,
            topic,
            String::new(),
            Part::OtherEdits,
        )
    };
    match result.snapshot_change() {
        None => {}
        Some((None, _)) => symptoms.push(unrecorded(Topic::NoSnapshot)),
        Some((Some(old), new)) if old.steps != new.steps => {
            symptoms.push(unrecorded(Topic::OtherCommands));
        }
        Some((Some(old), new)) => symptoms.extend(changes(
            case,
            old,
            new,
            result.build.as_ref().and_then(|it| it.same_code),
            ocloc,
        )),
    }
    symptoms
}

fn changes(
    case: usize,
    old: &Snapshot,
    new: &Snapshot,
    same_code: Option<bool>,
    ocloc: &Ocloc,
) -> Vec<Symptom> {
    let effects = delivery::changes(old, new, ocloc);
    let is_harmless_here = |edit: &Edit| {
        effects.is_empty()
            || delivery::changes(old, &edits::apply(old, new, |it| *it == edit.topic), ocloc)
                .is_empty()
    };
    let of_edit = |edit: Edit| {
        let is_spelling = (edit.is_known || (edit.shows_in_code && same_code != Some(false)))
            && is_harmless_here(&edit);
        let kind = match edit.harm {
            Some(_) => GroupKind::Delivery,
            None if is_spelling => GroupKind::Spelling,
            None => GroupKind::Unclassified,
        };
        Symptom {
            is_on_the_way: edit.is_on_the_way,
            needs_proof: kind == GroupKind::Spelling && !edit.is_known && same_code.is_none(),
            ..Symptom::new(
                case,
                kind,
                edit.harm.unwrap_or(edit.topic.clone()),
                edit.example,
                Part::Edit(edit.topic),
            )
        }
    };
    let mut symptoms: Vec<_> = edits::list(old, new).into_iter().map(of_edit).collect();
    symptoms.extend(effects.iter().map(|change| {
        let example = change.message.trim_end_matches([':', ' ']).to_owned();
        Symptom::new(
            case,
            GroupKind::Delivery,
            delivery::topic(change),
            example,
            Part::OtherEdits,
        )
    }));
    symptoms
}

fn failures(case: usize, result: &CaseResult) -> Vec<Symptom> {
    let symptom = |failure: &crate::Failure| {
        let example = match &failure.problem {
            Problem::Snapshot { .. } => return None,
            Problem::Finding { finding } => finding.message.clone(),
            problem => problem.to_string(),
        };
        let Some(fails) = failure.problem.key() else {
            let topic = match failure.problem {
                Problem::Invalid(_) => Topic::InvalidCase,
                _ => Topic::Broken(shape::of_message(&example)),
            };
            return Some(Symptom::new(
                case,
                GroupKind::Broken,
                topic,
                example,
                Part::Nothing,
            ));
        };
        let (cause, link) = (failure.cause.clone(), failure.link.clone());
        let entry = KnownFailure { fails, cause, link };
        let runs = result
            .build
            .as_ref()
            .is_some_and(|it| !it.ran_on.is_empty());
        let (kind, failing) = match (rule_of(&entry), &failure.problem) {
            (Some(rule @ (Rule::NotRegistered | Rule::NoCode)), _) => {
                (GroupKind::Delivery, Failing::Delivery(rule))
            }
            (Some(rule), _) => (GroupKind::Finding, Failing::Rule(rule)),
            (
                _,
                Problem::Command {
                    command, output, ..
                },
            ) if command.starts_with("%run") => {
                let last = output
                    .lines()
                    .rfind(|it| !it.trim().is_empty())
                    .unwrap_or("it dies without a word");
                (
                    GroupKind::Delivery,
                    Failing::Program(shape::of_message(last.trim().trim_start_matches("what():"))),
                )
            }
            (_, Problem::Check { .. }) if runs => (GroupKind::Check, Failing::ProgramsCheck),
            _ => (GroupKind::Check, Failing::Check),
        };
        Some(Symptom::new(
            case,
            kind,
            Topic::Fails(failing, culprits(&entry)),
            example,
            Part::Failure(entry),
        ))
    };
    result.new_failures().filter_map(symptom).collect()
}

fn fixes(case: usize, result: &CaseResult) -> Vec<Symptom> {
    let symptom = |entry: &KnownFailure| {
        // A check goes with a finding of the same cause, as it tells the same story.
        let is_alike = |other: &&KnownFailure| {
            other.cause == entry.cause || other.cause.iter().any(|it| entry.cause.contains(it))
        };
        let mut alike = [entry]
            .into_iter()
            .chain(result.fixed.iter().filter(is_alike));
        let lead = alike.find(|it| rule_of(it).is_some()).unwrap_or(entry);
        let (topic, example) = (
            Topic::Fixed(rule_of(lead), culprits(lead)),
            format!("was `{}`", lead.fails),
        );
        Symptom::new(
            case,
            GroupKind::Fixed,
            topic,
            example,
            Part::Fixed(entry.fails.clone()),
        )
    };
    let mut symptoms: Vec<_> = result.fixed.iter().map(symptom).collect();
    if result.status == Status::Xpass && symptoms.is_empty() {
        symptoms.push(Symptom::new(
            case,
            GroupKind::Fixed,
            Topic::PassesAfterAll,
            String::new(),
            Part::Nothing,
        ));
    }
    symptoms
}

fn rule_of(entry: &KnownFailure) -> Option<Rule> {
    Rule::named(entry.fails.split(' ').next()?)
}

/// Names a mere convention, such as a dialect, only where no fault is to blame.
fn culprits(entry: &KnownFailure) -> Vec<String> {
    let is_fault = |cause: &String| Quirk::named(cause).is_none_or(Quirk::is_fault);
    let mut causes = entry.cause.clone();
    if causes.iter().any(is_fault) {
        causes.retain(is_fault);
    }
    causes
}
