//! What a file holds: its hash, and whether it is a tool's own code.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use memchr::memmem;

use crate::checked::{read_checked, write_checked};

/// Each tool of LLVM, each driver of oneAPI and ocloc holds one of these. A launcher, such as ccache,
/// holds none.
const MARKS: [&str; 4] = ["LLVM ERROR", "libLLVM", "Intel(R) oneAPI DPC", "libocloc"];
/// Longer than any mark, so that none is cut in two.
const OVERLAP: usize = 32;
const CHUNK: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Machine code of a compiler or of ocloc.
    Tool,
    /// Any other machine code.
    Native,
    /// A script, or no program.
    Other,
}

impl Kind {
    const ALL: [Self; 3] = [Self::Tool, Self::Native, Self::Other];
}

#[derive(Clone, Copy, Debug)]
pub struct Content {
    pub hash: [u8; blake3::OUT_LEN],
    pub kind: Kind,
}

impl Content {
    /// Reads a file once, and keeps the answer in `memory`: a change of its content also changes its
    /// ctime, which no tool can set back.
    pub fn of(file: &Path, memory: Option<&Path>) -> Option<Self> {
        let data = file.metadata().ok()?;
        let stamp = format!(
            "{}-{}-{}-{}.{}-{}.{}",
            data.dev(),
            data.ino(),
            data.size(),
            data.mtime(),
            data.mtime_nsec(),
            data.ctime(),
            data.ctime_nsec()
        );
        let remembered = memory.map(|memory| memory.join(stamp));
        if let Some(content) = remembered.as_deref().and_then(Self::recall) {
            return Some(content);
        }
        // A second write within one tick of the file system's clock would leave the stamp as it is.
        let now = SystemTime::now().duration_since(UNIX_EPOCH).ok()?.as_secs();
        let is_settled = now.saturating_sub_signed(data.ctime()) > 2;
        let content = Self::read(file).ok()?;
        if is_settled && let Some(remembered) = remembered {
            let record = [&[content.kind as u8], &content.hash[..]].concat();
            write_checked(&remembered, &record);
        }
        Some(content)
    }

    fn recall(record: &Path) -> Option<Self> {
        let bytes = read_checked(record)?;
        let (kind, hash) = bytes.split_first()?;
        Some(Self {
            hash: hash.try_into().ok()?,
            kind: *Kind::ALL.get(usize::from(*kind))?,
        })
    }

    fn read(path: &Path) -> io::Result<Self> {
        let mut kind = if is_native(path) {
            Kind::Native
        } else {
            Kind::Other
        };
        let (file, mut hasher, mut window) = (File::open(path)?, blake3::Hasher::new(), Vec::new());
        while let count @ 1.. = (&file).take(CHUNK).read_to_end(&mut window)? {
            hasher.update(&window[window.len() - count..]);
            let is_there = |mark: &&str| memmem::find(&window, mark.as_bytes()).is_some();
            if kind == Kind::Native && MARKS.iter().any(is_there) {
                kind = Kind::Tool;
            }
            window.drain(..window.len().saturating_sub(OVERLAP));
        }
        let hash = hasher.finalize().into();
        Ok(Self { hash, kind })
    }
}

pub fn is_native(program: &Path) -> bool {
    let mut start = [0; 4];
    let read = File::open(program).and_then(|mut file| file.read_exact(&mut start));
    read.is_ok() && start == object::elf::ELFMAG
}
