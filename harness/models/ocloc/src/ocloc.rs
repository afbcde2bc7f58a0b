//! The ocloc that decides what is built: a model of a release, or a real one in its place.

use std::fmt;
use std::sync::{LazyLock, OnceLock};

use foldhash::HashMap;
use fwdcheck_core::devices::{Catalogue, IpVersion, NewGpu, OclocQuirk, OclocRelease};

/// A real ocloc, which is asked in place of the model.
pub trait Oracle: Send + Sync {
    fn version(&self) -> &str;

    /// Each GPU that it builds, if the binary tells, with its options; or its refusal.
    fn ask(&self, args: &[&str]) -> Result<Vec<(Option<IpVersion>, String)>, String>;

    /// The first failure of the machine. It passed for a refusal, so no answer since then counts.
    fn trouble(&self) -> Option<&str>;
}

pub struct Ocloc {
    /// A real one's options are read as this release reads them.
    pub release: OclocRelease,
    /// In place of the release's own, if `fwdcheck.toml` adds GPUs.
    catalogue: Option<Catalogue>,
    real: Option<Box<dyn Oracle>>,
    pub(crate) usual_spellings: OnceLock<HashMap<String, IpVersion>>,
}

impl Ocloc {
    pub fn new(release: OclocRelease, gpus: &[NewGpu], real: Option<Box<dyn Oracle>>) -> Self {
        let catalogue = (!gpus.is_empty()).then(|| release.catalogue_with(gpus));
        Self {
            release,
            catalogue,
            real,
            usual_spellings: OnceLock::new(),
        }
    }

    /// In the order of [`OclocRelease::ALL`].
    pub fn models() -> &'static [Self] {
        static MODELS: LazyLock<Vec<Ocloc>> =
            LazyLock::new(|| OclocRelease::ALL.map(|it| Ocloc::new(it, &[], None)).into());
        &MODELS
    }

    pub fn model(release: OclocRelease) -> &'static Self {
        &Self::models()[release as usize]
    }

    /// The model of the default release, which knows every option.
    pub fn usual() -> &'static Self {
        Self::model(OclocRelease::default())
    }

    pub fn has(&self, quirk: OclocQuirk) -> bool {
        self.release.has(quirk)
    }

    pub fn catalogue(&self) -> &Catalogue {
        self.catalogue
            .as_ref()
            .unwrap_or_else(|| self.release.catalogue())
    }

    pub fn oracle(&self) -> Option<&dyn Oracle> {
        self.real.as_deref()
    }
}

impl fmt::Display for Ocloc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.real {
            Some(real) => write!(f, "{} (real)", real.version()),
            None => self.release.fmt(f),
        }
    }
}

impl fmt::Debug for Ocloc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
