//! How each release differs from the reference toolchain, as data.

mod quirk;
mod release;

pub use quirk::{Quirk, Quirks};
pub use release::Release;
