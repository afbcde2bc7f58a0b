//! `fwdcheck fidelity --builds`: the verdicts and fixes of `audit` on a model, against real builds.

use std::io::{self, Write};

use anyhow::{Context, ensure};
use fwdcheck_core::config::Config;
use fwdcheck_core::program::Program;
use fwdcheck_core::{NotJudged, Obstacle, OffloadModel, RealBuild, Scenario, Step};
use fwdcheck_diagnose::audit::Input;
use fwdcheck_fuzz::Gaps;
use fwdcheck_fuzz::generate::WholeBuild;
use fwdcheck_ocloc::Ocloc;
use fwdcheck_rules::{Change, ChangeKind, Received, Verdict};
use fwdcheck_toolchain::{Evaluator, Question, Toolchain};
use serde::Serialize;

use crate::commands::fuzz::progress;
use crate::options::for_each_in_order;
use crate::output::{self, Format, Outcome};

#[derive(Serialize)]
struct Compared {
    id: String,
    log: String,
    verdict: Verdict,
    real_verdict: Verdict,
    /// How the real builds differ.
    changes: Vec<String>,
    has_fix: bool,
    /// Why the fix does not give the old program.
    #[serde(skip_serializing_if = "Option::is_none")]
    broken_fix: Option<String>,
}

impl Compared {
    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let (id, said, real) = (&self.id, self.verdict, self.real_verdict);
        writeln!(out, "\n{id}: `{said}`, and really `{real}`")?;
        for line in self.log.lines() {
            writeln!(out, "  $ {line}")?;
        }
        for line in self.changes.iter().chain(&self.broken_fix) {
            writeln!(out, "  {line}")?;
        }
        Ok(())
    }
}

#[derive(Default, Serialize)]
struct Score {
    compared: usize,
    right: usize,
    wrong_same: usize,
    fixes: usize,
    broken_fixes: usize,
    not_built: usize,
}

pub fn run(
    builds: &[WholeBuild],
    [real, model]: [&Toolchain; 2],
    min: f64,
    format: Format,
) -> anyhow::Result<Outcome> {
    ensure!(
        real.is_real(),
        "`--builds` needs a real compiler, as a simulated one builds nothing"
    );
    let (mut out, bar) = (output::stdout(), progress(builds.len() as u64));
    if format == Format::Text {
        let (model, real) = (model.title(), real.title());
        writeln!(out, "# audit on {model} against the builds of {real}")?;
    }
    let (mut score, mut gaps) = (Score::default(), Gaps::default());
    let compare = |build: &WholeBuild| compare(build, real, model).inspect(|_| bar.inc(1));
    for_each_in_order(builds, compare, |_, compared| {
        let it = match compared {
            Ok(it) => it,
            Err(why) => {
                score.not_built += 1;
                gaps.note(Some(why));
                return Ok(());
            }
        };
        let is_right = it.verdict == it.real_verdict;
        score.compared += 1;
        score.right += usize::from(is_right);
        score.wrong_same += usize::from(!is_right && it.verdict == Verdict::Same);
        score.fixes += usize::from(it.has_fix);
        score.broken_fixes += usize::from(it.broken_fix.is_some());
        match format {
            _ if is_right && it.broken_fix.is_none() => {}
            Format::Json => output::write_json_line(&mut out, &it)?,
            Format::Text => it.write(&mut out)?,
        }
        Ok(())
    })?;
    let Score {
        compared,
        right,
        wrong_same,
        fixes,
        broken_fixes,
        not_built,
    } = score;
    match format {
        Format::Json => output::write_json_line(
            &mut out,
            &serde_json::json!({"real": real.title(), "model": model.title(), "score": score}),
        )?,
        Format::Text => {
            writeln!(
                out,
                "\n{right} of {compared} verdicts are right, and {wrong_same} a wrong `same`; {not_built} builds are left out"
            )?;
            writeln!(
                out,
                "{} of {fixes} fixes give the old program in both offload models",
                fixes - broken_fixes
            )?;
        }
    }
    out.flush()?;
    let is_enough = compared > 0 && 100.0 * right as f64 >= min * compared as f64;
    super::comparison::outcome(is_enough && wrong_same == 0 && broken_fixes == 0, &gaps)
}

