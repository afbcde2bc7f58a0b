//! What the tests of all commands share.

mod json;
mod program;
mod project;
mod tools;

pub use self::json::{Json, json_lines, strings};
pub use self::program::{PROGRAM, Printed, command, fwdcheck, piped, records};
pub use self::project::Project;
pub use self::tools::{icpx, number_from, search_path, tool};
