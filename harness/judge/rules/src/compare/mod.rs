//! One program against another, by what each device gets of each kernel.

mod change;
mod launches;
mod received;
mod resources;

use foldhash::HashMap;
use fwdcheck_core::program::{Kernel, KernelGroup, Program};
use fwdcheck_runtime::Gpu;

use self::change::merged;
pub use self::change::{Change, ChangeKind, Comparison, OptionList, Verdict};
pub use self::received::Received;
pub use self::resources::by_gpu_and_kernel;

/// What changes for the devices that are built, and at run time. A GPU that neither program is built for, and that is not
/// among `wanted`, counts only if it ran a kernel before and now fails.
pub fn compare(old: &Program, new: &Program, wanted: &[&'static Gpu]) -> Comparison {
    if !old.builds() || !new.builds() {
        return failures(old, new).into();
    }
    let mut changes = by_kernel(old, new, |before, after| {
        let mut changes = received::changes(before, after);
        changes.retain(|it| it.kind < ChangeKind::Library);
        if let (Some(before), Some(after)) = (before, after) {
            let sides = [(old, before), (new, after)];
            changes.extend(launches::changes(sides, wanted, &changes));
        }
        changes
    });
    changes.extend(resources::changes(old, new));
    changes.into()
}

/// How the images differ, worst first. The spelling of a device, the order of independent options and
/// harmless repeats make no change, and neither do the words in which both fail.
pub fn changes(old: &Program, new: &Program) -> Vec<Change> {
    if old == new {
        return Vec::new();
    }
    let mut changes = if old.builds() == new.builds() {
        Vec::new()
    } else {
        failures(old, new)
    };
    changes.extend(by_kernel(old, new, received::changes));
    changes.iter_mut().for_each(|it| it.kernels.clear());
    changes.sort_by_key(|it| it.kind);
    changes
}

fn failures(old: &Program, new: &Program) -> Vec<Change> {
    let mut changes = Vec::new();
    for (program, kind, which) in [
        (new, ChangeKind::NewFails, "after"),
        (old, ChangeKind::OldFails, "before"),
    ] {
        for reason in &program.failures {
            let sentence = reason.trim_end_matches('.');
            let message = format!("the build fails {which} the change: {sentence}");
            changes.push(Change {
                failure: Some(reason.clone()),
                ..Change::new(kind, None, message)
            });
        }
    }
    changes
}

/// Asks `differ` once for all the kernels that fare alike on both sides.
fn by_kernel<'a>(
    old: &'a Program,
    new: &'a Program,
    differ: impl Fn(Option<&KernelGroup<'a>>, Option<&KernelGroup<'a>>) -> Vec<Change>,
) -> Vec<Change> {
    let sides = [old, new].map(Program::kernel_groups);
    let mut groups_of = HashMap::<&Kernel, [Option<usize>; 2]>::default();
    for (side, groups) in sides.iter().enumerate() {
        for (index, group) in groups.iter().enumerate() {
            for kernel in &group.kernels {
                groups_of.entry(kernel).or_default()[side] = Some(index);
            }
        }
    }
    let mut alike = std::collections::BTreeMap::<_, Vec<&Kernel>>::new();
    groups_of
        .iter()
        .for_each(|(kernel, groups)| alike.entry(*groups).or_default().push(kernel));
    let changed = alike.iter().flat_map(|([before, after], kernels)| {
        let changes = differ(
            before.map(|it| &sides[0][it]),
            after.map(|it| &sides[1][it]),
        );
        changes.into_iter().map(move |it| (it, &kernels[..]))
    });
    merged(changed, groups_of.len())
}
