//! Runs a parsed line on a host, with `pipefail`. A pipeline's commands run one after another.

use std::borrow::Cow;
use std::fmt::Display;
use std::io;

use fwdcheck_filecheck::{Failure as CheckFailure, Invocation};

use super::shell::{Command, Connector, Frame, List, Negation, Sink};
use crate::{Mistake, Problem};

/// How much of a failing command's output is kept.
const MAX_SHOWN_BYTES: usize = 8 << 10;

/// Where commands run and files live.
pub trait Host {
    type Program: Display;

    /// If the frame sends both streams to one sink, they come merged in `stdout`.
    fn run(&mut self, program: &Self::Program, frame: &Frame, stdin: &[u8]) -> Output;
    fn read(&self, path: &str) -> io::Result<Cow<'_, [u8]>>;
    fn write(&mut self, path: &str, content: &[u8], append: bool) -> io::Result<()>;
    /// The path of a file, for people.
    fn display(&self, path: &str) -> String;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Exit {
    #[default]
    Success,
    Failure,
    Crash,
    /// There is no such program, which is not the failure that `not` asks for.
    NotFound,
    /// It did not end, or its files could not be had, which no `not` or `||` turns into a success.
    Abort,
}

#[derive(Debug, Default)]
pub struct Output {
    pub exit: Exit,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// FileCheck's verdict, with the name of its check file.
    pub check: Option<(String, Box<CheckFailure>)>,
}

impl Output {
    pub fn new(exit: Exit, stdout: Vec<u8>, stderr: Vec<u8>) -> Self {
        Self {
            exit,
            stdout,
            stderr,
            check: None,
        }
    }

    pub fn failing(exit: Exit, message: impl Display) -> Self {
        Self::new(exit, Vec::new(), format!("{message}\n").into_bytes())
    }
}

/// Runs FileCheck in process.
pub fn file_check(host: &impl Host, invocation: &Invocation, stdin: &[u8]) -> Output {
    let input = match &invocation.input_file {
        Some(path) => host.read(path),
        None => Ok(Cow::Borrowed(stdin)),
    };
    let (check, input) = match (host.read(&invocation.check_file), input) {
        (Ok(check), Ok(input)) => (check, input),
        (Err(error), _) | (_, Err(error)) => return Output::failing(Exit::Failure, error),
    };
    match fwdcheck_filecheck::run(check, input, &invocation.options) {
        Ok(()) => Output::default(),
        Err(failure) => {
            let output = Output::failing(Exit::Failure, &failure);
            let check = Some((host.display(&invocation.check_file), failure));
            Output { check, ..output }
        }
    }
}

/// Runs the `number`th `RUN:` line, which starts at `line`. A failure names the first command that
/// failed in the pipeline that decided it, since the later ones only suffer from it.
pub fn run<H: Host>(
    host: &mut H,
    list: &List<H::Program>,
    number: usize,
    line: usize,
) -> Option<Problem> {
    let mut failed: Option<(&Command<H::Program>, Output)> = None;
    for (connector, commands) in &list.pipelines {
        match connector {
            _ if failed.as_ref().is_some_and(|it| it.1.exit == Exit::Abort) => break,
            Connector::OnSuccess if failed.is_some() => continue,
            Connector::OnFailure if failed.is_none() => continue,
            _ => failed = None,
        }
        let mut piped = Vec::new();
        for command in commands {
            let mut output = run_command(host, command, &piped)
                .unwrap_or_else(|error| Output::failing(Exit::Abort, error));
            let fails = negated(output.exit, &command.frame) != Exit::Success;
            piped = match fails {
                true => output.stdout.clone(),
                false => std::mem::take(&mut output.stdout),
            };
            if fails && failed.is_none() {
                failed = Some((command, output));
            }
        }
    }
    failed.map(|(command, output)| problem(command, output, number, line))
}

fn negated(exit: Exit, frame: &Frame) -> Exit {
    let negations = frame.negations.iter().rev();
    negations.fold(exit, |exit, negation| match (negation, exit) {
        (Negation::Not, Exit::Failure) | (Negation::NotCrash, Exit::Crash) => Exit::Success,
        (_, Exit::Abort | Exit::NotFound | Exit::Crash) => exit,
        _ => Exit::Failure,
    })
}

/// Leaves what goes down the pipe in `stdout`, and the log in `stderr`.
fn run_command<H: Host>(
    host: &mut H,
    Command { program, frame }: &Command<H::Program>,
    piped: &[u8],
) -> io::Result<Output> {
    let stdin = match &frame.stdin {
        Some(path) => Cow::Owned(host.read(path)?.into_owned()),
        None => Cow::Borrowed(piped),
    };
    let mut output = host.run(program, frame, &stdin);
    let mut stdout = std::mem::take(&mut output.stdout);
    let mut stderr = std::mem::take(&mut output.stderr);
    if frame.stdout == frame.stderr {
        stdout.append(&mut stderr);
    }
    let streams = [(&frame.stdout, stdout), (&frame.stderr, stderr)];
    let distinct = if frame.stdout == frame.stderr { 1 } else { 2 };
    for (sink, bytes) in streams.into_iter().take(distinct) {
        match sink {
            Sink::Pipe => output.stdout = bytes,
            Sink::Log => output.stderr.extend(bytes),
            Sink::File { path, append } => {
                host.write(path, &bytes, *append)?;
                if output.exit != Exit::Success {
                    output.stderr.extend(bytes);
                }
            }
        }
    }
    Ok(output)
}

fn problem<P: Display>(
    command: &Command<P>,
    output: Output,
    number: usize,
    line: usize,
) -> Problem {
    if let Some((check_file, failure)) = output.check {
        if output.exit == Exit::Abort {
            return Problem::Invalid(Mistake::new(failure.line.unwrap_or(line), failure.message));
        }
        let mut directives = failure.directives.iter();
        let failed = directives.find(|it| it.status == fwdcheck_filecheck::Status::Failed);
        return Problem::Check {
            line: failure.line.unwrap_or(line),
            run_line: line,
            directive: failed.map(|directive| directive.text.clone()),
            nearest: failure.nearest.as_ref().map(|input| input.text.clone()),
            report: failure.render(&check_file, "output"),
            message: failure.message,
        };
    }
    let all = [output.stdout, output.stderr].concat();
    let (cut, kept) = all.split_at(all.len().saturating_sub(MAX_SHOWN_BYTES));
    // A driver prints its errors before its jobs.
    let cut = String::from_utf8_lossy(cut);
    let errors = cut.lines().filter(|it| it.contains("error: ")).take(5);
    let mut shown = String::from_iter(errors.map(|it| format!("{it:.500}\n")));
    shown += if cut.is_empty() { "" } else { "…\n" };
    shown += &String::from_utf8_lossy(kept);
    match output.exit {
        Exit::Abort => Problem::Aborted {
            message: format!("line {line}: {}", shown.trim_end()),
        },
        exit => Problem::Command {
            line,
            number,
            command: command.program.to_string(),
            succeeded: exit == Exit::Success,
            crashed: exit == Exit::Crash,
            output: shown,
        },
    }
}
