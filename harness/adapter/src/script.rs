//! What a launcher script may read, as far as its text tells.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};

use regex::{Captures, Regex};

/// A launcher script is far smaller.
const MAX_BYTES: u64 = 1 << 20;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is fixed")
}

/// A log changes with every run, and changes no trace.
static WRITTEN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(>>?|\btee( +-a)? ) *("[^"]*"|'[^']*'|[^\s;&|"'])+"#));
static SOURCED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)(?:^|[;&|{(]|\b(?:then|do|else)\b)[ \t]*(?:\.|source)[ \t]+([^;&|\n]+)")
});
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$\{?([A-Za-z_]\w*)\}?"));

pub struct Script {
    text: String,
    folder: PathBuf,
}

impl Script {
    /// Nothing unless the file starts with `#!`.
    pub fn at(file: &Path) -> Option<Self> {
        let mut start = [0; 2];
        fs::File::open(file).ok()?.read_exact(&mut start).ok()?;
        (start == *b"#!").then(|| Self::sourced_from(file).ok())?
    }

    pub fn sourced_from(file: &Path) -> io::Result<Self> {
        let mut bytes = Vec::new();
        fs::File::open(file)?
            .take(MAX_BYTES)
            .read_to_end(&mut bytes)?;
        Ok(Self {
            text: WRITTEN
                .replace_all(&String::from_utf8_lossy(&bytes), " ")
                .into_owned(),
            folder: file.with_file_name(""),
        })
    }

    /// The files that it may run or read.
    pub fn named_files(&self) -> Vec<PathBuf> {
        self.files_in(&self.text)
    }

    /// The files that it sources. Nothing if it computes the name of one, which could be any file.
    pub fn sourced_files(&self) -> Option<Vec<PathBuf>> {
        let mut all = Vec::new();
        for command in SOURCED.captures_iter(&self.text) {
            let files = self.files_in(&command[1]);
            if files.is_empty() && command[1].contains(['$', '`', '*']) {
                return None;
            }
            all.extend(files);
        }
        Some(all)
    }

    /// The variables that it uses.
    pub fn variables(&self) -> BTreeSet<String> {
        let uses = VARIABLE.captures_iter(&self.text);
        uses.map(|found| found[1].to_owned()).collect()
    }

    /// Each word of `text` that is a file, as a path or beside the script.
    fn files_in(&self, text: &str) -> Vec<PathBuf> {
        // A variable of the script's own most often holds its folder.
        let value = |found: &Captures<'_>| env::var(&found[1]).unwrap_or_default();
        let text = VARIABLE.replace_all(text, value).replace("~/", &home());
        let unquoted = text.replace(['"', '\''], "");
        let is_break = |c: char| c.is_whitespace() || "\"'`=;(){}<>|&@".contains(c);
        let words = text.split(['"', '\'']).chain(text.split(is_break));
        let words = words.chain(unquoted.split(is_break));
        let paths = words.flat_map(|word| [word, word.trim_start_matches('/')]);
        let paths = paths.map(|word| self.folder.join(word));
        paths.filter(|path| path.is_file()).collect()
    }
}

fn home() -> String {
    format!("{}/", env::home_dir().unwrap_or_default().display())
}
