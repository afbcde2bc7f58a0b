//! The optional features of a device that a kernel can need.

use std::fmt;

use serde::{Serialize, Serializer};

/// A `sycl::aspect`, by its number up to oneAPI 2025.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Aspect(pub u32);

/// The name of each that a kernel's code can need, and its numbers up to oneAPI 2025 and from 2026 on.
const NAMED: [(&str, u32, u32); 5] = [
    ("fp16", 5, 5),
    ("fp64", 6, 6),
    ("atomic64", 28, 27),
    ("ext_intel_esimd", 53, 49),
    ("ext_intel_matrix", 58, 53),
];

impl Aspect {
    pub const FP64: Self = Self(6);
    pub const ESIMD: Self = Self(53);
    pub const MATRIX: Self = Self(58);

    pub fn named(name: &str) -> Option<Self> {
        NAMED.iter().find(|it| it.0 == name).map(|it| Self(it.1))
    }

    /// The aspect that has this one's number from oneAPI 2026 on.
    pub fn renumbered(self) -> Self {
        NAMED
            .iter()
            .find(|it| it.2 == self.0)
            .map_or(self, |it| Self(it.1))
    }
}

impl fmt::Display for Aspect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match NAMED.iter().find(|it| it.1 == self.0) {
            Some((name, ..)) => f.write_str(name),
            None => write!(f, "aspect {}", self.0),
        }
    }
}

impl Serialize for Aspect {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
