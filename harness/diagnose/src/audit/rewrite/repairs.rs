//! Mending what is wrong with the flags today, so that a rewrite keeps what was meant and not the mistake.

use fwdcheck_core::flags::{Flag as Parsed, Syntax};
use fwdcheck_core::{Triple, words};
use fwdcheck_ocloc::{Ocloc, arity};
use fwdcheck_rules::{Finding, Repair, Rule};
use fwdcheck_toolchain::{Evaluator, ToolchainError};

use super::calls::{self, OclocOption};
use super::candidates::as_patched;
use super::targets::{GENERIC_GPU, is_alias, is_generic_gpu, rename_targets};
use crate::audit::flags::{Flag, FlagSet, Relevance, relevance};
use crate::audit::plan::Recipe;

/// One mistake may hide the next.
const MAX_REPAIRS: usize = 8;

/// A flag that only has no effect is left alone: to give it one would change the program.
fn is_due(finding: &&Finding) -> bool {
    finding.repair.is_some() && (finding.is_error() || finding.rule == Rule::OclocOptionInJit)
}

/// `plan` without the faults in `advice`, and what was done. Nothing unless it then builds.
pub fn repaired(
    plan: &Recipe,
    advice: &[Finding],
    evaluator: Evaluator,
) -> Result<Option<(Recipe, Vec<String>)>, ToolchainError> {
    let evaluator = Evaluator::new(evaluator.toolchain, evaluator.ocloc);
    let (mut mended, mut advice, mut done, mut builds) =
        (plan.clone(), advice.to_vec(), Vec::new(), false);
    while let Some(finding) = advice.iter().find(is_due) {
        let before = mended.clone();
        apply(&mut mended, finding);
        if mended == before || done.len() == MAX_REPAIRS {
            return Ok(None);
        }
        done.push(finding.fix.clone().unwrap_or_default());
        for (set, (_, before)) in mended.sets_mut().zip(plan.stages()) {
            as_patched(set, before);
        }
        let evaluation = evaluator.evaluate(&mended.scenario())?;
        builds = evaluation.program().builds() && evaluation.inconclusive().is_none();
        advice = evaluator.advise(&evaluation)?;
    }
    Ok(builds.then_some((mended, done)))
}

fn apply(plan: &mut Recipe, finding: &Finding) {
    let blamed = plan
        .flags()
        .find(|(.., place)| Some(*place) == finding.flag)
        .map(|(flag, ..)| flag.clone());
    match (&finding.repair, blamed) {
        (Some(Repair::Replace { old, new }), _) => replace(plan, old, new),
        (Some(Repair::Split(args)), Some(blamed)) => {
            let parts = flags_of(args);
            let split = |it: Flag| {
                if it == blamed {
                    parts.clone()
                } else {
                    vec![it]
                }
            };
            for set in plan.sets_mut() {
                set.flags = set.flags.drain(..).flat_map(split).collect();
            }
        }
        (Some(Repair::GiveToLink), Some(blamed)) if let Some(link) = &mut plan.link => {
            link.flags.push(blamed)
        }
        (Some(Repair::LinkAllTargets), _) => link_all_targets(plan),
        (Some(Repair::AddressToGpu), _) => plan.sets_mut().for_each(address_to_gpu),
        (Some(Repair::BuildAot(device)), _) => build_aot(plan, device),
        (Some(Repair::RemoveDevice), _) => {
            edit_options(plan, |it| (!it.is("-device")).then_some(it))
        }
        (Some(Repair::GiveToDriver(word)), _)
            if Parsed::alone(word).is_some_and(|it| relevance(&it) == Relevance::Judged) =>
        {
            replace(plan, &format!("-options {word}"), "");
            replace(plan, word, "");
            plan.sets_mut()
                .for_each(|it| it.flags.push(Flag::switch(word)));
        }
        (Some(Repair::NameLibraries), _) => plan.has_exact_names = false,
        _ => {}
    }
}

fn flags_of(mut args: &[String]) -> Vec<Flag> {
    let mut flags = Vec::new();
    while let Some(name) = args.split_off_first() {
        let parsed = Syntax::Gnu
            .flag(name, args.first().map(String::as_str))
            .filter(|it| name.starts_with('-') && relevance(it) == Relevance::Judged);
        flags.extend(parsed.map(|it| Flag {
            value: it.separate.and_then(|_| args.split_off_first()).cloned(),
            ..Flag::switch(name)
        }));
    }
    flags
}

