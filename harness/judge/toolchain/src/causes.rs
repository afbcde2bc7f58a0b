//! The quirks that make a model break a rule.

use std::collections::{HashMap, HashSet};

use fwdcheck_core::{Quirk, Quirks, Scenario};
use fwdcheck_rules::{Device, Finding, Hop, Rule, Severity};

use crate::{BuiltIn, Evaluator, Toolchain};

/// What [`Finding::is_same_fault`] compares, and the hop.
type Fault = (Rule, Option<Hop>, Severity, Option<String>, Option<Device>);

fn fault(it: Finding) -> Fault {
    (it.rule, it.hop, it.severity, it.option, it.device)
}

impl Evaluator<'_> {
    /// For each finding, a smallest set of quirks under which it still appears on `scenario`.
    ///
    /// It is empty on a real compiler, and where the user's flags or a seeded fault are the cause. It costs a few dozen traces.
    pub fn causes(self, scenario: &Scenario, all: &[Finding]) -> Vec<Vec<Quirk>> {
        let is_quirky = |finding: &&Finding| {
            finding.rule != Rule::Ineffective && finding.rule.is_of_forwarding()
        };
        let wanted: Vec<_> = all.iter().filter(is_quirky).cloned().map(fault).collect();
        let (Some(mut model), false) = (self.toolchain.built_in(), wanted.is_empty()) else {
            return vec![Vec::new(); all.len()];
        };
        let mut faults_under: HashMap<Quirks, HashSet<Fault>> = HashMap::new();
        let mut shows = |candidate: &BuiltIn, wanted: &[Fault]| {
            let faults = faults_under.entry(candidate.quirks).or_insert_with(|| {
                let toolchain = Toolchain::BuiltIn(*candidate);
                let evaluation = Evaluator::new(&toolchain, self.ocloc).evaluate(scenario);
                let found = evaluation.into_iter().flat_map(|it| it.report.findings);
                found.map(fault).collect()
            });
            wanted.iter().all(|fault| faults.contains(fault))
        };
        // Most quirks have no part in any finding, so they are ruled out once, and in batches.
        for batch in [16, 4, 1] {
            for innocent in model.suspects().chunks(batch) {
                let fewer = innocent
                    .iter()
                    .fold(model, |it, quirk| it.with_quirk(*quirk, false));
                if shows(&fewer, &wanted) {
                    model = fewer;
                }
            }
        }
        let causes = |finding: &Finding| match is_quirky(&finding) {
            true => {
                let wanted = [fault(finding.clone())];
                model.quirks_behind(|candidate| shows(candidate, &wanted))
            }
            false => Vec::new(),
        };
        all.iter().map(causes).collect()
    }
}
