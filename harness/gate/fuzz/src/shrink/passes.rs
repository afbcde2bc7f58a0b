//! The candidates that the greedy pass tries.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use fwdcheck_core::flags::{Carrier, Flag, InputKind, Meaning, Setting, Stop, Syntax, Token, lex};
use fwdcheck_core::{ArchiveStep, Command, Step, words};
use fwdcheck_ocloc::Ocloc;
use regex::{Captures, Regex};

/// The flags of a step that it is a build without, each with the place of its arguments.
fn flags(step: &Step) -> impl Iterator<Item = (Flag<'_>, Range<usize>)> {
    let step = match step.archive() {
        Some(_) => &[],
        None => &step[..],
    };
    lex(step, Syntax::of(step)).filter_map(|token| {
        let Token::Flag(flag) = token else {
            return None;
        };
        let is_essential = flag.typed == fwdcheck_core::flags::CL_MODE
            || matches!(
                flag.meaning(),
                Meaning::Set(Setting::Sycl, true) | Meaning::Stop(Stop::Object) | Meaning::Output
            );
        let end = flag.index + 1 + usize::from(flag.separate.is_some());
        (!is_essential).then_some((flag, flag.index..end))
    })
}

/// The flags that may be dropped. No model needs `-nogpulib`, but without CUDA or ROCm a real
/// compiler does, and a shrunk line has to run there too.
fn optional_flags(step: &Step) -> impl Iterator<Item = (Flag<'_>, Range<usize>)> {
    let mut lists = flags(step).filter(|(flag, _)| is_target_list(flag));
    let has_other_vendor =
        lists.any(|(it, _)| it.joined.contains("sm_") || it.joined.contains("gfx"));
    flags(step).filter(move |(it, _)| {
        !(has_other_vendor && it.meaning() == Meaning::WithoutVendorLibraries)
    })
}

fn is_target_list(flag: &Flag) -> bool {
    matches!(flag.meaning(), Meaning::Targets | Meaning::AddArches)
}

fn without_flags(steps: &[Step], unwanted: impl Fn(&Flag) -> bool) -> Vec<Step> {
    let shorten = |step: &Step| {
        let spans: Vec<_> = flags(step).filter(|(flag, _)| unwanted(flag)).collect();
        let is_kept = |(at, _): &(usize, _)| !spans.iter().any(|(_, span)| span.contains(at));
        let kept = step.iter().enumerate().filter(is_kept);
        kept.map(|(_, arg)| arg).collect()
    };
    steps.iter().map(shorten).collect()
}

fn without<T: Clone>(items: &[T], span: Range<usize>) -> Vec<T> {
    [&items[..span.start], &items[span.end..]].concat()
}

/// Each part of `list`, with what is left without it. Nothing if it has only one.
fn one_part_less<'a>(list: &'a str, separator: &str) -> Vec<(&'a str, String)> {
    let parts: Vec<_> = list.split(separator).collect();
    let less = |at: usize| (parts[at], without(&parts, at..at + 1).join(separator));
    (0..parts.len())
        .filter(|_| parts.len() > 1)
        .map(less)
        .collect()
}

fn map_args(steps: &[Step], change: impl Fn(&str) -> String) -> Vec<Step> {
    let step = |step: &Step| step.iter().map(|arg| change(arg)).collect();
    steps.iter().map(step).collect()
}

