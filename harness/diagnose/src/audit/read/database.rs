//! Compilation databases (`compile_commands.json`), an entry at a time.

use std::cell::Cell;
use std::fmt;
use std::io::{self, Read};

use fwdcheck_rules::Place;
use fwdcheck_system::input;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::lines::{Lines, MAX_COMMAND_BYTES, too_long};
use crate::audit::build::Purpose;
use crate::audit::command::{Origin, Recorder, Word};
use crate::audit::paths::Root;
use crate::audit::{AuditError, paths};

pub const DATABASE: &str = "compile_commands.json";

/// Whether a text starts as a database does, and not as `[1/9] …`.
pub fn starts_like_one(start: &[u8]) -> bool {
    let mut marks = start.iter().filter(|byte| !byte.is_ascii_whitespace());
    marks.next() == Some(&b'[') && matches!(marks.next(), Some(b'{' | b']'))
}

pub fn read(
    lines: Lines,
    root: &Root,
    purpose: Purpose,
    recorder: &mut Recorder,
) -> Result<(), AuditError> {
    let progress = Progress::default();
    let mut failure = None;
    let entries = Entries {
        progress: &progress,
        record: |entry: Entry| {
            let place = Place {
                line: entry.line,
                ..lines.place.clone()
            };
            let directory = paths::join("", &entry.directory);
            let origin = Origin::new(&place, &directory, root, purpose);
            let recorded = match entry.command {
                CommandText::Line(line) => recorder.line(&line, origin).map(drop),
                CommandText::Words(words) => {
                    recorder.words(words.into_iter().map(Word::literal).collect(), origin)
                }
            };
            failure = recorded.err();
            failure.is_none()
        },
    };
    let mut json = serde_json::Deserializer::from_reader(Counted(lines.reader, &progress));
    let read = json.deserialize_seq(entries).and_then(|()| json.end());
    match failure {
        Some(failure) => Err(failure),
        None => read.map_err(|error| input::json_error(&lines.place.file, &error).into()),
    }
}

/// How far the parser has read, which it does not tell.
#[derive(Default)]
struct Progress {
    line_ends: Cell<usize>,
    bytes_of_entry: Cell<usize>,
}

struct Counted<'a, R>(R, &'a Progress);

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(source, progress) = self;
        let length = source.read(buffer)?;
        let line_ends = buffer[..length].iter().filter(|it| **it == b'\n').count();
        progress.line_ends.update(|count| count + line_ends);
        progress.bytes_of_entry.update(|count| count + length);
        if progress.bytes_of_entry.get() > MAX_COMMAND_BYTES {
            return Err(io::Error::other(too_long("entry")));
        }
        Ok(length)
    }
}

enum CommandText {
    Line(String),
    Words(Vec<String>),
}

struct Entry {
    directory: String,
    command: CommandText,
    line: usize,
}

struct Entries<'a, F> {
    progress: &'a Progress,
    /// Says whether to go on.
    record: F,
}

impl<'de, F: FnMut(Entry) -> bool> Visitor<'de> for Entries<'_, F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a compilation database, which is a list of entries")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut entries: A) -> Result<(), A::Error> {
        while let Some(entry) = entries.next_element_seed(self.progress)? {
            self.progress.bytes_of_entry.set(0);
            if !(self.record)(entry) {
                break;
            }
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for &Progress {
    type Value = Entry;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Entry, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for &Progress {
    type Value = Entry;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an entry with `directory`, and `command` or `arguments`")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Entry, A::Error> {
        let (mut directory, mut command) = (String::new(), None);
        while let Some(key) = fields.next_key::<String>()? {
            let line = self.line_ends.get() + 1;
            match key.as_str() {
                "directory" => directory = fields.next_value()?,
                "arguments" => command = Some((CommandText::Words(fields.next_value()?), line)),
                "command" if command.is_none() => {
                    command = Some((CommandText::Line(fields.next_value()?), line))
                }
                _ => drop(fields.next_value::<IgnoredAny>()?),
            }
        }
        let (command, line) = command
            .ok_or_else(|| de::Error::custom("the entry has neither `command` nor `arguments`"))?;
        Ok(Entry {
            directory,
            command,
            line,
        })
    }
}
