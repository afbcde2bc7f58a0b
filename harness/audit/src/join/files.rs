//! Which command of the build makes a file that another reads.

use std::collections::HashMap;

use fwdcheck_trace::command_line::InputKind;

use crate::build::{Build, CommandId, FileId, Index};
use crate::paths;

pub struct Files<'a> {
    pub index: Index<'a>,
    /// The written file that an unwritten name stands for.
    aliases: HashMap<FileId, FileId>,
    /// The libraries that the build makes, by file name.
    libraries: HashMap<&'a str, Vec<FileId>>,
}

impl<'a> Files<'a> {
    pub fn of(build: &'a Build) -> Self {
        let index = build.index();
        let (written, unwritten): (Vec<_>, Vec<_>) =
            index.files().partition(|file| index.is_written(*file));
        let mut libraries: HashMap<_, Vec<_>> = HashMap::new();
        for &file in &written {
            let name = unversioned_name(index.name(file));
            if matches!(
                InputKind::of(name),
                InputKind::Archive | InputKind::SharedLibrary
            ) {
                libraries.entry(name).or_default().push(file);
            }
        }
        Self {
            aliases: aliases(&index, &written, &unwritten),
            index,
            libraries,
        }
    }

    /// The name under which the build writes `file`.
    pub fn alias(&self, file: FileId) -> FileId {
        *self.aliases.get(&file).unwrap_or(&file)
    }

    pub fn writer(&self, file: FileId, reader: CommandId) -> Option<CommandId> {
        self.index.writer(self.alias(file), reader)
    }

    /// Whether the build makes a library of this name, perhaps with a version after it.
    pub fn builds_library(&self, path: &str) -> bool {
        self.libraries.contains_key(unversioned_name(path))
    }

    /// The library of the build that `-lNAME` finds, if any: a shared one wins in each folder.
    /// `folders` has the rank of each `-L`.
    pub fn library(&self, name: &str, folders: &HashMap<&str, usize>) -> Option<FileId> {
        if self.libraries.is_empty() || folders.is_empty() {
            return None;
        }
        let file_names = match name.strip_prefix(':') {
            Some(exact) => vec![exact.to_owned()],
            None => vec![format!("lib{name}.so"), format!("lib{name}.a")],
        };
        let built: Vec<FileId> = file_names
            .iter()
            .filter_map(|name| self.libraries.get(name.as_str()))
            .flatten()
            .copied()
            .collect();
        let folder_of = |file: FileId| {
            self.index
                .name(file)
                .rsplit_once('/')
                .map_or("", |(folder, _)| folder)
        };
        let ranked = built
            .iter()
            .filter_map(|file| Some((folders.get(folder_of(*file))?, file)));
        let found = ranked.min_by_key(|(rank, _)| *rank).map(|(_, file)| file);
        // A log may name one folder in two ways, or the library may have been installed in between.
        found
            .or(built.first().filter(|first| {
                built
                    .iter()
                    .all(|file| folder_of(*file) == folder_of(**first))
            }))
            .copied()
    }
}

fn unversioned_name(path: &str) -> &str {
    let name = paths::file_name(path);
    name.find(".so.")
        .map_or(name, |at| &name[..at + ".so".len()])
}

/// Pairs up the relative and absolute names of a file, as a log seldom says where it ran.
///
/// Two absolute names are never paired, nor is a relative one that fits several files.
fn aliases(index: &Index, written: &[FileId], unwritten: &[FileId]) -> HashMap<FileId, FileId> {
    let mut aliases = HashMap::new();
    let mut wanted: HashMap<&str, (Vec<FileId>, Vec<FileId>)> = HashMap::new();
    for &file in unwritten {
        let name = index.name(file);
        if is_system_file(name) {
            continue;
        }
        let is_absolute = paths::is_absolute(name);
        // `/opt/x/a.o` is the build's `a.o` only if the build ran in `/opt/x`.
        let is_telling = |tail: &&str| {
            tail.contains('/')
                || index.was_visited(name[..name.len() - tail.len()].trim_end_matches('/'))
        };
        let shorter = paths::tails(name)
            .skip(1)
            .filter(|tail| is_absolute && is_telling(tail))
            .find_map(|tail| index.written_file(tail));
        if let Some(shorter) = shorter {
            aliases.insert(file, shorter);
        } else if !is_absolute {
            wanted
                .entry(name.trim_start_matches("../"))
                .or_default()
                .0
                .push(file);
        }
    }
    if wanted.is_empty() {
        return aliases;
    }
    for &file in written {
        for tail in paths::tails(index.name(file)) {
            if let Some((_, candidates)) = wanted.get_mut(tail) {
                candidates.push(file);
            }
        }
    }
    for (names, candidates) in wanted.into_values() {
        if let [only] = candidates[..] {
            let is_open = |name: &FileId| {
                paths::is_absolute(index.name(only)) || index.name(*name).starts_with("../")
            };
            aliases.extend(names.into_iter().filter(is_open).map(|name| (name, only)));
        }
    }
    aliases
}

/// Whether `-lNAME` is known to be none of the build's.
pub fn is_system_library(name: &str) -> bool {
    const NAMES: &[&str] = &[
        "OpenCL",
        "atomic",
        "c",
        "dl",
        "gomp",
        "m",
        "numa",
        "omp",
        "pthread",
        "rt",
        "sycl",
        "util",
        "ze_loader",
    ];
    NAMES.contains(&name) || name.starts_with("mkl_") || is_system_file(&format!("lib{name}.a"))
}

/// Whether a file that the build does not make is known to hold no device code.
pub fn is_system_file(path: &str) -> bool {
    const FOLDERS: &[&str] = &[
        "/lib/",
        "/lib64/",
        "/usr/lib/",
        "/usr/lib32/",
        "/usr/lib64/",
        "c:/program files (x86)/windows kits/",
    ];
    const NAMES: &[&str] = &[
        "crt1.",
        "crti.",
        "crtn.",
        "crtbegin",
        "crtend",
        "Scrt1.",
        "for_main",
        "libboost_",
        "libbenchmark",
        "libcudart",
        "libgcc",
        "libgfortran",
        "libgmock",
        "libgtest",
        "libhdf5",
        "libimf",
        "libiomp",
        "libirc",
        "libmkl_",
        "libmpi",
        "libstdc++",
        "libsvml",
        "libtbb",
        "libz.",
        "mkl_",
    ];
    let name = paths::file_name(path);
    // The linker finds a bare `kernel32.lib` among the system's.
    let is_windows_library = name.strip_suffix(".lib").is_some_and(|stem| {
        stem.ends_with("32")
            || [
                "sycl",
                "opencl",
                "ze_loader",
                "uuid",
                "winspool",
                "msvcrt",
                "libcmt",
                "libmm",
                "ucrt",
                "psapi",
                "shlwapi",
                "dbghelp",
                "bcrypt",
                "winmm",
                "version",
                "ntdll",
            ]
            .iter()
            .any(|start| stem.starts_with(start))
    });
    let is_known = FOLDERS.iter().any(|folder| path.starts_with(folder))
        || NAMES.iter().any(|start| name.starts_with(start));
    is_windows_library || (is_known && !name.contains("sycl"))
}