fn built(
    real: &Toolchain,
    scenario: &Scenario,
    model: OffloadModel,
) -> anyhow::Result<Result<Program, NotJudged>> {
    let evaluator = Evaluator {
        builds: true,
        ..Evaluator::new(real, Ocloc::usual())
    };
    let evaluation = evaluator.evaluate_in(scenario, model)?;
    let (trace, build) = (&evaluation.trace, evaluation.build.as_ref());
    let not_built = build
        .and_then(RealBuild::not_built)
        .filter(|_| trace.is_ok());
    let not_built = not_built.map(|it| NotJudged::new(Obstacle::Unsupported, it));
    let why = trace.inconclusive().or(not_built);
    Ok(why.map_or_else(|| Ok(evaluation.program().clone()), Err))
}

/// Or why the compiler cannot build it here.
fn compare(
    build: &WholeBuild,
    real: &Toolchain,
    model: &Toolchain,
) -> anyhow::Result<Result<Compared, NotJudged>> {
    let log = tempfile::NamedTempFile::new()?;
    fs_err::write(log.path(), build.log())?;
    let question = Question::from(Evaluator::new(model, Ocloc::usual()));
    let mut audit = Input::read(&[log.path().to_owned()], Config::NONE)?.diagnose(&question)?;
    let last = audit.targets.pop();
    let target = last.context("a generated build has a target")?.target;
    let side = |model| built(real, &build.scenario, model);
    let (old, new) = match (side(OffloadModel::Old)?, side(OffloadModel::New)?) {
        (Ok(old), Ok(new)) => (old, new),
        (Err(why), _) | (_, Err(why)) => return Ok(Err(why)),
    };
    let comparison = fwdcheck_rules::compare(&old, &new, &[]);
    let (fix, is_partial) = (target.fix(), target.rewrite.is_none());
    let check =
        |steps: &[_]| fault_of_fix(real, &old, [&target.judgement.steps, steps], is_partial);
    Ok(Ok(Compared {
        id: build.scenario.id.clone(),
        log: build.log(),
        verdict: target.verdict,
        real_verdict: comparison.verdict,
        changes: comparison
            .changes
            .into_iter()
            .map(|it| it.message)
            .collect(),
        has_fix: fix.is_some(),
        broken_fix: fix.map(|it| check(&it.steps)).transpose()?.flatten(),
    }))
}

/// A fix has one source for each set of flags, so it is held against the audit's own steps for its
/// kernels, and those against the build for their devices and options.
fn fault_of_fix(
    real: &Toolchain,
    old: &Program,
    [audited, fix]: [&[Step]; 2],
    is_partial: bool,
) -> anyhow::Result<Option<String>> {
    let mut fix = Scenario::new("fix", fix.to_vec());
    let shown = fix.shell_line("icpx");
    let audited = Scenario::new("audited", audited.to_vec());
    let goal = built(real, &audited, OffloadModel::Old)?.unwrap_or_default();
    // A warning of the build's own flags is no fault of the fix, unless it is of `-Xs`, which a fix can avoid.
    let warnings = real.trace(&audited)?.warnings;
    if warnings.iter().all(|it| it.message.contains("'-Xs")) {
        for step in fix.steps.iter_mut().filter(|it| it.archive().is_none()) {
            *step = step.edited(|it| it.push("-Werror".to_owned()));
        }
    }
    let is_within = |a: &Program, b: &Program| {
        Received::all(a)
            .iter()
            .all(|it| Received::all(b).contains(it))
    };
    if !is_within(&goal, old) || !is_within(old, &goal) {
        return Ok(Some(
            "the audit's own steps do not give the old program".to_owned(),
        ));
    }
    for model in OffloadModel::ALL {
        let product = built(real, &fix, model)?.unwrap_or_default();
        let mut changes = fwdcheck_rules::compare(&goal, &product, &[]).changes;
        changes.retain(|it| it.kind != ChangeKind::GpuMended);
        let is_admitted = |it: &Change| {
            let is_of_jit = it.device.as_ref().is_some_and(|it| it.triple().is_jit());
            is_partial
                && model == OffloadModel::New
                && is_of_jit
                && it.kind > ChangeKind::DeviceGained
        };
        if let Some(Change { message, .. }) = changes.iter().find(|it| !is_admitted(it)) {
            let fault = format!("in the {model} offload model, after the fix `{shown}`, {message}");
            return Ok(Some(fault));
        }
    }
    Ok(None)
}
