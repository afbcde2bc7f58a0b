//! The version of a GPU's design: the one name of a device that has no aliases.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// `architecture.release.revision`, such as `12.60.7`, ordered from old to new.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct IpVersion(u32);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not an IP version such as 12.60.7")]
pub struct InvalidIpVersion(String);

impl IpVersion {
    /// Packs the parts as the hardware does, cut to 10, 8 and 6 bits.
    pub const fn new(architecture: u32, release: u32, revision: u32) -> Self {
        Self((architecture & 0x3ff) << 22 | (release & 0xff) << 14 | revision & 0x3f)
    }

    /// From the one integer that Level Zero reports and `-device` takes.
    pub const fn from_bits(bits: u32) -> Self {
        Self(bits)
    }

    pub const fn bits(self) -> u32 {
        self.0
    }

    pub const fn architecture(self) -> u32 {
        self.0 >> 22
    }

    pub const fn release(self) -> u32 {
        self.0 >> 14 & 0xff
    }

    /// The stepping.
    pub const fn revision(self) -> u32 {
        self.0 & 0x3f
    }

    pub const fn with_revision(self, revision: u32) -> Self {
        Self::new(self.architecture(), self.release(), revision)
    }

    /// Measured on sycl-post-link 2025.3: the GPUs from Ice Lake to Alchemist have no fp64.
    pub const fn has_fp64(self) -> bool {
        !matches!((self.architecture(), self.release()), (11, _) | (12, ..60))
    }

    /// Whether it converts bfloat16 in hardware: GPUs with XMX units do.
    pub const fn has_native_bfloat16(self) -> bool {
        matches!(
            (self.architecture(), self.release()),
            (12, 50..=60 | 74) | (20.., _)
        )
    }

    /// Whether they differ in their stepping at most.
    pub fn is_same_chip(self, other: Self) -> bool {
        self.with_revision(0) == other.with_revision(0)
    }

    /// Whether it is a stepping of PVC. `pvc-vg` (12.61.7) is not, though its [`crate::devices::Product`] is PVC.
    pub const fn is_pvc(self) -> bool {
        self.architecture() == 12 && self.release() == 60
    }
}

impl fmt::Display for IpVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}.{}.{}",
            self.architecture(),
            self.release(),
            self.revision()
        )
    }
}

impl fmt::Debug for IpVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Takes three decimal numbers that fit their fields.
impl FromStr for IpVersion {
    type Err = InvalidIpVersion;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut parts = text.splitn(3, '.');
        let mut part = |limit: u32| {
            parts
                .next()
                .filter(|part| !part.starts_with('+'))
                .and_then(|part| part.parse().ok())
                .filter(|number| *number < limit)
                .ok_or_else(|| InvalidIpVersion(text.to_owned()))
        };
        Ok(Self::new(part(1 << 10)?, part(1 << 8)?, part(1 << 6)?))
    }
}

impl TryFrom<String> for IpVersion {
    type Error = InvalidIpVersion;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<IpVersion> for String {
    fn from(ip: IpVersion) -> Self {
        ip.to_string()
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[test]
    fn the_dotted_form_and_the_integer_are_one_value() {
        let pvc = IpVersion::from_bits(51_314_695);
        assert_eq!("12.60.7".parse(), Ok(pvc));
        assert_eq!(pvc.to_string(), "12.60.7");
    }

    #[rstest]
    fn other_text_is_refused(
        #[values("", "12.60", "12.60.7.1", "12.60.64", "12..7", "12.+60.7", "pvc")] text: &str,
    ) {
        assert!(text.parse::<IpVersion>().is_err());
    }

    #[rstest]
    #[case("12.60.7", Some("pvc"), true)]
    #[case("12.60.0", Some("pvc-xl-a0"), true)]
    #[case("12.61.7", Some("pvc-vg"), false)]
    #[case("9.0.9", Some("skl"), false)]
    #[case("99.1.0", None, false)]
    fn a_version_knows_its_device(
        #[case] ip: IpVersion,
        #[case] name: Option<&str>,
        #[case] is_pvc: bool,
    ) {
        assert_eq!((ip.name(), ip.is_pvc()), (name, is_pvc));
    }
}
