//! The modelled driver and wrapper, joined into a compiler: in memory, or as programs.

pub mod backend;
pub mod driver;
pub mod faults;
pub mod post_link;
pub mod wrapper;

mod build_faults;
mod pipeline;
mod programs;

pub use build_faults::BuildFaults;
pub use pipeline::Pipeline;
pub use programs::{Executable, ProgramOutput, Surroundings};
