//! Where a command was found.

use fwdcheck_rules::Place;

use crate::audit::build::{Certainty, Purpose};
use crate::audit::paths::Root;

/// Where a line stands, and where it ran.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub place: &'a Place,
    /// The lines and variables that it was put together from, to tell where a flag stands.
    pub pieces: &'a [(Place, &'a str)],
    pub directory: &'a str,
    pub certainty: Certainty,
    pub root: &'a Root,
    pub purpose: Purpose,
    /// The name and content of a response file that the build tool would write for it.
    pub response_file: Option<(&'a str, &'a str)>,
    /// Why the line is known to lack its end.
    pub cut_off: Option<&'a str>,
}

impl<'a> Origin<'a> {
    pub fn new(place: &'a Place, directory: &'a str, root: &'a Root, purpose: Purpose) -> Self {
        Self {
            place,
            pieces: &[],
            directory,
            certainty: Certainty::Stated,
            root,
            purpose,
            response_file: None,
            cut_off: None,
        }
    }
}
