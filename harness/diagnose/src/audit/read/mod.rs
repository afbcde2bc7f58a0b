//! Finding the commands in whatever a user has: a build folder, one of its files, or a log.

mod database;
mod decoration;
mod directories;
mod lines;
mod log;
mod makefiles;
mod ninja;
mod prose;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use fwdcheck_core::config::Config;
use fwdcheck_system::input;
use walkdir::WalkDir;

use self::database::DATABASE;
use self::lines::Lines;
pub use self::lines::name_of;
use crate::audit::build::{Build, Purpose};
use crate::audit::command::Recorder;
use crate::audit::join::prebuilt;
use crate::audit::paths::Root;
use crate::audit::{AuditError, paths};

const NINJA_FILE: &str = "build.ninja";
const CMAKE_CACHE: &str = "CMakeCache.txt";

/// The commands of all inputs as one build, and remarks on the inputs.
pub fn read(inputs: &[PathBuf], config: &Config) -> Result<(Build, Vec<String>), AuditError> {
    let mut reader = Reader::default();
    reader.recorder.config = config.clone().into();
    for input in inputs {
        reader.input(input)?;
        if let Some(top) = cmake_folder_around(input) {
            reader.recorder.build.releases.note_cmake_folder(top);
            reader.recorder.build.cmake_folders.push(top.to_owned());
        }
    }
    let (mut build, mut notes) = (reader.recorder.build, reader.notes);
    notes.extend(prebuilt::add_to(&mut build));
    Ok((build, notes))
}

fn cmake_folder_around(path: &Path) -> Option<&Path> {
    path.ancestors().find(|it| it.join(CMAKE_CACHE).is_file())
}

#[derive(Default)]
struct Reader {
    recorder: Recorder,
    notes: Vec<String>,
    ninja_files: HashSet<PathBuf>,
    /// Folders that were read for the sake of a part of them.
    context: HashSet<PathBuf>,
}

impl Reader {
    fn input(&mut self, path: &Path) -> Result<(), AuditError> {
        let folder = path.parent().unwrap_or(Path::new(""));
        let is_named = |names: &[&str]| names.iter().any(|name| path.ends_with(name));
        let has_extension = |wanted| path.extension().is_some_and(|it| it == wanted);
        let is_of_target =
            is_named(&["link.txt", "build.make", "flags.make"]) && is_target_folder(folder);
        if path.is_dir() {
            self.part_of_folder(path)
        } else if path.is_file() && (is_of_target || is_named(&[CMAKE_CACHE])) {
            self.part_of_folder(folder)
        } else if has_extension("ninja") {
            self.ninja(path, Purpose::Audited)
        } else {
            let lines = Lines::open(path)?;
            if has_extension("json") || database::starts_like_one(&lines.start) {
                return self.database(lines, path);
            }
            let root = Root {
                actual: folder.to_owned(),
                ..Root::default()
            };
            log::read(lines, "", &root, Purpose::Audited, &mut self.recorder)
        }
    }

    fn ninja(&mut self, file: &Path, purpose: Purpose) -> Result<(), AuditError> {
        let root = root_at(file.parent().unwrap_or(Path::new("")));
        let visited = &mut self.ninja_files;
        ninja::read(file, root, purpose, visited, &mut self.recorder)
    }

    fn database(&mut self, lines: Lines, path: &Path) -> Result<(), AuditError> {
        let folder = path.parent().unwrap_or(Path::new(""));
        let name = name_of(path);
        let before = self.recorder.build.commands().len();
        database::read(lines, &root_at(folder), Purpose::Listed, &mut self.recorder)?;
        let commands = self.recorder.build.commands();
        if commands.skip(before).any(|(_, it)| it.link().is_some()) {
            return Ok(());
        }
        // Projects link the database into their source folder.
        let linked = path.canonicalize().ok().filter(|_| path.is_symlink());
        let folder = linked.as_deref().and_then(Path::parent).unwrap_or(folder);
        let is_in_build = path.is_file()
            && (folder.join(NINJA_FILE).exists() || folder.join("CMakeFiles").exists());
        let has_links = is_in_build && self.build_files(folder, |_| Purpose::Audited)?;
        self.notes.push(if has_links {
            format!("{name} lacks the link steps; they were read from the build files beside it")
        } else {
            format!("{name} lacks the link steps, and no build.ninja or link.txt is beside it; audit the build folder or a log as well")
        });
        Ok(())
    }

