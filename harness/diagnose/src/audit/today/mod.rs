//! A target as it is built today: whether it builds, for which devices, and what is amiss.

mod logged;
mod program;
pub mod remarks;

use fwdcheck_core::OffloadModel;
use fwdcheck_core::flags::Meaning;
use fwdcheck_core::program::Program;
use fwdcheck_rules::runs::Run;
use fwdcheck_rules::{Detail, Finding, Rule};
use fwdcheck_toolchain::advice::openmp;
use fwdcheck_toolchain::{Evaluator, Question, ToolchainError};
use serde::Serialize;

pub use self::logged::Logged;
pub use self::program::DeviceCode;
use crate::audit::Cause;
use crate::audit::build::CommandId;
use crate::audit::join::{Joined, Shape, Unit};
use crate::audit::owners::Owners;
use crate::audit::plan::Recipe;
use crate::audit::result::{Stage, may_hide_arguments};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Today {
    /// Nothing where the input does not tell.
    pub builds: Option<bool>,
    pub devices: Vec<DeviceCode>,
    /// On the wanted GPUs, or else on those that it is built for.
    pub runs: Vec<Run>,
    /// The root cause first, each with its place.
    pub findings: Vec<Finding>,
    /// A linker without `-fsycl` takes its SYCL objects.
    #[serde(skip)]
    pub(crate) is_host_linked: bool,
}

/// What all targets with one recipe have in common.
pub struct Examined {
    /// Nothing if the toolchain cannot run the flags.
    pub program: Option<Program>,
    devices: Vec<DeviceCode>,
    runs: Vec<Run>,
    pub advice: Vec<Finding>,
}

impl Examined {
    /// In the offload model that the flags themselves choose.
    pub fn of(plan: &Recipe, question: &Question) -> Result<Self, ToolchainError> {
        let evaluator = Evaluator {
            explains: false,
            ..question.evaluator
        };
        let evaluation = evaluator.evaluate(&plan.scenario())?;
        let program = evaluation.program();
        Ok(Self {
            devices: DeviceCode::of(program),
            runs: evaluation.runs(evaluator.wanted),
            advice: evaluator.advise(&evaluation)?,
            program: evaluation.inconclusive().is_none().then(|| program.clone()),
        })
    }
}

impl Today {
    pub fn fails(&self) -> bool {
        self.builds == Some(false)
    }

