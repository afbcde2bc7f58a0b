//! Feeding and draining a tool's pipes without ever blocking on one.

use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Write};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, ioctl_fionbio};

/// The most that a tool may write to its standard output and error together.
pub const MAX_OUTPUT_BYTES: usize = 64 << 20;

/// Up to this much, outputs are drained at intervals and not on each write. `clang -###` writes
/// byte by byte, and waking a reader 14,000 times would double its time.
const TRICKLE_BYTES: usize = 64 << 10;
const TRICKLE_INTERVAL: Duration = Duration::from_millis(10);

pub enum Wakeup {
    Exit,
    Deadline,
    Flood,
}

struct Capture {
    /// Gone once the tool has closed it.
    pipe: Option<PipeReader>,
    bytes: Vec<u8>,
}

pub struct Pipes<'a> {
    /// The tool's input, and what is still to be written to it.
    input: Option<(PipeWriter, &'a [u8])>,
    outputs: Vec<Capture>,
}

impl<'a> Pipes<'a> {
    pub fn new(
        input: Option<(PipeWriter, &'a [u8])>,
        outputs: Vec<PipeReader>,
    ) -> io::Result<Self> {
        if let Some((pipe, _)) = &input {
            ioctl_fionbio(pipe, true)?;
        }
        let capture = |pipe| {
            ioctl_fionbio(&pipe, true)?;
            Ok(Capture {
                pipe: Some(pipe),
                bytes: Vec::new(),
            })
        };
        let outputs = outputs
            .into_iter()
            .map(capture)
            .collect::<io::Result<_>>()?;
        Ok(Self { input, outputs })
    }

    /// Moves bytes until `exited` closes. It does not wait for the outputs to close, as a stray
    /// grandchild may hold them open.
    pub fn pump(&mut self, exited: &PipeReader, deadline: Instant) -> io::Result<Wakeup> {
        loop {
            let has_exited = self.await_event(exited, deadline)?;
            self.feed();
            if self.drain()? > MAX_OUTPUT_BYTES {
                return Ok(Wakeup::Flood);
            } else if has_exited {
                return Ok(Wakeup::Exit);
            } else if Instant::now() >= deadline {
                return Ok(Wakeup::Deadline);
            }
        }
    }

    pub fn into_captured(self) -> impl Iterator<Item = Vec<u8>> {
        self.outputs.into_iter().map(|capture| capture.bytes)
    }

    fn await_event(&self, exited: &PipeReader, deadline: Instant) -> io::Result<bool> {
        let is_trickle = self.captured_bytes() < TRICKLE_BYTES;
        let readers = self.outputs.iter().filter(|_| !is_trickle);
        let readers = readers.flat_map(|capture| &capture.pipe);
        let mut watched = vec![PollFd::new(exited, PollFlags::IN)];
        watched.extend(readers.map(|pipe| PollFd::new(pipe, PollFlags::IN)));
        if let Some((pipe, _)) = &self.input {
            watched.push(PollFd::new(pipe, PollFlags::OUT));
        }
        let left = deadline.saturating_duration_since(Instant::now());
        let left = if is_trickle {
            left.min(TRICKLE_INTERVAL)
        } else {
            left
        };
        let left = Timespec::try_from(left).ok();
        match poll(&mut watched, left.as_ref()) {
            Ok(_) | Err(Errno::INTR) => Ok(!watched[0].revents().is_empty()),
            Err(error) => Err(error.into()),
        }
    }

    fn captured_bytes(&self) -> usize {
        self.outputs.iter().map(|capture| capture.bytes.len()).sum()
    }

    fn feed(&mut self) {
        let Some((pipe, rest)) = &mut self.input else {
            return;
        };
        match pipe.write(rest) {
            Ok(written) if written < rest.len() => *rest = &rest[written..],
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            // All is written, or the tool does not want the rest.
            _ => self.input = None,
        }
    }

    /// Reads what is there, and returns the size of all output so far.
    fn drain(&mut self) -> io::Result<usize> {
        let mut total = self.captured_bytes();
        for capture in &mut self.outputs {
            let Some(pipe) = &capture.pipe else { continue };
            let before = capture.bytes.len();
            let room = (MAX_OUTPUT_BYTES + 1).saturating_sub(total);
            match pipe.take(room as u64).read_to_end(&mut capture.bytes) {
                Ok(_) => capture.pipe = None,
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                Err(error) => return Err(error),
            }
            total += capture.bytes.len() - before;
        }
        Ok(total)
    }
}
