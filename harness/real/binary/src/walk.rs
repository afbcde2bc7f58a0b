//! Finding the files with device code in a folder or a package.

use std::collections::VecDeque;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use fwdcheck_core::file_name;
use fwdcheck_core::program::Program;
use walkdir::WalkDir;

use crate::container;
use crate::error::{Error, Result, damaged};
use crate::magic::Kind;
use crate::package::{HEAD, Member, Package};
use crate::window::Window;

/// One file that has device code, or that cannot be read.
#[derive(Debug)]
pub struct Found {
    /// Its path within the folder or package; empty for a file that was named itself.
    pub name: String,
    pub binary: Result<Program>,
    is_object: bool,
}

/// What a path holds.
#[derive(Debug, Default)]
pub struct Survey {
    pub found: Vec<Found>,
    /// How many programs, libraries and objects have no device code.
    pub without_code: usize,
    /// How many objects are left out, because a linked file there has all their kernels.
    pub objects_left_out: usize,
}

/// Reads a file, or each program, library and object of a folder, a wheel or a tarball.
pub fn survey(path: &Path) -> Survey {
    let mut survey = Survey::default();
    if path.is_dir() {
        survey.add_folder(path);
    } else {
        let added = Window::open(path).and_then(|file| survey.add_file("", &file, path.parent()));
        survey.note("", added);
    }
    survey.leave_out_linked_objects();
    survey
}

/// A bare SPIR-V file or zebin among others may as well be OpenCL's.
fn is_worth_opening(name: &str, head: &[u8]) -> bool {
    use Kind::{Archive, Object, OffloadBinary, Program, Syclbin};
    matches!(
        Kind::of_head(head),
        Program | Object | Archive | OffloadBinary | Syclbin
    ) || Package::of_head(head).is_some()
        || (is_named_as_code(name) && !is_linker_script(head))
}

/// Whether its name promises code, so that it is not passed over if it cannot be read.
fn is_named_as_code(name: &str) -> bool {
    const COMPRESSED: [&str; 5] = ["gz", "zst", "xz", "bz2", "lz4"];
    const CODE: &str = "so dll pyd exe a o syclbin whl zip conda tar tgz txz tbz2 7z deb rpm";
    let is_suffix = |it: &&str| COMPRESSED.contains(it) || it.bytes().all(|it| it.is_ascii_digit());
    let name = file_name(name).to_ascii_lowercase();
    let mut extensions = Vec::from_iter(name.split('.').skip(1)).into_iter().rev();
    let extension = extensions.find(|it| !is_suffix(it));
    extension.is_some_and(|it| CODE.split(' ').any(|known| known == it))
}

/// It stands for a library beside it, under that library's name.
fn is_linker_script(head: &[u8]) -> bool {
    let starts = ["/*", "INPUT", "GROUP", "OUTPUT_FORMAT"];
    (starts.iter()).any(|it| head.trim_ascii_start().starts_with(it.as_bytes()))
}

impl Survey {
    fn note(&mut self, name: &str, added: Result<()>) {
        match added {
            Err(Error::NotBinary) if !name.is_empty() && !is_named_as_code(name) => {}
            Err(error) => self.found.push(Found {
                name: name.to_owned(),
                binary: Err(error),
                is_object: false,
            }),
            Ok(()) => {}
        }
    }

    fn add_folder(&mut self, root: &Path) {
        let name_of = |path: &Path| {
            let inside = path.strip_prefix(root).unwrap_or(path);
            inside.display().to_string()
        };
        // Links come last, so that a library goes by its own name, and not again by each link to it.
        let mut starts = VecDeque::from([root.to_owned()]);
        let mut seen = HashSet::<PathBuf>::default();
        while let Some(start) = starts.pop_front() {
            let mut entries = WalkDir::new(&start).sort_by_file_name().into_iter();
            while let Some(entry) = entries.next() {
                let path = match entry {
                    Ok(link) if link.path_is_symlink() && link.depth() > 0 => {
                        starts.push_back(link.into_path());
                        continue;
                    }
                    Ok(entry) => entry.into_path(),
                    Err(error) => {
                        let path = error.path().unwrap_or(&start);
                        let name = name_of(path);
                        // A link to nowhere may have been a folder or a library, but not a text.
                        if !path.is_symlink()
                            || path.extension().is_none()
                            || is_named_as_code(&name)
                        {
                            let cause = error.into_io_error().map_or(Error::NotBinary, Error::Io);
                            self.note(&name, Err(cause));
                        }
                        continue;
                    }
                };
                let is_new = path.canonicalize().ok().is_none_or(|it| seen.insert(it));
                if is_new && path.is_file() {
                    let name = name_of(&path);
                    let added = self.add_file_of_folder(&name, &path);
                    self.note(&name, added);
                } else if !is_new && path.is_dir() {
                    entries.skip_current_dir();
                }
            }
        }
        self.found.sort_by(|a, b| a.name.cmp(&b.name));
    }

    fn add_file_of_folder(&mut self, name: &str, path: &Path) -> Result<()> {
        let file = Window::open(path)?;
        let is_executable = path.metadata()?.permissions().mode() & 0o111 != 0;
        let is_cut_program = file.len() == 0 && is_executable && path.extension().is_none();
        match is_cut_program || is_worth_opening(name, &file.head(HEAD)?) {
            true => self.add_file(name, &file, path.parent()),
            false => Ok(()),
        }
    }

    fn add_file(&mut self, name: &str, file: &Window, folder: Option<&Path>) -> Result<()> {
        let head = file.head(HEAD)?;
        if let Some(package) = Package::of_head(&head) {
            return package.for_each_member(file, |member| self.add_member(name, file, member));
        }
        let kind = Kind::of_head(&head);
        if kind == Kind::Empty {
            return Err(damaged("it is empty"));
        }
        if head.starts_with(b"!<arch>\ndebian-binary") {
            return Err(Error::Unsupported("a Debian package".to_owned()));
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

    fn add_member(&mut self, outer: &str, package: &Window, member: Member<'_>) -> Result<()> {
        let name = match (outer, &*member.name) {
            (name, "") | ("", name) => name.to_owned(),
            (outer, inner) => format!("{outer}/{inner}"),
        };
        let mut add = || {
            let mut head = Vec::new();
            (member.content.take(HEAD).read_to_end(&mut head)).map_err(damaged)?;
            if !name.is_empty() && !is_worth_opening(&name, &head) {
                return Ok(());
            }
            let file = package.unpacked(head.chain(&mut *member.content), member.size)?;
            self.add_file(&name, &file, None)
        };
        match add() {
            // The limits are the whole package's, so each further member would fail too.
            Err(limit @ Error::Limit(_)) => return Err(limit),
            added => self.note(&name, added),
        }
        Ok(())
    }

    fn leave_out_linked_objects(&mut self) {
        let linked = self.found.iter().filter(|it| !it.is_object);
        let linked: HashSet<_> = linked.flat_map(Found::kernels).cloned().collect();
        let before = self.found.len();
        let is_linked =
            |it: &Found| !linked.is_empty() && it.kernels().all(|it| linked.contains(it));
        self.found.retain(|it| !it.is_object || !is_linked(it));
        self.objects_left_out = before - self.found.len();
    }
}

impl Found {
    fn kernels(&self) -> impl Iterator<Item = &fwdcheck_core::program::Kernel> {
        let images = self.binary.iter().flat_map(|it| &it.images);
        images.flat_map(|it| &it.kernels)
    }
}
