//! A built-in or a real compiler.

use std::borrow::Cow;

use fwdcheck_adapter::{RealCompiler, Settings};
use fwdcheck_core::config::Config;
use fwdcheck_core::flags::{Invocation, Meaning};
use fwdcheck_core::quirks::Release;
use fwdcheck_core::{
    Failure, FailureKind, Job, Obstacle, OffloadModel, RealBuild, Scenario, Step, Trace,
    Vocabulary, nearest,
};

use crate::{BuiltIn, ToolchainError};

#[derive(Debug)]
pub enum Toolchain {
    BuiltIn(BuiltIn),
    Real(Box<RealCompiler>),
}

impl From<Release> for Toolchain {
    fn from(release: Release) -> Self {
        Self::BuiltIn(release.into())
    }
}

impl Toolchain {
    /// Finds a built-in toolchain (`reference`, `reference+quirk`, `oneapi-2025.3~quirk`), or a real compiler
    /// by its path or its name on PATH. A model is what its name says, so `config` is for a real one only.
    pub fn resolve(
        name: &str,
        settings: &Settings,
        config: &Config,
    ) -> Result<Self, ToolchainError> {
        if let Some(built_in) = BuiltIn::named(name) {
            return built_in.map(Self::BuiltIn);
        }
        if name.contains('/') || which::which(name).is_ok() {
            let real = RealCompiler::open(name, settings, config)?;
            return Ok(Self::Real(Box::new(real)));
        }
        let suggestion = nearest(name, Release::ALL.map(Release::name));
        Err(ToolchainError::Unknown {
            name: name.to_owned(),
            suggestion,
        })
    }

    /// The built-in toolchain, if it is one.
    pub fn built_in(&self) -> Option<BuiltIn> {
        match self {
            Self::BuiltIn(built_in) => Some(*built_in),
            Self::Real(_) => None,
        }
    }

    /// The real compiler, if it is one.
    pub fn real(&self) -> Option<&RealCompiler> {
        match self {
            Self::BuiltIn(_) => None,
            Self::Real(real) => Some(real),
        }
    }

    pub fn is_real(&self) -> bool {
        self.real().is_some()
    }

    /// Whether it is oneAPI's compiler, intel/llvm or a model of them, and not community clang.
    pub fn is_dpcpp(&self) -> bool {
        self.real().is_none_or(RealCompiler::is_dpcpp)
    }

    /// Itself, or the model of a real compiler's release.
    pub fn model(&self) -> Option<BuiltIn> {
        self.built_in()
            .or_else(|| self.release().map(BuiltIn::from))
    }

    pub(crate) fn default_flags(&self) -> &[String] {
        self.real().map_or(&[], RealCompiler::default_flags)
    }

