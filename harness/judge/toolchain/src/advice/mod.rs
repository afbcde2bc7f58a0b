//! What a build's author evidently meant and does not get, and how to mend it.
//!
//! The rules ask whether a compiler does what the flags say. This asks whether the flags say what was meant.

pub mod openmp;

mod circumstances;
mod code;
mod device;
mod driver;
mod ocloc_call;
mod scenario;
mod symptom;
mod wrong_step;

pub use circumstances::Circumstances;
pub use driver::{QUOTES, compiler_without_sycl, lost_quotes, of_fused, targets_without_sycl};
pub use ocloc_call::{of_ocloc_call, of_ocloc_echo};
pub use symptom::{Effect, Symptom};
