//! The modelled driver and wrapper, joined into a compiler: in memory, or as programs.

pub mod backend;
pub mod driver;
pub mod faults;
pub mod post_link;
pub mod wrapper;

mod pipeline;
mod programs;

pub use pipeline::Pipeline;
pub use programs::{Program, ProgramOutput, Surroundings};
