//! The `@file` and `--config` arguments of a build's commands.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use fwdcheck_core::response_files::{self, ResponseFileError};
use fwdcheck_core::words;
use fwdcheck_system::input::InputError;

use super::{Origin, Shell, Word};
use crate::audit::flags::Spelling;
use crate::audit::{AuditError, paths};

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
        unread: &mut Vec<String>,
    ) -> Result<Vec<Word<'a>>, AuditError> {
        let names_file =
            |word: &Word| word.text.starts_with('@') || word.text.starts_with("--config");
        if !words.iter().any(names_file) {
            return Ok(words);
        }
        let mut expanded = Vec::with_capacity(words.len());
        let mut bytes = 0;
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            let (sign, name) = match (
                word.text.strip_prefix('@'),
                word.text.strip_prefix("--config="),
            ) {
                (Some(name), _) => ("@", name.to_owned()),
                (_, Some(name)) => ("--config=", name.to_owned()),
                _ if word.text == "--config" => (
                    "--config=",
                    words
                        .next()
                        .map(|name| name.text.into())
                        .unwrap_or_default(),
                ),
                _ => {
                    expanded.push(word);
                    continue;
                }
            };
            // The compiler looks for such a one in its own folders.
            if sign != "@" && !name.contains(['/', '\\']) {
                expanded.push(Word::literal([sign, &name].concat()));
                continue;
            }
            let content = match origin.response_file {
                Some((written, content)) if written == name => match Shell::of(content) {
                    Shell::Posix => Ok(Some(words::split_gnu(content))),
                    Shell::Windows => Ok(Some(
                        content.lines().flat_map(words::split_windows).collect(),
                    )),
                },
                _ => self.read(sign, &name, spelling, origin),
            };
            match content {
                Ok(Some(content)) => {
                    bytes += size(&content);
                    let at = if sign == "@" { expanded.len() } else { 0 };
                    expanded.splice(at..at, content.into_iter().map(Word::literal));
                }
                Ok(None) if sign == "@" => expanded.push(word),
                Ok(None) => unread.push(format!("the configuration file `{name}` is missing")),
                Err(ResponseFileError::Input(error @ InputError::Unreadable { .. })) => {
                    unread.push(error.to_string())
                }
                Err(error) => return Err(AuditError::malformed(origin.place, error.to_string())),
            }
            if bytes > response_files::MAX_BYTES {
                return Err(AuditError::malformed(
                    origin.place,
                    ResponseFileError::TooLarge(name.into()).to_string(),
                ));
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
        let is_root_known = !origin.root.recorded.is_empty();
        let name = paths::join("", name);
        let locate = |folder: &Path| {
            if paths::is_absolute(&name) {
                origin.root.locate(&name)
            } else {
                folder.join(&name)
            }
        };
        let mut candidates = folders
            .iter()
            .take(if is_root_known { 1 } else { folders.len() });
        let Some(folder) = candidates.find(|folder| locate(folder).is_file()) else {
            return Ok(None);
        };
        let path = locate(folder);
        if let Some(content) = self.read.get(&path) {
            return Ok(Some(content.clone()));
        }
        let absolute = std::path::absolute(&path).unwrap_or_else(|_| path.clone());
        let quoting = if spelling == Spelling::Cl {
            "--rsp-quoting=windows"
        } else {
            "--rsp-quoting=posix"
        };
        let mut content = response_files::expand(
            &[format!("{sign}{}", absolute.display()), quoting.to_owned()],
            folder,
        )?;
        content.retain(|arg| arg != quoting);
        self.bytes += size(&content);
        if self.bytes <= response_files::MAX_BYTES {
            self.read.insert(path, content.clone());
        }
        Ok(Some(content))
    }
}

fn size(words: &[String]) -> usize {
    words
        .iter()
        .map(|word| word.len() + size_of::<String>())
        .sum()
}
