//! Our own `.test` files: lit's language with a matrix, strict reading, and the rules as a judge.

mod export;
mod file;
mod host;
mod judge;
mod keywords;
mod matrix;
mod plan;
mod prefixes;
mod running;
mod tables;

pub use file::CaseFile;
pub use host::push_builds;
pub use judge::Judgement;
pub use plan::{CasePlan, Setting};
pub use tables::untouched;
