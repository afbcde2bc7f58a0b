//! Finding the built-in release, and the quirks, that a compiler matches.
//!
//! The models are cheap and the compiler is not. So the models choose the probes, as command lines
//! on which two hypotheses differ, and the compiler is asked only those.

mod survey;

use std::collections::BTreeMap;
use std::sync::OnceLock;

use fwdcheck_core::{Quirk, Scenario, Trace, words};
use fwdcheck_toolchain::{BuiltIn, Release, Toolchain, ToolchainError};
use rayon::prelude::*;
pub use survey::{Survey, survey};

use crate::fidelity::{Agreement, Disagreement, Score, Side, Tally, View};
use crate::generate::Sample;
use crate::{Gaps, is_unsupported};

/// Generated command lines stand by for a quirk that hides another on the written ones.
const GENERATED_CANDIDATES: u64 = 64;
/// So many of them are always asked, since a fault that has no quirk has no written probe either.
const SPOT_CHECKS: usize = 8;
/// At a second or two for a link in the new model, these take a minute at most.
const MAX_PROBES: usize = 64;
/// The distance between a failure and a success: more than a few wrong arguments.
const FAILURE_DISTANCE: usize = 40;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    /// The nearest release, with the quirks switched that explain the compiler best.
    pub model: BuiltIn,
    /// Quirks that no probe could show beside the others. They are left as in the release.
    pub undetermined: Vec<Quirk>,
    /// How `model` fares on the probes.
    pub score: Score,
    /// What no set of quirks explains.
    pub unexplained: Vec<Disagreement>,
    /// The probes that the installation could not run.
    pub gaps: Gaps,
}

impl Identity {
    /// The quirks that the compiler has and the release has not.
    pub fn beyond(&self) -> Vec<Quirk> {
        let switches = self.model.switches();
        switches.filter_map(|(it, on)| on.then_some(it)).collect()
    }

    /// The quirks that the release has and the compiler has not.
    pub fn lacks(&self) -> Vec<Quirk> {
        let switches = self.model.switches();
        switches
            .filter_map(|(it, on)| (!on).then_some(it))
            .collect()
    }
}

/// Probes `toolchain`, and looks at nothing but its traces: a rebuilt compiler keeps its version.
pub fn identify(toolchain: &Toolchain) -> Result<Identity, ToolchainError> {
    let mut search = Search {
        toolchain,
        candidates: written_probes()
            .chain(Sample::default().scenarios(GENERATED_CANDIDATES))
            .collect(),
        answers: BTreeMap::new(),
    };
    let generated = written_probes().count()..;
    search.ask(&Vec::from_iter(generated.take(SPOT_CHECKS)))?;
    let releases = Release::ALL.map(BuiltIn::from);
    let mut model = search.nearest(&releases);
    // A few probes first: the nearest release against each of the others, until it stays the nearest.
    loop {
        search.tell_apart(model, &releases)?;
        let nearest = search.nearest(&releases);
        if std::mem::replace(&mut model, nearest) == nearest {
            break;
        }
    }
    loop {
        search.tell_apart(model, &neighbours(model))?;
        let improved = search.improve(model);
        if std::mem::replace(&mut model, improved) == improved {
            return Ok(search.conclude(model));
        }
    }
}

/// Command lines that between them show every quirk.
pub fn written_probes() -> impl Iterator<Item = Scenario> {
    let step = |text: &str| match text.starts_with("ar ") {
        true => words::split_printed(text),
        false => words::split_printed(&format!("-fsycl {text}")),
    };
    let lines = include_str!("probes.txt")
        .lines()
        .filter(|line| !line.starts_with('#'));
    lines.zip(1..).map(move |(line, number)| {
        Scenario::new(format!("probe-{number}"), line.split(" && ").map(step))
    })
}

fn switched(model: BuiltIn, quirk: Quirk) -> BuiltIn {
    model.with_quirk(quirk, !model.quirks.has(quirk))
}

fn neighbours(model: BuiltIn) -> Vec<BuiltIn> {
    Quirk::ALL.iter().map(|it| switched(model, *it)).collect()
}

fn predict(model: BuiltIn, scenario: &Scenario) -> Trace {
    let trace = Toolchain::BuiltIn(model).trace(scenario);
    trace
        .expect("only response files can stop a model, and no probe has one")
        .forwarding()
}

/// The number of words in which two forwarding views differ.
fn distance(real: &Trace, model: &Trace) -> usize {
    if real == model || (real.is_ok() && is_unsupported(model)) {
        return 0;
    }
    if real.is_ok() != model.is_ok() {
        return FAILURE_DISTANCE;
    }
    let differences = View::Forwarding.differences(real, model);
    let words = differences.iter().flat_map(|difference| &difference.words);
    differences.len() + words.filter(|(side, _)| *side != Side::Both).count()
}

struct Search<'a> {
    toolchain: &'a Toolchain,
    candidates: Vec<Scenario>,
    /// The toolchain's forwarding view of each candidate that it was asked.
    answers: BTreeMap<usize, Trace>,
}

