//! One build's binaries against another's, by kernel and device.

use fwdcheck_core::program::{Program, Target};
use fwdcheck_rules::wanted::WantedDevices;
use fwdcheck_rules::{Comparison, kernels_in_words};
use serde::Serialize;

use super::costs::{self, Growth, NewSpills};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Compared {
    #[serde(flatten)]
    pub comparison: Comparison,
    /// This and the next change no verdict.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub new_spills: Vec<NewSpills>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub growth: Vec<Growth>,
}

/// Why no difference is seen, though there may be one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotComparable {
    #[error("neither side holds a SYCL kernel")]
    NoKernels,
    #[error("no difference shows, but the binaries do not name their GPU, as with ocloc 22.43")]
    UnnamedGpu,
    #[error("no difference shows, but images of the target {0} are not compared")]
    UnknownTarget(Target),
    #[error("no difference shows, but {0}")]
    NotSimulated(String),
}

pub fn compare(
    old: &Program,
    new: &Program,
    wanted: &WantedDevices,
) -> Result<Compared, NotComparable> {
    let mut comparison = fwdcheck_rules::compare(old, new, &wanted.gpus());
    for change in comparison.changes.iter_mut().filter(|it| it.is_partial) {
        change.message += &format!(", for {}", kernels_in_words(&change.kernels));
    }
    comparison
        .changes
        .sort_by(|a, b| (a.kind, &a.message).cmp(&(b.kind, &b.message)));
    let mut images = old.images.iter().chain(&new.images);
    let mut builds = images.clone().flat_map(|it| &it.builds);
    if comparison.changes.is_empty() {
        if !old.has_kernels() && !new.has_kernels() {
            return Err(NotComparable::NoKernels);
        } else if builds.any(|it| it.ip.is_none()) {
            return Err(NotComparable::UnnamedGpu);
        } else if let Some(image) = images.find(|it| it.target.triple().is_none()) {
            return Err(NotComparable::UnknownTarget(image.target.clone()));
        } else if let Some(why) = wanted.not_simulated() {
            return Err(NotComparable::NotSimulated(why));
        }
    }
    Ok(Compared {
        comparison,
        new_spills: costs::new_spills(old, new),
        growth: costs::growth(old, new),
    })
}