fn replace(plan: &mut Recipe, old: &str, new: &str) {
    rename_targets(plan, |it| (it == old).then_some(new));
    let is_in_word = |c: char| c.is_alphanumeric() || "-_".contains(c);
    for set in plan.sets_mut() {
        let for_backends = set.flags.iter_mut().filter(|it| it.is_for_backend());
        for value in for_backends.filter_map(|it| it.value.as_mut()) {
            let whole = value.match_indices(old).find(|(at, _)| {
                !value[..*at].ends_with(is_in_word)
                    && !value[at + old.len()..].starts_with(is_in_word)
            });
            if let Some((at, _)) = whole {
                value.replace_range(at..at + old.len(), new);
                *value = value.trim().to_owned();
            }
        }
        set.remove(|it| it.is_for_backend() && it.value.as_deref() == Some(""));
    }
}

fn edit_options(plan: &mut Recipe, edit: impl Fn(OclocOption) -> Option<OclocOption>) {
    for set in plan.sets_mut() {
        set.flags.retain_mut(|flag| {
            if flag.is_for_backend() && flag.value.is_some() {
                let options = calls::options_of([&*flag]);
                let edited = Vec::from_iter(options.iter().cloned().filter_map(&edit));
                if edited != options {
                    flag.value = Some(calls::value(&edited));
                    return !edited.is_empty();
                }
            }
            true
        });
    }
}

fn set_targets(set: &mut FlagSet, targets: &[&str]) {
    set.remove(|it| it.targets().is_some());
    let flag = Flag::switch(format!("-fsycl-targets={}", targets.join(",")));
    set.flags.push(flag);
}

fn link_all_targets(plan: &mut Recipe) {
    let sets = Vec::from_iter(plan.link.iter().chain(&plan.compiles).cloned());
    let mut all = Vec::new();
    for target in sets.iter().flat_map(FlagSet::targets) {
        all.extend((!all.contains(&target)).then_some(target));
    }
    plan.link.iter_mut().for_each(|it| set_targets(it, &all));
}

fn is_oclocs(option: &OclocOption) -> bool {
    arity(Ocloc::usual(), &option.head[0]).is_some() && !option.head[0].starts_with("-cl-")
}

fn is_jit(target: &str) -> bool {
    Triple::parse(target).is_some_and(Triple::is_jit)
}

/// A JIT image keeps the build options that stood among ocloc's.
fn address_to_gpu(set: &mut FlagSet) {
    let targets = Vec::from_iter(set.targets().into_iter().map(str::to_owned));
    let has_generic = targets.iter().any(|it| is_generic_gpu(it));
    let is_gpu = if has_generic {
        is_generic_gpu
    } else {
        is_alias
    };
    let gpus = Vec::from_iter(targets.iter().filter(|it| is_gpu(it)));
    let jit = targets.iter().map(String::as_str).find(|it| is_jit(it));
    let is_loose = |flag: &mut Flag| {
        let names_device = || flag.tokens().iter().any(|it| it == "-device");
        let is_misaddressed = |addressee| Some(addressee) == jit && names_device();
        !gpus.is_empty() && flag.is_for_backend() && flag.addressee().is_none_or(is_misaddressed)
    };
    let loose = Vec::from_iter(set.flags.extract_if(.., is_loose));
    let value = match &loose[..] {
        [] => return,
        [only] if let Some(value) = &only.value => value.clone(),
        _ => words::join_gnu(&Vec::from_iter(loose.iter().flat_map(Flag::tokens))),
    };
    set.flags
        .extend(gpus.iter().map(|it| Flag::for_backend(it, &value)));
    let reached_jit = |it: &Flag| it.name.starts_with("-Xs") && !it.name.starts_with("-Xsycl");
    let mut options = calls::options_of(&loose);
    options.retain(|it| it.is("-options"));
    let for_jit = Vec::from_iter(options.into_iter().flat_map(|it| it.listed));
    if let Some(jit) = jit
        && loose.iter().all(reached_jit)
        && !for_jit.is_empty()
    {
        set.flags.push(Flag::for_backend(jit, for_jit.join(" ")));
    }
}

fn build_aot(plan: &mut Recipe, device: &str) {
    edit_options(plan, |option| match is_oclocs(&option) {
        _ if option.is("-device") || option.head[0].starts_with("--offload-arch=") => None,
        true => Some(option),
        false => Some(OclocOption {
            head: vec!["-options".to_owned()],
            listed: option.head,
        }),
    });
    rename_targets(plan, |it| is_jit(it).then_some(GENERIC_GPU));
    for set in plan.sets_mut() {
        let before = set.clone();
        if !before.targets().into_iter().any(is_generic_gpu) {
            set_targets(set, &[before.targets(), vec![GENERIC_GPU]].concat());
        }
    }
    let value = calls::value(&[OclocOption::device(device.to_owned())]);
    if let Some(link) = &mut plan.link {
        link.flags.push(Flag::for_backend(GENERIC_GPU, value));
    }
}
