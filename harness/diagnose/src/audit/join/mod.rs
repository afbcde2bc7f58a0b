//! Joining each link to the compile steps of its device code.

mod clusters;
mod contents;
mod files;
mod namesakes;
pub mod prebuilt;
mod unit;

use std::collections::{HashMap, HashSet};

use fwdcheck_core::flags::InputKind;
use fwdcheck_rules::Place;

pub use self::clusters::{Cluster, Clusters};
use self::contents::{Collector, Contents, add_new};
pub use self::contents::{Held, Member};
pub use self::files::Files;
pub use self::unit::{Shape, Unit};
use crate::audit::build::{Build, CommandId, FileId, Index, Kind, Link, Output, Purpose};
use crate::audit::result::name_of;
use crate::audit::{Cause, Doubt, Unresolved, paths};

/// A link target before it is judged.
pub struct Joined {
    pub id: String,
    /// What a baseline calls it.
    pub key: String,
    pub place: Place,
    pub link: Option<CommandId>,
    /// A link without `-fsycl` takes objects whose device code nothing finishes.
    pub is_host_linked: bool,
    /// Its own device link, and those of the device objects that it takes.
    pub units: Vec<Unit>,
    /// The distinct compile steps of its OpenMP target regions.
    pub openmp: Vec<CommandId>,
    /// It takes a shared library that is linked with `-fsycl`.
    pub has_device_library: bool,
    pub unresolved: Vec<Unresolved>,
    pub notes: Vec<String>,
}

/// The link targets in the order of the input, and after them the device code that nothing links.
pub fn join(build: &Build) -> (Vec<Joined>, Clusters, Files<'_>) {
    let mut joiner = Joiner {
        build,
        collector: Collector::new(build),
        device_links: HashMap::new(),
    };
    let mut targets = Vec::new();
    let mut seen = HashSet::new();
    for (id, command) in build.commands() {
        let Some(link) = command.link() else { continue };
        let target = joiner.target(id, link);
        // A log repeats a link that fails, or that is built twice.
        let keys: Vec<_> = target.units.iter().map(|unit| unit.key(build)).collect();
        if command.purpose != Purpose::Context
            && seen.insert((link.output.file, keys, target.unresolved.len()))
        {
            targets.push(target);
        }
    }
    let has_device_link = targets.iter().any(|target| !target.units.is_empty());
    targets.extend(joiner.unlinked_archives());
    targets.extend(joiner.unlinked_objects(has_device_link));
    tell_apart(&mut targets, build, &joiner.collector.files.index);
    (targets, joiner.collector.clusters, joiner.collector.files)
}

/// Gives targets of one name as many of their folders as it takes, or else a number.
fn tell_apart(targets: &mut [Joined], build: &Build, index: &Index) {
    let mut namesakes = HashMap::<_, Vec<_>>::new();
    for (at, target) in targets.iter().enumerate() {
        let output = target.link.and_then(|it| build.command(it).output());
        let group = namesakes.entry(target.id.clone()).or_default();
        group.push((at, output.map(|it| index.name(it))));
    }
    for group in namesakes.values().filter(|it| it.len() > 1) {
        let paths: Vec<_> = group.iter().filter_map(|(_, path)| *path).collect();
        let is_shared = |folder: &&str| paths.iter().all(|it| it.starts_with(folder));
        let Some(first) = paths.first() else { continue };
        let folders = first.match_indices('/').map(|(at, _)| &first[..=at]);
        let shared = folders.take_while(is_shared).last().unwrap_or_default();
        for (at, path) in group.iter().filter_map(|(at, path)| Some((*at, (*path)?))) {
            path[shared.len()..].clone_into(&mut targets[at].id);
        }
    }
    number_repeats(targets.iter_mut().map(|it| &mut it.id));
    number_repeats(targets.iter_mut().map(|it| &mut it.key));
}

fn number_repeats<'a>(names: impl Iterator<Item = &'a mut String>) {
    let mut counts = HashMap::<_, usize>::new();
    for name in names {
        let count = counts.entry(name.clone()).or_default();
        *count += 1;
        if *count > 1 {
            *name += &format!("#{count}");
        }
    }
}

struct Joiner<'a> {
    build: &'a Build,
    collector: Collector<'a>,
    /// The contents of device objects, which many targets may share.
    device_links: HashMap<CommandId, Contents>,
}

