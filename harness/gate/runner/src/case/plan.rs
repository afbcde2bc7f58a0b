//! One expansion of a file, ready to run on any toolchain: its commands and its scenario.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use fwdcheck_core::{OffloadModel, Scenario, Step, nearest, response_files, set_model_flag, words};
use fwdcheck_filecheck::Invocation;
use fwdcheck_ocloc::Ocloc;
use fwdcheck_rules::{Rule, Verdict};
use fwdcheck_system::input;
use fwdcheck_toolchain::real::running::GpuDriver;

use super::file::{CaseFile, Claim, applying, checks_nothing};
use super::matrix::{self, Row};
use crate::lit::shell::{self, Frame, List, Word};
use crate::lit::substitution::Substitutions;
use crate::{EmbeddedSuite, Mistake, features};

/// What `%s` stands for: a source to the compiler, and the case itself to FileCheck.
pub const SOURCE: &str = "a.cpp";

const RUN: &str = "run-program";
const RUN_ON_GPUS: &str = "run-program-on-gpus";

const SUBSTITUTIONS: [(&str, &str); 10] = [
    ("%run_on_gpus", RUN_ON_GPUS),
    ("%run", RUN),
    ("%clangxx", "clang++"),
    ("%clang", "clang"),
    ("%clang_cl", "clang --driver-mode=cl"),
    ("%wrapper", "clang-linker-wrapper"),
    ("%s", SOURCE),
    ("%S", "."),
    ("%t", "t"),
    ("%{newline}", "\n"),
];

/// What a plan depends on besides its file.
pub struct Setting<'a> {
    pub ocloc: &'a Ocloc,
    pub gpu_driver: Option<&'a GpuDriver>,
    pub id: &'a str,
    /// Which expansion of the matrix.
    pub index: usize,
    pub features: &'a [&'a str],
    /// The file's name for people.
    pub path: &'a Path,
    /// The suite that has the file, unless that is on disk.
    pub embedded: Option<&'a EmbeddedSuite>,
}

impl Setting<'_> {
    /// The folder on disk that `%S` stands for. An embedded one is written out first.
    fn folder(&self) -> io::Result<PathBuf> {
        let folder = self.path.parent().unwrap_or(Path::new(""));
        match self.embedded {
            Some(embedded) => embedded.on_disk(folder),
            None => Ok(folder.to_owned()),
        }
    }

    /// A file beside the case.
    pub(super) fn read(&self, path: &str) -> io::Result<String> {
        input::read_text(&self.folder()?.join(path)).map_err(io::Error::other)
    }
}

#[derive(Debug)]
pub enum CaseCommand {
    /// A step of the scenario.
    Step(usize),
    /// Our own linker wrapper, run directly.
    Wrapper(Vec<String>),
    /// A program that a step has linked, and its arguments.
    Run {
        name: String,
        args: Vec<String>,
        on_cpu: bool,
    },
    /// With the options that apply to this expansion, or nothing if no directive does.
    FileCheck(Option<Box<Invocation>>),
    /// `touch` and its like: the files of a case need not exist.
    Nothing,
}

impl fmt::Display for CaseCommand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Step(index) => write!(f, "step {}", index + 1),
            Self::Wrapper(args) => write!(f, "%wrapper {}", words::join_shell(args)),
            Self::Run { name, args, .. } => write!(f, "%run {name} {}", words::join_shell(args)),
            Self::FileCheck(..) => f.write_str("FileCheck"),
            Self::Nothing => f.write_str("true"),
        }
    }
}

pub struct CasePlan<'a> {
    pub scenario: Scenario,
    pub model: OffloadModel,
    pub skip: Option<String>,
    pub xfail: Option<String>,
    pub(super) file: &'a CaseFile,
    pub(super) setting: Setting<'a>,
    /// Each `RUN:` with its line.
    pub(super) lines: Vec<(usize, List<CaseCommand>)>,
    /// The steps that stand under `not`.
    pub(super) refusals: Vec<usize>,
    pub(super) verdict: Option<&'a Claim<Verdict>>,
    pub(super) findings: Option<&'a Claim<Vec<Rule>>>,
    pub runs_wrapper: bool,
    pub runs_programs: bool,
}

