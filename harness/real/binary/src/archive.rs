//! The members of an `ar` archive: a static library, or ocloc's fat binary.

use std::path::Path;

use object::read::archive::ArchiveFile;

use crate::error::{Error, Placed, Result};
use crate::window::Window;

/// Visits each member with its name. Those of a thin archive are files beside it, in `folder`.
pub fn for_each_member(
    archive: &Window,
    folder: Option<&Path>,
    mut visit: impl FnMut(&str, &Window) -> Result<()>,
) -> Result<()> {
    let tables = archive.tables();
    for member in ArchiveFile::parse(&tables)?.members() {
        let member = member?;
        let name = String::from_utf8_lossy(member.name());
        let (offset, len) = member.file_range();
        let bytes = match (member.is_thin(), folder) {
            (false, _) => archive.part(offset, len).and_then(Window::nested),
            (true, Some(folder)) => archive.open_nested(&folder.join(&*name)),
            (true, None) => Err(Error::Unsupported(
                "a file outside a thin archive that is itself packed".to_owned(),
            )),
        };
        (bytes.and_then(|bytes| visit(&name, &bytes))).at(|| format!("member {name}"))?;
    }
    Ok(())
}
