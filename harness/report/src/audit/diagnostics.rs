//! The diagnostics of an audit, each once for all the targets that it is about.

use fwdcheck_diagnose::audit::{Diagnosed, Diagnosis, PlacedFlag, Unresolved};
use fwdcheck_rules::{ChangeKind, Verdict};

use super::groups::ids;
use crate::Verbosity;
use crate::diagnostic::{Diagnostic, Level};
use crate::kinds::Kind;
use crate::text::grouped;

/// The worst first. Of one level, what is wrong today comes before what changes.
pub fn diagnostics(
    diagnosis: &Diagnosis,
    verbosity: Verbosity,
) -> Vec<(Diagnostic<'_>, Vec<&Diagnosed>)> {
    let open = || diagnosis.targets.iter().filter(|it| !it.accepted);
    let findings =
        open().flat_map(|target| target.today.findings.iter().map(move |it| (it, target)));
    let mut findings = grouped(findings, |(it, _)| (&it.message, &it.fix));
    findings.sort_by_key(|it| it[0].0.rank());
    let mut all = Vec::new();
    for alike in findings {
        let targets = alike.iter().map(|(_, target)| *target).collect();
        all.push((Diagnostic::from(alike[0].0), targets));
    }

    let is_news =
        |it: &&Diagnosed| it.target.verdict != Verdict::Same || it.broken_rules().next().is_some();
    let mut changed = grouped(open().filter(is_news), |it| {
        (
            it.target.verdict,
            &it.target.summary,
            &it.target.judgement.changes,
            &it.target.no_rewrite,
            it.broken_rules().next().map(|it| &it.message),
            it.today.builds,
        )
    });
    changed.sort_by_key(|it| {
        let target = &it[0].target;
        let first_change = target.judgement.changes.first().map(|it| it.kind);
        (target.verdict, target.judgement.verdict, first_change)
    });
    for targets in changed {
        let of_change = of_change(targets[0], &diagnosis.change, verbosity).into_iter();
        all.extend(of_change.map(|it| (it, targets.clone())));
    }
    all.sort_by_key(|(it, _)| it.level);
    all
}

/// Says which targets the first place is of.
pub fn with_targets<'a>(
    mut diagnostic: Diagnostic<'a>,
    targets: &[&Diagnosed],
    shown: usize,
) -> Diagnostic<'a> {
    if diagnostic.places.is_empty() {
        diagnostic = diagnostic.at(targets[0].target.place.to_string());
    }
    if targets.len() > 1 || targets[0].target.has_file() {
        let first = diagnostic.places[0].0.clone();
        for (place, _) in diagnostic.places.iter_mut().filter(|it| it.0 == first) {
            *place += &format!(", in {}", ids(targets, shown));
        }
    }
    diagnostic
}

/// What `change` does to a target.
pub fn of_change<'a>(
    diagnosed: &'a Diagnosed,
    change: &str,
    verbosity: Verbosity,
) -> Vec<Diagnostic<'a>> {
    let (target, judgement) = (&diagnosed.target, &*diagnosed.target.judgement);
    let flags = grouped(&target.flags, |it| (it.stage, &it.text));
    let place = |it: &PlacedFlag| (it.place.to_string(), format!("{}: {}", it.stage, it.text));
    let places = Vec::from_iter(flags.iter().take(verbosity.limit(3)).map(|it| place(it[0])));
    let fix = match (diagnosed.target.fix(), &target.no_rewrite) {
        (Some(rewrite), _) if !rewrite.advice.is_empty() => Some(rewrite.advice.join("; ")),
        (None, Some(why)) => Some(format!("there is none: {why}")),
        _ => None,
    };
    let mut all = Vec::from_iter(diagnosed.broken_rules().take(verbosity.limit(3)).map(|it| {
        Diagnostic {
            message: format!("with {change}, {}", it.message),
            places: places.clone(),
            ..Diagnostic::from(it)
        }
        .due_to(&judgement.quirks)
    }));

    let mut changes = Vec::from_iter(&judgement.changes);
    if let Some(at) = target.summarised_change {
        changes[..=at].rotate_right(1);
    }
    let notes = || target.notes.iter().map(|it| ("note", it.clone()));
    let needs_action = diagnosed.changes_to_act_on().next().is_some();
    // Why it does not build has been said, and the rest can wait for that to be mended.
    let can_wait = verbosity == Verbosity::Screen && diagnosed.today.fails();
    if !target.unresolved.is_empty() && !can_wait {
        let (said, kind) = (
            &diagnosed.today.findings,
            Kind::Verdict(Verdict::Unresolved),
        );
        let is_new = |it: &&Unresolved| said.iter().all(|said| said.message != it.message);
        let doubts = target.unresolved.iter().filter(is_new);
        all.extend(doubts.take(verbosity.limit(3)).map(|it| Diagnostic {
            notes: notes().collect(),
            fix: Some(kind.explanation().fix.clone()),
            ..Diagnostic::new(Level::Warning, kind, it.message.clone()).at(it.place.to_string())
        }));
    }
    let has_error = diagnosed.today.errors().next().is_some();
    let level = match judgement.verdict {
        Verdict::Same | Verdict::Unresolved => return all,
        Verdict::BothFail if can_wait => return all,
        Verdict::OldFails => Level::Note,
        _ if !needs_action && verbosity == Verbosity::Screen && has_error => return all,
        _ if !needs_action => Level::Note,
        _ if target.verdict == Verdict::Unresolved => Level::Warning,
        _ => Level::Error,
    };
    let (gravest, others) = (changes[0], &changes[1..]);
    let said = match (gravest.kind, &gravest.failure) {
        (ChangeKind::NewFails, Some(words)) => {
            format!("the build fails: {}", words.trim_end_matches('.'))
        }
        (ChangeKind::OldFails, _) if judgement.verdict == Verdict::OldFails => {
            "the flags build, which today they do not".to_owned()
        }
        _ => gravest.message.clone(),
    };
    let message = match target.verdict {
        Verdict::Unresolved => format!("as far as the input tells, with {change}, {said}"),
        _ => format!("with {change}, {said}"),
    };
    let (shown, hidden) = others.split_at(others.len().min(verbosity.limit(5)));
    let mut also = Vec::from_iter(shown.iter().map(|it| ("also", it.message.clone())));
    if let more @ 1.. = hidden.len() {
        also.push(("also", format!("{more} more, which `--details` lists")));
    }
    also.extend(notes().filter(|_| target.unresolved.is_empty()));
    let mut diagnostic = Diagnostic {
        places,
        fix,
        notes: also,
        ..Diagnostic::new(level, Kind::Verdict(judgement.verdict), message)
    };
    if !needs_action {
        diagnostic.why.push("that is the compiler's own default for the registers of Max 1550 (pvc), and no flag keeps it. It matters on no other GPU, so it is an error only with `--on pvc`".to_owned());
        diagnostic.fix = None;
    }
    all.push(diagnostic.due_to(if needs_action { &judgement.quirks } else { &[] }));
    all
}
