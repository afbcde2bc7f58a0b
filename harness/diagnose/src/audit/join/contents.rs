//! The device code that a link's inputs hold, through archives too.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use fwdcheck_core::flags::InputKind;
use fwdcheck_rules::Place;

use super::clusters::Clusters;
use super::files::Files;
use super::namesakes::Namesakes;
use crate::audit::build::{Archive, Build, CommandId, FileId, FlagSetId, Kind, Link, Taken};
use crate::audit::{Cause, Doubt, Unresolved, library, paths};
use crate::wording;

/// How many distinct sets of compile flags one link is judged with.
const MAX_FLAG_SETS: usize = 64;
/// How many unresolved things are named for one link, and how many files in one of them.
const MAX_UNRESOLVED: usize = 20;
const MAX_NAMES: usize = 5;
/// How deep archives and partly linked objects may hold each other.
const MAX_DEPTH: usize = 32;

/// How compiled code gets into a link, in the order in which a linker wrapper meets it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Held {
    Object,
    WholeArchive,
    Archive,
}

/// A compile command that stands for all those with its flags.
#[derive(Clone, Copy, Debug)]
pub struct Member {
    pub command: CommandId,
    pub held: Held,
    /// The object or the library that the link names.
    pub holder: Option<FileId>,
}

impl Member {
    pub fn object(command: CommandId, holder: Option<FileId>) -> Self {
        Self {
            command,
            held: Held::Object,
            holder,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Contents {
    /// One for each distinct set of SYCL flags and way to be held, sorted by the latter.
    pub compiles: Vec<Member>,
    /// The archives with code of a [`Held::Archive`] member, each with the command that makes it.
    pub libraries: Vec<CommandId>,
    /// The `-fsycl-link` commands whose objects are among the inputs.
    pub device_links: Vec<CommandId>,
    pub has_device_object: bool,
    pub has_built_shared_library: bool,
    /// One of those is linked with `-fsycl`.
    pub has_device_library: bool,
    /// An archive with device code is given as `-l:libx.a`.
    pub has_exact_name: bool,
    /// One for each distinct compile step that offloads with OpenMP.
    pub openmp: Vec<CommandId>,
    pub unresolved: Vec<Unresolved>,
}

/// Adds the doubts whose messages `known` lacks, until it has `limit`.
pub fn add_new(known: &mut Vec<Unresolved>, doubts: &[Unresolved], limit: usize) {
    for doubt in doubts {
        if known.len() < limit && known.iter().all(|it| it.message != doubt.message) {
            known.push(doubt.clone());
        }
    }
}

impl Contents {
    pub fn add_doubts(&mut self, doubts: &[Unresolved]) {
        add_new(&mut self.unresolved, doubts, MAX_UNRESOLVED);
    }

    fn doubt_limit(&mut self, message: String, place: &Place) {
        self.add_doubts(&[Doubt::new(Cause::NotJudged, "", message).at(place)]);
    }

    fn doubt_files(&mut self, cause: Cause, names: &[impl AsRef<str>], place: &Place) {
        if names.is_empty() {
            return;
        }
        let names = names.iter().map(AsRef::as_ref);
        let shown = wording::names(names.clone().map(|it| format!("`{it}`")), MAX_NAMES);
        let message = match cause {
            Cause::MissingCompile => {
                format!("the input has no compile step for {shown}, which could hold device code")
            }
            Cause::UnknownFolder => format!(
                "the log does not tell in which folder {shown} is, and has several of that name"
            ),
            _ => format!("the input does not make {shown}, which could hold device code"),
        };
        let mut doubt = Doubt::new(cause, "", message);
        doubt.names = names.map(|it| paths::file_name(it).to_owned()).collect();
        self.add_doubts(&[doubt.at(place)]);
    }

    pub fn add_compile(&mut self, compile: Member, build: &Build) {
        let command = build.command(compile.command);
        let is_known = |it: &Member| {
            (build.command(it.command).flags, it.held) == (command.flags, compile.held)
        };
        if self.compiles.iter().any(is_known) {
            return;
        }
        if self.compiles.len() < MAX_FLAG_SETS {
            return self.compiles.push(compile);
        }
        let message = format!(
            "the objects have more than the limit of {MAX_FLAG_SETS} distinct sets of offloading flags"
        );
        self.doubt_limit(message, &command.place);
    }

    pub fn add_openmp(&mut self, id: CommandId, build: &Build) {
        let step = &build.command(id).openmp;
        let is_same = |it: &CommandId| build.command(*it).openmp == *step;
        if step.is_some() && self.openmp.len() < MAX_FLAG_SETS && !self.openmp.iter().any(is_same) {
            self.openmp.push(id);
        }
    }

    /// The earliest way in which code of these flags is held, which brings the rest of it in too.
    fn held(&self, flags: FlagSetId, build: &Build) -> Option<Held> {
        let has_flags = |it: &&Member| build.command(it.command).flags == flags;
        self.compiles.iter().find(has_flags).map(|it| it.held)
    }

    fn add(&mut self, other: &Self, archive: &Archive, held: Held, build: &Build) {
        for mut compile in other.compiles.iter().copied() {
            (compile.held, compile.holder) = (held, Some(archive.output.file));
            self.add_compile(compile, build);
        }
        self.add_doubts(&other.unresolved);
        self.device_links.extend(&other.device_links);
        for step in &other.openmp {
            self.add_openmp(*step, build);
        }
    }
}

pub struct Collector<'a> {
    build: &'a Build,
    pub files: Files<'a>,
    namesakes: Namesakes<'a>,
    archives: HashMap<CommandId, Rc<Contents>>,
    /// The outputs that some command reads.
    pub used: HashSet<FileId>,
    pub clusters: Clusters,
}

impl<'a> Collector<'a> {
    pub fn new(build: &'a Build) -> Self {
        let files = Files::of(build);
        Self {
            build,
            namesakes: Namesakes::of(build, &files),
            files,
            archives: HashMap::new(),
            used: HashSet::new(),
            clusters: Clusters::new(build.commands().len()),
        }
    }

    pub fn of_link(&mut self, id: CommandId, link: &Link) -> Contents {
        let (mut unknown, mut by_exact_name) = (Vec::new(), Vec::new());
        let folders = link.ranked_folders();
        let mut inputs = Vec::from_iter(link.inputs.iter().map(|&(file, taken)| (file, id, taken)));
        for (name, taken) in &link.libraries {
            match self.files.library(name, &folders) {
                Some(file) => {
                    inputs.push((file, id, *taken));
                    by_exact_name.extend(name.starts_with(':').then_some(file));
                }
                None if library::is_system_library(name) => {}
                None => unknown.push(format!("-l{name}")),
            }
        }
        let mut contents = self.collect(&inputs, id, 0);
        let mut holders = contents.compiles.iter().filter_map(|it| it.holder);
        contents.has_exact_name = holders.any(|it| by_exact_name.contains(&it));
        let place = &self.build.command(id).place;
        contents.doubt_files(Cause::ForeignArchive, &unknown, place);
        contents
    }

    pub fn of_archive(&mut self, id: CommandId, depth: usize) -> Rc<Contents> {
        if let Some(known) = self.archives.get(&id) {
            return Rc::clone(known);
        }
        // An archive that holds itself finds this.
        self.archives.insert(id, Rc::default());
        let contents = Rc::new(self.collect(&self.files.members(self.build, id), id, depth + 1));
        self.archives.insert(id, Rc::clone(&contents));
        contents
    }

    fn collect(
        &mut self,
        inputs: &[(FileId, CommandId, Taken)],
        reader: CommandId,
        depth: usize,
    ) -> Contents {
        let build = self.build;
        let mut contents = Contents::default();
        contents.add_doubts(&build.command(reader).unresolved);
        let (mut archives, mut ambiguous) = (Vec::new(), Vec::new());
        let (mut objects_missing, mut archives_missing) = (Vec::new(), Vec::new());
        for &(file, latest_reader, taken) in inputs {
            let name = self.files.index.name(file);
            let Some(writer) = self.files.writer(file, latest_reader) else {
                match InputKind::of(name) {
                    _ if library::is_system_file(name) => {}
                    InputKind::Object => objects_missing.push(name),
                    InputKind::Archive => archives_missing.push(name),
                    _ => contents.has_built_shared_library |= self.files.builds_library(name),
                }
                continue;
            };
            self.used.insert(self.files.alias(file));
            let certainty = build.command(latest_reader).certainty;
            if self.namesakes.may_be_another(name, writer, certainty) {
                ambiguous.push(paths::file_name(name));
            }
            let command = build.command(writer);
            match &command.kind {
                Kind::Compile { .. } => {
                    contents.add_doubts(&command.unresolved);
                    contents.add_openmp(writer, build);
                    if build.offloads(writer) {
                        contents.has_device_object = true;
                        contents.add_compile(Member::object(writer, Some(file)), build);
                        self.clusters.join(reader, writer);
                    }
                }
                Kind::Archive(archive) if depth < MAX_DEPTH => {
                    let held = match (InputKind::of(name), taken) {
                        (InputKind::Object, _) => Held::Object,
                        (_, Taken::Whole) => Held::WholeArchive,
                        (_, Taken::AsNeeded) => Held::Archive,
                    };
                    archives.push((held, writer, &**archive));
                }
                Kind::Archive(_) => {
                    let message = format!(
                        "`{name}` lies deeper than the limit of {MAX_DEPTH} archives within each other"
                    );
                    contents.doubt_limit(message, &command.place);
                }
                Kind::Link(_) if build.flags_of(writer).is_device_link() => {
                    contents.device_links.push(writer)
                }
                // Its device code is linked already, and has a verdict of its own.
                Kind::Link(_) => {
                    contents.has_built_shared_library = true;
                    contents.has_device_library |= build.offloads(writer);
                }
            }
        }
        // A linker takes the objects first, wherever the archives stand.
        archives.sort_by_key(|(held, ..)| *held);
        for (held, writer, archive) in archives {
            let members = self.of_archive(writer, depth);
            contents.add(&members, archive, held, build);
            if !members.compiles.is_empty() {
                self.clusters.join(reader, writer);
            }
            let held = |it: &Member| contents.held(build.command(it.command).flags, build);
            if members
                .compiles
                .iter()
                .any(|it| held(it) == Some(Held::Archive))
            {
                contents.libraries.push(writer);
            }
        }
        contents.libraries.sort_unstable();
        contents.libraries.dedup();
        contents.device_links.sort_unstable();
        contents.device_links.dedup();
        let place = &build.command(reader).place;
        contents.doubt_files(Cause::UnknownFolder, &ambiguous, place);
        contents.doubt_files(Cause::MissingCompile, &objects_missing, place);
        contents.doubt_files(Cause::ForeignArchive, &archives_missing, place);
        contents
    }
}
