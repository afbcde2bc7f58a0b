//! What the terminal and the page both show of a diagnosis.

use fwdcheck_diagnose::audit::{Basis, DeviceCode, Diagnosed, Diagnosis, Edit, Rewrite};
use fwdcheck_rules::{Device, Finding, Verdict};

use crate::text::{counted, grouped, names};

pub fn ids(targets: &[&Diagnosed], shown: usize) -> String {
    names(targets.iter().map(|it| it.target.id.as_str()), shown)
}

/// Sentences on what builds today for which devices, each with its targets.
pub fn today(diagnosis: &Diagnosis) -> Vec<(String, Vec<&Diagnosed>)> {
    let tells = |it: &&Diagnosed| it.today.builds == Some(false) || !it.today.devices.is_empty();
    let mut groups = grouped(diagnosis.targets.iter().filter(tells), |it| {
        (it.today.builds == Some(false), &it.today.devices)
    });
    groups.sort_by_key(|it| it[0].today.builds != Some(false));
    let sentence = |targets: Vec<&'_ Diagnosed>| match targets[0].today.builds {
        Some(false) => "does not build".to_owned(),
        _ => code_in_words(&targets[0].today.devices),
    };
    groups
        .into_iter()
        .map(|it| (sentence(it.clone()), it))
        .collect()
}

fn code_in_words(code: &[DeviceCode]) -> String {
    let alike = grouped(code, |it| (it.device.triple().is_jit(), &it.options));
    let part = |alike: Vec<&DeviceCode>| {
        let devices: Vec<_> = alike.iter().map(|it| it.device.clone()).collect();
        let what = match devices[0].triple().is_jit() {
            true => "a JIT image".to_owned(),
            false => format!("AOT code for {}", Device::list_in_words(&devices)),
        };
        match &alike[0].options[..] {
            [] => what,
            options => format!("{what} with `{}`", options.join(" ")),
        }
    };
    Vec::from_iter(alike.into_iter().map(part)).join("; ")
}

/// Where a finding is to be mended.
pub fn place(finding: &Finding) -> String {
    finding
        .source
        .as_ref()
        .or(finding.place.as_ref())
        .map(ToString::to_string)
        .unwrap_or_default()
}

/// What the wanted GPUs do with the targets, for those that fare alike together.
pub fn runs(diagnosis: &Diagnosis) -> Vec<Vec<&Diagnosed>> {
    let tells = |it: &&Diagnosed| {
        diagnosis.has_wanted_gpus && !it.today.runs.is_empty() && it.today.builds != Some(false)
    };
    grouped(diagnosis.targets.iter().filter(tells), |it| &it.today.runs)
}

/// Each piece of advice with its targets, errors first.
pub fn advice(diagnosis: &Diagnosis) -> Vec<(&Finding, Vec<&Diagnosed>)> {
    let targets = diagnosis.targets.iter().filter(|it| !it.accepted);
    let all = targets.flat_map(|target| target.today.findings.iter().map(move |it| (it, target)));
    let mut groups = grouped(all, |(it, _)| (&it.message, &it.fix));
    groups.sort_by_key(|it| it[0].0.rank());
    groups
        .iter()
        .map(|it| (it[0].0, it.iter().map(|(_, target)| *target).collect()))
        .collect()
}

/// Where nothing changes, these are news.
pub fn broken_rules(target: &Diagnosed) -> impl Iterator<Item = &Finding> {
    let judgement = &target.target.judgement;
    judgement
        .findings
        .iter()
        .filter(|it| it.is_error() && judgement.verdict == Verdict::Same)
}

/// The targets that the new side does not leave as they are, by cause.
pub fn verdicts(diagnosis: &Diagnosis) -> Vec<Vec<&Diagnosed>> {
    let is_news = |it: &&Diagnosed| {
        !it.accepted && (it.target.verdict != Verdict::Same || broken_rules(it).next().is_some())
    };
    let mut groups = grouped(diagnosis.targets.iter().filter(is_news), |it| {
        let judgement = &it.target.judgement;
        (
            it.target.verdict,
            &it.target.summary,
            &judgement.changes,
            &it.target.no_rewrite,
            broken_rules(it).next().map(|it| &it.message),
        )
    });
    groups.sort_by_key(|it| {
        let target = &it[0].target;
        let is_default = target
            .judgement
            .changes
            .iter()
            .all(|it| it.is_of_register_default());
        (
            target.verdict,
            target.judgement.verdict,
            is_default,
            target.judgement.changes.first().map(|it| it.kind),
        )
    });
    groups
}

pub fn rewrite_of(target: &Diagnosed) -> Option<&Rewrite> {
    target
        .target
        .rewrite
        .as_ref()
        .or(target.target.partial_rewrite.as_ref())
}

/// What a fix loses and what it rests on, for its headline.
pub fn headline(start: &str, caveats: &[&str], basis: Basis) -> String {
    let loss = match caveats {
        [] => "which keeps each kernel's devices and options".to_owned(),
        _ => format!("with a loss: {}", names(caveats.iter().copied(), 3)),
    };
    let basis = match basis {
        Basis::Built => {
            "Verified: it was really built on both sides, and the programs were compared."
        }
        Basis::Traced => "It rests on what the compiler says, as it could not be built here.",
        _ => "It rests on the model; `--toolchain icpx` would build it.",
    };
    format!("{start}, {loss}. {basis}")
}

