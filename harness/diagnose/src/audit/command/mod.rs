//! Recording what a line of a build does. No command is ever run.

mod arguments;
mod environment;
mod origin;
mod pasted;
mod program;
mod response_files;
mod shell;
mod torn;

use std::borrow::Cow;
use std::rc::Rc;
use std::sync::Arc;

use arguments::{Action, Arguments, FlagWords};
use fwdcheck_core::config::Config;
use fwdcheck_rules::{Place, Rule, Severity};
use fwdcheck_toolchain::advice;
use fwdcheck_toolchain::advice::openmp::OpenMpStep;
pub use pasted::Pasted;
pub use program::{is_mentioned, runs_nothing};
use response_files::ResponseFiles;
pub use shell::{Shell, Word, split};

pub use self::origin::Origin;
use crate::audit::build::{
    Archive, Build, Certainty, Command, CommandId, FileId, Kind, Link, Output, Purpose, Remark,
    RemarkKind, Taken,
};
use crate::audit::command::environment::Environment;
use crate::audit::flags::{FlagSet, Spelling};
use crate::audit::typed::{Role, Typed};
use crate::audit::{AuditError, Cause, paths};

/// What a line means for those that follow it.
#[derive(Debug, PartialEq, Eq)]
pub enum Effect {
    None,
    /// The line is a lone `cd`.
    Directory(String),
    /// `cmake -E cmake_link_script` runs the commands of a file.
    LinkScript {
        directory: String,
        script: String,
    },
}

#[derive(Default)]
pub struct Recorder {
    pub build: Build,
    response_files: ResponseFiles,
    environment: Environment,
    pub config: Rc<Config>,
    /// How many commands of a build tool were recognised, those that make nothing too.
    pub recognised: usize,
    latest_offloading: Option<CommandId>,
    /// That of the latest command, for the next to share.
    directory: Arc<str>,
}

impl Recorder {
    pub fn line(&mut self, text: &str, origin: Origin) -> Result<Effect, AuditError> {
        self.nested_line(text, origin, true)
    }

    pub fn remark(&mut self, kind: RemarkKind, place: &Place) {
        let is_in_same_log = |id: &CommandId| self.build.command(*id).place.file == place.file;
        let remark = Remark {
            kind,
            place: place.clone(),
            latest: self.build.latest().filter(is_in_same_log),
            after: self.latest_offloading.filter(is_in_same_log),
        };
        self.build.remarks.push(remark);
    }

    /// The latest command has built, so it is only the log that has lost any quotes of it.
    pub fn note_success(&mut self) {
        let latest = self.build.latest();
        if let Some(remark) = self.build.remarks.last_mut()
            && remark.latest == latest
            && let RemarkKind::Mistake(it) = &mut remark.kind
            && it.rule == Rule::LostQuotes
        {
            it.severity = Severity::Warning;
        }
    }

    fn nested_line(
        &mut self,
        text: &str,
        origin: Origin,
        may_nest: bool,
    ) -> Result<Effect, AuditError> {
        let mut line = shell::split(text);
        if origin.purpose == Purpose::Listed {
            // A compilation database has no variables: its `$` is a character like any other.
            for word in line.commands.iter_mut().flatten() {
                word.unexpanded = false;
            }
        }
        let count = line.commands.len();
        // CMake frames a Ninja link as `: && … && :`.
        let lacks_frame =
            text.starts_with(": && ") && count == 2 && !text.trim_end().ends_with("&&");
        let mut directory = Cow::Borrowed(origin.directory);
        let (mut effect, mut certainty) = (Effect::None, origin.certainty);
        for (index, words) in line.commands.into_iter().enumerate() {
            let text = |index: usize| words.get(index).map_or("", |word| &*word.text);
            let cut_off = match origin.cut_off {
                _ if index + 1 < count => None,
                _ if line.ends_in_open_quote => Some("a quote is still open"),
                None if lacks_frame => Some("it starts with `: &&` and lacks the closing `&& :`"),
                known => known,
            };
            if let Some(folder) = entered_folder(&words) {
                if paths::is_absolute(folder) {
                    certainty = Certainty::Stated;
                }
                directory = paths::enter(&directory, folder).into();
                self.build.visit(&directory);
                if count == 1 {
                    effect = Effect::Directory(directory.to_string());
                }
                continue;
            }
            self.environment.follow(&words);
            if (text(1), text(2)) == ("-E", "cmake_link_script") {
                let (directory, script) = (directory.to_string(), text(3).to_owned());
                effect = Effect::LinkScript { directory, script };
                continue;
            }
            let moved =
                ((text(1), text(2)) == ("-E", "chdir")).then(|| paths::enter(&directory, text(3)));
            let origin = Origin {
                directory: moved.as_deref().unwrap_or(&directory),
                certainty,
                cut_off,
                ..origin
            };
            if may_nest && text(1) == "-c" && matches!(paths::file_name(text(0)), "sh" | "bash") {
                self.nested_line(text(2), origin, false)?;
            } else {
                self.words(words, origin)?;
            }
        }
        Ok(effect)
    }

