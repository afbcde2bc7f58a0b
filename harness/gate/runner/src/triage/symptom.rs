//! All that is different about one case, each thing under a title that is free of the case's values.

use fwdcheck_core::Quirk;
use fwdcheck_ocloc::Ocloc;
use fwdcheck_rules::Rule;

use super::edits::{self, Edit, Loss};
use super::{GroupKind, delivery, shape};
use crate::{CaseResult, KnownFailure, Problem, Snapshot, Status};

/// What accepting a symptom changes.
#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    /// The edit that has the symptom's `edit_title`.
    Edit,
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
    /// Among those of its kind, the lowest is the worst.
    pub rank: u8,
    pub title: String,
    /// The title of its edit, which may say less.
    pub edit_title: String,
    /// The same with this case's values.
    pub example: String,
    pub part: Part,
    /// It is an edit to a tool that hands options or code on, and so can be how a device comes to get
    /// something else.
    pub is_on_the_way: bool,
    pub loss: Option<Loss>,
    /// It is spelling only if another case shows that its edit leaves the code as it was.
    pub needs_proof: bool,
}

impl Symptom {
    fn new(case: usize, kind: GroupKind, title: String, example: String, part: Part) -> Self {
        Self {
            case,
            kind,
            rank: 0,
            edit_title: title.clone(),
            title,
            example,
            part,
            is_on_the_way: false,
            loss: None,
            needs_proof: false,
        }
    }

    /// The faults that a failure is put down to.
    pub fn causes(&self) -> Vec<&str> {
        match &self.part {
            Part::Failure(entry) => culprits(entry),
            _ => Vec::new(),
        }
    }

    /// Whether it says that a build which failed now succeeds.
    pub fn builds_again(&self) -> bool {
        self.kind == GroupKind::Delivery && self.rank == delivery::BUILDS_AGAIN
    }

    /// Whether it shows that a build does something else, and not only that a command line differs.
    pub fn is_effect(&self) -> bool {
        matches!(
            self.kind,
            GroupKind::Delivery | GroupKind::Finding | GroupKind::Check
        )
    }
}

/// At least one, if the case fails the run.
pub fn of_case(case: usize, result: &CaseResult, ocloc: &Ocloc) -> Vec<Symptom> {
    if let Some(why) = result
        .why_not_judged()
        .filter(|_| result.is_no_longer_judged())
    {
        let title = shape::of_message(&why.reason);
        let example = Some(why.reason)
            .filter(|it| *it != title)
            .unwrap_or_default();
        return vec![Symptom::new(
            case,
            GroupKind::NotJudged,
            title,
            example,
            Part::NotJudged,
        )];
    }
    let mut symptoms = failures(case, result);
    symptoms.extend(fixes(case, result));
    let unrecorded = |title: &str| {
        Symptom::new(
            case,
            GroupKind::Unrecorded,
            title.to_owned(),
            String::new(),
            Part::OtherEdits,
        )
    };
    match result.snapshot_change() {
        None => {}
        Some((None, _)) => symptoms.push(unrecorded("there is no snapshot yet")),
        Some((Some(old), new)) if old.steps != new.steps => {
            symptoms.push(unrecorded("the case's commands changed"));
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
        let alone = || edits::apply(old, new, |title| title == edit.title);
        effects.is_empty()
            || alone().is_some_and(|it| delivery::changes(old, &it, ocloc).is_empty())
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
            loss: edit.loss,
            needs_proof: kind == GroupKind::Spelling && !edit.is_known && same_code.is_none(),
            rank: if edit.harm.is_some() {
                delivery::OF_IMAGE
            } else {
                0
            },
            edit_title: edit.title.clone(),
            ..Symptom::new(
                case,
                kind,
                edit.harm.map_or(edit.title, str::to_owned),
                edit.example,
                Part::Edit,
            )
        }
    };
    let mut symptoms: Vec<_> = edits::list(old, new).into_iter().map(of_edit).collect();
    symptoms.extend(effects.into_iter().map(|change| {
        let (title, example) = delivery::generalise(&change);
        Symptom {
            rank: delivery::rank(&change),
            ..Symptom::new(case, GroupKind::Delivery, title, example, Part::OtherEdits)
        }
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
            let title = match failure.problem {
                Problem::Invalid(_) => "the file is no valid case".to_owned(),
                _ => shape::of_message(&example),
            };
            return Some(Symptom::new(
                case,
                GroupKind::Broken,
                title,
                example,
                Part::Nothing,
            ));
        };
        let (cause, link) = (failure.cause.clone(), failure.link.clone());
        let entry = KnownFailure { fails, cause, link };
        let rule = rule_of(&entry);
        let runs = result
            .build
            .as_ref()
            .is_some_and(|it| !it.ran_on.is_empty());
        let (kind, what) = match (rule, &failure.problem) {
            (Some(rule @ (Rule::NotRegistered | Rule::NoCode)), _) => {
                (GroupKind::Delivery, rule.harm().to_owned())
            }
            (Some(rule), _) => (GroupKind::Finding, format!("{} (`{rule}`)", rule.harm())),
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
                    format!(
                        "a program fails: {}",
                        shape::of_message(last.trim().trim_start_matches("what():"))
                    ),
                )
            }
            (_, Problem::Check { .. }) if runs => (
                GroupKind::Check,
                "a program gives a wrong result, or its image lacks a property".to_owned(),
            ),
            _ => (GroupKind::Check, "a check fails".to_owned()),
        };
        let worst_first = [Rule::Crash, Rule::Rejected, Rule::WrongDevice];
        let rank = worst_first
            .iter()
            .position(|it| Some(*it) == rule)
            .unwrap_or(if kind == GroupKind::Delivery {
                0
            } else {
                worst_first.len()
            });
        Some(Symptom {
            rank: rank as u8,
            ..Symptom::new(
                case,
                kind,
                what + &because(&entry),
                example,
                Part::Failure(entry),
            )
        })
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
        let (what, lead) = match alike.find_map(|it| Some((rule_of(it)?, it))) {
            Some((rule, lead)) => (format!("no longer `{rule}`"), lead),
            None => ("a check no longer fails".to_owned(), entry),
        };
        let (title, example) = (what + &because(lead), format!("was `{}`", lead.fails));
        Symptom::new(
            case,
            GroupKind::Fixed,
            title,
            example,
            Part::Fixed(entry.fails.clone()),
        )
    };
    let mut symptoms: Vec<_> = result.fixed.iter().map(symptom).collect();
    if result.status == Status::Xpass && symptoms.is_empty() {
        let title = "passes in spite of its `XFAIL:`".to_owned();
        symptoms.push(Symptom::new(
            case,
            GroupKind::Fixed,
            title,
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
fn culprits(entry: &KnownFailure) -> Vec<&str> {
    let is_fault = |cause: &&str| Quirk::named(cause).is_none_or(Quirk::is_fault);
    let mut causes: Vec<_> = entry.cause.iter().map(String::as_str).collect();
    if causes.iter().any(is_fault) {
        causes.retain(is_fault);
    }
    causes
}

fn because(entry: &KnownFailure) -> String {
    match culprits(entry)[..] {
        [] => String::new(),
        ref causes => format!(", cause: {}", causes.join(", ")),
    }
}
