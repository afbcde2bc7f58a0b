//! Reads a build folder or log and judges each link target. Nothing found there is ever run.
//!
//! `read` finds the commands and `command` reduces each to its offloading flags and files. `join`
//! pairs each link with the compile steps of its objects. `today` says what each distinct pair builds
//! now, and `judge` what it builds on both sides. `rewrite` looks for flags that mean the same on
//! both, and `patch` puts those as edits of the real targets.

mod build;
mod cmake_model;
mod command;
mod diagnosis;
mod error;
mod examination;
mod flags;
mod join;
mod judge;
mod library;
mod linked;
mod owners;
mod patch;
mod paths;
mod plan;
mod read;
mod release;
mod result;
mod rewrite;
mod surroundings;
mod today;
mod typed;
mod verdicts;

use std::path::PathBuf;

pub use command::Pasted;
pub use diagnosis::{Basis, Diagnosed, Diagnosis};
pub use error::AuditError;
use fwdcheck_core::config::Config;
use fwdcheck_toolchain::{Question, Release};
pub use patch::Edit;
pub use release::Version;
pub use result::{Cause, Doubt, Judgement, PlacedFlag, Rewrite, Stage, Target, Unresolved};
pub use today::{DeviceCode, Today};

use crate::audit::build::RemarkKind;

/// The commands of build folders, their files and logs, as one build.
pub struct Input {
    names: String,
    build: build::Build,
    notes: Vec<String>,
}

impl Input {
    /// `-` is standard input.
    pub fn read(paths: &[PathBuf], config: &Config) -> Result<Self, AuditError> {
        let (build, notes) = read::read(paths, config)?;
        let names = Vec::from_iter(paths.iter().map(|it| read::name_of(it))).join(", ");
        Ok(Self {
            names,
            build,
            notes,
        })
    }

    /// The model of the release that it names, or else of the newest.
    pub fn release(&mut self) -> Result<Release, AuditError> {
        let named = self.build.releases.named()?;
        self.notes.extend(named.and_then(Version::caveat));
        Ok(named.map_or(Release::NEWEST, Version::model))
    }

    pub fn diagnose(self, question: &Question) -> Result<Diagnosis, AuditError> {
        let (names, build, mut notes) = (self.names, self.build, self.notes);
        let doubts = || build.commands().flat_map(|(_, it)| &it.unresolved);
        let mut remarks = build.remarks.iter();
        let offloads = build.commands().any(|(id, _)| build.offloads(id))
            || doubts().any(|it| it.cause == Cause::NotJudged)
            || remarks.any(|it| !matches!(it.kind, RemarkKind::Mention));
        if !offloads {
            return Err(match (build.commands().len(), doubts().next()) {
                (0, _) => AuditError::NoCommand(names),
                (_, Some(doubt)) => AuditError::malformed(
                    &doubt.place,
                    format!("no SYCL command was found, but {}", doubt.message),
                ),
                (commands, None) => AuditError::NoSyclCommand {
                    inputs: names,
                    commands,
                },
            });
        }
        let (targets, more_notes) = examination::examine(&build, question)?;
        if targets.is_empty() {
            return Err(AuditError::NoTarget(names));
        }
        notes.extend(more_notes);
        Ok(Diagnosis {
            subject: format!("judged with {}", question.evaluator.toolchain.in_words()),
            change: question.change_in_words(),
            targets,
            notes,
            has_wanted_gpus: !question.evaluator.wanted.all().is_empty(),
        })
    }
}
