//! Baselines of the findings that a project accepts, for commands that have no cases.
//!
//! The file is JSON Lines: a header that names the command, then one [`Entry`] a line, sorted.

mod version_1;

use fwdcheck_core::named_enum;
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;

use fwdcheck_system::input::{self, InputError};
use fwdcheck_system::{home, output};
use serde::{Deserialize, Serialize};

const VERSION: u32 = 2;

/// The subject of an entry that accepts its rule whatever the subject is.
pub const ANY_SUBJECT: &str = "*";
/// The rule of an entry that says which device a file had code for, so that its loss is seen.
pub const HAS_CODE: &str = "has-code";
/// The rule of an entry which accepts that kernels have no code at all for a device.
pub const LAUNCH_FAILS: &str = "launch-fails";
/// The rule of an entry which accepts that the installation lacks a program or a flag, or a tool says that it does.
pub const NOT_JUDGED: &str = "not-judged";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error(transparent)]
    Output(#[from] io::Error),
    #[error("{path} is no baseline of `{command}`; `{command} --write-baseline` writes one")]
    NotBaseline { path: String, command: Command },
    #[error("{path} has version {version}, and needs a newer fwdcheck")]
    TooNew { path: String, version: u32 },
}

named_enum! {
    /// Whose findings a baseline holds.
    Command {
        Inspect "inspect"
        Fuzz "fuzz"
        Audit "audit"
    }
}

#[derive(Serialize, Deserialize)]
struct Header {
    #[serde(rename = "fwdcheck-accepted")]
    version: u32,
    command: Command,
}

/// What makes two findings the same one. It holds nothing that changes from build to build.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key {
    /// The file, or the part of a compiler, that has the fault.
    pub place: String,
    pub rule: String,
    /// The option or device concerned.
    pub subject: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    #[serde(flatten)]
    pub key: Key,
    /// For the reviewer; it is not compared.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub message: String,
    /// The kernels, say, for which alone it is accepted. With none, it is accepted for all.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub only: BTreeSet<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Baseline {
    has_short_places: bool,
    entries: BTreeMap<Key, Entry>,
}

impl Key {
    fn for_any_subject(&self) -> Self {
        let subject = ANY_SUBJECT.to_owned();
        Self {
            subject,
            ..self.clone()
        }
    }
}

impl Entry {
    /// A baseline is committed, so no entry names a home folder.
    pub fn new(place: &str, rule: impl ToString, subject: &str, message: &str) -> Self {
        let [place, subject, message] =
            [place, subject, message].map(|it| home::hidden(it).into_owned());
        let rule = rule.to_string();
        Self {
            key: Key {
                place,
                rule,
                subject,
            },
            message,
            only: BTreeSet::new(),
        }
    }

    pub fn only_for(mut self, items: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let items = items.into_iter();
        self.only = items.map(|it| home::hidden(it.as_ref()).into()).collect();
        self
    }
}

impl Baseline {
    pub fn read(path: &Path, command: Command) -> Result<Self, Error> {
        let text = input::read_text(path)?;
        let path = path.display().to_string();
        let mut stream = serde_json::Deserializer::from_str(&text);
        match Header::deserialize(&mut stream) {
            Ok(Header { version, .. }) if version > VERSION => Err(Error::TooNew { path, version }),
            Ok(header) if header.command == command => {
                let entries: Result<Vec<Entry>, _> = stream.into_iter().collect();
                let entries = entries.map_err(|error| input::json_error(&path, &error))?;
                Ok(match header.version {
                    VERSION => entries.into_iter().collect(),
                    _ => Self {
                        has_short_places: true,
                        ..version_1::migrated(entries, command).collect()
                    },
                })
            }
            _ => Err(Error::NotBaseline { path, command }),
        }
    }

    /// Whether a place is only what a report calls a file, as in version 1.
    pub fn has_short_places(&self) -> bool {
        self.has_short_places
    }

    /// Only the header counts, so that a baseline with a merge conflict can be written anew.
    pub fn ensure_replaceable(path: &Path, command: Command) -> io::Result<()> {
        output::ensure_replaceable(path, &format!("`{command}` baseline"), |text| {
            let header = Header::deserialize(&mut serde_json::Deserializer::from_str(text));
            header.is_ok_and(|it| it.command == command && it.version <= VERSION)
        })
    }

