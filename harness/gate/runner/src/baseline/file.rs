//! A baseline as sorted JSON lines.
//!
//! Version 2 adds kinds of lines to version 1, and changes none. So version 1 reads as a partial
//! baseline whose cases were all judged, and no other module knows of it.

use std::collections::BTreeMap;
use std::path::Path;

use fwdcheck_toolchain::BuiltIn;
use serde::{Deserialize, Serialize};

use super::builds::{self, Table};
use super::edit::Edit;
use super::{Baseline, Coverage, Expectation, Pin};
use crate::{Error, KnownFailure, Snapshot};

const VERSION: u32 = 2;
/// The rows of a large matrix go on several lines.
const ROWS_PER_LINE: usize = 8;

#[derive(Serialize, Deserialize)]
struct Header {
    #[serde(rename = "fwdcheck-baseline")]
    version: u32,
    snapshots: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    real: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    model: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct EditLine {
    edit: String,
    #[serde(flatten)]
    content: Edit,
}

/// It has one of `fails`, `commands`, `judged` and `built`.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct CaseLine {
    case: String,
    /// Each follows `case` and `@` in an id.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    rows: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    edits: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    judged: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    because: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fails: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    cause: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    link: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    commands: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    built: Option<String>,
}

impl Baseline {
    pub fn parse(path: &Path, text: &str) -> Result<Self, Error> {
        let bad = |line, message| Error::Baseline {
            path: path.to_owned(),
            line,
            message,
        };
        let mut lines = (1..)
            .zip(text.lines())
            .filter(|(_, it)| !it.trim().is_empty());
        let (number, first) = lines.next().unwrap_or((1, ""));
        let mut reader = Reader {
            baseline: of_header(first).map_err(|message| bad(number, message))?,
            edits: BTreeMap::new(),
            commands: BTreeMap::new(),
            jobs: Table::default(),
        };
        for (number, text) in lines {
            reader
                .read(number, text)
                .map_err(|message| bad(number, message))?;
        }
        for (id, (number, commands)) in reader.commands {
            let pinned = Snapshot::parse(&commands.join("\n"));
            let pinned = pinned.map_err(|error| bad(number, error.to_string()))?;
            reader.baseline.cases.entry(id).or_default().pin = Some(Pin::Whole(pinned));
        }
        Ok(reader.baseline)
    }

    pub(super) fn to_text(&self) -> String {
        let mut text = json_line(&Header {
            version: VERSION,
            snapshots: self.snapshots.clone(),
            real: self.is_of_real_compiler,
            model: self.model.as_ref().map(BuiltIn::name),
        });
        let mut edits: Vec<_> = self.cases.values().flat_map(edits_of).collect();
        edits.sort_unstable();
        edits.dedup();
        for edit in edits {
            let (edit, content) = (edit.id(), edit.clone());
            text += &json_line(&EditLine { edit, content });
        }
        let cases: Vec<_> = self.cases.iter().collect();
        for of_file in cases.chunk_by(|(a, _), (b, _)| split(a).0 == split(b).0) {
            let entries = of_file.iter().flat_map(|(id, case)| entry_lines(id, case));
            let lines = coverage_lines(of_file).into_iter().chain(entries);
            text.extend(lines.map(|line| json_line(&line)));
        }
        // Last, as a reviewer has least use for them.
        let built = cases
            .iter()
            .filter_map(|(id, case)| Some((id, case.build.as_ref()?)));
        let jobs = builds::lines(built.clone().flat_map(|(_, build)| build));
        text.extend(jobs.iter().map(json_line));
        text.extend(built.map(|(id, build)| {
            json_line(&CaseLine {
                case: id.to_string(),
                built: Some(builds::ids(build)),
                ..CaseLine::default()
            })
        }));
        text
    }
}

fn of_header(text: &str) -> Result<Baseline, String> {
    let header: Header = serde_json::from_str(text)
        .map_err(|_| "not a baseline: `fwdcheck run --write-baseline FILE` writes one")?;
    if header.version > VERSION {
        let version = header.version;
        return Err(format!(
            "a baseline of version {version} needs a newer fwdcheck"
        ));
    }
    let model = |name: String| match BuiltIn::named(&name) {
        Some(model) => model.map_err(|error| error.to_string()),
        None => Err(format!("`{name}` is no built-in toolchain")),
    };
    Ok(Baseline {
        is_of_real_compiler: header.real,
        model: header.model.map(model).transpose()?,
        ..Baseline::new(header.snapshots)
    })
}

