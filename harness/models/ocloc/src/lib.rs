//! A model of ocloc's command line: which devices it builds and with what, or why it refuses.
//!
//! It has a parser of its own, and shares only the device catalogue with the driver and wrapper
//! that it helps to judge.
//!
//! ```
//! use fwdcheck_ocloc::{Ocloc, compile};
//!
//! let args = ["-device", "dg1,pvc", "-options", "-DA", "-device_options", "pvc", "-DB"];
//! let builds = compile(Ocloc::usual(), &args)?;
//! assert_eq!(builds[0].options, "-DA");
//! assert_eq!(builds[1].options, "-DA -DB");
//! # Ok::<(), fwdcheck_ocloc::Refusal>(())
//! ```

mod answer;
mod build;
mod command;
mod device;
mod device_set;
mod numbers;
mod ocloc;
mod options;
mod refusal;
mod vector_compiler;

pub use answer::{Answer, Binary};
pub use build::{Build, Member, compile, select_devices};
pub use command::Setting;
pub use ocloc::{Ocloc, Oracle};
pub use options::{Argument, DRIVER_ARGUMENTS, arity, group, known_options, names_input};
pub use refusal::Refusal;
