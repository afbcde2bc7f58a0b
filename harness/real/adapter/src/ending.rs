//! What the way a tool ended means for a scenario.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use fwdcheck_core::{Failure, FailureKind, file_name};
use fwdcheck_system::process::{self, Ending};
use rustix::process::Signal;

use super::{RealError, printed};

/// What ends a scenario early.
pub enum EarlyEnd {
    /// Whoever runs the steps numbers it.
    Failed(Failure),
    Harness(RealError),
}

impl EarlyEnd {
    pub fn failed(kind: FailureKind, message: impl Into<String>) -> Self {
        Self::Failed(Failure::new(0, kind, message))
    }

    pub fn unsupported(reason: impl Into<String>) -> Self {
        Self::failed(FailureKind::Unsupported, reason)
    }

    /// The failure of step number `step`, unless it is the harness that cannot go on.
    pub fn at(self, step: usize) -> Result<Failure, RealError> {
        match self {
            Self::Failed(failure) => Ok(Failure { step, ..failure }),
            Self::Harness(error) => Err(error),
        }
    }

    pub fn not_installed(program: &str) -> Self {
        let message = format!("{program} is not installed");
        Self::Failed(Failure::for_lack_of(file_name(program), 0, message))
    }
}

impl From<io::Error> for EarlyEnd {
    fn from(error: io::Error) -> Self {
        Self::Harness(error.into())
    }
}

/// How a tool ended, and all that it printed.
#[derive(Debug)]
pub struct Ran {
    name: String,
    ending: Ending,
    pub output: String,
}

impl Ran {
    /// `program` names the tool that `command` runs.
    pub fn run(command: Command, program: &Path, timeout: Duration) -> Result<Self, EarlyEnd> {
        let name = program.file_name().unwrap_or_default();
        let name = name.to_string_lossy().into_owned();
        let output =
            process::run_merged(command, None, timeout).map_err(|error| match error.kind() {
                // A NUL in an argument, or a command line beyond the system's limit.
                ErrorKind::InvalidInput | ErrorKind::ArgumentListTooLong => {
                    let message = format!("cannot pass these arguments to {name}: {error}");
                    EarlyEnd::unsupported(message)
                }
                _ => EarlyEnd::Harness(RealError::Missing {
                    name: program.display().to_string(),
                    reason: error.to_string(),
                }),
            })?;
        let text = match output.ending {
            Ending::Flooded => String::new(),
            _ => String::from_utf8_lossy(&output.stdout).into_owned(),
        };
        if let Some(shortage) = shortage(output.ending, &text) {
            return Err(io::Error::other(format!("{name}: {shortage}")).into());
        }
        Ok(Self {
            name,
            ending: output.ending,
            output: text,
        })
    }

    pub fn succeeded(&self) -> bool {
        self.ending == Ending::Exited(0)
    }

    pub fn replacing(&self, from: &str, to: &str) -> Self {
        Self {
            name: self.name.clone(),
            ending: self.ending,
            output: self.output.replace(from, to),
        }
    }

    /// [`Self::check`] for a tool that the driver has planned, or the driver at work.
    pub fn check_tool(&self) -> Result<(), EarlyEnd> {
        let error = self.output.lines().find_map(printed::error);
        self.check(error, FailureKind::ToolFailed)
    }

    /// `error` is the first error that it printed, which also names a crash that follows it.
    pub fn check(&self, error: Option<String>, kind: FailureKind) -> Result<(), EarlyEnd> {
        let ended = format!("{0}: error: {0} {1}", self.name, self.ending);
        let (kind, message) = match self.ending {
            Ending::Exited(0) if error.is_none() || kind != FailureKind::Refused => return Ok(()),
            Ending::TimedOut(_) => (FailureKind::TimedOut, ended),
            Ending::Flooded => (FailureKind::Crashed, ended),
            // A launcher script reports its compiler's signal as a status above 128.
            Ending::Exited(..=128) if !printed::reports_crash(&self.output) => {
                (kind, error.unwrap_or(ended))
            }
            Ending::Exited(_) | Ending::Signalled(_) => {
                (FailureKind::Crashed, error.unwrap_or(ended))
            }
        };
        Err(EarlyEnd::failed(kind, message))
    }
}

/// What the machine ran out of, if that ended a tool. It says nothing of the flags or the compiler.
fn shortage(ending: Ending, output: &str) -> Option<&'static str> {
    const FILE_SIZE: &str = "File size limit exceeded";
    const CPU_TIME: &str = "CPU time limit exceeded";
    const SHORTAGES: [&str; 11] = [
        FILE_SIZE,
        CPU_TIME,
        "No space left on device",
        "Disk quota exceeded",
        "File too large",
        "Too many open files",
        "Cannot allocate memory",
        "LLVM ERROR: out of memory",
        "failed to map segment from shared object",
        "Read-only file system",
        "Resource temporarily unavailable",
    ];
    // A launcher script reports its compiler's signal as a status above 128.
    let died_of = |signal: Signal| {
        let number = signal.as_raw();
        ending == Ending::Signalled(number) || ending == Ending::Exited(128 + number)
    };
    match ending {
        Ending::Exited(0) => None,
        _ if died_of(Signal::XFSZ) => Some(FILE_SIZE),
        // No program does that to itself, and the kernel does it to free memory.
        _ if died_of(Signal::KILL) => Some("Killed, perhaps for want of memory"),
        _ if died_of(Signal::XCPU) => Some(CPU_TIME),
        _ => SHORTAGES.into_iter().find(|words| output.contains(words)),
    }
}
