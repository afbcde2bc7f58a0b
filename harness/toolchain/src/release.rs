//! The built-in releases, each a list of quirks.

use fwdcheck_trace::Quirks;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Release {
    Reference,
    OneApi2025_1,
    OneApi2025_2,
    OneApi2025_3,
    UpstreamJoined,
    UpstreamTokens,
    UpstreamRouted,
}

impl Release {
    pub const ALL: [Self; 7] = [
        Self::Reference,
        Self::OneApi2025_1,
        Self::OneApi2025_2,
        Self::OneApi2025_3,
        Self::UpstreamJoined,
        Self::UpstreamTokens,
        Self::UpstreamRouted,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Reference => "reference",
            Self::OneApi2025_1 => "oneapi-2025.1",
            Self::OneApi2025_2 => "oneapi-2025.2",
            Self::OneApi2025_3 => "oneapi-2025.3",
            Self::UpstreamJoined => "upstream-joined",
            Self::UpstreamTokens => "upstream-tokens",
            Self::UpstreamRouted => "upstream-routed",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|release| release.name().eq_ignore_ascii_case(name))
    }

    /// No build of it was at hand to hold the model against.
    pub fn is_modelled_from_source(self) -> bool {
        matches!(
            self,
            Self::UpstreamJoined | Self::UpstreamTokens | Self::UpstreamRouted
        )
    }

    pub fn quirks(self) -> Quirks {
        Quirks::NONE
    }
}