impl CasePlan<'_> {
    pub fn is_from_tables(&self) -> bool {
        self.file.matrix.is_from_tables
    }

    /// Otherwise its command lines are held to those of a model.
    pub fn has_snapshot(&self) -> bool {
        !self.runs_programs && !self.is_from_tables()
    }
}

impl CaseFile {
    /// Fails with all that is wrong in the file and in this expansion.
    pub fn plan<'a>(&'a self, setting: Setting<'a>) -> Result<CasePlan<'a>, Vec<Mistake>> {
        let rows = self.matrix.rows(setting.index);
        let mut mistakes = self.mistakes.clone();
        let model = self.model(&rows, &mut mistakes);
        let mut features = setting.features.to_vec();
        features.extend(rows.iter().map(|row| row.label.as_str()));
        features.push(model.name());
        let bindings = rows.iter().flat_map(|row| &row.bindings);
        let bindings = bindings.map(|(name, value)| (name.as_str(), value.as_str()));
        let substitutions = Substitutions {
            table: SUBSTITUTIONS.into_iter().chain(bindings).collect(),
            features: &features,
            declared: Some(&self.declared),
        };
        let commands = substitutions.apply(&self.script, &mut mistakes);

        let mut planner = Planner {
            plan: CasePlan {
                scenario: Scenario::new(setting.id, Vec::<Step>::new()),
                model,
                skip: self.script.reason_to_skip(&features),
                xfail: self.script.expected_failure(&features),
                file: self,
                setting,
                lines: Vec::new(),
                refusals: Vec::new(),
                verdict: applying(&self.verdicts, &features),
                findings: applying(&self.findings, &features),
                runs_wrapper: false,
                runs_programs: false,
            },
            rows: &rows,
            features: &features,
            checks: false,
        };
        for (line, command) in commands {
            match shell::parse(&command, |words, frame| planner.program(words, frame)) {
                Ok(list) => planner.plan.lines.push((line, list)),
                Err(_) if mistakes.iter().any(|known| known.line == line) => {}
                Err(message) => mistakes.push(Mistake::new(line, message)),
            }
        }
        let mut plan = planner.plan;
        let has_claims = plan.verdict.is_some() || plan.findings.is_some() || !plan.has_snapshot();
        let judges = planner.checks || (has_claims && !plan.scenario.steps.is_empty());
        // A real compiler may be of no known release. The snapshot and the rules still judge it.
        let must_judge = plan.skip.is_none() && !features.contains(&features::REAL);
        if must_judge && !judges && mistakes.is_empty() {
            mistakes.push(checks_nothing(&self.script));
        }
        if plan.runs_programs && !features.contains(&features::REAL) {
            plan.skip
                .get_or_insert("`%run` needs a real compiler".to_owned());
        }
        mistakes.sort();
        mistakes.dedup();
        match mistakes[..] {
            [] => Ok(plan),
            _ => Err(mistakes),
        }
    }

    /// The model that the matrix sets, or else the one that the commands ask for.
    fn model(&self, rows: &[&Row], mistakes: &mut Vec<Mistake>) -> OffloadModel {
        let flag = OffloadModel::New.flag();
        let statements = &self.script.statements;
        let with = |text| statements.iter().find(|it| it.text.contains(text));
        if let Some(model) = rows.iter().find_map(|row| row.model) {
            if let Some(statement) = with(flag) {
                let message = format!("leave `{flag}` out: `MATRIX: model` sets the model");
                mistakes.push(Mistake::new(statement.line, message));
            }
            return model;
        }
        let is_asked_for = with(flag).is_some() || with("--offload-targets=spirv64").is_some();
        let mut values = rows.iter().flat_map(|row| &row.bindings);
        match is_asked_for || values.any(|(_, value)| value.contains(flag)) {
            true => OffloadModel::New,
            false => OffloadModel::Old,
        }
    }
}

