//! The lines that only version 2 has: edits and jobs, which cases name by their hashes.

use std::collections::BTreeMap;

use fwdcheck_core::{Job, Tool, with_lists_apart};
use serde::Deserialize;

use super::change::{Change, Replacement, replaced};

/// Ends a word that goes on in the next.
const GOES_ON: &str = ",\\";

#[derive(Deserialize)]
struct EditLine {
    edit: String,
    #[serde(flatten)]
    change: Change,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct JobLine {
    job: String,
    like: Option<String>,
    #[serde(default)]
    but: Vec<Replacement>,
    #[serde(default)]
    is: Vec<String>,
}

#[derive(Default)]
pub struct Definitions {
    edits: BTreeMap<String, Change>,
    jobs: BTreeMap<String, Vec<String>>,
}

impl Definitions {
    pub fn add_edit(&mut self, text: &str) -> Result<(), String> {
        let line: EditLine = serde_json::from_str(text)
            .map_err(|_| "an edit has `line`, and either `from` and `to`, `then` or `gone`")?;
        self.edits.insert(line.edit, line.change);
        Ok(())
    }

    pub fn add_job(&mut self, text: &str) -> Result<(), String> {
        let line: JobLine = serde_json::from_str(text).map_err(|it| it.to_string())?;
        let words = match &line.like {
            Some(other) => replaced(self.words(other)?, &line.but),
            None => line.is,
        };
        self.jobs.entry(line.job).or_default().extend(words);
        Ok(())
    }

    pub fn note_edit_of(&mut self, case: &str, edit: &str) -> Result<(), String> {
        let missing = || format!("no line above has the edit {edit}");
        let change = self.edits.get_mut(edit).ok_or_else(missing)?;
        change.cases.insert(case.to_owned());
        Ok(())
    }

    pub fn into_changes(self) -> impl Iterator<Item = Change> {
        self.edits.into_values().filter(|it| !it.cases.is_empty())
    }

    fn words(&self, id: &str) -> Result<&[String], String> {
        let hash = |words: &[String]| blake3::hash(words.join("\0").as_bytes()).to_hex();
        match self.jobs.get(id) {
            Some(words) if hash(words).starts_with(id) => Ok(words),
            _ => Err(format!(
                "no line above has the job {id}, or that line was changed"
            )),
        }
    }

    /// `ids` has spaces between those of a step, and `|` between steps.
    pub fn build(&self, ids: &str) -> Result<Vec<Job>, String> {
        let mut build = Vec::new();
        for (step, ids) in ids.split('|').enumerate() {
            for id in ids.split_whitespace() {
                let (tool, words) = self.words(id)?.split_first().ok_or("a job has no tool")?;
                let args = with_lists_apart(rejoined(words));
                build.push(Job {
                    step,
                    ..Job::new(Tool::of_program(tool), args)
                });
            }
        }
        Ok(build)
    }
}

fn rejoined(parts: &[String]) -> Vec<String> {
    let whole = |parts: &[String]| {
        let (last, cut) = parts.split_last().expect("a chunk is not empty");
        String::from_iter(cut.iter().map(|part| &part[..part.len() - 1])) + last
    };
    let words = parts.chunk_by(|part, _| part.ends_with(GOES_ON));
    words.map(whole).collect()
}
