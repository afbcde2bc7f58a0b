//! Where a command was found.

use crate::Place;
use crate::build::Purpose;
use std::path::{Path, PathBuf};

/// Where a line stands, and where it ran.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub place: &'a Place,
    /// The lines and variables that it was put together from, to tell where a flag stands.
    pub pieces: &'a [(Place, &'a str)],
    pub directory: &'a str,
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
            root,
            purpose,
            response_file: None,
            cut_off: None,
        }
    }
}

/// A build's top folder: under the name that its commands know, and where it is now.
#[derive(Clone, Debug, Default)]
pub struct Root {
    /// Empty if the input does not tell.
    pub recorded: String,
    pub actual: PathBuf,
    /// It is the build's own folder, and not just the one in which a log lies.
    pub holds_outputs: bool,
}

impl Root {
    /// Where to find a path of the build today.
    pub fn locate(&self, path: &str) -> PathBuf {
        let inside = Path::new(path).strip_prefix(&self.recorded);
        self.actual.join(inside.unwrap_or(Path::new(path)))
    }
}
