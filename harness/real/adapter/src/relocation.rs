//! Moving the paths of a command line into the scratch folder, and back in what comes out.
//!
//! A path that stays below the current folder is left as typed. Any other gets a stand-in for its
//! folder, so that nothing is read from or written to the user's own.

use std::collections::HashSet;
use std::io;
use std::path::{Component, Path, PathBuf};

use fwdcheck_core::flags::{Input, InputKind, Syntax, takes_separate_value};
use fwdcheck_core::{Command, Step};

/// Options whose next argument is a path that some tool writes to.
const SEPARATE: &[&str] = &[
    "-o",
    "--output",
    "-MF",
    "-MJ",
    "-dumpdir",
    "-gen-cdb-fragment-path",
    "-serialize-diagnostics",
    "--serialize-diagnostics",
];

/// Options that run on into such a path.
const JOINED: &[&str] = &[
    "--output=",
    "-MF",
    "-MJ",
    "-fproc-stat-report=",
    "-ftime-trace=",
    "-qopt-report-file=",
    "-o",
];
const JOINED_CL: &[&str] = &["/Fo:", "/Fe:", "/Fo", "/Fe", "-Fo:", "-Fe:", "-Fo", "-Fe"];

/// Options that run on into a folder, which a tool searches or fills.
const JOINED_FOLDERS: &[&str] = &[
    "-L",
    "-fcrash-diagnostics-dir=",
    "-fsycl-dump-device-code=",
    "-save-offload-code=",
];

#[derive(Debug)]
pub struct Relocation {
    scratch: PathBuf,
    work: PathBuf,
    /// Each folder as typed, with its last slash, and the link that stands for it.
    moved: Vec<(String, String)>,
}

impl Relocation {
    pub fn new(scratch: &Path, work: &Path) -> Self {
        Self {
            scratch: scratch.to_owned(),
            work: work.to_owned(),
            moved: Vec::new(),
        }
    }

    pub fn moved(&self) -> &[(String, String)] {
        &self.moved
    }

    /// The path to give a tool in place of `typed`. Its folder exists afterwards.
    pub fn path(&mut self, typed: &str) -> io::Result<String> {
        let name_start = typed.rfind('/').map_or(0, |slash| slash + 1);
        let (folder, name) = match typed.split_at(name_start) {
            (_, "..") => return self.path(&format!("{typed}/")),
            parts => parts,
        };
        if !escapes(folder) {
            // A folder that cannot be made is for the compiler to complain of.
            let _ = std::fs::create_dir_all(self.work.join(folder));
            return Ok(typed.to_owned());
        }
        if let Some((_, link)) = self.moved.iter().find(|(known, _)| known == folder) {
            return Ok(format!("{link}{name}"));
        }
        // A link for each spelling, so that each comes back as typed and all share their files.
        let link = self.scratch.join(format!("moved-{}", self.moved.len()));
        let target = self.place_of(folder);
        let _ = std::fs::create_dir_all(&target);
        fs_err::os::unix::fs::symlink(target, &link)?;
        let link = format!("{}/", link.display());
        self.moved.push((folder.to_owned(), link.clone()));
        Ok(link + name)
    }

    fn place_of(&self, folder: &str) -> PathBuf {
        let (mut levels_up, mut below) = (0, PathBuf::new());
        for component in Path::new(folder).components() {
            match component {
                Component::Normal(name) => below.push(name),
                Component::ParentDir => levels_up += usize::from(!below.pop()),
                _ => {}
            }
        }
        let base = match levels_up {
            _ if folder.starts_with('/') => self.scratch.join("root"),
            0 => self.work.clone(),
            _ => self.scratch.join(format!("up-{levels_up}")),
        };
        base.join(below)
    }

    /// The step with its inputs, its outputs and its library folders relocated.
    pub fn step(&mut self, step: &Step) -> io::Result<Step> {
        let inputs: HashSet<_> = inputs_of(step).iter().map(|input| input.path).collect();
        let joined_cl = if Syntax::of(step).is_cl() {
            JOINED_CL
        } else {
            &[]
        };
        let mut relocated = Vec::with_capacity(step.len());
        let mut args = step.iter();
        while let Some(arg) = args.next() {
            let is_separate = SEPARATE.contains(&&**arg) || joined_cl.contains(&&**arg);
            if is_separate || takes_separate_value(arg) {
                relocated.push(arg.clone());
                let Some(value) = args.next() else { break };
                relocated.push(match &**arg {
                    "-L" => self.folder(value)?,
                    _ if is_separate => self.path(value)?,
                    _ => value.clone(),
                });
                continue;
            }
            let is_used = |option: &&&str| arg.starts_with(**option);
            relocated.push(if inputs.contains(&**arg) {
                self.path(arg)?
            } else if let Some(option) = JOINED_FOLDERS.iter().find(is_used) {
                format!("{option}{}", self.folder(&arg[option.len()..])?)
            } else if let Some(option) = JOINED.iter().chain(joined_cl).find(is_used) {
                format!("{option}{}", self.path(&arg[option.len()..])?)
            } else {
                arg.clone()
            });
        }
        Ok(relocated.into())
    }

    /// As [`Self::path`], for a folder. The slash that this adds goes when it is moved back.
    fn folder(&mut self, typed: &str) -> io::Result<String> {
        if typed.is_empty() || typed.ends_with('/') {
            return self.path(typed);
        }
        let link = self.path(&format!("{typed}/"))?;
        Ok(if escapes(typed) {
            link + FOLDER_MARK
        } else {
            typed.to_owned()
        })
    }
}

/// Ends a relocated folder that was typed without a slash.
pub const FOLDER_MARK: &str = "././.";

pub fn escapes(path: &str) -> bool {
    path.starts_with('/') || path.split('/').any(|part| part == "..")
}

/// The sources, objects and libraries that a step reads.
pub fn inputs_of(step: &Step) -> Vec<Input<'_>> {
    let mut inputs = match step.command() {
        Command::Archiver(archive) => archive
            .members
            .iter()
            .map(|path| Input {
                path,
                kind: InputKind::of(path),
            })
            .collect(),
        Command::Compiler(line) => line.files.inputs.clone(),
    };
    inputs.retain(|input| input.kind != InputKind::Unknown && input.path != "-");
    inputs
}
