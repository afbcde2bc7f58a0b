//! The command lines of a case as text: one job a line, each argument a JSON string.

use std::fmt;

use fwdcheck_core::{BuildLine, Failure, FailureKind, Job, Step, Tool, Trace, Warning};
use fwdcheck_system::home;
use serde::{Deserialize, Serialize};

pub const STEP: &str = "$";
const WARNING: &str = "warning";
const FAILURES: [(FailureKind, &str); 5] = [
    (FailureKind::Refused, "refused"),
    (FailureKind::ToolFailed, "failed"),
    (FailureKind::Crashed, "crashed"),
    (FailureKind::TimedOut, "timed-out"),
    (FailureKind::Unsupported, "unsupported"),
];

/// What a toolchain forwards in one case.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    pub steps: Vec<Step>,
    /// Forwarding views whose step numbers index `steps`. There is one, and one more for the steps
    /// that follow each refusal that the case expects. A failure's message is its reason alone.
    pub traces: Vec<Trace>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("not a snapshot's line: {0}")]
pub struct SnapshotError(String);

/// One warning, job or failure of a step, or the step itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Entry<'a> {
    /// `$`, `warning`, a tool's name, `refused`, `failed` or `crashed`.
    pub head: &'a str,
    pub args: &'a [String],
}

/// What an entry of a snapshot is about, whether it is of the trace or of a real build.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LineKind {
    Job(Tool),
    Image,
    Warning,
    Failure,
    /// Of a real build.
    Stop,
}

