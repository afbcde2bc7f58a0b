//! Which cases are really built: enough of them to take each path through the compiler.
//!
//! A real build costs four traces, and most cases differ only in the text of an option.

use std::collections::HashSet;

use fwdcheck_core::flags::{Files, Flag, Syntax, Token, lex};
use fwdcheck_core::{Job, OffloadModel, Scenario, Step, Tool, Triple};
use fwdcheck_ocloc::Ocloc;
use fwdcheck_toolchain::{Release, Toolchain};

/// Which cases a real compiler really builds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Builds {
    /// Each that takes a path which none before it takes, and each that the baseline has as built.
    #[default]
    EachPath,
    All,
}

/// The paths that the cases so far take.
#[derive(Default)]
pub(crate) struct Paths(HashSet<String>);

impl Paths {
    /// Whether `scenario` takes a new one. The reference tells, so that no compiler can steer its
    /// own test.
    /// `own` is the number of a file that is a path of its own.
    pub fn add(&mut self, scenario: &Scenario, own: Option<usize>) -> bool {
        let Ok(trace) = Toolchain::from(Release::Reference).trace(scenario) else {
            return false;
        };
        // The tables have each flag on each path, and traces show what becomes of it.
        if let Some(file) = own {
            return self.0.insert(format!("{} file {file}", scenario.model()));
        }
        let failed = trace.failure.as_ref().map(|it| it.step);
        let completed = &scenario.steps[..failed.unwrap_or(scenario.steps.len())];
        let known = self.0.len();
        for (index, step) in completed.iter().enumerate() {
            let paths = match step.invocation() {
                None => continue,
                // Only its jobs can be looked at, as no Windows host is there to link for.
                Some(_) if Syntax::of(step).is_cl() => vec!["cl".to_owned()],
                Some(line) => of_step(step, &line.files, trace.jobs_at(index)),
            };
            let model = OffloadModel::of_step(step);
            self.0
                .extend(paths.iter().map(|it| format!("{model} {it}")));
        }
        self.0.len() > known
    }
}

fn of_step(step: &Step, files: &Files, jobs: &[Job]) -> Vec<String> {
    let mut inputs = Vec::from_iter(files.inputs.iter().map(|it| format!("{:?}", it.kind)));
    inputs.sort_unstable();
    let makes_code =
        |job: &&Job| job.tool.is_backend() && (job.tool != Tool::OffloadWrapper || is_jit(job));
    let mut backends = Vec::from_iter(jobs.iter().filter(makes_code).map(|job| job.tool.name()));
    backends.sort_unstable();
    let at_most_twice = backends
        .chunk_by(|a, b| a == b)
        .flat_map(|same| same.iter().take(2));
    let backends = at_most_twice.copied().collect::<Vec<_>>().join("+");

    let mut paths = vec![
        format!("inputs {inputs:?}, compile only: {}", files.compile_only),
        format!("backends {backends}"),
    ];
    let flags = lex(step, Syntax::Gnu).filter_map(flag_name);
    paths.extend(flags.map(|it| format!("flag {it}")));
    for job in jobs {
        paths.extend(job.device_libraries().map(|it| format!("library {it}")));
        for arg in job.args.iter().filter(|_| job.tool.is_backend()) {
            paths.extend(looks_of(arg).map(|look| format!("{} {look}", job.tool)));
        }
    }
    paths
}

fn is_jit(job: &Job) -> bool {
    let mut targets = job.values("-target=").filter_map(Triple::parse);
    targets.any(|triple| !triple.is_spir_aot())
}

fn flag_name(token: Token<'_>) -> Option<&str> {
    let Token::Flag(Flag { typed: flag, .. }) = token else {
        return None;
    };
    let start_among =
        |starts: &[&'static str]| starts.iter().copied().find(|it| flag.starts_with(it));
    let is_own_path = start_among(&["-Xsycl", "-Xspirv", "-O0"]).is_some();
    // The rest of these is a value, or one level of many.
    let short = start_among(&["-Xs", "-g", "-O", "-D"]).filter(|_| !is_own_path);
    short.or(flag.split_inclusive('=').next())
}

/// What a tool on the way could tell an argument by, or stumble over.
fn looks_of(arg: &str) -> impl Iterator<Item = String> {
    let marks = " ,'\"\\$".chars().filter(|mark| arg.contains(*mark));
    let name = arg.split_inclusive('=').next().filter(|name| {
        fwdcheck_ocloc::arity(Ocloc::usual(), name).is_some() || name.ends_with("-opts=")
    });
    (marks.map(String::from))
        .chain(name.map(str::to_owned))
        .chain(arg.is_empty().then(String::new))
}
