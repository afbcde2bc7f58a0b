//! What every run of one compiler shares.

use std::time::Duration;

use crate::compile::Compiled;
use crate::ending::{EarlyEnd, Ran};
use crate::installation::Installation;
use crate::plans::Plans;
use crate::sandbox::Sandbox;

#[derive(Clone, Copy)]
pub struct Shared<'a> {
    pub installation: &'a Installation,
    pub timeout: Duration,
    pub compiled: &'a Compiled,
    pub plans: &'a Plans,
}

impl Shared<'_> {
    /// What the driver prints for step number `step` with `-###`.
    pub fn plan(&self, sandbox: &Sandbox, step: usize, args: &[String]) -> Result<Ran, EarlyEnd> {
        let driver = &self.installation.driver;
        self.plans
            .ask(driver, args, sandbox, step == 0, self.timeout)
    }
}