impl LineKind {
    pub fn of(entry: Entry<'_>) -> Self {
        match (BuildLine::of_head(entry.head), Tool::of_program(entry.head)) {
            (Some(BuildLine::Ran(tool) | BuildLine::OnlyPrinted(tool)), _) => {
                // `llvm-foreach` goes by the tool that it runs.
                let mut inner = entry.args.iter().skip_while(|arg| *arg != "--").skip(1);
                let inner = inner.next().filter(|_| tool.name() == "llvm-foreach");
                Self::Job(inner.map_or(tool, |program| Tool::of_program(program)))
            }
            (Some(BuildLine::Image), _) => Self::Image,
            (Some(BuildLine::Stop), _) => Self::Stop,
            (None, Tool::Other(name)) if name == "warning" => Self::Warning,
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

impl Snapshot {
    /// Adds a forwarding view, without the words that differ between compilers.
    pub(crate) fn push(&mut self, mut trace: Trace) {
        if let Some(failure) = &mut trace.failure {
            failure.message = match failure.kind {
                FailureKind::Crashed => String::new(),
                _ => failure.reason().to_owned(),
            };
        }
        self.traces.push(trace);
    }

    /// As [`hide_home_in`], in all its lines.
    pub(crate) fn hide_home(&mut self) {
        if names_home(&self.steps) {
            return;
        }
        for Trace {
            jobs,
            warnings,
            failure,
        } in &mut self.traces
        {
            let texts = (jobs.iter_mut().flat_map(|it| &mut it.args))
                .chain(warnings.iter_mut().map(|it| &mut it.message))
                .chain(failure.iter_mut().map(|it| &mut it.message));
            texts.for_each(|text| *text = home::hidden(text).into_owned());
        }
    }

    /// The lines of a real build among its jobs. Only a baseline stores those, never a snapshot's file.
    pub(crate) fn build(&self) -> Vec<Job> {
        let jobs = self.traces.iter().flat_map(|trace| &trace.jobs);
        jobs.filter(|job| is_of_build(job)).cloned().collect()
    }

    pub(crate) fn with_build(mut self, lines: &[Job]) -> Self {
        if let Some(last) = self.traces.last_mut() {
            last.jobs.extend_from_slice(lines);
        }
        self
    }

    pub fn without_build(&self) -> Self {
        let mut snapshot = self.clone();
        for trace in &mut snapshot.traces {
            trace.jobs.retain(|job| !is_of_build(job));
        }
        snapshot
    }

    /// The entries of one step, in order, without the step itself.
    pub fn entries_of(&self, step: usize) -> impl Iterator<Item = Entry<'_>> {
        let message = |head, message| Entry {
            head,
            args: std::slice::from_ref(message),
        };
        self.traces.iter().flat_map(move |trace| {
            let warnings = trace.warnings.iter().filter(move |it| it.step == step);
            let jobs = trace.jobs.iter().filter(move |it| it.step == step);
            let failure = trace.failure.iter().filter(move |it| it.step == step);
            (warnings.map(move |warning| message(WARNING, &warning.message)))
                .chain(jobs.map(|job| Entry {
                    head: job.tool.name(),
                    args: &job.args,
                }))
                .chain(failure.map(move |it| message(name_of(it.kind), &it.message)))
        })
    }

    /// Each step, followed by what it leads to.
    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        self.steps.iter().enumerate().flat_map(|(step, args)| {
            std::iter::once(Entry { head: STEP, args }).chain(self.entries_of(step))
        })
    }

    /// The body of its insta file.
    pub fn to_text(&self) -> String {
        let mut text = String::with_capacity(2048);
        for Entry { head, args } in self.entries() {
            if head == STEP && !text.is_empty() {
                text.push('\n');
            }
            text.push_str(head);
            for arg in args {
                text.push_str(if starts_line(head, arg) { "\n  " } else { " " });
                push_quoted(&mut text, arg);
            }
            text.push('\n');
        }
        text
    }

    /// The inverse of [`Self::to_text`], whatever the line ends and the wrapping.
    pub fn parse(text: &str) -> Result<Self, SnapshotError> {
        let mut entries: Vec<(&str, Vec<String>)> = Vec::new();
        for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
            let bad = || SnapshotError(line.to_owned());
            let (head, quoted) = line.split_at(line.find('"').unwrap_or(line.len()));
            let head = head.trim_end();
            if head.contains(' ') || (entries.is_empty() && head != STEP) {
                return Err(bad());
            }
            if !head.is_empty() {
                entries.push((head, Vec::new()));
            }
            let (_, args) = entries.last_mut().ok_or_else(bad)?;
            for arg in serde_json::Deserializer::from_str(quoted).into_iter() {
                args.push(arg.map_err(|_| bad())?);
            }
        }
        let (mut snapshot, mut trace) = (Self::default(), Trace::default());
        for (head, args) in entries {
            let step = snapshot.steps.len().saturating_sub(1);
            let failure = FAILURES.iter().find(|(_, name)| *name == head);
            if head == STEP {
                snapshot.steps.push(args.into());
                continue;
            }
            if trace.failure.is_some() {
                snapshot.traces.push(std::mem::take(&mut trace));
            }
            let message = || args.concat();
            match failure {
                Some(&(kind, _)) => {
                    let message = message();
                    trace.failure = Some(Failure {
                        step,
                        kind,
                        message,
                    });
                }
                None if head == WARNING => {
                    let message = message();
                    trace.warnings.push(Warning { step, message });
                }
                None => {
                    let tool = Tool::of_program(head);
                    trace.jobs.push(Job { tool, args, step });
                }
            }
        }
        snapshot.traces.push(trace);
        Ok(snapshot)
    }

    /// Reads a whole insta file.
    pub fn parse_file(content: &str) -> Result<Self, SnapshotError> {
        let header = || SnapshotError(content.lines().next().unwrap_or_default().to_owned());
        Self::parse(body_of(content).ok_or_else(header)?)
    }

    /// A whole insta file for the case `id`.
    pub(crate) fn to_file(&self, id: &str) -> String {
        let mut text = "---\nsource: ".to_owned();
        let file = id.rsplit_once('@').map_or(id, |(file, _)| file);
        let source = format!("cases/{file}.test");
        // As `cargo insta` writes it, so that the two ways of accepting give one file.
        match file
            .chars()
            .all(|c| c.is_alphanumeric() || "/-_.".contains(c))
        {
            true => text.push_str(&source),
            false => push_quoted(&mut text, &source),
        }
        text + "\n---\n" + &self.without_build().to_text()
    }
}

