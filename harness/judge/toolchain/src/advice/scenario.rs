//! All that is wrong with one scenario, for its author.

use fwdcheck_core::flags::{Flag, Meaning, Setting};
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
        let (trace, findings) = (
            &*self.known_part(scenario, &evaluation.trace),
            &evaluation.report.findings,
        );
        let mut all = Vec::from_iter(code::without_aot(scenario, trace, self.ocloc));
        if !findings
            .iter()
            .any(|it| it.is_error() && matches!(it.rule, Rule::Rejected | Rule::Crash))
        {
            let refusal = trace
                .failure
                .as_ref()
                .filter(|it| it.kind == FailureKind::Refused);
            all.extend(refusal.map(|it| driver::of_refusal(it, scenario)));
            all.extend(self.of_ocloc(scenario, trace));
        }
        if program.builds() {
            all.extend(code::of_sources(evaluation));
            all.extend(self.at_wrong_step(scenario)?);
            // What the compiler adds of its own accord is for the rules to judge.
            let typed = Vec::from_iter(
                scenario
                    .invocations()
                    .flat_map(|(_, it)| &it.forwarded)
                    .flat_map(|it| it.flag.tokens()),
            );
            all.extend(
                ignored_options::findings(program)
                    .into_iter()
                    .filter_map(|it| {
                        let option = it.option.as_deref().filter(|option| {
                            typed
                                .iter()
                                .any(|it| it.split([' ', '\'']).any(|it| it == *option))
                        })?;
                        let place = place_of(option, scenario);
                        Some(it.at(place))
                    }),
            );
        }
        let rules = std::collections::BTreeSet::from_iter(all.iter().map(|it| it.rule));
        let has = |wanted: &[Rule]| wanted.iter().any(|it| rules.contains(it));
        let is_told = |finding: &&Finding| match (finding.rule, &finding.detail) {
            (_, Detail::Idle(Idle::TargetsReplaced | Idle::NothingCompiled | Idle::NotLinked)) => {
                has(&[Rule::CodeLeftOut, Rule::NoReadyCode])
            }
            (Rule::Ineffective, _) => {
                has(&[Rule::NoDevice])
                    && finding
                        .option
                        .as_ref()
                        .is_some_and(|it| it.contains("-device "))
            }
            (Rule::WrongDevice, _) => has(&[Rule::CodeLeftOut]),
            // What is refused as written has no right way to travel.
            _ => {
                !program.builds() && has(&[Rule::UnknownDevice, Rule::OclocRefuses, Rule::NoDevice])
            }
        };
        let lacks_gpu = program.builds()
            && program
                .images
                .iter()
                .all(|it| it.target != Triple::Gpu.into());
        all.extend(
            findings
                .iter()
                .filter(|it| !is_told(it))
                .filter_map(|it| self.of_finding(it, lacks_gpu)),
        );
        if let Some(failure) = program
            .failures
            .first()
            .filter(|_| !all.iter().any(Finding::is_error) && !has(&[Rule::NotJudged]))
        {
            all.push(
                Finding::error(Rule::ToolFails, format!("the build fails: {failure}"))
                    .about(failure),
            );
        }
        all.sort_by_key(Finding::rank);
        let mut seen = std::collections::HashSet::new();
        all.retain(|it| seen.insert(it.identity()));
        if let Some(first) = all
            .first_mut()
            .filter(|it| it.fix.is_none() && !program.builds())
            && let Some((flag, place)) = self.culprit(scenario)?
        {
            (first.fix, first.flag) = (Some(format!("it builds without `{flag}`")), Some(place));
        }
        Ok(all)
    }

    fn of_ocloc(self, scenario: &Scenario, trace: &Trace) -> Vec<Finding> {
        let mut seen = std::collections::HashSet::new();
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
                Some(
                    code::no_aot_target(device, "the option is dropped", self.ocloc)
                        .at(finding.flag),
                )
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
        let is_suspect = |flag: &&Flag| {
            !matches!(
                flag.meaning(),
                Meaning::Targets | Meaning::Set(Setting::Sycl, _)
            )
        };
        let (mut suspects, mut seen) = (Vec::new(), std::collections::HashSet::new());
        for (step, line) in scenario.invocations() {
            for flag in line
                .flags
                .iter()
                .chain(line.forwarded.iter().map(|it| &it.flag))
                .filter(is_suspect)
            {
                let start = flag.index - usize::from(flag.is_for_devices_only);
                let words = &scenario.steps[step]
                    [start..=flag.index + usize::from(flag.separate.is_some())];
                if seen.insert(words) {
                    suspects.push((
                        matches!(flag.meaning(), Meaning::Model(_)),
                        words,
                        FlagPlace { step, index: start },
                    ));
                }
            }
        }
        suspects.sort_by_key(|(is_model, ..)| *is_model);
        for (_, words, place) in suspects.into_iter().take(MAX_SUSPECTS) {
            let mut without = scenario.clone();
            for step in &mut without.steps {
                *step = step.edited(|step| {
                    while let Some(at) = step.windows(words.len()).position(|it| it == words) {
                        step.drain(at..at + words.len());
                    }
                });
            }
            if Self::new(self.toolchain, self.ocloc)
                .evaluate(&without)?
                .program
                .builds()
            {
                return Ok(Some((words::join_shell(words), place)));
            }
        }
        Ok(None)
    }
}
