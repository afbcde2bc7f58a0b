//! The receiver of an option.

use std::borrow::Cow;
use std::fmt;

use fwdcheck_devices::IpVersion;
use fwdcheck_trace::Triple;
use serde::{Deserialize, Serialize};

use crate::excerpt::shortened;

/// An Intel GPU, in whatever spelling it was named, or the one receiver of any other triple.
///
/// In JSON it is its name: `pvc`, `acm-g10`, `spir64_x86_64`, `spir64`. A finding on a call for
/// several GPUs, or for one that ocloc does not know, names the `-device` value as typed.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Device(Cow<'static, str>);

impl From<IpVersion> for Device {
    fn from(ip: IpVersion) -> Self {
        Self(
            ip.name()
                .map_or_else(|| ip.to_string().into(), Cow::Borrowed),
        )
    }
}

impl From<Triple> for Device {
    fn from(triple: Triple) -> Self {
        Self(triple.short_name().into())
    }
}

impl Device {
    pub(crate) fn as_typed(value: &str) -> Self {
        Self(value.to_owned().into())
    }

    pub(crate) fn triple(&self) -> Triple {
        Triple::parse(&self.0).unwrap_or(Triple::Gpu)
    }

    /// Its name in a sentence: "DG1", "the JIT image".
    pub fn in_words(&self) -> String {
        let is_name = |name: &str| {
            name.starts_with(char::is_alphabetic) && !name.contains(['_', ',', ':', ' '])
        };
        match Triple::parse(&self.0) {
            Some(Triple::Gpu) => self.to_string(),
            Some(Triple::Cpu) => "the CPU backend".to_owned(),
            Some(triple) if triple.is_jit() => "the JIT image".to_owned(),
            Some(triple) => format!("the {} image", triple.short_name()),
            None if is_name(&self.0) => shortened(&self.0, 40).to_uppercase(),
            None => format!("`{}`", shortened(&self.0, 40)),
        }
    }

    /// "DG1 and PVC"; a long list ends in "and 12 more".
    pub fn list_in_words(devices: &[Self]) -> String {
        const SHOWN: usize = 4;
        let mut names: Vec<_> = devices.iter().take(SHOWN).map(Self::in_words).collect();
        if devices.len() > SHOWN {
            names[SHOWN - 1] = format!("{} more", devices.len() - (SHOWN - 1));
        }
        match names.split_last() {
            None => "nothing".to_owned(),
            Some((only, [])) => only.clone(),
            Some((last, rest)) => format!("{} and {last}", rest.join(", ")),
        }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
