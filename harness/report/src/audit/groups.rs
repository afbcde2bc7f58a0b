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
    let sentence = |it: &Diagnosed| match it.today.fails() {
        true => "does not build".to_owned(),
        false => code_in_words(&it.today.devices),
    };
    groups.into_iter().map(|it| (sentence(it[0]), it)).collect()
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
    let all = &diagnosis.targets;
    let count = |what: &str, is: &dyn Fn(&Diagnosed) -> bool| {
        let count = all.iter().filter(|it| is(it)).count();
        (count > 0).then(|| format!("{count} {what}"))
    };
    let of_verdict = |verdict| count(in_words(verdict), &|it| it.target.verdict == verdict);
    let verdicts = Vec::from_iter(Verdict::ALL.into_iter().filter_map(of_verdict));
    let parts = [
        Some(verdicts.join(", ")),
        count("with an error today", &|it| {
            it.today.errors().next().is_some()
        }),
        count("with an error after the change", &|it| {
            it.broken_rules().next().is_some()
        }),
        count("not judged at all", &|it| {
            it.target.judgement.verdict == Verdict::Unresolved
        }),
        count("accepted by the baseline", &|it| it.accepted),
    ];
    let parts = Vec::from_iter(parts.into_iter().flatten()).join("; ");
    format!("{}: {parts}", counted(all.len(), "target"))
}

pub fn in_words(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::BothFail => "failing before and after",
        Verdict::OldFails => "failing only before",
        verdict => verdict.name(),
    }
}
