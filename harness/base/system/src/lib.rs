//! Reading users' files, and replacing stored ones in one step.

pub mod home;
pub mod input;
pub mod output;
pub mod process;
