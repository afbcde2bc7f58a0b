//! Reads a build folder or log and judges each link target. Nothing found there is ever run.
//!
//! `read` finds the commands and `command` reduces each to its offloading flags and files. `join`
//! pairs each link with the compile steps of its objects, `judge` runs each distinct pair on both
//! sides, and `rewrite` looks for flags that mean the same on both.

mod build;
mod command;
mod error;
mod flags;
mod join;
mod judge;
mod paths;
mod plan;
mod question;
mod read;
mod result;
mod rewrite;
mod verdicts;

use std::path::PathBuf;

pub use command::steps_of_pasted;
pub use error::AuditError;
pub use question::Question;
pub use result::{
    Audit, Cause, Judgement, Place, PlacedFlag, Rewrite, Stage, Target, Unresolved, Verdict,
};

/// Audits build folders, their files and logs as one build. `-` is standard input.
pub fn audit(inputs: &[PathBuf], question: &Question) -> Result<Audit, AuditError> {
    let (build, notes) = read::read(inputs, question.toolchain.lessons())?;
    let names = || {
        inputs
            .iter()
            .map(|input| read::name_of(input))
            .collect::<Vec<_>>()
            .join(", ")
    };
    if !build
        .commands()
        .any(|(id, _)| build.flags_of(id).offloads())
    {
        let hidden = build
            .commands()
            .flat_map(|(_, command)| &command.unresolved)
            .next();
        return Err(match (build.commands().len(), hidden) {
            (0, _) => AuditError::NoCommand(names()),
            (_, Some(doubt)) => AuditError::malformed(
                &doubt.place,
                format!("no SYCL command was found, but {}", doubt.message),
            ),
            (commands, None) => AuditError::NoSyclCommand {
                inputs: names(),
                commands,
            },
        });
    }
    let targets = verdicts::targets(join::join(&build), &build, question)?;
    if targets.is_empty() {
        return Err(AuditError::NoTarget(names()));
    }
    Ok(Audit {
        subject: question.subject(),
        targets,
        notes,
    })
}