/// One step's flags on a single source; the steps without the last; an archive's member in its place.
pub fn fewer_steps(steps: &[Step]) -> Vec<Vec<Step>> {
    let mut candidates = Vec::new();
    for (index, step) in steps.iter().enumerate().rev() {
        let line = match step.command() {
            Command::Compiler(line) => line,
            &Command::Archiver(ArchiveStep { archive, members }) => {
                let unpacked = |arg: &str| match members {
                    [member, ..] if arg == archive => member.clone(),
                    _ => arg.to_owned(),
                };
                candidates.push(map_args(&without(steps, index..index + 1), unpacked));
                continue;
            }
        };
        let flags = flags(step).flat_map(|(_, span)| &step[span]);
        let alone = ["-fsycl"].into_iter().chain(flags.map(String::as_str));
        candidates.push(vec![alone.chain(["a.cpp"]).map(str::to_owned).collect()]);
        let inputs = &line.files.inputs;
        for input in inputs.iter().filter(|_| inputs.len() > 1) {
            let mut rest = steps.to_vec();
            rest[index] = step.iter().filter(|arg| *arg != input.path).collect();
            if input.kind != InputKind::Source {
                rest.retain(|step| {
                    step.invocation()
                        .is_none_or(|it| it.files.output != Some(input.path))
                });
            }
            candidates.push(rest);
        }
    }
    candidates.retain(|candidate| candidate != steps && !candidate.is_empty());
    candidates
}

/// Each target of a list gone, with the flags that name it and without.
pub fn fewer_targets(steps: &[Step]) -> Vec<Vec<Step>> {
    let mut candidates = Vec::new();
    let all = steps.iter().flat_map(flags);
    for (list, _) in all.filter(|(it, _)| is_target_list(it)) {
        for (target, rest) in one_part_less(list.joined, ",") {
            let shorter = map_args(steps, |other| match other == list.typed {
                true => [list.name, &rest].concat(),
                false => other.to_owned(),
            });
            candidates.push(without_flags(&shorter, |it| it.addressee() == Some(target)));
            candidates.push(shorter);
        }
    }
    candidates
}

/// Each flag gone from every step that has it.
pub fn fewer_flags(steps: &[Step]) -> Vec<Vec<Step>> {
    let is_same = |a: &Flag, b: &Flag| (a.typed, a.separate) == (b.typed, b.separate);
    let shorten = |(flag, _)| without_flags(steps, |it| is_same(it, &flag));
    steps.iter().flat_map(optional_flags).map(shorten).collect()
}

/// Steps that differ in their model or targets would be another kind of scenario, so those stay.
pub fn fewer_flags_in_one_step(steps: &[Step]) -> Vec<Vec<Step>> {
    let mut candidates = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        for (flag, span) in optional_flags(step) {
            if !matches!(flag.meaning(), Meaning::Model(_)) && !is_target_list(&flag) {
                let mut rest = steps.to_vec();
                rest[index] = without(step, span).into();
                candidates.push(rest);
            }
        }
    }
    candidates
}

/// Each backend value with one option, word or list item less.
pub fn fewer_words(steps: &[Step]) -> Vec<Vec<Step>> {
    let mut candidates = Vec::new();
    for (flag, _) in steps.iter().flat_map(flags) {
        if let (Meaning::Forward(carrier), Some(value)) = (flag.meaning(), flag.separate)
            && carrier <= Carrier::Linker
        {
            for shorter in shorter_values(value) {
                let replace = |arg: &str| if arg == value { &shorter } else { arg }.to_owned();
                candidates.push(map_args(steps, replace));
            }
        }
    }
    candidates
}

fn shorter_values(value: &str) -> Vec<String> {
    let tokens = words::split_gnu(value);
    let mut shorter = Vec::new();
    let mut start = 0;
    while let Some(option) = tokens.get(start) {
        let values = fwdcheck_ocloc::arity(Ocloc::usual(), option).unwrap_or(0);
        let end = tokens.len().min(start + 1 + values);
        shorter.push(without(&tokens, start..end));
        let separator = if option == "-device" { "," } else { " " };
        shorter.extend(with_one_part_less(&tokens, end - 1, separator));
        start = end;
    }
    shorter.retain(|tokens| !tokens.is_empty() && !tokens.contains(&String::new()));
    // Last, the same words with plain spacing and quoting.
    shorter.push(tokens);
    shorter.iter().map(|it| words::join_gnu(it)).collect()
}

