//! All that is wrong with one scenario, for its author.

use std::collections::{BTreeSet, HashSet};

use fwdcheck_core::flags::{Flag, Meaning, Setting};
use fwdcheck_core::program::Program;
use fwdcheck_core::{FailureKind, Job, Scenario, Tool, Trace, Triple, words};
use fwdcheck_rules::{Detail, Finding, FlagPlace, Hop, Idle, Repair, Rule, ignored_options};

use super::driver::{self, place_of};
use super::{code, of_ocloc_call};
use crate::{Evaluation, Evaluator, ToolchainError};

/// How many flags are left out in turn, to find the one without which a build works.
const MAX_SUSPECTS: usize = 12;

impl Evaluator<'_> {
    /// What the flags' author does not get, the root cause first. The findings of `evaluation` that the author can act on are among them.
    pub fn advise(self, evaluation: &Evaluation) -> Result<Vec<Finding>, ToolchainError> {
        let (scenario, program) = (&evaluation.scenario, evaluation.program());
        // All else would follow from it.
        if let Some(advice) = driver::of_quoting(scenario) {
            return Ok(vec![advice]);
        }
        if evaluation.inconclusive().is_some() {
            return Ok(Vec::new());
        }
        let trace = &*self.known_part(scenario, &evaluation.trace);
        let findings = &evaluation.report.findings;
        let mut all = Vec::from_iter(code::without_aot(scenario, trace, self.ocloc));
        let stops = |it: &Finding| it.is_error() && matches!(it.rule, Rule::Rejected | Rule::Crash);
        if !findings.iter().any(stops) {
            let refusal = trace
                .failure
                .iter()
                .find(|it| it.kind == FailureKind::Refused);
            all.extend(refusal.map(|it| driver::of_refusal(it, scenario)));
            all.extend(self.of_ocloc(scenario, trace));
        }
        if program.builds() {
            all.extend(code::of_sources(evaluation));
            all.extend(self.at_wrong_step(scenario)?);
            all.extend(typed_and_ignored(scenario, program));
        }
        let rules = BTreeSet::from_iter(all.iter().map(|it| it.rule));
        let has = |wanted: &[Rule]| wanted.iter().any(|it| rules.contains(it));
        let is_told = |finding: &&Finding| match (finding.rule, &finding.detail) {
            (_, Detail::Idle(Idle::TargetsReplaced | Idle::NothingCompiled | Idle::NotLinked)) => {
                has(&[Rule::CodeLeftOut, Rule::NoReadyCode])
            }
            (Rule::Ineffective, _) => {
                let option = finding.option.as_deref().unwrap_or_default();
                has(&[Rule::NoDevice]) && option.contains("-device ")
            }
            (Rule::WrongDevice, _) => has(&[Rule::CodeLeftOut]),
            // What is refused as written has no right way to travel.
            _ => {
                !program.builds() && has(&[Rule::UnknownDevice, Rule::OclocRefuses, Rule::NoDevice])
            }
        };
        let has_gpu = program
            .images
            .iter()
            .any(|it| it.target == Triple::Gpu.into());
        let untold = findings.iter().filter(|it| !is_told(it));
        all.extend(untold.filter_map(|it| self.of_finding(it, program.builds() && !has_gpu)));
        let is_explained = all.iter().any(Finding::is_error) || has(&[Rule::NotJudged]);
        if !is_explained && let Some(failure) = program.failures.first() {
            let message = format!("the build fails: {failure}");
            all.push(Finding::error(Rule::ToolFails, message).about(failure));
        }
        all.sort_by_key(Finding::rank);
        let mut seen = HashSet::new();
        all.retain(|it| seen.insert(it.identity()));
        if !program.builds()
            && let Some(first) = all.first_mut().filter(|it| it.fix.is_none())
            && let Some((flag, place)) = self.culprit(scenario)?
        {
            (first.fix, first.flag) = (Some(format!("it builds without `{flag}`")), Some(place));
        }
        Ok(all)
    }

    fn of_ocloc(self, scenario: &Scenario, trace: &Trace) -> Vec<Finding> {
        let mut seen = HashSet::new();
        let calls = trace
            .jobs_of(&Tool::Ocloc)
            .filter(|job| job.is_ocloc_compile() && seen.insert(&job.args));
        let advise = |call: &Job| {
            let advice = of_ocloc_call(&call.words(), self.ocloc)?;
            let device = place_of("-device", scenario);
            let named = advice.option.as_ref().and_then(|it| place_of(it, scenario));
            Some(match device {
                Some(place) if advice.rule == Rule::NoDevice && place.step < call.step => {
                    let message = "`-device` stands at the compile step only, where the old offload model ignores it, so ocloc stops with \"Device name missing\"";
                    Finding::error(Rule::NoDevice, message)
                        .with_fix("give the same flag to the link")
                        .repaired_by(Repair::GiveToLink)
                        .at(device)
                }
                Some(place) if advice.rule == Rule::NoDevice && place.step > call.step => {
                    let message = "`-device` stands at a later step only, but this one builds the AOT code itself, so ocloc stops with \"Device name missing\"";
                    Finding::error(Rule::NoDevice, message)
                        .with_fix(format!("give the same flag to step {}", call.step + 1))
                        .at(device)
                }
                // The driver has named it, so it is newer than the model of ocloc.
                None if advice.detail == Detail::UnheardOfDevice => Finding::warning(
                    Rule::NotJudged,
                    format!("{}, though the driver does", advice.message),
                )
                .with_fix("give a newer ocloc to `--ocloc`, or add the GPU to fwdcheck.toml"),
                _ => advice.at(named.or(device)),
            })
        };
        calls.filter_map(advise).collect()
    }

    fn of_finding(self, finding: &Finding, lacks_gpu: bool) -> Option<Finding> {
        let device = finding
            .option
            .as_deref()
            .and_then(|it| it.strip_prefix("-device ")?.split(' ').next());
        match (finding.rule, device) {
            (Rule::Ineffective, Some(device))
                if lacks_gpu && finding.detail == Detail::Idle(Idle::NoSuchTarget) =>
            {
                let advice = code::no_aot_target(device, "the option is dropped", self.ocloc);
                Some(advice.at(finding.flag))
            }
            _ if finding.is_of_register_default() && !self.wanted.has_pvc() => None,
            // A library's variant changes the speed at most.
            (Rule::Spelling | Rule::DeviceDisagreement, _) if finding.hop != Some(Hop::Backend) => {
                None
            }
            (rule, _) => (finding.is_error() || rule == Rule::Ineffective).then(|| Finding {
                way: Vec::new(),
                ..finding.clone()
            }),
        }
    }

    /// A flag without which the scenario builds. The choice of the model comes last, as it is seldom an accident.
    fn culprit(self, scenario: &Scenario) -> Result<Option<(String, FlagPlace)>, ToolchainError> {
        let is_needed = |it: &Flag| {
            matches!(
                it.meaning(),
                Meaning::Targets | Meaning::Set(Setting::Sycl, _)
            )
        };
        let (mut suspects, mut seen) = (Vec::new(), HashSet::new());
        for (step, line) in scenario.invocations() {
            let forwarded = line.forwarded.iter().map(|it| &it.flag);
            for flag in line.flags.iter().chain(forwarded) {
                let index = flag.index - usize::from(flag.is_for_devices_only);
                let last = flag.index + usize::from(flag.separate.is_some());
                let words = &scenario.steps[step][index..=last];
                if !is_needed(flag) && seen.insert(words) {
                    let is_model = matches!(flag.meaning(), Meaning::Model(_));
                    suspects.push((is_model, words, FlagPlace { step, index }));
                }
            }
        }
        suspects.sort_by_key(|(is_model, ..)| *is_model);
        let plain = Self::new(self.toolchain, self.ocloc);
        for (_, words, place) in suspects.into_iter().take(MAX_SUSPECTS) {
            let mut without = scenario.clone();
            for step in &mut without.steps {
                *step = step.edited(|step| {
                    while let Some(at) = step.windows(words.len()).position(|it| it == words) {
                        step.drain(at..at + words.len());
                    }
                });
            }
            if plain.evaluate(&without)?.program.builds() {
                return Ok(Some((words::join_shell(words), place)));
            }
        }
        Ok(None)
    }
}

/// What the compiler adds of its own accord is for the rules to judge.
fn typed_and_ignored(scenario: &Scenario, program: &Program) -> Vec<Finding> {
    let forwarded = scenario.invocations().flat_map(|(_, it)| &it.forwarded);
    let tokens = Vec::from_iter(forwarded.flat_map(|it| it.flag.tokens()));
    let typed = Vec::from_iter(tokens.iter().flat_map(|it| it.split([' ', '\''])));
    let placed = |finding: Finding| {
        let option = finding.option.as_deref().filter(|it| typed.contains(it))?;
        let place = place_of(option, scenario);
        Some(finding.at(place))
    };
    let ignored = ignored_options::findings(program);
    ignored.into_iter().filter_map(placed).collect()
}
