//! `TABLES:`: a few command lines that between them have every GPU, and every flag that matters.
//!
//! A file gives one path through the tools, so its cases pair that path with each GPU and each flag.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use fwdcheck_core::devices::targets::{INTEL_GPU_PREFIX, INTEL_GPUS, IntelGpu, Wave};
use fwdcheck_core::flags::{Arity, Meaning, Row as FlagRow, Setting, Syntax, TABLE, Token, lex};
use fwdcheck_core::{OffloadModel, Scenario, words};

/// How many lines the GPUs and flags that every release has are spread over.
const LINES: usize = 9;

pub struct Row {
    pub label: String,
    pub model: OffloadModel,
    pub flags: String,
}

/// Where a flag goes.
enum Place {
    /// Flags of one family override each other, so they go on different lines.
    Family(usize),
    /// It names no target, so a line may have only one.
    OneTarget,
    /// It changes so much that it would hide any other.
    Alone,
}

/// Nothing for a flag that has no say in what a device gets, or that makes a path of its own.
fn place_of(row: &FlagRow) -> Option<Place> {
    Some(match row.meaning {
        Meaning::DebugKind
        | Meaning::DebugLevel(_)
        | Meaning::IntelDebug
        | Meaning::ForDevices
        | Meaning::ForHost => Place::Family(0),
        Meaning::Optimisation | Meaning::SampleProfile => Place::Family(1),
        Meaning::CodeSplit => Place::Family(2),
        Meaning::RegisterMode | Meaning::Sanitize(false) | Meaning::DeviceLto(false) => {
            Place::Family(3)
        }
        Meaning::Forward(_) if row.arity == Arity::JoinedAndSeparate => Place::Family(4),
        Meaning::Switch(..) => Place::Family(5),
        Meaning::Forward(_) => Place::OneTarget,
        Meaning::Sanitize(true) | Meaning::DeviceLto(true) => Place::Alone,
        Meaning::Set(
            Setting::Sycl
            | Setting::Syclbin
            | Setting::OpenMp
            | Setting::StaticCxxLibrary
            | Setting::DeviceLink
            | Setting::RelocatableDeviceCode
            | Setting::Compression
            | Setting::UnusedFlagWarnings,
            _,
        ) => return None,
        Meaning::Set(setting, _) => Place::Family(2 * setting as usize),
        _ => return None,
    })
}

/// Its first example, unless that is the default. Nothing if `cl` lacks it.
fn spelt(row: &FlagRow, is_cl: bool) -> Option<Vec<String>> {
    let examples = row.examples();
    let at = if row.meaning == Meaning::CodeSplit {
        examples.len().saturating_sub(2)
    } else {
        0
    };
    let mut args = examples.into_iter().nth(at)?;
    match row.cl_spellings().next() {
        Some(spelling) if is_cl => {
            args[0] = args[0].replacen(row.name(), &format!("-{spelling}"), 1)
        }
        None if is_cl
            && Syntax::Cl
                .flag(&args[0], None)
                .is_none_or(|it| it.row.name() != row.name()) =>
        {
            return None;
        }
        _ => {}
    }
    Some(args)
}

