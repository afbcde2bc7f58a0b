//! The `@file` and `--config` arguments of a build's commands.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use fwdcheck_core::response_files::{self, ResponseFileError};
use fwdcheck_core::words;
use fwdcheck_system::input::InputError;

use super::{Origin, Shell, Word};
use crate::audit::flags::Spelling;
use crate::audit::{AuditError, Cause, Doubt, paths};

/// Reads each file once, as thousands of commands may share it.
#[derive(Default)]
pub struct ResponseFiles {
    read: HashMap<PathBuf, Vec<String>>,
    bytes: usize,
}

impl ResponseFiles {
    /// Leaves a missing response file as it is, and says in `unread` which other files it cannot read.
    pub fn expand<'a>(
        &mut self,
        words: Vec<Word<'a>>,
        spelling: Spelling,
        origin: Origin,
        unread: &mut Vec<Doubt>,
    ) -> Result<Vec<Word<'a>>, AuditError> {
        let names_file =
            |word: &Word| word.text.starts_with('@') || word.text.starts_with("--config");
        if !words.iter().any(names_file) {
            return Ok(words);
        }
        let mut expanded = Vec::with_capacity(words.len());
        let mut bytes = 0;
        let mut words = words.into_iter();
        let mut doubt = |message| unread.push(Doubt::new(Cause::ResponseFile, "", message));
        let malformed = |it: ResponseFileError| AuditError::malformed(origin.place, it.to_string());
        while let Some(word) = words.next() {
            let (sign, name) = if let Some(name) = word.text.strip_prefix('@') {
                ("@", name.to_owned())
            } else if let Some(name) = word.text.strip_prefix("--config=") {
                ("--config=", name.to_owned())
            } else if word.text == "--config" {
                let name = words.next().map(|name| name.text.into_owned());
                ("--config=", name.unwrap_or_default())
            } else {
                expanded.push(word);
                continue;
            };
            // The compiler looks for such a one in its own folders.
            if sign != "@" && !name.contains(['/', '\\']) {
                expanded.push(Word::literal([sign, &name].concat()));
                continue;
            }
            let content = match origin.response_file {
                Some((written, content)) if written == name => Ok(Some(match Shell::of(content) {
                    Shell::Posix => words::split_gnu(content),
                    Shell::Windows => content.lines().flat_map(words::split_windows).collect(),
                })),
                _ => self.read(sign, &name, spelling, origin),
            };
            match content {
                Ok(Some(content)) => {
                    bytes += size(&content);
                    let at = if sign == "@" { expanded.len() } else { 0 };
                    expanded.splice(at..at, content.into_iter().map(Word::literal));
                }
                Ok(None) if sign == "@" => expanded.push(word),
                Ok(None) => doubt(format!("the configuration file `{name}` is missing")),
                Err(ResponseFileError::Input(error @ InputError::Unreadable { .. })) => {
                    doubt(error.to_string())
                }
                Err(error) => return Err(malformed(error)),
            }
            if bytes > response_files::MAX_BYTES {
                return Err(malformed(ResponseFileError::TooLarge(name.into())));
            }
        }
        Ok(expanded)
    }

    fn read(
        &mut self,
        sign: &str,
        name: &str,
        spelling: Spelling,
        origin: Origin,
    ) -> Result<Option<Vec<String>>, ResponseFileError> {
        // A log seldom says where the build ran: it may be the log's folder, or the user's.
        let folders = [
            origin.root.locate(origin.directory),
            origin.root.actual.clone(),
            PathBuf::new(),
        ];
        let tried = if origin.root.recorded.is_empty() {
            &folders[..]
        } else {
            &folders[..1]
        };
        let name = paths::join("", name);
        let locate = |folder: &Path| {
            if paths::is_absolute(&name) {
                origin.root.locate(&name)
            } else {
                folder.join(&name)
            }
        };
        let Some(folder) = tried.iter().find(|folder| locate(folder).is_file()) else {
            return Ok(None);
        };
        let path = locate(folder);
        if let Some(content) = self.read.get(&path) {
            return Ok(Some(content.clone()));
        }
        let absolute = std::path::absolute(&path).unwrap_or_else(|_| path.clone());
        let quoting = match spelling {
            Spelling::Cl => "--rsp-quoting=windows",
            _ => "--rsp-quoting=posix",
        };
        let args = [format!("{sign}{}", absolute.display()), quoting.to_owned()];
        let mut content = response_files::expand(&args, folder)?;
        content.retain(|arg| arg != quoting);
        self.bytes += size(&content);
        if self.bytes <= response_files::MAX_BYTES {
            self.read.insert(path, content.clone());
        }
        Ok(Some(content))
    }
}

fn size(words: &[String]) -> usize {
    size_of_val(words) + words.iter().map(String::len).sum::<usize>()
}
