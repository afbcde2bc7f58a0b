//! The failures that a compiler is known to have, so that fuzzing can gate it.
//!
//! A failure is known if the baseline's model has the very same one on that command line, or if the
//! baseline lists it for that line. To know a failure by its symptom alone would let each known fault
//! hide all new ones of its kind.

use fwdcheck_core::{NotJudged, Obstacle, Scenario, Trace};
use fwdcheck_rules::Hop;
use fwdcheck_rules::accepted::{Baseline, Entry, Key, NOT_JUDGED};
use fwdcheck_toolchain::{BuiltIn, ToolchainError};

use crate::Violation;

const MODEL: &str = "model";

#[derive(Clone, Debug, Default)]
pub struct Known {
    /// The built-in toolchain that has most of the compiler's faults.
    pub(crate) model: Option<BuiltIn>,
    listed: Baseline,
}

impl Known {
    /// Just the faults of `model`.
    pub fn of_model(model: Option<BuiltIn>) -> Self {
        let listed = Baseline::default();
        Self { model, listed }
    }

    pub fn of_baseline(listed: Baseline) -> Result<Self, ToolchainError> {
        let entry = listed.entries().find(|it| it.key.rule == MODEL);
        let model = entry.map(|it| {
            let (name, suggestion) = (it.key.subject.clone(), None);
            BuiltIn::named(&name).unwrap_or(Err(ToolchainError::Unknown { name, suggestion }))
        });
        let model = model.transpose()?;
        Ok(Self { model, listed })
    }

    /// A baseline of this model, and of the failures that it lacks.
    pub fn to_baseline(&self, others: impl IntoIterator<Item = Entry>) -> Baseline {
        let of_model = self.model.map(|model| Entry {
            key: key("", MODEL, &model.name()),
            message: "A failure is known if this built-in toolchain has it too.".to_owned(),
            only: Default::default(),
        });
        of_model.into_iter().chain(others).collect()
    }

    pub(crate) fn lists(&self, entry: &Entry) -> bool {
        self.listed.accepts(entry)
    }
}

fn key(place: &str, rule: &str, subject: &str) -> Key {
    Key {
        place: place.to_owned(),
        rule: rule.to_owned(),
        subject: subject.to_owned(),
    }
}

/// What a baseline lists for one violation on one command line.
pub(crate) fn entry_of(violation: &Violation, scenario: &Scenario) -> Entry {
    let finding = &violation.finding;
    let hop = finding.hop.map_or("", Hop::name);
    let place = format!("{} offload model, {hop}", violation.model);
    let rule = format!("{}[{}]", finding.severity, finding.rule);
    let backend = violation.backend.map_or("", |triple| triple.short_name());
    let instance = serde_json::json!([scenario.steps, finding.option, finding.device]);
    let hash = blake3::hash(instance.to_string().as_bytes()).to_hex();
    Entry {
        key: key(&place, &rule, backend),
        message: format!("{}: {}", finding.message, scenario.shell_line("icpx")),
        only: [format!("{hash:.10}")].into(),
    }
}

/// What an installation lacks, it lacks on any command line. Other reasons count line by line.
pub(crate) fn entry_of_obstacle(why: &NotJudged, trace: &Trace) -> Option<Entry> {
    let lacks = trace.failure.as_ref().and_then(|it| it.lacks.as_ref());
    (why.obstacle == Obstacle::Unsupported).then(|| Entry {
        key: key("", NOT_JUDGED, lacks.unwrap_or(&why.reason)),
        message: lacks.map(|_| why.reason.clone()).unwrap_or_default(),
        only: Default::default(),
    })
}
