//! Files that show when they are damaged.

use std::path::Path;

use fwdcheck_system::output::write_atomically;

/// Writes `content` after its hash, so that damage shows.
pub fn write_checked(path: &Path, content: &[u8]) {
    let _ = write_atomically(path, [blake3::hash(content).as_bytes(), content].concat());
}

pub fn read_checked(path: &Path) -> Option<Vec<u8>> {
    let bytes = std::fs::read(path).ok()?;
    let (hash, content) = bytes.split_at_checked(blake3::OUT_LEN)?;
    (blake3::hash(content) == *hash).then(|| content.to_vec())
}
