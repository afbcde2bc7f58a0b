//! Baselines of the findings that a project accepts, for commands that have no cases.
//!
//! The file is JSON Lines: a header that names the command, then one [`Entry`] a line, sorted.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;

use fwdcheck_trace::input::{self, InputError, MAX_FILE_BYTES};
use fwdcheck_trace::output::write_atomically;
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error(transparent)]
    Output(#[from] io::Error),
    #[error("{path} is no baseline of `{command}`; `{command} --write-baseline` writes one")]
    NotBaseline { path: String, command: Command },
    #[error("{path} has version {version}, and needs a newer fwdcheck")]
    TooNew { path: String, version: u32 },
    #[error("{path} is not written: it would be larger than the limit of {} MiB", MAX_FILE_BYTES >> 20)]
    TooLarge { path: String },
}

/// Whose findings a baseline holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Command {
    Inspect,
    Fuzz,
    Audit,
}

impl std::fmt::Display for Command {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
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
    #[serde(default)]
    pub message: String,
    /// The kernels, say, for which alone it is accepted. With none, it is accepted for all.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub only: BTreeSet<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Baseline {
    entries: BTreeMap<Key, Entry>,
}

impl Baseline {
    pub fn read(path: &Path, command: Command) -> Result<Self, Error> {
        let text = input::read_text(path)?;
        let path = path.display().to_string();
        let mut stream = serde_json::Deserializer::from_str(&text);
        match Header::deserialize(&mut stream) {
            Ok(Header { version, .. }) if version > VERSION => Err(Error::TooNew { path, version }),
            Ok(header) if header.command == command => {
                let entries: Result<_, _> = stream.into_iter().collect();
                Ok(entries.map_err(|error| input::json_error(&path, &error))?)
            }
            _ => Err(Error::NotBaseline { path, command }),
        }
    }

    pub fn write(&self, path: &Path, command: Command) -> Result<(), Error> {
        let version = VERSION;
        let mut text = serde_json::to_vec(&Header { version, command }).map_err(io::Error::from)?;
        for entry in self.entries() {
            text.push(b'\n');
            serde_json::to_writer(&mut text, entry).map_err(io::Error::from)?;
        }
        text.push(b'\n');
        if text.len() as u64 > MAX_FILE_BYTES {
            let path = path.display().to_string();
            return Err(Error::TooLarge { path });
        }
        Ok(write_atomically(path, text)?)
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values()
    }

    /// Whether `found` is listed, and concerns no more than it did.
    pub fn accepts(&self, found: &Entry) -> bool {
        self.entries.get(&found.key).is_some_and(|known| {
            known.only.is_empty() || !found.only.is_empty() && found.only.is_subset(&known.only)
        })
    }

    /// The entries that `now` has no finding for.
    pub fn stale<'a>(&'a self, now: &'a Self) -> impl Iterator<Item = &'a Entry> {
        self.entries()
            .filter(|entry| !now.entries.contains_key(&entry.key))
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
        Self { entries }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(subject: &str, only: &[&str]) -> Entry {
        Entry {
            key: Key {
                place: "libx.so".to_owned(),
                rule: "kernel-missing".to_owned(),
                subject: subject.to_owned(),
            },
            message: String::new(),
            only: only.iter().map(|it| (*it).to_owned()).collect(),
        }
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
        assert_eq!(read, Baseline::from_iter([entry("pvc", &["a"])]));

        read.write(file.path(), Command::Inspect).unwrap();
        assert_eq!(Baseline::read(file.path(), Command::Inspect).unwrap(), read);
        let other = Baseline::read(file.path(), Command::Fuzz).unwrap_err();
        assert!(other.to_string().contains("is no baseline of `fuzz`"));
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
