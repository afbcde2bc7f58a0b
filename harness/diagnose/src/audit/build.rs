//! The commands of a build, reduced to what offloading depends on.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use fwdcheck_rules::{Finding, Place};
use fwdcheck_toolchain::advice::Symptom;
use fwdcheck_toolchain::advice::openmp::OpenMpStep;

use crate::audit::flags::{FlagSet, Spelling};
use crate::audit::paths::Root;
use crate::audit::release::Releases;
use crate::audit::surroundings::Surroundings;
use crate::audit::typed::Typed;
use crate::audit::{Unresolved, paths};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CommandId(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FlagSetId(usize);

#[derive(Debug)]
pub struct Command {
    pub kind: Kind,
    pub place: Place,
    pub flags: FlagSetId,
    /// Where each flag stands; empty if all stand at `place`.
    pub flag_places: Vec<Place>,
    pub unresolved: Vec<Unresolved>,
    pub purpose: Purpose,
    pub certainty: Certainty,
    /// Empty for one that stands for a library on disk.
    pub typed: Typed,
    pub openmp: Option<Box<OpenMpStep>>,
}

/// How well the folder in which a command ran is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certainty {
    Stated,
    /// The lines before it in a log say so, or say nothing.
    Inferred,
    /// Several runs of make write to the log at once.
    OneOfSeveral,
}

impl Command {
    pub fn place_of_flag(&self, index: usize) -> &Place {
        self.flag_places.get(index).unwrap_or(&self.place)
    }

    pub fn link(&self) -> Option<&Link> {
        match &self.kind {
            Kind::Link(link) => Some(link),
            _ => None,
        }
    }

    pub fn output(&self) -> Option<FileId> {
        match &self.kind {
            Kind::Compile { object } => *object,
            Kind::Link(link) => Some(link.output.file),
            Kind::Archive(archive) => Some(archive.output.file),
        }
    }
}

/// Why a command was read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Audited,
    /// An entry of a compilation database, which never has the links.
    Listed,
    /// It lies beside what was asked for, and may make its inputs.
    Context,
}

#[derive(Debug)]
pub enum Kind {
    Compile {
        object: Option<FileId>,
    },
    Link(Box<Link>),
    /// A static library, or an object that `ld -r` makes of several.
    Archive(Box<Archive>),
}

#[derive(Debug)]
pub struct Link {
    pub output: Output,
    /// Where the output is, if the input is a build folder and it has been built.
    pub on_disk: Option<PathBuf>,
    pub inputs: Vec<(FileId, Taken)>,
    pub has_source: bool,
    /// The names after `-l`.
    pub libraries: Vec<(String, Taken)>,
    pub library_folders: Vec<String>,
    /// Where to look for the inputs that the build does not make.
    pub root: Root,
}

impl Link {
    /// Each folder of `-L`, with its first place among them.
    pub fn ranked_folders(&self) -> HashMap<&str, usize> {
        let ranked = self.library_folders.iter().enumerate().rev();
        ranked
            .map(|(rank, folder)| (folder.as_str(), rank))
            .collect()
    }
}

/// How a link takes an input, should it be an archive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Taken {
    #[default]
    AsNeeded,
    Whole,
}

#[derive(Debug)]
pub struct Archive {
    pub output: Output,
    pub members: Vec<FileId>,
    /// It adds to what an earlier command put there.
    pub appends: bool,
}

#[derive(Debug)]
pub struct Output {
    pub written: String,
    pub file: FileId,
}

#[derive(Debug, Default)]
pub struct Build {
    commands: Vec<Command>,
    files: HashMap<Box<str>, FileId>,
    flag_sets: Vec<FlagSet>,
    /// Whether each set offloads, which every command is asked several times.
    offloading: Vec<bool>,
    flag_set_ids: HashMap<(Spelling, String), FlagSetId>,
    /// Which command writes which file.
    writes: Vec<(FileId, CommandId)>,
    /// The folders that commands change to, and their ancestors.
    folders: HashSet<String>,
    /// What a log says besides its commands, in order.
    pub remarks: Vec<Remark>,
    /// The folder that holds all those in which its commands ran.
    top: Option<String>,
    pub releases: Releases,
    /// The top folders of the CMake builds among the inputs.
    pub cmake_folders: Vec<PathBuf>,
}

impl CommandId {
    pub fn index(self) -> usize {
        self.0
    }
}

impl Build {
    pub fn visit(&mut self, mut folder: &str) {
        while !self.folders.contains(folder) {
            self.folders.insert(folder.to_owned());
            folder = folder.rsplit_once('/').map_or(folder, |(parent, _)| parent);
        }
    }

    /// Notes that a command ran, or wrote its output, in `folder`.
    pub fn ran_in(&mut self, folder: &str) {
        if paths::is_absolute(folder) {
            let top = self.top.get_or_insert_with(|| folder.to_owned());
            top.truncate(paths::shared_folder(top, folder).len());
        }
    }

    /// What `path` is called in any checkout.
    pub fn portable(&self, path: &str) -> String {
        match self.top.as_deref().filter(|_| paths::is_absolute(path)) {
            Some(top) => paths::relative(top, path),
            None => path.to_owned(),
        }
    }

