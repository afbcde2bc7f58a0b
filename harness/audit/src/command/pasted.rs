//! A command line that someone pasted with its compiler's name.

use fwdcheck_flags::{InputKind, Syntax, words};
use fwdcheck_trace::Step;

use super::program::{self, Compiler, Executable};
use super::{arguments, shell};

/// The steps that `args` mean. Without a compiler's name in front, they are one step as they are.
///
/// A single argument is read as a shell would read it, so it may hold several commands.
pub fn steps_of_pasted(args: &[String]) -> Vec<Step> {
    let starts_as_step = |first: &String| {
        let is_file = InputKind::of(first) != InputKind::Unknown && !first.contains(" -");
        first.is_empty() || first.starts_with('@') || is_file || Syntax::of(args).is_option(first)
    };
    let line = match args {
        _ if args.first().is_none_or(starts_as_step) => return vec![args.to_vec()],
        [line] => line.clone(),
        _ => words::join_shell(args),
    };
    let commands = shell::split(&line).commands;
    let steps: Option<Vec<_>> = commands.iter().map(|words| step_of(words)).collect();
    steps
        .filter(|it| !it.is_empty())
        .unwrap_or_else(|| vec![args.to_vec()])
}

fn step_of(words: &[shell::Word]) -> Option<Step> {
    let (program, at) = program::find(words)?;
    let (name, rest) = (&words[at].text, &words[at + 1..]);
    let before = match program {
        Executable::Archiver => [Some("ar"), None],
        Executable::Librarian => return None,
        Executable::Compiler(compiler) => [
            arguments::spelling(program, name, rest).marker(),
            matches!(compiler, Compiler::Dpcpp | Compiler::DpcppCl).then_some("-fsycl"),
        ],
    };
    let args = before
        .into_iter()
        .flatten()
        .chain(rest.iter().map(|word| &*word.text));
    Some(args.map(str::to_owned).collect())
}
