//! The lines of a log that no shell would run, and that tell of offloading all the same.

use std::sync::LazyLock;

use fwdcheck_core::flags::InputKind;
use fwdcheck_toolchain::advice::Symptom;
use regex::Regex;

use crate::audit::build::RemarkKind;
use crate::audit::command::{self, Word};
use crate::audit::paths;
use crate::audit::surroundings::Surroundings;

/// A command as Python prints it: `['icpx', '-fsycl', 'a.cpp']`.
pub fn python_list(line: &str) -> Option<Vec<Word<'static>>> {
    const STRING: &str = r#"'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*""#;
    static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        let list = format!(r"\[(?:{STRING})(?:, ?(?:{STRING}))+\]");
        [&list, STRING, r"\\(.)"].map(|it| Regex::new(it).expect("the patterns are fixed"))
    });
    let mut brackets = line.match_indices('[');
    if !brackets.any(|(at, _)| line[at + 1..].starts_with(['\'', '"'])) {
        return None;
    }
    let [list, string, escape] = &*PATTERNS;
    let items = string.find_iter(list.find(line)?.as_str());
    let texts = items.map(|it| escape.replace_all(&it.as_str()[1..it.len() - 1], "$1"));
    Some(texts.map(|it| Word::literal(it.into_owned())).collect())
}

/// The files of a line that has nothing else, as MSBuild continues a link.
pub fn link_inputs(line: &str) -> Option<Vec<String>> {
    let is_of_windows = |word: &str| paths::has_extension(word, &[".obj", ".lib", ".res"]);
    if !is_of_windows(line.trim_end_matches('"')) {
        return None;
    }
    let words = command::split(line).commands.pop()?;
    let files = words
        .iter()
        .filter(|it| InputKind::of(&it.text) != InputKind::Unknown);
    (words.iter().all(|it| is_of_windows(&it.text)))
        .then(|| files.map(|it| it.text.to_string()).collect())
}

pub fn remark_in(line: &str, surroundings: &Surroundings) -> Option<RemarkKind> {
    if let Some(symptom) = Symptom::of(line) {
        let seen = Box::new((symptom, surroundings.clone()));
        return Some(RemarkKind::Symptom(seen));
    }
    match line.split_once("Command was:") {
        Some((_, echo)) if let Some(args) = ocloc_call(echo) => {
            return Some(RemarkKind::OclocEcho(args));
        }
        None if let Some(args) = ocloc_call(line) => return Some(RemarkKind::OclocCall(args)),
        _ => {}
    }
    const OF_DIAGNOSTICS: [&str; 4] = [": warning", ": error", ": note", "-cc1"];
    if !line.contains("-fsycl") || OF_DIAGNOSTICS.iter().any(|it| line.contains(it)) {
        return None;
    }
    let mut words = line.split(|c: char| c.is_whitespace() || "'\",[]".contains(c));
    let has_file = words.any(|it| InputKind::of(it) != InputKind::Unknown || it.ends_with(".lo"));
    Some(match has_file && !command::runs_nothing(line) {
        true if line.contains("--mode=") => RemarkKind::Unread(LIBTOOL),
        true => {
            RemarkKind::Unread("the line has `-fsycl` and a file, and cannot be read as a command")
        }
        false => RemarkKind::Mention,
    })
}

pub const LIBTOOL: &str = "libtool may drop offloading flags, and the command that it runs is not shown: record the log without `--silent`";

fn ocloc_call(line: &str) -> Option<Vec<String>> {
    if !line.contains("ocloc") || !line.contains(" -") {
        return None;
    }

    let words = command::split(line).commands.pop()?;
    let (program, args) = words.split_first()?;
    let args = args.iter().map(|it| it.text.to_string());
    let args = Vec::from_iter(args.skip_while(|it| it == "compile"));
    let is_compile = args.iter().any(|it| it == "-file" || it == "-spirv_input");
    (paths::file_name(&program.text).starts_with("ocloc") && is_compile).then_some(args)
}