    /// `key` comes from [`crate::audit::paths::key`].
    pub fn file(&mut self, key: String) -> FileId {
        let next = FileId(self.files.len());
        *self.files.entry(key.into_boxed_str()).or_insert(next)
    }

    /// Equal flag sets get one id. `key` has to tell sets apart; `make` is called for a new one only.
    pub fn flag_set(&mut self, key: (Spelling, String), make: impl Fn() -> FlagSet) -> FlagSetId {
        *self.flag_set_ids.entry(key).or_insert_with(|| {
            let set = make();
            self.offloading.push(set.offloads());
            self.flag_sets.push(set);
            FlagSetId(self.flag_sets.len() - 1)
        })
    }

    pub fn add(&mut self, command: Command, outputs: impl IntoIterator<Item = FileId>) {
        let id = CommandId(self.commands.len());
        self.writes
            .extend(outputs.into_iter().map(|file| (file, id)));
        self.commands.push(command);
    }

    /// Replaces one of a link's `-l` options by the file that it finds.
    pub fn take_library_as(&mut self, link: CommandId, library: usize, file: FileId) {
        if let Kind::Link(link) = &mut self.commands[link.0].kind {
            let (_, taken) = link.libraries.remove(library);
            link.inputs.push((file, taken));
        }
    }

    /// Adds to the inputs of the latest command, if that links.
    pub fn continue_link(&mut self, inputs: impl IntoIterator<Item = FileId>) {
        let as_needed = |file| (file, Taken::AsNeeded);
        match self.commands.last_mut().map(|it| &mut it.kind) {
            Some(Kind::Link(link)) => link.inputs.extend(inputs.into_iter().map(as_needed)),
            Some(Kind::Archive(archive)) => archive.members.extend(inputs),
            _ => {}
        }
    }

    pub fn latest(&self) -> Option<CommandId> {
        self.commands.len().checked_sub(1).map(CommandId)
    }

    pub fn commands(&self) -> impl ExactSizeIterator<Item = (CommandId, &Command)> {
        let commands = self.commands.iter().enumerate();
        commands.map(|(index, command)| (CommandId(index), command))
    }

    pub fn command(&self, id: CommandId) -> &Command {
        &self.commands[id.0]
    }

    pub fn offloads(&self, id: CommandId) -> bool {
        self.offloading[self.command(id).flags.0]
    }

    pub fn flags_of(&self, id: CommandId) -> &FlagSet {
        &self.flag_sets[self.command(id).flags.0]
    }

    pub fn index(&self) -> Index<'_> {
        let mut names = vec![""; self.files.len()];
        for (name, id) in &self.files {
            names[id.0] = name;
        }
        let mut writes = self.writes.clone();
        writes.sort_unstable();
        Index {
            build: self,
            names,
            writes,
        }
    }
}

/// A finished [`Build`], searchable by file.
pub struct Index<'a> {
    build: &'a Build,
    names: Vec<&'a str>,
    writes: Vec<(FileId, CommandId)>,
}

impl<'a> Index<'a> {
    pub fn name(&self, file: FileId) -> &'a str {
        self.names[file.0]
    }

    pub fn files(&self) -> impl Iterator<Item = FileId> + use<> {
        (0..self.names.len()).map(FileId)
    }

    pub fn written_file(&self, name: &str) -> Option<FileId> {
        let file = *self.build.files.get(name)?;
        self.is_written(file).then_some(file)
    }

    pub fn was_visited(&self, folder: &str) -> bool {
        self.build.folders.contains(folder)
    }

    pub fn is_written(&self, file: FileId) -> bool {
        self.last_writer(file).is_some()
    }

    pub fn earlier_writer(&self, file: FileId, reader: CommandId) -> Option<CommandId> {
        let at = self.writes.partition_point(|write| *write < (file, reader));
        let (written, writer) = *self.writes.get(at.checked_sub(1)?)?;
        (written == file).then_some(writer)
    }

    pub fn last_writer(&self, file: FileId) -> Option<CommandId> {
        self.earlier_writer(file, CommandId(usize::MAX))
    }

    /// The command whose `file` it is that `reader` reads: the latest before it, as in a log, or
    /// else the last of all, since build files are in no order.
    pub fn writer(&self, file: FileId, reader: CommandId) -> Option<CommandId> {
        let earlier = self.earlier_writer(file, reader);
        let writer = earlier.or_else(|| self.last_writer(file));
        writer.filter(|writer| *writer != reader)
    }
}

/// What a log says besides its commands.
#[derive(Debug)]
pub struct Remark {
    pub kind: RemarkKind,
    pub place: Place,
    /// The latest command of the same log.
    pub latest: Option<CommandId>,
    /// The latest command of the same log that has a part in offloading, which it is taken to be about.
    pub after: Option<CommandId>,
}

#[derive(Debug)]
pub enum RemarkKind {
    /// A command is mistyped.
    Mistake(Box<Finding>),
    Symptom(Box<(Symptom, Surroundings)>),
    /// The arguments of a command of ocloc.
    OclocCall(Vec<String>),
    /// Those that ocloc prints after "Command was:", without their quotes.
    OclocEcho(Vec<String>),
    /// It has `-fsycl` and a file, and is not read as a command, for this reason.
    Unread(&'static str),
    /// It names `-fsycl`, and is no command.
    Mention,
}
