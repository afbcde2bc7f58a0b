//! Finding the files with device code in a folder or a wheel.

use std::io::Read;
use std::path::Path;

use foldhash::HashSet;
use walkdir::WalkDir;
use zip::ZipArchive;
use zip::result::ZipError;

use crate::container;
use crate::error::{Error, Result, damaged};
use crate::image::Binary;
use crate::magic::{HEAD, Kind};
use crate::window::Window;

/// One file that has device code, or that cannot be read.
#[derive(Debug)]
#[non_exhaustive]
pub struct Found {
    /// Its path within the folder or wheel; empty for a file that was named itself.
    pub name: String,
    pub binary: Result<Binary>,
    is_object: bool,
}

/// What a path holds.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Survey {
    pub found: Vec<Found>,
    /// How many programs, libraries and objects have no device code.
    pub without_code: usize,
    /// How many objects are left out, because what they were linked into is there too.
    pub objects_left_out: usize,
}

/// Reads a file, or each program, library and object of a folder, a wheel or another zip archive.
pub fn survey(path: &Path) -> Survey {
    let mut survey = Survey::default();
    if path.is_dir() {
        survey.add_folder(path);
    } else {
        let added = Window::open(path).and_then(|file| survey.add_file("", &file, path.parent()));
        survey.note("", added);
    }
    if survey
        .found
        .iter()
        .any(|it| !it.is_object && it.binary.is_ok())
    {
        let before = survey.found.len();
        survey.found.retain(|found| !found.is_object);
        survey.objects_left_out = before - survey.found.len();
    }
    survey
}

/// A bare SPIR-V file or zebin among others may as well be OpenCL's.
fn is_worth_opening(kind: Kind) -> bool {
    matches!(
        kind,
        Kind::Program | Kind::Object | Kind::Archive | Kind::Zip | Kind::OffloadBinary
    )
}

impl Survey {
    fn note(&mut self, name: &str, added: Result<()>) {
        match added {
            Err(Error::NotBinary) if !name.is_empty() => {}
            Err(error) => self.found.push(Found {
                name: name.to_owned(),
                binary: Err(error),
                is_object: false,
            }),
            Ok(()) => {}
        }
    }

    fn add_folder(&mut self, root: &Path) {
        let mut entries: Vec<_> = WalkDir::new(root).sort_by_file_name().into_iter().collect();
        // A library goes by its own name, and not again by each link to it.
        entries.sort_by_key(|entry| entry.as_ref().is_ok_and(|it| it.path_is_symlink()));
        let mut seen = HashSet::default();
        for entry in entries {
            let name_of = |path: &Path| {
                path.strip_prefix(root)
                    .unwrap_or(path)
                    .display()
                    .to_string()
            };
            let path = match entry {
                Ok(entry) => entry.into_path(),
                Err(error) => {
                    let name = error.path().map(name_of).unwrap_or_default();
                    self.note(&name, Err(Error::Io(error.into())));
                    continue;
                }
            };
            if path.is_file() && path.canonicalize().is_ok_and(|real| seen.insert(real)) {
                let name = name_of(&path);
                let added = Window::open(&path).and_then(|file| match Kind::of(&file)? {
                    kind if is_worth_opening(kind) => self.add_file(&name, &file, path.parent()),
                    _ => Ok(()),
                });
                self.note(&name, added);
            }
        }
        self.found.sort_by(|a, b| a.name.cmp(&b.name));
    }

    fn add_file(&mut self, name: &str, file: &Window, folder: Option<&Path>) -> Result<()> {
        let kind = Kind::of(file)?;
        if kind == Kind::Zip {
            return self.add_zip(name, file);
        }
        let binary = container::read(file, folder)?;
        if binary.images.is_empty() {
            self.without_code += 1;
        } else {
            self.found.push(Found {
                name: name.to_owned(),
                binary: Ok(binary),
                is_object: kind == Kind::Object,
            });
        }
        Ok(())
    }

    fn add_zip(&mut self, outer: &str, zip: &Window) -> Result<()> {
        let mut archive = ZipArchive::new(zip.reader())?;
        for index in 0..archive.len() {
            let inner =
                String::from_utf8_lossy(archive.by_index_raw(index)?.name_raw()).into_owned();
            let name = match outer {
                "" => inner,
                _ => format!("{outer}/{inner}"),
            };
            let mut add_member = || {
                let mut member = archive.by_index(index)?;
                let mut head = Vec::new();
                (member.by_ref().take(HEAD).read_to_end(&mut head)).map_err(damaged)?;
                if !is_worth_opening(Kind::of_head(&head)) {
                    return Ok(());
                }
                let size = member.size();
                let file = zip.unpacked(head.chain(member), Some(size))?;
                self.add_file(&name, &file, None)
            };
            match add_member() {
                // The limits are the whole archive's, so each further member would fail too.
                Err(limit @ Error::Limit(_)) => return Err(limit),
                added => self.note(&name, added),
            }
        }
        Ok(())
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
