//! One interface over the built-in and the real compilers, and the rules applied to either.
//!
//! What is judged lives in `fwdcheck-pipeline` and `fwdcheck-adapter`, which know nothing of the rules.

pub mod advice;

mod builtin;
mod error;
mod judged;
mod toolchain;

pub use builtin::BuiltIn;
pub use error::ToolchainError;
pub use fwdcheck_adapter::{
    self as real, HOST_COMPILER, OclocJudge, RealCompiler, Settings, real_ocloc,
};
pub use fwdcheck_compiler::{Program, ProgramOutput, Surroundings, faults};
pub use fwdcheck_core::quirks::Release;
pub use fwdcheck_system::process;
pub use toolchain::Toolchain;
