//! Old-model links of archives that fail on oneAPI 2025.1 to 2025.3, and that the models of the driver let pass.

use fwdcheck_flags::{InputKind, Invocation, Setting};
use fwdcheck_toolchain::Toolchain;
use fwdcheck_trace::{OffloadModel, Quirk, Scenario, Trace};

/// The failure's words, and what mends it. `scenario` is that of a recipe.
pub fn of(
    scenario: &Scenario,
    trace: &Trace,
    toolchain: &Toolchain,
) -> Option<(&'static str, &'static str)> {
    let last = scenario.steps.len().checked_sub(1)?;
    let link = Invocation::parse(&scenario.steps[last]);
    let archives = link
        .files
        .inputs
        .iter()
        .filter(|it| it.kind == InputKind::Archive)
        .count();
    let is_oneapi = toolchain
        .model()
        .is_some_and(|it| it.quirks.has(Quirk::IntelDriver));
    if archives == 0
        || !is_oneapi
        || !trace.is_ok()
        || trace.model_of_step(last) != Some(OffloadModel::Old)
    {
        return None;
    }
    let is_finished = |step: usize| trace.chains().iter().any(|it| it.backend.step == step);
    // The archived compiles come last, and each has its `ar` after them.
    let mut archived = last.checked_sub(2 * archives)?..last - archives;
    if link.set_by(Setting::DeviceLink).is_some() {
        Some((
            "cannot specify -o when generating multiple output files",
            "give `-fsycl-link` the library's objects, as it takes no archive",
        ))
    } else if link.disables(Setting::RelocatableDeviceCode) && archived.any(is_finished) {
        Some((
            "empty table",
            "leave `-fno-sycl-rdc` out of the link, as the library's code is finished",
        ))
    } else {
        None
    }
}
