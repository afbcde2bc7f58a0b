//! A baseline as sorted JSON lines.
//!
//! Version 1 reads as a partial baseline whose cases were all judged. No other module knows of a version.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use fwdcheck_toolchain::BuiltIn;
use serde::{Deserialize, Serialize};

use super::builds::{WrittenJob, in_lines};
use super::change::Change;
use super::version_2::Definitions;
use super::{Baseline, Expectation, Pin};
use crate::selection::split_id;
use crate::{Error, KnownFailure, Snapshot};

const VERSION: u32 = 3;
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

/// It has one of `fails`, `commands`, `judged` and `ran`. `edits` and `built` are of version 2.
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
    /// The model's command lines count, and not the snapshot.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    like_model: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    step: Option<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    ran: Vec<WrittenJob>,
}

impl CaseLine {
    fn of(case: &str) -> Self {
        let case = case.to_owned();
        Self {
            case,
            ..Self::default()
        }
    }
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
            ..Reader::default()
        };
        for (number, text) in lines {
            reader.read(number, text).map_err(|it| bad(number, it))?;
        }
        let mut baseline = reader.baseline;
        baseline.changes.extend(reader.definitions.into_changes());
        for (id, (number, commands)) in reader.commands {
            let pinned = Snapshot::parse(&commands.join("\n"));
            let pinned = pinned.map_err(|error| bad(number, error.to_string()))?;
            baseline.case_mut(&id).pin = Some(Pin::Whole(pinned));
        }
        Ok(baseline)
    }

    pub(super) fn to_text(&self) -> String {
        let header = Header {
            version: VERSION,
            snapshots: self.snapshots.clone(),
            real: self.is_of_real_compiler,
            model: self.model.as_ref().map(BuiltIn::name),
        };
        let mut lines = vec![json_line(&header)];
        let cases: Vec<_> = self.cases.iter().collect();
        for of_file in cases.chunk_by(|(a, _), (b, _)| split_id(a).0 == split_id(b).0) {
            lines.extend(coverage_lines(of_file).iter().map(json_line));
            for (id, case) in of_file {
                lines.extend(entry_lines(id, case).iter().map(json_line));
            }
        }
        // Last, as a reviewer has least use for them.
        let (mut templates, mut builds) = (self.templates.clone(), Vec::new());
        for (id, case) in cases {
            let mut code = case.code.clone();
            let build = case.build.as_deref().unwrap_or_default();
            for jobs in build.chunk_by(|a, b| a.step == b.step) {
                for ran in in_lines(jobs.iter().map(|it| templates.write(it))) {
                    builds.push(CaseLine {
                        code: code.take(),
                        step: Some(jobs[0].step),
                        ran,
                        ..CaseLine::of(id)
                    });
                }
            }
        }
        let used = BTreeSet::from_iter(builds.iter().flat_map(|it| &it.ran).map(|it| it.parts().0));
        lines.extend(templates.lines(&used).iter().map(json_line));
        lines.extend(builds.iter().map(json_line));
        with_changes(lines, &self.changes)
    }
}

