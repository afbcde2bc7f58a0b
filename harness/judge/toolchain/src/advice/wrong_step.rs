//! Driver flags that stand at a step which ignores them.

use fwdcheck_core::flags::{Carrier, Flag, Forwarded, Meaning, Setting, Switch};
use fwdcheck_core::{Scenario, Step, words};
use fwdcheck_rules::{Detail, Finding, FlagPlace, Idle, Rule};

use crate::{Evaluator, Toolchain, ToolchainError};

/// `-g` and `-O0` are left out, as they do their work in the compile step too.
fn is_for_link(flag: &Flag) -> bool {
    match flag.meaning() {
        Meaning::Switch(switch, is_on) => {
            is_on && !matches!(switch, Switch::Debug | Switch::NoOptimisation)
        }
        Meaning::Set(Setting::Compression | Setting::DefaultSpecConstants, is_on) => is_on,
        meaning => matches!(meaning, Meaning::RegisterMode | Meaning::CodeSplit),
    }
}

impl Evaluator<'_> {
    /// The model is asked, as each release and offload model has its own ways.
    pub(super) fn at_wrong_step(self, scenario: &Scenario) -> Result<Vec<Finding>, ToolchainError> {
        let steps = Vec::from_iter(scenario.invocations().filter(|(_, it)| it.offloads()));
        let (compiles, links): (Vec<_>, Vec<_>) =
            steps.iter().partition(|(_, it)| it.files.compile_only);
        let ([(link, line)], false) = (&links[..], compiles.is_empty()) else {
            return Ok(Vec::new());
        };
        let mut idle = Vec::<(&str, FlagPlace)>::new();
        for &(step, compile) in &compiles {
            for flag in compile.flags.iter().filter(|it| is_for_link(it)) {
                if !compile.disables(Setting::RelocatableDeviceCode)
                    && !line.has(flag.meaning())
                    && idle.iter().all(|(known, _)| *known != flag.typed)
                    && self.counts_only_at(*link, flag.typed, scenario)?
                {
                    let index = flag.index;
                    idle.push((flag.typed, FlagPlace { step, index }));
                }
            }
        }
        let mut all = Vec::from_iter(idle.first().map(|(_, place)| {
            let flags = words::join_shell(&Vec::from_iter(idle.iter().map(|(it, _)| *it)));
            let message = format!("`{flags}` stands at the compile step only, so the backend never learns of it: this offload model takes it from the link");
            Finding::warning(Rule::Ineffective, message).about(flags).with(Detail::Idle(Idle::OnlyAtLink)).with_fix(Idle::OnlyAtLink.fix()).at(Some(*place))
        }));
        let compiled_with = compiles.iter().flat_map(|(step, _)| &scenario.steps[*step]);
        for Forwarded { flag, carrier, .. } in &line.forwarded {
            let (typed, value) = (flag.typed, flag.value());
            if *carrier == Carrier::Frontend
                && line.files.sources().next().is_none()
                && compiled_with.clone().all(|it| it != value)
            {
                let message =
                    format!("`{typed} {value}` stands at the link only, where nothing is compiled");
                let (step, index) = (*link, flag.index);
                let advice = Finding::warning(Rule::Ineffective, message)
                    .about(value)
                    .with_fix("give it to the compile steps");
                all.push(advice.at(Some(FlagPlace { step, index })));
            }
        }
        Ok(all)
    }

    /// Whether the link runs the same jobs without `flag`, and others if it gets the flag itself.
    fn counts_only_at(
        self,
        link: usize,
        flag: &str,
        scenario: &Scenario,
    ) -> Result<bool, ToolchainError> {
        let model = self.toolchain.model().map(Toolchain::BuiltIn);
        let toolchain = model.as_ref().unwrap_or(self.toolchain);
        let jobs = |steps: Vec<Step>| {
            let trace = toolchain.trace(&Scenario::new("", steps));
            trace.map(|it| it.jobs_at(link).to_vec())
        };
        let remove = |step: &Step| step.edited(|words| words.retain(|it| it != flag));
        let without = scenario.steps.iter().map(remove).collect();
        let mut at_link = scenario.steps.clone();
        at_link[link] = at_link[link].edited(|words| words.push(flag.to_owned()));
        let as_it_is = jobs(scenario.steps.clone())?;
        Ok(jobs(without)? == as_it_is && jobs(at_link)? != as_it_is)
    }
}
