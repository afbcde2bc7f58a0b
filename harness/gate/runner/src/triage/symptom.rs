//! All that is different about one case, each thing under a topic that is free of the case's values.

use std::cmp::Reverse;
use std::collections::HashMap;

use fwdcheck_core::{NotJudged, Quirk};
use fwdcheck_ocloc::Ocloc;
use fwdcheck_rules::{ChangeKind, Rule};

use super::edits::{self, Edit};
use super::topic::{Argument, Failing, Topic};
use super::{GroupKind, delivery, shape};
use crate::{CaseResult, Failure, KnownFailure, Problem, Snapshot, Status};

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
    NotJudged(NotJudged),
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
    fn new(case: usize, topic: Topic, example: String, part: Part) -> Self {
        Self {
            case,
            kind: topic.kind(),
            topic,
            example,
            part,
            is_on_the_way: false,
            needs_proof: false,
        }
    }

    /// The faults that a failure is put down to.
    pub fn causes(&self) -> impl Iterator<Item = &str> {
        let causes: &[String] = match &self.topic {
            Topic::Fails(_, causes) => causes,
            _ => &[],
        };
        causes.iter().map(String::as_str)
    }

    /// Whether it says that a build which failed now succeeds.
    pub fn builds_again(&self) -> bool {
        matches!(self.topic, Topic::Delivery(ChangeKind::OldFails, _))
    }

    /// The worst first, then the one that most `cases` have.
    pub fn order(&self, cases: usize) -> impl Ord + use<> {
        (self.kind, self.rank(), Reverse(cases), self.topic.clone())
    }

    /// Among those of its kind, the lowest is the worst.
    fn rank(&self) -> u8 {
        match (&self.topic, &self.part) {
            _ if self.builds_again() => u8::MAX,
            (Topic::Delivery(kind, _), _) => 1 + *kind as u8,
            (Topic::LacksDefaultConstants, _) => 1 + ChangeKind::OptionLost as u8,
            // What the run time reads of an image comes after those that may be its cause.
            (Topic::LacksImage | Topic::Property(_), _) => 1 + ChangeKind::Resources as u8,
            (Topic::Fails(failing, _), _) => match failing {
                Failing::Rule(Rule::Crash) | Failing::Delivery(_) | Failing::Program(_) => 0,
                Failing::Rule(Rule::Rejected) => 1,
                Failing::Rule(Rule::WrongDevice) => 2,
                _ => 3,
            },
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
    if result.is_no_longer_judged()
        && let Some(why) = result.why_not_judged()
    {
        let shape = shape::of_message(&why.reason);
        let example = if why.reason == shape { "" } else { &why.reason }.to_owned();
        let (topic, part) = (Topic::NotJudged(shape), Part::NotJudged(why));
        return vec![Symptom::new(case, topic, example, part)];
    }
    let failures = result.new_failures();
    let mut symptoms = Vec::from_iter(failures.filter_map(|it| of_failure(case, result, it)));
    symptoms.extend(result.fixed.iter().map(|it| of_fix(case, result, it)));
    let plain = |topic, part| Symptom::new(case, topic, String::new(), part);
    if result.status == Status::Xpass && result.fixed.is_empty() {
        symptoms.push(plain(Topic::PassesAfterAll, Part::Nothing));
    }
    let same_code = result.build.as_ref().and_then(|it| it.same_code);
    match result.snapshot_change() {
        None => {}
        Some((None, _)) => symptoms.push(plain(Topic::NoSnapshot, Part::OtherEdits)),
        Some((Some(old), new)) if old.steps != new.steps => {
            symptoms.push(plain(Topic::OtherCommands, Part::OtherEdits));
        }
        Some((Some(old), new)) => symptoms.extend(changes(case, old, new, same_code, ocloc)),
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
        let topic = edit.harm.unwrap_or(edit.topic.clone());
        let mut symptom = Symptom::new(case, topic, edit.example, Part::Edit(edit.topic));
        symptom.is_on_the_way = edit.is_on_the_way;
        if is_spelling && symptom.kind == GroupKind::Unclassified {
            symptom.kind = GroupKind::Spelling;
            symptom.needs_proof = !edit.is_known && same_code.is_none();
        }
        symptom
    };
    let mut symptoms: Vec<_> = edits::list(old, new).into_iter().map(of_edit).collect();
    symptoms.extend(effects.iter().map(|change| {
        let example = change.message.trim_end_matches([':', ' ']).to_owned();
        Symptom::new(case, delivery::topic(change), example, Part::OtherEdits)
    }));
    symptoms
}

fn of_failure(case: usize, result: &CaseResult, failure: &Failure) -> Option<Symptom> {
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
        return Some(Symptom::new(case, topic, example, Part::Nothing));
    };
    let (cause, link) = (failure.cause.clone(), failure.link.clone());
    let entry = KnownFailure { fails, cause, link };
    let runs = result.build.iter().any(|it| !it.ran_on.is_empty());
    let failing = match &failure.problem {
        _ if let Some(rule) = rule_of(&entry) => match rule {
            Rule::NotRegistered | Rule::NoCode => Failing::Delivery(rule),
            _ => Failing::Rule(rule),
        },
        Problem::Command {
            command, output, ..
        } if command.starts_with("%run") => {
            let last = output.lines().map(str::trim).rfind(|it| !it.is_empty());
            let last = last.unwrap_or("it dies without a word");
            Failing::Program(shape::of_message(last.trim_start_matches("what():")))
        }
        Problem::Check { .. } if runs => Failing::ProgramsCheck,
        _ => Failing::Check,
    };
    let topic = Topic::Fails(failing, culprits(&entry));
    Some(Symptom::new(case, topic, example, Part::Failure(entry)))
}

fn of_fix(case: usize, result: &CaseResult, entry: &KnownFailure) -> Symptom {
    // A check goes with a finding of the same cause, as it tells the same story.
    let is_alike = |other: &&KnownFailure| {
        other.cause == entry.cause || other.cause.iter().any(|it| entry.cause.contains(it))
    };
    let mut alike = [entry].into_iter().chain(&result.fixed).filter(is_alike);
    let lead = alike.find(|it| rule_of(it).is_some()).unwrap_or(entry);
    let topic = Topic::Fixed(rule_of(lead), culprits(lead));
    let example = format!("was `{}`", lead.fails);
    Symptom::new(case, topic, example, Part::Fixed(entry.fails.clone()))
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