    pub fn write(&self, path: &Path, command: Command) -> Result<(), Error> {
        Self::ensure_replaceable(path, command)?;
        let version = VERSION;
        let mut text = serde_json::to_vec(&Header { version, command }).map_err(io::Error::from)?;
        for entry in self.entries() {
            text.push(b'\n');
            serde_json::to_writer(&mut text, entry).map_err(io::Error::from)?;
        }
        text.push(b'\n');
        Ok(output::write_readable(path, text)?)
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values()
    }

    /// Whether `found` is listed, and concerns no more than it did.
    pub fn accepts(&self, found: &Entry) -> bool {
        let covers = |known: &Entry| {
            known.only.is_empty() || !found.only.is_empty() && found.only.is_subset(&known.only)
        };
        let keys = [&found.key, &found.key.for_any_subject()];
        keys.into_iter()
            .flat_map(|it| self.entries.get(it))
            .any(covers)
    }

    /// The entries that `now` has no finding for.
    pub fn stale<'a>(&'a self, now: &Self) -> impl Iterator<Item = &'a Entry> + use<'a> {
        let keys = now
            .entries
            .keys()
            .flat_map(|it| [it.clone(), it.for_any_subject()]);
        let keys: BTreeSet<_> = keys.collect();
        self.entries()
            .filter(move |entry| !keys.contains(&entry.key))
    }
}

/// Entries of one key become one that accepts them all.
impl FromIterator<Entry> for Baseline {
    fn from_iter<I: IntoIterator<Item = Entry>>(all: I) -> Self {
        let mut entries = BTreeMap::<Key, Entry>::new();
        for entry in all {
            match entries.get_mut(&entry.key) {
                Some(known) if known.only.is_empty() || entry.only.is_empty() => known.only.clear(),
                Some(known) => known.only.extend(entry.only),
                None => drop(entries.insert(entry.key.clone(), entry)),
            }
        }
        Self {
            has_short_places: false,
            entries,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(subject: &str, only: &[&str]) -> Entry {
        Entry::new("libx.so", "kernel-missing", subject, "").only_for(only)
    }

    #[test]
    fn a_finding_that_has_grown_is_not_accepted() {
        let baseline = Baseline::from_iter([entry("pvc", &["a", "b"]), entry("dg1", &[])]);
        assert!(baseline.accepts(&entry("pvc", &["b"])));
        assert!(!baseline.accepts(&entry("pvc", &["b", "c"])));
        assert!(!baseline.accepts(&entry("pvc", &[])));
        assert!(baseline.accepts(&entry("dg1", &["c"])));
        assert!(!baseline.accepts(&entry("rkl", &["a"])));
    }

    #[test]
    fn version_1_opens_as_an_editor_saves_it() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let text = "\u{feff}{\"fwdcheck-accepted\":1,\"command\":\"inspect\"}\r\n\r\n\
            {\"place\":\"libx.so\",\"rule\":\"kernel-missing\",\"subject\":\"pvc\",\"only\":[\"a\"]}\r\n";
        std::fs::write(&file, text).unwrap();
        let read = Baseline::read(file.path(), Command::Inspect).unwrap();
        assert!(read.entries().eq([&entry("pvc", &["a"])]));

        read.write(file.path(), Command::Inspect).unwrap();
        let again = Baseline::read(file.path(), Command::Inspect).unwrap();
        assert!(again.entries().eq(read.entries()));
        let other = Baseline::read(file.path(), Command::Fuzz).unwrap_err();
        assert!(other.to_string().contains("is no baseline of `fuzz`"));
    }

    #[test]
    fn only_a_baseline_of_the_same_command_is_replaced() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let write = |command| Baseline::default().write(file.path(), command);
        write(Command::Fuzz).unwrap();
        write(Command::Fuzz).unwrap();
        assert!(write(Command::Audit).is_err());
        for content in [&b"icpx -fsycl a.cpp\n"[..], b"PK\x03\x04\xff"] {
            std::fs::write(&file, content).unwrap();
            assert!(write(Command::Fuzz).is_err());
            assert_eq!(std::fs::read(&file).unwrap(), content);
        }
    }

    #[test]
    fn a_bad_entry_is_named_by_its_line() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let text = "{\"fwdcheck-accepted\":1,\"command\":\"fuzz\"}\n\n{\"place\":\"x\"}\n";
        std::fs::write(&file, text).unwrap();
        let error = Baseline::read(file.path(), Command::Fuzz).unwrap_err();
        assert!(error.to_string().contains(":3:"), "{error}");
    }
}
