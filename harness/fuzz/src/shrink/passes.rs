//! The candidates that the greedy pass tries.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use fwdcheck_trace::command_line::{self, Files, InputKind};
use fwdcheck_trace::{ArchiveStep, OffloadModel, Step, words};
use regex::{Captures, Regex};

use crate::generate::build::WITHOUT_VENDOR_LIBRARIES;

/// The flags of a step, each with its value.
fn flag_spans(step: &[String]) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    let mut start = 0;
    while ArchiveStep::of(step).is_none() && start < step.len() {
        let length = 1 + usize::from(command_line::takes_separate_value(&step[start]));
        let end = step.len().min(start + length);
        let is_essential = ["-fsycl", "-c", "-o"].contains(&step[start].as_str());
        if step[start].starts_with('-') && !is_essential {
            spans.push(start..end);
        }
        start = end;
    }
    spans
}

/// The flags that may be dropped. No model needs `-nogpulib`, but without CUDA or ROCm a real
/// compiler does, and a shrunk line has to run there too.
fn optional_flag_spans(step: &[String]) -> Vec<Range<usize>> {
    let has_other_vendor = step
        .iter()
        .filter_map(|arg| target_list(arg))
        .any(|(_, list)| list.contains("sm_") || list.contains("gfx"));
    let mut spans = flag_spans(step);
    spans.retain(|span| {
        !(has_other_vendor && WITHOUT_VENDOR_LIBRARIES.contains(&step[span.start].as_str()))
    });
    spans
}

fn without_flags(step: &[String], unwanted: impl Fn(&[String]) -> bool) -> Step {
    let mut rest = step.to_vec();
    for span in flag_spans(step).into_iter().rev() {
        if unwanted(&step[span.clone()]) {
            rest.drain(span);
        }
    }
    rest
}

fn map_args(steps: &[Step], change: impl Fn(&str) -> String) -> Vec<Step> {
    let step = |step: &Step| step.iter().map(|arg| change(arg)).collect();
    steps.iter().map(step).collect()
}

/// One step's flags on a single source; the steps without the last; an archive's member in its place.
pub fn fewer_steps(steps: &[Step]) -> Vec<Vec<Step>> {
    let mut candidates = Vec::new();
    for (index, step) in steps.iter().enumerate().rev() {
        let others = || [&steps[..index], &steps[index + 1..]].concat();
        if let Some(ArchiveStep { archive, members }) = ArchiveStep::of(step) {
            let unpacked = |arg: &str| match members {
                [member, ..] if arg == archive => member.clone(),
                _ => arg.to_owned(),
            };
            candidates.push(map_args(&others(), unpacked));
            continue;
        }
        let flags = flag_spans(step).into_iter().flat_map(|span| &step[span]);
        let alone = ["-fsycl"].into_iter().chain(flags.map(String::as_str));
        candidates.push(vec![alone.chain(["a.cpp"]).map(str::to_owned).collect()]);
        let inputs = Files::of(step).inputs;
        for input in inputs.iter().filter(|_| inputs.len() > 1) {
            let mut rest = steps.to_vec();
            rest[index].retain(|arg| arg != input.path);
            if input.kind != InputKind::Source {
                rest.retain(|step| Files::of(step).output != Some(input.path));
            }
            candidates.push(rest);
        }
    }
    candidates.retain(|candidate| candidate != steps && !candidate.is_empty());
    candidates
}

const TARGET_LISTS: [&str; 2] = ["-fsycl-targets=", "--offload-arch="];

fn target_list(arg: &str) -> Option<(&'static str, &str)> {
    let of_flag = |flag| Some((flag, arg.strip_prefix(flag)?));
    TARGET_LISTS.into_iter().find_map(of_flag)
}

