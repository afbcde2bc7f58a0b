//! What every run of one compiler shares.

use std::time::Duration;

use crate::compile::Compiled;
use crate::installation::Installation;

#[derive(Clone, Copy)]
pub struct Shared<'a> {
    pub installation: &'a Installation,
    pub timeout: Duration,
    pub compiled: &'a Compiled,
}
