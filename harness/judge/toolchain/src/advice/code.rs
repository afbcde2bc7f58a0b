//! Device code that does not get where it was meant to.

use fwdcheck_core::{Scenario, Tool, Trace, Triple};
use fwdcheck_ocloc::Release;
use fwdcheck_rules::{Compiled, Device, Product};

use crate::advice::driver::place_of;
use crate::advice::{Advice, Topic, of_ocloc_call};

const OF_OCLOC: [&str; 4] = [
    "-device",
    "-device_options",
    "-options",
    "-internal_options",
];

/// ocloc's arguments where no ocloc reads them.
pub fn without_aot(scenario: &Scenario, trace: &Trace, ocloc: Release) -> Option<Advice> {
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
            .flat_map(|arg| arg.split([' ', '=']));
        let word = OF_OCLOC
            .into_iter()
            .find(|name| words.clone().any(|it| it == *name))?;
        let device = words.skip_while(|it| *it != "-device").nth(1);
        Some((word, device, chain.backend.tool == Tool::OpenclAot))
    })?;
    let receiver = if is_cpu {
        "the CPU backend"
    } else {
        "a JIT image"
    };
    let flag = place_of(&format!("{word} "), scenario).or_else(|| place_of(word, scenario));
    let advice = if has_gpu {
        let message = format!("ocloc's `{word}` also goes to {receiver}, which does not take it");
        Advice::error(Topic::DeviceWithoutAot, message)
            .with_fix("address it to the GPU's target, as in `-Xsycl-target-backend=spir64_gen`")
    } else if let Some(device) = device {
        no_aot_target(device, &format!("it ends up in {receiver}"), ocloc)
    } else {
        let message =
            format!("`{word}` is ocloc's, and with no AOT target it ends up in {receiver}");
        Advice::error(Topic::DeviceWithoutAot, message).with_fix(format!(
            "give the options without `{word}`, or add a GPU to `-fsycl-targets=`"
        ))
    };
    Some(advice.at(flag))
}

pub fn no_aot_target(device: &str, fate: &str, ocloc: Release) -> Advice {
    let message = format!(
        "`-device {device}` builds nothing: there is no AOT target, so ocloc never runs, and {fate}"
    );
    let mut fix = "write `-fsycl-targets=spir64_gen` at the compile and the link, and address the option with `-Xsycl-target-backend=spir64_gen`".to_owned();
    if let Some(next) = of_ocloc_call(&["-device", device].map(str::to_owned), ocloc) {
        fix += &format!(
            "; then {}, so {}",
            next.message,
            next.fix.unwrap_or_default()
        );
    }
    Advice::error(Topic::DeviceWithoutAot, message).with_fix(fix)
}

/// Code that a link leaves out, and devices that a source has no code for.
pub fn of_product(product: &Product, scenario: &Scenario, trace: &Trace) -> Vec<Advice> {
    let mut all = Vec::new();
    for lost in product.left_out.chunk_by(|a, b| a.source == b.source) {
        all.push(left_out(lost, product, scenario, trace));
    }
    for (source, received) in &product.code {
        let is_lacking = |device: &&Device| {
            device.triple().is_spir_aot() && received.iter().all(|it| it.device != **device)
        };
        let lacking: Vec<_> = product.devices.iter().filter(is_lacking).cloned().collect();
        let step = scenario.steps.iter().position(|step| step.contains(source));
        // Each object of `-fno-sycl-rdc` has devices of its own choice.
        let is_finished = trace
            .chains()
            .iter()
            .any(|it| Some(it.backend.step) == step);
        let is_left_out = product.left_out.iter().any(|it| it.source == *source);
        if lacking.is_empty() || is_finished || is_left_out {
            continue;
        }
        let fate = match received.iter().any(|it| it.device.triple().is_jit()) {
            true => "fall back to JIT",
            false => "cannot run",
        };
        let message = format!(
            "`{source}` is not compiled for {}, so any kernels of it {fate} there",
            Device::list_in_words(&lacking)
        );
        all.push(Advice {
            source: step.map(|step| (step, source.clone())),
            ..Advice::warning(Topic::NoReadyCode, message)
                .with_fix("give its compile step the `-fsycl-targets=` of the link")
        });
    }
    all
}

fn left_out(lost: &[Compiled], product: &Product, scenario: &Scenario, trace: &Trace) -> Advice {
    let Compiled {
        source,
        step,
        is_archived,
        ..
    } = &lost[0];
    let targets = lost
        .iter()
        .map(Compiled::target)
        .collect::<Vec<_>>()
        .join(",");
    let is_new_model = trace.jobs_of(&Tool::LinkerWrapper).next().is_some();
    let (why, fix) = match *is_archived && is_new_model {
        true => (
            "the new offload model takes an archive's code only for the targets of the link's objects",
            format!("link `{source}` between `-Wl,--whole-archive` and `-Wl,--no-whole-archive`"),
        ),
        false => (
            "the link does not list that target",
            match lost
                .iter()
                .any(|it| it.triple == Triple::Gpu && it.arch.is_none())
            {
                true => format!(
                    "add `{targets}` to the link's `-fsycl-targets=`, with `-Xsycl-target-backend=spir64_gen '-device NAME'`"
                ),
                false => format!("add `{targets}` to the link's `-fsycl-targets=`"),
            },
        ),
    };
    let advice = match product.code.contains_key(source) {
        true => Advice::warning(
            Topic::CodeLeftOut,
            format!("it links without the `{targets}` code of `{source}`: {why}"),
        ),
        false => Advice::error(
            Topic::CodeLeftOut,
            format!(
                "it links without the device code of `{source}`, which is for `{targets}`: {why}"
            ),
        ),
    };
    let flag = place_of(
        "-fsycl-targets=",
        &Scenario::new("", scenario.steps[..=*step].to_vec()),
    );
    Advice {
        source: Some((*step, source.clone())),
        option: Some(targets),
        ..advice.with_fix(fix).at(flag.filter(|it| it.step == *step))
    }
}
