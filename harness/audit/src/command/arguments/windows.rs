//! The arguments of `icx-cl`, `link` and `lib`.

use std::borrow::Cow;

use fwdcheck_trace::cl;
use fwdcheck_trace::command_line::InputKind;

use super::{Action, Arguments};
use crate::command::program::{Compiler, Program};
use crate::command::shell::Word;
use crate::flags::Spelling;
use crate::paths::{self, strip_prefix_ignoring_case, strip_suffix_ignoring_case};

impl<'a> Arguments<'a> {
    /// The GNU spelling of a `cl` option, if it has one that matters.
    pub(super) fn read_cl_option(&mut self, word: &'a Word<'a>) -> Option<Cow<'a, str>> {
        let name = &word.text[1..];
        match name.split_at_checked(2) {
            Some(("Fo" | "Fe", "" | ":")) => return Some("-o".into()),
            Some(("Fo" | "Fe", output)) => self.output = Some(output.trim_start_matches(':')),
            Some(("Tp" | "Tc", source)) if !source.is_empty() => self.sources.push(source),
            _ if matches!(name, "E" | "EP" | "P" | "Zs") => self.action = Action::Nothing,
            _ if name.len() > 1 && name.starts_with(['D', 'I', 'W']) => {}
            _ if name.contains(':') && self.read_windows_linker_option(name) => {}
            _ => {
                let mut gnu =
                    cl::to_gnu(&[cl::DRIVER_MODE.to_owned(), word.text.to_string()]).into_owned();
                return gnu.drain(1..).next().map(Cow::Owned);
            }
        }
        None
    }

    pub(super) fn read_windows_linker(&mut self, word: &'a Word<'a>) {
        if word.text.starts_with('-') || is_slash_option(&word.text) {
            self.read_windows_linker_option(&word.text[1..]);
        } else {
            self.read_file(word, false);
        }
    }

    fn read_windows_linker_option(&mut self, name: &'a str) -> bool {
        let after = |prefix| strip_prefix_ignoring_case(name, prefix);
        if let Some(output) = after("out:") {
            self.output = Some(output);
        } else if let Some(library) = after("implib:") {
            self.import_library = Some(library);
        } else if let Some(folder) = after("libpath:") {
            self.library_folders.push(folder);
        } else if let Some(archive) = after("wholearchive:") {
            self.inputs.push(archive);
        } else {
            return false;
        }
        true
    }
}

/// A slash also starts a path, on the hosts that cross-compile.
pub(super) fn is_slash_option(text: &str) -> bool {
    text.strip_prefix('/').is_some_and(|name| {
        name.contains(':')
            || name.starts_with(['D', 'F', 'I', 'T'])
            || InputKind::of(name) == InputKind::Unknown
    })
}

/// How the compiler that `program` names takes `words`.
pub fn spelling(program: Program, name: &str, words: &[Word]) -> Spelling {
    let is_on_windows =
        paths::has_drive(name) || strip_suffix_ignoring_case(name, ".exe").is_some();
    let has_cl_option = || {
        words.iter().any(|word| {
            matches!(
                &*word.text,
                "/c" | "/nologo" | "/link" | "/EHsc" | "/O2" | "/Od" | "/MD" | "/MDd" | "/Zi"
            ) || ["/Fo", "/Fe", "-Fo", "-Fe"]
                .iter()
                .any(|start| word.text.starts_with(start))
                || word.text.ends_with(".obj")
        })
    };
    match program {
        Program::Librarian
        | Program::Compiler(Compiler::Cl | Compiler::DpcppCl | Compiler::HostCl) => Spelling::Cl,
        Program::Compiler(Compiler::Icx) if is_on_windows || has_cl_option() => Spelling::Cl,
        _ if words.iter().any(|word| word.text == cl::DRIVER_MODE) => Spelling::Cl,
        _ if is_on_windows => Spelling::GnuOnWindows,
        _ => Spelling::Gnu,
    }
}
