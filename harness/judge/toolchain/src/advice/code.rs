//! Device code that does not get where it was meant to.

use std::collections::{BTreeSet, HashMap, HashSet};

use fwdcheck_core::flags::Meaning;
use fwdcheck_core::program::Kernel;
use fwdcheck_core::{Scenario, Tool, Trace, Triple};
use fwdcheck_ocloc::Ocloc;
use fwdcheck_rules::{
    Device, Finding, FlagPlace, Loss, Omission, Received, Repair, Rule, SourceFault,
};

use crate::Evaluation;
use crate::advice::driver::place_of;
use crate::advice::of_ocloc_call;

const OF_OCLOC: [&str; 4] = [
    "-device",
    "-device_options",
    "-options",
    "-internal_options",
];

const TO_GPU: &str = "address it to the GPU's target, as in `-Xsycl-target-backend=spir64_gen`";

/// ocloc's arguments where no ocloc reads them.
pub fn without_aot(scenario: &Scenario, trace: &Trace, ocloc: &Ocloc) -> Option<Finding> {
    let chains = trace.chains();
    let has_gpu = chains.iter().any(|it| it.triple == Triple::Gpu);
    let mut others = chains
        .iter()
        .filter(|it| it.triple.is_jit() || it.triple == Triple::Cpu);
    let (word, device, is_cpu) = others.find_map(|chain| {
        let words = chain
            .backend
            .args
            .iter()
            .flat_map(|it| it.split([' ', '=']));
        let is_there = |name: &&str| words.clone().any(|it| it == *name);
        let word = OF_OCLOC.into_iter().find(is_there)?;
        let device = words.skip_while(|it| *it != "-device").nth(1);
        Some((word, device, chain.backend.tool == Tool::OpenclAot))
    })?;
    let receiver = if is_cpu {
        "the CPU backend"
    } else {
        "a JIT image"
    };
    let flag = place_of(&format!("{word} "), scenario).or_else(|| place_of(word, scenario));
    let advice = match device {
        Some(device) if !has_gpu => {
            no_aot_target(device, &format!("it ends up in {receiver}"), ocloc)
        }
        _ if is_cpu => {
            let fix = if has_gpu {
                TO_GPU
            } else {
                "remove it, or add a GPU to `-fsycl-targets=`"
            };
            let message = format!("ocloc's `{word}` goes to {receiver}, which does not take it");
            Finding::error(Rule::DeviceWithoutAot, message).with_fix(fix)
        }
        _ => {
            let message = format!(
                "ocloc's `{word}` ends up in a JIT image: a GPU ignores it there, and a CPU device refuses the image"
            );
            let fix = if has_gpu {
                TO_GPU.to_owned()
            } else {
                format!("give a JIT image its options without `{word}`")
            };
            Finding::warning(Rule::OclocOptionInJit, message)
                .with_fix(fix)
                .repaired_by((word == "-options").then(|| Repair::replace(word, "")))
        }
    };
    let advice = if has_gpu {
        advice.repaired_by(Repair::AddressToGpu)
    } else {
        advice
    };
    Some(advice.at(flag))
}

pub fn no_aot_target(device: &str, fate: &str, ocloc: &Ocloc) -> Finding {
    let message = format!(
        "`-device {device}` builds nothing: there is no AOT target, so ocloc never runs, and {fate}"
    );
    let mut fix = "write `-fsycl-targets=spir64_gen` at the compile and the link, and address the option with `-Xsycl-target-backend=spir64_gen`".to_owned();
    if let Some(next) = of_ocloc_call(&["-device", device].map(str::to_owned), ocloc) {
        let (problem, next_fix) = (next.message, next.fix.unwrap_or_default());
        fix += &format!("; then {problem}, so {next_fix}");
    }
    Finding::error(Rule::DeviceWithoutAot, message)
        .with_fix(fix)
        .repaired_by(Repair::BuildAot(device.to_owned()))
}

/// Code that a link leaves out, and devices that a source has no code for.
pub fn of_sources(evaluation: &Evaluation) -> Vec<Finding> {
    [left_out(evaluation), not_compiled(evaluation)].concat()
}

fn of_source(source: &str, step: usize, loss: Loss) -> Finding {
    let fault = SourceFault { step, loss };
    fault.finding(&format!("`{source}`")).of(source)
}

fn left_out(evaluation: &Evaluation) -> Vec<Finding> {
    let lost = HashSet::<_>::from_iter(evaluation.program.lost.iter().map(Kernel::mangled));
    let mut all = Vec::new();
    for alike in evaluation.left_out.chunk_by(|a, b| a.source == b.source) {
        let (source, step) = (alike[0].source.as_str(), alike[0].step);
        let mut reasons = alike.iter().map(|it| it.why);
        let without_device = reasons.find(|it| *it == Omission::Unlisted { needs_device: true });
        let loss = Loss::LeftOut {
            targets: Vec::from_iter(alike.iter().map(|it| it.target.as_str())).join(","),
            is_all: lost.contains(source),
            why: without_device.unwrap_or(alike[0].why),
        };
        let line = evaluation.scenario.steps[step].invocation();
        let index = line.and_then(|it| Some(it.with_meaning(Meaning::Targets).next_back()?.index));
        all.push(of_source(source, step, loss).at(index.map(|index| FlagPlace { step, index })));
    }
    all
}

fn not_compiled(evaluation: &Evaluation) -> Vec<Finding> {
    let (program, trace) = (&evaluation.program, &evaluation.trace);
    let told = HashSet::<_>::from_iter(evaluation.left_out.iter().map(|it| it.source.as_str()));
    let mut steps = HashMap::new();
    for (step, line) in evaluation.scenario.invocations().rev() {
        steps.extend(line.files.sources().map(|source| (source, step)));
    }
    // Each object of `-fno-sycl-rdc` has devices of its own choice.

    let devices = BTreeSet::from_iter(Received::all(program).into_iter().map(|it| it.device));
    let mut all = Vec::new();
    for group in program.kernel_groups() {
        let received = Received::of_group(&group);
        let is_lacking = |device: &&Device| {
            device.triple().is_spir_aot() && received.iter().all(|it| it.device != **device)
        };
        let lacking = Vec::from_iter(devices.iter().filter(is_lacking).cloned());
        let sources = group.kernels.iter().map(|it| it.mangled());
        for source in sources.filter(|it| !lacking.is_empty() && !told.contains(it)) {
            if let Some(&step) = steps.get(source).filter(|it| !trace.has_backend_job(**it)) {
                let loss = Loss::NotCompiled {
                    devices: lacking.clone(),
                    has_jit: received.iter().any(|it| it.device.triple().is_jit()),
                };
                all.push(of_source(source, step, loss));
            }
        }
    }
    all
}
