//! What the terminal and the page both show of a diagnosis.

use fwdcheck_diagnose::audit::{DeviceCode, Diagnosed, Diagnosis};
use fwdcheck_rules::{Device, Verdict};

use crate::text::{counted, grouped, names};

pub fn ids(targets: &[&Diagnosed], shown: usize) -> String {
    names(targets.iter().map(|it| it.target.id.as_str()), shown)
}

/// Sentences on what builds today for which devices, each with its targets.
pub fn today(diagnosis: &Diagnosis) -> Vec<(String, Vec<&Diagnosed>)> {
    let tells = |it: &&Diagnosed| it.today.fails() || !it.today.devices.is_empty();
    let mut groups = grouped(diagnosis.targets.iter().filter(tells), |it| {
        (it.today.fails(), &it.today.devices)
    });
    groups.sort_by_key(|it| !it[0].today.fails());
    let sentence = |targets: Vec<&'_ Diagnosed>| match targets[0].today.builds {
        Some(false) => "does not build".to_owned(),
        _ => code_in_words(&targets[0].today.devices),
    };
    groups
        .into_iter()
        .map(|it| (sentence(it.clone()), it))
        .collect()
}

pub fn code_in_words(code: &[DeviceCode]) -> String {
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

/// What the wanted GPUs do with the targets, for those that fare alike together.
pub fn runs(diagnosis: &Diagnosis) -> Vec<Vec<&Diagnosed>> {
    let tells = |it: &&Diagnosed| {
        diagnosis.has_wanted_gpus && !it.today.runs.is_empty() && !it.today.fails()
    };
    grouped(diagnosis.targets.iter().filter(tells), |it| &it.today.runs)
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
            .map(|&verdict| (count(&|it| it.target.verdict == verdict), in_words(verdict)))
            .collect(),
    );
    let mut parts = vec![verdicts.join(", ")];
    parts.extend(listed(vec![
        (
            count(&|it| it.today.findings.iter().any(|it| it.is_error())),
            "with an error today",
        ),
        (
            count(&|it| it.broken_rules().next().is_some()),
            "with an error after the change",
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

pub fn in_words(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::BothFail => "failing before and after",
        Verdict::OldFails => "failing only before",
        verdict => verdict.name(),
    }
}