/// `words` are the offload models, which the lines take in turn; `cl`; and `aliases` or `versions` for the GPUs' other names.
pub fn rows(words: &str) -> Result<Vec<Row>, String> {
    let (mut models, mut is_cl) = (Vec::new(), false);
    let mut name_of: fn(&IntelGpu) -> &'static str = |it| it.name;
    for word in words.split_whitespace() {
        match word {
            "old" => models.push(OffloadModel::Old),
            "new" => models.push(OffloadModel::New),
            "cl" => is_cl = true,
            "aliases" => name_of = |it| it.aliases.last().unwrap_or(&it.name),
            "versions" => name_of = |it| it.numeric.unwrap_or(it.name),
            _ => {
                return Err(format!(
                    "`{word}` is none of old, new, cl, aliases and versions"
                ));
            }
        }
    }
    if models.is_empty() {
        return Err("write `TABLES: NAME old new`".to_owned());
    }
    let mut lines = Vec::from_iter((0..LINES).map(|it| (it.to_string(), Vec::new(), Vec::new())));
    let (common, recent): (Vec<_>, Vec<_>) =
        INTEL_GPUS.iter().partition(|it| it.wave == Wave::UpToLnl);
    // From the newest, which are used most, as the first lines are really built.
    common
        .into_iter()
        .rev()
        .enumerate()
        .for_each(|(index, gpu)| lines[index % LINES].1.push(gpu));
    // A release that lacks one GPU refuses the whole line, and a family overlaps its members.
    let mut waves = BTreeMap::<_, Vec<_>>::new();
    recent.into_iter().for_each(|it| {
        waves
            .entry((it.wave, it.numeric.is_none()))
            .or_default()
            .push(it)
    });
    lines.extend(
        waves
            .into_values()
            .map(|gpus| (gpus[0].name.to_owned(), gpus, Vec::new())),
    );
    let (mut untargeted, mut members) = (Vec::new(), BTreeMap::new());
    for (row, args) in TABLE
        .iter()
        .filter_map(|row| place_of(row).and_then(|_| Some((row, spelt(row, is_cl)?))))
    {
        match place_of(row) {
            Some(Place::Family(family)) => lines
                [(family + *members.entry(family).and_modify(|it| *it += 1).or_insert(0)) % LINES]
                .2
                .extend(args),
            Some(Place::OneTarget) => untargeted.extend(args),
            _ => lines.push((
                args[0].trim_start_matches('-').replace('=', "-"),
                Vec::from_iter(IntelGpu::named("pvc")),
                args,
            )),
        }
    }
    lines.push(("jit".to_owned(), Vec::new(), untargeted));
    let row = |(index, (label, gpus, args)): (usize, (String, Vec<&IntelGpu>, Vec<String>))| {
        let targets = Vec::from_iter(
            gpus.iter()
                .map(|it| [INTEL_GPU_PREFIX, name_of(it)].concat()),
        );
        let mut flags = vec![
            "-fsycl".to_owned(),
            format!(
                "-fsycl-targets={}",
                [&targets[..], &["spir64".to_owned()]].concat().join(",")
            ),
        ];
        for (target, gpu) in targets.iter().zip(&gpus) {
            flags.extend([
                format!("-Xsycl-target-backend={target}"),
                format!("-options -DFOR_{}", gpu.name.to_ascii_uppercase()),
            ]);
        }
        flags.extend(["-Xsycl-target-backend=spir64", "-DFOR_JIT"].map(str::to_owned));
        // Only the new model has LTO for devices.
        let model = if args.iter().any(|it| it.starts_with("-foffload-lto")) {
            OffloadModel::New
        } else {
            models[index % models.len()]
        };
        flags.extend(args);
        Row {
            label,
            model,
            flags: words::join_shell(&flags),
        }
    };
    Ok(lines.into_iter().enumerate().map(row).collect())
}

/// Whether it has a target that some releases lack.
pub fn names_recent_gpu(scenario: &Scenario) -> bool {
    let lists = scenario
        .invocations()
        .flat_map(|(_, it)| it.with_meaning(Meaning::Targets));
    lists
        .flat_map(|it| it.items())
        .filter_map(IntelGpu::of_target)
        .any(|it| it.wave != Wave::UpToLnl)
}

/// The GPUs and flags of the tables that none of `scenarios` has: in the old model, in the new, and in cl mode.
pub fn untouched<'a>(scenarios: impl Iterator<Item = &'a Scenario>) -> [BTreeSet<String>; 3] {
    let mut touched: [HashSet<String>; 3] = Default::default();
    for scenario in scenarios {
        for (step, line) in scenario.invocations() {
            let listed = line
                .with_meaning(Meaning::Targets)
                .flat_map(|it| it.items())
                .filter_map(IntelGpu::of_target);
            let names = Vec::from_iter(
                listed
                    .map(|it| it.name)
                    .chain(
                        lex(&scenario.steps[step], Syntax::of(&scenario.steps[step])).filter_map(
                            |it| match it {
                                Token::Flag(flag) => Some(flag.row.name()),
                                _ => None,
                            },
                        ),
                    )
                    .map(str::to_owned),
            );
            touched[scenario.model() as usize].extend(names.clone());
            touched[2].extend(
                names
                    .into_iter()
                    .filter(|_| Syntax::of(&scenario.steps[step]).is_cl()),
            );
        }
    }
    std::array::from_fn(|mode| {
        let exists = |row: &&FlagRow| {
            place_of(row).is_some()
                && spelt(row, mode == 2).is_some()
                && (mode != 0 || row.meaning != Meaning::DeviceLto(true))
        };
        let gpus = INTEL_GPUS
            .iter()
            .filter(|it| !touched[mode].contains(it.name))
            .map(|it| [INTEL_GPU_PREFIX, it.name].concat());
        gpus.chain(
            TABLE
                .iter()
                .filter(exists)
                .map(FlagRow::name)
                .filter(|it| !touched[mode].contains(*it))
                .map(str::to_owned),
        )
        .collect()
    })
}
