//! What a run gives to every plain lit test.

use std::time::Duration;

use fwdcheck_toolchain::Toolchain;

#[derive(Clone, Copy)]
pub struct Setup<'a> {
    pub toolchain: &'a Toolchain,
    pub features: &'a [&'a str],
    /// The user's, with their `%`.
    pub substitutions: &'a [(String, String)],
    /// For each program that a test starts.
    pub timeout: Duration,
}
