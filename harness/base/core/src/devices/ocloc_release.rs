//! The releases of ocloc that are modelled, as data.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize, Serializer};

use crate::devices::{Catalogue, NewGpu};

/// A way in which a release differs from the newest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OclocQuirk {
    /// Repeated `-options` do not add up.
    LastOptionsWin,
    /// It lacks `-device_options`, `-o` and some rarer options.
    FewerOptions,
    /// A PCI id is read as typed: `0X0BD5` is none.
    IdsAsTyped,
    /// `-revision_id` picks no stepping.
    RevisionIgnored,
    /// An IP version cannot be one integer.
    DottedVersionsOnly,
    /// It hands no device to an older ocloc, so it checks each name and version itself.
    NoOlderOcloc,
    /// A range that selects nothing is an empty selection, not an unknown range.
    EmptyRangesPass,
    /// It compiles in spite of `--help`.
    HelpCompiles,
    /// zebin is one format of several.
    OtherFormats,
    LlvmInputIgnored,
    /// An unknown device is reported as a lack of "HW Info".
    AsksForHardwareInfo,
    /// In a list, a name has to be spelt as listed: `acm_g10` is refused there.
    ListsTakeNoUnderscores,
    /// Another library builds the devices before Gen12. It takes a name only as listed, and with an
    /// output such as `a.out`, its builds are missing from a fat binary.
    LegacyLibrary,
}

/// Each row names the files `data/vector-options-NAME.txt`, and `data/ocloc-NAME.txt` from old to new.
macro_rules! releases {
    ($($(#[$attribute:meta])* $variant:ident $name:literal $vector:literal [$($devices:literal),+] [$($quirk:ident),*])*) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
        pub enum OclocRelease {
            $($(#[$attribute])* #[serde(rename = $name)] $variant,)*
        }

        impl OclocRelease {
            /// The modelled ones. Those without a legacy library come first, the newest first.
            pub const ALL: [Self; [$($name),*].len()] = [$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            pub fn has(self, quirk: OclocQuirk) -> bool {
                match self {
                    $(Self::$variant => [$(OclocQuirk::$quirk),*].contains(&quirk),)*
                }
            }

            pub fn catalogue(self) -> &'static Catalogue {
                match self {
                    $(Self::$variant => {
                        static CATALOGUE: LazyLock<Catalogue> =
                            LazyLock::new(|| OclocRelease::$variant.catalogue_with(&[]));
                        &CATALOGUE
                    })*
                }
            }

            fn device_rows(self) -> &'static str {
                match self {
                    $(Self::$variant => concat!($(include_str!(concat!("../../data/ocloc-", $devices, ".txt"))),+),)*
                }
            }

            /// The options that its vector compiler takes, as their file lists them.
            pub fn vector_options(self) -> &'static str {
                match self {
                    $(Self::$variant => include_str!(concat!("../../data/vector-options-", $vector, ".txt")),)*
                }
            }
        }
    };
}

releases! {
    /// Modelled from source, not verified.
    V26_31 "26.31" "26.27" ["26.27"] []
    #[default]
    V26_27 "26.27" "26.27" ["26.27"] [ListsTakeNoUnderscores]
    V22_43 "22.43" "22.43" ["22.43"] [
        LastOptionsWin, FewerOptions, IdsAsTyped, RevisionIgnored, DottedVersionsOnly, NoOlderOcloc,
        EmptyRangesPass, HelpCompiles, OtherFormats, LlvmInputIgnored, AsksForHardwareInfo
    ]
    V26_27Legacy "26.27+legacy" "26.27" ["legacy", "26.27"] [ListsTakeNoUnderscores, LegacyLibrary]
}

impl OclocRelease {
    /// Its catalogue, with `gpus` in it.
    pub fn catalogue_with(self, gpus: &[NewGpu]) -> Catalogue {
        Catalogue::parse(self.device_rows(), gpus)
    }
}

impl Serialize for OclocRelease {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("ocloc `{0}` is not simulated; the releases are {known}", known = OclocRelease::ALL.map(OclocRelease::name).join(", "))]
pub struct UnknownOclocRelease(String);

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
            "ocloc `26.270` is not simulated; the releases are 26.31, 26.27, 22.43, 26.27+legacy"
        );
    }
}
