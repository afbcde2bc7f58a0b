//! Files that a log does not tell from others of their name.

use std::collections::{HashMap, HashSet};

use super::files::Files;
use crate::audit::build::{Build, Certainty, CommandId, FileId, FlagSetId, Kind};
use crate::audit::paths;

/// What a command makes, as far as a verdict can depend on it.
#[derive(Clone, Copy, PartialEq)]
enum Making {
    Compiled(FlagSetId),
    Collected(FileId),
}

struct Written {
    first: Making,
    differs: bool,
    has_unsure_writer: bool,
}

pub struct Namesakes<'a> {
    by_name: HashMap<&'a str, Written>,
    /// Each replaces an object of other flags that nothing has read, so they likely ran in two folders.
    overwriting: HashSet<CommandId>,
}

impl<'a> Namesakes<'a> {
    pub fn of(build: &Build, files: &Files<'a>) -> Self {
        let (mut by_name, mut overwriting) = (HashMap::new(), HashSet::new());
        let mut unread = HashMap::new();
        let is_interleaved = build
            .commands()
            .any(|(_, it)| it.certainty == Certainty::OneOfSeveral);
        for (id, command) in build.commands() {
            let mut read = |file: &FileId| {
                unread.remove(&files.alias(*file));
            };
            let (file, making) = match &command.kind {
                Kind::Link(link) => {
                    link.inputs.iter().for_each(|(it, _)| read(it));
                    continue;
                }
                Kind::Archive(archive) => {
                    archive.members.iter().for_each(read);
                    (archive.output.file, Making::Collected(archive.output.file))
                }
                Kind::Compile { object: None } => continue,
                Kind::Compile {
                    object: Some(object),
                } => {
                    let replaced = unread.insert(*object, (command.flags, id));
                    let is_doubtful =
                        |(flags, earlier)| flags != command.flags || overwriting.contains(&earlier);
                    if command.certainty != Certainty::Stated && replaced.is_some_and(is_doubtful) {
                        overwriting.insert(id);
                    }
                    (*object, Making::Compiled(command.flags))
                }
            };
            if is_interleaved {
                let written = by_name.entry(name_of(files.index.name(file)));
                let written = written.or_insert(Written {
                    first: making,
                    differs: false,
                    has_unsure_writer: false,
                });
                written.differs |= written.first != making;
                written.has_unsure_writer |= command.certainty == Certainty::OneOfSeveral;
            }
        }
        Self {
            by_name,
            overwriting,
        }
    }

    /// Whether the file `path` that `reader` takes may be another than the one that `writer` makes.
    pub fn may_be_another(&self, path: &str, writer: CommandId, reader: Certainty) -> bool {
        let is_unsure = |it: &Written| it.has_unsure_writer || reader == Certainty::OneOfSeveral;
        self.overwriting.contains(&writer)
            || self
                .by_name
                .get(name_of(path))
                .is_some_and(|it| it.differs && is_unsure(it))
    }
}

/// CMake's objects are told apart by their target's folder.
fn name_of(path: &str) -> &str {
    path.rfind("CMakeFiles/")
        .map_or(paths::file_name(path), |at| &path[at..])
}
