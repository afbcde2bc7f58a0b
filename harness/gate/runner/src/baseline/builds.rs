//! The lines of real builds in a baseline's file.
//!
//! A hundred builds have thousands of lines, which differ by a word or two. So a long one is written as a change of a template.

use std::collections::{BTreeMap, BTreeSet};

use fwdcheck_core::{Job, Tool};
use serde::{Deserialize, Serialize};

use super::change::{Replacement, replaced, replacements};

/// A longer list goes on several lines of the file.
const LINE_BYTES: usize = 600;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TemplateLine {
    template: String,
    /// The first word and the arguments, or a further part of them.
    is: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum WrittenJob {
    Template(String),
    Like { like: String, but: Vec<Replacement> },
}

/// By name: a tool's, and a number. They stay as they were read, so that a new case changes no other's lines.
#[derive(Clone, Debug, Default)]
pub struct Templates(BTreeMap<String, Vec<String>>);

fn size(words: &[String]) -> usize {
    words.iter().map(|word| word.len() + 3).sum()
}

/// `items` in runs that each fit a line.
pub fn in_lines<T: Serialize>(items: impl IntoIterator<Item = T>) -> Vec<Vec<T>> {
    let (mut lines, mut room) = (Vec::<Vec<T>>::new(), 0);
    for item in items {
        let bytes = serde_json::to_string(&item).map_or(0, |it| it.len() + 1);
        match lines.last_mut() {
            Some(line) if bytes <= room => line.push(item),
            _ => {
                lines.push(vec![item]);
                room = LINE_BYTES;
            }
        }
        room = room.saturating_sub(bytes);
    }
    lines
}

impl Templates {
    pub fn add(&mut self, line: TemplateLine) {
        self.0.entry(line.template).or_default().extend(line.is);
    }

    pub fn read(&self, job: &WrittenJob, step: usize) -> Result<Job, String> {
        let (name, but) = job.parts();
        let missing = || format!("no line has the template `{name}`");
        let words = replaced(self.0.get(name).ok_or_else(missing)?, but);
        let (tool, args) = words.split_first().ok_or("a job has no tool")?;
        Ok(Job {
            step,
            ..Job::new(Tool::of_program(tool), args.to_vec())
        })
    }

    /// A job that is like no template becomes one.
    pub fn write(&mut self, job: &Job) -> WrittenJob {
        let tool = job.tool.name();
        let words = [vec![tool.to_owned()], job.words()].concat();
        let alike = self.0.iter().filter(|(_, it)| it.first() == words.first());
        if let Some((name, _)) = alike.clone().find(|(_, other)| **other == words) {
            return WrittenJob::Template(name.clone());
        }
        // The first that is near, as one that is added later must not change this line.
        for (name, other) in alike {
            let but = replacements(other, &words);
            let cost: usize = but
                .iter()
                .map(|it| 20 + size(&it.from) + size(&it.to))
                .sum();
            if cost < (size(&words) / 2).min(LINE_BYTES / 3) && replaced(other, &but) == words {
                let like = name.clone();
                return WrittenJob::Like { like, but };
            }
        }
        let tool = tool.split_once(':').map_or(tool, |it| it.1);
        let name = (1..)
            .map(|number| format!("{tool} {number:02}"))
            .find(|it| !self.0.contains_key(it))
            .expect("the numbers never run out");
        self.0.insert(name.clone(), words);
        WrittenJob::Template(name)
    }

    pub fn lines(self, used: &BTreeSet<&str>) -> Vec<TemplateLine> {
        let mut lines = Vec::new();
        for (name, words) in self.0.into_iter().filter(|it| used.contains(&*it.0)) {
            for is in in_lines(words) {
                let template = name.clone();
                lines.push(TemplateLine { template, is });
            }
        }
        lines
    }
}

impl WrittenJob {
    pub fn parts(&self) -> (&str, &[Replacement]) {
        match self {
            Self::Template(name) => (name, &[]),
            Self::Like { like, but } => (like, but),
        }
    }
}
