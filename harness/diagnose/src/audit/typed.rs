//! A command as its author wrote it, so that a fix can be that very command, changed.

use std::borrow::Cow;
use std::sync::Arc;

use fwdcheck_core::words;

/// What a word is to its command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Tool,
    /// An offloading flag, which is in the command's set of flags.
    Flag,
    FlagValue,
    Source,
    Input,
    Output,
    /// `-x`, which would make sources of a link's objects.
    Language,
    /// It means nothing to a compile step.
    ForLink,
    Other,
}

/// From the tool's name on, and with its response files read.
#[derive(Debug, Default)]
pub struct Typed {
    /// Where to run it. Empty for the folder of the audit.
    pub directory: Arc<str>,
    pub is_for_cmd: bool,
    /// A word is neither a flag nor a file, and so may be a password.
    pub has_stray_word: bool,
    text: String,
    /// Where each word ends in `text`.
    words: Vec<(u32, Role)>,
}

pub type Words<'a> = Vec<(Role, Cow<'a, str>)>;

impl Typed {
    pub fn new(directory: Arc<str>, is_for_cmd: bool, words: usize, bytes: usize) -> Self {
        Self {
            directory,
            is_for_cmd,
            has_stray_word: false,
            text: String::with_capacity(bytes),
            words: Vec::with_capacity(words),
        }
    }

    pub fn push(&mut self, role: Role, quoted: &str) {
        self.text.push_str(quoted);
        self.words
            .push((u32::try_from(self.text.len()).unwrap_or(u32::MAX), role));
    }

    /// `word` as its shell reads it whole. cmd.exe knows only double quotes.
    pub fn quoted<'w>(&self, word: &'w str) -> Cow<'w, str> {
        match self.is_for_cmd {
            true if !word.is_empty()
                && !word.contains([' ', '\t', '"', '&', '|', '<', '>', '^']) =>
            {
                word.into()
            }
            true => {
                let slashes = word.len() - word.trim_end_matches('\\').len();
                format!("\"{}{}\"", word.replace('"', "\\\""), "\\".repeat(slashes)).into()
            }
            false => words::quote_shell(word),
        }
    }

    /// A word to add to this command.
    pub fn word(&self, text: &str) -> (Role, Cow<'static, str>) {
        (Role::Other, self.quoted(text).into_owned().into())
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    pub fn words(&self) -> Words<'_> {
        let (mut words, mut start) = (Words::new(), 0);
        for &(end, role) in &self.words {
            words.push((role, self.text[start..end as usize].into()));
            start = end as usize;
        }
        words
    }

    /// Appends `words` as one line that runs in this command's folder, and leaves the shell where it was.
    pub fn write_line(&self, words: &Words, out: &mut String) {
        let (before, after) = match (self.quoted(&self.directory), self.is_for_cmd) {
            _ if matches!(&*self.directory, "" | ".") => (String::new(), ""),
            (folder, true) => (format!("pushd {folder} && "), " && popd"),
            (folder, false) => (format!("(cd {folder} && "), ")"),
        };
        out.push_str(&before);
        for (at, (_, word)) in words.iter().enumerate() {
            out.extend([if at > 0 { " " } else { "" }, word]);
        }
        out.extend([after, "\n"]);
    }

    pub fn write_comment(&self, text: &str, out: &mut String) {
        let is_active = |c: char| c.is_control() || self.is_for_cmd && "&|<>^%".contains(c);
        let sign = if self.is_for_cmd { "rem " } else { "# " };
        out.extend([sign, &text.replace(is_active, " "), "\n"]);
    }
}
