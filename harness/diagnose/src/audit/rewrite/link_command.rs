//! What a fix does to a link as it was typed. That may take further commands before it.

use std::collections::HashMap;

use fwdcheck_core::flags::{NO_WHOLE_ARCHIVE, WHOLE_ARCHIVE};

use super::flag_change::FlagChange;
use crate::audit::build::{CommandId, FlagSetId};
use crate::audit::flags::{Flag, FlagSet, Spelling};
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
    Some(owners.files.index.name(owners.build.command(id).output()?))
}

/// A command of nothing but the tool that `id` runs.
fn tool_of<'a>(id: CommandId, owners: &Owners<'a>) -> Words<'a> {
    let mut words = owners.build.command(id).typed.words();
    words.truncate(1);
    words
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
            let output = output_of(id, owners).map_or("", paths::file_name);
            let object = typed.word(&format!("{output}-device{number}.o"));
            let mut step = tool_of(*compile, owners);
            step.extend((flags.spelling == Spelling::Gnu).then(|| other("-fPIC")));
            let arguments = flags.flags.iter().flat_map(Flag::arguments);
            step.extend(arguments.map(|it| typed.word(it)));
            let alike = objects.get(&owners.build.command(*compile).flags);
            let inputs = alike
                .into_iter()
                .flatten()
                .filter_map(|it| output_of(*it, owners));
            step.extend(inputs.map(|it| typed.word(&seen_from(id, it, owners))));
            step.extend([other("-o"), object.clone()]);
            typed.write_line(&step, out);
            words.insert(1, object);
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
                words.splice(..1, tool_of(*command, owners));
                FlagChange::new(&[], &flags.flags).apply(&mut words, typed);
            }
        }
        for (_, word) in words.iter_mut().filter(|_| self.names_libraries) {
            if let Some(name) = unquoted(word).strip_prefix("-l:").and_then(library_name) {
                *word = typed.quoted(&format!("-l{name}")).into_owned().into();
            }
        }
        for archive in &self.whole_archives {
            if let Some(path) = output_of(*archive, owners) {
                take_whole(&mut words, paths::file_name(path));
            }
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
    let (extension, mut objects) = (old.spelling.object_extension(), Vec::new());
    for (_, source) in link.iter_mut().filter(|(role, _)| *role == Role::Source) {
        let stem = paths::file_name(unquoted(source)).split('.').next();
        let stem = stem
            .unwrap_or_default()
            .replace(['\\', '"', '\'', '*', '$'], "");
        let mut names = (1..).map(|count| format!("{stem}{}.{extension}", "-sycl".repeat(count)));
        objects.extend(names.find(|it| !objects.contains(it)));
        let object = typed.quoted(&objects[objects.len() - 1]).into_owned();
        let source = std::mem::replace(source, object.clone().into());
        let output = match old.spelling {
            Spelling::Cl => format!("-Fo{object}"),
            _ => format!("-o {object}"),
        };
        let step = [&shared[..], &[other("-c"), other(source), other(output)]].concat();
        typed.write_line(&step, out);
    }
}

/// `link.exe`'s own options go after the compiler's `/link`.
fn pass_options_to_linker(words: &mut Words) {
    let options = Vec::from_iter(words.extract_if(1.., |(role, _)| *role != Role::Input));
    words.push(other("/link"));
    for (_, word) in options {
        let name = unquoted(&word).get(1..).unwrap_or_default();
        if !name.starts_with("fsycl") {
            words.push(other(word));
        }
    }
}

/// The `x` of `libx.a`.
fn library_name(archive: &str) -> Option<&str> {
    archive.strip_prefix("lib")?.strip_suffix(".a")
}

/// Only the first mention: a second whole copy would define each symbol again.
fn take_whole(words: &mut Words, archive: &str) {
    let name = library_name(archive);
    let names_it = |at: &usize| {
        let word = unquoted(&words[*at].1);
        word.rsplit(['/', ':', ',']).next() == Some(archive)
            || (name.is_some()
                && (word.strip_prefix("-l") == name
                    || (words[at - 1].1 == "-l" && Some(word) == name)))
    };
    if let Some(at) = (1..words.len()).find(names_it) {
        words.insert(at + 1, other(format!("-Wl,{NO_WHOLE_ARCHIVE}")));
        let start = at - usize::from(words[at - 1].1 == "-l");
        words.insert(start, other(format!("-Wl,{WHOLE_ARCHIVE}")));
    }
}

/// The path of `file`, which is a key of the build, for the command `link`.
fn seen_from(link: CommandId, file: &str, owners: &Owners) -> String {
    let command = owners.build.command(link);
    let directory = &command.typed.directory;
    let file = command
        .link()
        .map_or(file.into(), |it| it.root.as_now(file));
    match paths::is_absolute(directory) == paths::is_absolute(&file) {
        true => paths::relative(directory, &file),
        false => file.into_owned(),
    }
}
