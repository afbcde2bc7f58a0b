//! The arguments of `icx-cl`, `link` and `lib`.

use fwdcheck_core::flags::{CL_MODE, Syntax};

use super::Arguments;
use crate::audit::command::program::{BuildTool, Compiler};
use crate::audit::command::shell::Word;
use crate::audit::flags::Spelling;
use crate::audit::paths::{self, strip_prefix_ignoring_case};

impl<'a> Arguments<'a> {
    pub(super) fn read_windows_linker(&mut self, words: &'a [Word<'a>]) {
        for word in words {
            if Syntax::Cl.is_option(&word.text) {
                self.read_windows_linker_option(&word.text[1..]);
            } else {
                self.read_file(word, false);
            }
        }
    }

    pub(super) fn read_windows_linker_option(&mut self, name: &'a str) {
        let after = |prefix| strip_prefix_ignoring_case(name, prefix);
        if let Some(output) = after("out:") {
            self.output = Some(output);
        } else if let Some(library) = after("implib:") {
            self.import_library = Some(library);
        } else if let Some(folder) = after("libpath:") {
            self.library_folders.push(folder);
        } else if let Some(archive) = after("wholearchive:") {
            self.inputs.push((archive, self.taken));
        }
    }
}

fn is_of_cl(word: &str) -> bool {
    const SWITCHES: [&str; 9] = [
        "/c", "/nologo", "/link", "/EHsc", "/O2", "/Od", "/MD", "/MDd", "/Zi",
    ];
    let names_output = matches!(word.get(..3), Some("/Fo" | "/Fe" | "-Fo" | "-Fe"));
    SWITCHES.contains(&word) || names_output || word.ends_with(".obj")
}

/// How the compiler that `program` names takes `words`.
pub fn spelling(program: BuildTool, name: &str, words: &[Word]) -> Spelling {
    let is_on_windows = paths::has_drive(name) || paths::has_extension(name, &[".exe"]);
    let has_cl_option = || words.iter().any(|word| is_of_cl(&word.text));
    match program {
        BuildTool::Librarian
        | BuildTool::Compiler(Compiler::Cl | Compiler::DpcppCl | Compiler::HostCl) => Spelling::Cl,
        BuildTool::Compiler(Compiler::Icx) if is_on_windows || has_cl_option() => Spelling::Cl,
        // Up to oneAPI 2022, `dpcpp.exe` took the spellings of `cl`.
        BuildTool::Compiler(Compiler::Dpcpp) if has_cl_option() => Spelling::Cl,
        _ if words.iter().any(|word| word.text == CL_MODE) => Spelling::Cl,
        _ if is_on_windows => Spelling::GnuOnWindows,
        _ => Spelling::Gnu,
    }
}
