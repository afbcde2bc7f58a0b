//! Paths as a build writes them. They are text: the build may have run on another machine.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

pub use fwdcheck_core::file_name;

pub fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

pub fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\']) || has_drive(path)
}

pub fn strip_suffix_ignoring_case<'a>(text: &'a str, suffix: &str) -> Option<&'a str> {
    let (stem, end) = text.split_at_checked(text.len().checked_sub(suffix.len())?)?;
    end.eq_ignore_ascii_case(suffix).then_some(stem)
}

/// In any letter case. Each of `extensions` has its dot.
pub fn has_extension(path: &str, extensions: &[&str]) -> bool {
    let ends_in = |it: &&str| strip_suffix_ignoring_case(path, it).is_some();
    extensions.iter().any(ends_in)
}

pub fn strip_prefix_ignoring_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}

/// `path` as seen from `directory`, with forward slashes and without `.` and inner `..`.
///
/// An empty `directory` is the unknown folder in which the build started.
pub fn join(directory: &str, path: &str) -> String {
    let directory = if is_absolute(path) { "" } else { directory };
    let mut joined = String::with_capacity(directory.len() + path.len() + 1);
    joined.push_str(directory);
    if path.starts_with(['/', '\\']) {
        joined.push('/');
    }
    let is_plain = !path.contains('\\')
        && !path.contains("./")
        && !path.contains("//")
        && !path.ends_with(['.', '/']);
    if is_plain && !path.is_empty() {
        push(&mut joined, path.trim_start_matches('/'));
        return joined;
    }
    for part in path.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." if !matches!(file_name(&joined), "" | "..") => {
                joined.truncate(joined.rfind('/').map_or(0, |at| at.max(1)));
            }
            _ => push(&mut joined, part),
        }
    }
    joined
}

fn push(path: &mut String, part: &str) {
    if !path.is_empty() && !path.ends_with('/') {
        path.push('/');
    }
    path.push_str(part);
}

/// The folder after `cd path`.
pub fn enter(directory: &str, path: &str) -> String {
    /// No real folder is deeper: a log has not shown the ways back, and the folder is unknown.
    const MAX_BYTES: usize = 4096;
    Some(join(directory, path))
        .filter(|entered| entered.len() <= MAX_BYTES)
        .unwrap_or_default()
}

/// The name under which a file is looked up. Windows ignores letter case.
pub fn key(directory: &str, path: &str) -> String {
    let mut key = join(directory, path);
    if has_extension(path, &[".obj", ".lib"]) {
        key.make_ascii_lowercase();
    }
    key
}

/// The deepest folder that is, or holds, both.
pub fn shared_folder<'a>(one: &'a str, other: &str) -> &'a str {
    let pairs = one.split('/').zip(other.split('/'));
    let shared = pairs.take_while(|(a, b)| a == b);
    let length: usize = shared.map(|(it, _)| it.len() + 1).sum();
    &one[..length.saturating_sub(1)]
}

/// The way from `folder` to `path`, which are both absolute.
pub fn relative(folder: &str, path: &str) -> String {
    let shared = shared_folder(folder, path).len();
    "../".repeat(folder[shared..].matches('/').count()) + path[shared..].trim_start_matches('/')
}

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// `a/b/c`, `b/c`, `c`.
pub fn tails(path: &str) -> impl Iterator<Item = &str> {
    const MAX_FOLDERS: usize = 64;
    std::iter::successors(Some(path), |path| Some(path.split_once('/')?.1)).take(MAX_FOLDERS)
}

/// `app`, if the first CMake folder that `text` names is `CMakeFiles/app.dir`.
pub fn cmake_target(text: &str) -> Option<&str> {
    let (_, rest) = text.split_once("CMakeFiles")?;
    let (name, _) = rest.strip_prefix(['/', '\\'])?.split_once(['/', '\\'])?;
    name.strip_suffix(".dir")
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

    /// The name of `path` today, which is known to differ only in the build's own folder.
    pub fn as_now<'a>(&self, path: &'a str) -> Cow<'a, str> {
        match self.holds_outputs {
            true => self.locate(path).to_string_lossy().into_owned().into(),
            false => path.into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("/b/sub", "../libx.a", "/b/libx.a")]
    #[case("/b", "../x.o", "/x.o")]
    #[case("/b", "/c/./d//x.o", "/c/d/x.o")]
    #[case("", "../../x.o", "../../x.o")]
    #[case("sub", "../x.o", "x.o")]
    #[case("C:/b", r"sub\x.obj", "C:/b/sub/x.obj")]
    #[case("/b", r"D:\x.obj", "D:/x.obj")]
    fn joins(#[case] directory: &str, #[case] path: &str, #[case] expected: &str) {
        assert_eq!(join(directory, path), expected);
    }
}
