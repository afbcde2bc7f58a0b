//! The receiver of an option.

use std::fmt;

use serde::{Deserialize, Serialize};

/// An Intel GPU, in whatever spelling it was named, or the one receiver of any other triple.
///
/// In JSON it is its name: `pvc`, `acm-g10`, `spir64_x86_64`, `spir64`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Device(String);

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
