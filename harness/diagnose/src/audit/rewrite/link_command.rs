//! What a fix does to a link as it was typed. That may take further commands before it.

use std::collections::HashMap;

use fwdcheck_core::flags::{NO_WHOLE_ARCHIVE, WHOLE_ARCHIVE};

use super::flag_change::FlagChange;
use crate::audit::build::{CommandId, FlagSetId, Kind};
use crate::audit::flags::{FlagSet, Spelling};
use crate::audit::owners::Owners;
use crate::audit::paths;
use crate::audit::typed::{Role, Typed, Words};

#[derive(Default)]
pub struct LinkChange {
    pub linking: Linking,
    /// The flags of the steps that now compile the link's own sources.
    pub own_compile: Option<FlagSet>,
    /// New `-fsycl-link` steps, each for the objects that are compiled like this one.
    pub device_links: Vec<(CommandId, FlagSet)>,
    pub whole_archives: Vec<CommandId>,
    /// `-lx` takes the place of `-l:libx.a`.
    pub names_libraries: bool,
}

#[derive(Default)]
pub enum Linking {
    #[default]
    AsItIs,
    WithFlags(FlagSet),
    /// The compiler of that command takes the place of the host's linker.
    ByToolOf(CommandId, FlagSet),
    /// It is a device link whose work the final link now does.
    Dropped,
}

fn unquoted(word: &str) -> &str {
    word.trim_matches(['"', '\''])
}

fn other(word: impl Into<String>) -> (Role, std::borrow::Cow<'static, str>) {
    (Role::Other, word.into().into())
}

fn output_of<'a>(id: CommandId, owners: &Owners<'a>) -> Option<&'a str> {
    let file = match &owners.build.command(id).kind {
        Kind::Compile { object } => (*object)?,
        Kind::Link(link) => link.output.file,
        Kind::Archive(archive) => archive.output.file,
    };
    Some(owners.files.index.name(file))
}

impl LinkChange {
    /// `objects` are the compile steps so far, by their flags.
    pub fn write(
        &self,
        id: CommandId,
        owners: &Owners,
        objects: &HashMap<FlagSetId, Vec<CommandId>>,
        out: &mut String,
    ) {
        let (typed, old) = (&owners.build.command(id).typed, owners.build.flags_of(id));
        let mut words = typed.words();
        if let Some(flags) = &self.own_compile {
            compile_apart(&mut words, typed, old, flags, out);
        }
        for (number, (compile, flags)) in self.device_links.iter().enumerate() {
            let object = format!(
                "{}-device{number}.o",
                output_of(id, owners).map_or("", paths::file_name)
            );
            let alike = objects
                .get(&owners.build.command(*compile).flags)
                .into_iter()
                .flatten();
            let inputs = alike
                .filter_map(|it| output_of(*it, owners))
                .map(|it| other(typed.quoted(&seen_from(&typed.directory, it, id, owners))));
            let mut step = Words::from_iter(
                owners
                    .build
                    .command(*compile)
                    .typed
                    .words()
                    .into_iter()
                    .take(1),
            );
            step.extend((flags.spelling == Spelling::Gnu).then(|| other("-fPIC")));
            step.extend(
                flags
                    .flags
                    .iter()
                    .flat_map(|it| it.arguments())
                    .map(|it| other(typed.quoted(it)))
                    .chain(inputs),
            );
            step.extend([other("-o"), other(typed.quoted(&object))]);
            typed.write_line(&step, out);
            words.insert(1, other(typed.quoted(&object)));
        }
        match &self.linking {
            Linking::AsItIs => {}
            Linking::Dropped => return,
            Linking::WithFlags(flags) => {
                FlagChange::new(&old.flags, &flags.flags).apply(&mut words, typed)
            }
            Linking::ByToolOf(command, flags) => {
                let device_object = output_of(*command, owners)
                    .filter(|_| owners.build.flags_of(*command).is_device_link())
                    .map(paths::file_name);
                words.retain(|(role, word)| {
                    *role != Role::Input || Some(paths::file_name(unquoted(word))) != device_object
                });
                if words[0].1.to_ascii_lowercase().contains("link") && old.spelling == Spelling::Cl
                {
                    pass_options_to_linker(&mut words);
                }
                words.splice(
                    ..1,
                    owners
                        .build
                        .command(*command)
                        .typed
                        .words()
                        .into_iter()
                        .take(1),
                );
                FlagChange::new(&[], &flags.flags).apply(&mut words, typed);
            }
        }
        for (_, word) in words.iter_mut().filter(|_| self.names_libraries) {
            if let Some(name) = unquoted(word)
                .strip_prefix("-l:lib")
                .and_then(|it| it.strip_suffix(".a"))
            {
                *word = typed.quoted(&format!("-l{name}")).into_owned().into();
            }
        }
        for archive in self
            .whole_archives
            .iter()
            .filter_map(|it| output_of(*it, owners))
        {
            take_whole(&mut words, paths::file_name(archive));
        }
        typed.write_line(&words, out);
    }
}

