//! A range of a file that is read on demand, so that memory does not grow with the file.

use std::cell::{Cell, RefCell};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::rc::Rc;

use object::ReadCache;

use crate::error::{Error, Result, damaged};

const PAGE: u64 = 16 << 10;
const PAGES: usize = 256;
/// Unpacked data past this size goes to a temporary file.
const IN_MEMORY: u64 = 8 << 20;

const MAX_DEPTH: u8 = 8;
const TOO_DEEP: Error = Error::Limit("archives and compression may nest 8 deep");
const MAX_TEXT: u64 = 16 << 20;
const TOO_LONG: Error = Error::Limit("a name or a string of options may have 16 MiB");
const TOO_PACKED: Error = Error::Limit("a file may unpack to 256 MiB plus 500 times its size");
const TOO_TANGLED: Error =
    Error::Limit("tables that overlap may be read for 64 MiB plus 16 times the unpacked size");

/// What is left of the work that one file may cause. Parts of it can point at the same bytes over
/// and over, which only a sum over all of them stops.
struct Allowance {
    unpacked: Cell<u64>,
    read: Cell<u64>,
}

impl Allowance {
    fn for_size(size: u64) -> Rc<Self> {
        let allowance = Self {
            unpacked: Cell::new(size.saturating_mul(500).saturating_add(256 << 20)),
            read: Cell::new(64 << 20),
        };
        allowance.allow_reading(size);
        Rc::new(allowance)
    }

    fn allow_reading(&self, size: u64) {
        (self.read).update(|left| left.saturating_add(size.saturating_mul(16)));
    }

    fn spend(account: &Cell<u64>, bytes: u64, exceeded: Error) -> Result<()> {
        let left = account.replace(0).checked_sub(bytes).ok_or(exceeded)?;
        account.set(left);
        Ok(())
    }
}

enum Store {
    Memory(Vec<u8>),
    File(PagedFile),
}

/// Descriptors lead to many small reads in a few places, which would each be a system call.
struct PagedFile {
    file: File,
    len: u64,
    /// Page `n` is kept at `n % PAGES`, with its number.
    pages: RefCell<Vec<(u64, Vec<u8>)>>,
}

impl PagedFile {
    fn read_at(&self, mut offset: u64, mut into: &mut [u8]) -> io::Result<()> {
        if into.len() as u64 >= PAGE {
            return self.file.read_exact_at(into, offset);
        }
        let mut pages = self.pages.borrow_mut();
        while !into.is_empty() {
            let wanted = offset / PAGE;
            let (number, page) = &mut pages[wanted as usize % PAGES];
            if *number != wanted {
                *number = u64::MAX;
                page.resize(PAGE.min(self.len - wanted * PAGE) as usize, 0);
                self.file.read_exact_at(page, wanted * PAGE)?;
                *number = wanted;
            }
            offset += into.write(&page[(offset % PAGE) as usize..])? as u64;
        }
        Ok(())
    }
}

impl Store {
    fn of_file(file: File) -> io::Result<Self> {
        Ok(Self::File(PagedFile {
            len: file.metadata()?.len(),
            file,
            pages: RefCell::new(vec![(u64::MAX, Vec::new()); PAGES]),
        }))
    }

    fn len(&self) -> u64 {
        match self {
            Self::Memory(bytes) => bytes.len() as u64,
            Self::File(file) => file.len,
        }
    }
}

/// Numbers in it are little-endian, and offsets count from its start.
#[derive(Clone)]
pub struct Window {
    store: Rc<Store>,
    allowance: Rc<Allowance>,
    start: u64,
    len: u64,
    depth: u8,
    /// Whether the images in it are to keep their bytes.
    pub keeps_contents: bool,
}

impl Window {
    pub fn open(path: &Path) -> Result<Self> {
        // Opening a named pipe would wait for its writer.
        if !path.metadata()?.is_file() {
            return Err(Error::Unsupported("a pipe, device or folder".to_owned()));
        }
        Ok(Self::of_store(Store::of_file(File::open(path)?)?))
    }

    pub fn of_bytes(bytes: Vec<u8>) -> Self {
        Self::of_store(Store::Memory(bytes))
    }

    fn of_store(store: Store) -> Self {
        Self {
            allowance: Allowance::for_size(store.len()),
            start: 0,
            len: store.len(),
            depth: 0,
            keeps_contents: false,
            store: Rc::new(store),
        }
    }

