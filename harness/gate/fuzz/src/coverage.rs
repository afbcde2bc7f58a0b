//! How much of a fuzzing run was judged.

use std::collections::{BTreeMap, BTreeSet};

use fwdcheck_core::{NotJudged, Obstacle, OffloadModel};

use crate::Gaps;

/// What one case showed.
pub(crate) enum Reach {
    /// The options' way to a backend, or a broken rule.
    Whole,
    /// The compiler refuses the flags or runs no backend, as the reference does.
    RightStop,
    None(NotJudged),
}

/// Counts by offload model and obstacle, so its size does not grow with the number of cases.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    judged: u64,
    /// The models in which a case was seen whole.
    seen: BTreeSet<OffloadModel>,
    /// Each with the reason of the first such case.
    not_judged: BTreeMap<(OffloadModel, Obstacle), (u64, String)>,
    /// Those of them that the compiler or its installation is the cause of.
    pub gaps: Gaps,
}

impl Coverage {
    pub(crate) fn note(&mut self, model: OffloadModel, reach: Reach) {
        match reach {
            Reach::Whole => {
                self.judged += 1;
                self.seen.insert(model);
            }
            Reach::RightStop => self.judged += 1,
            Reach::None(NotJudged { obstacle, reason }) => {
                let entry = self.not_judged.entry((model, obstacle));
                entry.or_insert((0, reason)).0 += 1;
            }
        }
    }

    /// Adds the cases that came after its own.
    pub(crate) fn append(&mut self, later: Self) {
        self.judged += later.judged;
        self.seen.extend(later.seen);
        self.gaps.append(later.gaps);
        for (key, (count, reason)) in later.not_judged {
            self.not_judged.entry(key).or_insert((0, reason)).0 += count;
        }
    }

    pub fn judged(&self) -> u64 {
        self.judged
    }

    /// How many cases each obstacle kept from being judged in each model, and the first one's reason.
    pub fn not_judged(&self) -> impl Iterator<Item = (OffloadModel, u64, NotJudged)> {
        self.not_judged
            .iter()
            .map(|(&(model, obstacle), (count, reason))| {
                (model, *count, NotJudged::new(obstacle, reason))
            })
    }

    /// An offload model with cases that were not judged, and none in which an option was seen to
    /// arrive. A compiler that refuses everything is right about the lines that are wrong.
    pub fn unseen_model(&self) -> Option<OffloadModel> {
        let mut models = self.not_judged.keys().map(|(model, _)| *model);
        models.find(|model| !self.seen.contains(model))
    }
}
