//! Finding the best candidate for one link, and having it really built.

use fwdcheck_core::Scenario;
use fwdcheck_core::program::Program;
use fwdcheck_rules::{
    Change, ChangeKind, Finding, Rule, Verdict, compare, is_implied_option, runs, settings,
};
use fwdcheck_toolchain::{Evaluation, Question, Side, Toolchain, ToolchainError};

use super::calls::{self, Original};
use super::candidates::{Candidate, Pins, candidates};
use super::moves::Move;
use crate::audit::Basis;
use crate::audit::diagnosis::is_jit;
use crate::audit::judge::{self, Judged};
use crate::audit::plan::Recipe;

/// How many candidates are confirmed. On a real compiler, each takes a few seconds.
const MAX_TRIES: usize = 24;

#[derive(Clone)]
pub struct Fix {
    pub plan: Recipe,
    pub(super) moves: Vec<&'static Move>,
    /// What was done about today's mistakes.
    repairs: Vec<String>,
    /// What still changes.
    left: Vec<Change>,
    pub basis: Basis,
}

#[derive(Clone)]
pub enum Found {
    /// The flags keep their meaning, or have none to keep.
    Unneeded,
    Fix(Fix),
    /// Nothing changes but JIT images, and no flags are known for those.
    OnlyJit,
    Nothing,
    /// There is a fix, but it would break another link that takes the same objects.
    Blocked,
}

impl Found {
    /// How much of the old meaning the link then has on the new side.
    pub(super) fn grade(&self) -> u8 {
        match self {
            Self::Unneeded => 2,
            Self::Fix(fix) => {
                u8::from(fix.left.iter().all(is_of_jit)) + u8::from(fix.left.is_empty())
            }
            Self::OnlyJit => 1,
            Self::Nothing | Self::Blocked => 0,
        }
    }

    /// Why it has no rewrite, or only a partial one.
    pub fn shortcoming(&self) -> Option<&'static str> {
        const JIT: &str = "no flag gives a JIT image these options in the new offload model";
        match self {
            Self::Unneeded => None,
            Self::Fix(fix) if fix.left.is_empty() => None,
            Self::Fix(fix) if fix.left.iter().all(is_of_jit) => Some(JIT),
            Self::OnlyJit => Some(JIT),
            Self::Nothing | Self::Fix(_) => {
                Some("none of the known changes of flags gives the same program before and after")
            }
            Self::Blocked => Some(
                "each fix changes objects that another target links too, and would break that one",
            ),
        }
    }
}

impl Fix {
    /// For a command whose fault is not in its flags, but in their quotes or in the tool that gets them.
    pub fn keeping_flags(judged: &Judged) -> Self {
        Self {
            plan: judged.plan.clone(),
            moves: Vec::new(),
            repairs: Vec::new(),
            left: judged.judgement.changes.clone(),
            basis: Basis::Model,
        }
    }

    pub fn advice(&self) -> impl Iterator<Item = String> {
        let of_moves = self.moves.iter().map(|step| step.advice.to_owned());
        self.repairs.iter().cloned().chain(of_moves)
    }

    pub fn caveats(&self) -> Vec<String> {
        let of_moves = self.moves.iter().filter_map(|step| step.caveat);
        let left = self.left.iter().map(|it| it.message.as_str());
        of_moves.chain(left).map(str::to_owned).collect()
    }
}

fn is_of_jit(change: &Change) -> bool {
    is_jit(&change.device) && change.kind > ChangeKind::DeviceGained
}

fn basis(is_built: bool, question: &Question) -> Basis {
    match (is_built, question.has_real()) {
        (true, _) => Basis::Built,
        (_, true) => Basis::Traced,
        _ => Basis::Model,
    }
}

fn is_pinned_as_is(plan: &Recipe, pins: Pins) -> bool {
    let mut pairs = pins.iter().zip(&plan.compiles);
    pairs.all(|(pin, own)| pin.is_none_or(|it| it == own))
}

