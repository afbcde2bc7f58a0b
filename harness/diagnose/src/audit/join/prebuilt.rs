//! Gives a build the commands that would make the files which it takes from the disk.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use fwdcheck_core::flags::InputKind;

use super::files::Files;
use crate::audit::build::{Archive, Build, Certainty, Command, CommandId, Kind, Output, Purpose};
use crate::audit::flags::{Flag, FlagSet, Spelling};
use crate::audit::library;

/// Returns a note on each file with device code.
pub fn add_to(build: &mut Build) -> Vec<String> {
    let mut notes = Vec::new();
    let (mut read, mut added) = (HashMap::new(), HashSet::new());
    for (link, name, path) in on_disk(build) {
        let known = read.entry(path.clone());
        let Some(compiles) = known.or_insert_with(|| library::compiles_behind(&path)) else {
            continue;
        };
        let written = path.display().to_string();
        let file = match name {
            Named::File(key) => build.file(key),
            Named::Library(at) => {
                let file = build.file(written.clone());
                build.take_library_as(link, at, file);
                file
            }
        };
        if !added.insert(file) {
            continue;
        }
        let mut members = Vec::new();
        for (number, flags) in compiles.iter().enumerate() {
            let member = build.file(format!("{written}({number}).o"));
            let object = Some(member);
            add(build, link, Kind::Compile { object }, flags);
            members.push(member);
        }
        notes.extend((!members.is_empty()).then(|| {
            format!("{written} has device code, and is taken as it is on disk, not as built again")
        }));
        let archive = Archive {
            output: Output { written, file },
            members,
            appends: false,
        };
        add(build, link, Kind::Archive(Box::new(archive)), &[]);
    }
    notes
}

/// Adds a command that makes an input of `link`.
fn add(build: &mut Build, link: CommandId, kind: Kind, flags: &[String]) {
    let key = (Spelling::Gnu, format!("prebuilt {}", flags.join(" ")));
    let flags = build.flag_set(key, || FlagSet {
        spelling: Spelling::Gnu,
        flags: flags.iter().map(Flag::switch).collect(),
        is_prebuilt: true,
    });
    let command = Command {
        kind,
        place: build.command(link).place.clone(),
        flags,
        flag_places: Vec::new(),
        unresolved: Vec::new(),
        purpose: Purpose::Context,
        certainty: Certainty::Stated,
        typed: Default::default(),
        openmp: None,
    };
    let output = command.output();
    build.add(command, output);
}

enum Named {
    File(String),
    /// By its place among the link's `-l` options.
    Library(usize),
}

/// The inputs of links that no command makes, and where they are.
fn on_disk(build: &Build) -> Vec<(CommandId, Named, PathBuf)> {
    let (files, mut found) = (Files::of(build), Vec::new());
    let mut searches = HashMap::new();
    for (id, command) in build.commands().filter(|(id, _)| build.offloads(*id)) {
        let Some(link) = command.link() else { continue };
        for &(file, _) in &link.inputs {
            let name = files.index.name(file);
            if files.writer(file, id).is_none()
                && matches!(InputKind::of(name), InputKind::Archive | InputKind::Object)
                && !library::is_system_file(name)
            {
                let path = Some(link.root.locate(name)).filter(|it| it.is_file());
                found.extend(path.map(|it| (id, Named::File(name.to_owned()), it)));
            }
        }
        let ranked = link.ranked_folders();
        for (at, (name, _)) in link.libraries.iter().enumerate().rev() {
            if !library::is_system_library(name) && files.library(name, &ranked).is_none() {
                let folders = link.library_folders.iter().map(|it| link.root.locate(it));
                let search = searches.entry((name, &link.library_folders, &link.root.actual));
                let path = search.or_insert_with(|| library::find(name, folders));
                found.extend(path.clone().map(|it| (id, Named::Library(at), it)));
            }
        }
    }
    found
}
