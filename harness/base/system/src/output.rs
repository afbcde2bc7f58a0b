//! Writing files so that no reader ever sees half of one, and no writer undoes another.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::input::MAX_FILE_BYTES;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// Replaces `path` in one step, creating its folder. A kill or a full disk leaves the old content.
/// A symbolic link stays, and its target is written.
pub fn write_atomically(path: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    replace(path, content.as_ref()).map_err(|error| cannot_write(path, error))
}

/// [`write_atomically`] for a file that fwdcheck reads again, and so must not outgrow its limit.
pub fn write_readable(path: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    if content.as_ref().len() as u64 > MAX_FILE_BYTES {
        let limit = MAX_FILE_BYTES >> 20;
        let why = format!("it would be larger than the {limit} MiB that can be read back");
        return Err(cannot_write(path, io::Error::other(why)));
    }
    write_atomically(path, content)
}

/// Fails if writing `path` would destroy a file that `is_own` does not know by its start as an
/// earlier `kind` of output. An empty file, a device and a pipe have nothing to lose.
pub fn ensure_replaceable(
    path: &Path,
    kind: &str,
    is_own: impl Fn(&str) -> bool,
) -> io::Result<()> {
    const START_BYTES: u64 = 16 << 10;
    let is_at_stake = |it: &fs::Metadata| {
        it.is_file() && it.len() > 0 && !(path.is_symlink() && own_stream(it).is_some())
    };
    if !path.metadata().is_ok_and(|it| is_at_stake(&it)) {
        return Ok(());
    }
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| file.take(START_BYTES).read_to_end(&mut start));
    read.map_err(|error| cannot_write(path, error))?;
    if is_own(&encoding_rs::UTF_8.decode(&start).0) {
        return Ok(());
    }
    let why = format!("it exists and is no {kind} of fwdcheck's; name another file, or remove it");
    Err(cannot_write(path, io::Error::other(why)))
}

/// Keeps other runs from a file between reading and replacing it, until it is dropped.
#[must_use]
pub struct WriteLock {
    _folder: File,
}

impl WriteLock {
    /// Waits for it. The lock is on the folder, since each write puts another file in place.
    pub fn on(path: &Path) -> io::Result<Self> {
        let lock = || {
            let folder = File::open(made_folder_of(&link_target(path)?)?)?;
            folder.lock()?;
            Ok(Self { _folder: folder })
        };
        lock().map_err(|error| cannot_write(path, error))
    }
}

/// For `#[serde(serialize_with)]`: JSON has no place for a name that is not UTF-8.
pub fn lossy_path<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

fn cannot_write(path: &Path, error: io::Error) -> io::Error {
    let message = format!("cannot write {}: {error}", path.display());
    io::Error::new(error.kind(), message)
}

fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    let existing = path.metadata().ok();
    if let Some(existing) = &existing {
        // Renaming over a device or a named pipe would destroy it.
        if !existing.is_file() {
            return fs::write(path, content);
        }
        if let Some(mut stream) = path.is_symlink().then(|| own_stream(existing)).flatten() {
            return stream.write_all(content);
        }
    }
    let target = link_target(path)?;
    // `File::create_new` gives the usual permissions, where tempfile's own would be private.
    let mut file = tempfile::Builder::new()
        .prefix(".fwdcheck-")
        .make_in(made_folder_of(&target)?, |name| File::create_new(name))?;
    file.write_all(content)?;
    if let Some(existing) = existing {
        file.as_file().set_permissions(existing.permissions())?;
    }
    file.persist(target)?;
    Ok(())
}

/// Standard output or error, if it goes to `file`: `/dev/stdout` must add to what is printed there.
fn own_stream(file: &fs::Metadata) -> Option<File> {
    let streams = [
        io::stdout().as_fd().try_clone_to_owned(),
        io::stderr().as_fd().try_clone_to_owned(),
    ];
    let is_same = |other: fs::Metadata| (other.dev(), other.ino()) == (file.dev(), file.ino());
    let mut streams = streams.into_iter().flatten().map(File::from);
    streams.find(|stream| stream.metadata().is_ok_and(is_same))
}

/// The end of a chain of links, which need not exist yet.
fn link_target(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        match fs::read_link(&path) {
            Ok(target) => path = path.with_file_name("").join(target),
            Err(_) => return Ok(path),
        }
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

fn made_folder_of(path: &Path) -> io::Result<&Path> {
    let folder = path.parent().filter(|it| !it.as_os_str().is_empty());
    let folder = folder.unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    Ok(folder)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn a_chain_of_links_stays_and_its_end_is_written() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        symlink("second", path("first")).unwrap();
        symlink("not yet/file", path("second")).unwrap();
        write_atomically(&path("first"), "new").unwrap();
        fs::set_permissions(path("first"), PermissionsExt::from_mode(0o640)).unwrap();
        write_atomically(&path("first"), "newer").unwrap();
        assert!(path("first").is_symlink() && path("second").is_symlink());
        assert_eq!(fs::read_to_string(path("not yet/file")).unwrap(), "newer");
        assert_eq!(path("first").metadata().unwrap().mode() & 0o777, 0o640);
    }

    #[test]
    fn a_link_to_itself_is_an_error() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("loop");
        symlink("loop", &path).unwrap();
        assert!(write_atomically(&path, "").is_err() && path.is_symlink());
    }

    #[test]
    fn what_could_not_be_read_back_is_not_written() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("large");
        let error = write_readable(&path, vec![0; MAX_FILE_BYTES as usize + 1]).unwrap_err();
        assert!(error.to_string().contains("64 MiB") && !path.exists());
    }
}
