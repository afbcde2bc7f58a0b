//! The ways in which a release differs from the reference toolchain.

use std::fmt;

use serde::{Serialize, Serializer};

/// Whether a quirk changes what a device gets, or only how the tools say it.
#[derive(Clone, Copy, PartialEq)]
enum Effect {
    Fault,
    Convention,
}

macro_rules! quirks {
    ($($effect:ident $variant:ident $name:literal $summary:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Quirk {
            $(#[doc = $summary] $variant,)*
        }

        impl Quirk {
            pub const ALL: &[Self] = &[$(Self::$variant),*];
        }

        const ROWS: &[(Effect, &str, &str)] = &[$((Effect::$effect, $name, $summary)),*];
    };
}

quirks! {
    Fault PooledLinkOptions "pooled-link-options"
        "Link-time options reach the wrapper per triple, so every GPU gets those of all the others."
    Convention ToolArgDialect "tool-arg-dialect"
        "Link-time options travel as one string per tool, in `--gpu-tool-arg=` and its like."
}

impl Quirk {
    pub fn name(self) -> &'static str {
        ROWS[self as usize].1
    }

    /// One sentence on what a toolchain with this quirk does.
    pub fn summary(self) -> &'static str {
        ROWS[self as usize].2
    }

    /// Whether it breaks a rule. The others are conventions, which only snapshots show.
    pub fn is_fault(self) -> bool {
        ROWS[self as usize].0 == Effect::Fault
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|quirk| quirk.name() == name)
    }
}

impl fmt::Display for Quirk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Serialize for Quirk {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// A set of quirks. The empty set is the reference toolchain.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Quirks(u128);

impl Quirks {
    pub const NONE: Self = Self(0);

    pub const fn has(self, quirk: Quirk) -> bool {
        self.0 & (1 << quirk as u32) != 0
    }

    pub const fn with(self, quirk: Quirk) -> Self {
        Self(self.0 | (1 << quirk as u32))
    }

    pub const fn without(self, quirk: Quirk) -> Self {
        Self(self.0 & !(1 << quirk as u32))
    }

    pub fn iter(self) -> impl Iterator<Item = Quirk> {
        Quirk::ALL
            .iter()
            .copied()
            .filter(move |quirk| self.has(*quirk))
    }
}

impl FromIterator<Quirk> for Quirks {
    fn from_iter<I: IntoIterator<Item = Quirk>>(quirks: I) -> Self {
        quirks.into_iter().fold(Self::NONE, Self::with)
    }
}