/// Each unusual spelling replaced by the commonest of its kind, wherever it stands.
pub fn plainer_words(steps: &[Step]) -> Vec<Vec<Step>> {
    const PLAIN_GPUS: &[&str] = &["pvc", "dg1", "tgllp"];
    // The first group is what gets replaced. A replacement is never traded for a later one.
    #[rustfmt::skip]
    const PLAINER: &[(&str, &[&str])] = &[
        (r"spir64\w*(-unknown-unknown[\w-]*)", &[""]),
        (r"intel_gpu_(\w+)", PLAIN_GPUS),
        (r"-device ([^\s,]+)", PLAIN_GPUS),
        (r"-device \S+,([^\s,]+)", PLAIN_GPUS),
        (r"(-internal_options|-device_options \S+) ", &["-options"]),
        (r"-DM\d+(=[\w,:=]+)", &[""]),
        (r"^-Xsycl-target-(linker)", &["backend"]),
    ];
    static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
        let compile = |(pattern, _): &(&str, _)| Regex::new(pattern).expect("a valid pattern");
        PLAINER.iter().map(compile).collect()
    });
    let mut candidates = Vec::new();
    for (pattern, (_, replacements)) in PATTERNS.iter().zip(PLAINER) {
        let args = steps.iter().flatten();
        for found in args.flat_map(|arg| pattern.captures_iter(arg)) {
            for replacement in replacements.iter().take_while(|&&plain| plain != &found[1]) {
                // Two GPUs that became one would make another, and a confusing, example.
                let is_taken = steps.iter().flatten().any(|arg| arg.contains(replacement));
                if is_taken && PLAIN_GPUS.contains(replacement) {
                    continue;
                }
                let replace = |other: &Captures| {
                    let (whole, part) = (other.get_match(), other.get(1).expect("one group"));
                    let mut text = whole.as_str().to_owned();
                    if part.as_str() == &found[1] {
                        let start = part.start() - whole.start();
                        text.replace_range(start..start + part.len(), replacement);
                    }
                    text
                };
                candidates.push(map_args(steps, |arg| {
                    pattern.replace_all(arg, replace).into()
                }));
            }
        }
    }
    candidates
}

pub fn renumbered_marks(steps: &[Step]) -> Vec<Vec<Step>> {
    static MARK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"DM\d+").expect("a valid pattern"));
    let mut numbers = HashMap::new();
    for mark in steps.iter().flatten().flat_map(|arg| MARK.find_iter(arg)) {
        let next = numbers.len() + 1;
        numbers.entry(mark.as_str()).or_insert(next);
    }
    let renumber = |mark: &Captures| format!("DM{}", numbers[&mark[0]]);
    vec![map_args(steps, |arg| {
        MARK.replace_all(arg, renumber).into()
    })]
}

/// One step without an option and its values, or without an item of a list.
pub fn fewer_arguments(steps: &[Step]) -> Vec<Vec<Step>> {
    let [args] = steps else { return Vec::new() };
    let mut candidates = Vec::new();
    for length in [2, 3, 1].into_iter().filter(|length| *length < args.len()) {
        let starts =
            (0..=args.len() - length).filter(|&at| length == 1 || args[at].starts_with('-'));
        candidates.extend(starts.map(|at| without(args, at..at + length)));
    }
    for at in 0..args.len() {
        candidates.extend(with_one_part_less(args, at, ","));
    }
    candidates.into_iter().map(|it| vec![it.into()]).collect()
}

/// `words`, with each part of the one at `at` left out in turn.
fn with_one_part_less(words: &[String], at: usize, separator: &str) -> Vec<Vec<String>> {
    let replaced = |(_, rest)| [&words[..at], &[rest], &words[at + 1..]].concat();
    let shorter = one_part_less(&words[at], separator);
    shorter.into_iter().map(replaced).collect()
}
