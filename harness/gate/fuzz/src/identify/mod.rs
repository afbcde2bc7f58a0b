//! Finding the built-in release, and the quirks, that a compiler matches.
//!
//! The models are cheap and the compiler is not. So the models choose the probes, as command lines
//! on which two hypotheses differ, and the compiler is asked only those.

mod survey;

use std::collections::BTreeMap;

use fwdcheck_core::{Quirk, Scenario, Trace, words};
use fwdcheck_toolchain::{BuiltIn, Release, Toolchain, ToolchainError};
use rayon::prelude::*;
pub use survey::{Survey, survey};

use crate::Gaps;
use crate::fidelity::{Agreement, Disagreement, Score, Side, Tally, View};
use crate::generate::Sample;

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
        let released = self.model.release.quirks();
        self.model
            .quirks
            .iter()
            .filter(|quirk| !released.has(*quirk))
            .collect()
    }

    /// The quirks that the release has and the compiler has not.
    pub fn lacks(&self) -> Vec<Quirk> {
        let released = self.model.release.quirks().iter();
        released
            .filter(|quirk| !self.model.quirks.has(*quirk))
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
        let neighbours: Vec<_> = Quirk::ALL
            .iter()
            .map(|quirk| switched(model, *quirk))
            .collect();
        search.tell_apart(model, &neighbours)?;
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
    let quirks = match model.quirks.has(quirk) {
        true => model.quirks.without(quirk),
        false => model.quirks.with(quirk),
    };
    BuiltIn { quirks, ..model }
}

fn switches_between(a: BuiltIn, b: BuiltIn) -> impl Iterator<Item = Quirk> {
    let differs = move |quirk: &Quirk| a.quirks.has(*quirk) != b.quirks.has(*quirk);
    Quirk::ALL.iter().copied().filter(differs)
}

fn predict(model: BuiltIn, scenario: &Scenario) -> Trace {
    let trace = Toolchain::BuiltIn(model).trace(scenario);
    trace
        .expect("only response files can stop a model, and no probe has one")
        .forwarding()
}

/// The number of words in which two forwarding views differ.
fn distance(real: &Trace, model: &Trace) -> usize {
    if real == model || (real.is_ok() && crate::is_unsupported(model)) {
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
    fn evidence(&self) -> impl Iterator<Item = (&Scenario, &Trace)> {
        let answers = self
            .answers
            .iter()
            .filter(|(_, answer)| !crate::is_unsupported(answer));
        answers.map(|(index, answer)| (&self.candidates[*index], answer))
    }

    fn error_of(&self, model: BuiltIn) -> usize {
        let evidence = self.evidence();
        evidence
            .map(|(probe, answer)| distance(answer, &predict(model, probe)))
            .sum()
    }

    /// The first of the models that fit the evidence best.
    fn nearest(&self, models: &[BuiltIn]) -> BuiltIn {
        let errors = models
            .par_iter()
            .enumerate()
            .map(|(at, model)| (self.error_of(*model), at));
        models[errors.min().map_or(0, |(_, at)| at)]
    }

    /// Asks the toolchain enough to tell `model` from each of `rivals`, where any candidate can.
    fn tell_apart(&mut self, model: BuiltIn, rivals: &[BuiltIn]) -> Result<(), ToolchainError> {
        let predictions: Vec<_> = self
            .candidates
            .iter()
            .map(|_| std::sync::OnceLock::new())
            .collect();
        let separates = |rival: BuiltIn, index: usize| {
            let probe = &self.candidates[index];
            *predictions[index].get_or_init(|| predict(model, probe)) != predict(rival, probe)
        };
        let answered = self
            .answers
            .iter()
            .filter(|(_, answer)| !crate::is_unsupported(answer));
        let mut probes: Vec<usize> = answered.map(|(index, _)| *index).collect();
        let known = probes.len();
        for &rival in rivals.iter().filter(|rival| rival.quirks != model.quirks) {
            let has_room = self.answers.len() + probes.len() - known < MAX_PROBES;
            if has_room && !probes.iter().any(|&index| separates(rival, index)) {
                let is_useful =
                    |index: &usize| !self.answers.contains_key(index) && separates(rival, *index);
                probes.extend(
                    (0..self.candidates.len())
                        .into_par_iter()
                        .find_first(is_useful),
                );
            }
        }
        self.ask(&probes[known..])
    }

    fn ask(&mut self, probes: &[usize]) -> Result<(), ToolchainError> {
        let ask = |&index: &usize| {
            Ok((
                index,
                self.toolchain.trace(&self.candidates[index])?.forwarding(),
            ))
        };
        let answers: Vec<_> = probes
            .par_iter()
            .map(ask)
            .collect::<Result<_, ToolchainError>>()?;
        self.answers.extend(answers);
        Ok(())
    }

    /// Switches quirks for as long as that fits the evidence better: one at a time, else two.
    fn improve(&self, mut model: BuiltIn) -> BuiltIn {
        while self.error_of(model) > 0 {
            let with_one = |from| Quirk::ALL.iter().map(move |quirk| switched(from, *quirk));
            let mut better = self.nearest(
                &[model]
                    .into_iter()
                    .chain(with_one(model))
                    .collect::<Vec<_>>(),
            );
            if better == model {
                let suspects = self.suspects(model);
                let pairs = suspects.iter().enumerate().flat_map(|(at, first)| {
                    suspects[..at]
                        .iter()
                        .map(|second| switched(switched(model, *first), *second))
                });
                better = self.nearest(&[model].into_iter().chain(pairs).collect::<Vec<_>>());
            }
            if std::mem::replace(&mut model, better) == better {
                break;
            }
        }
        model
    }

    /// The quirks that have a part in a probe that `model` gets wrong.
    fn suspects(&self, model: BuiltIn) -> Vec<Quirk> {
        let predicted = self
            .evidence()
            .map(|(probe, answer)| (probe, answer, predict(model, probe)));
        let wrong: Vec<_> = predicted
            .filter(|(_, answer, predicted)| distance(answer, predicted) > 0)
            .collect();
        let has_a_part = |quirk: &Quirk| {
            wrong
                .iter()
                .any(|(probe, _, predicted)| predict(switched(model, *quirk), probe) != *predicted)
        };
        Quirk::ALL.iter().copied().filter(has_a_part).collect()
    }

    /// Says `found` with as few switches as the evidence allows.
    fn conclude(&self, found: BuiltIn) -> Identity {
        let error = self.error_of(found);
        let from_release = |release: Release| {
            let mut model = BuiltIn { release, ..found };
            for quirk in switches_between(found, release.into()) {
                if self.error_of(switched(model, quirk)) <= error {
                    model = switched(model, quirk);
                }
            }
            model
        };
        let switch_count = |model: &BuiltIn| switches_between(*model, model.release.into()).count();
        let nearest = Release::ALL
            .into_iter()
            .min_by_key(|&release| switch_count(&BuiltIn { release, ..found }));
        let model = from_release(nearest.unwrap_or(found.release));
        let (mut tally, mut gaps) = (Tally::default(), Gaps::default());
        for (index, answer) in &self.answers {
            let probe = &self.candidates[*index];
            let predicted = predict(model, probe);
            if self.toolchain.is_real() && !crate::is_unsupported(&predicted) {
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
        let hidden: Vec<_> = Quirk::ALL
            .iter()
            .filter(|quirk| quirk.is_traced() && !is_shown(**quirk))
            .collect();
        assert!(hidden.is_empty(), "{hidden:?}");
    }
}
