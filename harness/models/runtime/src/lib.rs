//! A model of the last hop: which image the SYCL run time chooses for a kernel, and what Intel's GPU driver makes of it.
//!
//! It follows Level Zero. It reads no file and runs nothing.

pub mod build_options;

mod gpu;
mod launch;
mod options;

pub use gpu::{DRIVER_VERSION, Gpu, Lack};
pub use launch::{Launch, Outcome, Reason};
pub use options::is_translated;
