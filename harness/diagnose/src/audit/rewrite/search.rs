//! Finding the best candidate for one link, and having it really built.

use fwdcheck_core::Scenario;
use fwdcheck_core::program::Program;
use fwdcheck_rules::{
    Change, ChangeKind, Finding, Rule, Verdict, compare, is_implied_option, runs, settings,
};
use fwdcheck_toolchain::{Evaluation, Evaluator, Question, Side, Toolchain, ToolchainError};

use super::calls::{self, Original};
use super::candidates::{Candidate, Pins, candidates};
use super::moves::Move;
use crate::audit::Basis;
use crate::audit::judge::Judged;
use crate::audit::plan::Recipe;

/// How many candidates a real compiler is asked about, at a few seconds each.
const MAX_REAL_TRIES: usize = 24;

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
        self.repairs
            .iter()
            .cloned()
            .chain(self.moves.iter().map(|step| step.advice.to_owned()))
    }

    pub fn caveats(&self) -> Vec<String> {
        let caveats = self
            .moves
            .iter()
            .filter_map(|step| step.caveat)
            .map(str::to_owned);
        caveats
            .chain(self.left.iter().map(|it| it.message.clone()))
            .collect()
    }
}

fn is_of_jit(change: &Change) -> bool {
    change
        .device
        .as_ref()
        .is_some_and(|it| it.triple().is_jit())
        && change.kind > ChangeKind::DeviceGained
}

/// Whether `inspect` would find an option twice in it.
fn repeats_an_option(program: &Program) -> bool {
    let has_repeat = |text: &String| {
        let mut seen = std::collections::HashSet::new();
        settings(text)
            .into_iter()
            .any(|it| !is_implied_option(&it) && !seen.insert(it))
    };
    program
        .images
        .iter()
        .flat_map(|it| &it.builds)
        .any(|it| has_repeat(&it.options))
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
    let is_free = pins
        .iter()
        .zip(&mended.plan.compiles)
        .all(|(pin, own)| pin.is_none_or(|it| it == own));
    let basis = match (mended.before.built.is_some(), question.has_real()) {
        (true, _) => Basis::Built,
        (_, true) => Basis::Traced,
        _ => Basis::Model,
    };
    let fix = match search_from(question, mended, pins)? {
        Found::Fix(fix) => fix,
        _ if is_free => Fix {
            basis,
            ..Fix::keeping_flags(mended)
        },
        other => return Ok(other),
    };
    Ok(Found::Fix(Fix {
        repairs: repairs.clone(),
        ..fix
    }))
}

