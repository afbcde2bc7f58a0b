//! Making a failing scenario small: proptest's shrinking, and a greedy pass over flags and words.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use fwdcheck_trace::command_line::{self, Files, InputKind};
use fwdcheck_trace::{ArchiveStep, OffloadModel, Scenario, Step, words};
use proptest::strategy::ValueTree;
use regex::{Captures, Regex};

/// Shrinks `tree`, whose value fails, for at most `budget` calls of `fails`.
pub(crate) fn shrink_tree<T: ValueTree<Value: PartialEq>, E>(
    mut tree: T,
    budget: usize,
    mut fails: impl FnMut(&T::Value) -> Result<bool, E>,
) -> Result<T::Value, E> {
    let mut smallest = tree.current();
    let mut passed = None;
    let mut calls = 0;
    let mut moved = tree.simplify();
    while moved && calls < budget {
        // Most steps move an integer within one choice's share, and change nothing.
        let value = tree.current();
        let still_fails = value == smallest
            || (passed.as_ref() != Some(&value) && {
                calls += 1;
                fails(&value)?
            });
        moved = if still_fails {
            smallest = value;
            tree.simplify()
        } else {
            passed = Some(value);
            tree.complicate() || tree.simplify()
        };
    }
    Ok(smallest)
}

/// Drops steps, targets, flags and words for as long as `fails` holds, in at most `budget` calls.
///
/// It works on the text, so it also serves scenarios that no strategy made.
pub fn shrink_scenario<E>(
    scenario: &Scenario,
    budget: usize,
    mut fails: impl FnMut(&Scenario) -> Result<bool, E>,
) -> Result<Scenario, E> {
    const PASSES: [fn(&[Step]) -> Vec<Vec<Step>>; 7] = [
        fewer_steps,
        fewer_targets,
        fewer_flags,
        fewer_flags_in_one_step,
        fewer_words,
        plainer_words,
        renumbered_marks,
    ];
    let mut smallest = scenario.clone();
    let mut tried = HashSet::from([scenario.steps.clone()]);
    loop {
        let mut has_shrunk = false;
        for pass in PASSES {
            let mut next = 0;
            let mut candidates = pass(&smallest.steps);
            while let Some(steps) = candidates.get_mut(next).map(std::mem::take) {
                if tried.len() > budget {
                    return Ok(smallest);
                }
                let candidate = Scenario::new(&scenario.id, steps);
                if tried.insert(candidate.steps.clone()) && fails(&candidate)? {
                    (smallest, has_shrunk) = (candidate, true);
                    candidates = pass(&smallest.steps);
                } else {
                    next += 1;
                }
            }
        }
        if !has_shrunk {
            return Ok(smallest);
        }
    }
}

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
fn fewer_steps(steps: &[Step]) -> Vec<Vec<Step>> {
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
fn fewer_targets(steps: &[Step]) -> Vec<Vec<Step>> {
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
fn fewer_flags(steps: &[Step]) -> Vec<Vec<Step>> {
    let flags = steps
        .iter()
        .flat_map(|step| flag_spans(step).into_iter().map(|span| &step[span]));
    let without = |flag: &[String]| {
        let step = |step: &Step| without_flags(step, |other| other == flag);
        steps.iter().map(step).collect()
    };
    flags.map(without).collect()
}

/// Steps that differ in their model or targets would be another kind of scenario, so those stay.
fn fewer_flags_in_one_step(steps: &[Step]) -> Vec<Vec<Step>> {
    let mut candidates = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        for span in flag_spans(step) {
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
fn fewer_words(steps: &[Step]) -> Vec<Vec<Step>> {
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
        let parts: Vec<_> = tokens[end - 1].split(separator).collect();
        for index in (0..parts.len()).filter(|_| parts.len() > 1) {
            let mut tokens = tokens.clone();
            tokens[end - 1] = [&parts[..index], &parts[index + 1..]]
                .concat()
                .join(separator);
            shorter.push(tokens);
        }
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
fn plainer_words(steps: &[Step]) -> Vec<Vec<Step>> {
    // The first group is what gets replaced. A replacement is never traded for a later one.
    #[rustfmt::skip]
    const PLAINER: &[(&str, &[&str])] = &[
        (r"spir64\w*(-unknown-unknown[\w-]*)", &[""]),
        (r"intel_gpu_(\w+)", &["pvc", "dg1", "tgllp"]),
        (r"-device ([^\s,]+)", &["pvc", "dg1", "tgllp"]),
        (r"-device \S+,([^\s,]+)", &["pvc", "dg1", "tgllp"]),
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

fn renumbered_marks(steps: &[Step]) -> Vec<Vec<Step>> {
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

#[cfg(test)]
mod tests {
    use std::convert::Infallible;

    use rstest::rstest;

    use super::*;

    fn scenario(line: &str) -> Scenario {
        Scenario::new("", line.split(" && ").map(words::split_gnu).collect())
    }

    #[rstest]
    #[case::to_one_step(
        "-fsycl -g -c b.cpp -o b.o && ar rcs libb.a b.o && -fsycl -O0 -g a.cpp libb.a",
        &["-O0"],
        "-fsycl -O0 a.cpp"
    )]
    #[case::inside_a_value(
        r#"-fsycl -Xs "-device dg2,0x0BD5  -internal_options '-DM7 -DM8=1,2' -q" a.cpp"#,
        &["=1,2"],
        "-fsycl -Xs '-options -DM1=1,2' a.cpp"
    )]
    #[case::a_target_with_its_flags(
        "-fsycl -fsycl-targets=spir64,intel_gpu_rkl -Xsycl-target-linker=spir64 -DM1 \
         -Xsycl-target-linker=intel_gpu_rkl -DM5=x a.cpp",
        &["-fsycl-targets", "=x"],
        "-fsycl -fsycl-targets=intel_gpu_pvc -Xsycl-target-backend=intel_gpu_pvc -DM1=x a.cpp"
    )]
    #[case::a_flag_at_one_step(
        "-fsycl -g -c a.cpp -o a.o && -fsycl -g -c b.cpp -o b.o && -fsycl -g a.o b.o",
        &["-g a.o"],
        "-fsycl -c a.cpp -o a.o && -fsycl -g a.o"
    )]
    fn keeps_only_what_the_failure_needs(
        #[case] line: &str,
        #[case] needed: &[&str],
        #[case] expected: &str,
    ) {
        let shrunk = shrink_scenario(&scenario(line), 1000, |smaller| {
            let text = smaller.shell_line("icpx");
            Ok::<_, Infallible>(needed.iter().all(|part| text.contains(part)))
        });
        assert_eq!(shrunk, Ok(scenario(expected)));
    }

    #[test]
    fn spends_no_more_than_its_budget() {
        let (large, mut runs) = (scenario("-fsycl -g -O0 -O1 -O2 -O3 a.cpp"), 0);
        let shrunk = shrink_scenario(&large, 3, |_| {
            runs += 1;
            Ok::<_, Infallible>(false)
        });
        assert_eq!((shrunk, runs), (Ok(large), 3));
    }
}
