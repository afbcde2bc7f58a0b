//! One interface over the built-in and the real compilers, and the rules applied to either.
//!
//! What is judged lives in `fwdcheck-compiler` and `fwdcheck-adapter`, which know nothing of the rules.

pub mod advice;

mod builtin;
mod causes;
mod error;
mod evaluation;
mod question;
mod toolchain;

pub use builtin::BuiltIn;
pub use error::ToolchainError;
pub use evaluation::{Evaluation, Evaluator};
pub use fwdcheck_adapter::{
    self as real, HOST_COMPILER, OclocJudge, RealCompiler, Settings, real_ocloc,
};
pub use fwdcheck_compiler::{Executable, ProgramOutput, Surroundings, faults};
pub use fwdcheck_core::quirks::Release;
pub use fwdcheck_system::process;
pub use question::{Question, Side};
pub use toolchain::Toolchain;
