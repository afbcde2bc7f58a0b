//! The ocloc model against a real ocloc.

use fwdcheck_core::Scenario;
use fwdcheck_core::devices::OclocRelease;
use fwdcheck_ocloc::{Answer, Binary, Ocloc};
use serde::{Deserialize, Serialize};

use super::difference::{Line, between};
use super::{Agreement, Disagreement, View};
use crate::generate::Sample;
use crate::ocloc_lines::ocloc_args;
use crate::shrink::shrink_words;

/// ocloc's arguments without its input and output files, as `fwdcheck ocloc --scenarios` reads them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OclocCall {
    pub id: String,
    pub args: Vec<String>,
}

impl OclocCall {
    pub fn generated(release: OclocRelease, sample: Sample, count: u64) -> Vec<Self> {
        let calls = sample.draw(ocloc_args(release), count);
        calls.map(|(id, args)| Self { id, args }).collect()
    }

    /// The call as the one step of a scenario, which is what a [`super::Tally`] keeps.
    pub fn scenario(&self) -> Scenario {
        Scenario::new(&self.id, vec![self.args.clone()])
    }
}

impl Agreement {
    /// Compares what a real ocloc made of `args` with what the model of `release` does.
    pub fn of_ocloc(real: &Answer, release: OclocRelease, args: &[String]) -> Self {
        let model = Answer::from(fwdcheck_ocloc::compile(Ocloc::model(release), args));
        if model.agrees_with(real) {
            return Self::Equal;
        }
        Self::Differs(View::Arguments, between(&lines(real), &lines(&model)))
    }
}

fn lines(answer: &Answer) -> Vec<Line> {
    let built = |binary: &Binary| {
        let ip = binary.ip.map(|ip| ip.to_string()).unwrap_or_default();
        Line::new("built", vec![ip, binary.options.clone()])
    };
    let refusal = answer
        .error
        .iter()
        .map(|error| Line::new("error", vec![error.clone()]));
    refusal.chain(answer.builds.iter().map(built)).collect()
}

impl Disagreement {
    /// [`Self::shrink`] for an ocloc call.
    pub fn shrink_ocloc_call<E>(
        &mut self,
        budget: usize,
        compare: impl Fn(&[String]) -> Result<Agreement, E>,
    ) -> Result<(), E> {
        let found = self.scenario.clone();
        self.scenario = shrink_words(&found, budget, |smaller| {
            Ok(self.adopt(compare(&smaller.steps[0])?))
        })?;
        Ok(())
    }
}
