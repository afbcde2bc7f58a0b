//! What each of the compiler's flags is: its spellings, its values and its meaning.
//!
//! [`TABLE`] holds the facts, [`lex`] looks each argument up in it, and an [`Invocation`] settles
//! which flags count. Where an option should *go* is not said here: the driver and the rules each
//! decide that on their own.

pub mod words;

mod files;
mod flag;
mod invocation;
mod lexer;
mod meaning;
mod row;
mod table;
mod vocabulary;

pub use files::{
    Files, Input, InputKind, NO_WHOLE_ARCHIVE, WHOLE_ARCHIVE, library_file, takes_whole_archives,
};
pub use flag::Flag;
pub use invocation::{Forwarded, Invocation};
pub use lexer::{CL_MODE, Syntax, Token, WINDOWS_TARGET, lex, takes_separate_value};
pub use meaning::{Carrier, DebugLevel, Meaning, OffloadModel, Setting, Stop, Switch};
pub use row::{Arity, Logged, Row};
pub use table::{OFFLOAD_TARGETS, TABLE};
pub use vocabulary::{AotBackend, ForSyclLinker, Vocabulary};