/// Git cannot merge two lines that are added at one place. So each change goes after a line of its own choosing.
fn with_changes(mut lines: Vec<String>, changes: &[Change]) -> String {
    if changes.is_empty() {
        return lines.concat();
    }
    let number = |text: &String| {
        let hash = blake3::hash(text.as_bytes());
        u64::from_le_bytes(*hash.as_bytes().first_chunk().expect("a hash is longer"))
    };
    let numbers = Vec::from_iter(lines.iter().map(number));
    for change in BTreeSet::from_iter(changes) {
        let own = number(&json_line(&(&change.subject, &change.action)));
        let place = (0..numbers.len())
            .max_by_key(|it| (numbers[*it] ^ own).wrapping_mul(0x9E37_79B9_7F4A_7C15));
        lines[place.unwrap_or_default()] += &json_line(change);
    }
    lines.concat()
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

#[derive(Default)]
struct Reader {
    baseline: Baseline,
    /// Each case's, with the number of their first line.
    commands: BTreeMap<String, (usize, Vec<String>)>,
    definitions: Definitions,
}

impl Reader {
    fn read(&mut self, number: usize, text: &str) -> Result<(), String> {
        let placed =
            |it: serde_json::Error| it.to_string().replace(" at line 1 column ", " at column ");
        // Inside a JSON string, the quotes would be escaped.
        let has = |key: &str| {
            text.match_indices(key).any(|(at, _)| {
                text[..at].ends_with('"') && text[at + key.len()..].starts_with("\":")
            })
        };
        if has("edit") {
            self.definitions.add_edit(text)?;
        } else if has("job") {
            self.definitions.add_job(text)?;
        } else if has("template") {
            let line = serde_json::from_str(text).map_err(placed)?;
            self.baseline.templates.add(line);
        } else if has("tool") || has("line") {
            let change = serde_json::from_str(text).map_err(
                |_| "a change has one of `gains`, `loses`, `from` with `to`, `then` and `gone`",
            )?;
            self.baseline.changes.push(change);
        } else {
            return self.read_case(number, serde_json::from_str(text).map_err(placed)?);
        }
        Ok(())
    }

    fn read_case(&mut self, number: usize, line: CaseLine) -> Result<(), String> {
        let rows = line.rows.iter().map(|row| format!("{}@{row}", line.case));
        for id in rows.chain(line.rows.is_empty().then(|| line.case.clone())) {
            let case = self.baseline.cases.entry(id.clone()).or_default();
            line.edits
                .iter()
                .try_for_each(|edit| self.definitions.note_edit_of(&id, edit))?;
            if line.like_model || (!line.edits.is_empty() && self.baseline.model.is_some()) {
                case.pin = Some(Pin::Model);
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
                (None, None, Some(is_judged)) => {
                    let because = || line.because.clone().unwrap_or_default();
                    case.not_judged_because = (!is_judged).then(because);
                }
                (None, None, None) if let Some(ids) = &line.built => {
                    case.build = Some(self.definitions.build(ids)?);
                }
                (None, None, None) if let Some(step) = line.step => {
                    case.code = case.code.take().or(line.code.clone());
                    for job in &line.ran {
                        let job = self.baseline.templates.read(job, step)?;
                        case.build.get_or_insert_default().push(job);
                    }
                }
                _ => return Err("give one of `fails`, `commands`, `judged` and `ran`".to_owned()),
            }
        }
        Ok(())
    }
}

fn json_line(line: &impl Serialize) -> String {
    serde_json::to_string(line).expect("a line is plain data") + "\n"
}

/// The rows of one file that fare alike share a line.
fn coverage_lines(of_file: &[(&String, &Expectation)]) -> Vec<CaseLine> {
    let mut alike: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (id, case) in of_file {
        let (file, row) = split_id(id);
        let like_model = matches!(case.pin, Some(Pin::Model));
        let key = (file, row.is_some(), &case.not_judged_because, like_model);
        alike.entry(key).or_default().push(row);
    }
    let mut lines = Vec::new();
    for ((file, _, because, like_model), rows) in alike {
        lines.extend(rows.chunks(ROWS_PER_LINE).map(|rows| CaseLine {
            rows: rows.iter().flatten().map(|row| row.to_string()).collect(),
            like_model,
            judged: Some(because.is_none()),
            because: because.clone(),
            ..CaseLine::of(file)
        }));
    }
    lines
}

/// A line for each known failure, and for each pinned command.
fn entry_lines(id: &str, case: &Expectation) -> Vec<CaseLine> {
    let failure = |known: &KnownFailure| CaseLine {
        fails: Some(known.fails.clone()),
        cause: known.cause.clone(),
        link: known.link.clone(),
        ..CaseLine::of(id)
    };
    let mut lines: Vec<_> = case.failures.iter().map(failure).collect();
    if let Some(Pin::Whole(snapshot)) = &case.pin {
        lines.extend(snapshot.lines().into_iter().map(|entry| CaseLine {
            commands: Some(vec![entry.to_string()]),
            ..CaseLine::of(id)
        }));
    }
    lines
}