    /// The scenario as the driver reads it, after its own configuration files.
    pub(crate) fn configured<'s>(&self, scenario: &'s Scenario) -> Cow<'s, Scenario> {
        let mut configured = Cow::Borrowed(scenario);
        if let defaults @ [_, ..] = self.default_flags() {
            let steps = configured.to_mut().steps.iter_mut();
            for step in steps.filter(|step| step.archive().is_none()) {
                *step = defaults.iter().chain(&*step).collect();
            }
        }
        configured
    }

    pub fn config(&self) -> &Config {
        self.real().map_or(Config::NONE, RealCompiler::config)
    }

    /// The flags that it has, if it is given `scenario`.
    pub fn vocabulary(&self, scenario: &Scenario) -> Vocabulary {
        match self {
            Self::BuiltIn(built_in) => built_in.pipeline().vocabulary(scenario),
            Self::Real(real) => real.vocabulary(),
        }
    }

    /// What `--toolchain` takes to select it again.
    pub fn name(&self) -> String {
        match self {
            Self::BuiltIn(built_in) => built_in.name(),
            Self::Real(real) => real.name().to_owned(),
        }
    }

    /// [`Self::title`] for a sentence, which says whether it is real.
    pub fn in_words(&self) -> String {
        let kind = if self.is_real() { "real" } else { "simulated" };
        format!("the {kind} {}", self.title())
    }

    /// The name for a report's heading, which says what was not verified.
    pub fn title(&self) -> String {
        match self {
            Self::BuiltIn(built_in) if built_in.release.is_modelled_from_source() => {
                format!("{} (modelled from source, not verified)", built_in.name())
            }
            Self::BuiltIn(built_in) => built_in.name(),
            Self::Real(real) => format!("{} ({})", real.name(), real.version()),
        }
    }

    /// The built-in release that it is, or that its version says it should equal.
    pub fn release(&self) -> Option<Release> {
        match self {
            Self::BuiltIn(built_in) => Some(built_in.release),
            Self::Real(real) => real.release(),
        }
    }

    /// Its folder under `snapshots/`. A real release shares its model's.
    pub fn snapshot_folder(&self) -> String {
        match self {
            Self::BuiltIn(built_in) => built_in.release.name().to_owned(),
            Self::Real(real) => real.snapshot_folder(),
        }
    }

    /// Runs the steps in order, up to the first that fails.
    ///
    /// A compiler's refusal, crash or time-out is a result, in [`Trace::failure`]. An error means
    /// that the harness itself could not go on. The arguments that the configuration expects are left out.
    pub fn trace(&self, scenario: &Scenario) -> Result<Trace, ToolchainError> {
        let mut trace = self.exact_trace(scenario)?;
        self.remove_expected(&mut trace.jobs, scenario);
        Ok(trace)
    }

    fn remove_expected<'j>(
        &self,
        jobs: impl IntoIterator<Item = &'j mut Job>,
        scenario: &Scenario,
    ) {
        if !self.config().expected_arguments.is_empty() {
            jobs.into_iter()
                .for_each(|job| self.config().remove_expected(job, &scenario.steps));
        }
    }

    /// [`Self::trace`] with every argument.
    pub fn exact_trace(&self, scenario: &Scenario) -> Result<Trace, ToolchainError> {
        let mut steps = scenario.assumed_steps();
        let assumed = steps.len();
        if assumed == 0 {
            return self.trace_steps(scenario);
        }
        steps.extend_from_slice(&scenario.steps);
        let mut trace = self.trace_steps(&Scenario::new(&scenario.id, steps))?;
        trace.jobs.retain(|job| job.step >= assumed);
        trace.warnings.retain(|warning| warning.step >= assumed);
        let jobs = trace.jobs.iter_mut().map(|job| &mut job.step);
        let warnings = trace.warnings.iter_mut().map(|warning| &mut warning.step);
        let failure = trace.failure.as_mut().map(|failure| &mut failure.step);
        for step in jobs.chain(warnings).chain(failure) {
            *step = step.saturating_sub(assumed);
        }
        Ok(trace)
    }

    /// Really builds the steps that `trace` gets through. Nothing on a model, which builds nothing.
    pub fn real_build(
        &self,
        scenario: &Scenario,
        trace: &Trace,
    ) -> Result<Option<RealBuild>, ToolchainError> {
        let completed = trace
            .failure
            .as_ref()
            .map_or(scenario.steps.len(), |it| it.step);
        let (Self::Real(real), 1..) = (self, completed) else {
            return Ok(None);
        };
        let makes_syclbin = |step: &Step| step.invocation().is_some_and(Invocation::makes_syclbin);
        if let Some(step) = scenario.steps[..completed].iter().position(makes_syclbin) {
            let reason = "the images of a SYCLBIN file are not read";
            let failure = Failure::new(step, FailureKind::Unsupported, reason);
            return Ok(Some(RealBuild {
                failure: Some(failure),
                ..RealBuild::default()
            }));
        }
        let mut steps = scenario.assumed_steps();
        let assumed = steps.len();
        steps.extend_from_slice(&scenario.steps[..completed]);
        let mut real_build = real.real_build(&Scenario::new(&scenario.id, steps))?;
        real_build.renumber(|step| step.checked_sub(assumed));
        let images = real_build.programs.iter_mut().flat_map(|it| &mut it.images);
        let jobs = real_build
            .ran
            .iter_mut()
            .chain(&mut real_build.only_printed);
        self.remove_expected(jobs.chain(images.flat_map(|it| &mut it.backend)), scenario);
        Ok(Some(real_build))
    }

    /// Traces a scenario that asks for `model`. A compiler that takes the other model all the same
    /// gives [`FailureKind::Unsupported`], since a comparison would hold a model against itself.
    pub(crate) fn trace_in(
        &self,
        scenario: &Scenario,
        model: OffloadModel,
    ) -> Result<Trace, ToolchainError> {
        let mut trace = self.trace(scenario)?;
        let mut taken = (0..scenario.steps.len()).map(|it| (it, trace.model_of_step(it)));
        // With another host compiler, oneAPI 2025.3 bundles its objects in either model.
        let tells = |step: usize| {
            let bundles = |it: &Invocation| it.files.compile_only && it.has(Meaning::HostCompiler);
            !scenario.prebuilt.contains(&step)
                && !scenario.steps[step].invocation().is_some_and(bundles)
        };
        let other =
            taken.find_map(|(step, it)| Some((step, it.filter(|it| *it != model && tells(step))?)));
        if let Some((step, other)) = other {
            let (other, flag) = (other.name(), model.flag());
            let reason =
                format!("the compiler takes the {other} offload model in spite of `{flag}`");
            trace.failure = Some(Failure::new(step, FailureKind::Unsupported, reason));
        }
        Ok(trace)
    }

    /// Whether the reference too meets the `obstacle` that this one meets on `scenario`, so that the flags are its cause and
    /// a compiler is right to stop there.
    pub fn is_due_to_flags(
        &self,
        scenario: &Scenario,
        obstacle: Obstacle,
    ) -> Result<bool, ToolchainError> {
        if !matches!(obstacle, Obstacle::Refused | Obstacle::NoBackend) {
            return Ok(false);
        } else if self.built_in() == Some(Release::Reference.into()) {
            return Ok(true);
        }
        let sound = Self::from(Release::Reference).trace(scenario)?;
        Ok(sound.not_judged().is_some_and(|it| it.obstacle == obstacle))
    }

    fn trace_steps(&self, scenario: &Scenario) -> Result<Trace, ToolchainError> {
        match self {
            Self::BuiltIn(built_in) => Ok(built_in.pipeline().trace(scenario)?),
            Self::Real(real) => Ok(real.trace(scenario)?),
        }
    }
}
