//! Arguments that a compiler newer than fwdcheck gives ocloc by itself.
//!
//! The model would refuse them, and so call a sound build broken. They are shown, and set aside.

use std::borrow::Cow;
use std::ops::Range;

use fwdcheck_core::flags::{Flag, Meaning};
use fwdcheck_core::{Arg, Job, Step, Trace, words};
use fwdcheck_ocloc::{Ocloc, group};

use crate::{Finding, Hop, Rule};

/// What is meant to stand inside `-options`. On its own it is a piece of something that fell apart.
const BUILD_OPTIONS: [&str; 5] = ["-cl-", "-ze-", "-igc_opts", "-library-compilation", "-vc-"];

/// Finds them in the calls that come of some steps.
#[derive(Clone, Copy, Debug)]
pub struct UnknownArguments<'a> {
    steps: &'a [Step],
    ocloc: &'a Ocloc,
}

impl<'a> UnknownArguments<'a> {
    pub fn new(steps: &'a [Step], ocloc: &'a Ocloc) -> Self {
        Self { steps, ocloc }
    }

    /// `trace` as the model of ocloc can judge it. A real ocloc gets every argument.
    pub fn set_aside<'t>(self, trace: &'t Trace) -> Cow<'t, Trace> {
        let mut known = Cow::Borrowed(trace);
        for (index, job) in trace.jobs.iter().enumerate() {
            if let Cow::Owned(job) = self.set_aside_in(job) {
                known.to_mut().jobs[index] = job;
            }
        }
        known
    }

    pub fn set_aside_in(self, job: &Job) -> Cow<'_, Job> {
        let mut known = Cow::Borrowed(job);
        if self.ocloc.oracle().is_none() {
            for range in self.find(job).into_iter().rev() {
                known.to_mut().args.drain(range);
            }
        }
        known
    }

    /// Each with its values, once.
    pub fn list(self, trace: &Trace) -> Vec<Vec<Arg>> {
        let mut all = Vec::new();
        for job in &trace.jobs {
            all.extend(self.find(job).into_iter().map(|it| job.args[it].to_vec()));
        }
        all.sort();
        all.dedup();
        all
    }

    pub fn findings(self, trace: &Trace) -> Vec<Finding> {
        let fate = match self.ocloc.oracle() {
            Some(_) => "the real ocloc has judged the call with it",
            None => "the call is judged without it; `--ocloc PATH` asks a real ocloc",
        };
        let finding = |args: Vec<Arg>| {
            let option = words::join_shell(&args);
            Finding::warning(
                Rule::UnknownArgument,
                format!("ocloc gets `{option}`, which fwdcheck does not know: {fate}"),
            )
            .about(option)
            .at_hop(Hop::Backend, Vec::new())
        };
        self.list(trace).into_iter().map(finding).collect()
    }

    fn find(self, job: &Job) -> Vec<Range<usize>> {
        let mut found: Vec<Range<usize>> = Vec::new();
        let arguments = group(self.ocloc, &job.args).filter(|_| job.is_ocloc_compile());
        for argument in arguments.filter(|it| !it.is_valid && !self.is_users(it.name)) {
            let is_value = !argument.name.starts_with('-');
            match found.last_mut() {
                Some(last) if is_value && last.end == argument.index => last.end += 1,
                _ if is_new_option(argument.name) => found.push(argument.index..argument.index + 1),
                _ => {}
            }
        }
        found
    }

    /// Whether the user wrote `word`, or something that it could be a damaged form of.
    fn is_users(self, word: &str) -> bool {
        let is_gap = |c: char| c.is_whitespace() || "\"',=".contains(c);
        let stem = word
            .split(is_gap)
            .next()
            .unwrap_or(word)
            .trim_start_matches('-');
        let is_its = |typed: &str| {
            let typed = typed.strip_prefix("-Xs").unwrap_or(typed);
            typed.trim_start_matches('-') == stem
        };
        (self.steps.iter().flatten()).any(|arg| arg.split(is_gap).any(is_its))
    }
}

fn is_new_option(word: &str) -> bool {
    // A flag of clang's is no news to any ocloc, and nor is a known option without its value.
    let is_spelt_as_oclocs = word.contains('_') && !word.contains(char::is_uppercase);
    let is_clangs = !is_spelt_as_oclocs
        && Flag::alone(word).is_some_and(|it| it.name != "-" && it.meaning() != Meaning::Output);
    word.starts_with('-')
        && !word.contains(char::is_whitespace)
        && !is_clangs
        && !BUILD_OPTIONS.iter().any(|start| word.starts_with(start))
        && Ocloc::models()
            .iter()
            .all(|it| fwdcheck_ocloc::arity(it, word).is_none())
}