    pub fn words(&mut self, mut words: Vec<Word>, origin: Origin) -> Result<(), AuditError> {
        let Some((program, at)) = program::find(&words) else {
            return Ok(());
        };
        let steering = self.environment.steering(&words[..at]);
        let tool = words.drain(..=at).next_back().unwrap_or(Word::literal(""));
        let name = &*tool.text;
        let spelling = arguments::spelling(program, name, &words);
        let mut unread = Vec::new();
        let mut words = self
            .response_files
            .expand(words, spelling, origin, &mut unread)?;
        let config = Rc::clone(&self.config);
        let mut arguments = Arguments::of(program, spelling, &words, &config);
        let mut lost_quotes = None;
        if let Some(torn) = arguments.torn_value
            && arguments.offloads()
            && origin.cut_off.is_none()
        {
            let [flag, value, stray] = torn.map(str::to_owned);
            let guess = || advice::lost_quotes(&flag, &value, &stray).warning_if(true);
            lost_quotes = Some(torn::rejoin(&mut words, &flag, &value).unwrap_or_else(guess));
            arguments = Arguments::of(program, spelling, &words, &config);
        }
        arguments.doubts.extend(unread);
        if let Some(variable) = steering {
            arguments.doubt(Cause::NotJudged, &variable, environment::steers(&variable));
        }
        if arguments.offloads() {
            self.build.releases.note_compiler(name, origin.place);
        }
        if let Some(reason) = origin.cut_off.or_else(|| why_cut_off(&words, &arguments)) {
            arguments
                .doubts
                .retain(|it| !matches!(it.cause, Cause::StrayWord | Cause::CutOff));
            arguments.doubt(Cause::CutOff, "", format!("the line is cut off: {reason}"));
        }
        let has_files = arguments.output.is_some()
            || !arguments.sources.is_empty()
            || !arguments.inputs.is_empty();
        let has_options = words.iter().any(|word| word.text.starts_with('-'));
        // Prose can start with a tool's name, and a quiet Automake build prints `CC a.o`.
        let is_command = if has_options {
            has_files || arguments.offloads() || origin.cut_off.is_some()
        } else {
            (has_files && name != "CC") || arguments.offloads()
        };
        self.recognised += usize::from(is_command);
        if is_command && arguments.action != Action::Nothing {
            let fused = arguments.spaced_flag.and_then(advice::of_fused);
            let mistake = fused.or(arguments.refusal.clone()).or(lost_quotes);
            let typed = self.typed(&tool, &words, &arguments, origin);
            let mut openmp = None;
            if arguments.offloads_otherwise && !arguments.offloads() {
                let args = Vec::from_iter(words.iter().map(|it| &*it.text));
                openmp = OpenMpStep::of(paths::file_name(name), &args);
            }
            self.record(arguments, origin, typed, openmp);
            if let Some(advice) = mistake {
                self.remark(RemarkKind::Mistake(Box::new(advice)), origin.place);
            }
        }
        Ok(())
    }

