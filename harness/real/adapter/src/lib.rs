//! A real compiler behind the same interface as the models.
//!
//! For a trace, the driver is only asked for its jobs (`-###`). Those that carry options onward, the
//! packager and the linker wrapper above all, are then run in a scratch folder, with stand-ins for
//! the tools whose arguments are wanted and whose work is not. It can also really build.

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
mod lock;
mod made_up;
mod ocloc_judge;
mod outside;
mod placeholders;
mod plans;
mod printed;
mod questions;
mod real_build;
mod relocation;
mod replay;
mod sandbox;
mod shared;
mod support;
mod wrapper;
mod wrapper_log;

pub use compiler::{RealCompiler, Settings};
pub use error::{INSTALL_HINT, RealError};
pub use ocloc_judge::OclocJudge;
pub use real_build::HOST_COMPILER;
pub use support::needs_vendors_sdk;
