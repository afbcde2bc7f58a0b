//! The words that fwdcheck's crates share: a [`Scenario`] goes in, a [`Trace`] of [`Job`]s comes out.
//!
//! A command line is a list of arguments from end to end. All quoting and splitting is in [`words`].

pub mod address;
pub mod config;
pub mod devices;
pub mod dialect;
pub mod diff;
pub mod flags;
pub mod program;
pub mod quirks;
pub mod response_files;

mod failure;
mod forwarding;
mod job;
mod named_enum;
mod not_judged;
mod real_build;
mod scenario;
mod step;
mod trace;
mod triple;

pub use failure::{Complaint, Failure, FailureKind};
use fwdcheck_system::home;
pub use job::{Arg, DEFAULT_CONSTANTS_IMAGE, INSTALL_DIR, Job, SYCL_LINKER, TEMP_FILE, Tool};
pub use not_judged::{NotJudged, Obstacle};
pub use real_build::{
    BuildLine, LinkedFile, LinkedImage, Mark, RealBuild, is_detailed_trait, with_lists_apart,
};
pub use scenario::{Scenario, set_model_flag, target_flags};
pub use step::{ArchiveStep, Command, Step};
pub use trace::{Chain, Trace, Warning};
pub use triple::Triple;

pub use crate::flags::{OffloadModel, Vocabulary, words};
pub use crate::quirks::{Quirk, Quirks};

/// The last part of a path, which may be a Windows one on any host.
pub fn file_name(path: &str) -> &str {
    let separator = path.bytes().rposition(|byte| matches!(byte, b'/' | b'\\'));
    separator.map_or(path, |at| &path[at + 1..])
}

/// `word` for a shell, with `$HOME` for this user's home folder.
pub fn portable_word(word: &str) -> String {
    let quoted = |part| match part {
        "" => "".into(),
        part => words::quote_shell(part),
    };
    match home::around_own(word) {
        Some((before, after)) => format!("{}\"$HOME\"{}", quoted(before), quoted(after)),
        None => words::quote_shell(word).into_owned(),
    }
}

/// The candidate that `typed` is most likely a slip for.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    candidates
        .into_iter()
        .map(|name| (strsim::jaro_winkler(&typed, &name.to_lowercase()), name))
        .filter(|(similarity, _)| *similarity > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}
