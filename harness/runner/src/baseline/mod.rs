//! What a toolchain is known to get wrong: a sorted file of JSON lines.

use std::collections::BTreeMap;
use std::path::Path;

use fwdcheck_trace::{input, output};
use serde::{Deserialize, Serialize};

use crate::{CaseResult, Error, KnownFailure, Snapshot, Status};

/// Its name in a toolchain's snapshot folder.
pub const FILE_NAME: &str = "baseline.jsonl";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Header {
    #[serde(rename = "fwdcheck-baseline")]
    version: u32,
    snapshots: String,
}

/// Either a known failure, or the command lines that stand in for the case's snapshot.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Line {
    case: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    fails: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    cause: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    link: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    commands: Option<Vec<String>>,
}

#[derive(Debug, Default)]
struct Expectation {
    failures: Vec<KnownFailure>,
    pinned: Option<Snapshot>,
}

#[derive(Debug)]
pub struct Baseline {
    /// The folder of the snapshots that it was taken against.
    pub snapshots: String,
    cases: BTreeMap<String, Expectation>,
}

impl Baseline {
    pub fn new(snapshots: String) -> Self {
        let cases = BTreeMap::new();
        Self { snapshots, cases }
    }

    pub fn read(path: &Path) -> Result<Self, Error> {
        Self::parse(path, &input::read_text(path)?)
    }

    pub fn parse(path: &Path, text: &str) -> Result<Self, Error> {
        let bad = |line, message| Error::Baseline {
            path: path.to_owned(),
            line,
            message,
        };
        let json = |line, error: serde_json::Error| {
            let message = error.to_string();
            bad(line, message.replace(" at line 1 column ", " at column "))
        };
        let mut lines = (1..).zip(text.lines());
        let mut lines = std::iter::from_fn(|| lines.find(|(_, line)| !line.trim().is_empty()));
        let (number, first) = lines.next().unwrap_or((1, ""));
        let Ok(Header { version, snapshots }) = serde_json::from_str(first) else {
            let message = "not a baseline: `fwdcheck run --write-baseline FILE` writes one";
            return Err(bad(number, message.to_owned()));
        };
        if version > VERSION {
            let message = format!("a baseline of version {version} needs a newer fwdcheck");
            return Err(bad(number, message));
        }
        let mut baseline = Self::new(snapshots);
        for (number, text) in lines {
            let line: Line = serde_json::from_str(text).map_err(|error| json(number, error))?;
            let case = baseline.cases.entry(line.case).or_default();
            match (line.fails, line.commands) {
                (Some(fails), None) => case.failures.push(KnownFailure {
                    fails,
                    cause: line.cause,
                    link: line.link,
                }),
                (None, Some(commands)) => {
                    let pinned = Snapshot::parse(&commands.join("\n"));
                    case.pinned = Some(pinned.map_err(|error| bad(number, error.to_string()))?);
                }
                _ => return Err(bad(number, "give either `fails` or `commands`".to_owned())),
            }
        }
        Ok(baseline)
    }

    pub fn write(&self, path: &Path) -> Result<(), Error> {
        let header = Header {
            version: VERSION,
            snapshots: self.snapshots.clone(),
        };
        let mut text = serde_json::to_string(&header).map_err(std::io::Error::from)? + "\n";
        for (case, expectation) in &self.cases {
            let line = |known: Option<&KnownFailure>, commands| Line {
                case: case.clone(),
                fails: known.map(|known| known.fails.clone()),
                cause: known.map(|known| known.cause.clone()).unwrap_or_default(),
                link: known.and_then(|known| known.link.clone()),
                commands,
            };
            let failures = expectation.failures.iter().map(|it| line(Some(it), None));
            let pinned = expectation.pinned.iter().map(|snapshot| {
                let entries = snapshot.entries().map(|entry| entry.to_string());
                line(None, Some(entries.collect()))
            });
            for line in failures.chain(pinned) {
                text += &serde_json::to_string(&line).map_err(std::io::Error::from)?;
                text.push('\n');
            }
        }
        Ok(output::write_atomically(path, text)?)
    }

    pub fn failures_of(&self, id: &str) -> &[KnownFailure] {
        self.cases.get(id).map_or(&[], |case| &case.failures)
    }

    pub fn pinned(&self, id: &str) -> Option<&Snapshot> {
        self.cases.get(id)?.pinned.as_ref()
    }

    pub fn pin(&mut self, id: &str, snapshot: &Snapshot) {
        self.cases.entry(id.to_owned()).or_default().pinned = Some(snapshot.clone());
    }

    /// Adds entries to a case, and removes those whose `fails` is named.
    pub fn amend(&mut self, id: &str, add: Vec<KnownFailure>, remove: &[String]) {
        let failures = &mut self.cases.entry(id.to_owned()).or_default().failures;
        failures.retain(|entry| !remove.contains(&entry.fails));
        failures.extend(add);
        failures.sort_by(|a, b| a.fails.cmp(&b.fails));
        failures.dedup_by(|a, b| a.fails == b.fails);
    }

    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.cases.keys().map(String::as_str)
    }

    pub fn remove(&mut self, id: &str) {
        self.cases.remove(id);
    }

    /// Replaces a case's entries by what fails in `result`. Links stay, and so do causes for which
    /// no quirk is found. A case that could not be judged keeps its entries.
    pub fn record(&mut self, result: &CaseResult) {
        if !result.was_judged() || result.status == Status::Unsupported {
            return;
        }
        let earlier = self.cases.remove(&result.id).unwrap_or_default().failures;
        let mut failures = Vec::new();
        for failure in result.new_failures() {
            let Some(fails) = failure.problem.key() else {
                continue;
            };
            let mut entry = (earlier.iter().find(|entry| entry.fails == fails).cloned()).unwrap_or(
                KnownFailure {
                    fails,
                    cause: Vec::new(),
                    link: None,
                },
            );
            if !failure.cause.is_empty() {
                entry.cause.clone_from(&failure.cause);
            }
            failures.push(entry);
        }
        failures.sort_by(|a, b| a.fails.cmp(&b.fails));
        failures.dedup_by(|a, b| a.fails == b.fails);
        let pinned = result.snapshot_change().map(|(_, actual)| actual.clone());
        if !failures.is_empty() || pinned.is_some() {
            let expectation = Expectation { failures, pinned };
            self.cases.insert(result.id.clone(), expectation);
        }
    }
}
