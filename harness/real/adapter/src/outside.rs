//! Keeping a scenario's own paths from the tools that really run.
//!
//! Flags such as `-Xdevice-post-link` and `-Xlinker` hand a tool any option at all, and nothing
//! tells which of them it writes to. So it gets no path of the user's outside the scratch folder.

use std::collections::HashSet;

use super::ending::EarlyEnd;
use super::relocation::escapes;

/// Options whose paths are only searched.
const SEARCHED: &[&str] = &["-L", "--cuda-path=", "--sysroot=", "--library-path="];

/// The paths in a step that lead out of the current folder.
#[derive(Debug)]
pub struct OutsidePaths<'a>(HashSet<&'a str>);

impl<'a> OutsidePaths<'a> {
    pub fn among(flags: impl Iterator<Item = &'a String>) -> Self {
        let all = flags.flat_map(|flag| pieces(flag));
        Self(all.filter(|piece| escapes(piece)).collect())
    }

    /// Stops the scenario if one of a tool's arguments holds such a path.
    pub fn keep_from(&self, args: &[String]) -> Result<(), EarlyEnd> {
        let may_be_written = |arg: &&String| !SEARCHED.iter().any(|it| arg.starts_with(it));
        let mut paths = args.iter().filter(may_be_written).flat_map(|it| pieces(it));
        match paths.find(|path| self.0.contains(path)) {
            Some(path) => Err(EarlyEnd::unsupported(format!(
                "a tool could write to {path}, outside the scratch folder"
            ))),
            None => Ok(()),
        }
    }
}

/// The parts of an argument, of which each could be a path.
pub fn pieces(arg: &str) -> impl Iterator<Item = &str> {
    /// They name a file to write, with nothing between.
    const JOINED: [&str; 3] = ["-MF", "-MJ", "-o"];
    let parts = arg.split(|c: char| c.is_whitespace() || "=,;'\"".contains(c));
    parts.map(|part| {
        JOINED
            .iter()
            .find_map(|it| part.strip_prefix(it))
            .unwrap_or(part)
    })
}