struct Reader {
    baseline: Baseline,
    edits: BTreeMap<String, Edit>,
    /// Each case's, with the number of their first line.
    commands: BTreeMap<String, (usize, Vec<String>)>,
    jobs: Table,
}

impl Reader {
    fn read(&mut self, number: usize, text: &str) -> Result<(), String> {
        let placed = |error: serde_json::Error| {
            error
                .to_string()
                .replace(" at line 1 column ", " at column ")
        };
        // Inside a JSON string, the quotes would be escaped.
        if text.contains(r#""edit":"#) {
            let line: EditLine = serde_json::from_str(text)
                .map_err(|_| "an edit has `line`, and either `from` and `to`, `then` or `gone`")?;
            self.edits.insert(line.edit, line.content);
            return Ok(());
        }
        if text.contains(r#""job":"#) {
            return self.jobs.add(serde_json::from_str(text).map_err(placed)?);
        }
        let line: CaseLine = serde_json::from_str(text).map_err(placed)?;
        let edit =
            |id| (self.edits.get(id).cloned()).ok_or(format!("no line above has the edit {id}"));
        let edits = line.edits.iter().map(edit).collect::<Result<Vec<_>, _>>()?;
        let rows = line.rows.iter().map(|row| format!("{}@{row}", line.case));
        for id in rows.chain(line.rows.is_empty().then(|| line.case.clone())) {
            let case = self.baseline.cases.entry(id.clone()).or_default();
            if !edits.is_empty() {
                case.pin = Some(Pin::Edits(edits.clone()));
            }
            match (&line.fails, &line.commands, line.judged) {
                (Some(fails), None, None) => case.failures.push(KnownFailure {
                    fails: fails.clone(),
                    cause: line.cause.clone(),
                    link: line.link.clone(),
                }),
                (None, Some(commands), None) => {
                    let (_, all) = self.commands.entry(id).or_insert((number, Vec::new()));
                    all.extend_from_slice(commands);
                }
                (None, None, Some(true)) => case.coverage = Coverage::Judged,
                (None, None, Some(false)) => {
                    let because = line.because.clone().unwrap_or_default();
                    case.coverage = Coverage::NotJudged { because };
                }
                (None, None, None) if let Some(ids) = &line.built => {
                    case.build = Some(self.jobs.build(ids)?);
                }
                _ => return Err("give one of `fails`, `commands`, `judged` and `built`".to_owned()),
            }
        }
        Ok(())
    }
}

fn json_line(line: &impl Serialize) -> String {
    serde_json::to_string(line).expect("a line is plain data") + "\n"
}

/// An id's file and row.
fn split(id: &str) -> (&str, Option<&str>) {
    id.rsplit_once('@')
        .map_or((id, None), |(file, row)| (file, Some(row)))
}

fn edits_of(case: &Expectation) -> &[Edit] {
    match &case.pin {
        Some(Pin::Edits(edits)) => edits,
        Some(Pin::Whole(_)) | None => &[],
    }
}

/// The rows of one file that fare alike share a line.
fn coverage_lines(of_file: &[(&String, &Expectation)]) -> Vec<CaseLine> {
    let mut alike: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (id, case) in of_file {
        let (file, row) = split(id);
        let key = (file, row.is_some(), &case.coverage, edits_of(case));
        alike.entry(key).or_default().push(row);
    }
    let mut lines = Vec::new();
    for ((file, _, coverage, edits), rows) in alike {
        lines.extend(rows.chunks(ROWS_PER_LINE).map(|rows| CaseLine {
            case: file.to_owned(),
            rows: rows.iter().flatten().map(|row| row.to_string()).collect(),
            edits: edits.iter().map(Edit::id).collect(),
            judged: Some(*coverage == Coverage::Judged),
            because: match coverage {
                Coverage::Judged => None,
                Coverage::NotJudged { because } => Some(because.clone()),
            },
            ..CaseLine::default()
        }));
    }
    lines
}

/// A line for each known failure, and for each pinned command.
fn entry_lines(id: &str, case: &Expectation) -> Vec<CaseLine> {
    let blank = || CaseLine {
        case: id.to_owned(),
        ..CaseLine::default()
    };
    let failure = |known: &KnownFailure| CaseLine {
        fails: Some(known.fails.clone()),
        cause: known.cause.clone(),
        link: known.link.clone(),
        ..blank()
    };
    let mut lines: Vec<_> = case.failures.iter().map(failure).collect();
    if let Some(Pin::Whole(snapshot)) = &case.pin {
        lines.extend(snapshot.entries().map(|entry| CaseLine {
            commands: Some(vec![entry.to_string()]),
            ..blank()
        }));
    }
    lines
}
