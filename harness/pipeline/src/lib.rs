//! The modelled driver and wrapper, joined into a compiler: in memory, or as programs.

pub mod faults;

mod pipeline;
mod programs;

pub use pipeline::Pipeline;
pub use programs::{Program, ProgramOutput, Surroundings};
