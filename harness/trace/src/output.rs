//! Writing files so that no reader ever sees half of one.

use std::io::{self, Write};
use std::path::Path;

/// Replaces `path` in one step, creating its folder. A kill or a full disk leaves the old content.
pub fn write_atomically(path: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    replace(path, content.as_ref()).map_err(|error| {
        io::Error::new(
            error.kind(),
            format!("cannot write {}: {error}", path.display()),
        )
    })
}

fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    // Renaming over /dev/stdout or a named pipe would destroy it.
    if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        return std::fs::write(path, content);
    }
    let folder = path
        .parent()
        .filter(|parent| !parent.as_os_str().is_empty());
    let folder = folder.unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder)?;
    // `File::create_new` gives the usual permissions, where tempfile's own would be private.
    let mut file = tempfile::Builder::new()
        .prefix(".fwdcheck-")
        .make_in(folder, |name| std::fs::File::create_new(name))?;
    file.write_all(content)?;
    file.persist(path)?;
    Ok(())
}
