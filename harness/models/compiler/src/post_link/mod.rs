//! Post-link as a library: the driver, the linker wrapper and `fwdcheck post-link` all use it.

mod arguments;
mod modules;
mod table;
mod tool;

pub use arguments::{LIBRARY_FOLDER_ARGUMENT, Settings, SplitMode, triple_arguments};
use fwdcheck_core::words::glue;
use fwdcheck_core::{Job, TEMP_FILE, Tool};
pub use table::{TableTarget, output_argument};
pub use tool::{PostLinkError, Request};

/// The name under which a trace shows post-link when it runs inside the wrapper, with no process.
pub const LIBRARY_CALL: &str = "sycl-module-split";

/// Library mode is told neither targets nor `--sycl-post-link-options`, so it filters nothing.
pub fn library_call(mode: SplitMode) -> Job {
    let split = glue(["-split=", mode.name()]);
    Job::new(
        Tool::Other(LIBRARY_CALL.into()),
        [split, "-o".into(), TEMP_FILE.into(), TEMP_FILE.into()],
    )
}