impl Joiner<'_> {
    fn target_of(&self, id: CommandId, output: &Output) -> Joined {
        let path = self.collector.files.index.name(output.file);
        Joined {
            key: self.build.portable(path),
            ..Joined::new(&output.written, &self.build.command(id).place)
        }
    }

    fn target(&mut self, id: CommandId, link: &Link) -> Joined {
        let build = self.build;
        let contents = self.collector.of_link(id, link);
        let mut target = self.target_of(id, &link.output);
        target.link = Some(id);
        target.openmp = contents.openmp.clone();
        target.has_device_library = contents.has_device_library;
        for &device_link in &contents.device_links {
            let command = build.command(device_link);
            if let Some(inner) = command.link() {
                let (object, place) = (&inner.output.written, &command.place);
                let note = format!("it takes device code from `{object}`, linked at {place}");
                target.notes.push(note);
                let known = self.device_links.entry(device_link);
                let contents = known.or_insert_with(|| self.collector.of_link(device_link, inner));
                target.add_device_link(device_link, inner, contents.clone());
            }
        }
        if build.offloads(id) {
            target.add_device_link(id, link, contents);
        } else {
            target.add_host_link(contents, build);
        }
        target
    }

    fn is_last_unused(&self, file: FileId, id: CommandId) -> bool {
        !self.collector.used.contains(&file)
            && self.collector.files.index.last_writer(file) == Some(id)
    }

    fn unlinked_archives(&mut self) -> Vec<Joined> {
        let mut targets = Vec::new();
        for (id, command) in self.build.commands() {
            let Kind::Archive(archive) = &command.kind else {
                continue;
            };
            if !self.is_last_unused(archive.output.file, id) {
                continue;
            }
            let contents = self.collector.of_archive(id, 0);
            if command.purpose != Purpose::Context
                && !contents.compiles.is_empty()
                && contents.device_links.is_empty()
            {
                let mut target = self.target_of(id, &archive.output);
                target.add_unlinked(Contents::clone(&contents));
                targets.push(target);
            }
        }
        targets
    }

    /// One target for each CMake target, or else for each set of flags.
    fn unlinked_objects(&mut self, has_device_link: bool) -> Vec<Joined> {
        let build = self.build;
        let mut groups: Vec<(Joined, Contents)> = Vec::new();
        let mut positions = HashMap::new();
        for (id, command) in build.commands() {
            let Kind::Compile { object } = command.kind else {
                continue;
            };
            let name = object.map(|object| self.collector.files.index.name(object));
            let is_wanted = command.purpose == Purpose::Audited
                || (command.purpose == Purpose::Listed && !has_device_link);
            // A precompiled header is not for linking; a command without an object is cut off.
            let is_for_linking = name.is_none_or(|name| InputKind::of(name) == InputKind::Object)
                || !command.unresolved.is_empty();
            let offloads = build.offloads(id);
            if !(is_wanted
                && (offloads || command.openmp.is_some())
                && is_for_linking
                && object.is_none_or(|object| self.is_last_unused(object, id)))
            {
                continue;
            }
            let cmake_target = name.and_then(paths::cmake_target);
            let group = positions.entry(cmake_target.ok_or(command.flags));
            let position = *group.or_insert_with(|| {
                let id = cmake_target.or(name.map(paths::file_name));
                let id = id.map_or_else(|| name_of(&command.place), str::to_owned);
                groups.push((Joined::new(&id, &command.place), Contents::default()));
                groups.len() - 1
            });
            let (_, contents) = &mut groups[position];
            contents.add_openmp(id, build);
            if offloads {
                contents.add_compile(Member::object(id, object), build);
                let first = contents.compiles[0].command;
                self.collector.clusters.join(first, id);
            }
            contents.add_doubts(&command.unresolved);
        }
        let finish = |(mut target, contents): (Joined, Contents)| {
            target.add_unlinked(contents);
            target
        };
        groups.into_iter().map(finish).collect()
    }
}

impl Joined {
    pub fn new(id: &str, place: &Place) -> Self {
        Self {
            id: id.to_owned(),
            key: paths::file_name(id).to_owned(),
            place: place.clone(),
            link: None,
            is_host_linked: false,
            units: Vec::new(),
            openmp: Vec::new(),
            has_device_library: false,
            unresolved: Vec::new(),
            notes: Vec::new(),
        }
    }

    pub fn doubt(&mut self, cause: Cause, message: &str) {
        self.unresolved
            .push(Doubt::new(cause, "", message).at(&self.place));
    }

    fn add_doubts(&mut self, doubts: Vec<Unresolved>) {
        add_new(&mut self.unresolved, &doubts, usize::MAX);
    }

    fn add_device_link(&mut self, id: CommandId, link: &Link, contents: Contents) {
        let shape = match (link.has_source, contents.compiles.is_empty()) {
            (true, _) => Shape::LinkHasSource,
            (false, false) => Shape::AsWritten,
            (false, true) if contents.unresolved.is_empty() => return,
            (false, true) => {
                self.notes.push("its objects are taken as compiled for the link's targets, with no other offloading flag".to_owned());
                Shape::CompileAssumed
            }
        };
        self.add_doubts(contents.unresolved);
        self.units.push(Unit {
            compiles: contents.compiles,
            libraries: contents.libraries,
            has_exact_name: contents.has_exact_name,
            link: Some(id),
            shape,
        });
    }

    /// A link without `-fsycl` takes only the device code that is finished.
    fn add_host_link(&mut self, mut contents: Contents, build: &Build) {
        // Whatever a foreign archive holds, the build does nothing to it in either model.
        contents
            .unresolved
            .retain(|doubt| doubt.cause != Cause::ForeignArchive);
        self.add_doubts(contents.unresolved);
        let is_finished = |compile: &Member| build.flags_of(compile.command).finishes_device_code();
        let (finished, unfinished): (Vec<_>, Vec<_>) =
            contents.compiles.into_iter().partition(is_finished);
        // CMake repeats a shared library's archives on the links of its users.
        let is_linked_elsewhere = !contents.device_links.is_empty()
            || (contents.has_built_shared_library && !contents.has_device_object);
        if !unfinished.is_empty() && !is_linked_elsewhere {
            self.doubt(Cause::MissingLink, "it is linked without -fsycl and without a -fsycl-link object, so nothing links the device code of its objects");
            self.is_host_linked = true;
            self.assume_link(unfinished);
        }
        let alone = |compile| Unit::without_link(vec![compile], Shape::AsWritten);
        self.units.extend(finished.into_iter().map(alone));
    }

    fn add_unlinked(&mut self, contents: Contents) {
        self.add_doubts(contents.unresolved);
        self.doubt(
            Cause::MissingLink,
            "no link step in the input takes its device code, and the link's flags decide most",
        );
        self.openmp = contents.openmp;
        if !contents.compiles.is_empty() {
            self.assume_link(contents.compiles);
        }
    }

    fn assume_link(&mut self, compiles: Vec<Member>) {
        self.notes
            .push("it is taken as linked with its compile flags".to_owned());
        self.units
            .push(Unit::without_link(compiles, Shape::LinkAssumed));
    }
}
