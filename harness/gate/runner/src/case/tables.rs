//! `TABLES:`: a few command lines that between them have every GPU, and every flag that matters.
//!
//! A file gives one path through the tools, so its cases pair that path with each GPU and each flag.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use fwdcheck_core::devices::targets::{INTEL_GPU_PREFIX, INTEL_GPUS, IntelGpu, Wave};
use fwdcheck_core::flags::{
    Arity, Invocation, Meaning, Row as FlagRow, Setting, Syntax, TABLE, Token, lex,
};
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
    let at = match row.meaning {
        Meaning::CodeSplit => examples.len().saturating_sub(2),
        _ => 0,
    };
    let mut args = examples.into_iter().nth(at)?;
    if is_cl {
        if let Some(spelling) = row.cl_spellings().next() {
            args[0] = args[0].replacen(row.name(), &format!("-{spelling}"), 1);
        } else if Syntax::Cl.flag(&args[0], None)?.row.name() != row.name() {
            return None;
        }
    }
    Some(args)
}

/// `words` are the offload models, which the lines take in turn; `cl`; and `aliases` or `versions` for the GPUs' other names.
pub fn rows(words: &str) -> Result<Vec<Row>, String> {
    let (mut models, mut is_cl) = (Vec::new(), false);
    let mut name_of: fn(&IntelGpu) -> &'static str = |it| it.name;
    for word in words.split_whitespace() {
        match word {
            _ if let Some(model) = OffloadModel::named(word) => models.push(model),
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
    let row = |(index, line): (usize, Line)| {
        // Only the new model has LTO for devices.
        match line.args.iter().any(|it| it.starts_with("-foffload-lto")) {
            true => line.into_row(OffloadModel::New, name_of),
            false => line.into_row(models[index % models.len()], name_of),
        }
    };
    Ok(lines(is_cl).into_iter().enumerate().map(row).collect())
}

struct Line {
    label: String,
    gpus: Vec<&'static IntelGpu>,
    args: Vec<String>,
}

impl Line {
    fn new(label: impl ToString, gpus: Vec<&'static IntelGpu>, args: Vec<String>) -> Self {
        let label = label.to_string();
        Self { label, gpus, args }
    }

    fn into_row(self, model: OffloadModel, name_of: fn(&IntelGpu) -> &'static str) -> Row {
        let mut flags = vec!["-fsycl".to_owned(), "-fsycl-targets=".to_owned()];
        for gpu in &self.gpus {
            let name = name_of(gpu);
            flags[1].extend([INTEL_GPU_PREFIX, name, ","]);
            flags.push(format!("-Xsycl-target-backend={INTEL_GPU_PREFIX}{name}"));
            flags.push(format!("-options -DFOR_{}", gpu.name.to_ascii_uppercase()));
        }
        flags[1] += "spir64";
        flags.extend(["-Xsycl-target-backend=spir64", "-DFOR_JIT"].map(String::from));
        flags.extend(self.args);
        Row {
            label: self.label,
            model,
            flags: words::join_shell(&flags),
        }
    }
}

fn lines(is_cl: bool) -> Vec<Line> {
    let mut lines = Vec::from_iter((0..LINES).map(|it| Line::new(it, Vec::new(), Vec::new())));
    let (common, recent): (Vec<_>, Vec<_>) =
        INTEL_GPUS.iter().partition(|it| it.wave == Wave::UpToLnl);
    // From the newest, which are used most, as the first lines are really built.
    for (index, gpu) in common.into_iter().rev().enumerate() {
        lines[index % LINES].gpus.push(gpu);
    }
    // A release that lacks one GPU refuses the whole line, and a family overlaps its members.
    let mut waves = BTreeMap::<_, Vec<_>>::new();
    for gpu in recent {
        let key = (gpu.wave, gpu.numeric.is_none());
        waves.entry(key).or_default().push(gpu);
    }
    for gpus in waves.into_values() {
        lines.push(Line::new(gpus[0].name, gpus, Vec::new()));
    }
    let (mut untargeted, mut next_line) = (Vec::new(), BTreeMap::new());
    let placed = |row| Some((place_of(row)?, spelt(row, is_cl)?));
    for (place, args) in TABLE.iter().filter_map(placed) {
        match place {
            Place::Family(family) => {
                let next = next_line.entry(family).or_insert(family);
                lines[*next % LINES].args.extend(args);
                *next += 1;
            }
            Place::OneTarget => untargeted.extend(args),
            Place::Alone => {
                let label = args[0].trim_start_matches('-').replace('=', "-");
                let gpus = Vec::from_iter(IntelGpu::named("pvc"));
                lines.push(Line::new(label, gpus, args));
            }
        }
    }
    lines.push(Line::new("jit", Vec::new(), untargeted));
    lines
}

fn named_gpus(line: &Invocation) -> impl Iterator<Item = &'static IntelGpu> {
    line.named_targets().filter_map(IntelGpu::of_target)
}

/// Whether it has a target that some releases lack.
pub fn names_recent_gpu(scenario: &Scenario) -> bool {
    let mut gpus = scenario.invocations().flat_map(|(_, it)| named_gpus(it));
    gpus.any(|it| it.wave != Wave::UpToLnl)
}

/// The GPUs and flags of the tables that none of `scenarios` has: in the old model, in the new, and in cl mode.
pub fn untouched<'a>(scenarios: impl Iterator<Item = &'a Scenario>) -> [BTreeSet<String>; 3] {
    const CL: usize = 2;
    let mut touched: [HashSet<&str>; 3] = Default::default();
    for scenario in scenarios {
        for (step, line) in scenario.invocations() {
            let step = &scenario.steps[step];
            let mut names = Vec::from_iter(named_gpus(line).map(|it| it.name));
            for token in lex(step, Syntax::of(step)) {
                if let Token::Flag(flag) = token {
                    names.push(flag.row.name());
                }
            }
            touched[scenario.model() as usize].extend(&names);
            if Syntax::of(step).is_cl() {
                touched[CL].extend(names);
            }
        }
    }
    std::array::from_fn(|mode| {
        let exists = |row: &&FlagRow| {
            place_of(row).is_some()
                && spelt(row, mode == CL).is_some()
                && (mode != OffloadModel::Old as usize || row.meaning != Meaning::DeviceLto(true))
        };
        let gpus = INTEL_GPUS.iter().map(|it| (INTEL_GPU_PREFIX, it.name));
        let flags = TABLE.iter().filter(exists).map(|it| ("", it.name()));
        let missing = gpus.chain(flags).filter(|it| !touched[mode].contains(it.1));
        missing
            .map(|(prefix, name)| [prefix, name].concat())
            .collect()
    })
}