    /// Reads the whole build around `part`, since that may make the archives that `part` links.
    fn part_of_folder(&mut self, part: &Path) -> Result<(), AuditError> {
        let above_target = part.ancestors().nth(2).filter(|_| is_target_folder(part));
        let top = cmake_folder_around(part).or(above_target).unwrap_or(part);
        let (database, is_of_ninja) = (top.join(DATABASE), top.join(NINJA_FILE).is_file());
        if database.is_file() && !is_of_ninja && !top.join("CMakeFiles/Makefile2").is_file() {
            let lines = Lines::open(&database)?;
            if top == part && !top.join("CMakeFiles").is_dir() {
                return self.database(lines, &database);
            }
            database::read(lines, &root_at(top), Purpose::Listed, &mut self.recorder)?;
        }
        let is_read = !self.context.insert(top.to_owned());
        let purpose = |path: &Path| {
            if path.starts_with(part) || path.ends_with(NINJA_FILE) {
                Purpose::Audited
            } else {
                Purpose::Context
            }
        };
        let start = if is_read && !is_of_ninja { part } else { top };
        if self.build_files(start, purpose)? || database.is_file() {
            Ok(())
        } else {
            Err(AuditError::NoBuildFiles(name_of(part)))
        }
    }

    /// Reads the Ninja files and Makefile targets under `top`, and says whether there were any.
    fn build_files(
        &mut self,
        top: &Path,
        purpose: impl Fn(&Path) -> Purpose,
    ) -> Result<bool, AuditError> {
        let mut found = false;
        let mut builds: Vec<MakefileBuild> = Vec::new();
        let start = if top.as_os_str().is_empty() {
            Path::new(".")
        } else {
            top
        };
        let mut entries = WalkDir::new(start).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            let entry =
                entry.map_err(|error| AuditError::unreadable(&name_of(top), error.into()))?;
            if entry.depth() > 0 && !entry.file_type().is_dir() {
                continue;
            }
            let folder = top.join(entry.path().strip_prefix(start).unwrap_or(entry.path()));
            let name = entry.file_name().to_string_lossy();
            if entry.depth() > 0
                && (name.starts_with('.')
                    || matches!(&*name, "CMakeScratch" | "CMakeTmp" | "meson-private"))
            {
                entries.skip_current_dir();
                continue;
            }
            builds.retain(|build| folder.starts_with(&build.root.actual));
            if builds.is_empty() || folder.join(CMAKE_CACHE).is_file() {
                builds.push(MakefileBuild::around(&folder));
            }
            let ninja_file = folder.join(NINJA_FILE);
            if ninja_file.is_file() {
                found = true;
                if !self.ninja_files.contains(&ninja_file) {
                    self.ninja(&ninja_file, purpose(&ninja_file))?;
                }
            } else if let Some(build) = builds.last().filter(|_| is_target_folder(&folder)) {
                entries.skip_current_dir();
                let has = |name| folder.join(name).is_file();
                if (has("build.make") || has("link.txt")) && build.has_target(&folder) {
                    found = true;
                    let purpose = purpose(&folder);
                    makefiles::read_target(&folder, &build.root, purpose, &mut self.recorder)?;
                }
            }
        }
        Ok(found)
    }
}

struct MakefileBuild {
    root: Root,
    /// The folders of the current targets: CMake leaves those of removed ones behind.
    targets: Option<HashSet<PathBuf>>,
}

impl MakefileBuild {
    fn around(folder: &Path) -> Self {
        let root = root_at(cmake_folder_around(folder).unwrap_or(folder));
        let list = input::read_text(&root.actual.join("CMakeFiles/TargetDirectories.txt")).ok();
        let targets =
            list.filter(|list| !root.recorded.is_empty() && list.starts_with(&root.recorded));
        let targets = targets.map(|list| list.lines().map(|line| root.locate(line)).collect());
        Self { root, targets }
    }

    fn has_target(&self, folder: &Path) -> bool {
        self.targets
            .as_ref()
            .is_none_or(|targets| targets.contains(folder))
    }
}

fn is_target_folder(folder: &Path) -> bool {
    folder.extension().is_some_and(|it| it == "dir")
        && folder.parent().is_some_and(|it| it.ends_with("CMakeFiles"))
}

/// The build whose top is `folder`. It may have been moved since it was configured.
fn root_at(folder: &Path) -> Root {
    let cache = input::read_text(&folder.join(CMAKE_CACHE)).unwrap_or_default();
    let recorded = cache
        .lines()
        .find_map(|line| line.strip_prefix("CMAKE_CACHEFILE_DIR:INTERNAL="));
    Root {
        recorded: paths::join("", recorded.unwrap_or_default()),
        actual: folder.to_owned(),
        holds_outputs: true,
    }
}
