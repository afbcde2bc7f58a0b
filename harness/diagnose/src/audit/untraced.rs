//! What oneAPI 2025.1 to 2025.3 do wrong in tools and for flags that no trace follows.

use fwdcheck_core::flags::{Invocation, Meaning, Setting};
use fwdcheck_core::{ArchiveStep, OffloadModel, Quirk, Scenario, Trace};
use fwdcheck_rules::Product;
use fwdcheck_toolchain::Toolchain;
use fwdcheck_toolchain::advice::{Advice, Topic};

struct Compile<'a> {
    line: Invocation<'a>,
    is_archived: bool,
    /// The link takes its archive whole.
    is_taken_whole: bool,
    /// A backend has run, as with `-fno-sycl-rdc`.
    is_finished: bool,
}

/// Corrects the product of a recipe's scenario, and says what it has corrected.
pub fn apply(
    product: &mut Product,
    scenario: &Scenario,
    trace: &Trace,
    toolchain: &Toolchain,
) -> Option<Advice> {
    let is_oneapi = toolchain.model()?.quirks.has(Quirk::IntelDriver);
    let (last, _) = scenario
        .steps
        .split_last()
        .filter(|_| is_oneapi && trace.is_ok())?;
    let model = trace.model_of_step(scenario.steps.len() - 1)?;
    let link = Invocation::parse(last);
    let archive_of = |step: &[String]| {
        let mut archives = scenario.steps.iter().filter_map(|it| ArchiveStep::of(it));
        archives.find(|it| {
            step.last()
                .is_some_and(|object| it.members.contains(object))
        })
    };
    let steps = scenario.steps.iter().enumerate();
    let compiles: Vec<_> = steps
        .filter(|(_, args)| ArchiveStep::of(args).is_none())
        .map(|(step, args)| Compile {
            line: Invocation::parse(args),
            is_archived: archive_of(args).is_some(),
            is_taken_whole: archive_of(args)
                .is_some_and(|it| link.whole_archives.contains(&it.archive)),
            is_finished: trace.chains().iter().any(|it| it.backend.step == step),
        })
        .filter(|it| it.line.offloads() && it.line.files.sources().next().is_some())
        .collect();
    let failure = compiles.iter().find_map(|it| failure(it, &link, model));
    if let Some((words, fix)) = failure {
        product.failures.push(words.to_owned());
        let message = format!("the build fails with \"{words}\"");
        return Some(
            Advice::error(Topic::ToolFails, message)
                .about(words)
                .with_fix(fix),
        );
    }
    let is_dropped = |it: &&Compile| {
        let is_searched = it.is_archived && (model == OffloadModel::Old || !it.is_taken_whole);
        is_searched && !it.is_finished && it.line.makes_spirv_objects()
    };
    let sources = compiles
        .iter()
        .filter(is_dropped)
        .flat_map(|it| it.line.files.sources());
    let count = sources
        .filter(|it| product.code.remove(*it).is_some())
        .count();
    let message = "it links without the kernels of its static libraries, as they are compiled with `-fsycl-device-obj=spirv`";
    (count > 0).then(|| {
        Advice::error(Topic::CodeLeftOut, message).with_fix("compile them without that flag")
    })
}

/// A tool's words, and the fix.
fn failure(
    compile: &Compile,
    link: &Invocation,
    model: OffloadModel,
) -> Option<(&'static str, &'static str)> {
    let Compile {
        line,
        is_archived,
        is_finished,
        ..
    } = compile;
    let is_old = model == OffloadModel::Old;
    let has_host_compiler = line.with_meaning(Meaning::HostCompiler).next().is_some();
    let faults = [
        (
            has_host_compiler && line.has_host_lto(),
            "unsupported output type when using external host compiler",
            "compile without `-flto`, `-ipo` and `-fast`, or without `-fsycl-host-compiler`",
        ),
        (
            !is_old && has_host_compiler && line.makes_spirv_objects(),
            "SPIR-V fat objects must be generated with --offload-new-driver",
            "compile without `-fsycl-device-obj=spirv`, or without `-fsycl-host-compiler`",
        ),
        (
            is_old && *is_finished && line.files.compile_only && line.makes_spirv_objects(),
            "expected top-level entity",
            "compile without `-fsycl-device-obj=spirv`, or without `-fno-sycl-rdc`",
        ),
        (
            is_old && *is_archived && link.set_by(Setting::DeviceLink).is_some(),
            "cannot specify -o when generating multiple output files",
            "give `-fsycl-link` the library's objects, as it takes no archive",
        ),
        (
            is_old && *is_archived && *is_finished && link.disables(Setting::RelocatableDeviceCode),
            "empty table",
            "leave `-fno-sycl-rdc` out of the link, as the library's code is finished",
        ),
        (
            is_old && *is_archived && line.has_host_lto(),
            "archive has no index",
            "compile the static library's SYCL sources without `-flto`, `-ipo` and `-fast`",
        ),
        (
            *is_archived && line.has_host_lto() && !link.has_host_lto(),
            "file format not recognized",
            "give the link `-flto` too",
        ),
    ];
    faults
        .into_iter()
        .find_map(|(holds, words, fix)| holds.then_some((words, fix)))
}
