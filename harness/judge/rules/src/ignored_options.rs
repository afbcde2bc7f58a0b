//! Options that arrive at the GPU compiler, and that it does not know.

use std::collections::BTreeMap;

use fwdcheck_core::devices::targets::IntelGpu;
use fwdcheck_core::flags::{Flag, Meaning};
use fwdcheck_core::program::Program;
use fwdcheck_ocloc::Ocloc;
use fwdcheck_runtime::{DRIVER_VERSION, build_options, is_translated};

use crate::{Device, Finding, Repair, Rule, in_backticks, settings};

/// One for each such option of the program's GPU builds and JIT images.
pub fn findings(program: &Program) -> Vec<Finding> {
    let mut texts = BTreeMap::<&str, Device>::new();
    for image in program.images.iter().filter(|it| it.linked) {
        if let Some(triple) = image.target.triple().filter(|it| it.is_jit()) {
            texts.extend(
                [&image.compile_options, &image.link_options]
                    .map(|it| (it.as_str(), triple.into())),
            );
        }
        texts.extend(
            image
                .builds
                .iter()
                .filter_map(|it| Some((it.options.as_str(), it.ip?.usual().into()))),
        );
    }
    let options = texts
        .iter()
        .flat_map(|(text, device)| settings(text).into_iter().map(move |it| (it, device)));
    BTreeMap::from_iter(options)
        .into_iter()
        .filter_map(|(option, device)| of_option(&option, device))
        .collect()
}

fn of_option(option: &str, device: &Device) -> Option<Finding> {
    let name = option.split(' ').next()?;
    let is_oclocs =
        fwdcheck_ocloc::arity(Ocloc::usual(), name).is_some() && !name.starts_with("-cl-");
    if !name.starts_with('-')
        || is_oclocs
        || build_options::is_known(name)
        || (device.triple().is_jit() && is_translated(name))
    {
        return None;
    }
    let ignored = |why: &str| {
        let message = format!(
            "{} gets {}, and nothing comes of it: {why}",
            device.in_words(),
            in_backticks(name)
        );
        Finding::error(Rule::IgnoredOption, message)
            .about(name)
            .of(name)
    };
    if let Some(meant) = build_options::meant_by(name) {
        return Some(
            ignored("it is misspelt, and the GPU driver ignores what it does not know")
                .replacing(name, &meant),
        );
    }
    if ["-ze-", "-cl-", "-vc-"]
        .iter()
        .any(|it| name.starts_with(it))
    {
        let unknown = ignored(&format!("GPU driver {DRIVER_VERSION} has no such option"));
        return Some(
            unknown
                .warning_if(true)
                .with_fix("check its spelling, unless it is for another release of the driver"),
        );
    }
    let flag = Flag::alone(name).filter(|_| {
        ["-f", "--offload", "-Xs", "-march="]
            .iter()
            .any(|it| name.starts_with(it))
    })?;
    let makes_no_aot = if flag.meaning() == Meaning::AddArches {
        ", so it makes no AOT code"
    } else {
        ""
    };
    let of_driver = ignored(&format!(
        "it is a flag of the compiler's driver and no backend option{makes_no_aot}"
    ));
    Some(match flag.meaning() {
        Meaning::AddArches if let Some(gpu) = IntelGpu::named(&flag.value().replace('-', "_")) => {
            let device = gpu.name.replace('_', "-");
            let fix = format!(
                "for AOT code, write `-fsycl-targets=spir64_gen` at the compile and the link, and `-Xsycl-target-backend '-device {device}'` at the link"
            );
            of_driver
                .with_fix(fix)
                .repaired_by(Repair::BuildAot(device))
        }
        Meaning::AddArches => of_driver.with_fix(
            "address it to its own target, as in `-Xsycl-target-backend=nvptx64-nvidia-cuda`",
        ),
        _ => of_driver
            .with_fix("give it to the compiler directly")
            .repaired_by(Repair::GiveToDriver(name.to_owned())),
    })
}
