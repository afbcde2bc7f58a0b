//! The receiver of an option.

use std::borrow::Cow;
use std::fmt;

use fwdcheck_core::Triple;
use fwdcheck_core::devices::IpVersion;
use fwdcheck_runtime::Gpu;
use serde::{Deserialize, Serialize};

/// An Intel GPU, in whatever spelling it was named, or the one receiver of any other triple.
///
/// In JSON it is its name: `pvc`, `acm-g10`, `spir64_x86_64`, `spir64`. A finding on a call for
/// several GPUs, or for one that ocloc does not know, names the `-device` value as typed.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Device {
    name: Cow<'static, str>,
    triple: Triple,
}

impl From<String> for Device {
    fn from(name: String) -> Self {
        let triple = Triple::parse(&name).unwrap_or(Triple::Gpu);
        let name = name.into();
        Self { name, triple }
    }
}

impl From<Device> for String {
    fn from(device: Device) -> Self {
        device.name.into_owned()
    }
}

impl From<IpVersion> for Device {
    fn from(ip: IpVersion) -> Self {
        let name = (ip.name()).map_or_else(|| ip.to_string().into(), Cow::Borrowed);
        let triple = Triple::Gpu;
        Self { name, triple }
    }
}

impl From<Triple> for Device {
    fn from(triple: Triple) -> Self {
        let name = triple.short_name().into();
        Self { name, triple }
    }
}

impl Device {
    pub(crate) fn as_typed(value: &str) -> Self {
        let (name, triple) = (value.to_owned().into(), Triple::Gpu);
        Self { name, triple }
    }

    pub fn triple(&self) -> Triple {
        self.triple
    }

    /// Its name in a sentence: "A770 (acm-g10)", "the JIT image".
    pub fn in_words(&self) -> String {
        let is_name = |name: &str| {
            name.starts_with(char::is_alphabetic) && !name.contains(['_', ',', ':', ' '])
        };
        match self.triple {
            Triple::Gpu if self.name == Triple::Gpu.short_name() => self.to_string(),
            Triple::Gpu if let Some(gpu) = Gpu::all().iter().find(|it| it.name == self.name) => {
                gpu.to_string()
            }
            Triple::Gpu if self.name.contains(',') => {
                format!("the ocloc call for `{}`", shortened(&self.name, 80))
            }
            Triple::Gpu if is_name(&self.name) => shortened(&self.name, 40).to_uppercase(),
            Triple::Gpu => format!("`{}`", shortened(&self.name, 40)),
            Triple::Cpu => "the CPU".to_owned(),
            triple if triple.is_jit() => "the JIT image".to_owned(),
            triple => format!("the {} image", triple.short_name()),
        }
    }

    /// "A770 (acm-g10) and B580 (bmg-g21)". A long list has ocloc's names alone.
    pub fn list_in_words(devices: &[Self]) -> String {
        const MOST_IN_FULL: usize = 4;
        let in_full = devices.len() <= MOST_IN_FULL;
        let name = if in_full {
            Self::in_words
        } else {
            Self::to_string
        };
        let names = Vec::from_iter(devices.iter().map(name));
        match names.split_last() {
            None => "nothing".to_owned(),
            Some((only, [])) => only.clone(),
            Some((last, rest)) => format!("{} and {last}", rest.join(", ")),
        }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.name)
    }
}

/// `text`, or its start.
pub fn shortened(text: &str, width: usize) -> String {
    match text.char_indices().nth(width) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
