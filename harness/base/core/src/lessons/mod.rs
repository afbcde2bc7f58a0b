//! What `fwdcheck.toml` teaches about a compiler that is newer than fwdcheck.

mod file;
mod lessons;

pub use file::{FILE_NAME, LessonError};
pub use lessons::{ExpectedArgument, ImplyingFlag, Lessons};
