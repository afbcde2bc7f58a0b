//! The rules on a toolchain, and the quirks that make it break them.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use fwdcheck_core::{ArchiveStep, NotJudged, Obstacle, Quirk, Quirks, Scenario, Trace, Witness};
use fwdcheck_ocloc::Release;
use fwdcheck_rules::{Criteria, Device, Finding, Hop, Report, Rule, Severity, UnknownArguments};

use crate::{BuiltIn, Toolchain};

/// What [`Finding::is_same_fault`] compares, and the hop.
type Fault = (Rule, Hop, Severity, Option<String>, Option<Device>);

fn fault(finding: Finding) -> Fault {
    (
        finding.rule,
        finding.hop,
        finding.severity,
        finding.option,
        finding.device,
    )
}

impl Toolchain {
    fn default_flags(&self) -> &[String] {
        match self {
            Self::Real(real) => real.default_flags(),
            Self::BuiltIn(_) => &[],
        }
    }

    /// The scenario as the driver reads it, after its own configuration files.
    fn configured<'s>(&self, scenario: &'s Scenario) -> Cow<'s, Scenario> {
        let mut configured = Cow::Borrowed(scenario);
        if let defaults @ [_, ..] = self.default_flags() {
            let steps = configured.to_mut().steps.iter_mut();
            for step in steps.filter(|step| ArchiveStep::of(step).is_none()) {
                step.splice(0..0, defaults.iter().cloned());
            }
        }
        configured
    }

    fn criteria(&self, scenario: &Scenario, ocloc: Release) -> Criteria<'_> {
        Criteria::new(ocloc, self.vocabulary(scenario), self.lessons())
    }

    /// `trace` without the arguments of ocloc that only a newer compiler has, for the model to judge.
    pub fn known_part<'t>(
        &self,
        scenario: &Scenario,
        trace: &'t Trace,
        ocloc: Release,
    ) -> Cow<'t, Trace> {
        match self.is_real() {
            true => UnknownArguments::new(&self.configured(scenario).steps, ocloc).set_aside(trace),
            false => Cow::Borrowed(trace),
        }
    }

    /// [`fwdcheck_rules::not_judged`], with the flags of a real compiler's `icpx.cfg`. A refusal is an
    /// answer all the same if the reference gives it too, as for a misspelt flag.
    pub fn unmodelled(&self, scenario: &Scenario, trace: &Trace) -> Option<NotJudged> {
        let why = self
            .criteria(scenario, Release::default())
            .not_judged(&self.configured(scenario))?;
        let is_refused = trace
            .not_judged()
            .is_some_and(|it| it.obstacle == Obstacle::Refused);
        let is_answered =
            is_refused && matches!(Self::is_due_to_flags(scenario, Obstacle::Refused), Ok(true));
        (!is_answered).then_some(why)
    }

    /// [`fwdcheck_rules::check`], with a real compiler's `icpx.cfg` counted among the user's flags.
    ///
    /// A finding whose flag stands in that file has no [`Finding::flag`].
    pub fn check(&self, scenario: &Scenario, trace: &Trace, ocloc: Release) -> Report {
        let (configured, known) = (
            self.configured(scenario),
            self.known_part(scenario, trace, ocloc),
        );
        let mut report = self.criteria(scenario, ocloc).check(&configured, &known);
        if self.is_real() {
            report
                .findings
                .extend(UnknownArguments::new(&configured.steps, ocloc).findings(trace));
        }
        self.place_in_typed_steps(&mut report.findings);
        report
    }

    fn place_in_typed_steps(&self, findings: &mut [Finding]) {
        for finding in findings {
            finding.flag = finding.flag.and_then(|mut place| {
                place.index = place.index.checked_sub(self.default_flags().len())?;
                Some(place)
            });
        }
    }

    /// The findings of [`Self::check`] without their ways and unknown arguments, for callers that judge
    /// many scenarios; or [`Self::unmodelled`].
    pub fn findings(
        &self,
        scenario: &Scenario,
        trace: &Trace,
        ocloc: Release,
    ) -> Result<Vec<Finding>, NotJudged> {
        let known = self.known_part(scenario, trace, ocloc);
        let found = self
            .criteria(scenario, ocloc)
            .findings(&self.configured(scenario), &known);
        let mut found =
            found.or_else(|_| self.unmodelled(scenario, trace).map_or(Ok(Vec::new()), Err))?;
        self.place_in_typed_steps(&mut found);
        Ok(found)
    }

    /// [`fwdcheck_rules::check_program`] on the [`Self::known_part`] of both the words and the product.
    pub fn check_program(
        &self,
        scenario: &Scenario,
        trace: &Trace,
        said: &[Finding],
        witness: &Witness,
        ocloc: Release,
    ) -> Vec<Finding> {
        let (configured, mut witness) = (self.configured(scenario), witness.clone());
        let unknown = UnknownArguments::new(&configured.steps, ocloc);
        // One that the compiler does not announce is a difference between the two.
        let announced = unknown.list(trace);
        let images = witness.programs.iter_mut().flat_map(|it| &mut it.images);
        for job in images
            .flat_map(|it| &mut it.backend)
            .filter(|_| !announced.is_empty())
        {
            *job = unknown.set_aside_in(job).into_owned();
        }
        fwdcheck_rules::check_program(&unknown.set_aside(trace), said, &witness, ocloc)
    }

    /// A smallest set of quirks under which `finding` still appears on `scenario`.
    ///
    /// It is empty on a real compiler, and where the user's flags or a seeded fault are the cause.
    /// It costs a few dozen traces.
    pub fn causes(&self, scenario: &Scenario, finding: &Finding, ocloc: Release) -> Vec<Quirk> {
        (self.causes_of_each(scenario, std::slice::from_ref(finding), ocloc)).concat()
    }

    /// [`Self::causes`] for each finding. Findings with one cause share their traces.
    pub fn causes_of_each(
        &self,
        scenario: &Scenario,
        all: &[Finding],
        ocloc: Release,
    ) -> Vec<Vec<Quirk>> {
        let is_quirky = |finding: &&Finding| finding.rule != Rule::Ineffective;
        let wanted: Vec<_> = all.iter().filter(is_quirky).cloned().map(fault).collect();
        let (&Self::BuiltIn(mut suspects), false) = (self, wanted.is_empty()) else {
            return vec![Vec::new(); all.len()];
        };
        let mut faults_under: HashMap<Quirks, HashSet<Fault>> = HashMap::new();
        let mut shows = |candidate: &BuiltIn, wanted: &[Fault]| {
            let faults = faults_under.entry(candidate.quirks).or_insert_with(|| {
                let model = Self::BuiltIn(*candidate);
                let trace = model.trace(scenario).into_iter();
                let found =
                    trace.flat_map(|it| model.findings(scenario, &it, ocloc).unwrap_or_default());
                found.map(fault).collect()
            });
            wanted.iter().all(|fault| faults.contains(fault))
        };
        // Most quirks have no part in any finding, so they are ruled out once, and in batches.
        for batch in [16, 4, 1] {
            let (faults, conventions): (Vec<_>, Vec<_>) =
                suspects.quirks.iter().partition(|quirk| quirk.is_fault());
            for innocent in [conventions, faults].concat().chunks(batch) {
                let quirks = innocent
                    .iter()
                    .copied()
                    .fold(suspects.quirks, Quirks::without);
                let fewer = BuiltIn { quirks, ..suspects };
                if shows(&fewer, &wanted) {
                    suspects = fewer;
                }
            }
        }
        let causes = |finding: &Finding| match is_quirky(&finding) {
            true => {
                let wanted = [fault(finding.clone())];
                suspects.quirks_behind(|candidate| shows(candidate, &wanted))
            }
            false => Vec::new(),
        };
        all.iter().map(causes).collect()
    }
}
