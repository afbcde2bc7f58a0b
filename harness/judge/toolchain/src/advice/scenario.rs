//! All advice on one scenario, as it is built today.

use fwdcheck_core::flags::{Flag, Invocation, Meaning, Setting};
use fwdcheck_core::{ArchiveStep, FailureKind, Scenario, Tool, Trace};
use fwdcheck_ocloc::Release;
use fwdcheck_rules::{Finding, FlagPlace, Hop, Product, Rule};

use crate::advice::device::NO_SUCH_DEVICE;
use crate::advice::driver::place_of;
use crate::advice::{Advice, Topic, code, driver, of_ocloc_call};
use crate::{Toolchain, ToolchainError};

/// How many flags are left out in turn, to find the one without which a build works.
const MAX_SUSPECTS: usize = 12;

#[derive(Clone, Copy, Debug)]
pub struct Adviser<'a> {
    pub toolchain: &'a Toolchain,
    pub ocloc: Release,
}

impl Adviser<'_> {
    /// The root cause first. `findings` are those of the rules on `trace`; a [`Topic::Forwarding`] repeats one.
    pub fn advise(
        self,
        scenario: &Scenario,
        trace: &Trace,
        findings: &[Finding],
    ) -> Result<Vec<Advice>, ToolchainError> {
        // All else would follow from it.
        if let Some(advice) = driver::of_quoting(scenario) {
            return Ok(vec![advice]);
        }
        if self.toolchain.unmodelled(scenario, trace).is_some() || trace.inconclusive().is_some() {
            return Ok(Vec::new());
        }
        let trace = &*self.toolchain.known_part(scenario, trace, self.ocloc);
        let product = Product::of_trace(scenario, trace, self.ocloc);
        let mut all = Vec::from_iter(code::without_aot(scenario, trace, self.ocloc));
        let is_compilers_fault = findings
            .iter()
            .any(|it| it.is_error() && it.rule == Rule::Rejected || it.rule == Rule::Crash);
        if !is_compilers_fault {
            let refusal = trace
                .failure
                .as_ref()
                .filter(|it| it.kind == FailureKind::Refused);
            all.extend(refusal.map(|it| driver::of_refusal(it, scenario)));
            all.extend(self.of_ocloc(scenario, trace));
        }
        if product.builds() {
            all.extend(code::of_product(&product, scenario, trace));
        }
        let has =
            |all: &[Advice], topics: &[Topic]| all.iter().any(|it| topics.contains(&it.topic));
        for finding in findings {
            let is_about_targets = finding
                .flag
                .is_some_and(|it| scenario.steps[it.step][it.index].contains("-targets="));
            let is_told = match finding.rule {
                Rule::Ineffective if is_about_targets => {
                    has(&all, &[Topic::CodeLeftOut, Topic::NoReadyCode])
                }
                Rule::Ineffective => {
                    has(&all, &[Topic::NoDevice]) && finding.message.contains("-device ")
                }
                Rule::WrongDevice => has(&all, &[Topic::CodeLeftOut]),
                // What is refused as written has no right way to travel.
                _ => {
                    !product.builds()
                        && has(
                            &all,
                            &[Topic::UnknownDevice, Topic::OclocRefuses, Topic::NoDevice],
                        )
                }
            };
            all.extend(self.of_finding(finding, &product).filter(|_| !is_told));
        }
        if let Some(failure) = product
            .failures
            .first()
            .filter(|_| !all.iter().any(Advice::is_error) && !has(&all, &[Topic::NotJudged]))
        {
            all.push(
                Advice::error(Topic::ToolFails, format!("the build fails: {failure}"))
                    .about(failure),
            );
        }
        all.sort_by_key(Advice::rank);
        let mut seen = std::collections::HashSet::new();
        all.retain(|it| seen.insert(it.message.clone()));
        if let Some(first) = all
            .first_mut()
            .filter(|it| it.fix.is_none() && !product.builds())
            && let Some((flag, place)) = self.culprit(scenario)?
        {
            (first.fix, first.flag) = (Some(format!("it builds without `{flag}`")), Some(place));
        }
        Ok(all)
    }

    fn of_ocloc(self, scenario: &Scenario, trace: &Trace) -> Vec<Advice> {
        let calls = trace
            .jobs_of(&Tool::Ocloc)
            .filter(|job| job.is_ocloc_compile());
        let advise = |call: &fwdcheck_core::Job| {
            let advice = of_ocloc_call(&call.args, self.ocloc)?;
            let device = place_of("-device", scenario);
            let named = advice
                .message
                .split('`')
                .nth(1)
                .and_then(|it| place_of(it, scenario));
            Some(match device {
                Some(place) if advice.topic == Topic::NoDevice && place.step < call.step => {
                    let message = "`-device` stands at the compile step only, where the old offload model ignores it, so ocloc stops with \"Device name missing\"";
                    Advice::error(Topic::NoDevice, message)
                        .with_fix("give the same flag to the link")
                        .at(device)
                }
                // The driver has named it, so it is newer than the model of ocloc.
                None if advice.message.ends_with(NO_SUCH_DEVICE) => {
                    let message = format!("{}, though the driver does", advice.message);
                    Advice::warning(Topic::NotJudged, message).with_fix(
                        "give a newer ocloc to `--ocloc`, or add the GPU to fwdcheck.toml",
                    )
                }
                _ => advice.at(named.or(device)),
            })
        };
        calls.filter_map(advise).collect()
    }

    fn of_finding(self, finding: &Finding, product: &Product) -> Option<Advice> {
        let topic = Topic::Forwarding(finding.rule);
        let says = |words| finding.message.contains(words);
        let device = finding
            .option
            .as_deref()
            .and_then(|it| it.strip_prefix("-device "));
        let has_gpu = product
            .devices
            .iter()
            .any(|it| it.triple() == fwdcheck_core::Triple::Gpu);
        let advice = match finding.rule {
            Rule::Ineffective => {
                let warning = Advice::warning(topic, &finding.message);
                match device.filter(|_| says("no requested target") && !has_gpu && product.builds())
                {
                    Some(rest) => code::no_aot_target(
                        rest.split(' ').next().unwrap_or(rest),
                        "the option is dropped",
                        self.ocloc,
                    ),
                    None if says("at the link") => warning.with_fix("give it to the link too"),
                    None if says("no requested target") => {
                        warning.with_fix("address it to one of the step's targets, or remove it")
                    }
                    None if says("no input is compiled") => {
                        warning.with_fix("give each compile the `-fsycl-targets=` of the link")
                    }
                    None if says("replaces it") && says("-targets=") => {
                        warning.with_fix("list all targets in one flag")
                    }
                    None if device.is_some() && says("overrides") => {
                        warning.with_fix("list all devices in one `-device`, with commas")
                    }
                    None => warning.with_fix("remove it"),
                }
            }
            // A library's variant changes the speed at most.
            Rule::Spelling | Rule::DeviceDisagreement if finding.hop != Hop::Backend => {
                return None;
            }
            _ if finding.is_error() => Advice::error(topic, &finding.message),
            _ => return None,
        };
        Some(Advice {
            option: finding.option.clone(),
            device: finding.device.clone(),
            ..advice.at(finding.flag)
        })
    }

    /// A flag without which the scenario builds. The choice of the model comes last, as it is seldom an accident.
    fn culprit(self, scenario: &Scenario) -> Result<Option<(String, FlagPlace)>, ToolchainError> {
        let is_suspect = |flag: &&Flag| {
            !matches!(
                flag.meaning(),
                Meaning::Targets | Meaning::Set(Setting::Sycl, _)
            )
        };
        let steps = scenario
            .steps
            .iter()
            .enumerate()
            .filter(|(_, it)| ArchiveStep::of(it).is_none());
        let mut suspects = Vec::new();
        for (step, args) in steps {
            let line = Invocation::parse(args);
            for flag in line
                .flags
                .iter()
                .chain(line.forwarded.iter().map(|it| &it.flag))
                .filter(is_suspect)
            {
                let start = flag.index - usize::from(flag.is_for_devices_only);
                let words = &args[start..=flag.index + usize::from(flag.separate.is_some())];
                if suspects.iter().all(|(_, known, _)| *known != words) {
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
                while let Some(at) = step.windows(words.len()).position(|it| it == words) {
                    step.drain(at..at + words.len());
                }
            }
            if Product::of_trace(&without, &self.toolchain.trace(&without)?, self.ocloc).builds() {
                return Ok(Some((fwdcheck_core::words::join_shell(words), place)));
            }
        }
        Ok(None)
    }
}