fn search_from(question: &Question, judged: &Judged, pins: Pins) -> Result<Found, ToolchainError> {
    let plan = &judged.plan;
    let is_pinned_as_is = pins
        .iter()
        .zip(&plan.compiles)
        .all(|(pin, own)| pin.is_none_or(|it| it == own));
    match (judged.judgement.verdict, is_pinned_as_is) {
        (Verdict::Changed | Verdict::Fails, _) | (Verdict::Same, false) => {}
        (Verdict::Same, _) if !runs::misdirected(judged.before.program()).is_empty() => {}
        (_, true) => return Ok(Found::Unneeded),
        (_, false) => return Ok(Found::Nothing),
    }
    let by_jobs = Question {
        evaluator: Evaluator {
            explains: false,
            builds: false,
            ..question.evaluator
        },
        ..*question
    };
    let goal = Goal {
        question: by_jobs,
        program: judged.before.program.clone(),
        warnings: judged.warnings.clone(),
        rules: rules_of(by_jobs, &judged.before)?,
    };
    let known = question
        .evaluator
        .known_part(&judged.before.scenario, &judged.before.trace);
    let original = Original {
        calls: calls::of(&known),
        ocloc: question.evaluator.ocloc,
    };
    // A real release's model sifts the candidates first, in a thousandth of the time.
    let model_of = |toolchain: &Toolchain| toolchain.release().map(Toolchain::from);
    let (model, against_model) = (
        model_of(question.evaluator.toolchain),
        question.against.and_then(model_of),
    );
    let model = model
        .as_ref()
        .filter(|_| question.has_real() && against_model.is_some() == question.against.is_some());
    let sieve = model.map(|toolchain| Question {
        evaluator: Evaluator {
            toolchain,
            ..by_jobs.evaluator
        },
        against: against_model.as_ref(),
    });
    let sieve = sieve.map(|it| Goal::of(plan, it)).transpose()?;

    let mut all = candidates(plan, pins, &original);
    if question.has_real() && sieve.is_none() {
        all.truncate(MAX_REAL_TRIES);
    }
    let (mut tries, mut is_only_jit, mut deferred) = (MAX_REAL_TRIES, false, Vec::new());
    let mut confirmed = |candidate: &Candidate| {
        tries = tries.saturating_sub(1);
        (tries > 0)
            .then(|| goal.confirm(candidate, judged, question))
            .transpose()
            .map(Option::flatten)
    };
    for (index, candidate) in all.iter().enumerate() {
        let Some((shortfall, _)) = sieve
            .as_ref()
            .unwrap_or(&goal)
            .met_by(&candidate.plan.scenario())?
        else {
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
            candidate.moves.iter().any(|it| it.caveat.is_some()),
            it.warns,
        )
    });
    for (_, candidate) in deferred
        .iter()
        .filter(|(it, _)| !(it.changes_jit && is_only_jit))
    {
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
    fn of(original: &Recipe, question: Question<'a>) -> Result<Self, ToolchainError> {
        let [old, new] = question.evaluate_both(&original.scenario())?;
        let rules = rules_of(question, &old)?;
        let warnings = old.trace.warnings.into_iter().chain(new.trace.warnings);
        Ok(Self {
            question,
            rules,
            program: old.program,
            warnings: warnings.map(|it| it.message).collect(),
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
        let keeps_meaning = self
            .jit_changes(&self.program, &old.program)
            .is_some_and(|it| it.is_empty());
        if !keeps_meaning
            || !old
                .trace
                .warnings
                .iter()
                .chain(&new.trace.warnings)
                .all(|it| self.warnings.contains(&it.message))
        {
            return Ok(None);
        }
        let advice = self.question.evaluator.advise(&old)?;
        let is_of_gpu = |it: &&Finding| !it.device.as_ref().is_some_and(|it| it.triple().is_jit());
        let shortfall = Shortfall {
            keeps_error: advice
                .iter()
                .chain(new.report.findings.iter().filter(is_of_gpu))
                .any(Finding::is_error),
            changes_jit: !left.is_empty(),
            repeats_an_option: repeats_an_option(&old.program) || repeats_an_option(&new.program),
            warns: !old.trace.warnings.is_empty() || !new.trace.warnings.is_empty(),
            warns_anew: old.trace.warnings.is_empty() && !new.trace.warnings.is_empty(),
        };
        Ok(advice
            .iter()
            .all(|it| self.rules.contains(&it.rule))
            .then_some((shortfall, left)))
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
        let mut basis = if question.has_real() {
            Basis::Traced
        } else {
            Basis::Model
        };
        if let Some(before) = &judged.before.built
            && let [Some(old), Some(new)] = question.evaluate_both(&scenario)?.map(|it| it.built)
        {
            match self.jit_changes(before, &new).filter(|_| {
                self.jit_changes(before, &old)
                    .is_some_and(|it| it.is_empty())
            }) {
                Some(seen) => (left, basis) = (seen, Basis::Built),
                None => return Ok(None),
            }
        }
        let Candidate { plan, moves } = candidate.clone();
        Ok(Some(Fix {
            plan,
            moves,
            repairs: Vec::new(),
            left,
            basis,
        }))
    }

    /// How `new` is worse, if that is only in the options of JIT images, and each of its GPUs is handed its own code.
    fn jit_changes(&self, old: &Program, new: &Program) -> Option<Vec<Change>> {
        let changes = compare(old, new, &self.question.evaluator.wanted.gpus())
            .changes
            .into_iter();
        changes
            .filter(|it| it.kind != ChangeKind::GpuMended)
            .map(|it| is_of_jit(&it).then_some(it))
            .collect::<Option<_>>()
            .filter(|_| runs::misdirected(new).is_empty())
    }
}

fn rules_of(question: Question, original: &Evaluation) -> Result<Vec<Rule>, ToolchainError> {
    Ok(question
        .evaluator
        .advise(original)?
        .iter()
        .map(|it| it.rule)
        .collect())
}
