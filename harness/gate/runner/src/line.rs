//! One line of a snapshot or of a real build.

use std::fmt;

use fwdcheck_core::{BuildLine, Job, Tool};

pub const STEP: &str = "$";
pub const WARNING: &str = "warning";

/// One warning, job or failure of a step, or the step itself.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Line {
    pub step: usize,
    /// `$`, `warning`, a tool's name, `refused`, `failed` or `crashed`.
    pub head: String,
    pub args: Vec<String>,
}

impl Line {
    pub fn new<'a>(step: usize, head: &str, args: impl IntoIterator<Item = &'a str>) -> Self {
        Self {
            step,
            head: head.to_owned(),
            args: args.into_iter().map(str::to_owned).collect(),
        }
    }

    pub fn of_job(job: &Job) -> Self {
        Self {
            step: job.step,
            head: job.tool.name().to_owned(),
            args: job.words(),
        }
    }

    pub fn into_job(self) -> Job {
        Job {
            step: self.step,
            ..Job::new(Tool::of_program(&self.head), self.args)
        }
    }

    pub fn is_of_build(&self) -> bool {
        BuildLine::of_head(&self.head).is_some()
    }

    /// `head`, then each argument quoted as in a snapshot.
    pub fn text(head: &str, args: &[String]) -> String {
        let mut text = head.to_owned();
        for arg in args {
            text.push(' ');
            push_quoted(&mut text, arg);
        }
        text
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Self::text(&self.head, &self.args))
    }
}

pub fn push_quoted(text: &mut String, arg: &str) {
    // With no early exit, the loop is vectorised.
    let is_special = |byte: u8| (byte < b' ') | (byte == b'"') | (byte == b'\\');
    if (arg.bytes()).fold(false, |found, byte| found | is_special(byte)) {
        text.push_str(&serde_json::Value::from(arg).to_string());
    } else {
        text.push('"');
        text.push_str(arg);
        text.push('"');
    }
}

/// What a line is about, whether it is of the trace or of a real build.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum LineKind {
    Job(Tool),
    Image,
    Warning,
    Failure,
    /// Of a real build.
    Stop,
}

impl LineKind {
    pub fn of(line: &Line) -> Self {
        match (BuildLine::of_head(&line.head), Tool::of_program(&line.head)) {
            (Some(BuildLine::Ran(tool) | BuildLine::OnlyPrinted(tool)), _) => {
                // `llvm-foreach` goes by the tool that it runs.
                let mut inner = line.args.iter().skip_while(|arg| *arg != "--").skip(1);
                let inner = inner.next().filter(|_| tool.name() == "llvm-foreach");
                Self::Job(inner.map_or(tool, |program| Tool::of_program(program)))
            }
            (Some(BuildLine::Image), _) => Self::Image,
            (Some(BuildLine::Stop), _) => Self::Stop,
            (None, Tool::Other(name)) if &*name == WARNING => Self::Warning,
            (None, Tool::Other(_)) => Self::Failure,
            (None, tool) => Self::Job(tool),
        }
    }

    pub fn is_message(&self) -> bool {
        matches!(self, Self::Warning | Self::Failure | Self::Stop)
    }

    /// Whether options or code pass through it on their way to a device.
    pub fn is_on_the_way(&self) -> bool {
        use Tool::{Cc1, LlvmLink, LlvmSpirv, SyclPostLink};
        !matches!(
            self,
            Self::Warning | Self::Job(Cc1 | LlvmLink | LlvmSpirv | SyclPostLink)
        )
    }
}

impl fmt::Display for LineKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Job(tool) => tool.name(),
            Self::Image => "linked image",
            Self::Warning => "warning",
            Self::Failure | Self::Stop => "error",
        })
    }
}
