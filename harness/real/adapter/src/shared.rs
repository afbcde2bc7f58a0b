//! What every run of one compiler shares.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use fwdcheck_core::{ArchiveStep, FailureKind, Step};

use crate::compile::Compiled;
use crate::ending::{EarlyEnd, Ran};
use crate::installation::Installation;
use crate::sandbox::Sandbox;

/// An object, once one compile has made it.
type Slot = Arc<Mutex<Option<Vec<u8>>>>;

#[derive(Debug)]
pub struct Shared {
    pub installation: Installation,
    pub timeout: Duration,
    pub compiled: Compiled,
    /// What `-###` printed, by its arguments.
    pub plans: Mutex<HashMap<Vec<String>, Ran>>,
    /// The objects of programs that are run, by the arguments and the sources of each.
    pub objects: Mutex<HashMap<(Step, Vec<String>), Slot>>,
}

impl Shared {
    /// [`Sandbox::archive`] by a real `ar`, as a linker takes no archive without an index of its symbols.
    pub fn run_archiver(&self, sandbox: &mut Sandbox, step: ArchiveStep) -> Result<(), EarlyEnd> {
        let own = self.installation.tool("llvm-ar");
        let ar = own.or_else(|| which::which("ar").ok());
        let ar = ar.ok_or_else(|| EarlyEnd::not_installed("ar"))?;
        let mut command = sandbox.command(&ar, &[]);
        command.arg("rcs").arg(sandbox.place_of(step.archive)?);
        for member in step.members {
            command.arg(sandbox.place_of(member)?);
        }
        Ran::run(command, &ar, self.timeout)?.check(None, FailureKind::Unsupported)
    }
}
