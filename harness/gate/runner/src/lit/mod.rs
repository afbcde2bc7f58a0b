//! lit's language, which our own cases and foreign tests share: directives, conditions,
//! substitutions and the shell. It knows nothing of compilers.

pub mod condition;
pub mod execute;
pub mod script;
pub mod shell;
pub mod substitution;
pub mod writing;

/// How deep conditions, `%if` and substitutions may nest.
pub const MAX_NESTING: usize = 64;
