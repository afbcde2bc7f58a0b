//! Reading a file of any length as text, a line at a time.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;
use fwdcheck_rules::Place;

use crate::audit::AuditError;

/// The longest command, with its continuation lines and variables.
pub const MAX_COMMAND_BYTES: usize = 16 << 20;

pub fn too_long(what: &str) -> String {
    let limit = MAX_COMMAND_BYTES >> 20;
    format!("the {what} is longer than the limit of {limit} MiB")
}

pub fn check_length(command: &str, place: &Place) -> Result<(), AuditError> {
    if command.len() > MAX_COMMAND_BYTES {
        return Err(AuditError::malformed(place, too_long("command")));
    }
    Ok(())
}

pub fn name_of(path: &Path) -> String {
    if path == Path::new("-") {
        "standard input".to_owned()
    } else {
        path.display().to_string()
    }
}

/// So many characters in a row do not look like another encoding by chance.
const TELLING_RUN: usize = 8;

fn is_plain(byte: u8) -> bool {
    byte.is_ascii_graphic() || byte.is_ascii_whitespace()
}

fn is_undecoded_utf16(line: &[u8]) -> bool {
    let is_wide = |run: &[u8]| run.chunks(2).all(|it| is_plain(it[0]) && it[1] == 0);
    line.contains(&0) && line.windows(2 * TELLING_RUN).any(is_wide)
}

/// Whether each of many characters is two letters of a command.
fn is_read_as_utf16(line: &str) -> bool {
    if line.is_ascii() {
        return false;
    }
    let pairs: Vec<_> = line.encode_utf16().map(u16::to_le_bytes).collect();
    let mut runs = pairs.split(|it| !it.iter().copied().all(is_plain));
    runs.any(|run| run.len() >= TELLING_RUN && run.as_flattened().contains(&b' '))
}

pub struct Lines {
    pub reader: BufReader<Box<dyn Read>>,
    /// The first few thousand bytes of the text.
    pub start: Vec<u8>,
    /// Of the line last read.
    pub place: Place,
    line: Vec<u8>,
}

impl Lines {
    /// Opens a file, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Self, AuditError> {
        let file: Arc<str> = name_of(path).into();
        let unreadable = |cause| AuditError::unreadable(&file, cause);
        let source: Box<dyn Read> = if path == Path::new("-") {
            Box::new(io::stdin())
        } else {
            Box::new(std::fs::File::open(path).map_err(unreadable)?)
        };
        let mut decoded = DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(source);
        let mut start = Vec::new();
        (decoded.by_ref().take(4096).read_to_end(&mut start)).map_err(unreadable)?;
        // Later on, a stray byte is only some test's output in the log.
        let lines = start.split(|byte| *byte == b'\n');
        let first_with_nul = lines.enumerate().find(|(_, it)| it.contains(&0));
        if first_with_nul.is_some_and(|(index, it)| index == 0 || !is_undecoded_utf16(it)) {
            return Err(AuditError::Binary(file.to_string()));
        }
        let text = io::Cursor::new(start.clone()).chain(decoded);
        Ok(Self {
            reader: BufReader::with_capacity(64 << 10, Box::new(text)),
            start,
            place: Place { file, line: 0 },
            line: Vec::new(),
        })
    }

    /// The next line without its end, and its place.
    pub fn next_line(&mut self) -> Result<Option<(Cow<'_, str>, &Place)>, AuditError> {
        self.line.clear();
        self.place.line += 1;
        let mut limited = self.reader.by_ref().take(MAX_COMMAND_BYTES as u64 + 1);
        let length = limited
            .read_until(b'\n', &mut self.line)
            .map_err(|cause| AuditError::unreadable(&self.place.file, cause))?;
        let text = match std::str::from_utf8(&self.line) {
            Ok(text) => Cow::Borrowed(text),
            Err(_) => String::from_utf8_lossy(&self.line),
        };
        check_length(&text, &self.place)?;
        if is_undecoded_utf16(&self.line) || is_read_as_utf16(&text) {
            let message = "the encoding changes between UTF-8 and UTF-16 here, as after PowerShell's `>>`: save the log in one encoding";
            return Err(AuditError::malformed(&self.place, message));
        }
        let text = match text {
            Cow::Borrowed(text) => Cow::Borrowed(text.trim_end_matches(['\r', '\n'])),
            Cow::Owned(text) => Cow::Owned(text.trim_end_matches(['\r', '\n']).to_owned()),
        };
        Ok((length > 0).then_some((text, &self.place)))
    }
}

/// A bound on what variables expand to, since a few that double each other would fill any memory.
pub struct Budget(usize);

impl Default for Budget {
    fn default() -> Self {
        Self(256 << 20)
    }
}

impl Budget {
    /// Keeps the bound in step with the size of the input.
    pub fn earn(&mut self, line: &str) {
        self.0 += 16 * line.len();
    }

    pub fn spend(&mut self, bytes: usize, place: &Place) -> Result<(), AuditError> {
        /// An empty variable takes time too.
        const PER_REFERENCE: usize = 32;
        const SPENT: &str = "the variables expand past the limit of 256 MiB and 16 times the input";
        let left = self.0.checked_sub(bytes + PER_REFERENCE);
        self.0 = left.ok_or_else(|| AuditError::malformed(place, SPENT))?;
        Ok(())
    }
}