/// The one fix for the whole build.
pub struct Patch<'a> {
    pub headline: String,
    pub advice: Vec<&'a str>,
    /// Edits that differ in nothing but their target.
    pub edits: Vec<Vec<&'a Edit>>,
}

pub fn patch(diagnosis: &Diagnosis) -> Option<Patch<'_>> {
    let mended: Vec<_> = diagnosis
        .targets
        .iter()
        .filter(|it| it.basis.is_some())
        .collect();
    // A part of it could undo what the rest relies on, so it is shown whole or not at all.
    mended.iter().find(|it| !it.accepted)?;
    let rewrites = mended.iter().filter_map(|it| rewrite_of(it));
    let distinct = |all: Vec<&'_ String>| -> Vec<usize> {
        grouped(all.iter().enumerate(), |(_, it)| **it)
            .iter()
            .map(|it| it[0].0)
            .collect()
    };
    let [advice, caveats] = [
        rewrites
            .clone()
            .flat_map(|it| &it.advice)
            .collect::<Vec<_>>(),
        rewrites.flat_map(|it| &it.caveats).collect(),
    ]
    .map(|all| Vec::from_iter(distinct(all.clone()).into_iter().map(|at| all[at].as_str())));
    let edits = mended.iter().flat_map(|it| &it.edits);
    let edits = grouped(edits, |it| {
        (
            it.stage,
            &it.remove,
            &it.add,
            &it.whole_archives,
            it.is_new_step,
        )
    });
    let basis = mended.iter().filter_map(|it| it.basis).min()?;
    let headline = headline(
        &format!("Fix for {}", counted(mended.len(), "target")),
        &caveats,
        basis,
    );
    (!edits.is_empty()).then_some(Patch {
        headline,
        advice,
        edits,
    })
}

/// "the link of app, tool and 3 more, at CMakeLists.txt:12".
pub fn edited(edits: &[&Edit], shown: usize) -> String {
    let first = edits[0];
    let step = match (first.is_new_step, first.stage) {
        (true, fwdcheck_diagnose::audit::Stage::Link) => "a new -fsycl-link step".to_owned(),
        (true, stage) => format!("a new {stage} step"),
        (false, stage) => format!("the {stage} step"),
    };
    let places = edits
        .iter()
        .map(|it| it.source.as_ref().unwrap_or(&it.place).to_string());
    let places: Vec<_> = grouped(places, String::clone)
        .into_iter()
        .map(|mut it| it.swap_remove(0))
        .collect();
    format!(
        "{step} of {}, at {}",
        names(edits.iter().map(|it| it.target.as_str()), shown),
        names(places.iter().map(String::as_str), shown)
    )
}

/// What to do in one group of edits, as a verb and its object.
pub fn actions(edits: &[&Edit]) -> Vec<(&'static str, String)> {
    const FROM_VARIABLE: &str = "it stands in CMAKE_CXX_FLAGS or its like: take it out there, and give it to the steps that keep it";
    let first = edits[0];
    let is_from_variable = edits.iter().any(|it| it.removes_from_variable);
    let all = [
        ("remove", first.remove.join(" ")),
        (
            "note",
            if is_from_variable { FROM_VARIABLE } else { "" }.to_owned(),
        ),
        ("add", first.add.join(" ")),
        (
            "whole",
            match first.whole_archives.is_empty() {
                true => String::new(),
                false => format!(
                    "-Wl,--whole-archive {} -Wl,--no-whole-archive",
                    first.whole_archives.join(" ")
                ),
            },
        ),
    ];
    all.into_iter()
        .filter(|(_, what)| !what.is_empty())
        .collect()
}

pub fn counts(diagnosis: &Diagnosis) -> String {
    let count =
        |is: &dyn Fn(&Diagnosed) -> bool| diagnosis.targets.iter().filter(|it| is(it)).count();
    let listed = |all: Vec<(usize, &str)>| {
        let given = all.into_iter().filter(|(count, _)| *count > 0);
        Vec::from_iter(given.map(|(count, what)| format!("{count} {what}")))
    };
    let verdicts = listed(
        Verdict::ALL
            .iter()
            .map(|&verdict| (count(&|it| it.target.verdict == verdict), verdict.name()))
            .collect(),
    );
    let mut parts = vec![verdicts.join(", ")];
    parts.extend(listed(vec![
        (
            count(&|it| it.today.findings.iter().any(|it| it.is_error())),
            "with an error today",
        ),
        (
            count(&|it| broken_rules(it).next().is_some()),
            "the same with a broken rule",
        ),
        (
            count(&|it| it.target.judgement.verdict == Verdict::Unresolved),
            "not judged at all",
        ),
        (count(&|it| it.accepted), "accepted by the baseline"),
    ]));
    format!(
        "{}: {}",
        counted(diagnosis.targets.len(), "target"),
        parts.join("; ")
    )
}
