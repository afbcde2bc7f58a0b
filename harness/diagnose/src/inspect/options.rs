//! Findings on the options that images and GPU binaries record.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;
use fwdcheck_core::program::Image;
use fwdcheck_core::{Triple, words};
use fwdcheck_ocloc::Ocloc;
use fwdcheck_rules::wanted::gpus_named;
use fwdcheck_rules::{Detail, Finding, Rule, in_backticks, is_implied_option, settings};

use crate::inspect::coverage::{Coverage, Receiver, Row, Stage};

const OLD_MODEL: &str = "`--no-offload-new-driver`";

pub(crate) fn findings(images: &[Image], coverage: &Coverage<'_>) -> Vec<Finding> {
    let mut faults = BTreeMap::<Fault, BTreeSet<&Receiver>>::new();
    // An object's options are still arguments of a tool, and are judged once it is linked.
    let linked = |row: &&Row| row.stage != Stage::Unlinked;
    for row in coverage.rows.iter().filter(linked) {
        for text in [row.options, row.link_options] {
            for fault in faults_of(text, row.stage) {
                faults.entry(fault).or_default().insert(&row.receiver);
            }
        }
    }
    let described = faults.into_iter().map(|(fault, receivers)| Finding {
        detail: Detail::Receivers(receivers.iter().map(ToString::to_string).collect()),
        ..fault.finding(&receivers, coverage)
    });
    described.chain(stored_in_aot_images(images)).collect()
}

/// Something wrong with one option.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    /// With all the options from the first of them on.
    OclocOptionsInJit(Vec<String>, Vec<String>),
    /// One of ocloc's own, inside the value of its `-options`.
    OclocOptionInBuild(String),
    StrayEquals(String),
    BrokenQuotes(String),
    NoOption(String),
    Doubled(String),
}

fn is_oclocs_own(option: &str) -> bool {
    let name = option.split([' ', '=']).next().unwrap_or_default();
    // `-cl-…` is a build option as well.
    name.starts_with('-')
        && !name.starts_with("-cl-")
        && fwdcheck_ocloc::arity(Ocloc::usual(), name).is_some()
}

fn faults_of(text: &str, stage: Stage) -> Vec<Fault> {
    // The new model's `=` may stand after sound options, where it would pass for a value.
    let mut parts = text.split(" =-");
    let mut options = settings(parts.next().unwrap_or_default());
    options.extend(parts.flat_map(|part| settings(&format!("=-{part}"))));
    let mut seen = HashSet::default();
    let (mut faults, mut oclocs_own, mut meant) = (Vec::new(), Vec::new(), Vec::new());
    for option in options {
        let sound = option.strip_prefix('=').unwrap_or(&option).to_owned();
        if is_oclocs_own(&sound) {
            oclocs_own.push(sound.clone());
            meant.extend((sound != "-options").then(|| sound.clone()));
        } else if !oclocs_own.is_empty() {
            // Where the value of `-options` ends was lost with its quotes.
            meant.extend(sound.split(' ').map(|it| format!("-options {it}")));
        }
        if option.starts_with('=') {
            faults.push(Fault::StrayEquals(option));
        } else if has_open_quote(&option) || option.starts_with(['\'', '"']) {
            faults.push(Fault::BrokenQuotes(option));
        } else if !option.starts_with('-') {
            faults.push(Fault::NoOption(option));
        }
        if !seen.insert(sound.clone()) && !is_oclocs_own(&sound) && !is_implied_option(&sound) {
            faults.push(Fault::Doubled(sound));
        }
    }
    match stage {
        Stage::Jit if oclocs_own.is_empty() => {}
        Stage::Jit => faults.push(Fault::OclocOptionsInJit(oclocs_own, meant)),
        _ => faults.extend(oclocs_own.into_iter().map(Fault::OclocOptionInBuild)),
    }
    faults
}

fn has_open_quote(option: &str) -> bool {
    let quotes = option.chars().filter(|c| matches!(c, '\'' | '"'));
    let open = quotes.fold(None, |open, quote| match open {
        None => Some(quote),
        open => open.filter(|open| *open != quote),
    });
    open.is_some()
}

