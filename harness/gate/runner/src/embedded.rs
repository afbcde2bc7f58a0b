//! The suite that the program carries: cases, snapshots and baselines in one blob.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use fwdcheck_core::words;
use fwdcheck_system::output;
use fwdcheck_toolchain::process::Scratch;

use crate::Error;

pub struct EmbeddedSuite {
    /// Sorted by path, which starts with `cases/` or `snapshots/`.
    files: Vec<(&'static str, &'static [u8])>,
    /// The `Inputs` folders, written out once a case needs one.
    inputs: OnceLock<io::Result<Scratch>>,
}

impl EmbeddedSuite {
    /// `index` has a line `SIZE PATH` for each file, sorted by path; `blob` has their contents.
    ///
    /// # Panics
    /// If the two do not agree.
    pub fn new(index: &'static str, mut blob: &'static [u8]) -> Self {
        let file = |line: &'static str| {
            let (size, path) = words::cut(line, b' ')?;
            Some((path, blob.split_off(..size.parse::<usize>().ok()?)?))
        };
        let files: Option<_> = index.lines().map(file).collect();
        Self {
            files: files.expect("the build script writes a sound index"),
            inputs: OnceLock::new(),
        }
    }

    pub(crate) fn text(&self, path: &str) -> Option<&'static str> {
        let found = self.files.binary_search_by_key(&path, |(path, _)| path);
        str::from_utf8(self.files[found.ok()?].1).ok()
    }

    /// The paths of the `.test` files.
    pub(crate) fn cases(&self) -> impl Iterator<Item = &'static str> {
        let paths = self.files.iter().map(|(path, _)| *path);
        (paths.take_while(|path| path.starts_with("cases/")))
            .filter(|path| path.ends_with(".test") && !path.contains("/Inputs/"))
    }

    /// Where the inputs of the cases in `folder` can be read.
    pub(crate) fn on_disk(&self, folder: &Path) -> io::Result<PathBuf> {
        let scratch = self.inputs.get_or_init(|| {
            let scratch = Scratch::new()?;
            for (path, content) in self.files.iter().filter(|it| it.0.contains("/Inputs/")) {
                output::write_atomically(&scratch.path().join(path), content)?;
            }
            Ok(scratch)
        });
        let scratch = scratch.as_ref().map_err(ToString::to_string);
        let folder = scratch.map_err(io::Error::other)?.path().join(folder);
        // `%S/../Inputs` has to pass through it.
        fs_err::create_dir_all(&folder)?;
        Ok(folder)
    }

    /// Writes `cases/` and `snapshots/` into `folder`, and gives the number of files written. It
    /// writes nothing if that would replace a file that differs.
    pub fn write_to(&self, folder: &Path) -> Result<usize, Error> {
        let mut missing = Vec::new();
        for (path, content) in &self.files {
            let path = folder.join(path);
            match fs_err::read(&path) {
                Ok(existing) if existing == *content => {}
                Ok(_) => return Err(Error::WouldOverwrite(path)),
                Err(error) if error.kind() == io::ErrorKind::NotFound => {
                    missing.push((path, content));
                }
                Err(error) => return Err(error.into()),
            }
        }
        for (path, content) in &missing {
            output::write_atomically(path, content)?;
        }
        Ok(missing.len())
    }
}
