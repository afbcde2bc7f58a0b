//! An installed compiler, traced through its cache.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use fwdcheck_core::config::Config;
use fwdcheck_core::quirks::Release;
use fwdcheck_core::{Job, RealBuild, Scenario, Trace, Vocabulary, response_files};

use crate::cache::{self, Cache};
use crate::compile::Compiled;
use crate::installation::{self, Family, Installation};
use crate::shared::Shared;
use crate::{HOST_COMPILER, RealError, identity, real_build, replay, support};

/// How real tools are run.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub timeout: Duration,
    pub cache: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(120),
            cache: true,
        }
    }
}

#[derive(Debug)]
pub struct RealCompiler {
    name: String,
    pub(crate) shared: Shared,
    may_cache: bool,
    /// Opened on first use, as that may hash the whole compiler.
    cache: OnceLock<Option<Cache>>,
    config: Config,
    /// Those of its configuration files, then those of `fwdcheck.toml`.
    default_flags: Vec<String>,
}

impl RealCompiler {
    /// Finds a compiler by its path or its name on PATH, and makes sure that it compiles SYCL.
    pub fn open(name: &str, settings: &Settings, config: &Config) -> Result<Self, RealError> {
        let driver = installation::locate(name).ok().filter(|_| settings.cache);
        let (installation, cache) = match driver.and_then(|driver| Cache::recall(&driver)) {
            Some((installation, cache)) => (installation, OnceLock::from(Some(cache))),
            None => (
                Installation::probe(name, &config.flags, settings.timeout)?,
                OnceLock::new(),
            ),
        };
        Ok(Self {
            name: name.to_owned(),
            default_flags: [&installation.default_flags[..], &config.flags].concat(),
            config: config.clone(),
            may_cache: settings.cache,
            cache,
            shared: Shared {
                installation,
                timeout: settings.timeout,
                compiled: Compiled::default(),
                plans: Mutex::default(),
                objects: Mutex::default(),
            },
        })
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    pub fn vocabulary(&self) -> Vocabulary {
        match self.installation().family {
            Family::OneApi(_) => Vocabulary::OneApi,
            Family::IntelLlvm => Vocabulary::IntelLlvm,
            Family::Clang(_) => Vocabulary::Community,
        }
    }

    /// What fwdcheck adds to every command, as the installation compiles nothing without it.
    pub fn needed_flags(&self) -> &[String] {
        &self.installation().needed_flags
    }

    /// The folders in which it looks for its device libraries.
    pub fn library_folders(&self) -> impl Iterator<Item = PathBuf> {
        self.installation().library_folders()
    }

    /// As the user gave it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The driver's absolute path.
    pub fn path(&self) -> &Path {
        &self.installation().driver
    }

    /// The folder with `clang`, `clang-linker-wrapper` and the other tools.
    pub fn tools_folder(&self) -> &Path {
        &self.installation().tools
    }

    /// As `--version` starts.
    pub fn version(&self) -> &str {
        &self.installation().version
    }

    /// The built-in release of the same version.
    pub fn release(&self) -> Option<Release> {
        Release::named(&self.snapshot_folder())
    }

    /// `oneapi-2025.3`, `intel-llvm` or `clang-22`: a name that outlasts a rebuild or a patch release.
    pub fn snapshot_folder(&self) -> String {
        self.installation().family.to_string()
    }

    /// Whether it is oneAPI's compiler or a build of intel/llvm, and not community clang.
    pub fn is_dpcpp(&self) -> bool {
        !self.installation().is_community()
    }

    /// A hash of its programs and libraries. It tells two builds of one version apart, and is the
    /// same on every machine. Nothing if one of them cannot be read.
    pub fn fingerprint(&self) -> Option<String> {
        let memory = cache::file_hashes().filter(|_| self.may_cache);
        let hash = identity::of_build(self.installation(), memory.as_deref())?;
        Some(format!("{:.16}", hash.to_hex()))
    }

    /// The flags that configuration files (`icpx.cfg`, `$ICPXCFG`, `fwdcheck.toml`) put before every command line.
    pub fn default_flags(&self) -> &[String] {
        &self.default_flags
    }

    /// Whether it is community clang, and `scenario` has a flag of DPC++ alone.
    pub fn lacks_a_flag_of(&self, scenario: &Scenario) -> bool {
        support::missing_flag(self.installation(), scenario).is_some()
    }

    pub fn trace(&self, scenario: &Scenario) -> Result<Trace, RealError> {
        let scenario = &self.installation().as_run(scenario, &self.config.flags);
        let expanded = response_files::expand_scenario(scenario, Path::new(""))?;
        if let Some(failure) = support::missing_flag(self.installation(), &expanded) {
            return Ok(Trace {
                failure: Some(failure),
                ..Trace::default()
            });
        }
        let entry = self.cache().map(|cache| cache.entry(scenario, &expanded));
        if let Some(trace) = entry.as_ref().and_then(cache::Entry::load) {
            return Ok(trace);
        }
        let trace = replay::trace(&self.shared, scenario, &expanded)?;
        let is_modelled = |it| cache::is_modelled(it, &expanded);
        if let Some(entry) = entry
            && trace.jobs.iter().all(|it| self.is_in_key(it))
            && trace.failure.as_ref().is_none_or(is_modelled)
        {
            entry.keep(&trace);
        }
        Ok(trace)
    }

    /// Really builds the steps, up to the first that fails or cannot be built here.
    pub fn real_build(&self, scenario: &Scenario) -> Result<RealBuild, RealError> {
        let scenario = &self.installation().as_run(scenario, &self.config.flags);
        let expanded = response_files::expand_scenario(scenario, Path::new(""))?;
        let entry = self.cache().map(|cache| cache.entry(scenario, &expanded));
        let entry = entry.map(cache::Entry::of_real_build);
        if let Some(real_build) = entry.as_ref().and_then(cache::Entry::load) {
            return Ok(real_build);
        }
        let real_build = real_build::build(&self.shared, &expanded)?;
        let is_known = |job: &Job| self.is_in_key(job) && job.tool.name() != HOST_COMPILER;
        let is_lasting = real_build.failure.is_none() && real_build.ran.iter().all(is_known);
        if let Some(entry) = entry.filter(|_| is_lasting) {
            entry.keep(&real_build);
        }
        Ok(real_build)
    }

    pub(crate) fn installation(&self) -> &Installation {
        &self.shared.installation
    }

    /// A newer compiler may run a tool of its own that no release has.
    fn is_in_key(&self, job: &Job) -> bool {
        let name = job.tool.name();
        identity::covers(name) || self.installation().tool(name).is_none()
    }

    fn cache(&self) -> Option<&Cache> {
        let open = || self.may_cache.then(|| Cache::open(self.installation()))?;
        self.cache.get_or_init(open).as_ref()
    }
}
