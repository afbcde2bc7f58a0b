//! Reading what a driver prints for `-###`, and any tool's diagnostics.

use std::sync::LazyLock;

use fwdcheck_core::{Job, Tool, words};
use regex::Regex;

/// One command as a tool printed it, with the machine's paths still in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PrintedCall {
    pub program: String,
    pub args: Vec<String>,
}

impl PrintedCall {
    pub fn of_words(mut words: Vec<String>) -> Option<Self> {
        (!words.is_empty()).then(|| Self {
            program: words.remove(0),
            args: words,
        })
    }

    pub fn has(&self, flag: &str) -> bool {
        self.args.iter().any(|arg| arg == flag)
    }

    /// What follows `option` in the last argument that starts with it.
    pub fn value(&self, option: &str) -> Option<&str> {
        self.args
            .iter()
            .rev()
            .find_map(|it| it.strip_prefix(option))
    }

    /// The argument after the first `flag`.
    pub fn value_after(&self, flag: &str) -> Option<&str> {
        let pair = self.args.windows(2).find(|pair| pair[0] == flag)?;
        Some(&pair[1])
    }

    pub fn tool(&self) -> Tool {
        match self.args.first() {
            Some(first) if first == "-cc1" => Tool::Cc1,
            _ => Tool::of_program(&self.program),
        }
    }

    /// The value of the last `-o`.
    pub fn output(&self) -> Option<&str> {
        let pair = self.args.windows(2).rfind(|pair| pair[0] == "-o")?;
        Some(&pair[1])
    }

    /// Where the command behind `llvm-foreach … --` starts among the arguments.
    pub fn inner_start(&self) -> Option<usize> {
        let separator = self.args.iter().position(|arg| arg == "--")?;
        (self.tool().name() == "llvm-foreach").then_some(separator + 1)
    }

    pub fn to_job(&self) -> Job {
        let inner = self.inner_start();
        match inner.and_then(|start| Self::of_words(self.args[start..].to_vec())) {
            Some(inner) => inner.to_job(),
            None => Job::new(self.tool(), self.args.iter().cloned()),
        }
    }
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct PrintedPlan {
    pub calls: Vec<PrintedCall>,
    pub warnings: Vec<String>,
    /// The first error line.
    pub error: Option<String>,
}

impl PrintedPlan {
    pub fn parse(output: &str) -> Self {
        let mut plan = Self::default();
        let mut rest = output;
        while !rest.is_empty() {
            let is_call = rest.starts_with(" \"");
            let end = if is_call {
                end_of_call(rest)
            } else {
                rest.find('\n')
            };
            let (line, after) = rest.split_at(end.map_or(rest.len(), |end| end + 1));
            rest = after;
            if is_call {
                plan.calls
                    .extend(PrintedCall::of_words(words::split_printed(line)));
            } else if let Some(warning) = warning(line.trim_end()) {
                plan.warnings.push(warning.to_owned());
            } else if plan.error.is_none() {
                plan.error = error(line.trim_end());
            }
        }
        plan
    }
}

/// Reads a count and that many words, each ended by NUL, as stand-ins and the recorder write them.
/// It gives what follows too.
pub fn counted_words(bytes: &[u8]) -> Option<(Vec<String>, &[u8])> {
    let mut rest = bytes;
    let mut word = || {
        let end = rest.iter().position(|byte| *byte == 0)?;
        let word = &rest.split_off(..=end)?[..end];
        Some(String::from_utf8_lossy(word).into_owned())
    };
    let count: usize = word()?.parse().ok()?;
    let words = (0..count).map(|_| word()).collect::<Option<_>>()?;
    Some((words, rest))
}

/// The first line end outside quotes: an argument may hold one too.
fn end_of_call(text: &str) -> Option<usize> {
    let (mut quoted, mut escaped) = (false, false);
    text.bytes().position(|byte| {
        quoted ^= byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        byte == b'\n' && !quoted
    })
}

fn warning(line: &str) -> Option<&str> {
    static WARNING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^[^ :]+: (?:command line )?warning(?: #[0-9]+)?: (.*?)(?: \[-W[^ ]+\])?$")
            .expect("the pattern is fixed")
    });
    line.contains("warning")
        .then(|| Some(WARNING.captures(line)?.get(1)?.as_str()))?
}

/// The line if it reports an error, without the folder that some tools put before their name.
pub fn error(line: &str) -> Option<String> {
    static ERROR: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(?:/[^:]*/)?((?:[^ :/]+: )?(?:fatal |command line )?error(?: #[0-9]+)?: .*)")
            .expect("the pattern is fixed")
    });
    line.contains("error")
        .then(|| Some(ERROR.captures(line)?[1].to_owned()))?
}

/// Whether a tool that exited did so because it, or a program that it launched, died.
pub fn reports_crash(output: &str) -> bool {
    let signs = [
        "PLEASE submit a bug report",
        "PLEASE append the compiler options",
        "Stack dump:",
        "error #10106: ",
        "error #10014: ",
    ];
    let mut messages = output.lines().filter(|line| !line.starts_with(" \""));
    messages.any(|line| signs.iter().any(|sign| line.contains(sign)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_jobs_and_diagnostics() {
        let plan = PrintedPlan::parse(concat!(
            "icpx: warning: argument unused: 'error: x' [-Wunused-command-line-argument]\n",
            "/opt/my tools/clang-linker-wrapper: error:  first\n",
            "icpx: error: second\n",
            " (in-process)\n",
            " \"/bin/llvm-foreach\" \"-x\" \"--\" \"/bin/ocloc\" \"a\n\\\"b\\\\\" \"\"\n",
            " \"/bin/clang-21\" \"-cc1\"",
        ));
        assert_eq!(plan.warnings, ["argument unused: 'error: x'"]);
        assert_eq!(plan.error.unwrap(), "clang-linker-wrapper: error:  first");
        let jobs: Vec<_> = plan.calls.iter().map(PrintedCall::to_job).collect();
        let ocloc = Job::new(Tool::Ocloc, ["a\n\"b\\", ""]);
        assert_eq!(jobs, [ocloc, Job::new(Tool::Cc1, ["-cc1"])]);
    }
}
