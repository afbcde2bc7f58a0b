//! The rules on a toolchain, and the quirks that make it break them.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use fwdcheck_ocloc::Release;
use fwdcheck_rules::{Device, Finding, Hop, Report, Rule, Severity, findings};
use fwdcheck_trace::{ArchiveStep, NotJudged, Obstacle, Quirk, Quirks, Scenario, Trace};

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

    /// [`fwdcheck_rules::not_judged`], with the flags of a real compiler's `icpx.cfg`. A refusal is an
    /// answer all the same if the reference gives it too, as for a misspelt flag.
    pub fn unmodelled(&self, scenario: &Scenario, trace: &Trace) -> Option<NotJudged> {
        let why = fwdcheck_rules::not_judged(&self.configured(scenario))?;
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
        let defaults = self.default_flags();
        let mut report = fwdcheck_rules::check(&self.configured(scenario), trace, ocloc);
        for finding in &mut report.findings {
            finding.flag = finding.flag.and_then(|mut place| {
                place.index = place.index.checked_sub(defaults.len())?;
                Some(place)
            });
        }
        report
    }

    /// The findings of [`Self::check`] without their ways and places, for callers that judge many
    /// scenarios; or [`Self::unmodelled`].
    pub fn findings(
        &self,
        scenario: &Scenario,
        trace: &Trace,
        ocloc: Release,
    ) -> Result<Vec<Finding>, NotJudged> {
        let found = fwdcheck_rules::findings_if_judged(&self.configured(scenario), trace, ocloc);
        found.or_else(|_| self.unmodelled(scenario, trace).map_or(Ok(Vec::new()), Err))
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
                let trace = Self::BuiltIn(*candidate).trace(scenario).into_iter();
                let found = trace.flat_map(|trace| findings(scenario, &trace, ocloc));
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
