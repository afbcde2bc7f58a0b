//! Gives a build the commands that would make the files which it takes from the disk.

use std::collections::HashMap;
use std::path::PathBuf;

use fwdcheck_core::flags::InputKind;

use super::files::Files;
use crate::audit::build::{Archive, Build, Certainty, Command, CommandId, Kind, Output, Purpose};
use crate::audit::flags::{Flag, Spelling};
use crate::audit::library;

/// Returns a note on each file with device code.
pub fn add_to(build: &mut Build) -> Vec<String> {
    let mut notes = Vec::new();
    let mut read = HashMap::new();
    for (link, name, path) in on_disk(build) {
        let Some(compiles) = read
            .entry(path.clone())
            .or_insert_with(|| library::compiles_behind(&path))
        else {
            continue;
        };
        let file = match name {
            Named::File(key) => build.file(key),
            Named::Library(at) => {
                let file = build.file(path.display().to_string());
                build.take_library_as(link, at, file);
                file
            }
        };
        let place = build.command(link).place.clone();
        let add = |build: &mut Build, kind, flags: &[String], output| {
            let listed = || flags.iter().map(Flag::switch).collect();
            let flags = build.flag_set(
                Spelling::Gnu,
                format!("prebuilt {}", flags.join(" ")),
                listed,
            );
            build.mark_prebuilt(flags);
            let command = Command {
                kind,
                place: place.clone(),
                flags,
                flag_places: Vec::new(),
                unresolved: Vec::new(),
                purpose: Purpose::Context,
                certainty: Certainty::Stated,
                typed: Default::default(),
                openmp: None,
            };
            build.add(command, [output]);
        };
        if !build.prebuilt.insert(file) {
            continue;
        }
        let mut members = Vec::new();
        for (number, flags) in compiles.iter().enumerate() {
            let object = build.file(format!("{}({number}).o", path.display()));
            add(
                build,
                Kind::Compile {
                    object: Some(object),
                },
                flags,
                object,
            );
            members.push(object);
        }
        let written = path.display().to_string();
        notes.extend((!members.is_empty()).then(|| {
            format!("{written} has device code, and is taken as it is on disk, not as built again")
        }));
        let archive = Archive {
            output: Output { written, file },
            members,
            appends: false,
        };
        add(build, Kind::Archive(Box::new(archive)), &[], file);
    }
    notes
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
        let Kind::Link(link) = &command.kind else {
            continue;
        };
        for (file, _) in link
            .inputs
            .iter()
            .filter(|(it, _)| files.writer(*it, id).is_none())
        {
            let name = files.index.name(*file);
            let may_hold_code =
                matches!(InputKind::of(name), InputKind::Archive | InputKind::Object);
            let path =
                (may_hold_code && !library::is_system_file(name)).then(|| link.root.locate(name));
            found.extend(
                path.filter(|it| it.is_file())
                    .map(|it| (id, Named::File(name.to_owned()), it)),
            );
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