    fn typed(
        &mut self,
        tool: &Word,
        words: &[Word],
        arguments: &Arguments,
        origin: Origin,
    ) -> Typed {
        // A build folder may have been moved, and is named from where the audit runs.
        let directory = origin.root.as_now(origin.directory);
        if *self.directory != *directory {
            self.directory = directory.into();
        }
        let length = |it: &Word| it.typed.map_or(it.text.len() + 2, str::len);
        let bytes = words.iter().chain([tool]).map(length).sum();
        let is_for_cmd = arguments.spelling != Spelling::Gnu;
        let mut typed = Typed::new(self.directory.clone(), is_for_cmd, words.len() + 1, bytes);
        typed.has_stray_word = arguments.has_doubt(Cause::StrayWord);
        // MSBuild does not quote the spaces in a tool's path, so only its end is known.
        let is_cut = tool.text.contains('\\')
            && !paths::has_drive(&tool.text)
            && !tool.text.starts_with('.');
        let tool = if is_cut {
            &Word::literal(paths::file_name(&tool.text))
        } else {
            tool
        };
        let roles = [Role::Tool]
            .into_iter()
            .chain(arguments.roles.iter().copied())
            .chain(std::iter::repeat(Role::Other));
        for (word, role) in [tool].into_iter().chain(words).zip(roles) {
            match word.typed {
                Some(text) => typed.push(role, text),
                None => typed.push(role, &typed.quoted(&word.text)),
            }
        }
        typed
    }

    fn record(
        &mut self,
        mut arguments: Arguments,
        origin: Origin,
        typed: Typed,
        openmp: Option<OpenMpStep>,
    ) {
        if openmp.is_some() {
            arguments.doubts.retain(|it| it.cause != Cause::NotJudged);
            arguments.doubt(Cause::NotJudged, "-fopenmp-targets=", "not judged: of OpenMP offload, all but its targets and backend options; nor the new offload model".to_owned());
        }
        let has_a_part = arguments.offloads()
            || arguments.offloads_otherwise
            || arguments.refusal.is_some()
            || (arguments.action == Action::Link && self.latest_offloading.is_some());
        if !arguments.offloads() {
            arguments.flags.clear();
            // Its other oddities cannot hide a `-fsycl` or an object.
            arguments.doubts.retain(|it| {
                it.cause.may_hide_arguments()
                    || (it.cause == Cause::NotJudged && arguments.offloads_otherwise)
            });
        }
        if let Some(refusal) = arguments.refusal.take() {
            arguments.doubt(Cause::NotJudged, refusal.rule.name(), refusal.message);
        }
        let written = arguments
            .output
            .filter(|_| !paths::is_absolute(origin.directory));
        self.build
            .ran_in(written.map_or(origin.directory, paths::folder_of));
        self.build.ran_in(&origin.root.recorded);
        let mut file = |path: &str| self.build.file(paths::key(origin.directory, path));
        let (kind, outputs): (Kind, Vec<FileId>) = if arguments.action == Action::Compile {
            let objects = Vec::from_iter(objects(&arguments).iter().map(|it| file(it)));
            let object = objects.first().copied();
            (Kind::Compile { object }, objects)
        } else {
            let written = link_output(&arguments, origin.place);
            let output = Output {
                file: file(&written),
                written,
            };
            let outputs = std::iter::once(output.file)
                .chain(arguments.import_library.map(&mut file))
                .collect();
            let input = |&(name, taken)| (file(name), taken);
            let inputs = arguments.inputs.iter().map(input).collect();
            (linking(&arguments, output, inputs, origin), outputs)
        };
        let mut text = String::with_capacity(128);
        for flag in &arguments.flags {
            let value = flag.parsed.separate.unwrap_or_default();
            text.extend([flag.written, "\0", value, "\0"]);
        }
        let flags = self.build.flag_set((arguments.spelling, text), || FlagSet {
            spelling: arguments.spelling,
            flags: arguments.flags.iter().map(FlagWords::to_flag).collect(),
            is_prebuilt: false,
        });
        let doubts = arguments.doubts.into_iter();
        let command = Command {
            kind,
            place: origin.place.clone(),
            flags,
            flag_places: flag_places(&arguments.flags, origin),
            unresolved: doubts.map(|it| it.at(origin.place)).collect(),
            purpose: origin.purpose,
            certainty: origin.certainty,
            typed,
            openmp: openmp.map(Box::new),
        };
        self.build.add(command, outputs);
        if has_a_part {
            self.latest_offloading = self.build.latest();
        }
    }
}

/// The folder of a `cd`, which may stand behind a prompt, a time stamp or a job's number.
fn entered_folder<'w>(words: &'w [Word]) -> Option<&'w str> {
    let (folder, before) = words.split_last()?;
    let at = before
        .iter()
        .rposition(|it| matches!(&*it.text, "cd" | "pushd"))?;
    let ends_prefix =
        |it: &Word| !it.text.ends_with(char::is_alphabetic) || it.text.contains(char::is_numeric);
    let is_command = at + 2 >= before.len()
        && before[..at].last().is_none_or(ends_prefix)
        && (at == 0 || !runs_nothing(&words[0].text));
    is_command.then_some(&*folder.text)
}

