//! The command lines of a case as text: one job a line, each argument a JSON string.

use std::iter::once;

use fwdcheck_core::{Arg, BuildLine, Failure, FailureKind, Job, Step, Trace, Warning};
use fwdcheck_system::home;
use serde::{Deserialize, Serialize};

use crate::line::{Line, STEP, WARNING, push_quoted};
use crate::selection::split_id;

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

impl Snapshot {
    /// Of forwarding views, without the words that differ between compilers.
    pub(crate) fn new(steps: Vec<Step>, mut traces: Vec<Trace>) -> Self {
        for failure in traces.iter_mut().flat_map(|it| &mut it.failure) {
            failure.message = match failure.kind {
                FailureKind::Crashed => String::new(),
                _ => failure.reason().to_owned(),
            };
        }
        Self { steps, traces }
    }

    /// As [`hide_home_in`], in all its lines.
    pub(crate) fn hide_home(&mut self) {
        if names_home(&self.steps) {
            return;
        }
        for trace in &mut self.traces {
            hide_home_in(trace.jobs.iter_mut(), &self.steps);
            let warnings = trace.warnings.iter_mut().map(|it| &mut it.message);
            for text in warnings.chain(trace.failure.iter_mut().map(|it| &mut it.message)) {
                *text = home::hidden(text).into_owned();
            }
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

    /// Each step, followed by what it leads to.
    pub fn lines(&self) -> Vec<Line> {
        let mut lines = Vec::new();
        self.for_each_line(|step, head, args| lines.push(Line::new(step, head, args)));
        lines
    }

    fn for_each_line(&self, mut visit: impl FnMut(usize, &str, &mut dyn Iterator<Item = &str>)) {
        for (step, args) in self.steps.iter().enumerate() {
            visit(step, STEP, &mut args.iter().map(String::as_str));
            for trace in &self.traces {
                for warning in trace.warnings.iter().filter(|it| it.step == step) {
                    visit(step, WARNING, &mut once(&*warning.message));
                }
                for job in trace.jobs.iter().filter(|it| it.step == step) {
                    visit(step, job.tool.name(), &mut job.args.iter().map(Arg::as_ref));
                }
                if let Some(failure) = trace.failure.as_ref().filter(|it| it.step == step) {
                    visit(step, name_of(failure.kind), &mut once(&*failure.message));
                }
            }
        }
    }

    /// The body of its insta file.
    pub fn to_text(&self) -> String {
        let mut text = String::with_capacity(2048);
        self.for_each_line(|step, head, args| {
            if head == STEP && step > 0 {
                text.push('\n');
            }
            text.push_str(head);
            for arg in args {
                text.push_str(if starts_line(head, arg) { "\n  " } else { " " });
                push_quoted(&mut text, arg);
            }
            text.push('\n');
        });
        text
    }

    /// The inverse of [`Self::to_text`], whatever the line ends and the wrapping.
    pub fn parse(text: &str) -> Result<Self, SnapshotError> {
        let mut lines = Vec::<Line>::new();
        for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
            let bad = || SnapshotError(line.to_owned());
            let (head, quoted) = line.split_at(line.find('"').unwrap_or(line.len()));
            let head = head.trim_end();
            if head.contains(' ') || (lines.is_empty() && head != STEP) {
                return Err(bad());
            }
            if !head.is_empty() {
                lines.push(Line::new(0, head, []));
            }
            let args = &mut lines.last_mut().ok_or_else(bad)?.args;
            for arg in serde_json::Deserializer::from_str(quoted).into_iter() {
                args.push(arg.map_err(|_| bad())?);
            }
        }
        Ok(Self::of_lines(lines))
    }

    /// The inverse of [`Self::lines`]. A line belongs to the step before it, whatever its number.
    pub(crate) fn of_lines(lines: impl IntoIterator<Item = Line>) -> Self {
        let (mut snapshot, mut trace) = (Self::default(), Trace::default());
        for line in lines {
            let step = snapshot.steps.len().saturating_sub(1);
            if line.head == STEP {
                snapshot.steps.push(line.args.into());
                continue;
            }
            if trace.failure.is_some() {
                snapshot.traces.push(std::mem::take(&mut trace));
            }
            match FAILURES.iter().find(|(_, name)| *name == line.head) {
                Some(&(kind, _)) => {
                    trace.failure = Some(Failure::new(step, kind, line.args.concat()))
                }
                None if line.head == WARNING => trace.warnings.push(Warning {
                    step,
                    message: line.args.concat(),
                }),
                None => trace.jobs.push(Line { step, ..line }.into_job()),
            }
        }
        snapshot.traces.push(trace);
        snapshot
    }

    /// Reads a whole insta file.
    pub fn parse_file(content: &str) -> Result<Self, SnapshotError> {
        let header = || SnapshotError(content.lines().next().unwrap_or_default().to_owned());
        Self::parse(body_of(content).ok_or_else(header)?)
    }

    /// A whole insta file for the case `id`.
    pub(crate) fn to_file(&self, id: &str) -> String {
        let mut text = "---\nsource: ".to_owned();
        let (file, _) = split_id(id);
        let source = format!("cases/{file}.test");
        // As `cargo insta` writes it, so that the two ways of accepting give one file.
        let is_plain = |c: char| c.is_alphanumeric() || "/-_.".contains(c);
        match file.chars().all(is_plain) {
            true => text.push_str(&source),
            false => push_quoted(&mut text, &source),
        }
        text + "\n---\n" + &self.without_build().to_text()
    }
}

/// A compiler's configuration may name a home folder. One that the steps name is the case's own text.
pub(crate) fn hide_home_in<'a>(jobs: impl Iterator<Item = &'a mut Job>, steps: &[Step]) {
    if !names_home(steps) {
        (jobs.flat_map(|job| &mut job.args))
            .for_each(|arg| *arg = home::hidden(arg).into_owned().into());
    }
}

fn names_home(steps: &[Step]) -> bool {
    let mut args = steps.iter().flatten();
    args.any(|arg| arg.contains('/') && home::hidden(arg) != **arg)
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
    if id.bytes().all(|it| is_safe(it.into())) && id.len() <= longest {
        return [id, ".snap"].concat();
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
            let failure = Failure::new(0, FailureKind::Refused, args.concat());
            let snapshot = Snapshot {
                steps: vec![args.clone().into(); 2],
                traces: vec![
                    Trace { failure: Some(failure), ..Trace::default() },
                    Trace {
                        warnings: vec![Warning { step: 1, message: args.concat() }],
                        jobs: vec![Job { step: 1, ..Job::new(fwdcheck_core::Tool::Ocloc, args) }],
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
