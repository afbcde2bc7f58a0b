//! Traces of a real compiler, kept by the content of all that can change them.
//!
//! It only ever saves time: an entry that cannot be read or written is as good as none.

use std::env;
use std::path::{Path, PathBuf};

use fwdcheck_compiler::Pipeline;
use fwdcheck_core::flags::InputKind;
use fwdcheck_core::quirks::Release;
use fwdcheck_core::{Failure, FailureKind, Scenario};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::checked::{read_checked, write_checked};
use super::identity;
use super::installation::Installation;

/// Raise it with any change that gives another trace for the same compiler.
const ADAPTER_VERSION: u32 = 21;

#[derive(Debug)]
pub struct Cache {
    /// This compiler's entries.
    folder: PathBuf,
}

impl Cache {
    pub fn open(installation: &Installation) -> Option<Self> {
        let (cache, identity) = Self::identify(installation)?;
        record_of(&installation.driver)?.keep(&(identity, installation));
        Some(cache)
    }

    /// What `driver` said of itself in an earlier run, if nothing in it has changed since. A repeat
    /// run then starts no program at all.
    pub fn recall(driver: &Path) -> Option<(Installation, Self)> {
        let (recorded, mut installation): (String, Installation) = record_of(driver)?.load()?;
        installation.read_default_flags().ok()?;
        let (cache, identity) = Self::identify(&installation)?;
        (identity == recorded).then_some((installation, cache))
    }

    fn identify(installation: &Installation) -> Option<(Self, String)> {
        let identity = identity::of(installation, &file_hashes()?)?.to_string();
        let folder = versioned_root()?.join(&identity);
        Some((Self { folder }, identity))
    }

    /// `expanded` is `typed` with its response files read.
    pub fn entry(&self, typed: &Scenario, expanded: &Scenario) -> Entry {
        // The driver looks for a bare word itself, and finds it if it is an absolute path.
        let inputs = expanded.invocations().flat_map(|(_, it)| &it.files.inputs);
        let words = inputs.filter(|input| input.kind == InputKind::Unknown);
        let found: Vec<_> = words.map(|input| Path::new(input.path).exists()).collect();
        let key = serde_json::json!([typed.steps, expanded.steps, found]).to_string();
        Entry::of_key(&self.folder, &key)
    }
}

/// Where the hashes of files are kept between runs.
pub fn file_hashes() -> Option<PathBuf> {
    Some(versioned_root()?.join("files"))
}

pub fn folder_of_ocloc(program: &Path, said: &[u8]) -> Option<PathBuf> {
    let identity = identity::of_ocloc(program, said, &file_hashes()?)?;
    Some(versioned_root()?.join(format!("ocloc-{identity}")))
}

fn record_of(driver: &Path) -> Option<Entry> {
    let name = blake3::hash(driver.as_os_str().as_encoded_bytes());
    Some(Entry(versioned_root()?.join(format!("driver-{name}"))))
}

fn versioned_root() -> Option<PathBuf> {
    let version = format!("{}-{ADAPTER_VERSION}", env!("CARGO_PKG_VERSION"));
    Some(root()?.join("traces").join(version))
}

fn root() -> Option<PathBuf> {
    let folder = |name| {
        let value = env::var_os(name).filter(|value| !value.is_empty());
        value.map(PathBuf::from)
    };
    let shared = || folder("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
    folder("FWDCHECK_CACHE_DIR").or_else(|| Some(shared()?.join("fwdcheck")))
}

pub struct Entry(PathBuf);

impl Entry {
    pub fn of_key(folder: &Path, key: &str) -> Self {
        Self(folder.join(blake3::hash(key.as_bytes()).to_string()))
    }

    /// The entry for the real build of the same scenario.
    pub fn of_real_build(self) -> Self {
        Self(self.0.with_extension("built"))
    }

    pub fn keep(&self, content: &impl Serialize) {
        if let Ok(json) = serde_json::to_vec(content) {
            write_checked(&self.0, &json);
        }
    }

    pub fn load<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_slice(&read_checked(&self.0)?).ok()
    }
}

/// A machine can make any tool fail in any words, and only for today. So a failure is put down to
/// the flags only if a model, which needs no machine, fails on them in the same words.
pub fn is_modelled(failure: &Failure, scenario: &Scenario) -> bool {
    let is_same = |other: Failure| {
        (other.step, other.kind, other.reason()) == (failure.step, failure.kind, failure.reason())
    };
    let fails_alike = |release: Release| {
        let (quirks, fault) = (release.quirks(), None);
        let modelled = Pipeline { quirks, fault }.trace(scenario);
        modelled.is_ok_and(|trace| trace.failure.is_some_and(is_same))
    };
    matches!(failure.kind, FailureKind::Refused | FailureKind::ToolFailed)
        && Release::ALL.into_iter().any(fails_alike)
}
