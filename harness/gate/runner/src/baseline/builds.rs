//! The lines of real builds in a baseline's file.
//!
//! A hundred builds have thousands of lines, but few that differ, and those by a word or two. So each
//! is written once, as a change of the most alike before it, and a case lists the ids of its own.

use std::collections::{BTreeMap, BTreeSet};

use fwdcheck_core::{Job, Tool};
use serde::{Deserialize, Serialize};

use super::edit::{Replacement, replaced, replacements};

/// Longer lists of arguments go on several lines of the file.
const LINE_BYTES: usize = 600;

/// A line of a build, or a further part of the one before.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct JobLine {
    job: String,
    /// The id of the job that it is a change of.
    #[serde(skip_serializing_if = "Option::is_none")]
    like: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    but: Vec<Replacement>,
    /// The tool and its arguments. One that ends in `,` and `\` goes on in the next word.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    is: Vec<String>,
}

const GOES_ON: &str = ",\\";

/// The tool, then its arguments, with long lists cut at their commas.
fn words_of(job: &Job) -> Vec<String> {
    let mut words = vec![job.tool.name().to_owned()];
    for arg in &job.args {
        let mut rest = &**arg;
        while let Some(comma) = rest.get(LINE_BYTES / 4..).and_then(|tail| tail.find(',')) {
            let (part, after) = rest.split_at(LINE_BYTES / 4 + comma + 1);
            words.push(format!("{part}\\"));
            rest = after;
        }
        words.push(rest.to_owned());
        // An argument that itself ends like a cut one gets an empty last part.
        if rest.ends_with(GOES_ON) {
            let last = words.pop().unwrap_or_default();
            words.extend([format!("{}\\", &last[..last.len() - 1]), "\\".to_owned()]);
        }
    }
    words
}

fn id_of(words: &[String]) -> String {
    format!("{:.6}", blake3::hash(words.join("\0").as_bytes()).to_hex())
}

/// The ids of a build's lines: those of a step with spaces between them, and `|` between steps.
pub fn ids(build: &[Job]) -> String {
    let steps = build
        .iter()
        .map(|job| job.step + 1)
        .max()
        .unwrap_or_default();
    let of_step = |step| {
        let jobs = build.iter().filter(|job| job.step == step);
        jobs.map(|job| id_of(&words_of(job)))
            .collect::<Vec<_>>()
            .join(" ")
    };
    (0..steps).map(of_step).collect::<Vec<_>>().join(" | ")
}

pub fn lines<'a>(jobs: impl Iterator<Item = &'a Job>) -> Vec<JobLine> {
    let all: Vec<_> = jobs
        .map(words_of)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect();
    let size = |words: &[String]| words.iter().map(|word| word.len() + 3).sum::<usize>();
    let mut lines = Vec::new();
    for (index, words) in all.iter().enumerate() {
        let line = |like, but, is| JobLine {
            job: id_of(words),
            like,
            but,
            is,
        };
        let before = all[..index]
            .iter()
            .rev()
            .take_while(|other| other[0] == words[0])
            .take(32);
        let changes = before.map(|other| (other, replacements(other, words)));
        let cost = |but: &[Replacement]| {
            but.iter()
                .map(|it| 20 + size(&it.from) + size(&it.to))
                .sum::<usize>()
        };
        let nearest = (changes.filter(|(other, but)| replaced(other, but) == *words))
            .min_by_key(|(_, but)| cost(but))
            .filter(|(_, but)| cost(but) < size(words).min(LINE_BYTES));
        if let Some((other, but)) = nearest {
            lines.push(line(Some(id_of(other)), but, Vec::new()));
            continue;
        }
        let mut part = Vec::new();
        for word in words {
            if size(&part) + word.len() > LINE_BYTES && !part.is_empty() {
                lines.push(line(None, Vec::new(), std::mem::take(&mut part)));
            }
            part.push(word.clone());
        }
        lines.push(line(None, Vec::new(), part));
    }
    lines
}

/// The jobs that the file has defined so far.
#[derive(Default)]
pub struct Table(BTreeMap<String, Vec<String>>);

impl Table {
    fn words(&self, id: &str) -> Result<&[String], String> {
        let words = self.0.get(id).filter(|words| id_of(words) == id);
        words.map(Vec::as_slice).ok_or(format!(
            "no line above has the job {id}, or that line was changed"
        ))
    }

    pub fn add(&mut self, line: JobLine) -> Result<(), String> {
        let words = match &line.like {
            Some(other) => replaced(self.words(other)?, &line.but),
            None => line.is,
        };
        self.0.entry(line.job).or_default().extend(words);
        Ok(())
    }

    /// The inverse of [`ids`].
    pub fn build(&self, ids: &str) -> Result<Vec<Job>, String> {
        let mut build = Vec::new();
        for (step, ids) in ids.split('|').enumerate() {
            for id in ids.split_whitespace() {
                let (tool, words) = self.words(id)?.split_first().ok_or("a job has no tool")?;
                let whole = words
                    .chunk_by(|word, _| word.ends_with(GOES_ON))
                    .map(|parts| {
                        let (last, cut) = parts.split_last().expect("a chunk is not empty");
                        cut.iter()
                            .map(|part| &part[..part.len() - 1])
                            .chain([&**last])
                            .collect::<String>()
                    });
                build.push(Job {
                    step,
                    ..Job::new(Tool::of_program(tool), whole)
                });
            }
        }
        Ok(build)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_build_reads_back(jobs in prop::collection::vec(prop::collection::vec("-[ab]|(é{20},\\\\?){0,12}", 0..9), 1..6)) {
            let job = |(step, args): (usize, Vec<String>)| Job { step: step / 2 * 2, ..Job::new(Tool::Other("build:x".into()), args) };
            let build: Vec<_> = jobs.into_iter().enumerate().map(job).collect();
            let mut table = Table::default();
            for line in lines(build.iter()) {
                table.add(serde_json::from_str(&serde_json::to_string(&line).unwrap()).unwrap()).unwrap();
            }
            prop_assert_eq!(table.build(&ids(&build)).unwrap(), build);
        }
    }
}