/// The head, then each argument quoted as in a snapshot, on one line.
impl fmt::Display for Entry<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut line = self.head.to_owned();
        for arg in self.args {
            line.push(' ');
            push_quoted(&mut line, arg);
        }
        f.write_str(&line)
    }
}

/// A compiler's configuration may name a home folder. One that the steps name is the case's own text.
pub(crate) fn hide_home_in<'a>(jobs: impl Iterator<Item = &'a mut Job>, steps: &[Step]) {
    if !names_home(steps) {
        (jobs.flat_map(|job| &mut job.args)).for_each(|arg| *arg = home::hidden(arg).into_owned());
    }
}

fn names_home(steps: &[Step]) -> bool {
    steps
        .iter()
        .flatten()
        .any(|arg| arg.contains('/') && home::hidden(arg) != **arg)
}

fn is_of_build(job: &Job) -> bool {
    BuildLine::of_head(job.tool.name()).is_some()
}

fn name_of(kind: FailureKind) -> &'static str {
    let row = FAILURES.iter().find(|(known, _)| *known == kind);
    row.map_or("failed", |(_, name)| name)
}

/// What carries a user's option gets a line of its own, so that a diff by lines shows just that.
fn starts_line(head: &str, arg: &str) -> bool {
    match head {
        "packager" | "linker-wrapper" => true,
        "ocloc" => matches!(
            arg,
            "-device" | "-device_options" | "-options" | "-internal_options" | "-output"
        ),
        _ => false,
    }
}

fn push_quoted(text: &mut String, arg: &str) {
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

/// What follows the header of an insta file.
pub(crate) fn body_of(content: &str) -> Option<&str> {
    let (_, body) = content.strip_prefix("---")?.split_once("\n---")?;
    Some(body.trim_start())
}

/// The snapshot's path in its toolchain's folder. Ids that a file system could refuse or confuse,
/// such as those with `pvc` and `PVC`, are kept apart by a hash.
pub(crate) fn file_name(id: &str) -> String {
    let is_safe = |c: char| matches!(c, 'a'..='z' | '0'..='9' | '-' | '_' | '.' | ',' | '@' | '/');
    let longest = id.rfind('/').unwrap_or(0) + 120;
    if id.chars().all(is_safe) && id.len() <= longest {
        return format!("{id}.snap");
    }
    let lower = id.chars().map(|c| c.to_ascii_lowercase());
    let safe = lower.map(|c| if is_safe(c) { c } else { '_' });
    let safe: String = safe.take(longest).collect();
    format!("{safe}~{:.8}.snap", blake3::hash(id.as_bytes()).to_hex())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_arguments_survive_a_file_that_insta_reads(
            args in prop::collection::vec("[a é\"\\\\$\r\n-]{0,5}|-options|\n---\n", 1..5),
        ) {
            let failure = Failure { step: 0, kind: FailureKind::Refused, message: args.concat() };
            let snapshot = Snapshot {
                steps: vec![args.clone().into(); 2],
                traces: vec![
                    Trace { failure: Some(failure), ..Trace::default() },
                    Trace {
                        warnings: vec![Warning { step: 1, message: args.concat() }],
                        jobs: vec![Job { tool: Tool::Ocloc, args, step: 1 }],
                        failure: None,
                    },
                ],
            };
            let content = snapshot.to_file("topic/name@row");
            prop_assert_eq!(&Snapshot::parse_file(&content.replace('\n', "\r\n")).unwrap(), &snapshot);

            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("name@row.snap");
            std::fs::write(&path, content).unwrap();
            let read = insta::Snapshot::from_file(&path).unwrap();
            prop_assert_eq!(Snapshot::parse(&read.as_text().unwrap().to_string()).unwrap(), snapshot);
        }
    }

    #[test]
    fn names_differ_on_a_file_system_that_ignores_case() {
        let names = ["a/b@pvc", "a/b@PVC", "a/b@Pvc"].map(|id| file_name(id).to_lowercase());
        assert_eq!(names[0], "a/b@pvc.snap");
        assert!(names[0] != names[1] && names[1] != names[2]);
    }
}