impl Search<'_> {
    /// The candidates that the toolchain could run, each with its answer.
    fn answered(&self) -> impl Iterator<Item = (&usize, &Trace)> {
        self.answers.iter().filter(|(_, it)| !is_unsupported(it))
    }

    fn evidence(&self) -> impl Iterator<Item = (&Scenario, &Trace)> {
        self.answered().map(|(at, it)| (&self.candidates[*at], it))
    }

    fn error_of(&self, model: BuiltIn) -> usize {
        let error = |(probe, answer)| distance(answer, &predict(model, probe));
        self.evidence().map(error).sum()
    }

    /// The first of the models that fit the evidence best.
    fn nearest(&self, models: &[BuiltIn]) -> BuiltIn {
        let numbered = models.par_iter().enumerate();
        let errors = numbered.map(|(at, model)| (self.error_of(*model), at));
        models[errors.min().map_or(0, |(_, at)| at)]
    }

    /// Asks the toolchain enough to tell `model` from each of `rivals`, where any candidate can.
    fn tell_apart(&mut self, model: BuiltIn, rivals: &[BuiltIn]) -> Result<(), ToolchainError> {
        let predictions = vec![OnceLock::new(); self.candidates.len()];
        let separates = |rival: BuiltIn, index: usize| {
            let probe = &self.candidates[index];
            *predictions[index].get_or_init(|| predict(model, probe)) != predict(rival, probe)
        };
        let mut probes = Vec::from_iter(self.answered().map(|(index, _)| *index));
        let known = probes.len();
        for &rival in rivals.iter().filter(|rival| rival.quirks != model.quirks) {
            let has_room = self.answers.len() + probes.len() - known < MAX_PROBES;
            if has_room && !probes.iter().any(|&index| separates(rival, index)) {
                let is_useful =
                    |index: &usize| !self.answers.contains_key(index) && separates(rival, *index);
                let indices = (0..self.candidates.len()).into_par_iter();
                probes.extend(indices.find_first(is_useful));
            }
        }
        self.ask(&probes[known..])
    }

    fn ask(&mut self, probes: &[usize]) -> Result<(), ToolchainError> {
        let ask = |&index: &usize| {
            let trace = self.toolchain.trace(&self.candidates[index]);
            trace.map(|it| (index, it.forwarding()))
        };
        let answers: Vec<_> = probes.par_iter().map(ask).collect::<Result<_, _>>()?;
        self.answers.extend(answers);
        Ok(())
    }

    /// Switches quirks for as long as that fits the evidence better: one at a time, else two.
    fn improve(&self, mut model: BuiltIn) -> BuiltIn {
        while self.error_of(model) > 0 {
            let mut better = self.nearest(&[vec![model], neighbours(model)].concat());
            if better == model {
                let (suspects, mut rivals) = (self.suspects(model), vec![model]);
                for (at, first) in suspects.iter().enumerate() {
                    let with_first = switched(model, *first);
                    rivals.extend(suspects[..at].iter().map(|it| switched(with_first, *it)));
                }
                better = self.nearest(&rivals);
            }
            if std::mem::replace(&mut model, better) == better {
                break;
            }
        }
        model
    }

    /// The quirks that have a part in a probe that `model` gets wrong.
    fn suspects(&self, model: BuiltIn) -> Vec<Quirk> {
        let mut wrong = Vec::new();
        for (probe, answer) in self.evidence() {
            let predicted = predict(model, probe);
            if distance(answer, &predicted) > 0 {
                wrong.push((probe, predicted));
            }
        }
        let has_a_part = |quirk: &Quirk| {
            let other = switched(model, *quirk);
            wrong.iter().any(|(probe, it)| predict(other, probe) != *it)
        };
        Quirk::ALL.iter().copied().filter(has_a_part).collect()
    }

    /// Says `found` with as few switches as the evidence allows.
    fn conclude(&self, found: BuiltIn) -> Identity {
        let error = self.error_of(found);
        let as_each_release = Release::ALL.map(|release| BuiltIn { release, ..found });
        let nearest = as_each_release
            .into_iter()
            .min_by_key(|it| it.switches().count());
        let mut model = nearest.unwrap_or(found);
        for (quirk, _) in model.switches() {
            if self.error_of(switched(model, quirk)) <= error {
                model = switched(model, quirk);
            }
        }
        let (mut tally, mut gaps) = (Tally::default(), Gaps::default());
        for (index, answer) in &self.answers {
            let probe = &self.candidates[*index];
            let predicted = predict(model, probe);
            if self.toolchain.is_real() && !is_unsupported(&predicted) {
                gaps.note(Gaps::in_trace(probe, answer));
            }
            tally.add(probe, Agreement::of(answer, &predicted));
        }
        let (score, unexplained) = tally.finish();
        let is_hidden = |quirk: &Quirk| {
            self.evidence()
                .all(|(probe, _)| predict(switched(model, *quirk), probe) == predict(model, probe))
        };
        Identity {
            model,
            undetermined: Quirk::ALL.iter().copied().filter(is_hidden).collect(),
            score,
            unexplained,
            gaps,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A new quirk that fails here needs a line in probes.txt.
    #[test]
    fn a_written_probe_shows_each_quirk_on_some_release() {
        let is_shown = |quirk: Quirk| {
            Release::ALL.into_iter().map(BuiltIn::from).any(|model| {
                written_probes()
                    .any(|probe| predict(model, &probe) != predict(switched(model, quirk), &probe))
            })
        };
        let is_hidden = |quirk: &&Quirk| quirk.is_traced() && !is_shown(**quirk);
        let hidden = Vec::from_iter(Quirk::ALL.iter().filter(is_hidden));
        assert!(hidden.is_empty(), "{hidden:?}");
    }
}
