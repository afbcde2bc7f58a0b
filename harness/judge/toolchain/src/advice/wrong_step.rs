//! Driver flags that stand at a step which ignores them.

use fwdcheck_core::flags::{Carrier, Flag, Meaning, Setting, Switch};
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
        for (step, compile) in compiles
            .iter()
            .filter(|(_, it)| !it.disables(Setting::RelocatableDeviceCode))
        {
            for flag in compile
                .flags
                .iter()
                .filter(|it| is_for_link(it) && line.with_meaning(it.meaning()).next().is_none())
            {
                if idle.iter().all(|(known, _)| *known != flag.typed)
                    && self.counts_only_at(*link, flag.typed, scenario)?
                {
                    idle.push((
                        flag.typed,
                        FlagPlace {
                            step: *step,
                            index: flag.index,
                        },
                    ));
                }
            }
        }
        let mut all = Vec::from_iter(idle.first().map(|(_, place)| {
            let flags = words::join_shell(&Vec::from_iter(idle.iter().map(|(it, _)| *it)));
            let message = format!("`{flags}` stands at the compile step only, so the backend never learns of it: this offload model takes it from the link");
            Finding::warning(Rule::Ineffective, message).about(flags).with(Detail::Idle(Idle::OnlyAtLink)).with_fix(Idle::OnlyAtLink.fix()).at(Some(*place))
        }));
        let is_compiled_with = |value: &str| {
            compiles
                .iter()
                .any(|(step, _)| scenario.steps[*step].iter().any(|it| it == value))
        };
        let for_frontend = line
            .forwarded
            .iter()
            .filter(|it| it.carrier == Carrier::Frontend && !is_compiled_with(it.flag.value()));
        all.extend(
            for_frontend
                .filter(|_| line.files.sources().next().is_none())
                .map(|it| {
                    let message = format!(
                        "`{} {}` stands at the link only, where nothing is compiled",
                        it.flag.typed,
                        it.flag.value()
                    );
                    Finding::warning(Rule::Ineffective, message)
                        .about(it.flag.value())
                        .with_fix("give it to the compile steps")
                        .at(Some(FlagPlace {
                            step: *link,
                            index: it.flag.index,
                        }))
                }),
        );
        Ok(all)
    }

    /// Whether the link runs the same jobs without `flag`, and others if it gets the flag itself.
    fn counts_only_at(
        self,
        link: usize,
        flag: &str,
        scenario: &Scenario,
    ) -> Result<bool, ToolchainError> {
        let model = self
            .toolchain
            .release()
            .map(Toolchain::from)
            .filter(|_| self.toolchain.is_real());
        let jobs = |edit: &dyn Fn(usize, &Step) -> Step| {
            let steps = Vec::from_iter(
                scenario
                    .steps
                    .iter()
                    .enumerate()
                    .map(|(at, it)| edit(at, it)),
            );
            Ok::<_, ToolchainError>(
                model
                    .as_ref()
                    .unwrap_or(self.toolchain)
                    .trace(&Scenario::new("", steps))?
                    .jobs_at(link)
                    .to_vec(),
            )
        };
        let as_it_is = jobs(&|_, step| step.clone())?;
        Ok(
            jobs(&|_, step| step.edited(|it| it.retain(|it| it != flag)))? == as_it_is
                && jobs(&|at, step| {
                    step.edited(|it| it.extend((at == link).then(|| flag.to_owned())))
                })? != as_it_is,
        )
    }
}
