//! The search for the smallest change of flags that keeps their old meaning on both sides.

mod calls;
mod candidates;
mod flag_change;
mod gpu_options;
mod joint;
mod link_command;
mod mending;
mod moves;
mod repairs;
mod script;
mod search;
mod targets;
pub mod text;

pub use self::candidates::surplus;
pub use self::joint::solve;
pub use self::mending::Mending;
pub use self::repairs::repaired;
pub use self::script::Scripts;
pub use self::search::{Fix, Found};
