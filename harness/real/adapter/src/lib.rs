//! A real compiler behind the same interface as the models.
//!
//! For a trace, the driver is only asked for its jobs (`-###`). Those that carry options onward, the
//! packager and the linker wrapper above all, are then run in a scratch folder, with stand-ins for
//! the tools whose arguments are wanted and whose work is not. For a witness, it really builds.

pub mod real_ocloc;
pub mod running;

mod cache;
mod checked;
mod compile;
mod compiler;
mod content;
mod embedding;
mod ending;
mod error;
mod identity;
mod installation;
mod jobs;
mod made_up;
mod ocloc_judge;
mod outside;
mod placeholders;
mod plans;
mod printed;
mod questions;
mod relocation;
mod replay;
mod sandbox;
mod shared;
mod shared_objects;
mod support;
mod witness;
mod wrapper;
mod wrapper_log;

pub use compiler::{RealCompiler, Settings};
pub use error::{INSTALL_HINT, RealError};
pub use ocloc_judge::OclocJudge;
pub use support::needs_vendors_sdk;
pub use witness::HOST_COMPILER;
