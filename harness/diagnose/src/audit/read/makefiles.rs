//! One target of a CMake Makefile build: its `build.make`, `flags.make` and `link.txt`.

use std::collections::HashMap;
use std::path::Path;

use fwdcheck_rules::Place;

use super::lines::{self, Budget, Lines};
use super::log;
use crate::audit::build::Purpose;
use crate::audit::command::{Origin, Recorder};
use crate::audit::paths::Root;
use crate::audit::{AuditError, paths};

/// Reads `folder`, which is `CMakeFiles/NAME.dir` somewhere under `root`.
pub fn read_target(
    folder: &Path,
    root: &Root,
    purpose: Purpose,
    recorder: &mut Recorder,
) -> Result<(), AuditError> {
    let mut makefile = Makefile {
        recorder,
        purpose,
        root: root.clone(),
        variables: HashMap::new(),
        budget: Budget::default(),
    };
    for name in ["flags.make", "build.make"] {
        if folder.join(name).is_file() {
            makefile.read(&folder.join(name))?;
        }
    }
    let script = folder.join("link.txt");
    if !script.is_file() {
        return Ok(());
    }
    // A link script runs in the folder that holds its `CMakeFiles`.
    let inside = folder.strip_prefix(&root.actual).unwrap_or(folder);
    let inside = inside.ancestors().nth(2).unwrap_or(Path::new(""));
    let directory = paths::join(&makefile.root.recorded, &inside.to_string_lossy());
    if !folder.join("build.make").is_file()
        && !root.actual.join(super::database::DATABASE).is_file()
    {
        makefile.compile_by_flags(&script, &directory)?;
    }
    let (lines, root) = (Lines::open(&script)?, makefile.root);
    log::read(lines, &directory, &root, purpose, recorder)
}

struct Makefile<'a> {
    recorder: &'a mut Recorder,
    purpose: Purpose,
    root: Root,
    variables: HashMap<String, (Place, String)>,
    budget: Budget,
}

impl Makefile<'_> {
    fn read(&mut self, file: &Path) -> Result<(), AuditError> {
        let mut lines = Lines::open(file)?;
        while let Some((line, place)) = lines.next_line()? {
            self.budget.earn(&line);
            if let Some(recipe) = line.strip_prefix('\t') {
                // CMake silences its messages, and no command that builds anything.
                if !recipe.starts_with('@') {
                    self.recipe(recipe.trim_start_matches(['-', '+']), place)?;
                }
            } else if let Some((name, value)) =
                line.split_once(" =").filter(|_| !line.starts_with('#'))
            {
                let value = value.trim().replace("\\#", "#").replace("$$", "$");
                if name == "CMAKE_BINARY_DIR" {
                    self.root.recorded =
                        paths::join("", &value.trim_matches('"').replace("\\ ", " "));
                }
                self.variables
                    .insert(name.to_owned(), (place.clone(), value));
            }
        }
        Ok(())
    }

    /// An unknown variable stays in the command, to be reported there.
    fn recipe(&mut self, recipe: &str, place: &Place) -> Result<(), AuditError> {
        let (mut command, mut pieces) = (String::new(), Vec::new());
        let mut rest = recipe;
        while let Some((literal, after)) = rest.split_once('$') {
            command.push_str(literal);
            let reference = after.strip_prefix('(').and_then(|inner| {
                let (name, after) =
                    inner.split_at(inner.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')?);
                Some((self.variables.get(name)?, after.strip_prefix(')')?))
            });
            rest = match reference {
                Some(((defined, value), after)) => {
                    command.push_str(value);
                    pieces.push((defined.clone(), value.as_str()));
                    self.budget.spend(value.len(), place)?;
                    lines::check_length(&command, place)?;
                    after
                }
                None => {
                    command.push('$');
                    after.strip_prefix('$').unwrap_or(after)
                }
            };
        }
        command.push_str(rest);
        let origin = Origin {
            pieces: &pieces,
            ..Origin::new(place, &self.root.recorded, &self.root, self.purpose)
        };
        self.recorder.line(&command, origin).map(drop)
    }

    /// Without `build.make`, `flags.make` still tells how the target's own objects are compiled.
    fn compile_by_flags(&mut self, script: &Path, directory: &str) -> Result<(), AuditError> {
        let Some((place, flags)) = self.variables.get("CXX_FLAGS") else {
            return Ok(());
        };
        let script_name = script.to_string_lossy();
        let own_folder = script_name
            .rfind("CMakeFiles")
            .and_then(|at| paths::cmake_target(&script_name[at..]));
        for word in fwdcheck_core::words::split_gnu(&fwdcheck_system::input::read_text(script)?) {
            if word.ends_with(".o") && paths::cmake_target(&word) == own_folder {
                let object = fwdcheck_core::words::quote_shell(&word);
                let origin = Origin::new(place, directory, &self.root, self.purpose);
                let command = format!("c++ {flags} -c source.cpp -o {object}");
                self.recorder.line(&command, origin)?;
            }
        }
        Ok(())
    }
}
