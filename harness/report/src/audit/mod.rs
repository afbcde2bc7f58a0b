//! An audit for people: grouped by cause, the worst first, with sound targets as a count.

pub mod diagnostics;
pub mod fix;
pub mod groups;
mod text;

pub use text::write_diagnosis;