impl Fault {
    fn finding(self, receivers: &BTreeSet<&Receiver>, coverage: &Coverage<'_>) -> Finding {
        let whom = Vec::from_iter(receivers.iter().map(|it| it.in_words())).join(", ");
        let hold = |option: &str| format!("the options of {whom} hold {}", in_backticks(option));
        let garbled = |option: String, what: &str, fix: String| {
            let finding = Finding::error(Rule::Garbled, format!("{}, {what}", hold(&option)));
            finding.with_fix(fix).of(option)
        };
        match self {
            Self::OclocOptionsInJit(options, meant) => {
                ocloc_options_in_jit(&options, &meant.join(" "), coverage)
            }
            Self::OclocOptionInBuild(option) => garbled(
                option,
                "which is an option of ocloc itself and has no effect inside its `-options`",
                "close the quotes of the value of `-options` before it".to_owned(),
            ),
            Self::StrayEquals(option) => garbled(
                option,
                "whose stray `=` makes it no option, so it has no effect",
                format!("the new offload model adds the `=`; link with {OLD_MODEL}"),
            ),
            Self::BrokenQuotes(option) => garbled(
                option,
                "which is cut short or quoted once too often, so it does not mean what was written",
                format!(
                    "give one level of quotes, as in `-Xs \"-options '-DA -DB'\"`; the new offload model cuts a value at its first comma, and {OLD_MODEL} does not"
                ),
            ),
            Self::NoOption(option) => garbled(
                option,
                "which is no option, but a value that has lost its own",
                "give an option and its value in one `-Xsycl-target-backend` argument".to_owned(),
            ),
            Self::Doubled(option) => {
                let message = format!(
                    "{} twice, which does harm only if it adds up or overrides one between",
                    hold(&option)
                );
                let fix = "give it once: the new offload model adds the compile step's to the link's. `fwdcheck audit` on the build finds flags that suit both offload models";
                Finding::warning(Rule::Duplicated, message)
                    .with_fix(fix)
                    .of(option)
            }
        }
    }
}

/// An error if it shows that the author wanted ready code that is not there.
fn ocloc_options_in_jit(options: &[String], meant: &str, coverage: &Coverage<'_>) -> Finding {
    let with_value = |option: &String| match &**option {
        "-options" | "-internal_options" => format!("{option} …"),
        _ => option.clone(),
    };
    let option = options.iter().map(with_value).collect::<Vec<_>>().join(" ");
    let start = format!(
        "the JIT image holds ocloc's {}, which means nothing to the JIT compiler",
        in_backticks(&option)
    );
    let meant = words::quote_shell(meant);
    let backend = format!("-Xsycl-target-backend=spir64_gen {meant}");
    let built = coverage.gpus();
    let is_unnamed = |row: &Row| row.receiver == Receiver::UnnamedGpu;
    let has_gpus = !built.is_empty() || coverage.rows.iter().any(is_unnamed);
    let mut lists = options.iter().filter_map(|it| it.strip_prefix("-device "));
    let lacks_its_gpu = lists.any(|list| {
        let meant = list.split(',').filter_map(gpus_named).flatten();
        !has_gpus || !built.is_empty() && { meant }.any(|gpu| !built.contains_key(&gpu))
    });
    let (message, fix) = if lacks_its_gpu {
        (
            format!(
                "{start}: no AOT code comes of it, and each kernel is compiled at its first use in each run"
            ),
            format!(
                "compile and link with `-fsycl-targets=spir64_gen,spir64`, and give it as `{backend}`"
            ),
        )
    } else if has_gpus {
        (
            format!("{start}; it matters on GPUs that have no AOT code"),
            format!("`-Xs` reaches every target; give it as `{backend}`"),
        )
    } else {
        (
            start,
            "give a JIT image its build options directly, as in `-Xsycl-target-backend=spir64 -DA`"
                .to_owned(),
        )
    };
    Finding::error(Rule::OclocOptionInJit, message)
        .with_fix(fix)
        .of(option)
        .warning_if(!lacks_its_gpu)
}

/// Options beside finished code can only be those of a JIT target.
fn stored_in_aot_images(images: &[Image]) -> impl Iterator<Item = Finding> {
    let is_aot = |it: &&Image| it.linked && it.target.triple().is_some_and(Triple::is_spir_aot);
    let stored = images.iter().filter(is_aot);
    let stored = stored.flat_map(|image| [image.compile_options.trim(), image.link_options.trim()]);
    let stored: BTreeSet<_> = stored.filter(|text| !text.is_empty()).collect();
    stored.into_iter().map(|options| {
        let message = format!(
            "AOT images store {} for the runtime, though their code is finished and was not built with it",
            in_backticks(options)
        );
        let fix = format!("the new offload model copies a JIT target's options to every image; link with {OLD_MODEL}");
        Finding::warning(Rule::Leaked, message).with_fix(fix).of(options)
    })
}
