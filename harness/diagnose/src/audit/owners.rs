//! The names under which a build's author knows its commands.

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use crate::audit::build::{Build, CommandId, FileId, FlagSetId, Kind};
use crate::audit::cmake_model::{CmakeModel, CmakeTarget};
use crate::audit::join::{Cluster, Clusters, Files};
use crate::audit::paths;

/// A CMake target, or else the file that a command makes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Owner {
    pub name: String,
    pub is_cmake_target: bool,
}

pub struct Owners<'a> {
    pub build: &'a Build,
    pub files: Files<'a>,
    /// The first compile command of each owner, among those that a change of flags has to reach together.
    compiles: HashMap<(Cluster, FlagSetId), Vec<CommandId>>,
    /// It is read only if something is to be mended.
    cmake: OnceLock<CmakeModel>,
}

impl<'a> Owners<'a> {
    pub fn new(build: &'a Build, files: Files<'a>, clusters: &mut Clusters) -> Self {
        let (mut compiles, mut seen) = (HashMap::<_, Vec<_>>::new(), HashSet::new());
        for (id, command) in build.commands().filter(|(id, _)| build.offloads(*id)) {
            if let Kind::Compile { object } = command.kind {
                let name = object.map(|it| files.index.name(it));
                let key = (clusters.of(id), command.flags);
                if seen.insert((key, name.and_then(paths::cmake_target).or(name))) {
                    compiles.entry(key).or_default().push(id);
                }
            }
        }
        Self {
            build,
            files,
            compiles,
            cmake: OnceLock::new(),
        }
    }

    pub fn cmake(&self) -> &CmakeModel {
        self.cmake
            .get_or_init(|| CmakeModel::read(&self.build.cmake_folders))
    }

    /// Whether a line of CMake was looked for, and the build has no record of them.
    pub fn lacks_cmake_lines(&self) -> bool {
        !self.build.cmake_folders.is_empty() && self.cmake.get().is_some_and(CmakeModel::is_empty)
    }

    pub fn compiles(&self, cluster: Cluster, flags: FlagSetId) -> &[CommandId] {
        self.compiles
            .get(&(cluster, flags))
            .map_or(&[], Vec::as_slice)
    }

    pub fn file_name(&self, file: FileId) -> &'a str {
        paths::file_name(self.files.index.name(file))
    }

    /// The CMake target of a command. Outside CMake, the name that a target with its output would have.
    pub fn cmake_name(&self, id: CommandId) -> Option<String> {
        let (owner, _) = self.of(id);
        let stem = owner.name.split('.').next().unwrap_or_default();
        let library = stem.strip_prefix("lib");
        let stem = library.filter(|_| owner.name.contains('.')).unwrap_or(stem);
        match self.build.command(id).kind {
            _ if owner.is_cmake_target => Some(owner.name),
            Kind::Compile { .. } => None,
            _ => (owner.name != "a.out" && is_cmake_name(stem)).then(|| stem.to_owned()),
        }
    }

    pub fn of(&self, id: CommandId) -> (Owner, Option<&CmakeTarget>) {
        let command = self.build.command(id);
        let in_folder = |file: &FileId| paths::cmake_target(self.files.index.name(*file));
        let by_folder = match &command.kind {
            Kind::Compile { object } => object.as_ref().and_then(in_folder),
            Kind::Link(link) => link
                .inputs
                .iter()
                .take(OWN_INPUTS)
                .find_map(|(it, _)| in_folder(it)),
            Kind::Archive(archive) => archive.members.iter().take(OWN_INPUTS).find_map(in_folder),
        };
        let output = command.output().map(|it| self.files.index.name(it));
        let by_output = output.and_then(|it| self.cmake().maker_of(it));
        let target = by_output.or_else(|| self.cmake().named(by_folder?));
        let name = target.map(|it| it.name.as_str()).or(by_folder);
        let name = name.filter(|it| is_cmake_name(it));
        let known = name.or(output.map(paths::file_name));
        let owner = Owner {
            name: known.map_or_else(|| command.place.to_string(), str::to_owned),
            is_cmake_target: name.is_some(),
        };
        (owner, target)
    }
}

/// CMake lists a target's own objects first, so no more inputs are asked for its name.
const OWN_INPUTS: usize = 16;

/// No other name is valid in CMake, and so none can be anything but a name there.
fn is_cmake_name(name: &str) -> bool {
    let is_valid = |it: u8| it.is_ascii_alphanumeric() || b"_.+-".contains(&it);
    !name.is_empty() && name.bytes().all(is_valid)
}