/// Whether `inspect` would find an option twice in it.
fn repeats_an_option(program: &Program) -> bool {
    let has_repeat = |text: &String| {
        let mut seen = std::collections::HashSet::new();
        settings(text)
            .into_iter()
            .any(|it| !is_implied_option(&it) && !seen.insert(it))
    };
    let mut builds = program.images.iter().flat_map(|it| &it.builds);
    builds.any(|it| has_repeat(&it.options))
}

/// How a candidate that keeps the old meaning falls short. Less is better.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Shortfall {
    /// An audit of it has an error, as that of the original does.
    keeps_error: bool,
    changes_jit: bool,
    repeats_an_option: bool,
    /// It would fail under `-Werror`, as the original does.
    warns: bool,
    /// It would on the new side alone.
    warns_anew: bool,
}

/// What the original gives on the old side, by the jobs of one pair of toolchains.
struct Goal<'a> {
    question: Question<'a>,
    program: Program,
    warnings: Vec<String>,
    /// Those that an audit of the original names.
    rules: Vec<Rule>,
}

pub fn search(question: &Question, judged: &Judged, pins: Pins) -> Result<Found, ToolchainError> {
    let Some((mended, repairs)) = judged.repaired.as_deref() else {
        return search_from(question, judged, pins);
    };
    let mut fix = match search_from(question, mended, pins)? {
        Found::Fix(fix) => fix,
        _ if is_pinned_as_is(&mended.plan, pins) => Fix {
            basis: basis(mended.before.built.is_some(), question),
            ..Fix::keeping_flags(mended)
        },
        other => return Ok(other),
    };
    fix.repairs.clone_from(repairs);
    Ok(Found::Fix(fix))
}

fn search_from(question: &Question, judged: &Judged, pins: Pins) -> Result<Found, ToolchainError> {
    let (plan, before) = (&judged.plan, &judged.before);
    let is_pinned_as_is = is_pinned_as_is(plan, pins);
    match (judged.judgement.verdict, is_pinned_as_is) {
        (Verdict::Changed | Verdict::Fails, _) | (Verdict::Same, false) => {}
        (Verdict::Same, _) if !runs::misdirected(before.program()).is_empty() => {}
        (_, true) => return Ok(Found::Unneeded),
        (_, false) => return Ok(Found::Nothing),
    }
    let mut by_jobs = *question;
    by_jobs.evaluator.explains = false;
    by_jobs.evaluator.builds = false;
    let goal = Goal::new(by_jobs, before, judged.warnings.clone())?;
    let known = question
        .evaluator
        .known_part(&before.scenario, &before.trace);
    let original = Original {
        calls: calls::of(&known),
        ocloc: question.evaluator.ocloc,
    };
    // A real release's model sifts the candidates first, in a thousandth of the time.
    let model_of = |toolchain: &Toolchain| toolchain.release().map(Toolchain::from);
    let model = model_of(question.evaluator.toolchain);
    let against_model = question.against.and_then(model_of);
    let mut sieve = None;
    if let Some(model) = &model
        && question.has_real()
        && against_model.is_some() == question.against.is_some()
    {
        let mut on_model = by_jobs;
        on_model.evaluator.toolchain = model;
        on_model.against = against_model.as_ref();
        let [old, new] = on_model.evaluate_both(&plan.scenario())?;
        sieve = Some(Goal::new(on_model, &old, judge::warnings(&old, &new))?);
    }

    let mut all = candidates(plan, pins, &original);
    if question.has_real() && sieve.is_none() {
        all.truncate(MAX_TRIES);
    }
    let (mut tries, mut is_only_jit, mut deferred) = (0..MAX_TRIES, false, Vec::new());
    let mut confirmed = |candidate: &Candidate| match tries.next() {
        Some(_) => goal.confirm(candidate, judged, question),
        None => Ok(None),
    };
    let sieve = sieve.as_ref().unwrap_or(&goal);
    for (index, candidate) in all.iter().enumerate() {
        let Some((shortfall, _)) = sieve.met_by(&candidate.plan.scenario())? else {
            continue;
        };
        if index == 0 && is_pinned_as_is {
            is_only_jit = shortfall.changes_jit;
        } else if shortfall != Shortfall::default() {
            deferred.push((shortfall, candidate));
        } else if let Some(fix) = confirmed(candidate)? {
            return Ok(Found::Fix(fix));
        }
    }
    // What loses nothing outranks what is free of today's warnings.
    deferred.sort_by_key(|(it, candidate)| {
        (
            it.keeps_error,
            it.changes_jit,
            it.repeats_an_option,
            it.warns_anew,
            candidate.caveats() > 0,
            it.warns,
        )
    });
    deferred.retain(|(it, _)| !(it.changes_jit && is_only_jit));
    for (_, candidate) in deferred {
        if let Some(fix) = confirmed(candidate)? {
            return Ok(Found::Fix(fix));
        }
    }
    Ok(if is_only_jit {
        Found::OnlyJit
    } else {
        Found::Nothing
    })
}