struct Planner<'a, 'b> {
    plan: CasePlan<'a>,
    rows: &'b [&'a Row],
    features: &'b [&'b str],
    /// Some directive applies to some command.
    checks: bool,
}

impl Planner<'_, '_> {
    fn program(&mut self, words: Vec<Word>, frame: &Frame) -> Result<CaseCommand, String> {
        let mut args: Vec<_> = words.into_iter().map(|word| word.text).collect();
        let name = args.remove(0);
        if !frame.environment.is_empty() {
            return Err("`env` has no effect in a case: only flags reach the toolchain".to_owned());
        }
        match name.as_str() {
            "clang++" | "clang" => {
                args.retain(|arg| arg != "-###");
                let mut step = self.with_response_files(args)?;
                if step.is_empty() {
                    return Err("the compiler is given no arguments".to_owned());
                }
                if let Some(model) = self.rows.iter().find_map(|row| row.model) {
                    set_model_flag(&mut step, Some(model).filter(|it| *it == OffloadModel::New));
                }
                Ok(self.step(step, frame))
            }
            "ar" | "llvm-ar" if args.len() >= 2 => {
                args.insert(0, "ar".to_owned());
                Ok(self.step(args, frame))
            }
            "clang-linker-wrapper" => {
                self.plan.runs_wrapper = true;
                args.insert(0, "--dry-run".to_owned());
                Ok(CaseCommand::Wrapper(self.with_response_files(args)?))
            }
            RUN | RUN_ON_GPUS if !args.is_empty() => {
                self.plan.runs_programs = true;
                Ok(CaseCommand::Run {
                    name: args.remove(0),
                    args,
                    on_cpu: name == RUN,
                })
            }
            "FileCheck" => self.file_check(&args),
            "touch" | "mkdir" | "rm" | "true" => Ok(CaseCommand::Nothing),
            _ => {
                let known = ["%clangxx", "%wrapper", "%run", "ar", "FileCheck"];
                Err(match nearest(&name, known).filter(|it| *it != name) {
                    Some(meant) => format!("unknown command `{name}`; did you mean `{meant}`?"),
                    None => format!(
                        "a case cannot run `{name}`, only {}; `--lit` runs a file as a plain lit test",
                        known.join(", ")
                    ),
                })
            }
        }
    }

    fn step(&mut self, step: Vec<String>, frame: &Frame) -> CaseCommand {
        let index = self.plan.scenario.steps.len();
        if frame.expects_failure() {
            self.plan.refusals.push(index);
        }
        self.plan.scenario.steps.push(step.into());
        CaseCommand::Step(index)
    }

    fn with_response_files(&self, args: Vec<String>) -> Result<Vec<String>, String> {
        if !(args.iter()).any(|arg| arg.starts_with('@') || arg.starts_with("--config")) {
            return Ok(args);
        }
        let folder = self.plan.setting.folder().map_err(|it| it.to_string())?;
        response_files::expand(&args, &folder).map_err(|error| error.to_string())
    }

    fn file_check(&mut self, args: &[String]) -> Result<CaseCommand, String> {
        let mut invocation = Invocation::parse(args).map_err(|it| format!("FileCheck: {it}"))?;
        let options = &mut invocation.options;
        options.extensions = true;
        let mut applies = true;
        if invocation.check_file == SOURCE {
            options.check_prefixes = self.plan.file.prefixes.active(options, self.features);
            applies = !options.check_prefixes.is_empty();
        }
        // A step may have no job that is about forwarding.
        options.allow_empty = true;
        let bindings = self.rows.iter().flat_map(|row| &row.bindings);
        let definitions = bindings.map(|(name, value)| [matrix::name_of(name), value].join("="));
        options.definitions.splice(0..0, definitions);
        self.checks |= applies;
        Ok(CaseCommand::FileCheck(applies.then(|| invocation.into())))
    }
}
