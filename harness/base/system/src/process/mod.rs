//! Running a real tool so that it cannot stall, flood or litter the harness.
//!
//! Each tool runs in a process group of its own, which is ended when the tool exits, times out or
//! floods its output. Ctrl-C does not reach such a group, so a program calls [`end_all`] on it.

mod cleanup;
mod pipes;

use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fmt, io, thread};

use cleanup::Group;
pub use cleanup::{Scratch, end_all};
pub use pipes::MAX_OUTPUT_BYTES;
use pipes::{Pipes, Wakeup};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    TimedOut(Duration),
    /// It wrote more than [`MAX_OUTPUT_BYTES`].
    Flooded,
}

/// Reads on from a tool's name: `ocloc was killed by signal 11`.
impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(status) => write!(f, "exited with status {status}"),
            Self::Signalled(signal) => write!(f, "was killed by signal {signal}"),
            Self::TimedOut(limit) => write!(f, "timed out after {limit:?}"),
            Self::Flooded => write!(f, "wrote more than {} MiB", MAX_OUTPUT_BYTES >> 20),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    /// Empty after [`run_merged`].
    pub stderr: Vec<u8>,
}

impl Output {
    pub fn succeeded(&self) -> bool {
        self.ending == Ending::Exited(0)
    }
}

/// Runs `command` to its end. Without `stdin` it reads an empty input.
///
/// An error means that the program could not be started.
pub fn run(mut command: Command, stdin: Option<&[u8]>, timeout: Duration) -> io::Result<Output> {
    let (stdout, stdout_end) = io::pipe()?;
    let (stderr, stderr_end) = io::pipe()?;
    command.stdout(stdout_end).stderr(stderr_end);
    supervise(command, stdin, vec![stdout, stderr], timeout)
}

/// As [`run`], with standard error in [`Output::stdout`], in the order of writing (`2>&1`).
pub fn run_merged(
    mut command: Command,
    stdin: Option<&[u8]>,
    timeout: Duration,
) -> io::Result<Output> {
    let (both, end) = io::pipe()?;
    command.stdout(end.try_clone()?).stderr(end);
    supervise(command, stdin, vec![both], timeout)
}

fn supervise(
    mut command: Command,
    stdin: Option<&[u8]>,
    outputs: Vec<io::PipeReader>,
    timeout: Duration,
) -> io::Result<Output> {
    let input = match stdin {
        Some(bytes) => {
            let (end, writer) = io::pipe()?;
            command.stdin(end);
            Some((writer, bytes))
        }
        None => {
            command.stdin(Stdio::null());
            None
        }
    };
    let mut pipes = Pipes::new(input, outputs)?;
    let (exited, exit_notice) = io::pipe()?;
    let group = Group::spawn(command)?;
    let deadline = Instant::now() + timeout;
    let stop = thread::scope(|scope| {
        scope.spawn(|| {
            group.await_leader();
            drop(exit_notice);
        });
        let stop = pipes.pump(&exited, deadline);
        group.kill();
        stop
    })?;
    let status = group.reap()?;
    let ending = match (stop, status.code()) {
        (Wakeup::Deadline, _) => Ending::TimedOut(timeout),
        (Wakeup::Flood, _) => Ending::Flooded,
        (Wakeup::Exit, Some(code)) => Ending::Exited(code),
        (Wakeup::Exit, None) => Ending::Signalled(status.signal().unwrap_or_default()),
    };
    let mut captured = pipes.into_captured();
    Ok(Output {
        ending,
        stdout: captured.next().unwrap_or_default(),
        stderr: captured.next().unwrap_or_default(),
    })
}