/// Each target of a list gone, with the flags that name it and without.
pub fn fewer_targets(steps: &[Step]) -> Vec<Vec<Step>> {
    let mut candidates = Vec::new();
    for arg in steps.iter().flatten() {
        let Some((flag, list)) = target_list(arg).filter(|(_, list)| list.contains(',')) else {
            continue;
        };
        let targets: Vec<_> = list.split(',').collect();
        for (index, target) in targets.iter().enumerate() {
            let rest = [&targets[..index], &targets[index + 1..]]
                .concat()
                .join(",");
            let shorter = map_args(steps, |other| match other == arg {
                true => format!("{flag}{rest}"),
                false => other.to_owned(),
            });
            let names_it = |flag: &[String]| {
                flag.len() == 2
                    && flag[0]
                        .split_once('=')
                        .is_some_and(|(_, name)| name == *target)
            };
            candidates.push(
                shorter
                    .iter()
                    .map(|step| without_flags(step, names_it))
                    .collect(),
            );
            candidates.push(shorter);
        }
    }
    candidates
}

/// Each flag gone from every step that has it.
pub fn fewer_flags(steps: &[Step]) -> Vec<Vec<Step>> {
    let flags = steps.iter().flat_map(|step| {
        optional_flag_spans(step)
            .into_iter()
            .map(|span| &step[span])
    });
    let without = |flag: &[String]| {
        let step = |step: &Step| without_flags(step, |other| other == flag);
        steps.iter().map(step).collect()
    };
    flags.map(without).collect()
}

/// Steps that differ in their model or targets would be another kind of scenario, so those stay.
pub fn fewer_flags_in_one_step(steps: &[Step]) -> Vec<Vec<Step>> {
    let mut candidates = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        for span in optional_flag_spans(step) {
            let flag = &step[span.start];
            if flag != OffloadModel::New.flag() && target_list(flag).is_none() {
                let mut rest = steps.to_vec();
                rest[index].drain(span);
                candidates.push(rest);
            }
        }
    }
    candidates
}

/// Each backend value with one option, word or list item less.
pub fn fewer_words(steps: &[Step]) -> Vec<Vec<Step>> {
    let mut candidates = Vec::new();
    for step in steps {
        for span in flag_spans(step) {
            let [name, value] = &step[span] else { continue };
            if name == "-Xs" || name.starts_with("-Xsycl-target-") {
                candidates.extend(shorter_values(value).into_iter().map(|shorter| {
                    map_args(steps, |arg| {
                        if arg == value { &shorter } else { arg }.to_owned()
                    })
                }));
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
        let values = match option.as_str() {
            "-device_options" => 2,
            "-device" | "-options" | "-internal_options" | "-revision_id" | "--format" => 1,
            _ => 0,
        };
        let end = tokens.len().min(start + 1 + values);
        shorter.push([&tokens[..start], &tokens[end..]].concat());
        let separator = if option == "-device" { "," } else { " " };
        shorter.extend(with_one_part_less(&tokens, end - 1, separator));
        start = end;
    }
    shorter.retain(|tokens| !tokens.is_empty() && !tokens.contains(&String::new()));
    // Last, the same words with plain spacing and quoting.
    shorter.push(tokens);
    shorter
        .iter()
        .map(|tokens| words::join_gnu(tokens))
        .collect()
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
        for found in steps
            .iter()
            .flatten()
            .flat_map(|arg| pattern.captures_iter(arg))
        {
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
        candidates.extend(starts.map(|at| [&args[..at], &args[at + length..]].concat()));
    }
    for at in 0..args.len() {
        candidates.extend(with_one_part_less(args, at, ","));
    }
    candidates.into_iter().map(|args| vec![args]).collect()
}

/// `words`, with each part of the one at `at` left out in turn.
fn with_one_part_less(words: &[String], at: usize, separator: &str) -> Vec<Vec<String>> {
    let parts: Vec<_> = words[at].split(separator).collect();
    let without = |index: usize| {
        let mut shorter = words.to_vec();
        shorter[at] = [&parts[..index], &parts[index + 1..]]
            .concat()
            .join(separator);
        shorter
    };
    (0..parts.len())
        .filter(|_| parts.len() > 1)
        .map(without)
        .collect()
}
