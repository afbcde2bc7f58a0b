//! How two runs of one command line differ, argument by argument.

use std::fmt;

use fwdcheck_core::{Failure, Job, Tool, Trace, diff, words};
use serde::Serialize;

/// The part of a trace that is compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum View {
    /// The error, or else the user's options as the packager, the wrappers and the backends get them.
    Arguments,
    /// All of [`Trace::forwarding`]: also warnings, macros, libraries, post-link and JIT images.
    Forwarding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Side {
    Both,
    Real,
    Model,
}

/// A job, the warnings or the error, with each word marked by who has it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Difference {
    /// A tool's name, `warning` or `error`.
    pub subject: String,
    /// Who has the subject at all.
    pub side: Side,
    pub words: Vec<(Side, String)>,
}

/// One comparable thing in a trace.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Line {
    pub subject: String,
    pub words: Vec<String>,
}

impl Line {
    pub fn new(subject: &str, words: Vec<String>) -> Self {
        Self {
            subject: subject.to_owned(),
            words,
        }
    }
}

impl View {
    /// Empty if the forwarding views `real` and `model` agree in this part.
    pub fn differences(self, real: &Trace, model: &Trace) -> Vec<Difference> {
        between(&self.lines(real), &self.lines(model))
    }

    fn lines(self, trace: &Trace) -> Vec<Line> {
        let error = |it: &Failure| Line::new("error", vec![it.reason().to_owned()]);
        let mut lines = Vec::from_iter(trace.failure.iter().map(error));
        let jobs = trace.jobs.iter();
        if self == Self::Arguments {
            lines.extend(jobs.filter(|_| trace.is_ok()).filter_map(user_arguments));
        } else {
            lines.extend(jobs.map(|job| Line::new(job.tool.name(), job.words())));
            lines.extend(trace.warnings.iter().map(|warning| {
                let step = format!("step {}", warning.step + 1);
                Line::new("warning", vec![step, warning.message.clone()])
            }));
        }
        lines
    }
}

fn user_arguments(job: &Job) -> Option<Line> {
    const NOT_FOR_A_BACKEND: [&str; 4] = [
        "--sycl-post-link-options=",
        "--llvm-spirv-options=",
        "--should-extract=",
        "-sycl-device-li",
    ];
    let mut args = job.words();
    match job.tool {
        Tool::Packager | Tool::Ocloc | Tool::OpenclAot | Tool::OffloadWrapper => {}
        Tool::LinkerWrapper => args.retain(|arg| {
            arg != "--sycl-device-link"
                && !NOT_FOR_A_BACKEND.iter().any(|name| arg.starts_with(name))
        }),
        _ => return None,
    }
    Some(Line::new(job.tool.name(), args))
}

pub(super) fn between(real: &[Line], model: &[Line]) -> Vec<Difference> {
    let alone = |side, line: &Line| Difference {
        subject: line.subject.clone(),
        side,
        words: line.words.iter().map(|word| (side, word.clone())).collect(),
    };
    let differ = |slot| match slot {
        (Some(i), Some(j)) => (real[i] != model[j]).then(|| word_by_word(&real[i], &model[j])),
        (Some(i), None) => Some(alone(Side::Real, &real[i])),
        (None, j) => j.map(|j| alone(Side::Model, &model[j])),
    };
    let slots: Vec<(Option<usize>, Option<usize>)> = diff::align(real, model, |it| &it.subject);
    let differences: Vec<_> = slots.into_iter().filter_map(differ).collect();
    // When only one side fails, the other's jobs add nothing.
    if let Some(error) = differences.iter().find(|found| found.subject == "error") {
        return vec![error.clone()];
    }
    differences
}

fn word_by_word(real: &Line, model: &Line) -> Difference {
    let mut words = Vec::new();
    for run in diff::runs(&real.words, &model.words) {
        let side = if run.is_equal { Side::Both } else { Side::Real };
        words.extend(real.words[run.old].iter().map(|it| (side, it.clone())));
        let added = model.words[run.new].iter().filter(|_| !run.is_equal);
        words.extend(added.map(|it| (Side::Model, it.clone())));
    }
    Difference {
        subject: real.subject.clone(),
        side: Side::Both,
        words,
    }
}

impl Difference {
    /// What is left without the values: equal for differences that likely have one cause.
    pub(super) fn kind(&self) -> String {
        let first = self.words.iter().find(|(side, _)| *side != Side::Both);
        let is_message = ["error", "warning"].contains(&self.subject.as_str());
        let (side, word) = match first {
            Some((side, _)) if is_message => (*side, self.words[self.words.len() - 1].1.as_str()),
            Some((side, word)) if self.side == Side::Both && word.starts_with('-') => {
                (*side, word.as_str())
            }
            Some((side, _)) => (*side, ""),
            None => (self.side, ""),
        };
        // An option's name, or a message up to its first quotation, from its second character on.
        let ends_name = |c: char| c.is_ascii_digit() || "=':".contains(c);
        let name = word.trim_start_matches('\'').split(ends_name).next();
        format!("{} {side:?} {}", self.subject, name.unwrap_or(""))
    }
}

/// In git's word-diff notation: `[-only the real tool-]` and `{+only the model+}`.
impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let brackets = |side| match side {
            Side::Both => ("", ""),
            Side::Real => ("[-", "-]"),
            Side::Model => ("{+", "+}"),
        };
        let (open, close) = brackets(self.side);
        write!(f, "{open}{}{close}", self.subject)?;
        for run in self.words.chunk_by(|a, b| a.0 == b.0) {
            let mut text = String::new();
            for (_, word) in run {
                text.push(' ');
                words::push_printed(&mut text, word);
            }
            let (open, close) = brackets(run[0].0);
            write!(f, " {open}{}{close}", text.trim_start())?;
        }
        Ok(())
    }
}