/// What shows that a command lacks its end.
fn why_cut_off(words: &[Word], arguments: &Arguments) -> Option<&'static str> {
    let last = words.last().map_or("", |it| &it.text);
    if last.ends_with("...") || last.ends_with('…') || last.contains("truncated]") {
        return Some("it ends in an ellipsis");
    }
    let mut doubts = arguments.doubts.iter();
    let mut cmake_targets = arguments
        .inputs
        .iter()
        .filter_map(|(it, _)| paths::cmake_target(it));
    match arguments.action {
        _ if doubts.any(|it| it.cause.may_hide_arguments()) => None,
        Action::Compile if arguments.sources.is_empty() => Some("it names no source file"),
        Action::Link
            if arguments.sources.is_empty()
                && arguments.inputs.is_empty()
                && arguments.libraries.is_empty() =>
        {
            Some("it names no input file")
        }
        Action::Link if arguments.output.is_none() && cmake_targets.next().is_some() => {
            Some("it names no output")
        }
        _ => None,
    }
}

fn stem(path: &str) -> &str {
    let file = paths::file_name(path);
    file.rsplit_once('.').map_or(file, |(stem, _)| stem)
}

fn objects<'a>(arguments: &Arguments<'a>) -> Vec<Cow<'a, str>> {
    let extension = arguments.spelling.object_extension();
    match arguments.output {
        Some(object) if !object.ends_with(['/', '\\']) => vec![object.into()],
        folder => (arguments.sources.iter())
            .map(|source| {
                format!("{}{}.{extension}", folder.unwrap_or_default(), stem(source)).into()
            })
            .collect(),
    }
}

fn link_output(arguments: &Arguments, place: &Place) -> String {
    let first_input = arguments.inputs.first().map(|(input, _)| input);
    match (arguments.output, arguments.sources.first().or(first_input)) {
        (Some(output), _) => output.to_owned(),
        (None, _) if arguments.has_doubt(Cause::CutOff) => crate::audit::result::name_of(place),
        (None, Some(first)) if arguments.spelling == Spelling::Cl => format!("{}.exe", stem(first)),
        (None, _) => "a.out".to_owned(),
    }
}

fn linking(
    arguments: &Arguments,
    output: Output,
    inputs: Vec<(FileId, Taken)>,
    origin: Origin,
) -> Kind {
    if arguments.action != Action::Link {
        return Kind::Archive(Box::new(Archive {
            output,
            members: inputs.into_iter().map(|(file, _)| file).collect(),
            appends: arguments.action == Action::Append,
        }));
    }
    let folders = arguments.library_folders.iter();
    let libraries = arguments.libraries.iter();
    let (directory, root) = (origin.directory, origin.root);
    let on_disk = root
        .holds_outputs
        .then(|| root.locate(&paths::join(directory, &output.written)));
    Kind::Link(Box::new(Link {
        on_disk: on_disk.filter(|path| path.is_file()),
        output,
        inputs,
        has_source: !arguments.sources.is_empty(),
        libraries: libraries.map(|&(it, taken)| (it.into(), taken)).collect(),
        root: root.clone(),
        library_folders: folders.map(|it| paths::join(directory, it)).collect(),
    }))
}

fn flag_places(flags: &[FlagWords], origin: Origin) -> Vec<Place> {
    /// Past this, the search would cost more than a finer place is worth.
    const MAX_FLAGS: usize = 100;
    if origin.pieces.is_empty() || flags.len() > MAX_FLAGS {
        return Vec::new();
    }
    let place_of = |flag: &FlagWords| {
        let has_name = |(_, text): &&(Place, &str)| {
            let mut words = text.split([' ', '\t', '"', '\'']);
            text.contains(flag.written) && words.any(|word| word == flag.written)
        };
        let mut named = origin.pieces.iter().filter(has_name);
        let value = flag.parsed.separate.unwrap_or_default();
        let with_value = named.clone().find(|(_, text)| text.contains(value));
        let piece = with_value.or(named.next());
        piece.map_or(origin.place, |(place, _)| place).clone()
    };
    flags.iter().map(place_of).collect()
}
