//! The search for the smallest change of flags that keeps their old meaning on both sides.

mod calls;
mod candidates;
mod gpu_options;
mod joint;
mod moves;
mod search;
mod targets;
pub mod text;

pub use self::candidates::surplus;
pub use self::joint::solve;
pub use self::search::Found;
