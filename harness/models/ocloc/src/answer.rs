//! The part of a result that a real ocloc shows too, in which it and the model are compared.

use fwdcheck_core::devices::IpVersion;
use serde::{Deserialize, Serialize};

use crate::{Build, Refusal};

/// The result of one call, as recordings store it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Answer {
    pub ok: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    pub builds: Vec<Binary>,
    #[serde(skip)]
    pub timed_out: bool,
}

/// What a device binary says about itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Binary {
    /// 22.43 names the device only in a fat binary, and not always there.
    pub ip: Option<IpVersion>,
    pub options: String,
}

impl Answer {
    pub fn built(builds: Vec<Binary>) -> Self {
        Self {
            ok: true,
            error: None,
            builds,
            timed_out: false,
        }
    }

    pub fn refused(error: String) -> Self {
        Self {
            ok: false,
            error: Some(error),
            builds: Vec::new(),
            timed_out: false,
        }
    }

    /// Whether both refuse, in whatever words, or build the same as far as each tells.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let same = |(a, b): (&Binary, &Binary)| {
            a.options == b.options && a.ip.zip(b.ip).is_none_or(|(a, b)| a == b)
        };
        self.ok == other.ok
            && self.builds.len() == other.builds.len()
            && self.builds.iter().zip(&other.builds).all(same)
    }
}

impl From<Result<Vec<Build>, Refusal>> for Answer {
    fn from(result: Result<Vec<Build>, Refusal>) -> Self {
        let binary = |build: Build| Binary {
            ip: Some(build.ip),
            options: build.options,
        };
        match result {
            Ok(builds) => Self::built(builds.into_iter().map(binary).collect()),
            Err(refusal) => Self::refused(refusal.to_string()),
        }
    }
}
