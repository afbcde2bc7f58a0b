//! What a build's author evidently meant and does not get, and how to mend it.
//!
//! The rules ask whether a compiler does what the flags say. This asks whether the flags say what was meant.

mod code;
mod device;
mod driver;
mod message;
mod ocloc_call;
mod scenario;

pub use driver::{compiler_without_sycl, lost_quotes, of_fused, targets_without_sycl};
pub use message::of_message;
pub use ocloc_call::of_ocloc_call;