    pub fn errors(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|it| it.is_error())
    }

    pub(crate) fn of<'u>(
        target: &Joined,
        units: impl Iterator<Item = (&'u Unit, &'u Recipe, &'u Examined)>,
        owners: &Owners,
        evaluator: Evaluator,
    ) -> Self {
        use Cause::{ForeignArchive, MissingCompile, MissingLink};
        // What is missing of a command may be what mends it.
        let is_of_other_step =
            |cause| matches!(cause, MissingCompile | ForeignArchive | MissingLink);
        let lacks_flags = !target
            .unresolved
            .iter()
            .all(|it| is_of_other_step(it.cause));
        let (mut today, mut fails, mut programs) = (Self::default(), false, Vec::new());
        for (unit, plan, examined) in units {
            let has_link = unit.shape != Shape::LinkAssumed;
            let holds = |advice: &&Finding| match advice.rule {
                Rule::FusedFlag
                | Rule::UnknownTarget
                | Rule::UnknownDevice
                | Rule::IgnoredOption => true,
                topic => !lacks_flags && (has_link || topic.needs_no_link()),
            };
            let of_compile = waiting_for_link(plan).filter(|_| !has_link && !target.is_host_linked);
            for advice in examined.advice.iter().filter(holds).chain(&of_compile) {
                today
                    .findings
                    .push(placed(advice, unit, plan, target, owners));
            }
            let is_known = has_link && !lacks_flags;
            for mut run in examined.runs.iter().cloned() {
                if !is_known || !target.unresolved.is_empty() {
                    run.doubt("the input does not tell all that it depends on");
                }
                match today.runs.iter_mut().find(|it| it.gpu == run.gpu) {
                    Some(known) if known.outcome < run.outcome => *known = run,
                    Some(_) => {}
                    None => today.runs.push(run),
                }
            }
            let Some(program) = examined.program.as_ref().filter(|_| is_known) else {
                continue;
            };
            fails |= !program.builds();
            programs.push(program);
            for code in &examined.devices {
                if !today.devices.contains(code) {
                    today.devices.push(code.clone());
                }
            }
        }
        today.builds = (fails || target.unresolved.is_empty()).then_some(!fails);
        let at_link = |advice: Finding| advice.placed(&target.place);
        if target.is_host_linked && !lacks_flags {
            today.is_host_linked = true;
            for run in &mut today.runs {
                run.doubt("nothing links its device code");
                run.outcome = fwdcheck_runtime::Outcome::Fails;
            }
            let message = "a linker without `-fsycl` links the SYCL objects, so the result has no device code, and its kernels cannot run";
            let fix = "link with the SYCL compiler and the compile step's `-fsycl` flags (on Windows with `icx-cl`, as CMake's Ninja generator does), or add an object that `-fsycl-link` makes of them";
            let finding = Finding::error(Rule::HostLink, message).with_fix(fix);
            today.findings.push(at_link(finding));
        }
        today.add_openmp(target, owners, evaluator);
        let mut doubts = target.unresolved.iter();
        if let Some(doubt) = doubts.find(|it| it.cause == Cause::NotJudged) {
            let finding = Finding::warning(Rule::NotJudged, &doubt.message);
            today.findings.push(at_link(finding));
        }
        let link = target.link.and_then(|it| owners.build.command(it).link());
        if let Some(path) = link.and_then(|it| it.on_disk.as_ref())
            && !today.devices.is_empty()
        {
            let differences = program::differences(path, &programs);
            today.findings.extend(differences.into_iter().map(at_link));
        }
        today.findings.sort_by_key(|it| it.rank());
        today
    }

    fn fail(&mut self) {
        self.builds = Some(false);
        self.runs
            .iter_mut()
            .for_each(|it| it.doubt("it does not build"));
    }

    fn add_openmp(&mut self, target: &Joined, owners: &Owners, evaluator: Evaluator) {
        let step = |id: CommandId| owners.build.command(id).openmp.as_deref();
        let compiles = Vec::from_iter(target.openmp.iter().filter_map(|it| step(*it)));
        let link = target.link.map(step);
        // Such a link may have OpenMP flags that are not read.
        let is_unread = |id| step(id).is_none() && !owners.build.command(id).unresolved.is_empty();
        if target.link.is_some_and(is_unread)
            || may_hide_arguments(&target.unresolved)
            || (compiles.is_empty() && link.flatten().is_none())
        {
            return;
        }
        let offload = openmp::judge(&compiles, link, evaluator.ocloc);
        self.devices
            .extend(offload.program.iter().flat_map(DeviceCode::of));
        let not_judged = |it| Run::not_judged(it, "OpenMP's run time is not simulated");
        let wanted = evaluator.wanted.all();
        self.runs.extend(wanted.iter().map(not_judged));
        for finding in offload.findings {
            self.findings.push(finding.placed(&target.place));
        }
        if offload.fails {
            self.fail();
        }
    }
}

/// The advice with the real names and places of one target.
fn placed(
    advice: &Finding,
    unit: &Unit,
    plan: &Recipe,
    target: &Joined,
    owners: &Owners,
) -> Finding {
    let (mut advice, mut place, mut source) = (advice.clone(), target.place.clone(), None);
    if let Detail::Source(fault) = std::mem::take(&mut advice.detail) {
        let step = fault.step;
        let holder = unit.compiles.get(step).and_then(|it| it.holder);
        let name = holder.map_or("the link's own source".to_owned(), |it| {
            format!("`{}`", owners.file_name(it))
        });
        advice = fault.finding(&name).at(advice.flag);
        place = unit
            .command_of_step(step)
            .map_or(place, |it| owners.build.command(it).place.clone());
    }
    let flag = plan
        .flags()
        .find(|(.., position)| Some(*position) == advice.flag);
    if let Some((flag, stage, index, position)) = flag
        && let Some(command) = unit.command_of_step(position.step)
    {
        place = owners.build.command(command).place_of_flag(index).clone();
        source = owners.of(command).1.and_then(|it| it.line_of(flag, stage));
    }
    Finding {
        place: Some(place),
        source,
        ..advice
    }
}

/// A backend option of a compile step whose link the input does not show.
fn waiting_for_link(plan: &Recipe) -> Option<Finding> {
    let (flag, .., place) = plan
        .flags()
        .find(|(flag, stage, ..)| *stage == Stage::Compile && flag.is_for_backend())?;
    let compile = &plan.compiles[place.step];
    let mut meanings = compile.flags.iter().map(|it| it.meaning());
    let is_new_model = meanings.any(|it| it == Meaning::Model(OffloadModel::New));
    let message = format!(
        "`{}` has no effect at a compile step: the old offload model takes backend options from the link alone",
        flag.text()
    );
    let finding = Finding::warning(Rule::Ineffective, message)
        .about(flag.text())
        .at(Some(place));
    (!is_new_model && !compile.finishes_device_code())
        .then(|| finding.with_fix("see that the link has it, which the input does not show"))
}