impl<'a> Goal<'a> {
    fn new(
        question: Question<'a>,
        old: &Evaluation,
        warnings: Vec<String>,
    ) -> Result<Self, ToolchainError> {
        let advice = question.evaluator.advise(old)?;
        Ok(Self {
            question,
            program: old.program.clone(),
            warnings,
            rules: advice.iter().map(|it| it.rule).collect(),
        })
    }

    /// Also gives what still changes for JIT images.
    fn met_by(
        &self,
        scenario: &Scenario,
    ) -> Result<Option<(Shortfall, Vec<Change>)>, ToolchainError> {
        let new = self.question.evaluate(scenario, Side::After)?;
        let Some(left) = self.jit_changes(&self.program, &new.program) else {
            return Ok(None);
        };
        let old = self.question.evaluate(scenario, Side::Before)?;
        let warnings = judge::warnings(&old, &new);
        let has_new_warning = warnings.iter().any(|it| !self.warnings.contains(it));
        if has_new_warning || !self.is_same(&self.program, &old.program) {
            return Ok(None);
        }
        let advice = self.question.evaluator.advise(&old)?;
        let of_gpus = new.report.findings.iter().filter(|it| !is_jit(&it.device));
        let shortfall = Shortfall {
            keeps_error: advice.iter().chain(of_gpus).any(Finding::is_error),
            changes_jit: !left.is_empty(),
            repeats_an_option: repeats_an_option(&old.program) || repeats_an_option(&new.program),
            warns: !warnings.is_empty(),
            warns_anew: old.trace.warnings.is_empty() && !new.trace.warnings.is_empty(),
        };
        let has_new_fault = advice.iter().any(|it| !self.rules.contains(&it.rule));
        Ok((!has_new_fault).then_some((shortfall, left)))
    }

    /// On a real compiler, the programs that it builds of the candidate have to equal the old one.
    fn confirm(
        &self,
        candidate: &Candidate,
        judged: &Judged,
        question: &Question,
    ) -> Result<Option<Fix>, ToolchainError> {
        let scenario = candidate.plan.scenario();
        let Some((_, mut left)) = self.met_by(&scenario)? else {
            return Ok(None);
        };
        let mut is_built = false;
        if let Some(before) = &judged.before.built
            && let [Some(old), Some(new)] = question.evaluate_both(&scenario)?.map(|it| it.built)
        {
            match self.jit_changes(before, &new) {
                Some(seen) if self.is_same(before, &old) => (left, is_built) = (seen, true),
                _ => return Ok(None),
            }
        }
        let Candidate { plan, moves } = candidate.clone();
        Ok(Some(Fix {
            plan,
            moves,
            repairs: Vec::new(),
            left,
            basis: basis(is_built, question),
        }))
    }

    fn is_same(&self, old: &Program, new: &Program) -> bool {
        self.jit_changes(old, new).is_some_and(|it| it.is_empty())
    }

    /// How `new` is worse, if that is only in the options of JIT images, and each of its GPUs is handed its own code.
    fn jit_changes(&self, old: &Program, new: &Program) -> Option<Vec<Change>> {
        let mut changes = compare(old, new, &self.question.evaluator.wanted.gpus()).changes;
        changes.retain(|it| it.kind != ChangeKind::GpuMended);
        (changes.iter().all(is_of_jit) && runs::misdirected(new).is_empty()).then_some(changes)
    }
}
