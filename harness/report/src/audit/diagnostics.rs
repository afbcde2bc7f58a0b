//! The diagnostics of an audit, each once for all the targets that it is about.

use fwdcheck_diagnose::audit::{Diagnosed, Diagnosis, Unresolved};
use fwdcheck_rules::{Change, ChangeKind, Finding, Verdict};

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
    let mut all = Vec::from_iter(findings.iter().map(|it| {
        (
            Diagnostic::from(it[0].0),
            Vec::from_iter(it.iter().map(|(_, target)| *target)),
        )
    }));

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
        (
            target.verdict,
            target.judgement.verdict,
            target.judgement.changes.first().map(|it| it.kind),
        )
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
    let first = diagnostic
        .places
        .first()
        .map_or(targets[0].target.place.to_string(), |it| it.0.clone());
    diagnostic.places.extend(
        diagnostic
            .places
            .is_empty()
            .then(|| (first.clone(), String::new())),
    );
    for (place, _) in diagnostic
        .places
        .iter_mut()
        .filter(|it| it.0 == first && (targets.len() > 1 || targets[0].target.has_file()))
    {
        *place += &format!(", in {}", ids(targets, shown));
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
    let places = Vec::from_iter(flags.iter().take(verbosity.limit(3)).map(|it| {
        (
            it[0].place.to_string(),
            format!("{}: {}", it[0].stage, it[0].text),
        )
    }));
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
    changes.sort_by_key(|it| {
        target
            .summarised_change
            .is_none_or(|at| !std::ptr::eq(*it, &judgement.changes[at]))
    });
    let needs_action = diagnosed.changes_to_act_on().next().is_some();
    // Why it does not build has been said, and the rest can wait for that to be mended.
    let can_wait = verbosity == Verbosity::Screen && diagnosed.today.fails();
    if !target.unresolved.is_empty() && !can_wait {
        let is_new = |it: &&Unresolved| {
            diagnosed
                .today
                .findings
                .iter()
                .all(|said| said.message != it.message)
        };
        let doubts = target
            .unresolved
            .iter()
            .filter(is_new)
            .take(verbosity.limit(3));
        all.extend(doubts.map(|it| Diagnostic {
            places: vec![(it.place.to_string(), String::new())],
            notes: target.notes.iter().map(|it| ("note", it.clone())).collect(),
            fix: Some(Kind::Verdict(Verdict::Unresolved).explanation().fix.clone()),
            ..Diagnostic::new(
                Level::Warning,
                Kind::Verdict(Verdict::Unresolved),
                it.message.clone(),
            )
        }));
    }
    let level = match judgement.verdict {
        Verdict::Same | Verdict::Unresolved => return all,
        Verdict::BothFail if can_wait => return all,
        Verdict::OldFails => Level::Note,
        _ if !needs_action
            && verbosity == Verbosity::Screen
            && diagnosed.today.findings.iter().any(Finding::is_error) =>
        {
            return all;
        }
        _ if !needs_action => Level::Note,
        _ if target.verdict == Verdict::Unresolved => Level::Warning,
        _ => Level::Error,
    };
    let said = |it: &Change| match (it.kind, &it.failure) {
        (ChangeKind::NewFails, Some(words)) => {
            format!("the build fails: {}", words.trim_end_matches('.'))
        }
        (ChangeKind::OldFails, _) if judgement.verdict == Verdict::OldFails => {
            "the flags build, which today they do not".to_owned()
        }
        _ => it.message.clone(),
    };
    let doubt = if target.verdict == Verdict::Unresolved {
        "as far as the input tells, "
    } else {
        ""
    };
    let mut diagnostic = Diagnostic {
        places,
        fix,
        ..Diagnostic::new(
            level,
            Kind::Verdict(judgement.verdict),
            format!("{doubt}with {change}, {}", said(changes[0])),
        )
    };
    diagnostic.notes.extend(
        changes[1..]
            .iter()
            .take(verbosity.limit(5))
            .map(|it| ("also", it.message.clone())),
    );
    if let more @ 1.. = (changes.len() - 1).saturating_sub(verbosity.limit(5)) {
        diagnostic
            .notes
            .push(("also", format!("{more} more, which `--details` lists")));
    }
    diagnostic.notes.extend(
        target
            .notes
            .iter()
            .filter(|_| target.unresolved.is_empty())
            .map(|it| ("note", it.clone())),
    );
    if !needs_action {
        diagnostic.why.push("that is the compiler's own default for the registers of Max 1550 (pvc), and no flag keeps it. It matters on no other GPU, so it is an error only with `--on pvc`".to_owned());
        diagnostic.fix = None;
    }
    all.push(diagnostic.due_to(if needs_action { &judgement.quirks } else { &[] }));
    all
}
