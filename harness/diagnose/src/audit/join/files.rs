//! Which command of the build makes a file that another reads.

use std::collections::{HashMap, HashSet};

use fwdcheck_core::flags::InputKind;

use crate::audit::build::{Build, CommandId, FileId, Index, Kind, Taken};
use crate::audit::library::{self, is_system_file};
use crate::audit::paths::{self, folder_of};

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

    /// Each member of an archive, with the latest command that put it there.
    pub fn members(&self, build: &Build, id: CommandId) -> Vec<(FileId, CommandId, Taken)> {
        let (mut members, mut seen) = (Vec::new(), HashSet::new());
        let mut next = Some(id);
        while let Some((id, Kind::Archive(archive))) = next.map(|id| (id, &build.command(id).kind))
        {
            let known = members.len();
            let new = archive.members.iter().rev().filter(|it| seen.insert(**it));
            members.extend(new.map(|file| (*file, id, Taken::AsNeeded)));
            // A command that has nothing new is of an earlier run of the same build.
            let goes_on = archive.appends && members.len() > known;
            let earlier = self.index.earlier_writer(archive.output.file, id);
            next = earlier.filter(|_| goes_on);
        }
        members.reverse();
        members
    }

    /// The commands that have to run before `id`.
    pub fn makers(&self, build: &Build, id: CommandId) -> Vec<CommandId> {
        let writer = |file| self.writer(file, id);
        match &build.command(id).kind {
            Kind::Compile { .. } => Vec::new(),
            Kind::Archive(_) => {
                let members = self.members(build, id).into_iter();
                let (own, earlier): (Vec<_>, Vec<_>) = members.partition(|it| it.1 == id);
                let earlier_part = earlier.last().map(|(_, part, _)| *part);
                let writers = own.into_iter().filter_map(|(file, ..)| writer(file));
                earlier_part.into_iter().chain(writers).collect()
            }
            Kind::Link(link) => {
                let folders = link.ranked_folders();
                let found = |(name, _): &(String, _)| self.library(name, &folders);
                let libraries = link.libraries.iter().filter_map(found);
                let inputs = link.inputs.iter().map(|(file, _)| *file);
                inputs.chain(libraries).filter_map(writer).collect()
            }
        }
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
        let folder = |file| folder_of(self.index.name(file));
        // A log may name one folder in two ways.
        let rank = |own: &str| {
            let alike = folders
                .iter()
                .filter(|(it, _)| may_be_one_folder(&self.index, it, own));
            let rank = folders.get(own).map(|it| (false, it));
            rank.or_else(|| Some((true, alike.map(|(_, rank)| rank).min()?)))
        };
        let names = library::file_names(name);
        let built = names.iter().filter_map(|it| self.libraries.get(&**it));
        let ranked = built
            .flatten()
            .filter_map(|&it| Some((rank(folder(it))?, it)));
        let ranked = Vec::from_iter(ranked);
        let &(best, file) = ranked.iter().min_by_key(|(rank, _)| *rank)?;
        let is_rival = |&(rank, other): &(_, _)| rank == best && folder(other) != folder(file);
        (!ranked.iter().any(is_rival)).then_some(file)
    }
}

/// Whether two names differ only in the unknown folder that one of them starts from.
fn may_be_one_folder(index: &Index, one: &str, other: &str) -> bool {
    let ends_alike = |whole: &str, open: &str| {
        let end = open.trim_start_matches("../").trim_start_matches("..");
        match (paths::is_absolute(whole), end) {
            _ if paths::is_absolute(open) => false,
            (true, "") => index.was_visited(whole),
            (true, _) => paths::tails(whole).any(|it| it == end),
            (false, "") => whole.is_empty() && !open.is_empty(),
            (false, _) => open != end && paths::tails(whole).any(|it| it == end),
        }
    };
    ends_alike(one, other) || ends_alike(other, one)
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
            let (names, _) = wanted.entry(name.trim_start_matches("../")).or_default();
            names.push(file);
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
            let folder = |file| folder_of(index.name(file));
            let is_open = |name: &FileId| may_be_one_folder(index, folder(only), folder(*name));
            aliases.extend(names.into_iter().filter(is_open).map(|name| (name, only)));
        }
    }
    aliases
}
