//! Post-link as a library: the driver, the linker wrapper and `fwdcheck post-link` all use it.

mod arguments;
mod modules;
mod table;
mod tool;

pub use arguments::{Settings, SplitMode, library_folder_argument, triple_arguments};
use fwdcheck_core::{Job, TEMP_FILE, Tool};
pub use table::{TableTarget, output_argument};
pub use tool::{PostLinkError, Request};

/// The name under which a trace shows post-link when it runs inside the wrapper, with no process.
pub const LIBRARY_CALL: &str = "sycl-module-split";

/// Library mode is told neither targets nor `--sycl-post-link-options`, so it filters nothing.
pub fn library_call(mode: SplitMode) -> Job {
    let split = ["-split=", mode.name()].concat();
    Job::new(
        Tool::Other(LIBRARY_CALL.to_owned()),
        [&split, "-o", TEMP_FILE, TEMP_FILE],
    )
}
