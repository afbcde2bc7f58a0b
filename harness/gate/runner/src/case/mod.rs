//! Our own `.test` files: lit's language with a matrix, strict reading, and the rules as a judge.

mod file;
mod host;
mod judge;
mod keywords;
mod matrix;
mod plan;
mod prefixes;

pub use file::CaseFile;
pub use host::push_builds;
pub use judge::Judgement;
pub use plan::{CasePlan, Setting};
