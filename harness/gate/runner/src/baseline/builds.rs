//! The lines of real builds in a baseline's file.
//!
//! A hundred builds have thousands of lines, which differ by a word or two. So a long one is written as a change of a template.

use std::collections::BTreeMap;

use fwdcheck_core::{Job, Tool};
use serde::{Deserialize, Serialize};

use super::change::{Replacement, replaced, replacements};

/// A longer list goes on several lines of the file.
pub const LINE_BYTES: usize = 600;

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
        if bytes > room {
            lines.push(Vec::new());
            room = LINE_BYTES;
        }
        room = room.saturating_sub(bytes);
        lines
            .last_mut()
            .into_iter()
            .zip([item])
            .for_each(|(line, item)| line.push(item));
    }
    lines
}

impl Templates {
    pub fn add(&mut self, line: TemplateLine) {
        self.0.entry(line.template).or_default().extend(line.is);
    }

    pub fn read(&self, job: &WrittenJob, step: usize) -> Result<Job, String> {
        let (name, but) = job.parts();
        let words = replaced(
            self.0
                .get(name)
                .ok_or(format!("no line has the template `{name}`"))?,
            but,
        );
        let (tool, args) = words.split_first().ok_or("a job has no tool")?;
        Ok(Job {
            step,
            ..Job::new(Tool::of_program(tool), args.to_vec())
        })
    }

    /// A job that is like no template becomes one.
    pub fn write(&mut self, job: &Job) -> WrittenJob {
        let words = [vec![job.tool.name().to_owned()], job.words()].concat();
        let cost = |but: &[Replacement]| {
            but.iter()
                .map(|it| 20 + size(&it.from) + size(&it.to))
                .sum::<usize>()
        };
        let alike = self
            .0
            .iter()
            .filter(|(_, other)| other.first() == words.first());
        if let Some((name, _)) = alike.clone().find(|(_, other)| **other == words) {
            return WrittenJob::Template(name.clone());
        }
        let mut changes = alike.map(|(name, other)| (name, other, replacements(other, &words)));
        // The first that is near, as one that is added later must not change this line.
        if let Some((like, _, but)) = changes.find(|(_, other, but)| {
            cost(but) < (size(&words) / 2).min(LINE_BYTES / 3) && replaced(other, but) == words
        }) {
            return WrittenJob::Like {
                like: like.clone(),
                but,
            };
        }
        let tool = job
            .tool
            .name()
            .split_once(':')
            .map_or(job.tool.name(), |it| it.1);
        let name = (1..)
            .map(|number| format!("{tool} {number:02}"))
            .find(|it| !self.0.contains_key(it))
            .expect("the numbers never run out");
        self.0.insert(name.clone(), words);
        WrittenJob::Template(name)
    }

    pub fn lines(self, is_used: impl Fn(&str) -> bool) -> Vec<TemplateLine> {
        let used = self.0.into_iter().filter(|(name, _)| is_used(name));
        used.flat_map(|(name, words)| {
            in_lines(words).into_iter().map(move |is| TemplateLine {
                template: name.clone(),
                is,
            })
        })
        .collect()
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
