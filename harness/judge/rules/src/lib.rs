//! Judges a trace by the intent of its flags, and one program against another.
//!
//! The rules read what the user wants from the flags alone. They share the table of flags
//! and the device tables with the driver and the wrapper, and none of their routing.
//!
//! [`Criteria::judge`] goes in four steps: `intent` says what each target should get, `call` finds the backend
//! calls of the trace, `tally` recognises the user's options in them, and `judge` holds the two
//! against each other. Only for a finding does `route` read the images and the wrapper's arguments.

pub mod accepted;
pub mod ignored_options;
pub mod program;
pub mod runs;
pub mod wanted;

mod built;
mod call;
mod compare;
mod criteria;
mod device;
mod excerpt;
mod finding;
mod gpu;
mod intent;
mod judge;
mod kernel_words;
mod route;
mod rule;
mod settings;
mod source_fault;
mod source_finding;
mod table;
mod tally;
mod unknown;

pub use built::check_program;
pub use compare::{
    Change, ChangeKind, Comparison, OptionList, Received, Verdict, by_gpu_and_kernel, changes,
    compare,
};
pub use criteria::Criteria;
pub use device::{Device, shortened};
pub use finding::{
    Detail, Finding, FlagPlace, Hop, Idle, Place, PossibleCause, Repair, Severity, Waypoint,
};
pub use judge::Judged;
pub use kernel_words::{in_backticks, kernels_in_words};
pub use rule::Rule;
pub use settings::{is_implied_option, settings};
pub use source_fault::{Loss, Omission, SourceFault};
pub use table::{Arrival, Cell, Report, Row};
pub use unknown::UnknownArguments;
