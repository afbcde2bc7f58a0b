//! The releases of ocloc whose devices are known.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::Catalogue;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum OclocRelease {
    #[default]
    #[serde(rename = "26.27")]
    V26_27,
    #[serde(rename = "22.43")]
    V22_43,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("ocloc `{0}` is not modelled; the releases are {known}", known = OclocRelease::ALL.map(OclocRelease::name).join(" and "))]
pub struct UnknownOclocRelease(String);

impl OclocRelease {
    /// Newest first.
    pub const ALL: [Self; 2] = [Self::V26_27, Self::V22_43];

    pub fn name(self) -> &'static str {
        match self {
            Self::V26_27 => "26.27",
            Self::V22_43 => "22.43",
        }
    }

    pub fn catalogue(self) -> &'static Catalogue {
        static V26_27: LazyLock<Catalogue> =
            LazyLock::new(|| Catalogue::parse(include_str!("../data/ocloc-26.27.txt")));
        static V22_43: LazyLock<Catalogue> =
            LazyLock::new(|| Catalogue::parse(include_str!("../data/ocloc-22.43.txt")));
        match self {
            Self::V26_27 => &V26_27,
            Self::V22_43 => &V22_43,
        }
    }
}

impl fmt::Display for OclocRelease {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Takes `26.27`, or a whole version as ocloc prints it: `26.27.039122`.
impl FromStr for OclocRelease {
    type Err = UnknownOclocRelease;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::ALL
            .into_iter()
            .find(|release| {
                text.strip_prefix(release.name())
                    .is_some_and(|build| build.is_empty() || build.starts_with('.'))
            })
            .ok_or_else(|| UnknownOclocRelease(text.to_owned()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_release_is_named_with_or_without_its_build() {
        assert_eq!("22.43".parse(), Ok(OclocRelease::V22_43));
        assert_eq!("26.27.039122".parse(), Ok(OclocRelease::V26_27));
        assert_eq!(
            "26.270".parse::<OclocRelease>().unwrap_err().to_string(),
            "ocloc `26.270` is not modelled; the releases are 26.27 and 22.43"
        );
    }
}
