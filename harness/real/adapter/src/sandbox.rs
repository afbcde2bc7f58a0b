//! The scratch folder in which one scenario runs.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use fwdcheck_core::{ArchiveStep, Scenario};
use fwdcheck_system::process::Scratch;

use super::made_up;
use super::relocation::{self, Relocation};

/// Each names a file that replaces the configuration file of one of Intel's drivers.
pub const CONFIG_VARIABLES: [&str; 3] = ["ICPXCFG", "ICXCFG", "DPCPPCFG"];
const STAND_IN: &str = include_str!("stand-in.sh");
/// Stand-ins that the driver sees, so that it need not find the real ones.
const BACKENDS: [&str; 2] = ["ocloc", "opencl-aot"];
const BAD_NAME: [io::ErrorKind; 5] = [
    io::ErrorKind::InvalidFilename,
    io::ErrorKind::InvalidInput,
    io::ErrorKind::IsADirectory,
    io::ErrorKind::NotADirectory,
    io::ErrorKind::NotFound,
];

#[derive(Debug)]
pub struct Sandbox {
    scratch: Scratch,
    /// The tools' current folder.
    pub work: PathBuf,
    /// Their `TMPDIR`.
    pub temp: PathBuf,
    pub relocation: Relocation,
    /// Each archive's members, by name.
    archives: HashMap<PathBuf, Vec<(String, Vec<u8>)>>,
}

impl Sandbox {
    pub fn new() -> io::Result<Self> {
        let scratch = Scratch::new()?;
        let [work, temp] = ["work", "temp"].map(|name| scratch.path().join(name));
        fs_err::create_dir(&work)?;
        fs_err::create_dir(&temp)?;
        write_script(&scratch.path().join("stand-in"), STAND_IN)?;
        let sandbox = Self {
            relocation: Relocation::new(scratch.path(), &work),
            archives: HashMap::new(),
            scratch,
            work,
            temp,
        };
        sandbox.stand_ins("backends", BACKENDS)?;
        Ok(sandbox)
    }

    pub fn root(&self) -> &Path {
        self.scratch.path()
    }

    /// A folder of stand-ins for `programs`.
    pub fn stand_ins<'a>(
        &self,
        folder: &str,
        programs: impl IntoIterator<Item = &'a str>,
    ) -> io::Result<PathBuf> {
        let folder = self.root().join(folder);
        fs_err::create_dir_all(&folder)?;
        for link in programs.into_iter().map(|program| folder.join(program)) {
            if !link.exists() {
                fs_err::os::unix::fs::symlink("../stand-in", link)?;
            }
        }
        Ok(folder)
    }

    pub fn backend(&self, name: &str) -> PathBuf {
        self.root().join("backends").join(name)
    }

    /// Has `script` run in the place of the backend `name`.
    pub fn set_backend(&self, name: &str, script: &str) -> io::Result<()> {
        // It may be a link to the stand-in of a trace.
        let _ = std::fs::remove_file(self.backend(name));
        write_script(&self.backend(name), script)
    }

    /// A command that runs in here, and finds the backends' stand-ins, then `folders`, then PATH.
    pub fn command(&self, program: impl AsRef<OsStr>, folders: &[&Path]) -> Command {
        let mut path = self.root().join("backends").into_os_string();
        let inherited = env::var_os("PATH");
        let folders = folders.iter().map(|it| it.as_os_str());
        for folder in folders.chain(inherited.as_deref()) {
            path.push(":");
            path.push(folder);
        }
        let mut command = Command::new(program);
        command
            .current_dir(&self.work)
            .env("PWD", &self.work)
            .env("PATH", path)
            .env("LC_ALL", "C")
            .env("FWDCHECK_SCRATCH", self.root())
            // Naming the frames of a crash takes seconds.
            .env("LLVM_DISABLE_SYMBOLIZATION", "1")
            .envs(["TMPDIR", "TMP", "TEMP"].map(|name| (name, &self.temp)));
        for name in CONFIG_VARIABLES {
            if let Some(Ok(file)) = env::var_os(name).map(std::path::absolute) {
                command.env(name, file);
            }
        }
        command
    }

    /// Where the file that a scenario calls `typed` is.
    pub fn place_of(&mut self, typed: &str) -> io::Result<PathBuf> {
        Ok(self.work.join(self.relocation.path(typed)?))
    }

    /// Whether a tool that writes to `path` stays in here.
    pub fn contains(&self, path: &str) -> bool {
        let below = Path::new(path).strip_prefix(self.root());
        !relocation::escapes(below.ok().and_then(Path::to_str).unwrap_or(path))
    }

    /// Makes up every input. A step that really builds one overwrites it.
    pub fn make_up_inputs(&mut self, scenario: &Scenario) -> io::Result<()> {
        for step in &scenario.steps {
            for input in relocation::inputs_of(&step.in_gnu_spelling()) {
                match std::fs::write(self.place_of(input.path)?, made_up::content(input.kind)) {
                    // If no file can have that name, the driver will say so.
                    Err(error) if !BAD_NAME.contains(&error.kind()) => return Err(error),
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// Does what `ar r` does: adds the members, replacing earlier steps' of the same name.
    pub fn archive(&mut self, step: ArchiveStep<'_>) -> io::Result<()> {
        let mut added = Vec::new();
        for member in step.members {
            let name = member.rsplit('/').next().unwrap_or(member).to_owned();
            added.push((name, std::fs::read(self.place_of(member)?)?));
        }
        let path = self.place_of(step.archive)?;
        let members = self.archives.entry(path.clone()).or_default();
        members.retain(|(old, _)| added.iter().all(|(new, _)| new != old));
        members.extend(added);
        let contents = members.iter().map(|(_, content)| &content[..]);
        std::fs::write(path, made_up::archive(contents))
    }

    /// Whether `-l<library>` can mean an archive that a step built.
    pub fn has_archive(&self, library: &str) -> bool {
        let file = library.strip_prefix(':');
        let file = file.map_or_else(|| format!("lib{library}.a"), str::to_owned);
        self.archives.keys().any(|path| path.ends_with(&file))
    }
}

fn write_script(path: &Path, text: &str) -> io::Result<()> {
    fs_err::write(path, text)?;
    fs_err::set_permissions(path, PermissionsExt::from_mode(0o755))
}
