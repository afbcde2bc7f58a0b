//! Build logs, pasted commands and CMake's link scripts.

use fwdcheck_rules::Place;

use super::directories::Directories;
use super::lines::{self, Lines};
use super::{decoration, prose};
use crate::audit::build::{Purpose, RemarkKind};
use crate::audit::command::{self, Origin, Recorder, Shell};
use crate::audit::paths::Root;
use crate::audit::surroundings::Surroundings;
use crate::audit::{AuditError, paths};

pub fn read(
    mut lines: Lines,
    directory: &str,
    root: &Root,
    purpose: Purpose,
    recorder: &mut Recorder,
) -> Result<(), AuditError> {
    let has_root_prompt = decoration::may_have_root_prompt(&String::from_utf8_lossy(&lines.start));
    let mut log = Log {
        recorder,
        root,
        purpose,
        directories: Directories::starting_in(directory),
        continued: String::new(),
        continued_lines: Vec::new(),
        follows_command: false,
        unechoed: Vec::new(),
        surroundings: Surroundings::default(),
        has_root_prompt,
    };
    while let Some((line, place)) = lines.next_line()? {
        // On a terminal, each progress line overwrites the one before it.
        for part in decoration::without_escapes(&line).split('\r') {
            if !log.unechoed.is_empty()
                && (part.contains("libtool: link: ") || part.contains("libtool: compile: "))
            {
                log.unechoed.clear();
            }
            if log.listed_command(part, place)? {
                log.note_prose(part, place, |it| matches!(it, RemarkKind::Symptom(_)));
            } else {
                let line = decoration::without_prefixes(part).trim_end();
                let prompted = decoration::after_root_prompt(line).filter(|_| log.has_root_prompt);
                let before = log.recorder.recognised;
                log.physical_line(prompted.unwrap_or(line), place)?;
                log.has_root_prompt &= prompted.is_some()
                    || log.recorder.recognised == before
                    || !line.contains("-fsycl")
                    || line != part;
            }
        }
    }
    for place in std::mem::take(&mut log.unechoed) {
        log.recorder
            .remark(RemarkKind::Unread(prose::LIBTOOL), &place);
    }
    log.finish_continued(Some("the input ends after a line continuation"))
}

struct Log<'a> {
    recorder: &'a mut Recorder,
    root: &'a Root,
    purpose: Purpose,
    directories: Directories,
    /// The command so far, and where in it each of its lines starts.
    continued: String,
    continued_lines: Vec<(Place, usize)>,
    follows_command: bool,
    /// The calls of libtool after which it has printed no command of its own.
    unechoed: Vec<Place>,
    surroundings: Surroundings,
    /// A `#` before a command is a prompt, and starts no comment.
    has_root_prompt: bool,
}

impl Log<'_> {
    /// Whether the line holds a command as a Python list.
    fn listed_command(&mut self, line: &str, place: &Place) -> Result<bool, AuditError> {
        let before = self.recorder.recognised;
        let is_in_command = |start: &str| start.contains(" -") && command::is_mentioned(start);
        let start = || line.split('[').next().unwrap_or(line);
        if let Some(words) = prose::python_list(line).filter(|_| !is_in_command(start())) {
            let origin = Origin {
                certainty: self.directories.certainty(),
                ..Origin::new(place, self.directories.current(), self.root, self.purpose)
            };
            self.recorder.words(words, origin)?;
        }
        Ok(self.recorder.recognised > before)
    }

    fn physical_line(&mut self, line: &str, place: &Place) -> Result<(), AuditError> {
        let is_first = self.continued_lines.is_empty();
        // Diagnostics end in `^` and `\` too.
        let start =
            without_continuation(line).filter(|start| !is_first || command::is_mentioned(start));
        // GitHub titles a step with the first line of its script, and then prints all of it.
        if let Some(title) = line.strip_prefix("##[group]Run ") {
            return match start {
                Some(_) => Ok(()),
                None => self.command(title, place, &[], None),
            };
        }
        if is_first && start.is_none() {
            return self.command(line, place, &[], None);
        }
        self.continued_lines
            .push((place.clone(), self.continued.len()));
        self.continued.push_str(start.unwrap_or(line));
        lines::check_length(&self.continued, place)?;
        match start {
            Some(_) => Ok(()),
            None => self.finish_continued(None),
        }
    }

    fn finish_continued(&mut self, cut_off: Option<&str>) -> Result<(), AuditError> {
        let text = std::mem::take(&mut self.continued);
        let starts = std::mem::take(&mut self.continued_lines);
        let mut pieces = Vec::new();
        for (index, (place, start)) in starts.iter().enumerate() {
            let end = starts.get(index + 1).map_or(text.len(), |(_, next)| *next);
            pieces.push((place.clone(), &text[*start..end]));
        }
        match starts.first() {
            Some((place, _)) => self.command(&text, place, &pieces, cut_off),
            None => Ok(()),
        }
    }

    fn command(
        &mut self,
        text: &str,
        place: &Place,
        pieces: &[(Place, &str)],
        cut_off: Option<&str>,
    ) -> Result<(), AuditError> {
        if self.directories.follow_message(text) {
            self.recorder.build.visit(self.directories.current());
            return Ok(());
        }
        if self.follows_command
            && let Some(files) = prose::link_inputs(text)
        {
            let (build, directory) = (&mut self.recorder.build, self.directories.current());
            let files =
                Vec::from_iter(files.iter().map(|it| build.file(paths::key(directory, it))));
            build.continue_link(files);
            return Ok(());
        }
        let before = self.recorder.recognised;
        let origin = Origin {
            pieces,
            cut_off,
            certainty: self.directories.certainty_of(text),
            ..Origin::new(place, self.directories.of(text), self.root, self.purpose)
        };
        let effect = self.recorder.line(text, origin)?;
        self.directories.follow(effect);
        self.follows_command = self.recorder.recognised > before;
        match self.follows_command {
            true => self.surroundings.start_command(),
            false => self.note_prose(text, place, |_| true),
        }
        Ok(())
    }

    fn note_prose(&mut self, text: &str, place: &Place, counts: impl Fn(&RemarkKind) -> bool) {
        self.recorder.build.releases.note_banner(text, place);
        self.surroundings.follow(text);
        if text.starts_with("Build succeeded") {
            self.recorder.note_success();
        }
        match prose::remark_in(text, &self.surroundings).filter(counts) {
            Some(RemarkKind::Unread(prose::LIBTOOL)) => self.unechoed.push(place.clone()),
            Some(remark) => self.recorder.remark(remark, place),
            None => {}
        }
    }
}

/// The line without the `\` of a POSIX shell, the `^` of cmd.exe or the backtick of PowerShell.
fn without_continuation(line: &str) -> Option<&str> {
    let start = line.strip_suffix(['\\', '^', '`'])?;
    let stands_alone = start.is_empty() || start.ends_with([' ', '\t']);
    let continues = match &line[start.len()..] {
        "\\" => stands_alone || (Shell::of(start) == Shell::Posix && !start.ends_with('\\')),
        "`" => stands_alone,
        _ => true,
    };
    continues.then_some(start)
}