    pub fn keeping_contents(mut self) -> Self {
        self.keeps_contents = true;
        self
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    /// Fails unless `len` bytes at `offset` lie within.
    pub fn check(&self, offset: u64, len: u64) -> Result<()> {
        match offset.checked_add(len) {
            Some(end) if end <= self.len => Ok(()),
            _ => Err(damaged(format!(
                "{len} bytes should stand at offset {offset}, but the data ends at {}",
                self.len
            ))),
        }
    }

    pub fn part(&self, offset: u64, len: u64) -> Result<Self> {
        self.check(offset, len)?;
        Ok(Self {
            start: self.start + offset,
            len,
            ..self.clone()
        })
    }

    pub fn rest(&self, offset: u64) -> Result<Self> {
        self.part(offset, self.len.saturating_sub(offset))
    }

    /// The same bytes, as something that another thing contains.
    pub fn nested(mut self) -> Result<Self> {
        self.depth += 1;
        (self.depth <= MAX_DEPTH).then_some(self).ok_or(TOO_DEEP)
    }

    /// Another file that this one refers to.
    pub fn open_nested(&self, path: &Path) -> Result<Self> {
        self.holding(Self::open(path)?.store)
    }

    fn holding(&self, store: Rc<Store>) -> Result<Self> {
        self.allowance.allow_reading(store.len());
        let inner = Self {
            start: 0,
            len: store.len(),
            store,
            ..self.clone()
        };
        inner.nested()
    }

    /// All that a decompressor of this window gives. Its `declared` size lets a refusal come early.
    pub fn unpacked(&self, decoder: impl Read, declared: Option<u64>) -> Result<Self> {
        let allowed = self.allowance.unpacked.get();
        if declared.is_some_and(|size| size > allowed) {
            return Err(TOO_PACKED);
        }
        let mut decoder = Decoded(decoder).take(allowed + 1);
        let mut start = Vec::with_capacity(declared.unwrap_or(0).min(IN_MEMORY) as usize + 1);
        decoder.by_ref().take(IN_MEMORY).read_to_end(&mut start)?;
        let store = if (start.len() as u64) < IN_MEMORY {
            Store::Memory(start)
        } else {
            let mut file = io::BufWriter::with_capacity(1 << 20, tempfile::tempfile()?);
            io::copy(&mut start.chain(decoder), &mut file)?;
            Store::of_file(file.into_inner().map_err(io::Error::from)?)?
        };
        Allowance::spend(&self.allowance.unpacked, store.len(), TOO_PACKED)?;
        self.holding(Rc::new(store))
    }

    /// What this zstd frame holds.
    pub fn without_zstd(&self) -> Result<Self> {
        let declared = zstd::zstd_safe::get_frame_content_size(&self.head(18)?);
        self.unpacked(self.zstd_decoder()?, declared.ok().flatten())
    }

    /// The first bytes of what this zstd frame holds.
    pub fn head_without_zstd(&self, len: u64) -> Result<Vec<u8>> {
        let mut head = Vec::new();
        (Decoded(self.zstd_decoder()?).take(len)).read_to_end(&mut head)?;
        Ok(head)
    }

    pub fn zstd_decoder(&self) -> Result<impl Read + use<>> {
        Ok(zstd::Decoder::new(self.reader())?.single_frame())
    }

    /// Counts work on bytes that are already in memory against the file's limit.
    pub fn count_as_read(&self, len: u64) -> Result<()> {
        Allowance::spend(&self.allowance.read, len.max(8), TOO_TANGLED)
    }

    pub fn read_into(&self, offset: u64, into: &mut [u8]) -> Result<()> {
        let len = into.len() as u64;
        self.check(offset, len)?;
        self.count_as_read(len)?;
        let offset = self.start + offset;
        match &*self.store {
            Store::Memory(bytes) => into.copy_from_slice(&bytes[offset as usize..][..into.len()]),
            Store::File(file) => file.read_at(offset, into)?,
        }
        Ok(())
    }

    pub fn bytes(&self, offset: u64, len: u64) -> Result<Vec<u8>> {
        self.check(offset, len)?;
        let mut bytes = vec![0; len as usize];
        self.read_into(offset, &mut bytes)?;
        Ok(bytes)
    }

    /// The first `len` bytes, or as many as there are.
    pub fn head(&self, len: u64) -> Result<Vec<u8>> {
        self.bytes(0, len.min(self.len))
    }

    pub fn array<const N: usize>(&self, offset: u64) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.read_into(offset, &mut bytes)?;
        Ok(bytes)
    }

    pub fn u16(&self, offset: u64) -> Result<u16> {
        self.array(offset).map(u16::from_le_bytes)
    }

    pub fn u32(&self, offset: u64) -> Result<u32> {
        self.array(offset).map(u32::from_le_bytes)
    }

    pub fn u64(&self, offset: u64) -> Result<u64> {
        self.array(offset).map(u64::from_le_bytes)
    }

    /// The text at `offset`, up to a NUL or the window's end.
    pub fn text(&self, offset: u64) -> Result<String> {
        let rest = self.rest(offset)?;
        let mut text = Vec::new();
        let mut chunk = [0; 64];
        while (text.len() as u64) < rest.len {
            let done = text.len() as u64;
            if done > MAX_TEXT {
                return Err(TOO_LONG);
            }
            let chunk = &mut chunk[..(rest.len - done).min(64) as usize];
            rest.read_into(done, chunk)?;
            let end = chunk.iter().position(|byte| *byte == 0);
            text.extend_from_slice(&chunk[..end.unwrap_or(chunk.len())]);
            if end.is_some() {
                break;
            }
        }
        Ok(String::from_utf8_lossy(&text).into_owned())
    }

    pub fn reader(&self) -> Reader {
        Reader {
            window: self.clone(),
            position: 0,
        }
    }

    /// For the `object` crate, which keeps each header and table that it asks for.
    pub fn tables(&self) -> ReadCache<Reader> {
        ReadCache::new(self.reader())
    }
}

/// Tells a decompressor's complaints from those of the disk that it reads or writes.
struct Decoded<R>(R);

impl<R: Read> Read for Decoded<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.0.read(into).map_err(|error| match Error::from(error) {
            Error::Io(error) => io::Error::other(damaged(format!("cannot unpack it: {error}"))),
            other => io::Error::other(other),
        })
    }
}

#[derive(Clone)]
pub struct Reader {
    window: Window,
    position: u64,
}

impl Read for Reader {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let left = self.window.len.saturating_sub(self.position);
        let len = left.min(into.len() as u64) as usize;
        if len > 0 {
            let read = self.window.read_into(self.position, &mut into[..len]);
            read.map_err(io::Error::other)?;
        }
        self.position += len as u64;
        Ok(len)
    }
}

impl Seek for Reader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(offset) => self.window.len.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
