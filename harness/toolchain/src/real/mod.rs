//! A real compiler.

use fwdcheck_trace::{Scenario, Trace};

use crate::{Release, Settings};

pub const INSTALL_HINT: &str = "`scripts/install-tools` installs DPC++.";

#[derive(Debug, thiserror::Error)]
pub enum RealError {
    #[error("not built yet")]
    Missing,
}

#[derive(Debug)]
pub struct RealCompiler {}

impl RealCompiler {
    pub fn open(_name: &str, _settings: &Settings) -> Result<Self, RealError> {
        Err(RealError::Missing)
    }
    pub fn name(&self) -> &str {
        ""
    }
    pub fn version(&self) -> &str {
        ""
    }
    pub fn release(&self) -> Option<Release> {
        None
    }
    pub fn snapshot_folder(&self) -> String {
        String::new()
    }
    pub fn trace(&self, _scenario: &Scenario) -> Result<Trace, RealError> {
        Err(RealError::Missing)
    }
}
