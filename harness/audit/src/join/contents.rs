//! The device code that a link's inputs hold, through archives too.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use fwdcheck_trace::command_line::InputKind;

use super::files::{self, Files};
use crate::build::{Build, CommandId, FileId, Kind, Link};
use crate::{Cause, Place, Unresolved};

/// How many distinct sets of compile flags one link is judged with.
const MAX_FLAG_SETS: usize = 64;
/// How many unresolved things are named for one link, and how many files in one of them.
const MAX_UNRESOLVED: usize = 20;
const MAX_NAMES: usize = 5;
/// How deep archives and partly linked objects may hold each other.
const MAX_DEPTH: usize = 32;

#[derive(Clone, Debug, Default)]
pub struct Contents {
    /// The first compile command of each distinct set of SYCL flags.
    pub compiles: Vec<CommandId>,
    /// The `-fsycl-link` commands whose objects are among the inputs.
    pub device_links: Vec<CommandId>,
    pub has_device_object: bool,
    pub has_built_shared_library: bool,
    pub unresolved: Vec<Unresolved>,
}

impl Contents {
    pub fn doubt(&mut self, doubt: &Unresolved) {
        let is_new = || {
            self.unresolved
                .iter()
                .all(|known| known.message != doubt.message)
        };
        if self.unresolved.len() < MAX_UNRESOLVED && is_new() {
            self.unresolved.push(doubt.clone());
        }
    }

    fn doubt_files(&mut self, cause: Cause, names: &[impl AsRef<str>], place: &Place) {
        let shown = names.iter().take(MAX_NAMES);
        let shown: Vec<_> = shown.map(|name| format!("`{}`", name.as_ref())).collect();
        let more = match names.len() - shown.len() {
            _ if names.is_empty() => return,
            0 => String::new(),
            count => format!(" and {count} more"),
        };
        let problem = if cause == Cause::MissingCompile {
            "has no compile step for"
        } else {
            "does not make"
        };
        self.doubt(&Unresolved {
            cause,
            message: format!(
                "the input {problem} {}{more}, which could hold device code",
                shown.join(", ")
            ),
            place: place.clone(),
        });
    }

    pub fn add_compile(&mut self, compile: CommandId, build: &Build) {
        let command = build.command(compile);
        if self
            .compiles
            .iter()
            .any(|known| build.command(*known).flags == command.flags)
        {
            return;
        }
        if self.compiles.len() < MAX_FLAG_SETS {
            return self.compiles.push(compile);
        }
        self.doubt(&Unresolved {
            cause: Cause::NotJudged,
            message: format!("the objects have more than the limit of {MAX_FLAG_SETS} distinct sets of offloading flags"),
            place: command.place.clone(),
        });
    }

    fn add(&mut self, other: &Self, build: &Build) {
        other
            .compiles
            .iter()
            .for_each(|compile| self.add_compile(*compile, build));
        other.unresolved.iter().for_each(|doubt| self.doubt(doubt));
        self.device_links.extend(&other.device_links);
    }
}

pub struct Collector<'a> {
    build: &'a Build,
    pub files: Files<'a>,
    archives: HashMap<CommandId, Rc<Contents>>,
    /// The outputs that some command reads.
    pub used: HashSet<FileId>,
}

impl<'a> Collector<'a> {
    pub fn new(build: &'a Build) -> Self {
        Self {
            build,
            files: Files::of(build),
            archives: HashMap::new(),
            used: HashSet::new(),
        }
    }

    pub fn of_link(&mut self, id: CommandId, link: &Link) -> Contents {
        let mut unknown = Vec::new();
        let libraries = link.libraries.iter().filter_map(|name| {
            let built = self.files.library(name, link);
            if built.is_none() && link.searches_build && !files::is_system_library(name) {
                unknown.push(format!("-l{name}"));
            }
            built
        });
        let inputs: Vec<_> = link
            .inputs
            .iter()
            .copied()
            .chain(libraries)
            .map(|file| (file, id))
            .collect();
        let mut contents = self.collect(&inputs, id, 0);
        contents.doubt_files(
            Cause::ForeignArchive,
            &unknown,
            &self.build.command(id).place,
        );
        contents
    }

    pub fn of_archive(&mut self, id: CommandId, depth: usize) -> Rc<Contents> {
        if let Some(known) = self.archives.get(&id) {
            return Rc::clone(known);
        }
        // An archive that holds itself finds this.
        self.archives.insert(id, Rc::default());
        let contents = Rc::new(self.collect(&self.members(id), id, depth + 1));
        self.archives.insert(id, Rc::clone(&contents));
        contents
    }

    /// Each member, with the latest command that put it there.
    fn members(&self, id: CommandId) -> Vec<(FileId, CommandId)> {
        let (mut members, mut seen) = (Vec::new(), HashSet::new());
        let mut next = Some(id);
        while let Some((id, Kind::Archive(archive))) =
            next.map(|id| (id, &self.build.command(id).kind))
        {
            let known = members.len();
            members.extend(
                archive
                    .members
                    .iter()
                    .rev()
                    .filter(|file| seen.insert(**file))
                    .map(|file| (*file, id)),
            );
            // A command that has nothing new is of an earlier run of the same build.
            let goes_on = archive.appends && members.len() > known;
            next = self
                .files
                .index
                .earlier_writer(archive.output.file, id)
                .filter(|_| goes_on);
        }
        members.reverse();
        members
    }

    fn collect(
        &mut self,
        inputs: &[(FileId, CommandId)],
        reader: CommandId,
        depth: usize,
    ) -> Contents {
        let build = self.build;
        let mut contents = Contents::default();
        build
            .command(reader)
            .unresolved
            .iter()
            .for_each(|doubt| contents.doubt(doubt));
        let (mut archives, mut objects_missing, mut archives_missing) =
            (Vec::new(), Vec::new(), Vec::new());
        for &(file, reader) in inputs {
            let name = self.files.index.name(file);
            let Some(writer) = self.files.writer(file, reader) else {
                match InputKind::of(name) {
                    _ if files::is_system_file(name) => {}
                    InputKind::Object => objects_missing.push(name),
                    InputKind::Archive => archives_missing.push(name),
                    _ => contents.has_built_shared_library |= self.files.builds_library(name),
                }
                continue;
            };
            self.used.insert(self.files.alias(file));
            let command = build.command(writer);
            match command.kind {
                Kind::Compile { .. } => {
                    command
                        .unresolved
                        .iter()
                        .for_each(|doubt| contents.doubt(doubt));
                    if build.flags(command.flags).offloads() {
                        contents.has_device_object = true;
                        contents.add_compile(writer, build);
                    }
                }
                Kind::Archive(_) if depth < MAX_DEPTH => archives.push(writer),
                Kind::Archive(_) => contents.doubt(&Unresolved {
                    cause: Cause::NotJudged,
                    message: format!("`{name}` lies deeper than the limit of {MAX_DEPTH} archives within each other"),
                    place: command.place.clone(),
                }),
                Kind::Link(_) if build.flags(command.flags).is_device_link() => {
                    contents.device_links.push(writer)
                }
                // Its device code is linked already, and has a verdict of its own.
                Kind::Link(_) => contents.has_built_shared_library = true,
            }
        }
        // A linker takes the objects first, wherever the archives stand.
        for archive in archives {
            contents.add(&self.of_archive(archive, depth), build);
        }
        contents.device_links.sort_unstable();
        contents.device_links.dedup();
        let place = &build.command(reader).place;
        contents.doubt_files(Cause::MissingCompile, &objects_missing, place);
        contents.doubt_files(Cause::ForeignArchive, &archives_missing, place);
        contents
    }
}
