//! The files in a wheel, another zip archive, a tarball or a compressed file.

use std::io::Read;

use flate2::read::MultiGzDecoder;
use zip::ZipArchive;
use zip::result::ZipError;

use crate::error::{Error, Result, damaged};
use crate::magic::Kind;
use crate::window::Window;

/// How many bytes [`Package::of_head`] looks at.
pub const HEAD: u64 = 262;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Package {
    Zip,
    Tar,
    Gzip,
    Zstd,
}

/// A file in a package.
pub struct Member<'a> {
    /// Empty for the one that a compressed file holds.
    pub name: String,
    pub size: Option<u64>,
    pub content: &'a mut dyn Read,
}

impl Package {
    pub fn of_head(head: &[u8]) -> Option<Self> {
        match Kind::of_head(head) {
            Kind::Zip => Some(Self::Zip),
            Kind::Zstd => Some(Self::Zstd),
            _ if head.starts_with(&[0x1f, 0x8b]) => Some(Self::Gzip),
            _ => head.get(257..)?.starts_with(b"ustar").then_some(Self::Tar),
        }
    }

    /// Visits each regular file: a link would only lead to one of them again.
    pub fn for_each_member(
        self,
        file: &Window,
        mut visit: impl FnMut(Member<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut visit = |name: &[u8], size, content: &mut dyn Read| {
            let name = String::from_utf8_lossy(name.strip_prefix(b"./").unwrap_or(name));
            visit(Member {
                name: name.into_owned(),
                size,
                content,
            })
        };
        match self {
            Self::Gzip => visit(b"", None, &mut MultiGzDecoder::new(file.reader())),
            Self::Zstd => visit(b"", None, &mut zstd::Decoder::new(file.reader())?),
            Self::Zip => {
                let mut archive = ZipArchive::new(file.reader())?;
                (0..archive.len()).try_for_each(|index| {
                    let mut member = archive.by_index(index)?;
                    let (name, size) = (member.name_raw().to_vec(), member.size());
                    match member.is_file() {
                        true => visit(&name, Some(size), &mut member),
                        false => Ok(()),
                    }
                })
            }
            Self::Tar => {
                let mut archive = tar::Archive::new(file.reader());
                archive.entries()?.try_for_each(|member| {
                    let mut member = member.map_err(damaged)?;
                    let (name, size) = (member.path_bytes().to_vec(), member.size());
                    let kind = member.header().entry_type();
                    match kind.is_file() || kind.is_gnu_sparse() {
                        true => visit(&name, Some(size), &mut member),
                        false => Ok(()),
                    }
                })
            }
        }
    }
}

impl From<ZipError> for Error {
    fn from(error: ZipError) -> Self {
        match error {
            ZipError::Io(error) => error.into(),
            ZipError::InvalidArchive(_) => damaged(error),
            other => Self::Unsupported(other.to_string()),
        }
    }
}
