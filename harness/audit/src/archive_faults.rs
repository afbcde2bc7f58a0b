//! What the old model of oneAPI 2025.1 to 2025.3 does wrong with archives, in tools that no trace follows.

use fwdcheck_advice::{Advice, Topic};
use fwdcheck_flags::{Invocation, Setting};
use fwdcheck_rules::Product;
use fwdcheck_toolchain::Toolchain;
use fwdcheck_trace::{ArchiveStep, OffloadModel, Quirk, Scenario, Trace};

const SPIRV_OBJECTS: &str = "-fsycl-device-obj=spirv";

/// Corrects the product of a recipe's scenario, and says what it has corrected.
pub fn apply(
    product: &mut Product,
    scenario: &Scenario,
    trace: &Trace,
    toolchain: &Toolchain,
) -> Option<Advice> {
    let (link, earlier) = scenario.steps.split_last()?;
    let members: Vec<_> = earlier
        .iter()
        .filter_map(|it| ArchiveStep::of(it))
        .flat_map(|it| it.members)
        .collect();
    let is_oneapi = toolchain
        .model()
        .is_some_and(|it| it.quirks.has(Quirk::IntelDriver));
    let is_old = trace.model_of_step(earlier.len()) == Some(OffloadModel::Old);
    if members.is_empty() || !is_oneapi || !is_old || !trace.is_ok() {
        return None;
    }
    let compiles = earlier
        .iter()
        .enumerate()
        .filter(|(_, it)| ArchiveStep::of(it).is_none());
    let archived = compiles.filter(|(_, step)| step.last().is_some_and(|it| members.contains(&it)));
    let is_finished = |step: usize| trace.chains().iter().any(|it| it.backend.step == step);
    let link = Invocation::parse(link);
    let (words, fix) = if link.set_by(Setting::DeviceLink).is_some() {
        (
            "cannot specify -o when generating multiple output files",
            "give `-fsycl-link` the library's objects, as it takes no archive",
        )
    } else if link.disables(Setting::RelocatableDeviceCode)
        && archived.clone().any(|(step, _)| is_finished(step))
    {
        (
            "empty table",
            "leave `-fno-sycl-rdc` out of the link, as the library's code is finished",
        )
    } else {
        let lost = archived.filter(|(step, args)| {
            args.iter().any(|it| it == SPIRV_OBJECTS) && !is_finished(*step)
        });
        let sources =
            lost.flat_map(|(_, args)| Invocation::parse(args).files.sources().collect::<Vec<_>>());
        let count = sources
            .filter(|it| product.code.remove(*it).is_some())
            .count();
        let message = format!(
            "it links without the kernels of its static libraries, as they are compiled with `{SPIRV_OBJECTS}`"
        );
        return (count > 0).then(|| {
            Advice::error(Topic::CodeLeftOut, message).with_fix("compile them without that flag")
        });
    };
    product.failures.push(words.to_owned());
    Some(Advice::error(Topic::ToolFails, format!("the link fails with \"{words}\"")).with_fix(fix))
}
