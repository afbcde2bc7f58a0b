//! Runs lit-style cases against a toolchain: discover, parse, plan, judge.
//!
//! A [`Suite`] holds the parsed files, a [`Runner`] turns each [`Case`] into a [`CaseResult`], and
//! reports are made from those alone.

pub mod export;
pub mod triage;

mod baseline;
mod case;
mod coverage;
mod embedded;
mod features;
mod foreign;
mod line;
mod lit;
mod paths;
mod problem;
mod result;
mod runner;
mod selection;
mod snapshot;
mod suite;
mod tools;
mod upkeep;

use std::path::PathBuf;

pub use case::untouched;
pub use embedded::EmbeddedSuite;
pub use line::Line;
pub use paths::Builds;
pub use problem::{Mistake, Problem};
pub use result::{Build, CaseResult, Failure, KnownFailure, Requirement, SnapshotPlace, Status};
pub use runner::{BaselineChoice, RunOptions, Runner};
pub use selection::{Filter, Shard};
pub use snapshot::{Snapshot, SnapshotError};
pub use suite::{Case, Suite, SuiteOptions};
pub use upkeep::{Written, accept, listed_cases, record_references};

/// Why a run cannot start, or its outcome cannot be stored. A failing case is no error.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Input(#[from] fwdcheck_system::input::InputError),
    #[error("{}:{line}: {message}", path.display())]
    Baseline {
        path: PathBuf,
        line: usize,
        message: String,
    },
    #[error("{} and {} would have the same id: give a folder that holds both", .0.display(), .1.display())]
    SameId(PathBuf, PathBuf),
    #[error(
        "the built-in suite cannot be changed: write it out with `fwdcheck init DIR`, or keep \
         your compiler's results in a file with `--write-baseline FILE`"
    )]
    BuiltInSuite,
    #[error(
        "{0} is not the release whose snapshots and baseline it is held against: nothing was \
         written. Give it a baseline file, or a folder with `--snapshots`"
    )]
    AlteredToolchain(String),
    #[error("the cases have several snapshot folders: give `--write-baseline` a file")]
    SeveralSuites,
    #[error("{} was taken against the snapshots of {snapshots}: rewrite it with a run of all cases and `--prune`", path.display())]
    OtherSnapshots { path: PathBuf, snapshots: String },
    #[error("{} exists and differs from the built-in suite's: nothing was written", .0.display())]
    WouldOverwrite(PathBuf),
}