/// Writes a compile step for each source of a link, which then takes the objects.
fn compile_apart(link: &mut Words, typed: &Typed, old: &FlagSet, new: &FlagSet, out: &mut String) {
    let mut shared = link.clone();
    shared.retain(|(role, _)| {
        matches!(
            role,
            Role::Tool | Role::Flag | Role::FlagValue | Role::Language | Role::Other
        )
    });
    FlagChange::new(&old.flags, &new.flags).apply(&mut shared, typed);
    link.retain(|(role, _)| *role != Role::Language);
    let (extension, mut objects) = (
        if old.spelling == Spelling::Cl {
            "obj"
        } else {
            "o"
        },
        Vec::new(),
    );
    for (_, source) in link.iter_mut().filter(|(role, _)| *role == Role::Source) {
        let stem = paths::file_name(unquoted(source))
            .split('.')
            .next()
            .unwrap_or_default()
            .replace(['\\', '"', '\'', '*', '$'], "");
        let mut names = (1..).map(|count| format!("{stem}{}.{extension}", "-sycl".repeat(count)));
        objects.extend(names.find(|it| !objects.contains(it)));
        let object = typed.quoted(&objects[objects.len() - 1]).into_owned();
        let source = std::mem::replace(source, object.clone().into());
        let output = if old.spelling == Spelling::Cl {
            format!("-Fo{object}")
        } else {
            format!("-o {object}")
        };
        typed.write_line(
            &[&shared[..], &[other("-c"), other(source), other(output)]].concat(),
            out,
        );
    }
}

/// `link.exe`'s own options go after the compiler's `/link`.
fn pass_options_to_linker(words: &mut Words) {
    let options = Vec::from_iter(words.extract_if(1.., |(role, _)| *role != Role::Input));
    let is_for_compiler = |word: &str| {
        unquoted(word)
            .get(1..)
            .is_some_and(|it| it.starts_with("fsycl"))
    };
    words.extend(
        [other("/link")].into_iter().chain(
            options
                .into_iter()
                .filter(|(_, word)| !is_for_compiler(word))
                .map(|(_, word)| other(word)),
        ),
    );
}

/// Only the first mention: a second whole copy would define each symbol again.
fn take_whole(words: &mut Words, archive: &str) {
    let name = archive
        .strip_prefix("lib")
        .and_then(|it| it.strip_suffix(".a"));
    let names_it = |at: &usize| {
        let word = unquoted(&words[*at].1);
        word.rsplit(['/', ':', ',']).next() == Some(archive)
            || (name.is_some()
                && (word.strip_prefix("-l") == name
                    || (words[at - 1].1 == "-l" && Some(word) == name)))
    };
    if let Some(at) = (1..words.len()).find(names_it) {
        words.insert(at + 1, other(format!("-Wl,{NO_WHOLE_ARCHIVE}")));
        words.insert(
            at - usize::from(words[at - 1].1 == "-l"),
            other(format!("-Wl,{WHOLE_ARCHIVE}")),
        );
    }
}

/// The path of `file`, which is a key of the build, for a command that runs in `directory`.
fn seen_from(directory: &str, file: &str, link: CommandId, owners: &Owners) -> String {
    let file = match &owners.build.command(link).kind {
        Kind::Link(it) if it.root.holds_outputs => {
            it.root.locate(file).to_string_lossy().into_owned()
        }
        _ => file.to_owned(),
    };
    match paths::is_absolute(directory) == paths::is_absolute(&file) {
        true => paths::relative(directory, &file),
        false => file,
    }
}
