//! Sorts all that makes a run red into a few groups, each of one change.
//!
//! `symptom` lists what is different about each case, and `regression` tells which symptoms are one.

pub mod delivery;

mod accept;
mod edits;
mod group;
mod harmless;
mod kind;
mod regression;
mod run;
mod shape;
mod symptom;
mod topic;

pub use accept::{AcceptError, Accepted};
pub use group::{Aspect, Group, GroupId};
pub use kind::GroupKind;
pub use run::{Triage, toolchains};
pub use shape::clipped;
